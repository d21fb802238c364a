package task

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
)

// A Filter picks rows of history. Fields that are zero pick everything.
type Filter struct {
	Task      Task
	Name      string    // a bare name, in any case
	RootID    string    // a root's [Task.UUID]
	GroupID   string    // a [Group], as text
	From, To  time.Time // of the scheduled time, both included
	ErrorOnly bool      // failed and cancelled runs
	// Visible, if set, picks tasks before the limit applies.
	Visible func(*Definition) bool

	Limit   int  // 100 by default, 10000 at most
	NoLimit bool // unlike Snowflake, return every row
}

const (
	defaultLimit = 100
	maxLimit     = 10000
	lookAhead    = 8 * 24 * time.Hour
)

// History returns the runs of the last seven days, those in flight, and each
// root's coming run if it is within eight days. The newest come first.
func (s *Scheduler) History(f Filter) ([]Record, error) {
	now := s.clock.Now()
	switch {
	case f.Limit < 0 || f.Limit > maxLimit:
		return nil, fault.Invalid("RESULT_LIMIT must be from 1 to %d.", maxLimit)
	// A caller who works out "seven days ago" does so some ticks before this call.
	case !f.From.IsZero() && now.Sub(f.From) > retention+time.Minute:
		return nil, fault.Invalid("Cannot retrieve data from more than 7 days ago.")
	}
	f.From = later(f.From, now.Add(-retention))
	if horizon := now.Add(lookAhead); f.To.IsZero() || f.To.After(horizon) {
		f.To = horizon
	}

	ended, open := s.snapshot()
	var rows []*row
	for r := range ended.rows() {
		if r.state != 0 && f.picks(r) {
			rows = append(rows, r)
		}
	}
	for i := range open {
		if f.picks(&open[i]) {
			rows = append(rows, &open[i])
		}
	}
	slices.SortStableFunc(rows, func(a, b *row) int {
		return cmp.Or(cmp.Compare(b.scheduled.nanoseconds, a.scheduled.nanoseconds), cmp.Compare(b.serial, a.serial))
	})
	if !f.NoLimit {
		rows = rows[:min(len(rows), cmp.Or(f.Limit, defaultLimit))]
	}
	records := make([]Record, len(rows))
	for i, r := range rows {
		records[i] = r.record()
	}
	return records, nil
}

func (f *Filter) picks(r *row) bool {
	d := r.definition()
	at := r.scheduled.time()
	return !at.Before(f.From) && !at.After(f.To) &&
		(f.Task == 0 || f.Task == d.Task) &&
		(!f.ErrorOnly || r.state.isError()) &&
		(f.Name == "" || strings.EqualFold(f.Name, d.BareName())) &&
		(f.RootID == "" || f.RootID == r.attemptInfo.graph.root().Task.UUID()) &&
		(f.GroupID == "" || f.GroupID == r.attemptInfo.group().String()) &&
		(f.Visible == nil || f.Visible(d))
}

// snapshot returns the rows that have ended, and those of the runs in flight or to come.
func (s *Scheduler) snapshot() (ended log, open []row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readJournal()
	for _, r := range s.executing {
		open = append(open, r.row)
	}
	for _, p := range s.roots.All() {
		if a := p.nextAttempt(); a != nil {
			open = append(open, row{attemptInfo: &a.attemptInfo, serial: math.MaxUint64, state: Scheduled, scheduled: a.scheduled})
		}
	}
	return s.log, open
}

// nextAttempt returns the root's next run, if its time is known.
func (p *rootState) nextAttempt() *attempt {
	switch g := p.started; {
	case p.request != nil:
		return p.newAttempt(p.request.graph, FromExecute, p.request.at, p.request.config)
	case g == nil || g.root().IsTriggered() || p.due.IsZero():
		return nil
	default:
		a := p.newAttempt(g, FromSchedule, p.due, g.root().Config)
		a.next = instantOf(g.root().Schedule.Next(p.due))
		return a
	}
}

// A Status is what a scheduler knows of a root now.
type Status struct {
	Next     time.Time // its next tick, or its next check if it is triggered; zero if suspended
	Running  int       // graph runs in flight
	Queued   bool      // an Execute is waiting
	Failures int       // in a row
}

// Status returns the state of a root. It is zero for any other task.
func (s *Scheduler) Status(root Task) Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readJournal()
	p, known := s.roots.Get(root)
	if !known {
		return Status{}
	}
	status := Status{Next: p.due, Running: s.timerOf(root).attempts, Queued: p.request != nil, Failures: p.failures}
	if _, triggered := s.triggered.Get(root); triggered && s.changed {
		status.Next = later(s.clock.Now(), p.notBefore)
	}
	return status
}
