package task_test

import (
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

func TestExecuteQueuesTheNewestRequest(t *testing.T) {
	w := newWorld(t)
	a := w.create("A", task.Spec{Run: wait(10 * time.Second)})
	for _, config := range []string{`{"n":1}`, `{"n":2}`, `{"n":3}`} {
		require.NoError(t, w.Execute(ctx, a, config))
	}
	_, _, err := w.Await(ctx, a, "", 0)
	assert.ErrorContains(t, err, "a run is in progress")
	w.advance(time.Minute)
	w.expect("A SUCCEEDED 0s", "A SUCCEEDED 10s")
	assert.Equal(t, `{"n":3}`, w.records()[1].Config)
	assert.False(t, w.definition(a).Started)
}

func TestExecuteReplacesTheScheduledRun(t *testing.T) {
	w := newWorld(t)
	a := w.create("A", task.Spec{Schedule: minutely})
	w.resume(a)
	w.advance(50 * time.Second)
	w.execute(a)
	w.advance(time.Minute)
	w.expect("A SUCCEEDED 50s", "A SUCCEEDED 1m50s")
}

func TestAwait(t *testing.T) {
	w := newWorld(t)
	tries := 0
	inner := w.create("INNER", task.Spec{Params: task.Params{Retries: 2}, Run: func(r *task.Run) error {
		if tries++; tries == 1 {
			return errBody
		}
		return r.Wait(time.Minute)
	}})
	w.resume(w.create("CLOSER", task.Spec{Finalize: inner, Run: wait(time.Second)}))
	outer := w.create("OUTER", task.Spec{Run: func(r *task.Run) error {
		_, _, err := r.Scheduler().Await(r.Context(), inner, "", 0)
		return err
	}})
	state, _, err := w.Await(ctx, outer, "", 0)
	require.NoError(t, err)
	assert.Equal(t, task.Succeeded, state)
	assert.Equal(t, start.Add(62*time.Second), w.Store().Now())

	_, _, err = w.Await(ctx, inner, "", time.Second)
	assert.ErrorIs(t, err, task.ErrTimeout)
	assert.Equal(t, 1, w.Status(inner).Running)
}

func TestTaskThatExecutesItselfLetsTimePass(t *testing.T) {
	for _, policy := range []task.Overlap{task.NoOverlap, task.AllowAllOverlap} {
		w := newWorld(t)
		w.execute(w.create("A", task.Spec{Overlap: policy, Run: func(r *task.Run) error {
			assert.NoError(t, r.Scheduler().Execute(r.Context(), r.Definition().Task, ""))
			return r.Scheduler().Execute(ctx, r.Definition().Task, "")
		}}))
		w.advance(time.Minute)
		records := w.records()
		assert.Less(t, len(records), 1010)
		assert.Equal(t, start.Add(time.Minute), records[len(records)-1].Scheduled)
	}
}

func TestRunWaitsForALockInVirtualTime(t *testing.T) {
	w := newWorld(t)
	holder := w.Store().Begin(ctx)
	require.NoError(t, private.Of(holder).Lock(500, "table", "T"))
	w.execute(w.create("A", task.Spec{Run: task.InTx(func(tx *storage.Tx) error { return private.Of(tx).Lock(500, "table", "T") })}))
	w.advance(time.Minute)
	w.expect("A EXECUTING 0s")
	holder.Rollback()
	w.advance(0)
	w.expect("A SUCCEEDED 0s")
}

func TestFork(t *testing.T) {
	w := newWorld(t)
	root := w.create("ROOT", task.Spec{Schedule: minutely})
	w.child("KID", wait(20*time.Second), root)
	w.resume(root, w.create("LOAD", task.Spec{When: hasBacklog, Run: task.InTx(setBacklog(0))}))
	w.advance(70 * time.Second)
	w.do(setBacklog(1))

	fork := w.fork()
	w.suspend(root)
	w.do(setBacklog(0))
	w.advance(time.Hour)
	w.expect("ROOT SUCCEEDED 1m0s", "KID SUCCEEDED 1m0s")

	require.NoError(t, fork.Retry(ctx, root, ""))
	fork.advance(time.Minute)
	fork.expect("ROOT SUCCEEDED 1m0s", "KID CANCELLED 1m0s", "KID SUCCEEDED 1m10s", "LOAD SUCCEEDED 1m10s", "ROOT SUCCEEDED 2m0s", "KID EXECUTING 2m0s")
	fork.Store().Close()
	assert.Equal(t, task.Cancelled, fork.records()[5].State)
}

func TestManyGoroutines(t *testing.T) {
	w := newWorld(t, storage.WithSeed(3))
	root := w.create("ROOT", task.Spec{Schedule: minutely, When: always, Run: wait(5 * time.Second)})
	w.child("KID", task.InTx(setBacklog(1)), root)
	w.resume(root, w.create("LOAD", task.Spec{When: hasBacklog, Run: task.InTx(setBacklog(0))}))
	var group sync.WaitGroup
	for _, step := range []func(){
		func() { assert.NoError(t, w.Store().Advance(ctx, time.Minute)) },
		func() { assert.NoError(t, w.Execute(ctx, root, "")) },
		func() { assert.NoError(t, w.on(root, w.Suspend)); assert.NoError(t, w.on(root, w.Resume)) },
		func() { assert.NoError(t, w.fork().Store().Advance(ctx, time.Minute)) },
		func() { w.Missed(root); w.Status(root); w.records() },
	} {
		group.Go(func() {
			for range 200 {
				step()
				runtime.Gosched()
			}
		})
	}
	group.Wait()
	// A resume that commits late can be due before a run that has already started.
	records := w.records()
	slices.SortFunc(records, func(a, b task.Record) int { return a.Started.Compare(b.Started) })
	var free time.Time
	for _, r := range records {
		if r.Definition.Task == root {
			require.False(t, r.Started.Before(free), "two runs of the root overlap")
			free = r.Completed
		}
	}
}

func BenchmarkGraph(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				w := newWorld(quietCleanup{b})
				tasks := []task.Task{w.create("ROOT", task.Spec{Schedule: minutely})}
				for i := 1; i < n; i++ {
					tasks = append(tasks, w.child("T", succeed, tasks[i/10], tasks[max(i-50, 0)]))
				}
				w.resume(tasks[0])
				w.advance(time.Minute)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/task")
		})
	}
}
