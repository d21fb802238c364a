package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/storage"
)

var (
	// ErrTimeout is the cause of a run that passed its timeout.
	ErrTimeout = errors.New("task timed out")

	errConditionFalse = errors.New("Conditional expression for task evaluated to false.")
	errCancelled      = fault.Canceled.Errorf("SQL execution canceled")
	errForked         = fault.Invalid("The run was in flight when the account was forked.")
	errGoexit         = errors.New("the task's goroutine exited before its body returned")
)

// A PanicError is the error of a run whose body or condition panicked.
type PanicError struct {
	Value any
	Stack string
}

// Error gives the value of the panic, and the file and line where it happened.
func (e *PanicError) Error() string {
	text := fmt.Sprint("panic: ", e.Value)
	if place := placeOfPanic(e.Stack); place != "" {
		text += " (at " + place + ")"
	}
	return text
}

// frame matches a function and its place in a goroutine's stack.
var frame = regexp.MustCompile(`(?m)^(\S.*)\n\t(.+:\d+)(?: \+0x[0-9a-f]+)?$`)

// placeOfPanic returns the first place below the panic that is not the runtime's own.
func placeOfPanic(stack string) string {
	first := strings.LastIndex(stack, "\npanic(") // a panic that is passed on appears again above
	if first < 0 {
		return ""
	}
	for _, found := range frame.FindAllStringSubmatch(stack[first:], -1) {
		function, place := found[1], found[2]
		isRuntime := strings.HasPrefix(function, "panic(") || strings.HasPrefix(function, "runtime.") || strings.HasPrefix(function, "internal/runtime/")
		if !isRuntime {
			return place
		}
	}
	return ""
}

// catch turns a panic into *err. It must be deferred.
func catch(err *error) {
	if v := recover(); v != nil {
		*err = &PanicError{v, string(debug.Stack())}
	}
}

func (s *Scheduler) newRun(a *attempt, node int, scheduled time.Time) *Run {
	return &Run{scheduler: s, attempt: a, ctx: context.Background(), row: row{attemptInfo: &a.attemptInfo, node: node, scheduled: instantOf(scheduled)}}
}

// launch makes r ready to run.
func (s *Scheduler) launch(r *Run) {
	r.attempt.running++
	if r.row.node == 0 {
		s.timerOf(r.Definition().Task).rootRuns++
	}
	r.row.attemptInfo = r.attempt.of
	r.row.state = Executing
	r.row.started = instantOf(s.clock.Now())
	s.number(&r.row)
	r.process = s.clock.Go(r.main)
	s.executing[r.process] = r
}

// executingRuns returns the runs that have been launched and have not ended, oldest first.
func (s *Scheduler) executingRuns() []*Run {
	return slices.SortedFunc(maps.Values(s.executing), func(a, b *Run) int { return cmp.Compare(a.row.serial, b.row.serial) })
}

// main is the whole life of a run's process.
func (r *Run) main(ctx context.Context) {
	s := r.scheduler
	s.mu.Lock()
	r.ctx = ctx
	r.row.started = instantOf(s.clock.Now())
	s.mu.Unlock()
	err := errGoexit
	defer func() { r.end(err) }()
	defer catch(&err)
	err = r.perform()
}

func (r *Run) perform() error {
	if !r.tested && r.ctx.Err() == nil {
		holds, err := r.test()
		r.refusal = err
		if !holds && err == nil {
			return errConditionFalse
		}
	}
	if err := cmp.Or(context.Cause(r.ctx), r.refusal); err != nil {
		return err
	}
	s := r.scheduler
	d := r.Definition()
	host := r.scheduler.host()
	var params Params
	if err := r.View(func(tx *storage.Tx) error {
		params = host.params(tx, d)
		return host.authorize(tx, d)
	}); err != nil {
		return err
	}
	deadline, limit := r.deadline(params)
	if !deadline.After(s.clock.Now()) {
		return timedOut(limit)
	}
	if deadline.Before(endOfTime) {
		defer s.clock.At(deadline, func() { r.process.Cancel(timedOut(limit)) }).Stop()
	}
	return host.perform(r, 0)
}

// deadline returns when r times out, and the timeout that decides it.
func (r *Run) deadline(p Params) (time.Time, time.Duration) {
	now := r.scheduler.clock.Now()
	d := r.Definition()
	from := now
	limit := longest(p.Timeout)
	if whole := r.attempt.graph.root().Timeout; whole != 0 && d.Timeout == 0 {
		// The finalizer starts afresh, or it could never clean up after a timeout.
		limit = longest(whole)
		if d.Finalize == 0 {
			from = r.attempt.scheduled.time()
		}
	}
	if statement := longest(p.StatementTimeout); now.Add(statement).Before(from.Add(limit)) {
		from, limit = now, statement
	}
	return from.Add(limit), limit
}

func timedOut(limit time.Duration) error {
	const text = "Statement reached its statement or warehouse timeout of %d second(s) and was canceled."
	return fault.New(ErrTimeout, text, (limit+time.Second-1)/time.Second).WithCode(fault.Timeout.Number, fault.Timeout.SQLState)
}

// test reports whether r's conditions hold.
func (r *Run) test() (holds bool, err error) {
	d := r.Definition()
	if r.attempt.graph.branching && len(d.After) > 0 && d.Branching != ByPredecessorsState {
		holds, err = r.PredecessorsState("ALL_SUCCEEDED")
		if !holds {
			return false, err
		}
	}
	if !d.hasCondition() {
		return true, nil
	}
	r.testing = true
	defer func() { r.testing = false }()
	defer catch(&err)
	err = r.scheduler.store.View(r.ctx, func(tx *storage.Tx) (err error) {
		holds = true
		tx.LockTimeout = 0 // a condition cannot wait
		if d.When != nil {
			holds, err = d.When(tx)
		}
		if d.WhenRun != nil && holds && err == nil {
			holds, err = d.WhenRun(r, tx)
		}
		return err
	})
	return holds, err
}

// end ends a run whose body returned err.
func (r *Run) end(err error) {
	s, state := r.scheduler, Failed
	switch cause := context.Cause(r.ctx); {
	case errors.Is(cause, ErrTimeout):
		err = cause
	case cause != nil && (err != nil || errors.Is(cause, errCancelled)):
		state, err = Cancelled, cause
	case err == nil:
		state = Succeeded
	case errors.Is(err, errConditionFalse):
		state = Skipped
	}
	if state == Failed && r.countFailure() {
		state = FailedAndAutoSuspended
	}
	s.mu.Lock()
	r.row.state = state
	r.row.err = err
	r.row.completed = instantOf(s.clock.Now())
	if state == Skipped {
		r.row.reason = ConditionFalse
		r.row.started = instant{}
	}
	s.finish(r)
	row := r.row
	s.mu.Unlock()
	s.report(&row)
}

// countFailure settles what r's failure means for its graph, and reports whether it suspended the root.
func (r *Run) countFailure() (suspended bool) {
	s := r.scheduler
	a := r.attempt
	root := r.attempt.graph.root()
	ctx := context.WithoutCancel(r.ctx)
	params := s.params(ctx, root)

	s.mu.Lock()
	p := s.stateOf(root.Task)
	a.retry = a.retries < params.Retries
	counts := !a.retry && !a.counted
	if counts {
		a.counted = true
		p.failures++
	}
	started, failures := p.started, p.failures
	s.mu.Unlock()
	if !counts || params.SuspendAfter <= 0 || failures < params.SuspendAfter || started == nil {
		return false
	}

	// Should the lock not be had, the count stands and the next failure tries again.
	err := s.store.Update(ctx, func(tx *storage.Tx) error {
		return root.Task.change(tx, func(*Definition) error {
			suspended = root.Task.lockedBy(tx) == started
			if suspended {
				root.Task.suspend(tx, SuspendedDueToErrors)
			}
			return nil
		})
	})
	return suspended && err == nil
}

func (s *Scheduler) params(ctx context.Context, d *Definition) Params {
	tx := s.store.Begin(ctx)
	defer tx.Rollback()
	return s.host().params(tx, d)
}

// report tells the host of a row of history, if there is one.
func (s *Scheduler) report(r *row) {
	if ended := s.host().Ended; ended != nil && r != nil {
		ended(r.record())
	}
}
