package task_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

func TestAutomaticRetriesCountAsOneFailure(t *testing.T) {
	w := newWorld(t)
	root := w.create("ROOT", task.Spec{Schedule: minutely, Params: task.Params{Retries: 1, SuspendAfter: 2}})
	w.child("KID", fail, root)
	w.resume(root)
	w.advance(time.Hour)
	w.expect("ROOT SUCCEEDED 1m0s", "KID FAILED 1m0s", "KID FAILED 1m0s",
		"ROOT SUCCEEDED 2m0s", "KID FAILED 2m0s", "KID FAILED_AND_AUTO_SUSPENDED 2m0s")
	first, second := w.records()[1], w.records()[2]
	assert.Equal(t, "1 SCHEDULE 2 AUTOMATIC RETRY", fmt.Sprint(first.Attempt, first.Origin, second.Attempt, second.Origin))
	assert.Equal(t, first.Group, second.Group)
	assert.Equal(t, task.SuspendedDueToErrors, w.definition(root).SuspendReason)
}

func TestOnlyFailuresInARowSuspend(t *testing.T) {
	w := newWorld(t)
	broken := true
	a := w.create("A", task.Spec{Schedule: minutely, Run: failWhile(&broken)})
	patient := w.create("PATIENT", inSchema(7, task.Spec{Schedule: minutely, Run: fail}))
	private.Of(w).Inherited = func(_ *storage.Tx, d *task.Definition) (p task.Params) {
		if private.Of(d).Schema == 7 {
			p.SuspendAfter = task.Never
		}
		return p
	}
	w.resume(a, patient)
	w.advance(9 * time.Minute)
	broken = false
	w.advance(time.Minute)
	broken = true
	w.advance(9 * time.Minute)
	assert.True(t, w.definition(a).Started)
	w.advance(time.Minute)
	assert.False(t, w.definition(a).Started)
	assert.Equal(t, 20, w.Status(patient).Failures)
}

func TestManualRetry(t *testing.T) {
	w := newWorld(t)
	broken := true
	root := w.create("ROOT", task.Spec{Run: func(r *task.Run) error { return r.SetReturnValue("kept") }})
	middle := w.child("MIDDLE", failWhile(&broken), root)
	tail := w.child("TAIL", func(r *task.Run) error {
		text, _, err := r.PredecessorValue("ROOT")
		assert.Equal(t, "kept", text)
		return err
	}, middle)
	w.resume(middle)
	assert.ErrorContains(t, w.Retry(ctx, root, ""), "Cannot perform retry")
	_, group, err := w.Await(ctx, root, "", 0)
	require.ErrorIs(t, err, errBody)
	assert.ErrorContains(t, err, group.String())
	broken = false

	stale, altered, overtaken := w.fork(), w.fork(), w.fork()
	stale.advance(15 * 24 * time.Hour)
	assert.ErrorContains(t, stale.Retry(ctx, root, ""), "14 days")
	altered.suspend(tail)
	assert.ErrorContains(t, altered.Retry(ctx, root, ""), "modified")
	overtaken.execute(root)
	overtaken.advance(0)
	assert.Error(t, overtaken.Retry(ctx, root, ""))
	assert.NoError(t, overtaken.Retry(ctx, root, group.String()))

	w.advance(time.Second)
	require.NoError(t, w.Retry(ctx, root, ""))
	w.advance(0)
	w.expect("ROOT SUCCEEDED 0s", "MIDDLE FAILED 0s", "MIDDLE SUCCEEDED 1s", "TAIL SUCCEEDED 1s")
	last := w.records()[3]
	assert.Equal(t, []any{2, task.FromManualRetry, group, start}, []any{last.Attempt, last.Origin, last.Group, last.GroupScheduled})
	assert.Error(t, w.Retry(ctx, root, ""))
}

func TestTimeouts(t *testing.T) {
	w := newWorld(t)
	forever := func(r *task.Run) error { _ = r.Wait(30 * 24 * time.Hour); return nil }
	root := w.create("ROOT", task.Spec{Run: wait(time.Minute), Params: task.Params{Timeout: 3 * time.Minute}})
	w.resume(
		w.child("SHARES", forever, root),
		w.create("OWN", task.Spec{After: []task.Task{root}, Run: forever, Params: task.Params{Timeout: 10 * time.Minute}}),
		w.create("CLOSER", task.Spec{Finalize: root, Run: forever}))
	w.execute(root)
	w.execute(w.create("PLAIN", task.Spec{Run: forever}))
	w.execute(w.create("STATEMENT", task.Spec{Run: forever, Params: task.Params{StatementTimeout: time.Second}}))
	w.execute(w.create("LONGEST", task.Spec{Run: forever, Params: task.Params{Timeout: task.Never}}))
	w.advance(7 * 24 * time.Hour)
	ended := map[string]time.Duration{}
	for _, r := range w.records()[1:] {
		assert.Equal(t, task.Failed, r.State)
		assert.ErrorIs(t, r.Err, task.ErrTimeout)
		ended[r.Definition.Name] = r.Completed.Sub(start)
	}
	assert.Equal(t, map[string]time.Duration{
		"SHARES": 3 * time.Minute, "OWN": 11 * time.Minute, "CLOSER": 14 * time.Minute,
		"PLAIN": time.Hour, "STATEMENT": time.Second, "LONGEST": 7 * 24 * time.Hour,
	}, ended)
}

func TestMisbehavingBodiesFailAndRollBack(t *testing.T) {
	w := newWorld(t)
	writeThen := func(then func()) func(*task.Run) error {
		return task.InTx(func(tx *storage.Tx) error { backlog.Set(tx, 0, 1); then(); return nil })
	}
	specs := map[string]task.Spec{
		"panic: boom":      {Run: writeThen(func() { panic("boom") })},
		"goroutine exited": {Run: writeThen(runtime.Goexit)},
		"panic: when":      {When: func(*storage.Tx) (bool, error) { panic("when") }},
		"can wait":         {Run: func(*task.Run) error { return w.Store().Advance(ctx, time.Second) }},
		"cannot advance":   {When: func(*storage.Tx) (bool, error) { return true, w.Store().Advance(ctx, time.Second) }},
		"only the body":    {WhenRun: func(r *task.Run, _ *storage.Tx) (bool, error) { return true, r.Wait(time.Second) }},
	}
	for name, spec := range specs {
		spec.Schedule = minutely
		w.resume(w.create(name, spec))
	}
	w.advance(time.Minute)
	require.Len(t, w.records(), len(specs))
	for _, r := range w.records() {
		assert.Equal(t, task.Failed, r.State)
		assert.ErrorContains(t, r.Err, r.Definition.Name)
	}
	w.do(func(tx *storage.Tx) error {
		written, err := hasBacklog(tx)
		assert.False(t, written)
		return err
	})
}

func TestCancelIsNoFailure(t *testing.T) {
	w := newWorld(t)
	root := w.create("ROOT", task.Spec{Schedule: minutely, Run: wait(30 * time.Second), Params: task.Params{SuspendAfter: 1, Retries: 3}})
	closer := w.create("CLOSER", task.Spec{Finalize: root})
	w.resume(root)
	w.advance(70 * time.Second)
	assert.Equal(t, 1, w.Cancel(root))
	w.advance(time.Second)
	w.expect("ROOT CANCELLED 1m0s")
	assert.True(t, w.definition(root).Started)
	assert.Equal(t, task.TaskCancelled, w.Missed(closer)[0].Reason)
}

func TestContextEndsAdvance(t *testing.T) {
	w := newWorld(t)
	limited, cancel := context.WithCancel(ctx)
	w.execute(w.create("A", task.Spec{Run: func(r *task.Run) error {
		cancel()
		<-r.Context().Done()
		return r.Context().Err()
	}}))
	require.ErrorIs(t, w.Store().Advance(limited, time.Hour), context.Canceled)
	w.expect("A CANCELLED 0s")
}

func TestHost(t *testing.T) {
	w := newWorld(t)
	var denied error
	var ended []string
	host := private.Of(w)
	host.Account = account{}
	host.Authorize = func(*storage.Tx, *task.Definition) error { return denied }
	host.Ended = func(r task.Record) { ended = append(ended, fmt.Sprint(r.State, r.Completed.Sub(r.Started), r.Err)) }
	host.Wrap(func(r *task.Run, body func(*task.Run) error) error {
		assert.Same(t, r, host.Running(ctx))
		assert.NoError(t, r.Wait(5*time.Second))
		return body(r)
	})
	a := w.create("A", task.Spec{Schedule: minutely, Run: func(r *task.Run) error { assert.Equal(t, account{}, private.Of(r.Scheduler()).Account); return nil }})
	w.resume(a)
	w.advance(90 * time.Second)
	denied = storage.ErrInvalid
	w.advance(time.Minute)
	assert.Equal(t, []string{"SUCCEEDED 5s <nil>", "FAILED 0s invalid request"}, ended)
	w.suspend(a)
	assert.ErrorIs(t, w.on(a, w.Resume), denied)
	assert.ErrorIs(t, w.Execute(ctx, a, ""), denied)
}

type account struct{}

func (account) Scheduler() *task.Scheduler { return nil }
