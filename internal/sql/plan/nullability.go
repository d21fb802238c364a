package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/storage"
)

// Columns describes the result of r. A column is Required only if no row can have a NULL in it.
func Columns(r rel.Relation) []storage.Column {
	columns := r.Schema()
	for i, c := range r.Columns {
		columns[i].Required = neverNull(r.Node, c)
	}
	return columns
}

// neverNull reports whether e has a value in every row of n. When in doubt, it is false.
func neverNull(n rel.Node, e rel.Expr) bool {
	switch e := e.(type) {
	case *rel.Const:
		return !e.Value.IsNull()
	case *rel.Column:
		return columnNeverNull(n, e)
	}
	return false
}

// columnNeverNull is also false if n does not produce c.
func columnNeverNull(n rel.Node, c *rel.Column) bool {
	switch n := n.(type) {
	case *rel.Scan:
		// Rows of the past may be older than the constraint.
		i := slices.Index(n.Out, c)
		return i >= 0 && n.Rows == nil && n.Fields[i].Required
	case *rel.Project:
		i := slices.Index(n.Out, c)
		return i >= 0 && neverNull(n.Input, n.Exprs[i])
	case *rel.Aggregate:
		if i := slices.Index(n.CallOut, c); i >= 0 {
			return n.Calls[i].Name == "COUNT"
		}
		i := slices.Index(n.KeyOut, c)
		return i >= 0 && neverNull(n.Input, n.Keys[i])
	case *rel.Join:
		keepsLeft := n.Kind == rel.InnerJoin || n.Kind == rel.LeftJoin
		return keepsLeft && columnNeverNull(n.Left, c) || n.Kind == rel.InnerJoin && columnNeverNull(n.Right, c)
	case *rel.Lateral:
		return columnNeverNull(n.Left, c) || !n.Outer && columnNeverNull(n.Right, c)
	case *rel.Union:
		i := slices.Index(n.Out, c)
		for branch, input := range n.Inputs {
			if i < 0 || !columnNeverNull(input, n.From[branch][i]) {
				return false
			}
		}
		return true
	case *rel.Filter, *rel.Sort, *rel.Limit, *rel.Window, *rel.Expand:
		return columnNeverNull(rel.Inputs(n)[0], c)
	}
	return false
}
