package rel

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
)

// isCollated reports whether the values of e compare otherwise than by code point.
func isCollated(e Expr) bool { return !value.CollationOf(e.Type()).IsBinary() }

// asKeys returns the values of exprs as they are to be grouped and sorted: collated text becomes its sort keys.
func asKeys(exprs []Expr, vectors []*value.Vector) []*value.Vector {
	if !slices.ContainsFunc(exprs, isCollated) {
		return vectors
	}
	keys := make([]*value.Vector, len(vectors))
	for i, v := range vectors {
		keys[i] = value.SortKeys(v, value.CollationOf(exprs[i].Type()))
	}
	return keys
}

// evalKeys is [EvalAll] followed by [asKeys].
func evalKeys(x *Exec, exprs []Expr, b *Batch) ([]*value.Vector, error) {
	vectors, err := EvalAll(x, exprs, b)
	if err != nil {
		return nil, err
	}
	return asKeys(exprs, vectors), nil
}
