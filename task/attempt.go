package task

import (
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/clock"
)

// An attemptInfo says which attempt at which graph run something belongs to. History
// keeps it, so it holds nothing large, and does not change once the attempt has begun.
type attemptInfo struct {
	graph     *graph
	run       uint64 // counts the root's graph runs
	number    int    // of the attempt, from 1
	version   int
	from      Origin
	config    string
	original  instant // when the first attempt was scheduled
	scheduled instant
	next      instant // the root's next tick
}

// An attempt is one try at running a graph.
type attempt struct {
	attemptInfo
	lastSuccess  *attemptInfo
	*liveAttempt // nil until it begins
}

// A liveAttempt is the state of an attempt under way.
type liveAttempt struct {
	outcome
	waiting []int // for each node, how many parents have yet to let it go
	running int

	finalized bool
	retries   int  // the automatic ones so far
	retry     bool // a task has failed, and another retry is allowed

	chain *int // counts the runs that have executed one another since a tick or an outside call
	done  *clock.Signal
	final *outcome // set, before done fires, to that of the last attempt
}

// An outcome is how far a graph run has got: all that a retry needs.
type outcome struct {
	of      *attemptInfo
	results []result
	counted bool // as a failure in a row
}

// A result is how a node last ended. The zero result has not run.
type result struct {
	state State
	value *string
	err   error
}

const retryWindow = 14 * 24 * time.Hour

func (p *rootState) newAttempt(g *graph, from Origin, at time.Time, config string) *attempt {
	a := &attempt{lastSuccess: p.lastSuccess, attemptInfo: attemptInfo{
		graph: g, run: p.runs + 1, number: 1, version: p.version, from: from, config: config,
		original: instantOf(at), scheduled: instantOf(at),
	}}
	if !g.root().Schedule.IsZero() {
		a.next = instantOf(p.due)
	}
	return a
}

// count gives a new graph run its number.
func (p *rootState) count(a *attempt) {
	p.runs++
	a.run = p.runs
}

// begin puts the first attempt at a graph run in flight.
func (s *Scheduler) begin(p *rootState, a *attempt) {
	p.count(a)
	s.startAttempt(a, outcome{results: make([]result, len(a.graph.nodes))})
}

func (s *Scheduler) startAttempt(a *attempt, done outcome) {
	root := a.graph.root().Task
	own := a.attemptInfo // a copy, or history would keep all of a in memory
	done.of = &own
	a.liveAttempt = &liveAttempt{outcome: done, waiting: make([]int, len(done.results))}
	a.chain = new(int)
	a.done = clock.NewSignal()
	a.final = new(outcome)
	for i, n := range a.graph.nodes {
		for _, parent := range n.parents {
			if !a.releases(parent) {
				a.waiting[i]++
			}
		}
	}
	s.timerOf(root).attempts++
}

// releases reports whether node i has ended in a way that lets its children be considered.
func (a *attempt) releases(i int) bool {
	state := a.results[i].state
	return state == Succeeded || a.graph.branching && state != 0 && (i > 0 || state.failed())
}

// retry starts the next attempt after last, from the earliest tasks that failed or were cancelled.
func (s *Scheduler) retry(last *outcome, from Origin) *attempt {
	a := &attempt{attemptInfo: *last.of, lastSuccess: s.stateOf(last.of.graph.root().Task).lastSuccess}
	a.number++
	a.from = from
	a.scheduled = instantOf(s.clock.Now())
	results := slices.Clone(last.results)
	again := make([]bool, len(last.results))
	var first []int
	for i, n := range a.graph.nodes {
		again[i] = slices.ContainsFunc(n.parents, func(parent int) bool { return again[parent] })
		if !again[i] && n.Finalize == 0 && results[i].state.isError() {
			again[i] = true
			first = append(first, i)
		}
		if again[i] || n.Finalize != 0 {
			results[i] = result{}
		}
	}
	s.startAttempt(a, outcome{results: results, counted: last.counted})
	for _, i := range first {
		s.launch(s.newRun(a, i, s.clock.Now()))
	}
	s.proceed(a)
	return a
}

// finish records the end of a run and starts what follows it.
func (s *Scheduler) finish(r *Run) {
	a, i := r.attempt, r.row.node
	root := a.graph.root().Task
	delete(s.executing, r.process)
	s.log.add(r.row)
	a.running--
	a.results[i] = result{r.row.state, r.row.value, r.row.err}
	if i == 0 {
		s.timerOf(root).rootRuns--
	}
	if a.releases(i) {
		for _, child := range a.graph.nodes[i].children {
			a.waiting[child]--
			if a.waiting[child] == 0 {
				s.launch(s.newRun(a, child, s.clock.Now()))
			}
		}
	}
	s.proceed(a)
	if p := s.stateOf(root); p.request != nil {
		s.startQueued(root, p)
		s.setTimer(root, p)
	}
}

// proceed moves an attempt on if none of its tasks is running: to its finalizer, a retry or its end.
func (s *Scheduler) proceed(a *attempt) {
	if a.running > 0 {
		return
	}
	g := a.graph
	rootEnded := a.results[0].state
	if g.finalizer != 0 && !a.finalized && rootEnded != Skipped && rootEnded != Cancelled {
		a.finalized = true
		s.launch(s.newRun(a, g.finalizer, s.clock.Now()))
		return
	}
	root := g.root().Task
	s.timerOf(root).attempts--
	if rootEnded != Skipped {
		s.recordMisses(a)
	}
	if a.retry && a.state() == Failed {
		next := s.retry(&a.outcome, FromAutomaticRetry)
		next.retries = a.retries + 1
		next.chain = a.chain
		next.done = a.done
		next.final = a.final
		return
	}
	*a.final = a.outcome
	s.conclude(a.final)
	a.done.Fire()
}

// conclude remembers how a graph run ended.
func (s *Scheduler) conclude(o *outcome) {
	root := o.of.graph.root().Task
	p := s.stateOf(root)
	switch o.state() {
	case Succeeded:
		p.failures, p.lastSuccess = 0, o.of
	case Failed, Cancelled:
		p.retriable = p.retriable.Set(o.of.run, o)
	}
	for run, old := range p.retriable.All() {
		if s.clock.Now().Sub(old.of.original.time()) <= retryWindow {
			break
		}
		p.retriable = p.retriable.Delete(run)
	}
	if _, triggered := s.triggered.Get(root); triggered {
		s.recheck(root)
	}
}

// state returns how the graph run as a whole ended.
func (o *outcome) state() State {
	state := o.results[0].state
	for _, r := range o.results {
		if r.state == Cancelled {
			return Cancelled
		}
		if r.state.failed() {
			state = Failed
		}
	}
	return state
}

// cancelCopies records, in a fork, the end of the runs that its source has in flight.
func (s *Scheduler) cancelCopies(runs []*Run) {
	copies := map[*attempt]*outcome{}
	var outcomes []*outcome
	for _, r := range runs {
		o := copies[r.attempt]
		if o == nil {
			o = &outcome{r.attempt.of, slices.Clone(r.attempt.results), r.attempt.counted}
			copies[r.attempt] = o
			outcomes = append(outcomes, o)
		}
		row := r.row
		row.state = Cancelled
		row.err = errForked
		row.completed = instantOf(s.clock.Now())
		s.log.add(row)
		o.results[row.node] = result{state: Cancelled, err: errForked}
	}
	for _, o := range outcomes {
		s.conclude(o)
	}
}
