package capture_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/storage"
)

var columns = []storage.Column{storage.Col("k", storage.Int), storage.Col("v", storage.Int)}

// A world is two tracked tables under random writes.
type world struct {
	*testing.T
	store  *storage.Store
	tables [2]storage.Table
	random *rand.Rand
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, store: storage.New(storage.WithBlockRows(4)), random: rand.New(rand.NewPCG(1, 2))}
	t.Cleanup(w.store.Close)
	w.update(func(tx *storage.Tx) {
		for i := range w.tables {
			var err error
			w.tables[i], err = tx.CreateTable(fmt.Sprint("T", i), columns...)
			require.NoError(t, err)
			require.NoError(t, tx.TrackChanges(w.tables[i], true))
		}
	})
	return w
}

func (w *world) update(fn func(*storage.Tx)) {
	require.NoError(w, w.store.Update(w.Context(), func(tx *storage.Tx) error {
		fn(tx)
		return nil
	}))
}

func (w *world) write() {
	w.update(func(tx *storage.Tx) {
		table := w.tables[w.random.IntN(2)]
		key, v := w.random.Int64N(5), w.random.Int64N(3)
		var err error
		switch w.random.IntN(4) {
		case 0:
			_, err = tx.Delete(table, storage.Equal("k", key))
		case 1:
			_, err = tx.Update(table, storage.Equal("k", key), func(row storage.Row) { row[1] = v })
		default:
			err = tx.Insert(table, storage.Row{key, v})
		}
		require.NoError(w, err)
	})
}

// views build each shape that a stream can follow.
var views = map[string]func(a, b rel.Relation) rel.Relation{
	"table": func(a, _ rel.Relation) rel.Relation { return a },
	"filter": func(a, _ rel.Relation) rel.Relation {
		a.Node = rel.Where(a.Node, rel.Equal(a.Columns[0], a.Columns[1]))
		return a
	},
	"join": func(a, b rel.Relation) rel.Relation {
		join := &rel.Join{Left: a.Node, Right: b.Node, On: []rel.Expr{rel.Equal(a.Columns[0], b.Columns[0])}}
		return rel.Relation{Node: join, Columns: []*rel.Column{a.Columns[1], b.Columns[1]}, Names: a.Names}
	},
	"union": func(a, b rel.Relation) rel.Relation {
		return rel.UnionAll([]*rel.Column{rel.NewColumn("K", storage.Int), rel.NewColumn("V", storage.Int)}, a, b)
	},
}

func (w *world) plan(tx *storage.Tx, view func(a, b rel.Relation) rel.Relation) rel.Relation {
	var scans [2]rel.Relation
	for i, table := range w.tables {
		info, err := tx.Info(table)
		require.NoError(w, err)
		scans[i], _ = rel.ScanOf(table, info.Columns)
	}
	return view(scans[0], scans[1])
}

func (w *world) rows(tx *storage.Tx, r rel.Relation) (rows []storage.Row) {
	batches, err := r.Rows(rel.NewExec(tx, nil))
	require.NoError(w, err)
	for _, b := range batches {
		for i := range b.Len {
			rows = append(rows, rel.GoRow(b.Vectors, i, nil))
		}
	}
	return rows
}

// A copy of a view that is kept by row id alone, from its changes, must equal the view.
func TestChangesKeepACopyOfTheView(t *testing.T) {
	for name, view := range views {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			copied := map[any]storage.Row{}
			for range 60 {
				from := storage.AtVersion(w.store.Version())
				for range w.random.IntN(6) {
					w.write()
				}
				w.update(func(tx *storage.Tx) {
					changes, err := capture.Between(private.Of(tx), w.plan(tx, view), false, from, storage.Point{})
					require.NoError(t, err)
					apply(t, copied, w.rows(tx, changes))
					require.ElementsMatch(t, w.rows(tx, w.plan(tx, view)), slices.Collect(maps.Values(copied)))
				})
			}
		})
	}
}

// apply also checks that an update is a pair under one id whose values differ, and that nothing else is.
func apply(t *testing.T, copied map[any]storage.Row, changes []storage.Row) {
	const action, isUpdate, id = 2, 3, 4
	updated := map[any]storage.Row{}
	for _, change := range changes {
		if change[action] == capture.Delete {
			require.Equal(t, copied[change[id]], change[:action])
			delete(copied, change[id])
			if change[isUpdate] == true {
				updated[change[id]] = change[:action]
			}
		}
	}
	for _, change := range changes {
		if change[action] == capture.Insert {
			require.NotContains(t, copied, change[id])
			old, paired := updated[change[id]]
			require.Equal(t, paired, change[isUpdate])
			require.NotEqual(t, old, change[:action])
			delete(updated, change[id])
			copied[change[id]] = change[:action]
		}
	}
	require.Empty(t, updated)
}

func TestShapesThatCannotBeFollowedAreNamed(t *testing.T) {
	w := newWorld(t)
	w.update(func(tx *storage.Tx) {
		r := w.plan(tx, views["table"])
		for construct, n := range map[string]rel.Node{"DISTINCT": rel.Distinct(r.Node, r.Columns, "DISTINCT"), "LIMIT": &rel.Limit{Input: r.Node, Count: 1}} {
			_, err := capture.Tables(rel.Relation{Node: n, Columns: r.Columns, Names: r.Names})
			assert.ErrorContains(t, err, construct)
		}
	})
}
