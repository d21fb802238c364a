package lineage

import (
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Reread is a read of a stream that an earlier transaction of the same run has emptied.
type Reread struct {
	Stream        store.ID
	First, Second *Step
}

// A Flow follows the streams that one run consumes. The zero Flow is the start of a run.
type Flow struct {
	held, spent map[store.ID]*Step // by the open transaction, and by those before it
	written     []store.ID         // by the open transaction
}

// Do takes the next step, and returns the streams that it reads too late.
func (f *Flow) Do(tx *storage.Tx, s *Step, inTransaction bool) (late []Reread) {
	f.open()
	for id, first := range f.spent {
		// The same statement again is a loop that drains the stream.
		if slices.Contains(s.Consumes, id) && first.Text() != s.Text() {
			late = append(late, Reread{id, first, s})
		}
	}
	for _, id := range s.Consumes {
		f.held[id] = s
	}
	// A write to its table refills a stream, even in the transaction that consumes it.
	f.wrote(s.Writes)
	refilled := func(id store.ID, _ *Step) bool {
		o := catalog.Live(tx, id)
		if o == nil {
			return true
		}
		info, _ := o.Stream().Info(tx)
		return slices.ContainsFunc(f.written, (&Stream{o, info}).Follows)
	}
	maps.DeleteFunc(f.held, refilled)
	maps.DeleteFunc(f.spent, refilled)
	if !inTransaction {
		f.Commit()
	}
	return late
}

// Commit ends the open transaction.
func (f *Flow) Commit() {
	maps.Copy(f.spent, f.held)
	f.Rollback()
}

// Rollback gives up the open transaction.
func (f *Flow) Rollback() {
	clear(f.held)
	f.written = nil
}

// merge adds what has been consumed and written on another path to the same place.
func (f *Flow) merge(other Flow) {
	f.open()
	maps.Copy(f.held, other.held)
	maps.Copy(f.spent, other.spent)
	f.wrote(other.written)
}

// open makes the zero Flow ready to be written to.
func (f *Flow) open() {
	if f.held == nil {
		f.held, f.spent = map[store.ID]*Step{}, map[store.ID]*Step{}
	}
}

// wrote adds tables to those that the open transaction has written, each once.
func (f *Flow) wrote(tables []store.ID) {
	for _, id := range tables {
		if !slices.Contains(f.written, id) {
			f.written = append(slices.Clip(f.written), id)
		}
	}
}
