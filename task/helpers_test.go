package task_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	ctx      = context.Background()
	start    = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	minutely = task.Every(time.Minute)
	errBody  = errors.New("the body failed")
)

// A world is a store, on a clock whose writes take no time, with its scheduler.
type world struct {
	*task.Scheduler
	t testing.TB
}

func newWorld(t testing.TB, options ...storage.Option) world {
	s := storage.New(append([]storage.Option{storage.WithTick(0)}, options...)...)
	t.Cleanup(s.Close)
	return world{task.New(s), t}
}

func (w world) fork() world {
	fork := w.Fork()
	w.t.Cleanup(fork.Store().Close)
	return world{fork, w.t}
}

func (w world) try(fn func(*storage.Tx) error) error { return w.Store().Update(ctx, fn) }

func (w world) do(fn func(*storage.Tx) error) {
	w.t.Helper()
	require.NoError(w.t, w.try(fn))
}

func (w world) tryCreate(name string, spec task.Spec) (t task.Task, err error) {
	if spec.Run == nil {
		spec.Run = succeed
	}
	err = w.try(func(tx *storage.Tx) error { t, err = task.Create(tx, name, spec); return err })
	return t, err
}

func (w world) create(name string, spec task.Spec) task.Task {
	w.t.Helper()
	t, err := w.tryCreate(name, spec)
	require.NoError(w.t, err)
	return t
}

func (w world) child(name string, body func(*task.Run) error, parents ...task.Task) task.Task {
	w.t.Helper()
	return w.create(name, task.Spec{Run: body, After: parents})
}

func (w world) alter(t task.Task, fn func(*task.Spec)) error {
	return w.try(func(tx *storage.Tx) error { return t.Alter(tx, func(s *task.Spec) error { fn(s); return nil }) })
}

func (w world) on(t task.Task, op func(*storage.Tx, task.Task) error) error {
	return w.try(func(tx *storage.Tx) error { return op(tx, t) })
}

func (w world) resume(tasks ...task.Task) {
	w.t.Helper()
	for _, t := range tasks {
		require.NoError(w.t, w.on(t, w.ResumeAll))
	}
}

func (w world) suspend(t task.Task) {
	w.t.Helper()
	require.NoError(w.t, w.on(t, w.Suspend))
}

func (w world) advance(d time.Duration) {
	w.t.Helper()
	require.NoError(w.t, w.Store().Advance(ctx, d))
}

func (w world) execute(t task.Task) {
	w.t.Helper()
	require.NoError(w.t, w.Execute(ctx, t, ""))
}

func (w world) definition(t task.Task) (d *task.Definition) {
	w.t.Helper()
	w.do(func(tx *storage.Tx) (err error) { d, err = t.Definition(tx); return err })
	return d
}

// records returns the runs that have begun, oldest first.
func (w world) records() []task.Record {
	w.t.Helper()
	records, err := w.History(task.Filter{NoLimit: true})
	require.NoError(w.t, err)
	slices.Reverse(records)
	return slices.DeleteFunc(records, func(r task.Record) bool { return r.State == task.Scheduled })
}

// expect checks the whole history, each row as "NAME STATE time".
func (w world) expect(rows ...string) {
	w.t.Helper()
	var got []string
	for _, r := range w.records() {
		got = append(got, fmt.Sprint(r.Definition.Name, " ", r.State, " ", r.Scheduled.Sub(start)))
	}
	require.Equal(w.t, rows, got)
}

func succeed(*task.Run) error { return nil }
func fail(*task.Run) error    { return errBody }

func wait(d time.Duration) func(*task.Run) error {
	return func(r *task.Run) error { return r.Wait(d) }
}

func failWhile(broken *bool) func(*task.Run) error {
	return func(*task.Run) error {
		if *broken {
			return errBody
		}
		return nil
	}
}

func never(*storage.Tx) (bool, error)  { return false, nil }
func always(*storage.Tx) (bool, error) { return true, nil }

// backlog stands for a stream: a number of changes that commits move.
var backlog = store.NewSlot[int, int]("task_test.backlog")

func setBacklog(n int) func(*storage.Tx) error {
	return func(tx *storage.Tx) error { backlog.Set(tx, 0, n); return nil }
}

func hasBacklog(tx *storage.Tx) (bool, error) {
	n, _ := backlog.Get(tx, 0)
	return n > 0, nil
}

// inSchema returns spec as an account would place it.
func inSchema(schema store.ID, spec task.Spec) task.Spec {
	private.Of(&spec).Schema = schema
	return spec
}
