package rel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// A table has two columns of small numbers and NULLs, K and V, and knows its rows.
type table struct {
	id      storage.Table
	columns []storage.Column
	rows    []storage.Row
}

func newTx(t *testing.T) *storage.Tx {
	s := storage.New(storage.WithBlockRows(16))
	tx := s.Begin(t.Context())
	t.Cleanup(func() {
		tx.Rollback()
		s.Close()
	})
	return tx
}

func newTable(t *testing.T, tx *storage.Tx, random *rand.Rand, rows, keys int) table {
	cell := func(n int) any {
		if random.IntN(8) == 0 {
			return nil
		}
		return int64(random.IntN(n))
	}
	id, err := tx.CreateTable("T", storage.Col("k", storage.Int), storage.Col("v", storage.Int))
	require.NoError(t, err)
	info, err := tx.Info(id)
	require.NoError(t, err)
	made := table{id: id, columns: info.Columns}
	for range rows {
		made.rows = append(made.rows, storage.Row{cell(keys), cell(3)})
	}
	require.NoError(t, tx.Insert(id, made.rows...))
	return made
}

func (t table) scan() Relation {
	r, _ := ScanOf(t.id, t.columns)
	return r
}

func run(t *testing.T, x *Exec, n Node, columns ...*Column) (rows []string) {
	batches, err := Relation{Node: n, Columns: columns}.Rows(x)
	require.NoError(t, err)
	for _, b := range batches {
		require.Positive(t, b.Len, "no node emits an empty batch")
		for i := range b.Len {
			rows = append(rows, fmt.Sprint(GoRow(b.Vectors, i, nil)))
		}
	}
	return rows
}

func number(n int64) Expr { return NewConst(value.NewInt(n), storage.Int) }

// nestedLoops joins on K, and then keeps the rows whose right V is 1, if asked.
func nestedLoops(kind JoinKind, left, right []storage.Row, filtered bool) (rows []string) {
	add := func(l, r storage.Row) {
		if !filtered || r[1] == int64(1) {
			rows = append(rows, fmt.Sprint(slices.Concat(l, r)))
		}
	}
	matches := func(a storage.Row) func(storage.Row) bool {
		return func(b storage.Row) bool { return a[0] != nil && a[0] == b[0] }
	}
	for _, l := range left {
		for _, r := range right {
			if matches(l)(r) {
				add(l, r)
			}
		}
		if kind != InnerJoin && !slices.ContainsFunc(right, matches(l)) {
			add(l, storage.Row{nil, nil})
		}
	}
	for _, r := range right {
		if kind == FullJoin && !slices.ContainsFunc(left, matches(r)) {
			add(storage.Row{nil, nil}, r)
		}
	}
	return rows
}

// Sizes decide which side drives and whether an index is used. Neither they nor pushing a filter down may show.
func TestJoinsEqualNestedLoops(t *testing.T) {
	tx, random := newTx(t), rand.New(rand.NewPCG(1, 2))
	for _, sizes := range [][2]int{{0, 5}, {5, 0}, {3, 200}, {200, 3}, {40, 40}} {
		a, b := newTable(t, tx, random, sizes[0], 30), newTable(t, tx, random, sizes[1], 30)
		for _, kind := range []JoinKind{InnerJoin, LeftJoin, FullJoin} {
			for _, filtered := range []bool{false, true} {
				left, right := a.scan(), b.scan()
				var n Node = &Join{Kind: kind, Left: left.Node, Right: right.Node, On: []Expr{Equal(left.Columns[0], right.Columns[0])}}
				if filtered {
					n = Where(n, Equal(right.Columns[1], number(1)))
				}
				got := run(t, NewExec(tx, nil), n, slices.Concat(left.Columns, right.Columns)...)
				assert.ElementsMatch(t, nestedLoops(kind, a.rows, b.rows, filtered), got, "kind %d, sizes %v, filtered %t", kind, sizes, filtered)
			}
		}
	}
}

func TestAKeySkipsBlocksAndLosesNoRow(t *testing.T) {
	tx := newTx(t)
	a := newTable(t, tx, rand.New(rand.NewPCG(3, 4)), 2000, 500)
	var want []string
	for _, row := range a.rows {
		if row[0] == int64(7) {
			want = append(want, fmt.Sprint(row))
		}
	}
	require.NotEmpty(t, want)
	r, x := a.scan(), NewExec(tx, nil)
	assert.Equal(t, want, run(t, x, Where(r.Node, Equal(r.Columns[0], number(7))), r.Columns...))
	assert.Equal(t, 1, x.Scanned)
}

func TestOptimizeLeavesItsInputAlone(t *testing.T) {
	tx := newTx(t)
	r := newTable(t, tx, rand.New(rand.NewPCG(5, 6)), 50, 5).scan()
	sorted := &Sort{Input: Where(r.Node, Equal(r.Columns[0], number(2))), Keys: []SortKey{{Expr: r.Columns[0]}}}
	before := run(t, NewExec(tx, nil), sorted, r.Columns...)
	narrow := Optimize(sorted, r.Columns[:1])
	assert.NotContains(t, narrow.Columns(), r.Columns[1], "what nothing uses is not read")
	assert.Equal(t, before, run(t, NewExec(tx, nil), sorted, r.Columns...))
}

func TestAVolatileFilterSeesEachRowOnce(t *testing.T) {
	tx, random := newTx(t), rand.New(rand.NewPCG(7, 8))
	a, b := newTable(t, tx, random, 10, 3), newTable(t, tx, random, 10, 3)
	calls := 0
	count := &Call{Name: "COUNTING", Result: boolean, Volatility: Volatile, Kernel: Rowwise(boolean, func(*Exec, []value.Value) (value.Value, error) {
		calls++
		return value.NewBool(true), nil
	})}
	left := a.scan()
	rows := run(t, NewExec(tx, nil), Where(&Join{Left: left.Node, Right: b.scan().Node}, count), left.Columns...)
	assert.Len(t, rows, 100)
	assert.Equal(t, 100, calls, "it must not be pushed below the join")
}

func TestFreeColumnsAreThoseOfAnEnclosingQuery(t *testing.T) {
	tx := newTx(t)
	a := newTable(t, tx, rand.New(rand.NewPCG(9, 10)), 1, 1)
	outer, inner := a.scan(), a.scan()
	correlated := Where(inner.Node, Equal(inner.Columns[0], outer.Columns[0]))
	assert.Equal(t, outer.Columns[:1], Free(correlated))
	assert.Empty(t, Free(Where(outer.Node, Exists(correlated))))
}
