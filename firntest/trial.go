package firntest

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/kit/probe"
)

// A Trial is one run of a scenario, on an account of its own. It can stand in for
// the test in testify's assertions, so that they fail the trial.
type Trial struct {
	*Account
	base   *Account
	recipe recipe

	items, points, struck int // how many input rows, fault points and faults there have been
	taken                 map[choiceKind][]choice
	end                   [][]string // the rows of each of Exploration.Same

	lock     sync.Mutex
	problems []string
	cleanups []func()
}

func newTrial(base *Account, r recipe) *Trial {
	return &Trial{base: base, recipe: r, taken: map[choiceKind][]choice{}}
}

// play forks the account and runs body in a goroutine that FailNow can end.
func (t *Trial) play(body func()) {
	var options probe.Options
	if t.recipe.vary&Interleaving != 0 {
		options.Interleave = t.recipe.seed + t.recipe.turn<<32
	}
	if t.recipe.vary&RowOrder != 0 {
		options.Disorder = t.recipe.seed + t.recipe.turn<<32
	}
	t.Account = t.base.fork(trialTB{t}, options)
	t.probe.Forget()
	if t.recipe.vary&Faults != 0 {
		t.probe.Add(&probe.Fault{Decide: t.decide})
	}
	done := make(chan struct{})
	go func() {
		returned := false
		defer close(done)
		defer func() {
			if r := recover(); r != nil {
				t.Errorf("the scenario panicked: %v\n%s", r, debug.Stack())
			} else if !returned && t.problems == nil {
				t.Errorf("the scenario was stopped; report through the Trial, not through the test")
			}
		}()
		body()
		returned = true
	}()
	<-done
	if t.recipe.reportTo != nil {
		t.failures.messages = t.problems
		t.keepReport(t.recipe.reportTo)
	}
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}

// Errorf fails the trial, which goes on.
func (t *Trial) Errorf(format string, args ...any) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.problems = append(t.problems, fmt.Sprintf(format, args...))
}

// FailNow ends a trial that Errorf has failed.
func (t *Trial) FailNow() { runtime.Goexit() }

type trialTB struct{ *Trial }

func (trialTB) Helper()                    {}
func (t trialTB) Cleanup(fn func())        { t.cleanups = append(t.cleanups, fn) }
func (t trialTB) Context() context.Context { return t.base.t.Context() }

func (t trialTB) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	t.FailNow()
}

// draw returns a number that depends on nothing but the seed and c, so that taking one choice back leaves the others.
func (t *Trial) draw(c choice) uint64 {
	return value.Mix(value.Mix(t.recipe.seed, uint64(c.kind)), uint64(c.number))
}

// choose takes c about once in so many times, a number that each seed picks among odds.
func (t *Trial) choose(c choice, odds ...uint64) bool {
	oneIn := odds[t.draw(choice{c.kind, -1})%uint64(len(odds))]
	if t.recipe.off[c] || t.draw(c)%oneIn != 0 {
		return false
	}
	t.taken[c.kind] = append(t.taken[c.kind], c)
	return true
}

// maxFaults is well short of the ten failures in a row that suspend a task.
const maxFaults = 3

func (t *Trial) decide(at probe.Point) (blow probe.Blow) {
	if at.Task != nil && t.struck < maxFaults {
		t.points++
		c := choice{faultChoice, t.points}
		blow.Fail = t.choose(c, 3, 6, 15, 50)
		// A fault that was taken back still counts, or shrinking would only move it later.
		if blow.Fail || t.recipe.off[c] {
			t.struck++
		}
	}
	return blow
}
