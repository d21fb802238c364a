package exec

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/sql/system"
	"github.com/firnlib/firn/internal/store"
)

func checkDynamic(o *catalog.Object) error {
	if d := spec.DynamicTableOf(o); d.Lag == "" || d.Warehouse == "" {
		return fault.MissingOption.Errorf("Missing option(s): a dynamic table needs TARGET_LAG and WAREHOUSE.")
	}
	return nil
}

func changedDynamic(st *statement, o, old *catalog.Object) error {
	return cmp.Or(checkDynamic(o), st.checkClusterKey(o), syncRetention(st, o, old))
}

func createDynamic(st *statement, c *ast.Create, o, old *catalog.Object) error {
	if err := checkDynamic(o); err != nil {
		return err
	}
	if slices.ContainsFunc(c.Columns, func(def ast.ColumnDef) bool { return def.Default != nil || def.Identity }) {
		return fault.Compilation("a column of a dynamic table cannot have a default")
	}
	d := &spec.Dynamic{Text: st.query.Text, Query: c.Query}
	source, err := bindDynamic(st.tx, d, o)
	if err != nil {
		return err
	}
	if old != nil && slices.Contains(source.tables, old.ID) {
		return fault.Compilation("dynamic table %s cannot read itself", o.Name)
	}
	if construct := needsFullRefresh(source.Node); construct != "" {
		if o.Properties["REFRESH_MODE"] == "INCREMENTAL" {
			return fault.Compilation("Change tracking is not supported on queries with %s, so REFRESH_MODE cannot be INCREMENTAL.", construct)
		}
		o.Set("REFRESH_MODE", "FULL")
	}
	var rules spec.Rules
	columns, err := st.tableColumns(c, source.Relation)
	if err == nil {
		err = st.declareRules(&rules, c, columns)
	}
	if err != nil {
		return err
	}
	t, err := st.tx.CreateTable(catalog.FullName(st.tx, o), columns...)
	o.ID = store.ID(t)
	o.Spec = &spec.Table{Rules: rules}
	if err != nil {
		return err
	}
	d.Sources = source.tables
	spec.Dynamics.Set(st.tx, o.ID, d)
	return st.tx.TrackChanges(t, true)
}

// needsFullRefresh names something in a plan that Snowflake cannot refresh incrementally, or returns "".
func needsFullRefresh(n rel.Node) (construct string) {
	switch n := n.(type) {
	case *rel.Limit:
		return "LIMIT"
	case *rel.Recursive:
		return "a recursive query"
	case *rel.Aggregate:
		if n.Name == "INTERSECT" || n.Name == "EXCEPT" {
			return n.Name
		}
	}
	for _, e := range rel.Expressions(n) {
		if rel.Contains(e, func(e rel.Expr) bool {
			if _, ok := e.(*rel.Subquery); ok {
				construct = "subqueries outside FROM"
			} else if call, ok := e.(*rel.Call); ok && (call.Name == "NEXTVAL" || call.Name == "RANDOM") {
				construct = call.Name
			}
			return construct != ""
		}) {
			return construct
		}
	}
	for _, input := range rel.Inputs(n) {
		construct = cmp.Or(construct, needsFullRefresh(input))
	}
	return construct
}

func createdDynamic(st *statement, c *ast.Create, o *catalog.Object) error {
	if err := changedDynamic(st, o, nil); err != nil {
		return err
	}
	st.engine.refresher.watch(st.engine)
	if o.Properties["INITIALIZE"] == "ON_SCHEDULE" || !c.Clone.IsZero() {
		return nil
	}
	if st.session.open.borrowed {
		_, err := st.engine.refreshAllIn(st.tx, o.ID, "CREATION", map[store.ID]bool{})
		return err
	}
	if err := st.engine.refreshSources(st.ctx, st.tx, o.ID, "CREATION", map[store.ID]error{}); err != nil {
		return err
	}
	_, err := st.engine.refreshIn(st.tx, o.ID, "CREATION")
	return err
}

func (st *statement) refreshNow(o *catalog.Object, a ast.Action) (r spec.Refresh, err error) {
	switch {
	case a.Options != nil:
		return r, fault.Unsupported("ALTER DYNAMIC TABLE ... REFRESH %s", a.Options[0].Name)
	case st.session.open.borrowed:
		return st.engine.refreshAllIn(st.tx, o.ID, "MANUAL", map[store.ID]bool{})
	}
	return st.engine.refresh(st.ctx, o.ID, "MANUAL", map[store.ID]error{})
}

// cloneDynamic leaves the clone suspended, as Snowflake does.
func cloneDynamic(c *cloning, from, o *catalog.Object) error {
	err := cloneTable(c, from, o)
	if d, _ := spec.Dynamics.Get(c.tx, from.ID); err == nil {
		spec.Dynamics.Set(c.tx, o.ID, &spec.Dynamic{Text: d.Text, Query: d.Query, Suspended: true, Refreshed: d.Refreshed})
	}
	return err
}

func alterDynamic(st *statement, o *catalog.Object, a ast.Action) error {
	switch a.Verb {
	case "SUSPEND", "RESUME":
		return editDynamic(st.tx, o.ID, func(d *spec.Dynamic) {
			d.Suspended = a.Verb == "SUSPEND"
			d.Failures = 0
		})
	case "REFRESH":
		r, err := st.refreshNow(o, a)
		st.answer = system.Refreshed(catalog.FullName(st.tx, o), r)
		return err
	case "SWAP WITH":
		return st.swap(o, a.Names[0])
	}
	return alterRules(st, o, a)
}
