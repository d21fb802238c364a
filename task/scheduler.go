package task

import (
	"context"
	"sync"
	"time"

	"github.com/firnlib/firn/internal/base/clock"
	"github.com/firnlib/firn/internal/base/immutable"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Scheduler runs the tasks of one store, which must have no other. It is safe
// to use from many goroutines, owns none when idle, and ends with its store.
type Scheduler struct {
	store *storage.Store
	clock *clock.Clock
	hidden[host]

	// mu guards the rest, and every attempt. No one commits or calls a user's function while holding it.
	mu sync.Mutex
	memory
	generation *generation
	alarms     map[Task]*alarm
	flights    map[*clock.Process]*Run
	awake      bool // every root has its timer; a fork sets them when its clock first moves
}

// memory is the part of a scheduler that a fork copies.
type memory struct {
	seen      store.ID // the last entry of the journal that was read
	roots     immutable.Map[Task, *progress]
	triggered immutable.Map[Task, struct{}] // the started roots that wait for changes
	changed   bool                          // something was committed that they have not been told of
	log       log
	serial    uint64 // of the last row of history
}

// A generation is the life of a scheduler between two forks. Only its address matters.
type generation byte

// progress is what a scheduler remembers of a root.
type progress struct {
	owner *generation // only a scheduler of this generation may change it; any other makes a copy first

	started *graph    // nil while suspended
	due     time.Time // of the next tick or check; zero if there is none
	request *request  // an Execute that has to wait

	notBefore time.Time // of a triggered task's next run
	idle      bool      // its last check found nothing

	signature   uint64 // of the graph's last version
	version     int
	runs        uint64 // how many graph runs it has begun
	failures    int    // in a row
	lastSuccess *stamp
	retriable   immutable.Map[uint64, *outcome] // the graph runs that did not succeed
}

// An alarm is the part of a root's state that stays behind at a fork.
type alarm struct {
	timer    *clock.Timer
	ring     func()
	attempts int // in flight
	rootRuns int // of those, the ones whose root is still running
}

// New returns the scheduler of a store.
func New(of *storage.Store) *Scheduler { return newScheduler(of, memory{}) }

func newScheduler(store *storage.Store, m memory) *Scheduler {
	s := &Scheduler{
		store: store, clock: private.Of(store).Clock(), memory: m, generation: new(generation),
		alarms: map[Task]*alarm{}, flights: map[*clock.Process]*Run{},
	}
	s.host().scheduler = s
	private.Of(store).Watch(s.committed)
	s.clock.OnAdvance(s.wake, nil)
	return s
}

// Store returns the store whose tasks s runs.
func (s *Scheduler) Store() *storage.Store { return s.store }

// Fork forks the store, and returns its scheduler. It takes constant time, but
// for the runs in flight, which the fork records as cancelled.
func (s *Scheduler) Fork() *Scheduler {
	s.mu.Lock()
	defer s.mu.Unlock()
	fork := newScheduler(s.store.Fork(), s.memory)
	fork.log.detach()
	s.generation = new(generation)
	fork.cancelCopies(s.inFlight())
	return fork
}

// progressOf returns a root's progress, for the caller to change.
func (s *Scheduler) progressOf(root Task) *progress {
	p, found := s.roots.Get(root)
	if found && p.owner == s.generation {
		return p
	}
	own := &progress{}
	if found {
		*own = *p
	}
	own.owner = s.generation
	s.roots = s.roots.Set(root, own)
	return own
}

func (s *Scheduler) alarmOf(root Task) *alarm {
	a := s.alarms[root]
	if a == nil {
		a = &alarm{ring: func() { s.ring(root) }}
		s.alarms[root] = a
	}
	return a
}

// wake sets the timers of a new scheduler.
func (s *Scheduler) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.awake {
		return
	}
	s.awake = true
	s.readJournal()
	for root, p := range s.roots.All() {
		s.arm(root, p)
	}
	if s.changed {
		s.clock.At(s.clock.Now(), s.stir)
	}
}

// committed hears of each commit. It costs the same however many tasks there are.
func (s *Scheduler) committed([]storage.Table) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readJournal()
	if !s.changed && !s.triggered.Empty() {
		s.changed = true
		s.clock.At(s.clock.Now(), s.stir)
	}
}

// readJournal catches up with the roots that were resumed, suspended or dropped.
func (s *Scheduler) readJournal() {
	tx := s.store.Begin(context.Background())
	defer tx.Rollback()
	for at, root := range journal.From(tx, s.seen+1) {
		s.seen = at
		g, _ := startedGraphs.Get(tx, root)
		if p := s.progressOf(root); g != p.started {
			s.setStarted(root, p, g)
		}
		if root.get(tx) == nil {
			s.forget(root)
		}
	}
}

func (s *Scheduler) setStarted(root Task, p *progress, g *graph) {
	p.started = g
	p.due = time.Time{}
	s.triggered = s.triggered.Delete(root)
	if g != nil {
		p.adopt(g)
		p.failures = 0
		p.idle = false
		p.due = g.root().Schedule.Next(g.frozen)
		if g.root().IsTriggered() {
			p.due = later(g.frozen, p.notBefore)
			s.triggered = s.triggered.Set(root, struct{}{})
		}
	}
	s.arm(root, p)
}

// forget drops what s knows of a dropped root, but for what its runs in flight need.
func (s *Scheduler) forget(root Task) {
	s.progressOf(root).request = nil
	a := s.alarmOf(root)
	a.timer.Stop()
	if a.attempts == 0 {
		s.roots = s.roots.Delete(root)
		delete(s.alarms, root)
	}
}

// adopt makes g the root's current version.
func (p *progress) adopt(g *graph) {
	if p.signature != g.signature {
		p.signature = g.signature
		p.version = p.version + 1
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
