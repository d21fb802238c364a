package firn

import (
	"context"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
)

// A DDL makes and finds named objects inside one transaction. Names are read as
// in SQL, from the current schema of the account's session: orders, raw.orders, "Orders".
type DDL struct {
	account *Account
	session *exec.Session
	tx      *storage.Tx
}

// Define runs fn in one transaction, so that all of its objects are made or none.
// Snowflake has no such thing: there each DDL statement commits by itself.
func (a *Account) Define(ctx context.Context, fn func(*DDL) error) error {
	return a.Update(ctx, func(tx *storage.Tx) error {
		d := &DDL{a, a.context().Fork(a.engine), tx}
		return d.session.Borrow(tx, func() error { return fn(d) })
	})
}

// define is Define for one call that returns a value.
func define[T any](a *Account, call func(*DDL) (T, error)) (made T, err error) {
	err = a.Define(context.Background(), func(d *DDL) error {
		made, err = call(d)
		return err
	})
	return made, err
}

// Tx returns d's transaction.
func (d *DDL) Tx() *storage.Tx { return d.tx }

// Exec runs SQL inside d's transaction, DDL included.
func (d *DDL) Exec(text string, args ...any) error {
	_, err := runIn(d.tx.Context(), d.session, text, args)
	return err
}

// create drafts an object, has build make its handle, and adds it, as one statement.
func (d *DDL) create(kind catalog.Kind, name string, build func(o *catalog.Object, fullName string) error) (o *catalog.Object, err error) {
	err = d.tx.Statement(d.tx.Context(), func() error {
		o, err = d.session.Draft(d.tx, kind, name)
		if err != nil {
			return err
		}
		if err := build(o, catalog.FullName(d.tx, o)); err != nil {
			return err
		}
		return catalog.Add(d.tx, o)
	})
	if err != nil {
		return &catalog.Object{}, err
	}
	return o, nil
}

// CreateTable makes an empty table.
func (d *DDL) CreateTable(name string, columns ...storage.Column) (storage.Table, error) {
	o, err := d.create(catalog.Table, name, func(o *catalog.Object, fullName string) error {
		t, err := d.tx.CreateTable(fullName, columns...)
		o.ID = store.ID(t)
		return err
	})
	return o.Table(), err
}

// CreateView gives v a name, and returns the named view.
func (d *DDL) CreateView(name string, v stream.View) (stream.View, error) {
	o, err := d.create(catalog.View, name, func(o *catalog.Object, _ string) (err error) {
		o.Spec, err = plan.NativeView(d.tx, v)
		return err
	})
	if err != nil {
		return stream.View{}, err
	}
	return exec.ViewOf(o), nil
}

// CreateStream makes a stream on a table, given as stream.From(table), or on a
// view that has a name.
func (d *DDL) CreateStream(name string, on stream.View, options stream.Options) (stream.Stream, error) {
	o, err := d.create(catalog.Stream, name, func(o *catalog.Object, fullName string) error {
		source := catalog.Live(d.tx, private.Of(&on).ID)
		if source == nil {
			return fault.New(ErrNotFound, "stream '%s' needs a table of the account, or a view that CreateView has named", fullName)
		}
		return spec.NewStream(d.tx, o, source, exec.ViewOf(source), options)
	})
	return o.Stream(), err
}

// CreateTask makes a suspended task.
func (d *DDL) CreateTask(name string, spec task.Spec) (task.Task, error) {
	o, err := d.create(catalog.Task, name, func(o *catalog.Object, _ string) error { return d.session.NewTask(d.tx, o, spec) })
	return o.Task(), err
}

// Resume starts a task.
func (d *DDL) Resume(t task.Task) error { return d.account.Scheduler().Resume(d.tx, t) }

// ResumeAll starts a task and every task below it.
func (d *DDL) ResumeAll(t task.Task) error { return d.account.Scheduler().ResumeAll(d.tx, t) }

// Suspend stops a task.
func (d *DDL) Suspend(t task.Task) error { return d.account.Scheduler().Suspend(d.tx, t) }

// find returns the named object, or on an error an empty one.
func (d *DDL) find(name string, kinds ...catalog.Kind) (*catalog.Object, error) {
	o, err := d.session.Lookup(d.tx, name, kinds...)
	if err != nil {
		return &catalog.Object{}, err
	}
	return o, nil
}

// Table finds a table.
func (d *DDL) Table(name string) (storage.Table, error) {
	o, err := d.find(name, catalog.Table, catalog.DynamicTable)
	return o.Table(), err
}

// Relation finds a table or a view, to read or to put a stream on.
func (d *DDL) Relation(name string) (stream.View, error) {
	o, err := d.find(name, catalog.Table, catalog.DynamicTable, catalog.View)
	if err != nil {
		return stream.View{}, err
	}
	return exec.ViewOf(o), nil
}

// Select returns a query as a view with no name, to build others on. It is always
// read with the schema, role and settings that it has now.
func (d *DDL) Select(query string) (stream.View, error) { return d.session.Unnamed(d.tx, query) }

// Stream finds a stream.
func (d *DDL) Stream(name string) (stream.Stream, error) {
	o, err := d.find(name, catalog.Stream)
	return o.Stream(), err
}

// Task finds a task.
func (d *DDL) Task(name string) (task.Task, error) {
	o, err := d.find(name, catalog.Task)
	return o.Task(), err
}

// CreateTable is [DDL.CreateTable] in a transaction of its own.
func (a *Account) CreateTable(name string, columns ...storage.Column) (storage.Table, error) {
	return define(a, func(d *DDL) (storage.Table, error) { return d.CreateTable(name, columns...) })
}

// CreateView is [DDL.CreateView] in a transaction of its own.
func (a *Account) CreateView(name string, v stream.View) (stream.View, error) {
	return define(a, func(d *DDL) (stream.View, error) { return d.CreateView(name, v) })
}

// CreateStream is [DDL.CreateStream] in a transaction of its own.
func (a *Account) CreateStream(name string, on stream.View, options stream.Options) (stream.Stream, error) {
	return define(a, func(d *DDL) (stream.Stream, error) { return d.CreateStream(name, on, options) })
}

// CreateTask is [DDL.CreateTask] in a transaction of its own.
func (a *Account) CreateTask(name string, spec task.Spec) (task.Task, error) {
	return define(a, func(d *DDL) (task.Task, error) { return d.CreateTask(name, spec) })
}

// Table finds a table, however it was made.
func (a *Account) Table(name string) (storage.Table, error) {
	return define(a, func(d *DDL) (storage.Table, error) { return d.Table(name) })
}

// Relation finds a table or a view, to read or to put a stream on.
func (a *Account) Relation(name string) (stream.View, error) {
	return define(a, func(d *DDL) (stream.View, error) { return d.Relation(name) })
}

// Stream finds a stream.
func (a *Account) Stream(name string) (stream.Stream, error) {
	return define(a, func(d *DDL) (stream.Stream, error) { return d.Stream(name) })
}

// Task finds a task.
func (a *Account) Task(name string) (task.Task, error) {
	return define(a, func(d *DDL) (task.Task, error) { return d.Task(name) })
}
