package firntest

import (
	"fmt"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// A Table is a table whose rows are structs of type T. Its methods fail the test instead of returning errors.
type Table[T any] struct {
	account *Account
	name    string
	typed   storage.TableOf[T]
	tx      *storage.Tx // inside a task's body
}

// NewTable makes an empty table with a column for each field of T. See [firn.ColumnsOf].
func NewTable[T any](a *Account, name string) Table[T] {
	a.t.Helper()
	typed, err := firn.CreateTableOf[T](a.Account, name)
	a.must(err)
	return Table[T]{account: a, name: name, typed: typed}
}

// OpenTable returns a table that exists: one that SQL or a vault has made, or the copy that a fork has.
func OpenTable[T any](a *Account, name string) Table[T] {
	a.t.Helper()
	table, err := a.Table(name)
	a.must(err)
	return Table[T]{account: a, name: name, typed: storage.TableOf[T](table)}
}

// Typed returns t in the form that returns errors, for code that is not a test.
func (t Table[T]) Typed() storage.TableOf[T] { return t.typed }

// In returns t for use in a task's body. Its methods work in tx, and an error fails the run.
func (t Table[T]) In(tx *storage.Tx) Table[T] {
	t.tx = tx
	return t
}

// A bodyError carries an error out of a body that returns none.
type bodyError struct{ error }

// do runs fn in the task's transaction, or else in one of its own.
func (t Table[T]) do(verb string, fn func(*storage.Tx) error) {
	if t.tx != nil {
		if err := fn(t.tx); err != nil {
			panic(bodyError{err})
		}
		return
	}
	a := t.account
	a.t.Helper()
	a.land(verb+" "+t.name, func() error { return a.Update(a.t.Context(), fn) })
}

// Insert adds rows.
func (t Table[T]) Insert(rows ...T) {
	t.account.t.Helper()
	what := fmt.Sprintf("insert %+v into", rows[:min(len(rows), rowsNamed)])
	t.do(what, func(tx *storage.Tx) error { return t.typed.Insert(tx, rows...) })
}

// rowsNamed is how many of a batch's rows a message may show.
const rowsNamed = 5

// Update has change alter each row that f chooses, and returns their number.
func (t Table[T]) Update(f storage.Filter, change func(*T)) (n int) {
	t.account.t.Helper()
	t.do("update", func(tx *storage.Tx) (err error) {
		n, err = t.typed.Update(tx, f, change)
		return err
	})
	return n
}

// Delete removes the rows that f chooses, and returns their number.
func (t Table[T]) Delete(f storage.Filter) (n int) {
	t.account.t.Helper()
	t.do("delete from", func(tx *storage.Tx) (err error) {
		n, err = t.typed.Delete(tx, f)
		return err
	})
	return n
}

// Find returns the rows that f chooses.
func (t Table[T]) Find(f storage.Filter) (rows []T) {
	t.account.t.Helper()
	t.do("read", func(tx *storage.Tx) (err error) {
		rows, err = t.typed.Find(tx, f)
		return err
	})
	return rows
}

// Rows returns all the rows.
func (t Table[T]) Rows() []T {
	t.account.t.Helper()
	return t.Find(storage.All)
}

// OnChange makes and starts a task that calls body with the changes of t. See [firn.OnChange].
// body reaches tables through [Table.In].
func (t Table[T]) OnChange(taskName string, body func(*storage.Tx, stream.ChangesOf[T])) {
	a := t.account
	a.t.Helper()
	_, err := firn.OnChange(a.Account, taskName, t.typed, func(tx *storage.Tx, changes stream.ChangesOf[T]) (err error) {
		defer func() {
			switch r := recover().(type) {
			case nil:
			case bodyError:
				err = r.error
			default:
				panic(r)
			}
		}()
		body(tx, changes)
		return nil
	})
	a.must(err)
}

// ChangesOf returns what a stream holds as structs of type T, without consuming it.
func ChangesOf[T any](a *Account, streamName string) (changes stream.ChangesOf[T]) {
	a.t.Helper()
	s, err := a.Stream(streamName)
	a.must(err)
	a.must(a.View(a.t.Context(), func(tx *storage.Tx) (err error) {
		changes, err = stream.Of[T](s).Peek(tx)
		return err
	}))
	return changes
}
