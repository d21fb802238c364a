package storage

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firnlib/firn/internal/clock"
	"github.com/firnlib/firn/internal/value"
)

// A Version counts the commits of a store. It orders them even when they share a time.
type Version uint64

// An ID names an object in a store and in its forks. Zero names nothing.
type ID uint64

// A root is the whole committed state of a store. It never changes once published.
type root struct {
	version Version
	slots   []any // each an immutable.Map, at the index of its Slot
}

// A Store holds tables and their history. It is safe to use from many goroutines.
type Store struct {
	config   config
	settings *value.Settings
	clock    *clock.Clock
	root     atomic.Pointer[root]
	counters counters
	closed   atomic.Bool
	hooks    atomic.Pointer[Hooks]

	mu       sync.Mutex // orders commits, and guards the rest
	locks    map[ID]*lock
	watchers []func([]Table)
	swept    time.Time
}

type config struct {
	start       time.Time
	tick        time.Duration
	seed        uint64
	location    *time.Location
	lockTimeout time.Duration
	blockRows   int
}

// An Option changes a default of [New].
type Option func(*config)

// WithStart sets the clock's first time. The default is 2024-01-01 00:00 UTC.
func WithStart(t time.Time) Option { return func(c *config) { c.start = t } }

// WithTick sets how far the clock moves as each write starts. The default is
// one millisecond; with zero, writes take no time.
func WithTick(d time.Duration) Option { return func(c *config) { c.tick = max(d, 0) } }

// WithSeed picks how simultaneous task runs interleave, and what random functions return.
func WithSeed(seed uint64) Option { return func(c *config) { c.seed = seed } }

// WithTimeZone sets the time zone of TIMESTAMP_LTZ values. The default is UTC.
func WithTimeZone(l *time.Location) Option { return func(c *config) { c.location = l } }

// WithLockTimeout sets how long a statement waits for a lock. The default is
// Snowflake's 12 hours; with zero, it fails at once.
func WithLockTimeout(d time.Duration) Option { return func(c *config) { c.lockTimeout = d } }

// WithBlockRows sets the most rows in a block, the unit of scanning and
// pruning, up to the default of 8192. It changes speed, and of results only the
// order in which one statement's draws on a sequence or on RANDOM interleave.
func WithBlockRows(n int) Option {
	return func(c *config) { c.blockRows = min(max(n, 1), maxBlockRows) }
}

// New returns an empty store.
func New(options ...Option) *Store {
	c := config{
		start:       time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC),
		tick:        time.Millisecond,
		lockTimeout: 12 * time.Hour,
		blockRows:   maxBlockRows,
	}
	for _, option := range options {
		option(&c)
	}
	settings := value.DefaultSettings
	if c.location != nil {
		settings.Location = c.location
	}
	return open(c, &settings, clock.New(c.start, c.tick, c.seed), &root{})
}

func open(c config, settings *value.Settings, clk *clock.Clock, r *root) *Store {
	s := &Store{config: c, settings: settings, clock: clk, locks: map[ID]*lock{}, swept: clk.Now()}
	s.root.Store(r)
	clk.OnAdvance(nil, s.sweep)
	return s
}

// Fork returns an independent store with s's committed state and time, in constant time.
func (s *Store) Fork() *Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	fork := open(s.config, s.settings, s.clock.Fork(), s.root.Load())
	fork.counters.copyFrom(&s.counters)
	return fork
}

// Close ends whatever is waiting on the store's clock. Later statements fail with [ErrClosed].
func (s *Store) Close() {
	s.clock.Close()
	s.closed.Store(true)
}

// Version returns the version of the last commit.
func (s *Store) Version() Version { return s.root.Load().version }

// Now returns the virtual time.
func (s *Store) Now() time.Time { return s.clock.Now() }

// Advance moves the virtual time on by d and runs what falls due.
func (s *Store) Advance(ctx context.Context, d time.Duration) error { return s.clock.Advance(ctx, d) }

// Clock returns the clock on which firn's other packages schedule their work.
func (s *Store) Clock() *clock.Clock { return s.clock }

// Settings returns the time zone and formats that conversions use, for firn's other packages.
func (s *Store) Settings() *value.Settings { return s.settings }

// Watch has notify called after each commit that changed something, by the
// goroutine that committed, with the tables whose rows it wrote.
func (s *Store) Watch(notify func(written []Table)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers = append(slices.Clip(s.watchers), notify)
}

// Update runs fn in a transaction. It commits if fn returns nil, and rolls back
// if fn returns an error or panics.
func (s *Store) Update(ctx context.Context, fn func(*Tx) error) error {
	tx := s.Begin(ctx)
	defer tx.Rollback()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// View runs fn in a transaction that can only read.
func (s *Store) View(ctx context.Context, fn func(*Tx) error) error {
	tx := s.Begin(ctx)
	tx.readOnly = true
	defer tx.Rollback()
	return fn(tx)
}
