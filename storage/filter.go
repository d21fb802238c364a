package storage

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
)

// A Filter chooses rows. The zero Filter chooses all of them.
type Filter struct {
	columns []string
	values  []any
	test    func(Row) bool
	err     error
}

// All chooses every row.
var All Filter

// Equal chooses the rows whose column equals x, through an index. nil chooses NULLs.
func Equal(column string, x any) Filter { return All.And(column, x) }

// And narrows f to the rows whose column equals x.
func (f Filter) And(column string, x any) Filter {
	f.columns = append(slices.Clip(f.columns), column)
	f.values = append(slices.Clip(f.values), x)
	return f
}

// Match chooses the rows that pass test, by reading them all.
func Match(test func(Row) bool) Filter {
	if test == nil {
		return Filter{err: fault.Nil("Match", "test")}
	}
	return Filter{test: test}
}

// A match is a row that a filter chose.
type match struct {
	row      Row
	position store.Position
	vectors  []*value.Vector // in which it is row index
	index    int
}

func (f Filter) find(s *store.Snapshot) (matches []match, err error) {
	if f.err != nil {
		return nil, f.err
	}
	batches := s.Batches()
	if len(f.columns) > 0 {
		columns, keys := make([]*Column, len(f.columns)), make([]*value.Vector, len(f.columns))
		for i, name := range f.columns {
			at, err := store.ColumnIndex(s.Columns(), name)
			if err != nil {
				return nil, fault.In(err, s.Name(), "", 0)
			}
			columns[i] = &s.Columns()[at]
			key, err := value.FromGo(f.values[i], columns[i].Type, s.Settings())
			if err != nil {
				return nil, fault.In(err, s.Name(), columns[i].Name, 0)
			}
			if rounded(f.values[i], key) {
				return nil, nil
			}
			keys[i] = value.VectorOf(columns[i].Type, key)
		}
		batches = slices.Values(s.Lookup(columns, keys))
	}
	for b := range batches {
		positions := b.Positions()
		vectors := vectorsOf(s, b)
		for i, row := range rowsOf(s, vectors) {
			if f.test == nil || f.test(row) {
				matches = append(matches, match{row, positions[i], vectors, i})
			}
		}
	}
	return matches, nil
}

// rounded reports whether key lost decimals of x on the way into its column, so that no row can equal x.
func rounded(x any, key value.Value) bool {
	if key.Kind() != value.Number {
		return false
	}
	given, err := value.OfGo(x)
	if err != nil {
		return false
	}
	exact, err := value.ParseNumber(given.String())
	return err == nil && value.Compare(exact, key) != 0
}
