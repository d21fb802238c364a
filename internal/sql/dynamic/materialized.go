package dynamic

import (
	"cmp"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/plan"
)

// CheckMaterialized fails unless Snowflake can maintain a materialized view of r, which reads named.
// Such a view is always current, so here it is planned like any other.
func CheckMaterialized(r rel.Relation, named []*catalog.Object) error {
	construct := ""
	if len(named) != 1 || named[0].Kind != catalog.Table && named[0].Kind != catalog.ExternalTable {
		construct = "anything but one table, read once"
	}
	walk(r, func(n rel.Node, _ usage, exprs []rel.Expr) {
		construct = cmp.Or(construct, unmaintainable(n))
		for _, e := range exprs {
			if rel.Contains(e, isUnsteady) || rel.Contains(e, isClock) {
				construct = cmp.Or(construct, "a subquery, a user-defined function or a non-deterministic one")
			}
		}
	})
	if construct != "" {
		return fault.Compilation("Invalid materialized view definition: it cannot use %s.", construct)
	}
	return nil
}

func unmaintainable(n rel.Node) string {
	switch n := n.(type) {
	case *rel.Window:
		return "window functions"
	case *rel.Limit:
		return "LIMIT"
	case *rel.Sort:
		return "ORDER BY"
	case *rel.Filter:
		if _, ofGroups := n.Input.(*rel.Aggregate); ofGroups {
			return "HAVING"
		}
	case *rel.Aggregate:
		if n.Name == plan.GroupingSets {
			return n.Name
		}
	}
	return ""
}
