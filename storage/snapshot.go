package storage

import (
	"iter"
	"time"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
)

// A Snapshot is a table's rows at one moment, under its present columns. It
// never changes, outlives its transaction, and is safe to share.
type Snapshot store.Snapshot

func (s *Snapshot) inner() *store.Snapshot { return (*store.Snapshot)(s) }

// Read returns t as tx sees it, its own writes included.
func (tx *Tx) Read(t Table) (*Snapshot, error) {
	s, err := tx.inner().Read(t)
	return (*Snapshot)(s), err
}

// A Point is a place in a store's past. Its IsZero method reports the zero Point, which is no point at all.
type Point = store.Point

// AtVersion is the point just after commit v. It can be read while its rows are retained.
func AtVersion(v Version) Point { return store.AtVersion(v) }

// AtTime is the point after every commit made up to and including t.
func AtTime(t time.Time) Point { return store.AtTime(t) }

// ReadAt returns t as it was at p, under its present columns.
func (tx *Tx) ReadAt(t Table, p Point) (*Snapshot, error) {
	s, err := tx.inner().ReadAt(t, p)
	return (*Snapshot)(s), err
}

// Columns returns the table's columns. The caller must not change them.
func (s *Snapshot) Columns() []Column { return s.inner().Columns() }

// Len returns the number of rows, without reading them.
func (s *Snapshot) Len() int { return s.inner().Len() }

// Rows yields every row, in the order that they were written.
func (s *Snapshot) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for b := range s.inner().Batches() {
			for _, row := range rowsOf(s.inner(), vectorsOf(s.inner(), b)) {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// Batches yields the same rows in columnar form.
func (s *Snapshot) Batches() iter.Seq[Columns] {
	return func(yield func(Columns) bool) {
		for b := range s.inner().Batches() {
			batch := Columns{Len: b.Len()}
			for _, v := range vectorsOf(s.inner(), b) {
				batch.Vectors = append(batch.Vectors, (*Vector)(v))
			}
			if !yield(batch) {
				return
			}
		}
	}
}

// Find returns the rows that f chooses.
func (s *Snapshot) Find(f Filter) (rows []Row, err error) {
	matches, err := f.find(s.inner())
	for _, m := range matches {
		rows = append(rows, m.row)
	}
	return rows, err
}

func vectorsOf(s *store.Snapshot, b *store.Batch) []*value.Vector {
	vectors := make([]*value.Vector, len(s.Columns()))
	for c := range vectors {
		vectors[c] = b.Vector(&s.Columns()[c])
	}
	return vectors
}

func rowsOf(s *store.Snapshot, vectors []*value.Vector) []Row {
	n := vectors[0].Len()
	width := len(vectors)
	rows := make([]Row, n)
	cells := make([]any, n*width)
	for c, v := range vectors {
		for i := range n {
			cells[i*width+c] = v.Get(i).Go(s.Settings())
		}
	}
	for i := range rows {
		rows[i] = cells[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}
