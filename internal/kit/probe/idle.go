package probe

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

// maxRounds is how many times RunUntilIdle moves the clock before it gives up.
const maxRounds = 500

// RunUntilIdle advances the clock until no run is in flight, no file waits for a pipe, no
// dynamic table is behind, and each started graph has run since its input last changed.
// After each step it calls check, whose error stops it.
func (p *Probe) RunUntilIdle(ctx context.Context, check func() error) error {
	var busy []string
	for round, backoff := 0, time.Second; round < maxRounds; round++ {
		var times []time.Time
		busy = nil
		now := p.Engine.Store.Now()
		waiting := false
		p.pending(func(what string, at time.Time) {
			busy = append(busy, what)
			if at.IsZero() {
				at = now.Add(backoff)
				waiting = true
			}
			times = append(times, at)
		})
		if busy == nil {
			return nil
		}
		// Tasks that were resumed a tick apart share a step, or they could never race.
		together := slices.MinFunc(times, time.Time.Compare).Add(time.Second)
		next := slices.MaxFunc(slices.DeleteFunc(times, together.Before), time.Time.Compare)
		backoff = min(2*backoff, time.Hour)
		if !waiting {
			backoff = time.Second
		}
		if err := p.Engine.Store.Advance(ctx, max(next.Sub(now), time.Millisecond)); err != nil {
			return err
		}
		if err := check(); err != nil {
			return err
		}
	}
	return fault.New(fault.ErrLimit, "the pipeline is still busy at %s, after %d steps: %s", Stamp(p.Engine.Store.Now()), maxRounds, strings.Join(busy, "; "))
}

// IsIdle reports whether [Probe.RunUntilIdle] would have nothing to do.
func (p *Probe) IsIdle() bool {
	idle := true
	p.pending(func(string, time.Time) { idle = false })
	return idle
}

// pending reports each piece of work that is left, with its time if that is known.
func (p *Probe) pending(report func(what string, at time.Time)) {
	p.mu.Lock()
	past := p.clone()
	p.mu.Unlock()
	p.Inspect(func(pl *lineage.Pipeline, _ Seen) {
		if past.arrival.After(pl.Tx.Now()) {
			report("a file is on its way", past.arrival)
		}
		for o := range pl.All(catalog.Pipe) {
			if status, err := p.Engine.Files.Status(pl.Tx, pipe.Pipe(o.ID)); err == nil && status.Pending > 0 && status.State == pipe.Running {
				report("pipe "+pl.Name(o.ID)+" has files to load", time.Time{})
			}
		}
		for o := range pl.All(catalog.DynamicTable) {
			if _, behind := exec.DynamicQuery(pl.Tx, o); behind {
				report("dynamic table "+pl.Name(o.ID)+" is behind", time.Time{})
			}
		}
		for _, t := range pl.Tasks {
			switch status := p.Engine.Tasks.Status(t.Task); {
			case status.Running > 0 || status.Queued:
				report("task "+t.Name+" is running", time.Time{})
			case t.Started && t.IsTriggered() && hasOpaqueCondition(t):
				// A check that comes sooner than the routine one follows a commit, and only it can tell.
				if !status.Next.IsZero() && status.Next.Sub(pl.Tx.Now()) <= max(t.TriggerInterval, time.Minute) {
					report("task "+t.Name+" has a condition to check", status.Next)
				}
			case t.Started && t.Root.Started:
				if why := past.whyDue(pl, t); why != "" {
					if next := p.Engine.Tasks.Status(t.Root.Task).Next; !next.IsZero() {
						report("task "+t.Name+" "+why, next)
					}
				}
			}
		}
	})
}

// whyDue says why a task should run again, or returns "".
func (a *activity) whyDue(pl *lineage.Pipeline, t *lineage.Task) string {
	since, ran := a.settled[t.Root.Task]
	ran = ran && !t.Root.Committed.After(a.finished[t.Root.Task]) // a graph that was resumed since may have changed
	if _, when := exec.TaskSQL(t.Root.Definition); !ran && when == nil && t.Root.When == nil && t.Root.WhenRun == nil {
		return "has not yet run to its end"
	}
	if t.When != nil {
		if holds, err := t.When(pl.Tx); (holds || err != nil) && (t == t.Root || mayStart(pl, t)) {
			return "has a condition that stays true"
		}
		return ""
	}
	inputs := slices.Clone(t.Checks)
	for _, s := range t.Steps {
		inputs = append(inputs, s.Reads...)
	}
	for _, id := range inputs {
		s := pl.Stream(id)
		if s == nil {
			continue
		}
		for _, table := range s.Info.Tables {
			inputs = append(inputs, store.ID(table))
		}
		// A graph that feeds its own stream must go round again; one that cannot get at the changes must not.
		own := slices.ContainsFunc(s.Info.Tables, func(table storage.Table) bool { return a.writes[write{store.ID(table), t.Root.Task}] > since })
		if n, err := pl.Pending(s); (n > 0 || err != nil) && (own || !ran) && mayStart(pl, t) {
			return "has changes waiting in " + pl.Name(id)
		}
	}
	if slices.ContainsFunc(t.Steps, readsFiles) {
		inputs = append(inputs, anyFile)
	}
	for w, serial := range a.writes {
		isNew := serial > since && w.root != t.Root.Task && (ran || t.Checks == nil)
		mayRead := slices.Contains(inputs, w.object) || t.Opaque && w.root == 0 || hasOpaqueCondition(t)
		if isNew && mayRead && mayStart(pl, t) {
			if w.object == anyFile {
				return "has not run since a file landed"
			}
			return "has not run since " + pl.Name(w.object) + " changed"
		}
	}
	return ""
}

func readsFiles(s *lineage.Step) bool {
	if s.Statement == nil {
		return false
	}
	_, copies := s.Statement.Stmt.(*ast.Load)
	return copies || len(slices.Collect(ast.Find[ast.StageScan](s.Statement))) > 0
}

// hasOpaqueCondition reports whether t has a condition in Go that only a run can test.
func hasOpaqueCondition(t *lineage.Task) bool {
	_, when := exec.TaskSQL(t.Definition)
	return when == nil && t.WhenRun != nil
}

// mayStart reports whether t's graph may start. A triggered one makes no run while its streams are empty.
func mayStart(pl *lineage.Pipeline, t *lineage.Task) bool {
	if t.Root.When != nil {
		holds, err := t.Root.When(pl.Tx)
		return holds || err != nil
	}
	return !t.Root.IsTriggered() || slices.ContainsFunc(t.Root.Checks, func(id store.ID) bool {
		has, err := catalog.Get(pl.Tx, id).Stream().HasData(pl.Tx)
		return has || err != nil
	})
}
