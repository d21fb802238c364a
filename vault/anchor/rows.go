package anchor

import "github.com/firnlib/firn/internal/base/value"

// rows are a vector for each column of a table.
type rows []*value.Vector

func newRows(o object, capacity int) rows {
	r := make(rows, len(o.columns))
	for i, c := range o.columns {
		r[i] = value.NewVector(c.Type, capacity)
	}
	return r
}

func (r rows) len() int { return r[len(r)-1].Len() }

func (r rows) add(values ...value.Value) rows {
	for i, v := range values {
		r[i].Append(v)
	}
	return r
}

// pick returns the rows at some places, which ascend.
func (r rows) pick(places []int32) rows {
	if len(places) == r.len() {
		return r
	}
	return r.gather(places)
}

func (r rows) gather(places []int32) rows {
	out := make(rows, len(r))
	for i, v := range r {
		out[i] = v.Gather(places)
	}
	return out
}

// concat joins one or more batches.
func concat(batches []rows) rows {
	if len(batches) == 1 {
		return batches[0]
	}
	all, parts := make(rows, len(batches[0])), make(rows, len(batches))
	for c := range all {
		for i, r := range batches {
			parts[i] = r[c]
		}
		all[c] = value.Concat(parts[0].Type(), parts...)
	}
	return all
}
