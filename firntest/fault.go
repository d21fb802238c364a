package firntest

import (
	"time"

	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/task"
)

// ErrInjected is the cause of a failure that a [Fault] makes.
var ErrInjected = probe.ErrInjected

// A Point is a kind of moment at which a [Fault] strikes.
type Point uint8

// The points.
const (
	// AtRun is the start of a task's body, once its condition has held.
	AtRun = Point(probe.AtRun)
	// AtStatement is the start of a SQL statement, or of a write in a Go body. Blocks, CALL,
	// EXECUTE IMMEDIATE, BEGIN, COMMIT and ROLLBACK do not count; the statements inside them do.
	AtStatement = Point(probe.AtStatement)
	// AtCommit is a commit, explicit or not, that writes rows or consumes a stream. A failure rolls it back.
	AtCommit = Point(probe.AtCommit)
)

// A Fault says where to strike, when, and how. The zero Fault fails every run of every task.
type Fault struct {
	At Point
	// Task names the task to strike. If it is empty, any task is.
	Task string
	// Outside also strikes outside tasks: the test's own SQL, and the commits of pipes and dynamic tables.
	Outside bool
	// Containing picks the statements that have this text, in any case.
	Containing string

	// Nth strikes only the nth of the points that are picked, counted from 1.
	Nth int
	// Chance, if it is not zero, strikes each with that probability, as Seed decides.
	Chance float64
	Seed   uint64

	// Delay makes the task slow instead of failing it, unless Err or Cancel is also set.
	Delay time.Duration
	// Cancel ends the task's runs as CANCELLED, which no exception handler can prevent.
	Cancel bool
	// Err is a cause for the failure to have, besides [ErrInjected].
	Err error
}

// An Injection is a fault that is armed.
type Injection struct {
	probe *probe.Probe
	fault *probe.Fault
}

// Inject arms a fault. A run that it strikes may fail without failing the test.
func (a *Account) Inject(f Fault) *Injection {
	a.t.Helper()
	if f.At > AtCommit || f.Nth < 0 || f.Delay < 0 || !(f.Chance >= 0 && f.Chance <= 1) || f.Containing != "" && f.At != AtStatement {
		a.t.Fatalf("a fault needs a known Point, no negative Nth or Delay, a Chance from 0 to 1, and AtStatement if it has Containing: %+v", f)
	}
	var target task.Task
	if f.Task != "" {
		target = a.task(f.Task)
	}
	return &Injection{a.probe, a.probe.Arm(probe.Rule{
		Kind: probe.Kind(f.At), Task: target, Outside: f.Outside, Containing: f.Containing, Nth: f.Nth, Chance: f.Chance, Seed: f.Seed,
		Blow: probe.Blow{Delay: f.Delay, Fail: f.Delay == 0 || f.Err != nil, Cancel: f.Cancel, Err: f.Err},
	})}
}

// Struck returns how many times the fault has struck. To walk through every
// statement or commit of a pipeline, raise Nth on fresh forks until this is zero.
func (in *Injection) Struck() int { return int(in.fault.Struck.Load()) }

// Remove disarms the fault.
func (in *Injection) Remove() { in.probe.Remove(in.fault) }
