package store

import (
	"iter"
	"sync"

	"github.com/firnlib/firn/internal/base/value"
)

// A Window is what happened to a table after one version, up to and including
// another. Reading it costs what those commits touched.
type Window struct {
	layout   layout
	data     *data
	from, to Version
	settings *value.Settings
}

// Window returns t's committed changes after from, up to and including to.
func (tx *Tx) Window(t Table, from, to Version) (*Window, error) {
	def, err := tx.definition(t)
	if err != nil {
		return nil, err
	}
	d, _ := contents.Get(tx, t)
	switch {
	case !def.Tracked:
		return nil, errUntracked(def)
	case from < d.floor:
		return nil, errNoHistory(def, "beyond the allowed time travel period")
	}
	return &Window{layout{def, tx.store.config.BlockRows}, d, from, max(from, to), tx.store.settings}, nil
}

// Before returns the table at the window's start.
func (w *Window) Before() *Snapshot {
	return &Snapshot{w.layout.definition, w.data.partsAt(w.from), w.settings}
}

// After returns the table at the window's end.
func (w *Window) After() *Snapshot {
	return &Snapshot{w.layout.definition, w.data.partsAt(w.to), w.settings}
}

// Written reports whether any commit in the window wrote to the table.
func (w *Window) Written() bool {
	last, ok := w.data.at(w.to)
	return ok && last.version > w.from
}

// Touched reports whether any commit in the window did more than empty the table.
func (w *Window) Touched() bool {
	for version, first := range w.data.commits.From(w.from + 1) {
		last, _ := w.data.at(w.to)
		return version <= w.to && (first.touched || last.touches > first.touches)
	}
	return false
}

func (w *Window) events() iter.Seq[event] {
	return func(yield func(event) bool) {
		for version, c := range w.data.commits.From(w.from + 1) {
			if version > w.to {
				return
			}
			for _, e := range c.events {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Inserted returns the rows inserted in the window, as they were inserted.
func (w *Window) Inserted() []*Batch {
	if !w.Written() {
		return nil
	}
	// Readers at one offset get the same batches, and so share each one's memo.
	type key struct {
		from Version
		def  *definition
	}
	last, _ := w.data.at(w.to)
	last.shared.CompareAndSwap(nil, new(sync.Map))
	shared := last.shared.Load()
	k := key{w.from, w.layout.definition}
	if before, ok := w.data.at(w.from); ok {
		k.from = before.version
	} else {
		k.from = w.data.floor
	}
	if shared != nil {
		if batches, ok := shared.Load(k); ok {
			return batches.([]*Batch)
		}
	}
	var pieces, batches []*Batch
	for e := range w.events() {
		if e.kind == inserted {
			pieces = append(pieces, e.rows)
		}
	}
	for _, b := range w.layout.pack(pieces) {
		batches = append(batches, &Batch{block: b, n: b.n, memo: new(sync.Map)})
	}
	if shared != nil {
		shared.Store(k, batches)
	}
	return batches
}

// Removes reports whether the window deletes or updates a row.
func (w *Window) Removes() bool {
	for e := range w.events() {
		if e.kind != inserted {
			return true
		}
	}
	return false
}

// Net returns the rows of the window's start that it changed or deleted, and the
// rows of its end that it changed or inserted. An updated row is in both, under
// one row id, even if its values are the same.
func (w *Window) Net() (gone, come []*Batch) {
	if !w.Removes() {
		return nil, w.Inserted()
	}
	before, added := &Batch{}, &Batch{}
	alive := map[int64]int{} // for a row id that the window wrote, its latest row in added
	for e := range w.events() {
		for i := range e.rows.n {
			b, row := e.rows.at(i)
			id := b.id(row)
			if e.kind != removed {
				alive[id] = added.n
				added.add(b, row)
			} else if j, ok := alive[id]; ok {
				added.blocks[j] = nil
			} else {
				before.add(b, row)
			}
		}
	}
	after := &Batch{}
	for j, b := range added.blocks {
		if b != nil {
			after.add(b, added.rows[j])
		}
	}
	return before.split(MaxBlockRows), after.split(MaxBlockRows)
}
