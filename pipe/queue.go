package pipe

import (
	"context"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// Latency is how long after its notification a file is loaded by a pipe, or registered
// by an automatic refresh. Snowflake promises only "usually within a minute".
const Latency = 30 * time.Second

// A notice tells a pipe or a listing that a file has changed.
type notice struct {
	listener store.ID
	url      string
	due      time.Time
}

// committed calls fn with the store's committed state, outside any statement, so that the clock neither ticks nor switches tasks.
func (s *Service) committed(fn func(*storage.Tx)) {
	tx := s.store.Begin(context.Background())
	defer tx.Rollback()
	fn(tx)
}

// poll runs as each Advance starts, since no one tells the service what is written to folders and mounts.
func (s *Service) poll() {
	var watched []Location
	s.committed(func(tx *storage.Tx) {
		for _, def := range pipes.All(tx) {
			if def.AutoIngest {
				watched = append(watched, def.Copy.From)
			}
		}
		for _, def := range listings.All(tx) {
			if def.AutoRefresh {
				watched = append(watched, def.From)
			}
		}
	})
	seen := map[string]bool{}
	for _, l := range watched {
		if !seen[l.url()] {
			seen[l.url()] = true
			_ = s.observe(l) // a folder that cannot be read sends no notifications; LIST says why
		}
	}
	for _, e := range read(s, &s.queue, "") {
		s.wake(e.value.due)
	}
}

// announce tells those who listen that files were written or removed.
func (s *Service) announce(files []File, delay time.Duration) {
	if len(files) == 0 {
		return
	}
	s.committed(func(tx *storage.Tx) {
		for p, def := range pipes.All(tx) {
			var state State
			for _, f := range files {
				if !def.AutoIngest || f.removed || !def.covers(f.url) || p.knows(tx, f.url) {
					continue
				}
				if state == "" {
					_, state, _ = s.resolve(tx, def)
				}
				if state.accepts() {
					s.enqueue(store.ID(p), f.url, delay)
				}
			}
		}
		for l, def := range listings.All(tx) {
			for _, f := range files {
				if def.AutoRefresh && strings.HasPrefix(f.url, def.From.url()) {
					s.enqueue(store.ID(l), f.url, delay)
				}
			}
		}
	})
}

func (s *Service) enqueue(listener store.ID, url string, delay time.Duration) {
	n := notice{listener, url, s.store.Now().Add(delay).Add(Latency)}
	s.mu.Lock()
	s.notices++
	s.queue.set(keyOf(listener)+keyOf(s.notices), n)
	s.mu.Unlock()
	s.wake(n.due)
}

// wake has the queue drained at a time, if not before.
func (s *Service) wake(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil && !at.Before(s.timerAt) {
		return
	}
	s.timer.Stop()
	clock := private.Of(s.store).Clock()
	s.timerAt, s.timer = at, clock.At(at, func() {
		s.mu.Lock()
		busy := s.draining
		s.timer, s.draining = nil, true
		s.mu.Unlock()
		if busy { // the last drain is waiting for a lock
			s.wake(s.store.Now().Add(Latency))
		} else {
			clock.Go(s.drain)
		}
	})
}

// drain acts on the notices that are due, each in a transaction of its own. Those of a pipe that is not running stay.
func (s *Service) drain(ctx context.Context) {
	var held store.ID
	for _, e := range read(s, &s.queue, "") {
		key, n := e.key, e.value
		switch {
		case ctx.Err() != nil || n.listener == held:
		case n.due.After(s.store.Now()):
			s.wake(n.due)
		case s.handle(ctx, n):
			s.mu.Lock()
			s.queue.delete(key)
			s.mu.Unlock()
		default:
			held = n.listener
		}
	}
	s.mu.Lock()
	s.draining = false
	s.mu.Unlock()
}

// handle reports whether n is done with.
func (s *Service) handle(ctx context.Context, n notice) (done bool) {
	var isPipe, isListing, running bool
	s.committed(func(tx *storage.Tx) {
		var def definition
		def, isPipe = pipes.Get(tx, Pipe(n.listener))
		if isPipe {
			_, state, _ := s.resolve(tx, def)
			running = state == Running
		}
		_, isListing = listings.Get(tx, Listing(n.listener))
	})
	switch {
	case isListing:
		// A refresh that fails is not tried again: ALTER ... REFRESH reports why.
		_ = s.update(ctx, func(tx *storage.Tx) error {
			_, err := s.register(tx, Listing(n.listener), func(def *listing) Location { return def.From.At(File{url: n.url, from: def.From}.Path()) }, true)
			return err
		})
		return ctx.Err() == nil
	case !running:
		return !isPipe
	}
	err := s.update(ctx, func(tx *storage.Tx) (err error) {
		done, err = s.ingest(tx, Pipe(n.listener), n.url)
		return err
	})
	return done && err == nil
}

// update is Store.Update for a process, which must not let a panic out.
func (s *Service) update(ctx context.Context, fn func(*storage.Tx) error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fault.Invalid("panic: %v", r)
		}
	}()
	return s.store.Update(ctx, fn)
}
