package hazard

import (
	"cmp"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
)

// consumers returns the tasks that consume a stream, but for those that someone has turned off.
func (s *survey) consumers(st *lineage.Stream) (tasks []*lineage.Task) {
	for _, t := range s.Tasks {
		if len(t.Consumers(st.ID)) > 0 && (t.Started || t.SuspendReason != task.UserSuspended) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func (s *survey) taskName(id task.Task) string {
	if t := s.Task(id); t != nil {
		return t.Name
	}
	return ""
}

// steps calls visit with every step of a task or procedure, and each that ran outside them.
func (s *survey) steps(visit func(owner string, step *lineage.Step)) {
	for _, t := range s.Tasks {
		for _, step := range t.Steps {
			visit(t.Name, step)
		}
	}
	for _, p := range s.Procedures {
		for _, step := range p.Steps {
			visit(p.Name, step)
		}
	}
	for _, seen := range s.seen.Steps {
		visit(s.taskName(seen.Task), seen.Step)
	}
}

func (s *survey) sharedStreams() {
	for _, st := range s.Streams {
		tasks := s.consumers(st)
		for i := 1; i < len(tasks); i++ {
			if first, t := tasks[0], tasks[i]; !sameJob(first.Consumers(st.ID), t.Consumers(st.ID)) {
				s.report(st.Info.Name, t.Name, t.Consumers(st.ID)[0].Text(),
					"tasks %s and %s both consume stream %s, so each misses the changes that the other takes", first.Name, t.Name, st.Info.Name)
			}
		}
	}
}

// sameJob reports whether it makes no difference which of two consumers gets a change:
// they run the same statements or, in Go, write the same tables.
func sameJob(a, b []*lineage.Step) bool {
	job := func(steps []*lineage.Step) (texts []string, tables []store.ID) {
		for _, step := range steps {
			texts = append(texts, step.Text())
			tables = append(tables, step.Writes...)
		}
		slices.Sort(texts)
		return slices.Compact(texts), tables
	}
	textsA, tablesA := job(a)
	textsB, tablesB := job(b)
	shared := slices.ContainsFunc(tablesA, func(id store.ID) bool { return slices.Contains(tablesB, id) })
	return slices.Equal(textsA, textsB) && (shared || tablesA == nil || tablesB == nil)
}

func (s *survey) splitReads() {
	each := func(owner string, rereads []lineage.Reread) {
		for _, r := range rereads {
			s.report(s.Name(r.Stream), owner, r.Second.Text(), "%s reads stream %s after an earlier statement has consumed it and committed (%s)",
				owner, s.Name(r.Stream), probe.Brief(r.First.Text()))
		}
	}
	var called []string
	for _, t := range s.Tasks {
		each(t.Name, t.Rereads)
		for _, step := range t.Steps {
			called = append(called, step.Text())
		}
	}
	for _, p := range s.Procedures {
		// A task that calls the procedure may have opened the transaction, and has been judged above.
		each(p.Name, slices.DeleteFunc(p.Rereads, func(r lineage.Reread) bool { return slices.Contains(called, r.Second.Text()) }))
	}
}

func (s *survey) filteredChanges() {
	for _, l := range s.seen.Losses {
		s.report(s.Name(l.Stream), s.taskName(l.Task), l.Statement, "a transaction consumed %s from stream %s, and filtered %d away for good",
			grid.Count(l.Of, "changed row"), s.Name(l.Stream), l.Lost)
	}
}

func (s *survey) neverConsumed() {
	s.onlyPeeked()
	for _, t := range s.Tasks {
		for _, id := range t.Checks {
			consumed, opaque := false, false
			for _, member := range s.Tasks {
				if member.Root == t.Root {
					consumed = consumed || len(member.Consumers(id)) > 0
					if member.Opaque {
						// What it does is known only once it has run, and it may leave the work to others.
						opaque = opaque || !s.seen.Succeeded[member.Task] ||
							slices.ContainsFunc(s.seen.Steps, func(seen probe.SeenStep) bool { return slices.Contains(seen.Consumes, id) })
					}
				}
			}
			if !consumed && !opaque {
				text := ""
				if len(t.Steps) > 0 {
					text = t.Steps[0].Text()
				}
				s.report(s.Name(id), t.Name, text, "task %s checks stream %s, and nothing in its graph consumes it", t.Name, s.Name(id))
			}
		}
	}
}

// onlyPeeked finds a Go body that writes what it reads from a stream, while nothing moves the stream on.
func (s *survey) onlyPeeked() {
	var consumed []store.ID
	s.steps(func(_ string, step *lineage.Step) { consumed = append(consumed, step.Consumes...) })
	s.steps(func(owner string, step *lineage.Step) {
		for _, id := range step.Peeks {
			if len(step.Writes) > 0 && !slices.Contains(consumed, id) && s.Stream(id) != nil {
				s.report(s.Name(id), owner, "", "task %s peeks at stream %s and writes %s, and nothing consumes the stream, so each run gets the same changes",
					owner, s.Name(id), s.Name(step.Writes[0]))
			}
		}
	})
}

func (s *survey) appendOnly() {
	for _, st := range s.Streams {
		if st.Info.Mode != stream.AppendOnly || st.Properties["INSERT_ONLY"] == "TRUE" {
			continue
		}
		reported := false
		judge := func(t *lineage.Task, step *lineage.Step) {
			i := slices.IndexFunc(step.Writes, st.Follows)
			if i < 0 || !step.Rewrites || reported || silencedIn(step.Text(), s.rule) {
				return
			}
			table := step.Writes[i]
			if mayOnlyDelete(step) && (s.seesDeletes(table) || t != nil && s.clearsAway(st, t, step, table)) {
				return
			}
			name := ""
			if t != nil {
				name = t.Name
			}
			reported = true
			s.report(st.Info.Name, name, step.Text(), "rows of %s are updated or deleted, which append-only stream %s never shows", s.Name(table), st.Info.Name)
		}
		for _, t := range s.Tasks {
			for _, step := range t.Steps {
				judge(t, step)
			}
		}
		for _, seen := range s.seen.Steps {
			if seen.Task == 0 && !seen.Rewrote.Before(st.Created) {
				judge(nil, seen.Step)
			}
		}
	}
}

// mayOnlyDelete reports whether a step that rewrites rows is not known to update any.
func mayOnlyDelete(step *lineage.Step) bool {
	if step.Statement == nil {
		return !step.Updates
	}
	_, deletes := step.Statement.Stmt.(*ast.Delete)
	return deletes
}

// seesDeletes reports whether a task is there to take a table's deletes from a standard stream.
func (s *survey) seesDeletes(table store.ID) bool {
	return slices.ContainsFunc(s.Streams, func(st *lineage.Stream) bool {
		return st.Info.Mode == stream.Standard && st.Follows(table) && len(s.consumers(st)) > 0
	})
}

// clearsAway reports whether t deletes rows that have been loaded or archived, which is what an append-only stream is for.
func (s *survey) clearsAway(st *lineage.Stream, t *lineage.Task, step *lineage.Step, table store.ID) bool {
	loads := slices.ContainsFunc(s.consumers(st), func(c *lineage.Task) bool { return c.Root == t.Root })
	return loads || copiesFirst(t, step, table)
}

// copiesFirst reports whether, before step, t inserts from table into another.
func copiesFirst(t *lineage.Task, step *lineage.Step, table store.ID) bool {
	return slices.ContainsFunc(t.Steps[:slices.Index(t.Steps, step)], func(earlier *lineage.Step) bool {
		return !earlier.Rewrites && len(earlier.Writes) > 0 && slices.Contains(earlier.Names, table) && !slices.Contains(earlier.Writes, table)
	})
}

// ticksAhead is how many runs of a schedule are searched for a gap that is too long.
const ticksAhead = 64

func (s *survey) staleStreams() {
	for _, st := range s.Streams {
		if s.Orphaned(st) {
			continue
		}
		if st.Info.Stale {
			s.report(st.Info.Name, "", "", "stream %s went stale at %s", st.Info.Name, probe.Stamp(st.Info.StaleAfter))
			continue
		}
		var (
			ticks []time.Time
			last  *lineage.Task
			often bool // whether something may consume it at any time
		)
		for _, t := range s.Tasks {
			if !slices.Contains(t.Checks, st.ID) && !slices.Contains(s.consumers(st), t) {
				continue
			}
			last = t
			often = often || t.Root.Schedule.IsZero()
			at := cmp.Or(s.next(t.Root.Task).Next, t.Root.Schedule.Next(s.Tx.Now()))
			for i := 0; i < ticksAhead && !at.IsZero(); i, at = i+1, t.Root.Schedule.Next(at) {
				ticks = append(ticks, at)
			}
		}
		if often {
			continue
		}
		slices.SortFunc(ticks, time.Time.Compare)
		deadline := st.Info.StaleAfter
		for _, at := range ticks[:min(len(ticks), ticksAhead)] {
			if !at.Before(deadline) {
				text := ""
				if steps := last.Consumers(st.ID); len(steps) > 0 {
					text = steps[0].Text()
				}
				s.report(st.Info.Name, last.Name, text, "stream %s goes stale at %s, before task %s runs at %s", st.Info.Name, probe.Stamp(deadline), last.Name, probe.Stamp(at))
				break
			}
			deadline = at.Add(s.lifetime(st))
		}
	}
}

// lifetime returns how long a stream lasts after it has been consumed.
func (s *survey) lifetime(st *lineage.Stream) time.Duration {
	shortest := time.Duration(1<<63 - 1)
	for _, t := range st.Info.Tables {
		info, _ := s.Tx.Info(t)
		if st.Info.NoExtension {
			info.Retention.Extend = 0
		}
		shortest = min(shortest, max(info.Retention.Keep, info.Retention.Extend))
	}
	return shortest
}

func (s *survey) replacedSources() {
	for _, st := range s.Streams {
		if s.Orphaned(st) {
			s.report(st.Info.Name, "", "", "the source of stream %s was dropped or replaced, so the stream cannot be read", st.Info.Name)
			continue
		}
		s.steps(func(owner string, step *lineage.Step) {
			if step.Replaces != 0 && (step.Replaces == st.Source || st.Follows(step.Replaces)) && !s.recreates(owner, st) {
				s.report(st.Info.Name, owner, step.Text(), "%s drops or replaces %s, after which stream %s cannot be read", owner, s.Name(step.Replaces), st.Info.Name)
			}
		})
	}
}

// recreates reports whether a task or procedure makes a stream anew, or is the script that made it.
func (s *survey) recreates(who string, st *lineage.Stream) (found bool) {
	s.steps(func(owner string, step *lineage.Step) {
		if owner == who && step.Statement != nil {
			c, ok := step.Statement.Stmt.(*ast.Create)
			found = found || ok && c.Kind == "STREAM" && c.Name.Last() == st.Name
		}
	})
	return found || who == ""
}

func (s *survey) suspendedChildren() {
	for _, t := range s.Tasks {
		if t.Root != t && t.Root.Started && !t.Started {
			s.report(t.Name, t.Root.Name, "", "task %s is suspended while its root %s is started, so the graph runs without it", t.Name, t.Root.Name)
		}
	}
}
