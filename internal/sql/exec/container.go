package exec

import (
	"cmp"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/sql/system"
)

// syncRetention passes a change of retention on to the tables that inherit it.
func syncRetention(st *statement, o, _ *catalog.Object) error {
	if (o.Transient || o.Session != 0) && spec.IntProperty(o, catalog.RetentionDays, 0) > 1 {
		return fault.InvalidOptionValue.Errorf("invalid value [%s] for parameter '%s': a transient or temporary object keeps at most one day",
			o.Properties[catalog.RetentionDays], catalog.RetentionDays)
	}
	return catalog.Sync(st.tx, o)
}

func createdDatabase(st *statement, c *ast.Create, o *catalog.Object) error {
	if !c.Share.IsZero() {
		return st.importShare(c.Share, o)
	}
	if c.Clone.IsZero() {
		public := &catalog.Object{Kind: catalog.Schema, Name: catalog.PublicSchema, Parent: o.ID, Owner: o.Owner, Transient: o.Transient}
		if err := catalog.Add(st.tx, public); err != nil {
			return err
		}
	}
	return createdSchema(st, c, o)
}

func createdSchema(st *statement, _ *ast.Create, o *catalog.Object) error {
	err := cmp.Or(checkNotSystem(o), syncRetention(st, o, nil))
	if err == nil {
		st.enter(o)
	}
	return err
}

// checkNotSystem fails if o wants the name of the schema that every database has.
func checkNotSystem(o *catalog.Object) error {
	if o.Kind == catalog.Schema && o.Name == system.InformationSchema {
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
	return st.session.scope.IsCurrent(st.tx, o) || o.Kind == catalog.Warehouse && o.Name == st.session.warehouse
}

// leave takes the session out of an object that it has dropped.
func (st *statement) leave(o *catalog.Object) {
	switch {
	case !st.isCurrent(o):
	case o.Kind == catalog.Database:
		st.session.scope.Database, st.session.scope.Schema = "", ""
	case o.Kind == catalog.Schema:
		st.enter(catalog.Get(st.tx, o.Parent))
	default:
		st.session.warehouse = ""
	}
}
