package probe

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firnlib/firn/task"
)

// ErrInjected is the cause of every failure that a [Fault] makes.
var ErrInjected = errors.New("injected fault")

// A Kind is a kind of point at which a fault can strike.
type Kind uint8

// The kinds of point.
const (
	AtRun       Kind = iota // before a task's body
	AtStatement             // before a SQL statement that does work, or a write of a Go body
	AtCommit                // before a commit that writes rows or consumes a stream
)

// A Point is a moment at which a fault can strike.
type Point struct {
	Kind Kind
	Task *task.Definition // nil outside any task
	Text string           // of a SQL statement
}

func (p Point) String() string {
	switch {
	case p.Kind == AtRun:
		return "the start of the run"
	case p.Kind == AtCommit:
		return "the commit"
	case p.Text == "":
		return "a write"
	}
	return Brief(p.Text)
}

// A Blow is what a fault does. The zero Blow is nothing.
type Blow struct {
	Delay  time.Duration // which only a task can wait out
	Fail   bool
	Cancel bool
	Err    error // the cause of the failure, if it is to have one besides ErrInjected
}

// A Fault is asked at every point what to do. Its calls never overlap, and must not use the account.
type Fault struct {
	Decide func(Point) Blow
	Struck atomic.Int64
}

// A Rule picks points and strikes some of them. Its fields are those of firntest.Fault.
type Rule struct {
	Kind       Kind
	Task       task.Task
	Outside    bool
	Containing string
	Nth        int
	Chance     float64
	Seed       uint64
	Blow
}

// Arm adds the fault that follows r.
func (p *Probe) Arm(r Rule) *Fault {
	passed := 0
	random := rand.New(rand.NewPCG(r.Seed, 1))
	f := &Fault{Decide: func(at Point) (none Blow) {
		switch {
		case at.Kind != r.Kind, at.Task == nil && !r.Outside, at.Task != nil && r.Task != 0 && at.Task.Task != r.Task,
			r.Containing != "" && !strings.Contains(strings.ToLower(at.Text), strings.ToLower(r.Containing)):
			return none
		}
		passed++
		if r.Nth != 0 && passed != r.Nth || r.Chance != 0 && random.Float64() >= r.Chance {
			return none
		}
		return r.Blow
	}}
	p.Add(f)
	return f
}

// Add arms a fault.
func (p *Probe) Add(f *Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, f)
}

// Remove disarms a fault.
func (p *Probe) Remove(f *Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = slices.DeleteFunc(p.faults, func(other *Fault) bool { return other == f })
}

func (p *Probe) injectFault(r *run, at Point) error {
	if r != nil {
		at.Task = r.Definition()
	}
	var blow Blow
	p.mu.Lock()
	for _, f := range p.faults {
		b := f.Decide(at)
		if b.Fail || b.Cancel || b.Delay > 0 {
			f.Struck.Add(1)
		}
		blow.Delay += b.Delay
		if b.Fail || b.Cancel {
			blow.Fail = true
			blow.Cancel = b.Cancel
			blow.Err = b.Err
		}
	}
	p.mu.Unlock()
	if r != nil && blow.Delay > 0 {
		p.Note("%s is held up for %v before %v", r.who(), blow.Delay, at)
		if err := r.Wait(blow.Delay); err != nil {
			return err
		}
	}
	if !blow.Fail {
		return nil
	}
	if r != nil {
		key := attemptOf(r.Record())
		p.mu.Lock()
		p.injected[key] = true
		p.mu.Unlock()
	}
	if !blow.Cancel {
		p.Note("%s is made to fail at %v", r.who(), at)
		if blow.Err != nil {
			return fmt.Errorf("%w: %w", ErrInjected, blow.Err)
		}
		return ErrInjected
	}
	p.Note("%s is cancelled at %v", r.who(), at)
	if r != nil {
		p.Engine.Tasks.Cancel(r.id())
		return context.Cause(r.Context())
	}
	return fmt.Errorf("%w: %w", ErrInjected, context.Canceled)
}
