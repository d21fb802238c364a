package probe

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/task"
)

// activity orders writes and graph runs, to tell whether a graph has run since its input changed.
type activity struct {
	serial      int
	writes      map[write]int           // the serial of the last write
	writers     map[store.ID]Writer     // the last run that wrote each
	settled     map[task.Task]int       // by root, the serial at the start of its last run, unless that failed
	finished    map[task.Task]time.Time // by root, when a task of its graph last ended
	arrival     time.Time               // when the last file that was put will have been taken up
	lastFailure failedStatement
}

// A write is a table, view or stage, and the root of the graph that changed it or zero.
type write struct {
	object store.ID
	root   task.Task
}

// anyFile stands, as an object, for the files that come from outside the tasks.
const anyFile store.ID = 0

type failedStatement struct {
	attempt
	statement string
}

func (a *activity) clone() activity {
	return activity{serial: a.serial, writes: maps.Clone(a.writes), writers: maps.Clone(a.writers),
		settled: maps.Clone(a.settled), finished: maps.Clone(a.finished), arrival: a.arrival}
}

func (a *activity) wrote(r *run, object store.ID) {
	w := write{object: object}
	if r != nil {
		w.root = r.root
	}
	a.serial++
	a.writes[w] = a.serial
	if r != nil {
		a.writers[object] = Writer{Run: r.title, Serial: a.serial}
	}
}

// A Writer is a run of a task that wrote something.
type Writer struct {
	Run    string
	Serial int // of the write
}

// Serial returns a number that grows with each write to a table, view or stage.
func (p *Probe) Serial() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.serial
}

// LastWriter returns the last run that wrote any of objects, or the zero Writer.
func (p *Probe) LastWriter(objects []store.ID) (last Writer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range objects {
		if p.writers[id].Serial > last.Serial {
			last = p.writers[id]
		}
	}
	return last
}

// altered returns what a step changes for those who read it, without writing a row of a table.
// A task's own definitions do not count, or two graphs that make their scratch tables would never rest.
func altered(r *run, step *lineage.Step, b *plan.Binder) (objects []store.ID) {
	if r != nil {
		if _, unloads := step.Statement.Stmt.(*ast.Unload); unloads {
			return step.Writes
		}
		return nil
	}
	var names []ast.Name
	switch n := step.Statement.Stmt.(type) {
	case *ast.Unload:
		return []store.ID{anyFile}
	case *ast.Files:
		if n.Verb == "PUT" {
			return []store.ID{anyFile}
		}
	case *ast.Create:
		names = append(names, n.Name)
	case *ast.Undrop:
		names = append(names, n.Name)
	case *ast.Alter:
		for _, action := range n.Actions {
			if strings.HasPrefix(action.Verb, "SWAP") || strings.HasPrefix(action.Verb, "RENAME") {
				names = append(append(names, n.Name), action.Names...)
			}
		}
	}
	for _, name := range names {
		if o := lineage.Find(b.Tx, b.Scope, name); o != nil {
			objects = append(objects, o.ID)
		}
	}
	return objects
}

func (a *activity) ended(r task.Record) {
	a.finished[cmp.Or(r.Group.Root, r.Definition.Task)] = r.Completed
	switch root := r.Group.Root; {
	case r.State == task.Skipped && r.Definition.IsRoot():
		a.settled[r.Definition.Task] = a.serial
	case r.State != task.Succeeded && r.State != task.Skipped:
		delete(a.settled, root)
	}
}

// Expect keeps [Probe.RunUntilIdle] going until a file that is announced after delay has been
// taken up by the pipes, and the tasks that read files have run.
func (p *Probe) Expect(delay time.Duration) {
	at := p.Engine.Store.Now().Add(delay + pipe.Latency)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wrote(nil, anyFile)
	if at.After(p.arrival) {
		p.arrival = at
	}
}
