package anchor

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/parallel"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
)

// A work is one transaction on the layers. It finds objects by name, as SQL would,
// so a step runs in any fork. It keeps its first error, after which reads find
// nothing and writes do nothing.
type work struct {
	tx       *storage.Tx
	database store.ID
	launch   value.Value // NULL if none is open
	err      error
}

func newWork(r *task.Run, tx *storage.Tx) *work {
	w := &work{tx: tx}
	if schema := catalog.Get(tx, private.Of(r.Definition()).Schema); schema != nil {
		w.database = schema.Parent
	}
	return w
}

// transact runs fn as one statement that commits unless it fails.
func transact(r *task.Run, fn func(*work)) error {
	return r.Update(func(tx *storage.Tx) error {
		return tx.Statement(r.Context(), func() error {
			w := newWork(r, tx)
			w.check(checkFormats(tx))
			for _, b := range w.changes(openLaunch, stream.Stream.Peek) {
				w.launch = b.Vectors[0].Get(b.Len - 1)
			}
			fn(w)
			return w.err
		})
	})
}

// checkFormats refuses an account that ALTER ACCOUNT has made to read text in another way, since only SQL follows that.
func checkFormats(tx *storage.Tx) error {
	for _, name := range [...]string{"DATE_INPUT_FORMAT", "TIME_INPUT_FORMAT", "TIMESTAMP_INPUT_FORMAT", "BINARY_INPUT_FORMAT", "TWO_DIGIT_CENTURY_START"} {
		if _, set := catalog.Root(tx).Properties[name]; set {
			return fault.Unsupported("casting events in Go while the account sets %s; deploy the script of Mapping.SQL", name)
		}
	}
	return nil
}

func (w *work) check(err error) { w.err = cmp.Or(w.err, err) }

func (w *work) find(kind catalog.Kind, o object) store.ID {
	if schema := catalog.Child(w.tx, w.database, catalog.Schema, o.schema); schema != nil {
		if found := catalog.Child(w.tx, schema.ID, kind, o.name); found != nil && found.Kind == kind {
			return found.ID
		}
	}
	w.check(fault.New(fault.ErrNotFound, "%s '%s' does not exist.", kind.Title(), o))
	return 0
}

func (w *work) stream(o object) stream.Stream { return stream.Stream(w.find(catalog.Stream, o)) }

func (w *work) expect(o object, columns []storage.Column) {
	if !slices.EqualFunc(columns, o.columns, func(a, b storage.Column) bool { return a.Name == b.Name && a.Type == b.Type }) {
		w.check(fault.Invalid("The columns of %s are not those that were deployed.", o))
	}
}

func (w *work) table(o object) storage.Table {
	t := storage.Table(w.find(catalog.Table, o))
	info, err := w.tx.Info(t)
	w.check(err)
	w.expect(o, info.Columns)
	return t
}

// changes returns the batches of a stream that have rows, as Peek or Consume gives them.
func (w *work) changes(o object, read func(stream.Stream, *storage.Tx) (*stream.Changes, error)) []store.Columns {
	changes, err := read(w.stream(o), w.tx)
	if w.check(err); w.err != nil {
		return nil
	}
	for _, s := range streams {
		if s.stream.name == o.name {
			w.expect(s.on, changes.Columns())
		}
	}
	if w.err != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(*private.Of(changes)), func(b store.Columns) bool { return b.Len == 0 })
}

// A stored is a table's rows. After an error it is the zero value, which has none.
type stored struct {
	*store.Snapshot
	table storage.Table
}

func (w *work) read(o object) stored {
	t := w.table(o)
	s, err := private.Of(w.tx).Read(t)
	if w.check(err); w.err != nil {
		return stored{}
	}
	return stored{s, t}
}

// lock is read for a table whose rows will be changed by position.
func (w *work) lock(o object) stored {
	w.check(w.tx.LockTable(w.table(o)))
	return w.read(o)
}

func (s stored) column(i int) *storage.Column { return &s.Columns()[i] }

// lookup returns the rows whose column is one of keys.
func (s stored) lookup(column int, keys *value.Vector) []*store.Batch {
	if s.Snapshot == nil || keys.Len() == 0 {
		return nil
	}
	return s.Lookup([]*storage.Column{s.column(column)}, []*value.Vector{keys})
}

// lacking returns the places of the keys that no row has in a column.
func (s stored) lacking(column int, keys *value.Vector) (places []int32) {
	if s.Snapshot == nil {
		return nil
	}
	for i, has := range s.Contains([]*storage.Column{s.column(column)}, []*value.Vector{keys}) {
		if !has {
			places = append(places, int32(i))
		}
	}
	return places
}

func (s stored) rowsOf(b *store.Batch) rows {
	r := make(rows, len(s.Columns()))
	for i := range r {
		r[i] = b.Vector(s.column(i))
	}
	return r
}

func (s stored) batches() (all []rows) {
	if s.Snapshot != nil {
		for b := range s.Batches() {
			all = append(all, s.rowsOf(b))
		}
	}
	return all
}

// insert adds rows to a table, and returns how many.
func (w *work) insert(o object, batches ...rows) (n int) {
	var columns []store.Columns
	for _, r := range batches {
		n, columns = n+r.len(), append(columns, store.Columns{Len: r.len(), Vectors: r})
	}
	if n > 0 {
		if t := w.table(o); w.err == nil {
			w.check(private.Of(w.tx).InsertColumns(t, columns...))
		}
	}
	return n
}

func (w *work) truncate(o object) { w.check(w.tx.Truncate(w.table(o))) }

// count logs that the launch wrote n rows of a table.
func (w *work) count(o object, n int) {
	if n > 0 {
		w.insert(counts, newRows(counts, 1).add(w.launch, value.NewText(o.String()), value.NewInt(int64(n))))
	}
}

func (w *work) launches(n int) *value.Vector { return value.Constant(storage.Int, w.launch, n) }

func (w *work) now() value.Value { return value.NewTimestamp(value.TimestampNTZ, w.tx.Now().UTC()) }

// together runs jobs, which must not use the transaction, on all cores.
func together(jobs []func()) {
	_ = parallel.Do(len(jobs), func(i int) error { jobs[i](); return nil })
}
