package clock

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// ErrTimeout ends an Await whose signal did not come in time.
var ErrTimeout = errors.New("wait timed out")

// A Signal happens once, and has one waiter.
type Signal struct {
	once   sync.Once
	done   chan struct{}
	waiter atomic.Pointer[Process]
}

// NewSignal returns a signal that has not happened.
func NewSignal() *Signal { return &Signal{done: make(chan struct{})} }

// Fire makes s happen.
func (s *Signal) Fire() {
	s.once.Do(func() { close(s.done) })
	if p := s.waiter.Load(); p != nil {
		p.wake()
	}
}

// Fired reports whether s has happened.
func (s *Signal) Fired() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// Sleep lets d pass. A process waits, holding up only itself; anyone else advances the clock.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	p := c.Process(ctx)
	if p == nil {
		return c.Advance(ctx, d)
	}
	if err := p.await(ctx, NewSignal(), d); !errors.Is(err, ErrTimeout) {
		return err
	}
	return nil
}

// Await blocks until s fires, timeout passes, ctx ends or c closes. from is the process
// that will fire s, or nil if an ordinary goroutine will.
//
// A process waits in virtual time. Anyone else who waits for a process advances
// the clock so that it can finish. Between ordinary goroutines nothing need
// move the clock, so there the timeout counts in real time too.
func (c *Clock) Await(ctx context.Context, s *Signal, from *Process, timeout time.Duration) error {
	if p := c.Process(ctx); p != nil {
		return p.await(ctx, s, timeout)
	}
	limit := c.deadline(timeout)
	late := NewSignal()
	defer c.at(limit, late.Fire).Stop()
	wall := time.NewTimer(timeout)
	defer wall.Stop()
	var driver chan<- struct{}
	if from != nil {
		driver = c.driver
	}
	var err error
	select {
	case <-s.done:
	case <-late.done:
	case <-wall.C:
	case <-c.closed.done:
		err = errClosed()
	case <-ctx.Done():
		err = context.Cause(ctx)
	case driver <- struct{}{}:
		defer func() { <-c.driver }()
		err = c.drive(ctx, limit, s.Fired)
	}
	if s.Fired() {
		return nil
	}
	return cmp.Or(err, ErrTimeout)
}

func (p *Process) await(ctx context.Context, s *Signal, timeout time.Duration) error {
	s.waiter.Store(p)
	defer s.waiter.Store(nil)
	late := false
	timer := p.clock.at(p.clock.deadline(timeout), func() {
		late = true
		p.wake()
	})
	defer timer.Stop()
	for !s.Fired() {
		if err := cmp.Or(context.Cause(p.ctx), context.Cause(ctx)); err != nil {
			return err
		}
		if late {
			return ErrTimeout
		}
		p.park()
	}
	return nil
}
