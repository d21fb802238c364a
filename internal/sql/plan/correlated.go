package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// Snowflake runs a correlated subquery by turning it into a join, and refuses the shapes that it
// cannot turn. firn could run them all, and refuses those that the documentation rules out.

func errSubqueryType(why string) error {
	return fault.UnsupportedSubquery.Errorf("Unsupported subquery type cannot be evaluated: %s", why)
}

// correlates reports whether n uses a column of s, or of a scope around it. A function's parameter is neither.
func (s *scope) correlates(n rel.Node) bool {
	free := rel.Free(n)
	for ; s != nil && len(free) > 0; s = s.parent {
		if slices.ContainsFunc(s.fields, func(f field) bool { return strayColumn(f.expr, free, nil) != nil }) {
			return true
		}
	}
	return false
}

// nestedQuery plans a query inside s, whose columns it may use.
func (b *Binder) nestedQuery(q *ast.Query, s *scope) (rel.Relation, error) {
	r, err := b.query(q, s.nested())
	if err == nil && s.limitsCorrelated(r.Node) {
		err = errSubqueryType("a correlated subquery cannot have LIMIT, FETCH or TOP; use MIN_BY or MAX_BY, or a join with QUALIFY")
	}
	return r, err
}

func (s *scope) limitsCorrelated(n rel.Node) bool {
	if _, ok := n.(*rel.Limit); ok {
		return s.correlates(n)
	}
	return slices.ContainsFunc(rel.Inputs(n), s.limitsCorrelated)
}

// checkScalar refuses a correlated subquery that is used as a value and might have several rows.
func (s *scope) checkScalar(n rel.Node) error {
	if atMostOneRow(n) || !s.correlates(n) {
		return nil
	}
	return errSubqueryType("a correlated scalar subquery needs an aggregate, such as ANY_VALUE, and no GROUP BY")
}

// atMostOneRow reports whether the shape of n, whatever its tables hold, allows it no second row.
func atMostOneRow(n rel.Node) bool {
	switch n := n.(type) {
	case *rel.Aggregate:
		return len(n.Keys) == 0 || atMostOneRow(n.Input)
	case *rel.Limit:
		return n.Count == 0 || n.Count == 1 || atMostOneRow(n.Input)
	case *rel.Join:
		return n.Kind != rel.FullJoin && atMostOneRow(n.Left) && atMostOneRow(n.Right)
	case *rel.Project, *rel.Filter, *rel.Sort, *rel.Window:
		return atMostOneRow(rel.Inputs(n)[0])
	}
	return n == rel.Node(oneRow)
}
