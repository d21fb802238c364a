package dynamic

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// chooseMode settles the refresh mode of the table o, whose definition is def.
func (l *Language) chooseMode(tx *storage.Tx, o *catalog.Object, def *spec.Definition) error {
	asked := spec.DynamicTableOf(o).Mode
	q, err := l.bind(tx, o, def.Query, &plan.Refresh{WithoutPolicies: true})
	if err != nil {
		return err
	}
	def.Key = keyOf(tx, q.Relation)
	def.Mode = asked
	def.ModeReason = ""
	switch asked {
	case spec.Custom:
		return fault.Compilation("REFRESH_MODE = %s needs REFRESH USING", asked)
	case spec.Full:
		return nil
	}
	obstacle := obstacleOf(tx, o, q, asked)
	switch {
	case asked == spec.Auto && obstacle != "":
		def.Mode = spec.Full
		def.ModeReason = obstacle
	case asked == spec.Auto:
		def.Mode = spec.Adaptive
	case obstacle != "":
		return errNotIncremental(o, asked, obstacle)
	}
	return nil
}

func errNotIncremental(o *catalog.Object, mode spec.RefreshMode, obstacle string) error {
	return fault.NotIncremental.Errorf("Dynamic Table '%s' is defined with REFRESH_MODE = %s, but the query is not supported for incremental refresh. %s",
		o.Name, mode, obstacle)
}

// obstacleOf says in a sentence why Snowflake would not refresh o incrementally, or returns "".
func obstacleOf(tx *storage.Tx, o *catalog.Object, q bound, asked spec.RefreshMode) string {
	if construct := needsFullRefresh(q.Relation); construct != "" {
		return "Change tracking is not supported on queries with " + construct + "."
	}
	for _, id := range q.Sources {
		source := catalog.Get(tx, id)
		if source.Kind != catalog.DynamicTable || Of(tx, source).Mode != spec.Full {
			continue
		}
		if asked == spec.Auto {
			return "The upstream dynamic table " + source.Name + " uses full refresh."
		}
		if !hasKey(tx, source) && spec.DynamicTableOf(source).Frozen == "" {
			return "The upstream dynamic table " + source.Name + " uses full refresh, and does not have a unique key for change tracking."
		}
	}
	if table := untrackable(tx, o, q.Sources); table != nil {
		return "Change tracking is not enabled on " + table.Name + ", and only its owner can enable it."
	}
	return ""
}

// untracked returns those of sources that are tables with no change tracking.
func untracked(tx *storage.Tx, sources []store.ID) (tables []*catalog.Object) {
	for _, id := range sources {
		if info, err := tx.Info(storage.Table(id)); err == nil && !info.Tracked {
			tables = append(tables, catalog.Get(tx, id))
		}
	}
	return tables
}

// untrackable returns one of sources whose change tracking is off and that o's owner cannot turn on, or nil.
func untrackable(tx *storage.Tx, o *catalog.Object, sources []store.ID) *catalog.Object {
	for _, table := range untracked(tx, sources) {
		if !scopeOf(tx, o).Can(tx, table, catalog.Ownership) {
			return table
		}
	}
	return nil
}

// track turns change tracking on for the tables that o reads.
func track(tx *storage.Tx, o *catalog.Object, sources []store.ID) error {
	if table := untrackable(tx, o, sources); table != nil {
		return fault.RefreshUntracked.Errorf("Change tracking is not enabled or has been missing for the time range requested on table '%s'.", table.Name)
	}
	for _, table := range untracked(tx, sources) {
		if err := tx.TrackChanges(table.Table(), true); err != nil {
			return err
		}
	}
	return nil
}

// needsFullRefresh names something in a plan that Snowflake cannot refresh incrementally, or returns "".
func needsFullRefresh(r rel.Relation) (construct string) {
	walk(r, func(n rel.Node, used usage, exprs []rel.Expr) {
		construct = cmp.Or(construct, fullOnlyNode(n, used))
		for _, e := range exprs {
			rel.Contains(e, func(e rel.Expr) bool {
				construct = cmp.Or(construct, fullOnlyExpr(e, n))
				return construct != ""
			})
		}
	})
	return construct
}

func fullOnlyNode(n rel.Node, used usage) string {
	switch n := n.(type) {
	case *rel.Limit:
		return "LIMIT"
	case *rel.Recursive:
		return "a recursive query or CONNECT BY"
	case *rel.Lateral:
		if !isFlatten(n.Right) {
			return "a lateral subquery"
		}
	case *rel.Join:
		if n.Closest != nil || n.Kind != rel.InnerJoin && slices.ContainsFunc(n.On, func(e rel.Expr) bool { return joinsUnequally(n, e) }) {
			return "an outer join on a predicate other than equality"
		}
	case *rel.Expand:
		if n.Name == "UNPIVOT" {
			return n.Name
		}
		if n.Name == "FLATTEN" && used[n.Out[0]] {
			return "the SEQ column of FLATTEN"
		}
	case *rel.Aggregate:
		if n.Name == "INTERSECT" || n.Name == "EXCEPT" || n.Name == plan.GroupingSets {
			return n.Name
		}
		if slices.ContainsFunc(n.Calls, func(a *rel.Aggregator) bool { return a.Name == "ANY_VALUE" }) {
			return "ANY_VALUE"
		}
	case *rel.Window:
		if slices.ContainsFunc(n.Funcs, func(f *rel.WindowFunc) bool { return f.Name == "ANY_VALUE" }) {
			return "ANY_VALUE"
		}
	}
	return ""
}

// isFlatten reports whether n is the rows of a table function, perhaps filtered.
func isFlatten(n rel.Node) bool {
	if filter, ok := n.(*rel.Filter); ok {
		return isFlatten(filter.Input)
	}
	_, ok := n.(*rel.Expand)
	return ok
}

// joinsUnequally reports whether a condition compares the two sides of j by anything but equality.
func joinsUnequally(j *rel.Join, condition rel.Expr) bool {
	if call, ok := condition.(*rel.Call); ok {
		switch call.Name {
		case "AND", "NOT":
			return slices.ContainsFunc(call.Args, func(e rel.Expr) bool { return joinsUnequally(j, e) })
		case "=", "EQUAL_NULL", "IS DISTINCT FROM":
			return false
		}
	}
	usesSide := func(side rel.Node) (uses bool) {
		rel.Uses(condition, func(c *rel.Column) { uses = uses || slices.Contains(side.Columns(), c) })
		return uses
	}
	return usesSide(j.Left) && usesSide(j.Right)
}

var (
	clockFunctions = []string{
		"CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "GETDATE", "SYSTIMESTAMP", "SYSDATE", "CURRENT_TIME", "LOCALTIME", "CURRENT_DATE",
	}
	fullOnlyFunctions = []string{
		"NEXTVAL", "RANDOM", "UUID_STRING", "SEQ1", "SEQ2", "SEQ4", "SEQ8",
		"CURRENT_ACCOUNT", "CURRENT_REGION", "CURRENT_ROLE", "CURRENT_USER", "CURRENT_WAREHOUSE",
	}
)

// fullOnlyExpr is [fullOnlyNode] for one part of an expression of the node in.
func fullOnlyExpr(e rel.Expr, in rel.Node) string {
	if _, ok := e.(*rel.Subquery); ok {
		return "subqueries outside FROM"
	}
	call, ok := e.(*rel.Call)
	if !ok {
		return ""
	}
	_, inFilter := in.(*rel.Filter)
	_, inJoin := in.(*rel.Join)
	switch {
	case slices.Contains(fullOnlyFunctions, call.Name) && call.Volatility != rel.Immutable:
		return "the non-deterministic function " + call.Name
	case slices.Contains(clockFunctions, call.Name) && !inFilter && !inJoin:
		return "the non-deterministic function " + call.Name + " outside WHERE, HAVING and QUALIFY"
	}
	function, _ := call.Detail.(*catalog.Object)
	if function == nil || function.Kind != catalog.Function {
		return ""
	}
	switch routine := function.Spec.(*spec.Routine); {
	case routine.Language == "EXTERNAL":
		return "the external function " + routine.Name
	case routine.Language == "SQL" && readsTables(routine.Expr):
		return "the function " + routine.Name + ", which has a subquery"
	case routine.Language != "SQL" && inFilter && function.Properties["IMMUTABLE"] == "":
		return "the VOLATILE function " + routine.Name + " in a filter"
	}
	return ""
}

// readsTables reports whether the body of a SQL function has a query that is more than a SELECT with no FROM.
func readsTables(body ast.Expr) (reads bool) {
	ast.Walk(body, func(e ast.Expr) bool {
		if subquery, ok := e.(*ast.Subquery); ok {
			only, isSelect := subquery.Query.Body.(*ast.Select)
			reads = reads || !isSelect || only.From != nil
		}
		return true
	})
	return reads
}
