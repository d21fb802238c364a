package task

import (
	"fmt"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
)

// A State is how far a run has got.
type State uint8

// The states of a run.
const (
	Scheduled State = iota + 1
	Executing
	Succeeded
	Failed
	FailedAndAutoSuspended
	Cancelled
	Skipped
)

// String returns the state as TASK_HISTORY shows it.
func (s State) String() string {
	return nameOf(s, "", "SCHEDULED", "EXECUTING", "SUCCEEDED", "FAILED", "FAILED_AND_AUTO_SUSPENDED", "CANCELLED", "SKIPPED")
}

func (s State) failed() bool  { return s == Failed || s == FailedAndAutoSuspended }
func (s State) isError() bool { return s.failed() || s == Cancelled }

func nameOf[T ~uint8](n T, names ...string) string {
	if int(n) < len(names) {
		return names[n]
	}
	return fmt.Sprint(uint8(n))
}

// An Origin is what started an attempt at a graph.
type Origin uint8

// The origins.
const (
	FromSchedule Origin = iota
	FromTrigger
	FromExecute
	FromManualRetry
	FromAutomaticRetry
)

// String returns the origin as SCHEDULED_FROM shows it.
func (o Origin) String() string {
	return nameOf(o, "SCHEDULE", "TRIGGER", "EXECUTE TASK", "MANUAL RETRY", "AUTOMATIC RETRY")
}

// A Group is one run of a graph, with all its attempts.
type Group struct {
	Root Task
	Run  uint64 // counted from 1
}

// String returns the GRAPH_RUN_GROUP_ID.
func (g Group) String() string { return uuid(g.Root, g.Run) }

func (s *attemptInfo) group() Group { return Group{s.graph.root().Task, s.run} }

// A Record is one row of TASK_HISTORY. Times that do not apply are zero.
type Record struct {
	Definition *Definition // as it was for the run
	State      State
	Err        error // why it failed, was cancelled or was skipped
	QueryID    string

	ReturnValue    string
	HasReturnValue bool

	Scheduled, Started, Completed time.Time
	NextScheduled                 time.Time // of the root

	Group          Group
	GroupScheduled time.Time // of the first attempt; in milliseconds, the RUN_ID
	GraphVersion   int
	Attempt        int // counted from 1
	Origin         Origin
	Config         string
}

func (r *row) record() Record {
	s := r.attemptInfo
	record := Record{
		Definition: r.definition(), State: r.state, Err: r.err, QueryID: r.queryID,
		Scheduled: r.scheduled.time(), Started: r.started.time(), Completed: r.completed.time(), NextScheduled: s.next.time(),
		Group: s.group(), GroupScheduled: s.original.time(), GraphVersion: s.version, Attempt: s.number, Origin: s.from, Config: s.config,
	}
	if r.value != nil {
		record.ReturnValue, record.HasReturnValue = *r.value, true
	}
	return record
}

// ErrorColumns returns ERROR_CODE and ERROR_MESSAGE. Each is empty where it would be NULL.
func (r Record) ErrorColumns() (code, message string) {
	switch {
	case r.Err == nil:
		return "", ""
	case r.State == Skipped:
		return "0040003", r.Err.Error()
	}
	e := fault.From(r.Err)
	if e.Number != 0 {
		code = fmt.Sprintf("%06d", e.Number)
	}
	return code, e.Message
}
