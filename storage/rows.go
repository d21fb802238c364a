package storage

import (
	"reflect"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
)

// A Row is one Go value for each column, nil for NULL.
//
// Going in, any Go type that fits will do, and a string is read as SQL would
// read it. Coming out, a whole NUMBER that fits is an int64 and any other a
// decimal string; FLOAT is float64, BOOLEAN bool, VARCHAR string, BINARY []byte,
// dates and times time.Time, and semi-structured values json.RawMessage.
//
// A time.Time goes into a TIMESTAMP_NTZ by its wall clock. docs/go.md has the whole rule.
type Row []any

type useDefault struct{}

// UseDefault stands in an inserted [Row] for its column's default.
var UseDefault useDefault

// Insert adds rows to t. If one is bad, none is added.
func (tx *Tx) Insert(t Table, rows ...Row) error {
	return tx.Statement(tx.Context(), func() error {
		table, err := tx.inner().Live(t)
		if err != nil {
			return err
		}
		batch := store.Columns{Len: len(rows), Vectors: emptyVectors(table.Columns, len(rows))}
		for r, row := range rows {
			if len(row) != len(table.Columns) {
				return fault.In(store.ErrArity(len(table.Columns), len(row)), table.Name, "", r+1)
			}
			for i, x := range row {
				v, err := tx.fromGo(&table.Columns[i], x)
				if err != nil {
					return fault.In(err, table.Name, table.Columns[i].Name, r+1)
				}
				batch.Vectors[i].Append(v)
			}
		}
		return tx.inner().InsertColumns(t, batch)
	})
}

func emptyVectors(columns []Column, capacity int) []*value.Vector {
	vectors := make([]*value.Vector, len(columns))
	for i, c := range columns {
		vectors[i] = value.NewVector(c.Type, capacity)
	}
	return vectors
}

func (tx *Tx) fromGo(c *Column, x any) (value.Value, error) {
	if _, ok := x.(useDefault); !ok {
		return value.FromGo(x, c.Type, tx.inner().Store().Settings())
	}
	v, err := tx.inner().Conform(c, nil, 1)
	if err != nil {
		e := fault.From(err)
		e.Row = 0
		return value.Value{}, e
	}
	return v.Get(0), nil
}

// Delete removes the rows of t that f chooses, and returns their number.
func (tx *Tx) Delete(t Table, f Filter) (int, error) {
	return tx.rewrite(t, f, func(_ *store.Snapshot, _ []match, positions []store.Position) error {
		return tx.inner().DeleteAt(t, positions)
	})
}

// Update has change alter, in place, each row of t that f chooses, and returns their number.
func (tx *Tx) Update(t Table, f Filter, change func(Row)) (int, error) {
	if change == nil {
		return 0, fault.Nil("Update", "change")
	}
	return tx.rewrite(t, f, func(s *store.Snapshot, matches []match, positions []store.Position) error {
		columns := s.Columns()
		set := emptyVectors(columns, len(matches))
		for r, m := range matches {
			change(m.row)
			for i, x := range m.row {
				// A value that was left alone is kept as stored, since its Go form may say less.
				v := m.vectors[i].Get(m.index)
				if !reflect.DeepEqual(x, v.Go(s.Settings())) {
					var err error
					v, err = tx.fromGo(&columns[i], x)
					if err != nil {
						return fault.In(err, "", columns[i].Name, r+1)
					}
				}
				set[i].Append(v)
			}
		}
		return tx.inner().UpdateAt(t, positions, set)
	})
}

// rewrite runs write on the rows that f chooses, as one statement, and returns their number.
func (tx *Tx) rewrite(t Table, f Filter, write func(*store.Snapshot, []match, []store.Position) error) (n int, err error) {
	err = tx.inner().Rewrite(t, func(s *store.Snapshot) error {
		matches, err := f.find(s)
		if err != nil {
			return err
		}
		positions := make([]store.Position, len(matches))
		for i, m := range matches {
			positions[i] = m.position
		}
		err = write(s, matches, positions)
		if err == nil {
			n = len(matches)
		}
		return err
	})
	return n, err
}

// Truncate removes every row of t without reading them. Like a DELETE, it leaves t's
// memory of the files that it has loaded; pipe.Truncate clears that too.
func (tx *Tx) Truncate(t Table) error { return tx.inner().Truncate(t) }
