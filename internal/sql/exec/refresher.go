package exec

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/firnlib/firn/internal/base/clock"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// refreshBeat is the shortest time between scheduled refreshes. As on Snowflake, a
// table's period is the beat times a power of two, so the refreshes of a chain line up.
const refreshBeat = 48 * time.Second

// A refresher wakes on the beats at which a dynamic table may be behind, so an idle account costs nothing.
type refresher struct {
	once  sync.Once
	mu    sync.Mutex
	timer *clock.Timer
	due   time.Time
}

func (r *refresher) watch(e *Engine) {
	r.once.Do(func() {
		wake := func([]storage.Table) { r.wakeAt(e, nextBeat(e.Store.Now(), refreshBeat)) }
		private.Of(e.Store).Watch(wake)
		wake(nil)
	})
}

func nextBeat(now time.Time, period time.Duration) time.Time { return now.Truncate(period).Add(period) }

func (r *refresher) wakeAt(e *Engine, at time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil && !at.Before(r.due) {
		return
	}
	r.timer.Stop()
	r.due = at
	r.timer = private.Of(e.Store).Clock().At(at, func() {
		r.mu.Lock()
		r.timer = nil
		r.mu.Unlock()
		private.Of(e.Store).Clock().Go(func(ctx context.Context) { e.refreshDue(ctx, at) })
	})
}

func (e *Engine) refreshDue(ctx context.Context, beat time.Time) {
	tx := e.Store.Begin(ctx)
	done := map[store.ID]error{}
	defer tx.Rollback()
	for id, d := range spec.Dynamics.All(tx) {
		o := catalog.Live(tx, id)
		if o == nil || spec.DynamicTableOf(o).Lag == spec.Downstream || isPaused(tx, d, map[store.ID]bool{}) || !isBehind(tx, d, o, true, map[store.ID]bool{}) {
			continue
		}
		period := refreshBeat
		for 2*period <= spec.ParseLag(spec.DynamicTableOf(o).Lag) {
			period *= 2
		}
		if beat.Truncate(period).Equal(beat) {
			_, _ = e.refresh(ctx, id, "SCHEDULED", done) // a failure is in the table's history
		} else {
			e.refresher.wakeAt(e, nextBeat(beat, period))
		}
	}
}

// isPaused reports whether d, or a dynamic table that it reads, is suspended.
func isPaused(tx *storage.Tx, d *spec.Dynamic, seen map[store.ID]bool) bool {
	return d.Suspended || slices.ContainsFunc(d.Sources, func(id store.ID) bool {
		upstream, ok := spec.Dynamics.Get(tx, id)
		if !ok || seen[id] {
			return false
		}
		seen[id] = true
		return isPaused(tx, upstream, seen)
	})
}
