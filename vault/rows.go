package vault

import (
	"slices"

	"github.com/firnlib/firn/internal/base/parallel"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// manyRows is the size from which work on a batch is spread over the cores.
const manyRows = 16 << 10

// rows are rows of one table, with a vector for each of its columns.
type rows struct {
	table   *table
	n       int
	vectors []*value.Vector
}

// across calls step for 0 to steps-1, at the same time if each has n rows to work on and that is many.
func across(steps, n int, step func(i int)) {
	if n < manyRows {
		for i := range steps {
			step(i)
		}
		return
	}
	_ = parallel.Do(steps, func(i int) error { step(i); return nil })
}

// inShares has step do rows 0 to n-1, a stretch at a time.
func inShares(n int, step func(from, to int)) {
	across((n+manyRows-1)/manyRows, n, func(i int) { step(i*manyRows, min(n, (i+1)*manyRows)) })
}

func (t *table) concat(parts ...rows) rows {
	if parts = slices.DeleteFunc(parts, func(r rows) bool { return r.n == 0 }); len(parts) == 1 {
		return parts[0]
	}
	all := rows{table: t, vectors: make([]*value.Vector, len(t.columns))}
	for _, part := range parts {
		all.n += part.n
	}
	across(len(t.columns), all.n, func(c int) {
		pieces := make([]*value.Vector, len(parts))
		for i, part := range parts {
			pieces[i] = part.vectors[c]
		}
		all.vectors[c] = value.Concat(t.columns[c].Type, pieces...)
	})
	return all
}

func (r rows) column(name string) *value.Vector { return r.vectors[indexOf(r.table.columns, name)] }

func (r rows) columns(names []string) []*value.Vector {
	vectors := make([]*value.Vector, len(names))
	for i, name := range names {
		vectors[i] = r.column(name)
	}
	return vectors
}

// with returns r with other values in one column.
func (r rows) with(name string, v *value.Vector) rows {
	r.vectors = slices.Clone(r.vectors)
	r.vectors[indexOf(r.table.columns, name)] = v
	return r
}

func (r rows) gather(which []int32) rows { return rows{r.table, len(which), gather(r.vectors, which)} }

func gather(vectors []*value.Vector, which []int32) []*value.Vector {
	out := make([]*value.Vector, len(vectors))
	across(len(vectors), len(which), func(c int) { out[c] = vectors[c].Gather(which) })
	return out
}

// where returns the rows that pass keep, without copying them if all do.
func (r rows) where(keep func(i int) bool) rows {
	if which := passing(r.n, keep); len(which) < r.n {
		return r.gather(which)
	}
	return r
}

func passing(n int, keep func(i int) bool) []int32 {
	which := make([]int32, 0, n)
	for i := range n {
		if keep(i) {
			which = append(which, int32(i))
		}
	}
	return which
}

// compareRows orders row i of a and row j of b by their columns in turn.
func compareRows(a []*value.Vector, i int32, b []*value.Vector, j int32) int {
	for c, v := range a {
		if order := value.CompareRows(v, int(i), b[c], int(j)); order != 0 {
			return order
		}
	}
	return 0
}

// least returns, for each distinct key in order of appearance, its row that is least in the order columns.
func (r rows) least(key, order []string) []int32 {
	best, by := leaders(r.columns(key), r.n), slices.DeleteFunc(r.columns(order), (*value.Vector).IsConstant)
	for i, leader := range best {
		if row := int32(i); leader != row {
			if compareRows(by, row, by, best[leader]) < 0 {
				best[leader] = row
			}
			best[i] = -1
		}
	}
	return slices.DeleteFunc(best, func(row int32) bool { return row < 0 })
}

// A target is a stored table, read and written by the names of a vault table's
// columns. It may have more, from an earlier model.
type target struct {
	*store.Snapshot
	handle storage.Table
	table  *table
	at     []int // for each column of table, the stored one
}

func openTarget(tx *storage.Tx, handle storage.Table, t *table) (target, error) {
	snapshot, err := private.Of(tx).Read(handle)
	if err != nil {
		return target{}, err
	}
	at := make([]int, len(t.columns))
	for i, c := range t.columns {
		if at[i] = indexOf(snapshot.Columns(), c.Name); at[i] < 0 || !snapshot.Columns()[at[i]].Type.Alike(c.Type) {
			return target{}, errAltered(t.name, c)
		}
	}
	return target{snapshot, handle, t, at}, nil
}

func (t target) fields(names []string) []*storage.Column {
	fields := make([]*storage.Column, len(names))
	for i, name := range names {
		fields[i] = &t.Columns()[t.at[indexOf(t.table.columns, name)]]
	}
	return fields
}

// read returns the rows of batch, with NULL in all but the named columns.
func (t target) read(batch *store.Batch, names []string) rows {
	r := rows{t.table, batch.Len(), make([]*value.Vector, len(t.at))}
	for i, c := range t.table.columns {
		if slices.Contains(names, c.Name) {
			r.vectors[i] = batch.Vector(&t.Columns()[t.at[i]])
		} else {
			r.vectors[i] = value.Constant(c.Type, value.Value{}, r.n)
		}
	}
	return r
}

// lookup returns the whole rows whose named columns equal one of keys.
func (t target) lookup(names []string, keys []*value.Vector) rows {
	var parts []rows
	if keys[0].Len() > 0 {
		for _, batch := range t.Lookup(t.fields(names), keys) {
			parts = append(parts, t.read(batch, t.table.names()))
		}
	}
	return t.table.concat(parts...)
}

// insert adds r. As in SQL, even no rows count as a write, which streams on the table report.
func (t target) insert(tx *storage.Tx, r rows) error {
	if r.n == 0 {
		return private.Of(tx).InsertColumns(t.handle)
	}
	vectors := make([]*value.Vector, len(t.Columns()))
	for i, v := range r.vectors {
		vectors[t.at[i]] = v
	}
	return private.Of(tx).InsertColumns(t.handle, store.Columns{Len: r.n, Vectors: vectors})
}
