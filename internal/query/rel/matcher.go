package rel

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
)

// A matching pairs the rows of some batches with those of build, where the keys
// are equal and every residual condition is TRUE. NULL matches only in a null-safe key.
type matching struct {
	build                Node
	probeKeys, buildKeys []Expr
	nullSafe             nullSafety
	residual             []Expr
}

// A matcher runs a matching. While few keys have come, it asks build for just
// their rows, through its index; after that it reads build once, whole.
type matcher struct {
	*matching
	budget int // how many more keys are worth looking up
	whole  *hashTable
}

func (m *matching) start(x *Exec) *matcher {
	// A side that samples or draws numbers must be read once, or each lookup would see other rows.
	if !indexed(m.build, m.buildKeys) || !Repeatable(m.build) {
		return &matcher{matching: m}
	}
	return &matcher{matching: m, budget: estimate(x, m.build) / probeRatio}
}

// A hashTable is rows grouped by key: those of key k are order[starts[k]:starts[k+1]].
type hashTable struct {
	rows          *Batch
	keys          *value.KeySet
	starts, order []int32
}

func (m *matcher) load(x *Exec, hint Hint) (*hashTable, error) {
	rows, err := Collect(x, m.build, hint)
	if err != nil {
		return nil, err
	}
	keys, err := EvalAll(x, m.buildKeys, rows)
	if err != nil {
		return nil, err
	}
	t := &hashTable{rows: rows, keys: value.NewKeySet(rows.Len)}
	numbers := t.keys.Add(keys, rows.Len, nil)
	t.starts, t.order = GroupRows(numbers, t.keys.Len())
	return t, nil
}

// GroupRows sorts rows by their group's number, stably: group g is order[starts[g]:starts[g+1]].
func GroupRows(numbers []int32, groups int) (starts, order []int32) {
	starts = make([]int32, groups+2)
	order = make([]int32, len(numbers))
	for _, g := range numbers {
		starts[g+2]++
	}
	for g := range groups {
		starts[g+2] += starts[g+1]
	}
	for row, g := range numbers {
		order[starts[g+1]] = int32(row)
		starts[g+1]++
	}
	return starts[:groups+1], order
}

func (m *matcher) table(x *Exec, keys []*value.Vector, n int) (_ *hashTable, err error) {
	m.budget -= n
	if m.budget >= 0 && m.whole == nil {
		return m.load(x, keyHint(m.buildKeys, keys, m.nullSafe))
	}
	if m.whole == nil {
		m.whole, err = m.load(x, Hint{})
	}
	return m.whole, err
}

// match calls found with runs of pairs, in the order of b's rows: row left[i] of
// b matches row right[i] of rows. With once set, one match a row may be all that it reports.
func (m *matcher) match(x *Exec, b *Batch, once bool, found func(left, right []int32, rows *Batch) error) (*Batch, error) {
	keys, err := EvalAll(x, m.probeKeys, b)
	if err != nil {
		return nil, err
	}
	t, err := m.table(x, keys, b.Len)
	if err != nil {
		return nil, err
	}
	left := make([]int32, 0, b.Len)
	right := make([]int32, 0, b.Len)
	flush := func() error {
		l, r, err := m.check(x, b, t.rows, left, right)
		left, right = left[:0], right[:0]
		if err != nil || len(l) == 0 {
			return err
		}
		return found(l, r, t.rows)
	}
	strict := m.nullSafe.strict(keys)
	for i, k := range t.keys.Find(keys, b.Len, nil) {
		if k < 0 || value.AnyNull(strict, i) {
			continue
		}
		candidates := t.order[t.starts[k]:t.starts[k+1]]
		if once && len(m.residual) == 0 {
			candidates = candidates[:1]
		}
		for _, j := range candidates {
			if len(left) == BatchRows {
				if err := flush(); err != nil {
					return nil, err
				}
			}
			left = append(left, int32(i))
			right = append(right, j)
		}
	}
	return t.rows, flush()
}

// check keeps the pairs that meet the residual conditions.
func (m *matcher) check(x *Exec, b, rows *Batch, left, right []int32) (_, _ []int32, err error) {
	if err := x.Err(); err != nil || len(m.residual) == 0 || len(left) == 0 {
		return left, right, err
	}
	kept, err := passing(x, m.residual, paired(b, rows, left, right, uses(m.residual...)))
	for i, pair := range kept {
		left[i], right[i] = left[pair], right[pair]
	}
	return left[:len(kept)], right[:len(kept)], err
}

// paired returns the given columns of row left[i] of a beside row right[i] of b.
func paired(a, b *Batch, left, right []int32, columns []*Column) *Batch {
	keep := func(c *Column) bool { return slices.Contains(columns, c) }
	out := a.gather(left, keep)
	other := b.gather(right, keep)
	out.Columns = append(out.Columns, other.Columns...)
	out.Vectors = append(out.Vectors, other.Vectors...)
	return out
}
