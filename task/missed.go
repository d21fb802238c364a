package task

import (
	"fmt"
	"slices"
	"time"
)

// A Reason says why a run did not happen.
type Reason uint8

// The reasons. Each is about the Cause of a [Miss]: the task itself, or one above it.
const (
	ConditionFalse Reason = iota + 1
	StillRunning          // the last run of the graph had not ended
	TaskSuspended
	TaskFailed
	TaskCancelled
)

// String returns the reason in words.
func (r Reason) String() string {
	return nameOf(r, "", "had a false condition", "was still running", "was suspended", "failed", "was cancelled")
}

// A Miss is a run that did not happen when its graph was due.
type Miss struct {
	Definition *Definition
	At         time.Time // when the graph was due
	Reason     Reason
	Cause      *Definition
	Err        error // of a Cause that failed or was cancelled
}

// String says which run did not happen, and why.
func (m Miss) String() string {
	who := m.Cause.Name
	if m.Cause.Task == m.Definition.Task {
		who = "it"
	}
	text := fmt.Sprintf("%s did not run at %s: %s %s", m.Definition.Name, m.At.Format(time.DateTime), who, m.Reason)
	if m.Err != nil {
		text += ": " + m.Err.Error()
	}
	return text
}

// Missed returns the runs of t that did not happen in the last seven days, newest
// first. Of a triggered task's fruitless checks in a row, it has the first.
// A suspended root is never due, so it misses nothing.
func (s *Scheduler) Missed(t Task) []Miss {
	s.mu.Lock()
	ended := s.log
	s.mu.Unlock()
	var misses []Miss
	oldest := s.clock.Now().Add(-retention)
	for r := range ended.rows() {
		g := r.attemptInfo.graph
		// One row for a root that did not start stands for its whole graph.
		i, member := g.index[t]
		if r.reason == 0 || !member || r.node != i && r.node != 0 || r.scheduled.time().Before(oldest) {
			continue
		}
		m := Miss{Definition: g.nodes[i].Definition, At: r.attemptInfo.scheduled.time(), Reason: r.reason, Cause: g.nodes[r.cause].Definition, Err: r.err}
		if r.state == Skipped {
			m.Cause = r.definition()
			m.Err = nil
		}
		misses = append(misses, m)
	}
	slices.Reverse(misses)
	return misses
}

// missRoot records a tick or check at which a graph did not start.
func (s *Scheduler) missRoot(of *attemptInfo, reason Reason) {
	s.log.add(row{attemptInfo: of, reason: reason, scheduled: of.scheduled, completed: instantOf(s.clock.Now())})
}

// recordMisses records the tasks that an attempt did not reach, each with the task where the trouble began.
func (s *Scheduler) recordMisses(a *attempt) {
	nodes := a.graph.nodes
	causes := make([]int, len(nodes))
	for i, n := range nodes {
		causes[i] = i
		if a.results[i].state != 0 {
			continue
		}
		switch blocker := slices.IndexFunc(n.parents, func(parent int) bool { return !a.releases(parent) }); {
		case !n.Started:
		case blocker >= 0:
			causes[i] = causes[n.parents[blocker]]
		default:
			causes[i] = a.graph.index[n.above()[0]] // every parent is suspended, or the root of a finalizer was cancelled
		}
		miss := row{attemptInfo: a.of, node: i, cause: int32(causes[i]), scheduled: a.scheduled, completed: instantOf(s.clock.Now())}
		switch cause := a.results[causes[i]]; cause.state {
		case 0:
			miss.reason = TaskSuspended
		case Skipped:
			miss.reason = ConditionFalse
		case Cancelled:
			miss.reason, miss.err = TaskCancelled, cause.err
		default:
			miss.reason, miss.err = TaskFailed, cause.err
		}
		s.log.add(miss)
	}
}
