package storage

import (
	"iter"
	"reflect"
	"slices"

	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/value"
)

// A Row is one Go value for each column, nil for NULL.
//
// Going in, any Go type that fits will do, and a string is read as SQL would
// read it. Coming out, a whole NUMBER that fits is an int64 and any other a
// decimal string; FLOAT is float64, BOOLEAN bool, VARCHAR string, BINARY []byte,
// dates and times time.Time, and semi-structured values json.RawMessage.
type Row []any

type useDefault struct{}

// UseDefault stands in an inserted [Row] for its column's default.
var UseDefault useDefault

// Insert adds rows to t. If one is bad, none is added.
func (tx *Tx) Insert(t Table, rows ...Row) error {
	return tx.write(func() error {
		def, err := tx.definition(t)
		if err != nil {
			return err
		}
		batch := Columns{len(rows), make([]*Vector, len(def.Columns))}
		for i, c := range def.Columns {
			batch.Vectors[i] = value.NewVector(c.Type, len(rows))
		}
		for r, row := range rows {
			if len(row) != len(def.Columns) {
				return fault.In(errArity(len(def.Columns), len(row)), def.Name, "", r+1)
			}
			for i, x := range row {
				v, err := tx.fromGo(&def.Columns[i], x)
				if err != nil {
					return fault.In(err, def.Name, def.Columns[i].Name, r+1)
				}
				batch.Vectors[i].Append(v)
			}
		}
		return tx.InsertColumns(t, batch)
	})
}

func (tx *Tx) fromGo(c *Column, x any) (value.Value, error) {
	if _, ok := x.(useDefault); !ok {
		return value.FromGo(x, c.Type, tx.store.settings)
	}
	v, err := tx.conform(c, nil, 1)
	if err != nil {
		e := fault.From(err)
		e.Row = 0
		return value.Value{}, e
	}
	return v.Get(0), nil
}

// A Filter chooses rows. The zero Filter chooses all of them.
type Filter struct {
	columns []string
	values  []any
	test    func(Row) bool
}

// All chooses every row.
var All Filter

// Equal chooses the rows whose column equals x, through an index. nil chooses NULLs.
func Equal(column string, x any) Filter { return All.And(column, x) }

// And narrows f to the rows whose column equals x.
func (f Filter) And(column string, x any) Filter {
	f.columns, f.values = append(slices.Clip(f.columns), column), append(slices.Clip(f.values), x)
	return f
}

// Match chooses the rows that pass test, by reading them all.
func Match(test func(Row) bool) Filter { return Filter{test: test} }

type match struct {
	row      Row
	position Position
	batch    *Batch
	index    int
}

func (s *Snapshot) find(f Filter) (matches []match, err error) {
	batches := s.Batches()
	if len(f.columns) > 0 {
		columns, keys := make([]*Column, len(f.columns)), make([]*Vector, len(f.columns))
		for i, name := range f.columns {
			at, err := ColumnIndex(s.def.Columns, name)
			if err != nil {
				return nil, fault.In(err, s.def.Name, "", 0)
			}
			columns[i] = &s.def.Columns[at]
			key, err := value.FromGo(f.values[i], columns[i].Type, s.settings)
			if err != nil {
				return nil, fault.In(err, s.def.Name, columns[i].Name, 0)
			}
			keys[i] = value.VectorOf(columns[i].Type, key)
		}
		batches = slices.Values(s.Lookup(columns, keys))
	}
	for b := range batches {
		positions := b.Positions()
		for i, row := range s.rowsOf(b) {
			if f.test == nil || f.test(row) {
				matches = append(matches, match{row, positions[i], b, i})
			}
		}
	}
	return matches, nil
}

func (s *Snapshot) rowsOf(b *Batch) []Row {
	width := len(s.def.Columns)
	rows, cells := make([]Row, b.n), make([]any, b.n*width)
	for c := range width {
		v := b.Vector(&s.def.Columns[c])
		for i := range b.n {
			cells[i*width+c] = v.Get(i).Go(s.settings)
		}
	}
	for i := range rows {
		rows[i] = cells[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

// Rows yields every row, in the order that they were written.
func (s *Snapshot) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for b := range s.Batches() {
			for _, row := range s.rowsOf(b) {
				if !yield(row) {
					return
				}
			}
		}
	}
}

// Find returns the rows that f chooses.
func (s *Snapshot) Find(f Filter) (rows []Row, err error) {
	matches, err := s.find(f)
	for _, m := range matches {
		rows = append(rows, m.row)
	}
	return rows, err
}

// Delete removes the rows of t that f chooses, and returns their number.
func (tx *Tx) Delete(t Table, f Filter) (n int, err error) {
	err = tx.rewrite(t, func(s *Snapshot) error {
		matches, err := s.find(f)
		if err != nil {
			return err
		}
		n = len(matches)
		return tx.DeleteAt(t, positionsOf(matches))
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

// Update has change alter, in place, each row of t that f chooses, and returns their number.
func (tx *Tx) Update(t Table, f Filter, change func(Row)) (n int, err error) {
	err = tx.rewrite(t, func(s *Snapshot) error {
		matches, err := s.find(f)
		if err != nil {
			return err
		}
		n = len(matches)
		set := make([]*Vector, len(s.def.Columns))
		for i, c := range s.def.Columns {
			set[i] = value.NewVector(c.Type, n)
		}
		for r, m := range matches {
			change(m.row)
			b, row := m.batch.at(m.index)
			for i, x := range m.row {
				// A value that was left alone is kept as stored, since its Go form may say less.
				c := &s.def.Columns[i]
				v := b.vector(c).Get(int(row))
				if !reflect.DeepEqual(x, v.Go(s.settings)) {
					if v, err = tx.fromGo(c, x); err != nil {
						return fault.In(err, "", c.Name, r+1)
					}
				}
				set[i].Append(v)
			}
		}
		return tx.UpdateAt(t, positionsOf(matches), set)
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

func positionsOf(matches []match) []Position {
	positions := make([]Position, len(matches))
	for i, m := range matches {
		positions[i] = m.position
	}
	return positions
}
