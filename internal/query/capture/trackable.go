package capture

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/storage"
)

// Tables returns the tables that a plan reads, or why Snowflake could not track
// its changes.
func Tables(source rel.Relation) (tables []storage.Table, err error) {
	var visit func(rel.Node) error
	visit = func(n rel.Node) error {
		if construct := untrackable(n); construct != "" {
			return fault.UntrackableQuery.Errorf("Change tracking is not supported on queries with %s.", construct)
		}
		if scan, ok := n.(*rel.Scan); ok && !slices.Contains(tables, scan.Table) {
			tables = append(tables, scan.Table)
		}
		for _, input := range rel.Inputs(n) {
			if err := visit(input); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visit(source.Node); err != nil {
		return nil, err
	}
	if len(tables) == 0 {
		return nil, fault.Invalid("Change tracking is not supported on queries with no table.")
	}
	return tables, nil
}

// untrackable names what keeps the changes of n from following from those of its inputs, or returns "".
func untrackable(n rel.Node) (construct string) {
	switch n := n.(type) {
	case *rel.Scan:
		if n.Rows != nil {
			return "a stream or time travel"
		}
	case *rel.Source:
		return n.Name
	case *rel.Aggregate:
		return n.Name
	case *rel.Expand:
		return n.Name
	case *rel.Window:
		return "window functions or QUALIFY"
	case *rel.Limit:
		return "LIMIT"
	case *rel.Sort:
		return "ORDER BY"
	case *rel.Lateral:
		return "correlated subqueries"
	case *rel.Recursive:
		return "a recursive query"
	case *rel.Join:
		if n.Kind != rel.InnerJoin {
			return "joins of type '[" + n.Name + "]'"
		}
	}
	for _, e := range rel.Expressions(n) {
		rel.Contains(e, func(e rel.Expr) bool {
			switch e := e.(type) {
			case *rel.Subquery:
				construct = "subqueries outside the FROM clause"
			case *rel.Call:
				construct = e.Opaque
			}
			return construct != ""
		})
		if construct != "" {
			break
		}
	}
	return construct
}
