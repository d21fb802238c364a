package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/task"
)

// Explain says what a task last did, what holds it back, and when it runs next.
func (p *Probe) Explain(id task.Task) (text string) {
	p.Inspect(func(pl *lineage.Pipeline, _ Seen) {
		if t := pl.Task(id); t != nil {
			text = p.ExplainIn(pl, t)
		}
	})
	return text
}

const (
	tasksExplained = 6
	storyLines     = 12
)

// Diagnose returns what to print under a failed assertion about an object: the tasks
// that feed it (or any tasks, if none is known to), and the end of the story.
func (p *Probe) Diagnose(objects ...store.ID) string {
	var parts []string
	p.Inspect(func(pl *lineage.Pipeline, _ Seen) {
		tasks := feeding(pl, objects)
		if tasks == nil {
			tasks = pl.Tasks
		}
		for _, t := range tasks[:min(len(tasks), tasksExplained)] {
			parts = append(parts, p.ExplainIn(pl, t))
		}
		if len(tasks) > tasksExplained {
			parts = append(parts, "and "+grid.Count(len(tasks)-tasksExplained, "more task"))
		}
	})
	if lines := p.Timeline(storyLines); lines != nil {
		parts = append(parts, "timeline, up to "+Stamp(p.Engine.Store.Now())+":\n  "+strings.Join(lines, "\n  "))
	}
	return strings.Join(parts, "\n")
}

// feeding returns the tasks that are, write or consume the objects, then those that feed these, and so on.
func feeding(pl *lineage.Pipeline, objects []store.ID) (tasks []*lineage.Task) {
	objects = slices.Clone(objects)
	more := func(ids ...store.ID) {
		for _, id := range ids {
			if !slices.Contains(objects, id) {
				objects = append(objects, id)
			}
		}
	}
	for i := 0; i < len(objects); i++ {
		id := objects[i]
		if s := pl.Stream(id); s != nil {
			for _, table := range s.Info.Tables {
				more(store.ID(table))
			}
		}
		for _, t := range pl.Tasks {
			touches := func(s *lineage.Step) bool {
				return slices.Contains(s.Writes, id) || slices.Contains(s.Consumes, id)
			}
			if !slices.Contains(tasks, t) && (store.ID(t.Task) == id || slices.ContainsFunc(t.Steps, touches)) {
				tasks = append(tasks, t)
				for _, s := range t.Steps {
					more(s.Reads...)
				}
			}
		}
	}
	return tasks
}

// ExplainIn is [Probe.Explain] inside [Probe.Inspect].
func (p *Probe) ExplainIn(pl *lineage.Pipeline, t *lineage.Task) string {
	lines := []string{"task " + t.Name + ":"}
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }

	history, _ := p.Engine.Tasks.History(task.Filter{Task: t.Task, NoLimit: true}) // the filter is valid
	i := slices.IndexFunc(history, func(r task.Record) bool { return r.State != task.Scheduled && r.State != task.Skipped })
	switch {
	case i < 0:
		say("it has not run in the last seven days")
	case history[i].State == task.Executing:
		say("it has been running since %s", Stamp(history[i].Started))
	case history[i].Err != nil:
		say("its last run, at %s, ended %s: %v", Stamp(history[i].Scheduled), history[i].State, history[i].Err)
	default:
		say("its last run, at %s, succeeded", Stamp(history[i].Scheduled))
	}
	if misses := p.Engine.Tasks.Missed(t.Task); len(misses) > 0 && (i < 0 || misses[0].At.After(history[i].Scheduled)) {
		say("it did not run at %s: %s", Stamp(misses[0].At), because(misses[0]))
		if cause := pl.Task(misses[0].Cause.Task); cause != nil && cause != t && misses[0].Reason == task.ConditionFalse {
			for _, id := range cause.Checks {
				say("%s", streamState(pl, id))
			}
		}
	}
	if !t.Started {
		say("it %s", suspension(t))
	}
	if t.Root != t && !t.Root.Started {
		say("its root %s %s", t.Root.Name, suspension(t.Root))
	}
	if err := exec.Authorize(pl.Tx, t.Definition); err != nil {
		say("a grant is missing: %v", err)
	}
	streams := slices.Clone(t.Checks)
	for _, s := range t.Steps {
		streams = append(streams, s.Consumes...)
	}
	slices.Sort(streams)
	for _, id := range slices.Compact(streams) {
		say("%s", streamState(pl, id))
	}
	switch next := p.Engine.Tasks.Status(t.Root.Task).Next; {
	case t.Root.Schedule.IsZero() && !t.Root.IsTriggered():
		say("its graph has no schedule and no trigger, so only EXECUTE TASK runs it")
	case !t.Started || !t.Root.Started:
	case next.IsZero():
		say("it waits for its graph's trigger")
	case t.Root.IsTriggered():
		say("its graph's trigger is next checked at %s", Stamp(next))
	default:
		say("its next run is due at %s", Stamp(next))
	}
	return strings.Join(lines, "\n  ")
}

func because(m task.Miss) string {
	who := "its predecessor " + m.Cause.Name
	if m.Cause.Task == m.Definition.Task {
		who = "it"
	}
	switch m.Reason {
	case task.ConditionFalse:
		condition := ""
		if _, when := exec.TaskSQL(m.Cause); when != nil {
			condition = ": " + Brief(when.Text)
		}
		return who + " had a false condition" + condition
	case task.StillRunning:
		return "the last run of its graph had not ended"
	case task.TaskSuspended:
		return who + " was suspended"
	case task.TaskCancelled:
		return who + " was cancelled"
	}
	return fmt.Sprintf("%s failed: %v", who, m.Err)
}

func suspension(t *lineage.Task) string {
	switch t.SuspendReason {
	case "":
		return "was never resumed: ALTER TASK " + t.Name + " RESUME"
	case task.SuspendedDueToErrors:
		return "was suspended at " + Stamp(t.Suspended) + ", after too many failures in a row"
	}
	return fmt.Sprintf("was suspended at %s (%s)", Stamp(t.Suspended), t.SuspendReason)
}

func streamState(pl *lineage.Pipeline, id store.ID) string {
	s := pl.Stream(id)
	if s == nil {
		return "a stream that it read has been dropped"
	}
	switch n, err := pl.Pending(s); {
	case pl.Orphaned(s):
		return "stream " + pl.Name(id) + " is stale: its source was dropped or replaced"
	case s.Info.Stale:
		return "stream " + pl.Name(id) + " is stale since " + Stamp(s.Info.StaleAfter)
	case err != nil:
		return fmt.Sprintf("stream %s cannot be read: %v", pl.Name(id), err)
	case n == 0:
		return "stream " + pl.Name(id) + " is empty"
	default:
		return "stream " + pl.Name(id) + " holds " + grid.Count(n, "change")
	}
}
