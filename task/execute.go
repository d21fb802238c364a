package task

import (
	"context"
	"errors"
	"time"

	"github.com/firnlib/firn/internal/base/clock"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/storage"
)

// maxChain is how many runs may execute one another before they are slowed down.
// Without a limit, a task that executes itself would never let time pass.
const maxChain = 1000

// A request is an Execute that has not begun. It never changes.
type request struct {
	graph  *graph
	config string
	at     time.Time
	chain  int
}

// Execute runs the committed graph of a root once, even if the root is suspended.
// The run gets control when the clock next advances. If runs in flight hold it back,
// it is queued in the place of any earlier request. config, unless empty, is a
// JSON object that is merged into the root's for this run.
func (s *Scheduler) Execute(ctx context.Context, root Task, config string) error {
	_, _, err := s.execute(ctx, root, config, true)
	return err
}

// Await is Execute that cannot be queued, and waits for the graph's end, through
// its retries and finalizer. It returns Succeeded or Skipped; any other end is an
// error. Once timeout has passed, unless it is zero, it gives up and the graph runs on.
func (s *Scheduler) Await(ctx context.Context, root Task, config string, timeout time.Duration) (State, Group, error) {
	a, first, err := s.execute(ctx, root, config, false)
	if err != nil {
		return 0, Group{}, err
	}
	if timeout <= 0 {
		timeout = endOfTime.Sub(s.clock.Now())
	}
	if err := s.clock.Await(ctx, a.done, first, timeout); errors.Is(err, clock.ErrTimeout) {
		return Executing, a.group(), timedOut(timeout)
	} else if err != nil {
		return Executing, a.group(), err
	}
	for i, r := range a.final.results {
		if state := a.final.state(); r.state.isError() {
			return state, a.group(), fault.Invalid("Task graph '%s' ended as %s in graph run group %s. Task %s: %w",
				a.graph.root().Name, state, a.group(), a.graph.nodes[i].Name, r.err)
		}
	}
	return a.final.state(), a.group(), nil
}

func (s *Scheduler) execute(ctx context.Context, root Task, override string, mayQueue bool) (*attempt, *clock.Process, error) {
	g, err := s.graphToRun(ctx, root)
	if err != nil {
		return nil, nil, err
	}
	config, err := overrideConfig(g.root().Config, override)
	if err != nil {
		return nil, nil, err
	}
	caller := s.host().Running(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	req := &request{graph: g, config: config, at: s.clock.Now()}
	chain := extendChain(caller)
	req.chain = *chain
	if req.chain > maxChain {
		req.at = later(req.at, caller.row.started.time().Add(minInterval))
	}
	p := s.stateOf(root)
	defer s.setTimer(root, p)
	switch {
	case s.mayStart(root, req):
		r := s.startRequest(p, req)
		r.attempt.chain = chain
		return r.attempt, r.process, nil
	case mayQueue:
		p.request = req
		return nil, nil, nil
	case req.chain > maxChain:
		return nil, nil, errLongChain()
	}
	return nil, nil, errBusy(g)
}

// extendChain counts one more run started by caller, which is nil outside a task.
func extendChain(caller *Run) *int {
	if caller == nil {
		return new(int)
	}
	*caller.attempt.chain++
	return caller.attempt.chain
}

func errLongChain() error {
	return fault.New(fault.ErrLimit, "Tasks have executed one another more than %d times in a row.", maxChain)
}

func errBusy(g *graph) error {
	return fault.Invalid("Task %s cannot start now: a run is in progress, and its overlap policy is %s.", g.root().Name, g.root().Overlap)
}

// graphToRun returns the committed graph of a root that may be executed.
func (s *Scheduler) graphToRun(ctx context.Context, root Task) (g *graph, err error) {
	err = s.store.View(ctx, func(tx *storage.Tx) error {
		return tx.Query(ctx, func() error {
			d, err := root.Definition(tx)
			if err != nil {
				return err
			}
			if !d.IsRoot() {
				return fault.Invalid("Execute task cannot be called on non-root task %s. Call EXECUTE TASK on the root task of its graph instead.", d.Name)
			}
			if err := s.host().authorize(tx, d); err != nil {
				return err
			}
			g = root.lockedBy(tx)
			if g == nil {
				g, err = freeze(tx, d)
			}
			return err
		})
	})
	return g, err
}

func (s *Scheduler) mayStart(root Task, req *request) bool {
	return !req.at.After(s.clock.Now()) && !s.timerOf(root).blocksStart(req.graph)
}

// startQueued starts the root's queued request if it may.
func (s *Scheduler) startQueued(root Task, p *rootState) {
	if req := p.request; req != nil && s.mayStart(root, req) {
		*s.startRequest(p, req).attempt.chain = req.chain
	}
}

// startRequest starts a request in the place of the root's next scheduled run.
func (s *Scheduler) startRequest(p *rootState, req *request) *Run {
	now := s.clock.Now()
	p.request = nil
	if p.started != nil && !p.started.root().IsTriggered() {
		p.due = p.started.root().Schedule.Next(now)
	}
	p.setVersion(req.graph)
	a := p.newAttempt(req.graph, FromExecute, now, req.config)
	s.begin(p, a)
	r := s.newRun(a, 0, now)
	s.launch(r)
	return r
}

// Retry makes another attempt at a graph run that failed or was cancelled, from the
// tasks that did. group is the run's [Group] as text, or empty for the root's last.
// The graph must be unchanged, and the run at most 14 days old.
func (s *Scheduler) Retry(ctx context.Context, root Task, group string) error {
	g, err := s.graphToRun(ctx, root)
	if err != nil {
		return err
	}
	caller := s.host().Running(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.stateOf(root)
	chain := extendChain(caller)
	var last *outcome
	for run, o := range p.retriable.All() {
		if group == "" && run == p.runs || group != "" && o.of.group().String() == group {
			last = o
		}
	}
	refuse := func(why string) error {
		return fault.Invalid("Cannot perform retry of task %s: %s.", g.root().Name, why)
	}
	switch {
	case last == nil || s.clock.Now().Sub(last.of.original.time()) > retryWindow:
		return refuse("the graph run must have ended as failed or cancelled, and have begun in the last 14 days")
	case last.of.graph.signature != g.signature:
		return refuse("the graph has been modified since that run")
	case s.timerOf(root).blocksStart(g):
		return refuse("a run is in progress")
	case *chain > maxChain:
		return errLongChain()
	}
	p.retriable = p.retriable.Delete(last.of.run)
	s.retry(last, FromManualRetry).chain = chain
	return nil
}

// Cancel ends t's runs in flight as cancelled, when the clock next advances, and returns how many there are.
func (s *Scheduler) Cancel(t Task) (runs int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.executingRuns() {
		if r.Definition().Task == t {
			r.process.Cancel(errCancelled)
			runs++
		}
	}
	return runs
}
