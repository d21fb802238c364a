package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/task"
)

//go:embed page.html
var pageText string

// A Page is what the caller adds to the account's own story.
type Page struct {
	Title string
	Start time.Time
	// Failures are the failed assertions of a test.
	Failures []string
	Hazards  []string
	Credits  []Table
}

// A Table is rows under a heading.
type Table struct {
	Heading string
	grid.Grid
}

type page struct {
	Page
	From, To               string
	Graph                  drawing
	Overview               *drawing // of a large graph
	FailedTasks            []taskRow
	Tables                 []sample
	Waiting                []sample // the streams that hold changes, or cannot be read
	TaskWidth, StreamWidth int      // of the longest name, in letters
	Axis                   []string
	Tasks                  []taskRow
	Streams                []streamRow
	Succeeded, Failed      int
	Skipped                int

	end time.Time
}

type taskRow struct {
	Name, Explanation          string
	LastFailure                string
	Marks                      []mark
	Succeeded, Failed, Skipped int
}

type mark struct {
	X, Width     float64
	State, Title string
}

type streamRow struct {
	Name, Path, Now string
	Peak            int
}

// laneWidth is the width of a timeline, in its own units.
const laneWidth = 1000

// HTML writes one page that needs no other file and runs no script. p must have been counting backlogs.
func HTML(w io.Writer, p *probe.Probe, given Page) error {
	history, err := p.Engine.Tasks.History(task.Filter{NoLimit: true})
	if err != nil {
		return err
	}
	pg := page{Page: given, end: p.Engine.Store.Now()}
	if week := pg.end.AddDate(0, 0, -7); week.After(pg.Start) {
		pg.Start = week // as far as task history goes
	}
	pg.From = probe.Stamp(pg.Start)
	pg.To = probe.Stamp(pg.end)
	layout := "15:04:05"
	if pg.end.Sub(pg.Start) >= 24*time.Hour {
		layout = "Jan 2 15:04"
	}
	for i := range time.Duration(5) {
		pg.Axis = append(pg.Axis, pg.Start.Add(pg.end.Sub(pg.Start)*i/4).UTC().Format(layout))
	}
	runs := map[task.Task][]task.Record{}
	for _, r := range slices.Backward(history) {
		runs[r.Definition.Task] = append(runs[r.Definition.Task], r)
	}
	p.Inspect(func(pl *lineage.Pipeline, _ probe.Seen) {
		g := GraphOf(pl, false)
		at := func(id store.ID) int { return slices.IndexFunc(g.nodes, func(n node) bool { return n.id == id }) }
		for _, t := range pl.Tasks {
			row := pg.taskRow(runs[t.Task])
			i := at(store.ID(t.Task))
			row.Name = g.nodes[i].label()
			row.Explanation = p.ExplainIn(pl, t)
			pg.Tasks = append(pg.Tasks, row)
			pg.TaskWidth = max(pg.TaskWidth, runewidth.StringWidth(row.Name))
			if row.Failed > 0 {
				g.nodes[i].failed = true
				pg.FailedTasks = append(pg.FailedTasks, row)
			}
			pg.Succeeded += row.Succeeded
			pg.Failed += row.Failed
			pg.Skipped += row.Skipped
		}
		for _, s := range pl.Streams {
			row := pg.streamRow(p.Backlog(s.ID))
			row.Name = g.nodes[at(s.ID)].name
			row.Now = "stale"
			waiting := changesOf(pl, s, row.Name)
			if waiting.Problem == "" {
				row.Now = fmt.Sprint(waiting.Count)
				row.Peak = max(row.Peak, waiting.Count)
			}
			if waiting.Count > 0 || waiting.Problem != "" {
				pg.Waiting = append(pg.Waiting, waiting)
			}
			pg.Streams = append(pg.Streams, row)
			pg.StreamWidth = max(pg.StreamWidth, runewidth.StringWidth(row.Name))
		}
		for _, n := range g.nodes {
			if o := catalog.Get(pl.Tx, n.id); o.Kind == catalog.Table || o.Kind == catalog.DynamicTable {
				pg.Tables = append(pg.Tables, rowsOf(pl, o, n.name))
			}
		}
		pg.Graph = g.layout()
		if overview := g.overview(); len(g.nodes) > largeGraph && len(overview.nodes) < len(g.nodes) {
			drawn := overview.layout()
			pg.Overview = &drawn
		}
	})
	return template.Must(template.New("").Funcs(template.FuncMap{"count": grid.Count}).Parse(pageText)).Execute(w, pg)
}

func (pg *page) x(t time.Time) float64 {
	share := float64(t.Sub(pg.Start)) / float64(max(pg.end.Sub(pg.Start), 1))
	return float64(int(min(max(share, 0), 1) * (laneWidth - 4)))
}

// taskRow draws the runs of a task, oldest first. Those that would overlap become one mark.
func (pg *page) taskRow(runs []task.Record) (row taskRow) {
	last := map[string]int{}
	for _, r := range runs {
		state := "ok"
		from := r.Started
		to := r.Completed
		switch r.State {
		case task.Scheduled:
			continue
		case task.Executing:
			state, to = "running", pg.end
		case task.Succeeded:
			row.Succeeded++
		case task.Skipped:
			state = "skipped"
			row.Skipped++
		default:
			state = "failed"
			row.Failed++
		}
		if from.IsZero() {
			from = r.Scheduled
		}
		m := mark{pg.x(from), max(pg.x(to)-pg.x(from), 4), state, probe.Stamp(from) + " " + r.State.String()}
		if state == "failed" {
			m.Title += fmt.Sprint(": ", r.Err)
			row.LastFailure = m.Title
		}
		if i, ok := last[state]; ok && m.X < row.Marks[i].X+row.Marks[i].Width {
			row.Marks[i].Width = max(row.Marks[i].Width, m.X+m.Width-row.Marks[i].X)
			continue
		}
		last[state] = len(row.Marks)
		row.Marks = append(row.Marks, m)
	}
	layers := []string{"skipped", "ok", "running", "failed"}
	slices.SortStableFunc(row.Marks, func(a, b mark) int { return slices.Index(layers, a.State) - slices.Index(layers, b.State) })
	return row
}

// streamRow draws a backlog as steps, 20 units high at its peak.
func (pg *page) streamRow(samples []probe.Sample) (row streamRow) {
	for _, s := range samples {
		row.Peak = max(row.Peak, s.Changes)
	}
	var path strings.Builder
	path.WriteString("M0 21")
	for _, s := range samples {
		fmt.Fprintf(&path, "H%gV%.1f", pg.x(s.At), 21-20*float64(s.Changes)/float64(max(row.Peak, 1)))
	}
	row.Path = fmt.Sprintf("%sH%dV21Z", &path, laneWidth)
	return row
}
