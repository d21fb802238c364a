package exec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

func init() {
	kinds[catalog.DynamicTable] = &objectKind{
		options: merged(commonOptions, optionsOf(tableParameters), recorded("WAREHOUSE INITIALIZATION_WAREHOUSE CLUSTER~BY COPY~GRANTS"), options{
			"TARGET_LAG": targetLag, "LAG": targetLag,
			"REFRESH_MODE": oneOf("AUTO", "FULL", "INCREMENTAL"), "INITIALIZE": oneOf("ON_CREATE", "ON_SCHEDULE"),
		}),
		permanent: "REFRESH_MODE INITIALIZE", modifiers: "TRANSIENT", renames: true,
		create: createDynamic, created: createdDynamic, clone: cloneDynamic, alter: alterDynamic, changed: changedDynamic,
		header: "created_on:time name database_name schema_name cluster_by rows:int owner target_lag refresh_mode warehouse comment text " +
			"scheduling_state data_timestamp:time",
		row: dynamicRow, describe: describeRelation,
	}
	tableFunctions["DYNAMIC_TABLE_REFRESH_HISTORY"] = tableFunction{params: "NAME NAME_PREFIX ERROR_ONLY", rows: refreshHistory}
}

const downstream = "DOWNSTREAM"

var lagUnits = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}

// parseLag reads a lag such as "5 minutes". It is zero for DOWNSTREAM, and for what is no lag.
func parseLag(text string) time.Duration {
	unit := strings.TrimLeft(text, "0123456789")
	n, _ := strconv.ParseUint(text[:len(text)-len(unit)], 10, 16)
	return time.Duration(n) * lagUnits[strings.TrimSuffix(strings.ToLower(strings.TrimSpace(unit)), "s")]
}

func targetLag(text string) (string, error) {
	if strings.EqualFold(text, downstream) {
		return downstream, nil
	}
	if parseLag(text) < time.Minute {
		return "", fault.Invalid("it must be DOWNSTREAM, or at least 60 seconds, as in '5 minutes'")
	}
	return text, nil
}

func lagOf(o *catalog.Object) string { return cmp.Or(o.Properties["TARGET_LAG"], o.Properties["LAG"]) }

func checkDynamic(o *catalog.Object) error {
	if lagOf(o) == "" || o.Properties["WAREHOUSE"] == "" {
		return fault.MissingOption.Errorf("Missing option(s): a dynamic table needs TARGET_LAG and WAREHOUSE.")
	}
	return nil
}

func changedDynamic(st *statement, o, old *catalog.Object) error {
	return cmp.Or(checkDynamic(o), st.checkClusterKey(o), resync(st, o, old))
}

func createDynamic(st *statement, c *ast.Create, o, old *catalog.Object) error {
	if err := checkDynamic(o); err != nil {
		return err
	}
	if slices.ContainsFunc(c.Columns, func(def ast.ColumnDef) bool { return def.Default != nil || def.Identity }) {
		return fault.Compilation("a column of a dynamic table cannot have a default")
	}
	d := &dynamic{text: st.text, query: c.Query}
	source, err := d.bind(st.Tx, o)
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
	t, err := st.Tx.CreateTable(catalog.FullName(st.Tx, o), columns...)
	o.ID = store.ID(t)
	o.Spec = &spec.Table{Rules: rules}
	if err != nil {
		return err
	}
	d.sources = source.tables
	dynamics.Set(st.Tx, o.ID, d)
	return st.Tx.TrackChanges(t, true)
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
	if st.borrowed {
		_, err := st.engine.refreshAllIn(st.Tx, o.ID, "CREATION", map[store.ID]bool{})
		return err
	}
	if err := st.engine.refreshSources(st.ctx, st.Tx, o.ID, "CREATION", map[store.ID]error{}); err != nil {
		return err
	}
	_, err := st.engine.refreshIn(st.Tx, o.ID, "CREATION")
	return err
}

func (st *statement) refreshNow(o *catalog.Object, a ast.Action) (r refresh, err error) {
	switch {
	case a.Options != nil:
		return r, fault.Unsupported("ALTER DYNAMIC TABLE ... REFRESH %s", a.Options[0].Name)
	case st.borrowed:
		return st.engine.refreshAllIn(st.Tx, o.ID, "MANUAL", map[store.ID]bool{})
	}
	return st.engine.refresh(st.ctx, o.ID, "MANUAL", map[store.ID]error{})
}

// cloneDynamic leaves the clone suspended, as Snowflake does.
func cloneDynamic(c *cloning, from, o *catalog.Object) error {
	err := cloneTable(c, from, o)
	if d, _ := dynamics.Get(c.Tx, from.ID); err == nil {
		dynamics.Set(c.Tx, o.ID, &dynamic{text: d.text, query: d.query, suspended: true, refreshed: d.refreshed})
	}
	return err
}

func alterDynamic(st *statement, o *catalog.Object, a ast.Action) error {
	switch a.Verb {
	case "SUSPEND", "RESUME":
		return editDynamic(st.Tx, o.ID, func(d *dynamic) { d.suspended, d.failures = a.Verb == "SUSPEND", 0 })
	case "REFRESH":
		r, err := st.refreshNow(o, a)
		statistics := fmt.Sprintf(`{"insertedRows":%d,"copiedRows":0,"deletedRows":%d}`, r.Inserted, r.Deleted)
		st.answer = newListing("dt_name statistics refreshed_dt_count:int data_timestamp:time").
			add(catalog.FullName(st.Tx, o), either(r.action == noData, "No new data", statistics), either(r.action == noData, 0, 1), r.at)
		return err
	case "SWAP WITH":
		return st.swap(o, a.Names[0])
	}
	return alterRules(st, o, a)
}

// Ready implements [plan.Host]: a dynamic table is not until its first refresh.
// One that reads it is planned all the same, and refreshes it first.
func (s *Session) Ready(b *plan.Binder, o *catalog.Object) error {
	if d, ok := dynamics.Get(b.Tx, o.ID); ok && d.refreshed.IsZero() && s.engine != nil {
		return fault.InvalidDynamicTable.Errorf("Dynamic Table '%s' is not initialized. Please run a manual refresh or wait for a scheduled refresh before querying.",
			catalog.FullName(b.Tx, o))
	}
	return nil
}

func dynamicRow(st *statement, o *catalog.Object) ([]any, error) {
	d, _ := dynamics.Get(st.Tx, o.ID)
	database, schema := place(st.Tx, o)
	return []any{o.Created, o.Name, database, schema, o.Properties["CLUSTER BY"], rowCount(st.Tx, o), o.Owner, lagOf(o),
		either(o.Properties["REFRESH_MODE"] == "FULL", "FULL", "INCREMENTAL"), o.Properties["WAREHOUSE"], o.Comment(), d.text,
		either(d.suspended, "SUSPENDED", "ACTIVE"), d.refreshed}, nil
}

func refreshHistory(_ *Session, b *plan.Binder, args arguments) (*Result, error) {
	errorOnly, err := args.as(b, "ERROR_ONLY", storage.Boolean, value.Value{})
	var only *catalog.Object
	if err == nil && args.text("NAME") != "" {
		only, err = named(b.Scope, b.Tx, catalog.DynamicTable, args.text("NAME"))
	}
	list := newListing("NAME SCHEMA_NAME DATABASE_NAME QUALIFIED_NAME STATE STATE_MESSAGE DATA_TIMESTAMP:time " +
		"REFRESH_START_TIME:time REFRESH_END_TIME:time STATISTICS:variant REFRESH_ACTION REFRESH_TRIGGER")
	for id, d := range dynamics.All(b.Tx) {
		o := catalog.Live(b.Tx, id)
		if o == nil || !b.Scope.Sees(b.Tx, o) || only != nil && only.ID != id || !strings.HasPrefix(catalog.FullName(b.Tx, o), strings.ToUpper(args.text("NAME_PREFIX"))) {
			continue
		}
		database, schema := place(b.Tx, o)
		for _, r := range slices.Backward(d.history) {
			if r.err != nil || !errorOnly.Bool() {
				list.add(o.Name, schema, database, catalog.FullName(b.Tx, o), r.state(), either(r.err != nil, r.err, nil), r.at, r.at, r.at,
					map[string]int{"numInsertedRows": r.Inserted, "numDeletedRows": r.Deleted}, orNull(r.action), r.trigger)
			}
		}
	}
	return list, err
}
