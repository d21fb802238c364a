package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
)

// A meter drives an account, and counts its runs and commits.
type meter struct {
	account *firn.Account
	targets []storage.Table
	// probe is not attached, since watching each statement would slow what is measured.
	probe *probe.Probe

	mu        sync.Mutex // guards the rest
	report    *Report
	failure   error
	commits   int // so far, which orders writes and runs
	tables    map[storage.Table]*writes
	followers map[storage.Table][]*backlog
	streams   map[store.ID]*backlog
	consumers map[store.ID][]task.Task // by stream, the tasks that were seen to consume it
	succeeded map[task.Task]int        // commits at the start of its last run that succeeded
}

type writes struct {
	TableWrites
	last int // the number of the last commit
}

type backlog struct {
	appendOnly    bool
	waiting, peak int
}

func attachMeter(account *firn.Account, targets []storage.Table, report *Report) *meter {
	m := &meter{
		account: account, targets: targets, report: report,
		probe:     &probe.Probe{Engine: probe.EngineOf(account)},
		tables:    map[storage.Table]*writes{},
		followers: map[storage.Table][]*backlog{},
		streams:   map[store.ID]*backlog{},
		consumers: map[store.ID][]task.Task{},
		succeeded: map[task.Task]int{},
	}
	m.inspect(func(pl *lineage.Pipeline) {
		for _, s := range pl.Streams {
			b := &backlog{appendOnly: s.Info.Mode != stream.Standard}
			m.streams[s.ID] = b
			for _, table := range s.Info.Tables {
				m.followers[table] = append(m.followers[table], b)
			}
		}
	})
	scheduler := private.Of(account.Scheduler())
	scheduler.Ended = m.ended // unlike Wrap, it sees a run that fails before its body
	scheduler.Wrap(m.run)
	private.Of(account.Store()).SetHooks(store.Hooks{Commit: m.commit})
	return m
}

// inspect calls fn with the pipeline. The clock must be standing still.
func (m *meter) inspect(fn func(*lineage.Pipeline)) {
	m.probe.Inspect(func(pl *lineage.Pipeline, _ probe.Seen) { fn(pl) })
}

func (m *meter) land(ctx context.Context, batch []func(*storage.Tx) error) error {
	return m.account.Update(ctx, func(tx *storage.Tx) error {
		for _, land := range batch {
			if err := land(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

// advance moves the clock, and returns the first failure of a task.
func (m *meter) advance(ctx context.Context, d time.Duration) error {
	err := m.account.Advance(ctx, d)
	m.mu.Lock()
	defer m.mu.Unlock()
	return cmp.Or(err, m.failure)
}

func (m *meter) ended(r task.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.Err != nil && r.State != task.Skipped && m.failure == nil {
		m.failure = fmt.Errorf("task %s failed: %w", r.Definition.Name, r.Err)
	}
}

func (m *meter) run(r *task.Run, body func(*task.Run) error) error {
	m.mu.Lock()
	commits := m.commits
	m.mu.Unlock()

	start := time.Now()
	err := body(r)
	elapsed := time.Since(start)

	m.mu.Lock()
	defer m.mu.Unlock()
	m.report.addRun(r.Definition().Name, elapsed)
	if err == nil {
		m.succeeded[r.Definition().Task] = commits
	}
	return err
}

func (m *meter) commit(inner *store.Tx, written []storage.Table, moved []store.Bookmark) error {
	tx := (*storage.Tx)(inner)
	run := private.Of(m.account.Scheduler()).Running(tx.Context())
	tallies := make([]store.Tally, len(written))
	for i, table := range written {
		tallies[i] = inner.Tally(table)
	}
	tx.OnCommit(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.commits++
		if run != nil {
			for _, bookmark := range moved {
				m.consumed(store.ID(bookmark), run.Definition().Task)
			}
		}
		for i, table := range written {
			m.wrote(table, tallies[i])
		}
	})
	return nil
}

func (m *meter) consumed(stream store.ID, by task.Task) {
	if !slices.Contains(m.consumers[stream], by) {
		m.consumers[stream] = append(m.consumers[stream], by)
	}
	if b := m.streams[stream]; b != nil {
		b.waiting = 0
	}
}

func (m *meter) wrote(table storage.Table, tally store.Tally) {
	if tally == (store.Tally{}) {
		return
	}
	if m.tables[table] == nil {
		m.tables[table] = &writes{}
	}
	w := m.tables[table]
	w.Inserted += tally.Inserted
	w.Updated += tally.Updated
	w.Deleted += tally.Deleted
	w.last = m.commits
	for _, b := range m.followers[table] {
		b.waiting += tally.Inserted
		if !b.appendOnly {
			b.waiting += 2*tally.Updated + tally.Deleted
		}
		b.peak = max(b.peak, b.waiting)
	}
}

// count adds the tables and streams to the report.
func (m *meter) count() {
	r := m.report
	m.inspect(func(pl *lineage.Pipeline) {
		for table, w := range m.tables {
			if catalog.Live(pl.Tx, store.ID(table)) != nil {
				w.Name = pl.Name(store.ID(table))
				r.Tables = append(r.Tables, w.TableWrites)
			}
		}
		for _, s := range pl.Streams {
			left, _ := pl.Pending(s) // one that cannot be read has failed the run, if it matters
			peak := left
			if b := m.streams[s.ID]; b != nil {
				peak = max(peak, b.peak)
			}
			if peak > 0 {
				r.Streams = append(r.Streams, Backlog{Name: pl.Name(s.ID), Peak: peak, Left: left})
			}
		}
	})
	slices.SortFunc(r.Tables, func(a, b TableWrites) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(r.Streams, func(a, b Backlog) int { return cmp.Compare(a.Name, b.Name) })
}
