package exec

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

func init() {
	kinds[catalog.View] = &objectKind{
		options: merged(commonOptions, recorded("COPY~GRANTS"), options{"CHANGE_TRACKING": boolean}), modifiers: "TEMPORARY SECURE", renames: true,
		create: createView, clone: cloneWithContainer, alter: alterRules, changed: changedView,
		created: func(st *statement, _ *ast.Create, o *catalog.Object) error { return changedView(st, o, nil) },
		reconcile: func(st *statement, c *ast.Create, o *catalog.Object) (err error) {
			if policiesOf(o) != nil {
				return fault.Unsupported("CREATE OR ALTER of a view that has a policy")
			}
			catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) { err = createView(st, c, o, nil) })
			return err
		},
		header: "created_on:time name reserved database_name schema_name owner comment text is_secure is_materialized owner_role_type change_tracking",
		terse:  "created_on name kind=VIEW database_name schema_name",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			database, schema := place(st.Tx, o)
			return []any{o.Created, o.Name, "", database, schema, o.Owner, o.Comment(), viewText(st.Binder, o), o.Secure, false, "ROLE",
				either(o.Properties["CHANGE_TRACKING"] == "TRUE", "ON", "OFF")}, nil
		},
		describe: describeRelation,
	}
}

// viewText returns a view's definition, which for a secure view only its owner sees.
func viewText(b *plan.Binder, o *catalog.Object) string {
	if o.Secure && !b.Scope.Has(b.Tx, o.Owner) {
		return ""
	}
	return o.Spec.(*spec.View).Text
}

func createView(st *statement, c *ast.Create, o, _ *catalog.Object) error {
	var names []string
	for _, def := range c.Columns {
		if def.NotNull || def.Default != nil || def.Identity || def.Computed != nil {
			return plan.At(def, fault.Compilation("a column of a view cannot have NOT NULL, a default or an expression"))
		}
		if def.Type.Name != "" {
			return plan.At(def, fault.Unsupported("a data type on a column of a view"))
		}
		names = append(names, def.Name)
	}
	if c.Constraints != nil {
		return fault.Compilation("a view cannot have constraints")
	}
	query := c.Query
	if c.Recursive {
		all := &ast.Select{Items: []ast.Item{{Expr: &ast.Star{}}}, From: &ast.Table{Name: ast.Name{Parts: []string{o.Name}}}}
		query = &ast.Query{With: []ast.CTE{{Name: o.Name, Columns: names, Query: query}}, Body: all}
	}
	view, err := st.DefineView(o, st.text, query, names)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(st.Named, func(read *catalog.Object) bool {
		return read.Parent == o.Parent && read.Name == o.Name && read.Session == o.Session
	}) {
		return fault.Compilation("View definition refers to view being defined: %s.", o.Name)
	}
	o.Spec = view
	return st.declareRules(&view.Rules, c, view.Columns)
}

// changedView turns change tracking on for the tables under a view that asks for it.
func changedView(st *statement, o, _ *catalog.Object) error {
	if o.Properties["CHANGE_TRACKING"] != "TRUE" {
		return nil
	}
	tables, err := st.trackable(o)
	for i := 0; i < len(tables) && err == nil; i++ {
		err = st.Tx.TrackChanges(tables[i], true)
	}
	return err
}

// ViewOf returns a table or view of the catalog as package stream reads it, in any fork.
func ViewOf(o *catalog.Object) stream.View {
	if o.Kind.HasRows() {
		return stream.From(o.Table())
	}
	if o.Kind == catalog.Stage {
		return stream.From(storage.Table(o.Source))
	}
	id := o.ID
	return plan.AsView(id, func(tx *storage.Tx) (rel.Relation, error) { return sessionOf(tx).binder(tx).Tracked(id) })
}

// Unnamed returns a query as package stream reads it, in any fork, with s's present scope and settings.
func (s *Session) Unnamed(tx *storage.Tx, text string) (stream.View, error) {
	statements, err := parse.Script(text)
	if err != nil {
		return stream.View{}, err
	}
	var query *ast.Query
	if len(statements) == 1 {
		query, _ = statements[0].Stmt.(*ast.Query)
	}
	if query == nil {
		return stream.View{}, fault.Compilation("a view is one query")
	}
	first := s.binder(tx)
	scope, settings := first.Scope, first.Settings
	_, err = first.AcquireQuery(query)
	return plan.AsView(0, func(tx *storage.Tx) (rel.Relation, error) {
		b := sessionOf(tx).binder(tx)
		b.Scope, b.Settings = scope, settings
		return b.Query(query)
	}), err
}
