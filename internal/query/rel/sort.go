package rel

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/value"
)

// A SortKey is one key of an ordering.
type SortKey struct {
	Expr       Expr
	Desc       bool
	NullsFirst bool
}

func (k *SortKey) compare(v *value.Vector, i, j int) int {
	c := value.CompareRows(v, i, v, j)
	if null := v.IsNull(i) || v.IsNull(j); null && k.NullsFirst || !null && k.Desc {
		return -c
	}
	return c
}

func keyExprs(keys []SortKey) []Expr {
	exprs := make([]Expr, len(keys))
	for i, k := range keys {
		exprs[i] = k.Expr
	}
	return exprs
}

// An ordering is sort keys evaluated over one batch.
type ordering struct {
	keys    []SortKey
	vectors []*value.Vector
	salt    uint64 // unless zero, it breaks ties
}

func newOrdering(x *Exec, keys []SortKey, b *Batch) (ordering, error) {
	vectors, err := evalKeys(x, keyExprs(keys), b)
	return ordering{keys, vectors, x.shuffleSeed()}, err
}

func (o ordering) compare(i, j int32) int {
	for k, v := range o.vectors {
		if c := o.keys[k].compare(v, int(i), int(j)); c != 0 {
			return c
		}
	}
	return 0
}

// rank is compare with no ties: rows that tie stay in the order of the batch.
func (o ordering) rank(i, j int32) int {
	if c := o.compare(i, j); c != 0 {
		return c
	}
	if o.salt != 0 && len(o.keys) > 0 {
		return cmp.Compare(value.Mix(o.salt, uint64(i)), value.Mix(o.salt, uint64(j)))
	}
	return int(i - j)
}

func (o ordering) sort(rows []int32) {
	if len(rows) > 1 && len(o.keys) > 0 {
		slices.SortFunc(rows, o.rank)
	}
}

// A Sort orders its input.
type Sort struct {
	Input Node
	Keys  []SortKey
}

// Columns implements Node.
func (s *Sort) Columns() []*Column { return s.Input.Columns() }

// Run implements Node.
func (s *Sort) Run(x *Exec, hint Hint, emit Emit) error {
	all, err := Collect(x, s.Input, hint)
	if err != nil {
		return err
	}
	order, err := newOrdering(x, s.Keys, all)
	if err != nil {
		return err
	}
	rows := Sequence(all.Len)
	order.sort(rows)
	for run := range slices.Chunk(rows, BatchRows) {
		if err := emit(all.Gather(run)); err != nil {
			return err
		}
	}
	return x.Err()
}
