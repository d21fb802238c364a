package task_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

func TestFanOutAndIn(t *testing.T) {
	w := newWorld(t)
	root := w.create("ROOT", task.Spec{Schedule: minutely})
	w.create("CLOSER", task.Spec{Finalize: root})
	slow, quick := w.child("SLOW", wait(20*time.Second), root), w.child("QUICK", wait(5*time.Second), root)
	w.child("JOIN", wait(time.Second), slow, quick)
	w.resume(root)
	w.advance(90 * time.Second)
	w.expect("ROOT SUCCEEDED 1m0s", "SLOW SUCCEEDED 1m0s", "QUICK SUCCEEDED 1m0s", "JOIN SUCCEEDED 1m20s", "CLOSER SUCCEEDED 1m21s")
}

func TestWhatStopsAChild(t *testing.T) {
	w := newWorld(t)
	root := w.create("ROOT", task.Spec{})
	broken, fine := w.child("BROKEN", fail, root), w.child("FINE", succeed, root)
	skipped := w.create("SKIPPED", task.Spec{After: []task.Task{root}, When: never})
	asleep := w.child("ASLEEP", succeed, root)
	below := w.child("B", succeed, broken)
	misses := map[task.Task]string{
		w.child("A", succeed, below):         "BROKEN failed: the body failed",
		w.child("C", succeed, fine, skipped): "SKIPPED had a false condition",
		w.child("D", succeed, asleep):        "ASLEEP was suspended",
		asleep:                               "it was suspended",
		skipped:                              "it had a false condition",
	}
	w.child("E", succeed, asleep, fine)
	w.resume(broken, fine, skipped, asleep, w.create("CLOSER", task.Spec{Finalize: root}))
	w.suspend(asleep)
	w.execute(root)
	w.advance(0)
	w.expect("ROOT SUCCEEDED 0s", "BROKEN FAILED 0s", "FINE SUCCEEDED 0s", "SKIPPED SKIPPED 0s", "E SUCCEEDED 0s", "CLOSER SUCCEEDED 0s")
	for missed, why := range misses {
		assert.Equal(t, fmt.Sprintf("[%s did not run at 2024-01-01 00:00:00: %s]", w.definition(missed).Name, why), fmt.Sprint(w.Missed(missed)))
	}
	assert.Empty(t, w.Missed(fine))
}

func TestSkippedRootRunsNothing(t *testing.T) {
	w := newWorld(t)
	root := w.create("ROOT", task.Spec{Schedule: minutely, When: never})
	w.child("KID", succeed, root)
	closer := w.create("CLOSER", task.Spec{Finalize: root})
	w.resume(root)
	w.advance(70 * time.Second)
	state, _, err := w.Await(ctx, root, "", 0)
	require.NoError(t, err)
	assert.Equal(t, task.Skipped, state)
	w.expect("ROOT SKIPPED 1m0s", "ROOT SKIPPED 1m10s")
	assert.Len(t, w.Missed(closer), 2)
}

func TestBranching(t *testing.T) {
	w := newWorld(t)
	broken := true
	root := w.create("ROOT", task.Spec{})
	load := w.child("LOAD", failWhile(&broken), root)
	w.child("PUBLISH", succeed, load)
	w.create("ALERT", task.Spec{After: []task.Task{load}, Branching: task.ByPredecessorsState, WhenRun: func(r *task.Run, _ *storage.Tx) (bool, error) {
		state, err := r.CompletionState("ROOT")
		assert.Equal(t, []any{task.Succeeded, nil}, []any{state, err})
		return r.PredecessorsState("AT_LEAST_ONE_FAILED")
	}})
	w.resume(load)
	w.execute(root)
	w.advance(time.Second)
	broken = false
	require.NoError(t, w.Retry(ctx, root, ""))
	w.advance(0)
	w.expect("ROOT SUCCEEDED 0s", "LOAD FAILED 0s", "PUBLISH SKIPPED 0s", "ALERT SUCCEEDED 0s",
		"LOAD SUCCEEDED 1s", "PUBLISH SUCCEEDED 1s", "ALERT SKIPPED 1s")
}

func TestValuesAndConfig(t *testing.T) {
	w := newWorld(t)
	var seen []string
	see := func(text string, set bool, err error) { seen = append(seen, fmt.Sprint(text, " ", set, " ", err)) }
	root := w.create("DB.S.ROOT", task.Spec{Config: `{"env": "live", "io": {"src": "erp", "dst": ["vault"]}}`, Run: func(r *task.Run) error {
		assert.Error(t, r.SetReturnValue(string(make([]byte, 11000))))
		private.Of(w).SetQueryID(r, "q1")
		return r.SetReturnValue("42")
	}})
	middle := w.child("DB.S.MIDDLE", succeed, root)
	w.child("DB.S.TAIL", func(r *task.Run) error {
		see(r.PredecessorValue(""))
		see(r.PredecessorValue("ROOT"))
		see(r.PredecessorValue("root"))
		see(r.Config("io"))
		see(r.Config("env"))
		see(r.Config("io.dst[1]"))
		return nil
	}, middle)
	w.resume(middle)
	require.NoError(t, w.Execute(ctx, root, `{"io": {"dst": ["sandbox"]}}`))
	w.advance(0)
	assert.Equal(t, []string{
		" false <nil>", "42 true <nil>", " false Task DB.S.TAIL has no predecessor 'root'. Did you mean ROOT?",
		`{"dst":["sandbox"],"src":"erp"} true <nil>`, "live true <nil>", " false <nil>",
	}, seen)
	first := w.records()[0]
	assert.Equal(t, []string{"42", "q1"}, []string{first.ReturnValue, first.QueryID})

	w.execute(root)
	w.advance(0)
	assert.Equal(t, `{"dst":["vault"],"src":"erp"} true <nil>`, seen[9])
	assert.ErrorContains(t, w.Execute(ctx, root, "{"), "Invalid config")
}

func TestRuntimeInfoPassesOverFailures(t *testing.T) {
	w := newWorld(t)
	var since []string
	w.resume(w.create("A", task.Spec{Schedule: minutely, Run: func(r *task.Run) error {
		text, _, err := r.RuntimeInfo("LAST_SUCCESSFUL_TASK_GRAPH_ORIGINAL_SCHEDULED_TIMESTAMP")
		if since = append(since, text); len(since) == 2 {
			return errBody
		}
		id, _, _ := r.RuntimeInfo("CURRENT_TASK_GRAPH_RUN_GROUP_ID")
		assert.Equal(t, r.Record().Group.String(), id)
		return err
	}}))
	w.advance(3 * time.Minute)
	assert.Equal(t, []string{"", "2024-01-01T00:01:00.000Z", "2024-01-01T00:01:00.000Z"}, since)
	_, _, err := private.Of(w).Running(ctx).RuntimeInfo("CURRENT_TASK_NAME")
	assert.ErrorContains(t, err, "within a task")
}

func TestSeedPicksTheOrder(t *testing.T) {
	order := func(seed uint64) (names string) {
		w := newWorld(t, storage.WithSeed(seed))
		var tasks []task.Task
		for _, name := range []string{"A", "B", "C", "D"} {
			tasks = append(tasks, w.create(name, task.Spec{Schedule: minutely, Run: func(*task.Run) error { names += name; return nil }}))
		}
		w.resume(tasks[2], tasks[0], tasks[3], tasks[1])
		w.advance(2 * time.Minute)
		return names
	}
	assert.Equal(t, "ABCDABCD", order(0))
	orders := map[string]bool{}
	for seed := range uint64(10) {
		assert.Equal(t, order(seed), order(seed))
		orders[order(seed)] = true
	}
	assert.Greater(t, len(orders), 5)
}

func TestAdvanceCarriesAGraphPastItsTarget(t *testing.T) {
	w := newWorld(t, storage.WithTick(time.Second))
	write := task.InTx(func(tx *storage.Tx) error { return tx.Statement(ctx, func() error { return nil }) })
	root := w.create("ROOT", task.Spec{Run: write})
	w.resume(w.child("KID", write, root))
	w.execute(root)
	w.advance(0)
	require.Len(t, w.records(), 2)
	assert.Equal(t, task.Succeeded, w.records()[1].State)
}
