package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// Where draining gives up.
const (
	longestDrain = 8 * 24 * time.Hour // of virtual time: enough for a weekly task
	mostRounds   = 500
	mostStalls   = 3 // rounds in which every task that could help has had its turn, and nothing changed
)

// A wait is work that the pipeline has still to do.
type wait struct {
	what     string
	tasks    []*lineage.Task // that could do it
	underWay bool            // it needs only time, of unknown length
}

// drain moves the clock until nothing waits, and returns the real time that the pipeline took over it.
func (m *meter) drain(ctx context.Context) (elapsed time.Duration, err error) {
	start := m.account.Now()
	backoff := time.Millisecond
	last, stalls := "", 0
	for round := 0; ; round++ {
		now := m.account.Now()
		var waits []wait
		m.inspect(func(pl *lineage.Pipeline) { waits = m.waits(pl) })
		if len(waits) == 0 {
			m.report.Drain = now.Sub(start)
			return elapsed, nil
		}

		next := m.lastTurn(waits)
		state := summary(waits)
		switch {
		case slices.ContainsFunc(waits, func(w wait) bool { return w.underWay }):
			next = now.Add(backoff)
			backoff = min(2*backoff, time.Hour)
		case state == last:
			stalls++
		default:
			last, stalls, backoff = state, 0, time.Millisecond
		}
		if next.IsZero() || next.Sub(start) > longestDrain || stalls == mostStalls || round == mostRounds {
			return 0, m.undrained(waits)
		}

		began := time.Now()
		if err := m.advance(ctx, max(next.Sub(now), time.Millisecond)); err != nil {
			return 0, err
		}
		elapsed += time.Since(began)
	}
}

// lastTurn returns when each task that could help will have had a turn, or zero if none is to have one.
func (m *meter) lastTurn(waits []wait) (last time.Time) {
	horizon := m.account.Now().Add(longestDrain)
	for _, w := range waits {
		for _, t := range w.tasks {
			next := m.probe.Engine.Tasks.Status(t.Root.Task).Next
			if t.Started && next.After(last) && !next.After(horizon) {
				last = next
			}
		}
	}
	return last
}

func summary(waits []wait) string {
	var out strings.Builder
	for _, w := range waits {
		out.WriteString(w.what + "\n")
	}
	return out.String()
}

// undrained returns the error that says what waits, and why.
func (m *meter) undrained(waits []wait) error {
	text := "the pipeline did not take up all that was landed:\n" + summary(waits)
	explained := map[task.Task]bool{}
	for _, w := range waits {
		for _, t := range w.tasks {
			if !explained[t.Task] {
				explained[t.Task] = true
				text += m.probe.Explain(t.Task) + "\n"
			}
		}
	}
	return fault.Invalid("%s", strings.TrimSpace(text))
}

func (m *meter) waits(pl *lineage.Pipeline) (waits []wait) {
	for _, t := range pl.Tasks {
		if t == t.Root && m.probe.Engine.Tasks.Status(t.Task).Running > 0 && m.carriesRows(pl, t) {
			waits = append(waits, wait{what: "the graph of " + t.Name + " is still running", underWay: true})
		}
		if t != t.Root && !t.Started && t.Root.Started && m.readsWritten(t) && m.carriesRows(pl, t.Root) {
			waits = append(waits, wait{what: "task " + t.Name + " is left out of its graph's runs", tasks: []*lineage.Task{t}})
		}
	}
	for o := range pl.All(catalog.DynamicTable) {
		if _, behind := exec.DynamicQuery(pl.Tx, o); behind {
			waits = append(waits, wait{what: "dynamic table " + pl.Name(o.ID) + " is behind", underWay: true})
		}
	}
	for _, s := range pl.Streams {
		waits = append(waits, m.streamWaits(pl, s)...)
	}
	if len(waits) > 0 {
		return waits
	}
	for _, target := range m.targets {
		waits = append(waits, m.targetWaits(pl, target)...)
	}
	return waits
}

// carriesRows reports whether a task of root's graph has consumed a stream, or reads a target.
func (m *meter) carriesRows(pl *lineage.Pipeline, root *lineage.Task) bool {
	for _, consumers := range m.consumers {
		for _, id := range consumers {
			if t := pl.Task(id); t != nil && t.Root == root {
				return true
			}
		}
	}
	return slices.ContainsFunc(m.targets, func(target storage.Table) bool {
		return slices.ContainsFunc(readers(pl, store.ID(target)), func(t *lineage.Task) bool { return t.Root == root })
	})
}

// readsWritten reports whether t's SQL reads a table that has been written.
func (m *meter) readsWritten(t *lineage.Task) bool {
	return slices.ContainsFunc(t.Steps, func(s *lineage.Step) bool {
		return slices.ContainsFunc(s.Reads, func(id store.ID) bool { return m.tables[storage.Table(id)] != nil })
	})
}

// streamWaits returns a wait if s holds changes, and is on a target or may be consumed by a task.
func (m *meter) streamWaits(pl *lineage.Pipeline, s *lineage.Stream) []wait {
	written, onTarget := 0, false
	for _, table := range s.Info.Tables {
		if w := m.tables[table]; w != nil {
			written = max(written, w.last)
			onTarget = onTarget || slices.Contains(m.targets, table)
		}
	}
	if written == 0 {
		return nil
	}
	tasks := tasksWhere(pl, func(t *lineage.Task) bool {
		return len(t.Consumers(s.ID)) > 0 || slices.Contains(t.Checks, s.ID) || slices.Contains(m.consumers[s.ID], t.Task)
	})
	if tasks == nil {
		// Only a run can show what a body in Go or JavaScript consumes.
		tasks = tasksWhere(pl, func(t *lineage.Task) bool {
			return t.Opaque && (onTarget || m.succeeded[t.Task] < written && !isHeldBack(pl, t))
		})
	}
	if tasks == nil && !onTarget {
		return nil
	}
	n, err := pl.Pending(s)
	what := fmt.Sprintf("stream %s holds %s", pl.Name(s.ID), grid.Count(n, "change"))
	switch {
	case err != nil:
		what = fmt.Sprintf("stream %s cannot be read: %v", pl.Name(s.ID), err)
	case n == 0:
		return nil
	case tasks == nil:
		what += ", and no task consumes it"
	}
	return []wait{{what: what, tasks: tasks}}
}

// isHeldBack reports whether t runs only on a condition that is not known to hold.
func isHeldBack(pl *lineage.Pipeline, t *lineage.Task) bool {
	return slices.ContainsFunc([]*lineage.Task{t, t.Root}, func(t *lineage.Task) bool {
		if t.When != nil {
			holds, err := t.When(pl.Tx)
			return !holds && err == nil
		}
		if t.Checks == nil {
			return t.WhenRun != nil
		}
		return !slices.ContainsFunc(t.Checks, func(id store.ID) bool {
			has, err := catalog.Get(pl.Tx, id).Stream().HasData(pl.Tx)
			return has || err != nil
		})
	})
}

// targetWaits returns a wait unless a stream on the target has been consumed, or something has read the target since its last batch.
func (m *meter) targetWaits(pl *lineage.Pipeline, target storage.Table) []wait {
	id := store.ID(target)
	what := "nothing has read table " + pl.Name(id) + " since its last batch"
	tasks := readers(pl, id)
	for _, s := range pl.Streams {
		if !s.Follows(id) {
			continue
		}
		if m.consumers[s.ID] != nil {
			return nil
		}
		what += "; stream " + pl.Name(s.ID) + " shows none of the feed"
		tasks = append(tasks, readers(pl, s.ID)...)
	}
	for o := range pl.All(catalog.DynamicTable) {
		d, ok := spec.Dynamics.Get(pl.Tx, o.ID)
		if !ok || !slices.Contains(d.Sources, id) {
			continue
		}
		if d.Version >= private.Of(pl.Tx).LastWrite(target) {
			return nil
		}
		what += "; dynamic table " + pl.Name(o.ID) + " has not been refreshed"
	}
	if tasks == nil {
		tasks = tasksWhere(pl, func(t *lineage.Task) bool { return t.Opaque })
	}
	written := m.tables[target]
	if written == nil || slices.ContainsFunc(tasks, func(t *lineage.Task) bool { return m.succeeded[t.Task] >= written.last }) {
		return nil
	}
	return []wait{{what: what, tasks: tasks}}
}

// readers returns the tasks whose SQL reads an object.
func readers(pl *lineage.Pipeline, id store.ID) []*lineage.Task {
	return tasksWhere(pl, func(t *lineage.Task) bool {
		return slices.ContainsFunc(t.Steps, func(s *lineage.Step) bool { return slices.Contains(s.Reads, id) })
	})
}

func tasksWhere(pl *lineage.Pipeline, keep func(*lineage.Task) bool) (tasks []*lineage.Task) {
	for _, t := range pl.Tasks {
		if keep(t) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}
