package exec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/storage"
)

func init() {
	inherited := merged(commonOptions, optionsOf(tableParameters, taskParameters), logOptions)
	kinds[catalog.Account] = &objectKind{options: merged(inherited, sessionOptions), changed: resync}
	kinds[catalog.Database] = &objectKind{
		options: inherited, modifiers: "TRANSIENT", renames: true,
		created: createdDatabase, reconcile: nothingMore, clone: cloneAsIs, alter: alterContainer, changed: resync, dropping: droppingContainer,
		header: "created_on:time name is_default is_current origin owner comment options retention_time kind owner_role_type",
		terse:  "created_on name kind database_name schema_name",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			return []any{o.Created, o.Name, "N", either(st.isCurrent(o), "Y", "N"), "", o.Owner, o.Comment(),
				either(o.Transient, "TRANSIENT", ""), retentionDays(st.Tx, o), "STANDARD", "ROLE"}, nil
		},
		describe: describeContainer,
	}
	kinds[catalog.Schema] = &objectKind{
		options: merged(inherited, recorded("MANAGED~ACCESS")), modifiers: "TRANSIENT", renames: true,
		created: createdSchema, reconcile: nothingMore, clone: cloneAsIs, alter: alterContainer, changed: resync, dropping: droppingContainer,
		header: "created_on:time name is_default is_current database_name owner comment options retention_time owner_role_type",
		terse:  "created_on name kind database_name schema_name",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			var marks []string
			if o.Transient {
				marks = append(marks, "TRANSIENT")
			}
			if o.Properties["MANAGED ACCESS"] != "" {
				marks = append(marks, "MANAGED ACCESS")
			}
			return []any{o.Created, o.Name, "N", either(st.isCurrent(o), "Y", "N"), catalog.Get(st.Tx, o.Parent).Name, o.Owner, o.Comment(),
				strings.Join(marks, ", "), retentionDays(st.Tx, o), "ROLE"}, nil
		},
		describe: describeContainer,
	}
}

func retentionDays(tx *storage.Tx, o *catalog.Object) int {
	return int(catalog.Retention(tx, o).Keep.Hours() / 24)
}

// resync passes a change of retention on to the tables that inherit it.
func resync(st *statement, o, _ *catalog.Object) error {
	if (o.Transient || o.Session != 0) && intProperty(o, catalog.RetentionDays, 0) > 1 {
		return fault.InvalidOptionValue.Errorf("invalid value [%s] for parameter '%s': a transient or temporary object keeps at most one day",
			o.Properties[catalog.RetentionDays], catalog.RetentionDays)
	}
	return catalog.Sync(st.Tx, o)
}

func createdDatabase(st *statement, c *ast.Create, o *catalog.Object) error {
	if !c.Share.IsZero() {
		return st.importShare(c.Share, o)
	}
	if c.Clone.IsZero() {
		public := &catalog.Object{Kind: catalog.Schema, Name: catalog.PublicSchema, Parent: o.ID, Owner: o.Owner, Transient: o.Transient}
		if err := catalog.Add(st.Tx, public); err != nil {
			return err
		}
	}
	return createdSchema(st, c, o)
}

func createdSchema(st *statement, _ *ast.Create, o *catalog.Object) error {
	err := cmp.Or(checkNotSystem(o), resync(st, o, nil))
	if err == nil {
		st.enter(o)
	}
	return err
}

// checkNotSystem fails if o wants the name of the schema that every database has.
func checkNotSystem(o *catalog.Object) error {
	if o.Kind == catalog.Schema && o.Name == informationSchema {
		return errTaken(o.Name)
	}
	return nil
}

func droppingContainer(st *statement, o *catalog.Object) error {
	return cmp.Or(checkUnattached(st, o), haltTasks(st, o))
}

func alterContainer(st *statement, o *catalog.Object, a ast.Action) error {
	switch a.Verb {
	case "SWAP WITH":
		return st.swap(o, a.Names[0])
	case "ENABLE MANAGED ACCESS":
		return st.setProperties(o, ast.Action{Verb: "SET", Options: ast.Options{{Name: "MANAGED ACCESS"}}})
	case "DISABLE MANAGED ACCESS":
		return st.setProperties(o, ast.Action{Verb: "UNSET", Options: ast.Options{{Name: "MANAGED ACCESS"}}})
	}
	return errUnknownAction
}

func (st *statement) isCurrent(o *catalog.Object) bool {
	switch o.Kind {
	case catalog.Database:
		return o.Name == st.scope.Database
	case catalog.Schema:
		return slices.Equal(catalog.Path(st.Tx, o), []string{st.scope.Database, st.scope.Schema})
	}
	return o.Kind == catalog.Warehouse && o.Name == st.warehouse
}

// leave takes the session out of an object that it has dropped.
func (st *statement) leave(o *catalog.Object) {
	switch {
	case !st.isCurrent(o):
	case o.Kind == catalog.Database:
		st.scope.Database, st.scope.Schema = "", ""
	case o.Kind == catalog.Schema:
		st.enter(catalog.Get(st.Tx, o.Parent))
	default:
		st.warehouse = ""
	}
}

func describeContainer(st *statement, o *catalog.Object) (*Result, error) {
	list := newListing("created_on:time name kind")
	for inner := range catalog.Children(st.Tx, o.ID, "") {
		if (inner.Kind == catalog.Schema || inner.Kind.HasRows() || inner.Kind == catalog.View) && st.Scope.Shows(st.Tx, inner) {
			list.add(inner.Created, inner.Name, inner.Kind)
		}
	}
	return list, nil
}
