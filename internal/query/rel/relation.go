package rel

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Relation is a plan with the columns that it shows, in order and by name.
// One column may be shown twice.
type Relation struct {
	Node    Node
	Columns []*Column
	Names   []string
}

// ScanOf returns all of a table, and the scan that reads it.
func ScanOf(t storage.Table, columns []storage.Column) (Relation, *Scan) {
	s := NewScan(t, columns)
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return Relation{s, slices.Clip(s.Out), names}, s
}

// Schema describes the columns.
func (r Relation) Schema() []storage.Column {
	schema := make([]storage.Column, len(r.Columns))
	for i, c := range r.Columns {
		schema[i] = storage.Column{Name: r.Names[i], Type: c.typ}
	}
	return schema
}

// Rows runs r.
func (r Relation) Rows(x *Exec) ([]store.Columns, error) { return r.Prepare().Rows(x) }

// A Prepared is a relation that has been optimized, and can run many times.
type Prepared Relation

// Prepare optimizes r.
func (r Relation) Prepare() Prepared {
	return Prepared{Optimize(r.Node, r.Columns), r.Columns, r.Names}
}

// Rows runs r.
func (r Prepared) Rows(x *Exec) ([]store.Columns, error) { return r.run(x, Hint{}) }

// Candidates runs r for the rows whose first columns equal a row of keys. It may give others too.
func (r Prepared) Candidates(x *Exec, keys []*value.Vector) ([]store.Columns, error) {
	return r.run(x, keyHint(Exprs(r.Columns[:len(keys)]), keys, nil))
}

func (r Prepared) run(x *Exec, hint Hint) ([]store.Columns, error) {
	batches, err := Batches(x, r.Node, hint)
	if err != nil {
		return nil, err
	}
	rows := make([]store.Columns, len(batches))
	for i, b := range batches {
		rows[i] = store.Columns{Len: b.Len, Vectors: b.Select(r.Columns)}
	}
	return rows, nil
}

// UnionAll returns the rows of each of inputs in turn, under the names of the
// first. Columns at one position must be alike the type that out gives it.
func UnionAll(out []*Column, inputs ...Relation) Relation {
	u := &Union{Out: out}
	for _, input := range inputs {
		u.Inputs = append(u.Inputs, input.Node)
		u.From = append(u.From, input.Columns)
	}
	return Relation{u, out, inputs[0].Names}
}

// GoRow returns row i of vectors as Go values.
func GoRow(vectors []*value.Vector, i int, settings *value.Settings) storage.Row {
	row := make(storage.Row, len(vectors))
	for c, v := range vectors {
		row[c] = v.Get(i).Go(settings)
	}
	return row
}
