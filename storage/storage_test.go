package storage_test

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fixture struct {
	*testing.T
	*storage.Store
	table storage.Table
}

func newFixture(t *testing.T, columns ...storage.Column) fixture {
	f := fixture{T: t, Store: storage.New()}
	if columns == nil {
		columns = []storage.Column{storage.Col("id", storage.Int), storage.Col("note", storage.Varchar(3))}
	}
	f.update(func(tx *storage.Tx) (err error) { f.table, err = tx.CreateTable("T", columns...); return err })
	return f
}

func (f fixture) update(fn func(*storage.Tx) error) {
	f.Helper()
	require.NoError(f, f.Update(f.Context(), fn))
}

func (f fixture) insert(rows ...storage.Row) {
	f.Helper()
	f.update(func(tx *storage.Tx) error { return tx.Insert(f.table, rows...) })
}

func (f fixture) read() (s *storage.Snapshot) {
	f.Helper()
	f.update(func(tx *storage.Tx) (err error) { s, err = tx.Read(f.table); return err })
	return s
}

func (f fixture) rows() []storage.Row { return slices.Collect(f.read().Rows()) }

func TestEveryTypeComesBackAsItWentIn(t *testing.T) {
	moment := time.Date(9999, 12, 31, 23, 59, 59, 999999999, time.UTC)
	for name, c := range map[string]struct {
		storage.Type
		x any
	}{
		"small":   {storage.Int, int64(-5)},
		"wide":    {storage.Number(38, 2), "-999999999999999999999999999999999999.99"},
		"float":   {storage.Float, 1.5},
		"text":    {storage.Varchar(2), "éß"},
		"binary":  {storage.Binary(2), []byte{0, 255}},
		"boolean": {storage.Boolean, true},
		"date":    {storage.Date, time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC)},
		"ntz":     {storage.TimestampNTZ, moment},
		"ltz":     {storage.TimestampLTZ, moment},
		"tz":      {storage.TimestampTZ, moment.Add(-time.Hour).In(time.FixedZone("", -3600))},
		"object":  {storage.Object, json.RawMessage(`{"a":[1,null]}`)},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, storage.Col("c", c.Type))
			f.insert(storage.Row{c.x}, storage.Row{nil})
			assert.Equal(t, []storage.Row{{c.x}, {nil}}, f.rows())
		})
	}
}

func TestABadRowNamesItsPlaceAndChangesNothing(t *testing.T) {
	f := newFixture(t, storage.Col("id", storage.Number(2, 0)).NotNull(), storage.Col("note", storage.Varchar(3)))
	for column, rows := range map[string][]storage.Row{"ID": {{100, "a"}, {nil, "a"}, {true, "a"}}, "NOTE": {{1, "long"}}, "": {{1}}} {
		for _, bad := range rows {
			f.update(func(tx *storage.Tx) error {
				err := tx.Insert(f.table, storage.Row{1, "ok"}, bad)
				var details *storage.Error
				require.ErrorIs(t, err, storage.ErrValue)
				require.ErrorAs(t, err, &details)
				assert.Equal(t, []any{"T", column, 2}, []any{details.Object, details.Column, details.Row})
				return nil
			})
		}
	}
	assert.Empty(t, f.rows())
	f.update(func(tx *storage.Tx) error {
		_, err := tx.CreateTable("U", storage.Col("a", storage.Int), storage.Col("A", storage.Int))
		assert.ErrorIs(t, err, storage.ErrExists)
		_, err = tx.Delete(f.table, storage.Equal("nope", 1))
		assert.ErrorIs(t, err, storage.ErrNotFound)
		return nil
	})
}

func TestDefaultsAndNumberingSurviveARollback(t *testing.T) {
	f := newFixture(t, storage.Col("order_id", storage.Int).AutoIncrement(10, 5), storage.Col("state", storage.Text).WithDefault("new"), storage.Col("price", storage.Number(5, 2)))
	type priced struct{ Price float64 }
	type order struct {
		OrderID int
		Status  string `firn:"state"`
		Price   *float64
	}
	assert.Error(t, f.Update(t.Context(), func(tx *storage.Tx) error {
		return errors.Join(storage.InsertStructs(tx, f.table, priced{1}), errors.New("undo"))
	}))
	f.update(func(tx *storage.Tx) error { return storage.InsertStructs(tx, f.table, priced{2.5}) })
	orders, err := storage.Structs[order](f.read().Columns(), f.rows()...)
	require.NoError(t, err)
	price := 2.5
	assert.Equal(t, []order{{15, "new", &price}}, orders)
}

func TestColumnsChangeUnderOldRowsAndClones(t *testing.T) {
	f := newFixture(t)
	f.insert(storage.Row{1, "a"})
	before, clone := f.Version(), f
	f.update(func(tx *storage.Tx) (err error) {
		clone.table, err = tx.CloneTable("C", f.read())
		return errors.Join(err, tx.DropColumn(f.table, "note"), tx.RenameColumn(f.table, "id", "key"),
			tx.AddColumn(f.table, storage.Col("note", storage.Int).WithDefault(7)),
			tx.AddColumn(clone.table, storage.Col("n", storage.Int).WithDefault(8)))
	})
	f.insert(storage.Row{2, nil})
	f.update(func(tx *storage.Tx) error {
		past, err := tx.ReadAt(f.table, storage.AtVersion(before))
		require.NoError(t, err)
		assert.Equal(t, []storage.Row{{int64(1), int64(7)}}, slices.Collect(past.Rows()))
		return nil
	})
	// Both tables index the same segment, at the same slot.
	found, _ := f.read().Find(storage.Equal("note", 7))
	assert.Len(t, found, 1)
	found, _ = clone.read().Find(storage.Equal("n", 8))
	assert.Equal(t, []storage.Row{{int64(1), "a", int64(8)}}, found)
}

func TestAWaitForALockNamesItsHolder(t *testing.T) {
	f := newFixture(t)
	holder := f.Begin(t.Context())
	defer holder.Rollback()
	holder.Label = "nightly"
	require.NoError(t, holder.Truncate(f.table))

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	err := f.Update(ctx, func(tx *storage.Tx) error { return tx.Truncate(f.table) })
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorIs(t, err, storage.ErrLocked)
	assert.ErrorContains(t, err, "'nightly' has locked table 'T'")
}

func TestADeadlockFailsOneStatement(t *testing.T) {
	f := newFixture(t)
	var other storage.Table
	f.update(func(tx *storage.Tx) (err error) { other, err = tx.CloneTable("U", f.read()); return err })
	tables, txs, results := []storage.Table{f.table, other}, []*storage.Tx{f.Begin(t.Context()), f.Begin(t.Context())}, make(chan error)
	for i, tx := range txs {
		require.NoError(t, tx.LockTable(tables[i]))
	}
	for i, tx := range txs {
		go func() { results <- errors.Join(tx.LockTable(tables[1-i]), tx.Commit()) }()
	}
	first, second := <-results, <-results
	assert.True(t, first == nil != (second == nil))
	assert.ErrorIs(t, errors.Join(first, second), storage.ErrDeadlock)
}

func TestOthersInsertWhileATransactionUpdates(t *testing.T) {
	f := newFixture(t)
	f.insert(storage.Row{0, "old"})
	tx := f.Begin(t.Context())
	_, err := tx.Update(f.table, storage.All, func(r storage.Row) { r[1] = "new" })
	require.NoError(t, err)
	for i := range 20 {
		f.insert(storage.Row{i + 1, "old"})
	}
	n, err := tx.Delete(f.table, storage.Equal("note", "old"))
	require.NoError(t, errors.Join(err, tx.Commit()))
	assert.Equal(t, 20, n)
	assert.Equal(t, []storage.Row{{int64(0), "new"}}, f.rows())
	assert.ErrorIs(t, tx.Commit(), storage.ErrClosed)
}

func TestAPanicRollsBackAndUnlocks(t *testing.T) {
	f := newFixture(t)
	f.insert(storage.Row{1, "a"})
	assert.Panics(t, func() {
		_ = f.Update(t.Context(), func(tx *storage.Tx) error { panic(tx.Truncate(f.table)) })
	})
	assert.Len(t, f.rows(), 1)
	f.update(func(tx *storage.Tx) error { tx.LockTimeout = 0; return tx.Truncate(f.table) })
}

func TestSmallCommitsMergeAndRangesPrune(t *testing.T) {
	f := fixture{T: t, Store: storage.New(storage.WithBlockRows(100))}
	f.update(func(tx *storage.Tx) (err error) {
		f.table, err = tx.CreateTable("T", storage.Col("id", storage.Int))
		return err
	})
	for i := range 2000 {
		f.insert(storage.Row{i})
	}
	rows, key := (*store.Snapshot)(f.read()), value.NewInt(1234)
	assert.Less(t, rows.Blocks(), 45)
	assert.Len(t, slices.Collect(rows.Batches(store.Range{Column: &rows.Columns()[0], Min: key, Max: key})), 1)
	assert.True(t, slices.IsSortedFunc(f.rows(), func(a, b storage.Row) int { return int(a[0].(int64) - b[0].(int64)) }))
}

func TestExpiredHistoryIsReleased(t *testing.T) {
	f := newFixture(t)
	f.insert(storage.Row{0, "a"})
	first := f.Version()
	heapAfter := func(updates int) (stats runtime.MemStats) {
		for i := range updates {
			f.update(func(tx *storage.Tx) error {
				_, err := tx.Update(f.table, storage.All, func(r storage.Row) { r[0] = i })
				return err
			})
		}
		require.NoError(t, f.Advance(t.Context(), 25*time.Hour))
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats
	}
	small, large := heapAfter(10), heapAfter(5000)
	assert.Less(t, int64(large.HeapObjects)-int64(small.HeapObjects), int64(1000))
	assert.ErrorIs(t, f.View(t.Context(), func(tx *storage.Tx) error {
		_, err := tx.ReadAt(f.table, storage.AtVersion(first))
		return err
	}), storage.ErrNoHistory)
}

func TestColumnsGoInAndComeOut(t *testing.T) {
	f := newFixture(t, storage.Col("price", storage.Number(38, 2)), storage.Col("note", storage.Text), storage.Col("n", storage.Int).WithDefault(7))
	prices, err := storage.NewVector(storage.Number(38, 2), []any{"-1.25", nil, "100000000000000000000"})
	require.NoError(t, err)
	notes, err := storage.NewVector(storage.Text, []string{"a", "", "c"})
	require.NoError(t, err)
	f.update(func(tx *storage.Tx) error {
		assert.ErrorContains(t, tx.InsertColumns(f.table, storage.Columns{Len: 2, Vectors: []*storage.Vector{prices, notes, nil}}), "3 values for 2 rows")
		assert.ErrorContains(t, tx.InsertColumns(f.table, storage.Columns{Len: -1, Vectors: make([]*storage.Vector, 3)}), "-1 rows")
		return tx.InsertColumns(f.table, storage.Columns{Len: 3, Vectors: []*storage.Vector{prices, notes, nil}})
	})
	batches := slices.Collect(f.read().Batches())
	require.Len(t, batches, 1)
	v := batches[0].Vectors
	pair := func(x any, ok bool) []any { return []any{x, ok} }
	assert.Equal(t, pair(int64(-125), true), pair(v[0].Units(0)))
	assert.Equal(t, pair(int64(0), false), pair(v[0].Units(1)))
	assert.Equal(t, pair(int64(0), false), pair(v[0].Units(2)))
	assert.Equal(t, pair(int64(0), false), pair(v[1].Units(0)))
	assert.Equal(t, pair("c", true), pair(v[1].Text(2)))
	assert.Equal(t, pair("", false), pair(v[0].Text(0)))
	assert.Equal(t, []any{"-1.25", nil, int64(7), 3}, []any{v[0].Value(0), v[0].Value(1), v[2].Value(2), v[2].Len()})
}

func TestADefaultMustComeFromAColumnsMethods(t *testing.T) {
	f := newFixture(t)
	f.update(func(tx *storage.Tx) error {
		assert.ErrorContains(t, tx.AddColumn(f.table, storage.Column{Name: "D", Type: storage.Text, Default: time.Second}), "time.Duration is no default")
		return nil
	})
}

func TestEqualDoesNotRoundItsValue(t *testing.T) {
	f := newFixture(t, storage.Col("price", storage.Number(5, 2)))
	f.insert(storage.Row{"1.23"}, storage.Row{"0.10"}, storage.Row{2})
	for x, want := range map[any]int{"1.23": 1, 1.23: 1, "1.230": 1, 0.1: 1, 2: 1, "1.234": 0, 1.229: 0} {
		found, err := f.read().Find(storage.Equal("price", x))
		require.NoError(t, err)
		assert.Len(t, found, want, x)
	}
}
