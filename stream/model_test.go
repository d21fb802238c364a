package stream_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// The model keeps whole copies of two tables of (key, n), and compares them to find changes.
type (
	row    [2]int64
	tables [2]map[int]row // by a row's identity
)

func (t tables) clone() tables { return tables{maps.Clone(t[0]), maps.Clone(t[1])} }

// A shape is one view, written twice.
type shape struct {
	view  func(a, b stream.View) stream.View
	naive func(t tables) map[string]string // from a row's identity to its values
}

func odd(r storage.Row) bool { return r[0].(int64)%2 == 1 }

func each(rows map[int]row, label string, keep func(row) bool) map[string]string {
	out := map[string]string{}
	for id, r := range rows {
		if keep(r) {
			out[fmt.Sprint(label, id)] = fmt.Sprint(r)
		}
	}
	return out
}

func pairs(left, right map[int]row, on func(l, r row) bool) map[string]string {
	out := map[string]string{}
	for i, l := range left {
		for j, r := range right {
			if on(l, r) {
				out[fmt.Sprint(i, j)] = fmt.Sprint(append(l[:], r[:]...))
			}
		}
	}
	return out
}

func always(row) bool { return true }

var shapes = []shape{
	{func(a, _ stream.View) stream.View { return a }, func(t tables) map[string]string { return each(t[0], "", always) }},
	{
		func(a, _ stream.View) stream.View {
			half := func(r storage.Row) (any, error) { return r[0].(int64) / 2, nil }
			return a.Compute(storage.Col("half", storage.Int), half, "n").Select("key", "half")
		},
		func(t tables) map[string]string {
			halved := map[int]row{}
			for id, r := range t[0] {
				halved[id] = row{r[0], r[1] / 2}
			}
			return each(halved, "", always)
		},
	},
	{
		func(a, b stream.View) stream.View { return a.Join(b, stream.On{Left: "key", Right: "key"}) },
		func(t tables) map[string]string {
			return pairs(t[0], t[1], func(l, r row) bool { return l[0] == r[0] })
		},
	},
	{
		func(a, _ stream.View) stream.View { return a.Where(odd, "n").Join(a) },
		func(t tables) map[string]string { return pairs(t[0], t[0], func(l, _ row) bool { return l[1]%2 == 1 }) },
	},
	{
		func(a, b stream.View) stream.View { return a.UnionAll(b).UnionAll(a.Where(odd, "n")) },
		func(t tables) map[string]string {
			all := each(t[0], "a", always)
			maps.Copy(all, each(t[1], "b", always))
			maps.Copy(all, each(t[0], "c", func(r row) bool { return r[1]%2 == 1 }))
			return all
		},
	},
}

// A reader is a stream, and what the model knows of it.
type reader struct {
	stream.Stream
	shape
	mode     stream.Mode
	offset   tables
	appended tables            // offset, plus the rows inserted since, as they were inserted
	replica  map[string]string // by row id, rebuilt from the changes alone
}

type world struct {
	*testing.T
	random  *rand.Rand
	store   *storage.Store
	handles [2]storage.Table
	now     tables
	readers []reader
	nextID  int
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{T: t, random: rand.New(rand.NewPCG(seed, 1)), now: tables{{}, {}}}
	w.store = storage.New(storage.WithBlockRows(1 + w.random.IntN(6)))
	require.NoError(t, w.store.Update(t.Context(), func(tx *storage.Tx) (err error) {
		for i := range w.handles {
			w.handles[i], err = tx.CreateTable(fmt.Sprint("T", i), storage.Col("key", storage.Int), storage.Col("n", storage.Int))
			require.NoError(t, err)
		}
		for _, s := range shapes {
			for _, mode := range []stream.Mode{stream.Standard, stream.AppendOnly} {
				made, err := stream.Create(tx, "S", s.view(stream.From(w.handles[0]), stream.From(w.handles[1])), stream.Options{Mode: mode})
				require.NoError(t, err)
				w.readers = append(w.readers, reader{made, s, mode, w.now.clone(), w.now.clone(), map[string]string{}})
			}
		}
		return nil
	}))
	return w
}

func (w *world) fork() *world {
	f := *w
	f.store, f.now, f.readers = w.store.Fork(), w.now.clone(), slices.Clone(w.readers)
	for i, r := range f.readers {
		f.readers[i].appended, f.readers[i].replica = r.appended.clone(), maps.Clone(r.replica)
	}
	return &f
}

// write makes one random change in tx and in next, and notes an insert in inserted.
func (w *world) write(tx *storage.Tx, next, inserted tables) (err error) {
	i, key, n := w.random.IntN(2), w.random.Int64N(4), w.random.Int64N(4)
	switch table := w.handles[i]; w.random.IntN(12) {
	case 0, 1, 2:
		_, err = tx.Update(table, storage.Equal("key", key), func(r storage.Row) { r[0], r[1] = r[1], n })
		for id, r := range next[i] {
			if r[0] == key {
				next[i][id] = row{r[1], n}
			}
		}
	case 3, 4:
		_, err = tx.Delete(table, storage.Match(func(r storage.Row) bool { return r[1] == n }))
		maps.DeleteFunc(next[i], func(_ int, r row) bool { return r[1] == n })
	case 5:
		err = tx.Truncate(table)
		clear(next[i])
	case 6:
		require.Error(w, tx.Statement(w.Context(), func() error { return errors.Join(tx.Truncate(table), tx.Insert(table, storage.Row{"bad", 0})) }))
	default:
		var rows []storage.Row
		for range 1 + w.random.IntN(4) {
			r := row{w.random.Int64N(4), w.random.Int64N(4)}
			w.nextID++
			rows, next[i][w.nextID], inserted[i][w.nextID] = append(rows, storage.Row{r[0], r[1]}), r, r
		}
		err = tx.Insert(table, rows...)
	}
	return err
}

func (r reader) expected(now tables) (changes []string) {
	if r.mode == stream.AppendOnly {
		now = r.appended
	}
	before, after := r.naive(r.offset), r.naive(now)
	for action, sides := range map[stream.Action][2]map[string]string{stream.Delete: {before, after}, stream.Insert: {after, before}} {
		for id, values := range sides[0] {
			if other, both := sides[1][id]; other != values {
				changes = append(changes, fmt.Sprint(values, action, both))
			}
		}
	}
	return changes
}

// transact runs random writes around the consumption of one stream, and commits or rolls back.
func (w *world) transact() {
	tx, next, inserted := w.store.Begin(w.Context()), w.now.clone(), tables{{}, {}}
	defer tx.Rollback()
	for range w.random.IntN(4) {
		require.NoError(w, w.write(tx, next, inserted))
	}
	r := &w.readers[w.random.IntN(len(w.readers))]
	changes, err := r.Consume(tx)
	require.NoError(w, err)
	got, replica := []string(nil), maps.Clone(r.replica)
	for c := range changes.All() {
		got = append(got, fmt.Sprint(fmt.Sprint(c.Row), c.Action, c.IsUpdate))
		if delete(replica, c.RowID); c.Action == stream.Insert {
			replica[c.RowID] = fmt.Sprint(c.Row)
		}
	}
	require.ElementsMatch(w, r.expected(w.now), got)
	if r.mode == stream.Standard {
		require.ElementsMatch(w, slices.Collect(maps.Values(r.naive(w.now))), slices.Collect(maps.Values(replica)), "replaying the changes rebuilds the view")
	}
	has, err := r.HasData(tx)
	require.NoError(w, err)
	require.True(w, has || len(got) == 0)
	if w.random.IntN(4) == 0 {
		return
	}
	require.NoError(w, tx.Commit())
	r.offset, r.appended, r.replica, w.now = w.now, w.now.clone(), replica, next
	for _, r := range w.readers {
		maps.Copy(r.appended[0], inserted[0])
		maps.Copy(r.appended[1], inserted[1])
	}
}

func TestStreamsMatchANaiveModel(t *testing.T) {
	for seed := range uint64(16) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			worlds := []*world{newWorld(t, seed)}
			for range 300 {
				switch w := worlds[worlds[0].random.IntN(len(worlds))]; w.random.IntN(30) {
				case 0:
					worlds = append(worlds[:min(len(worlds), 2)], w.fork())
				case 1: // past retention, so that history is released, but no stream goes stale
					require.NoError(t, w.store.Advance(t.Context(), 25*time.Hour))
				default:
					w.transact()
				}
			}
		})
	}
}
