package task

import (
	"context"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/clock"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// A Run is one run of one task, as its body sees it. A body that reaches its
// store only through the Run works in every fork.
type Run struct {
	scheduler *Scheduler
	attempt   *attempt
	process   *clock.Process
	ctx       context.Context
	row       row

	testing bool  // its condition is being tested
	tested  bool  // that was done before it was launched,
	refusal error // and failed with this
}

// maxReturnValue is the longest return value, in bytes.
const maxReturnValue = 10 << 10

// Context returns a context that ends when the run times out or is cancelled.
func (r *Run) Context() context.Context { return r.ctx }

// Definition returns the task as it was when its graph was frozen.
func (r *Run) Definition() *Definition { return r.attempt.graph.nodes[r.row.node].Definition }

// Scheduler returns the scheduler that started r.
func (r *Run) Scheduler() *Scheduler { return r.scheduler }

// Now returns the virtual time.
func (r *Run) Now() time.Time { return r.scheduler.clock.Now() }

// Record returns the run's row of history so far.
func (r *Run) Record() Record {
	r.scheduler.mu.Lock()
	defer r.scheduler.mu.Unlock()
	return r.row.record()
}

// Update runs fn in a transaction, which commits unless fn fails or panics, or the run has been ended.
func (r *Run) Update(fn func(*storage.Tx) error) error {
	if r.testing {
		return fault.Invalid("a task's condition cannot write")
	}
	return r.scheduler.store.Update(r.ctx, func(tx *storage.Tx) error {
		tx.Label = "task " + r.Definition().Name
		if err := fn(tx); err != nil {
			return err
		}
		return context.Cause(r.ctx)
	})
}

// View runs fn in a transaction that can only read.
func (r *Run) View(fn func(*storage.Tx) error) error { return r.scheduler.store.View(r.ctx, fn) }

// Wait lets d of virtual time pass for this run while others go on. It fails if the run is ended first.
func (r *Run) Wait(d time.Duration) error {
	if r.testing || d < 0 || r.scheduler.host().Running(r.ctx) != r {
		return fault.Invalid("only the body of a running task can wait, and not for less than no time")
	}
	return r.scheduler.clock.Sleep(r.ctx, d)
}

// SetReturnValue records up to 10 kB of text for the history and for the tasks below.
func (r *Run) SetReturnValue(text string) error {
	if len(text) > maxReturnValue {
		return fault.New(fault.ErrLimit, "The return value of task %s has %d bytes; the most is %d.", r.Definition().Name, len(text), maxReturnValue)
	}
	r.scheduler.mu.Lock()
	defer r.scheduler.mu.Unlock()
	text = strings.Clone(text)
	r.row.value = &text
	return nil
}

// PredecessorValue returns the return value of the ancestor with the given bare,
// case-sensitive name, and whether it set one. With one started parent, the name may be empty.
func (r *Run) PredecessorValue(name string) (text string, set bool, err error) {
	i, err := r.predecessor(name)
	if err != nil {
		return "", false, err
	}
	if v := r.resultOf(i).value; v != nil {
		return *v, true, nil
	}
	return "", false, nil
}

func (r *Run) predecessor(name string) (int, error) {
	g := r.attempt.graph
	self := g.nodes[r.row.node]
	if name == "" {
		if len(self.parents) != 1 {
			return 0, fault.Invalid("Task %s has %d started predecessors, so one must be named.", self.Name, len(self.parents))
		}
		return self.parents[0], nil
	}
	var names []string
	i := g.ancestor(r.row.node, func(d *Definition) bool {
		names = append(names, d.BareName())
		return d.BareName() == name
	})
	if i < 0 {
		return 0, fault.New(fault.ErrNotFound, "Task %s has no predecessor '%s'.%s", self.Name, name, fault.Suggest(name, names))
	}
	return i, nil
}

func (r *Run) resultOf(node int) result {
	r.scheduler.mu.Lock()
	defer r.scheduler.mu.Unlock()
	return r.attempt.results[node]
}

// CompletionState returns how the ancestor of the given bare name ended in this
// graph run, or zero if it has not run. See [ByCompletionState].
func (r *Run) CompletionState(name string) (State, error) {
	i, err := r.predecessor(name)
	if err != nil {
		return 0, err
	}
	if state := r.resultOf(i).state; !state.failed() {
		return state, nil
	}
	return Failed, nil
}

// PredecessorsState tests how the started parents ended, against one of the
// conditions of SYSTEM$PREDECESSORS_STATE, such as ALL_DONE. See [ByPredecessorsState].
func (r *Run) PredecessorsState(condition string) (bool, error) {
	self := r.attempt.graph.nodes[r.row.node]
	if len(self.parents) == 0 {
		return false, fault.Invalid("Only a child task can test the state of other tasks, and %s is not one.", self.Name)
	}
	var succeeded, failed, skipped int
	for _, parent := range self.parents {
		switch state := r.resultOf(parent).state; {
		case state == Succeeded:
			succeeded++
		case state == Skipped:
			skipped++
		case state.failed():
			failed++
		}
	}
	all := len(self.parents)
	holds, known := map[string]bool{
		"ALL_SUCCEEDED":                 succeeded == all,
		"ALL_FAILED":                    failed == all,
		"ALL_SKIPPED":                   skipped == all,
		"ALL_DONE":                      true,
		"AT_LEAST_ONE_FAILED":           failed > 0,
		"AT_LEAST_ONE_SUCCEEDED":        succeeded > 0,
		"NONE_FAILED":                   succeeded+skipped == all,
		"NONE_FAILED_MIN_ONE_SUCCEEDED": succeeded+skipped == all && succeeded > 0,
		"NONE_SKIPPED":                  succeeded+failed == all,
	}[strings.ToUpper(condition)]
	if !known {
		return false, fault.Invalid("'%s' is not a condition on predecessors.", condition)
	}
	return holds, nil
}

// Config returns a part of the graph's config, and whether it is there: a string
// as it is, anything else as JSON. The path is like io.targets[0], or empty for the whole.
func (r *Run) Config(path string) (text string, found bool, err error) {
	if path == "" {
		return r.attempt.config, r.attempt.config != "", nil
	}
	steps, err := value.ParsePath(path)
	if err != nil {
		return "", false, err
	}
	config, _ := parseConfig(r.attempt.config) // checked when it was set
	part := steps.Get(config).Unwrap()
	return string(value.AppendText(nil, part, nil)), !part.IsNull(), nil
}

// RuntimeInfo answers SYSTEM$TASK_RUNTIME_INFO for a key such as CURRENT_TASK_NAME.
// The LAST_SUCCESSFUL values are not set until a graph run has succeeded. r may be nil.
func (r *Run) RuntimeInfo(key string) (text string, set bool, err error) {
	if r == nil {
		return "", false, fault.Invalid("SYSTEM$TASK_RUNTIME_INFO must be called from within a task.")
	}
	const runID, scheduled = "TASK_GRAPH_RUN_GROUP_ID", "TASK_GRAPH_ORIGINAL_SCHEDULED_TIMESTAMP"
	of := &r.attempt.attemptInfo
	upper := strings.ToUpper(key)
	if upper == "LAST_SUCCESSFUL_"+runID || upper == "LAST_SUCCESSFUL_"+scheduled {
		if r.attempt.lastSuccess == nil {
			return "", false, nil
		}
		of = r.attempt.lastSuccess
		upper = strings.Replace(upper, "LAST_SUCCESSFUL", "CURRENT", 1)
	}
	switch upper {
	case "CURRENT_TASK_NAME":
		return r.Definition().Name, true, nil
	case "CURRENT_ROOT_TASK_NAME":
		return of.graph.root().Name, true, nil
	case "CURRENT_ROOT_TASK_UUID":
		return of.graph.root().Task.UUID(), true, nil
	case "CURRENT_" + runID:
		return of.group().String(), true, nil
	case "CURRENT_" + scheduled:
		return of.original.time().Format("2006-01-02T15:04:05.000Z07:00"), true, nil
	}
	return "", false, fault.Invalid("'%s' is not a key of SYSTEM$TASK_RUNTIME_INFO.", key)
}
