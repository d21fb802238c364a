package probe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// Seen is what has been seen to happen, each thing once. A Task of zero stands for the test or script itself.
type Seen struct {
	Steps     []SeenStep
	Rereads   []SeenReread
	Losses    []Loss
	Succeeded map[task.Task]bool

	index map[stepKey]int
}

// A SeenStep is a step that ran.
type SeenStep struct {
	*lineage.Step
	Task    task.Task
	Rewrote time.Time // when it last updated or deleted a row
}

// matters reports whether a step outside any task says something about the pipeline, as a test's inserts do not.
func (s SeenStep) matters() bool {
	if s.Consumes != nil || !s.Rewrote.IsZero() {
		return true
	}
	if s.Statement == nil {
		return false
	}
	_, copies := s.Statement.Stmt.(*ast.Load)
	empties := !s.Rewrites && !s.OnlyInserts()
	return copies || empties
}

// A SeenReread is a reread in a run.
type SeenReread struct {
	lineage.Reread
	Task task.Task
}

type stepKey struct {
	task task.Task
	text string
}

func (s Seen) clone() Seen {
	return Seen{slices.Clone(s.Steps), slices.Clone(s.Rereads), slices.Clone(s.Losses), maps.Clone(s.Succeeded), maps.Clone(s.index)}
}

func (s *Seen) add(step SeenStep) {
	if step.Task == 0 && !step.matters() {
		return
	}
	key := stepKey{step.Task, fmt.Sprint(step.Text(), step.Consumes, step.Peeks, step.Writes, step.Rewrites, step.Updates)}
	if i, known := s.index[key]; known {
		if !step.Rewrote.IsZero() {
			s.Steps[i] = step
		}
		return
	}
	if s.index == nil {
		s.index = map[stepKey]int{}
	}
	s.index[key] = len(s.Steps)
	s.Steps = append(s.Steps, step)
}

// A run is a task's body while it runs. Only its own goroutine changes it.
type run struct {
	*task.Run
	root   task.Task
	flow   lineage.Flow
	title  string     // its task and time, for messages
	peeked []store.ID // the streams that Go code has read without consuming them
	failed string     // the innermost statement that failed last
}

func (r *run) id() task.Task {
	if r == nil {
		return 0
	}
	return r.Definition().Task
}

func (r *run) who() string {
	if r == nil {
		return "(no task)"
	}
	return r.Definition().BareName()
}

type attempt struct {
	task   task.Task
	group  task.Group
	number int
}

func attemptOf(r task.Record) attempt { return attempt{r.Definition.Task, r.Group, r.Attempt} }

// running returns the run whose body is the caller, or nil.
func (p *Probe) running(ctx context.Context) *run {
	r := private.Of(p.Engine.Tasks).Running(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.runs[r]
}

type observer struct{ *Probe }

func (p observer) Run(r *task.Run, body func(*task.Run) error) (err error) {
	key := attemptOf(r.Record())
	own := &run{Run: r, root: key.group.Root}
	own.title = fmt.Sprintf("task %s, run at %s", r.Definition().Name, Stamp(r.Record().Scheduled))
	p.mu.Lock()
	p.runs[r] = own
	if own.root == key.task {
		p.settled[own.root] = p.serial
	}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.runs, r)
		if err != nil {
			p.lastFailure = failedStatement{key, own.failed}
		}
	}()
	if err := p.injectFault(own, Point{Kind: AtRun}); err != nil {
		return err
	}
	return body(r)
}

func (p observer) Ended(r task.Record) {
	failed := r.State == task.Failed || r.State == task.FailedAndAutoSuspended
	if failed || r.State == task.Cancelled {
		p.Note("%s %s: %s", r.Definition.BareName(), r.State, Brief(fmt.Sprint(r.Err)))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	key := attemptOf(r)
	p.ended(r)
	switch {
	case r.State == task.Succeeded:
		if p.seen.Succeeded == nil {
			p.seen.Succeeded = map[task.Task]bool{}
		}
		p.seen.Succeeded[key.task] = true
	case failed && !p.excused(r) && !p.injected[key]:
		f := Failure{Record: r}
		if p.lastFailure.attempt == key {
			f.Statement = p.lastFailure.statement
		}
		if !slices.ContainsFunc(p.failures, func(known Failure) bool { return known.Definition.Task == key.task }) {
			p.failures = append(p.failures, f)
		}
	}
	delete(p.injected, key)
}

func (p observer) Statement(ctx context.Context, stmt *ast.Statement, do func(func(*plan.Binder)) (*exec.Result, error)) (result *exec.Result, err error) {
	r := p.running(ctx)
	switch n := stmt.Stmt.(type) {
	case *ast.Block, *ast.CallProcedure, *ast.ExecuteImmediate:
		result, err = do(nil)
		if err != nil && r != nil {
			r.failed = cmp.Or(r.failed, stmt.Text)
		}
		return result, err
	case *ast.Transaction:
		result, err = do(nil)
		if r != nil && n.Verb != "BEGIN" {
			r.flow.Rollback() // a commit has already emptied it
		}
		return result, err
	}
	var step *lineage.Step
	err = p.injectFault(r, Point{Kind: AtStatement, Text: stmt.Text})
	if err == nil {
		result, err = do(func(b *plan.Binder) { step = p.recordStep(r, stmt, b) })
	}
	if err != nil && r != nil {
		r.failed = stmt.Text
	}
	if err != nil || step == nil {
		return result, err
	}
	seen := SeenStep{Step: step, Task: r.id()}
	if step.Rewrites && rewrote(result) {
		seen.Rewrote = p.Engine.Store.Now()
	}
	p.mu.Lock()
	p.seen.add(seen)
	p.mu.Unlock()
	if result.IsDML {
		p.Note("%s %s: %s", r.who(), grid.Count(int(result.Affected), "row"), Brief(stmt.Text))
	}
	return result, nil
}

// rewrote reports whether DML's counts include an update or a delete.
func rewrote(r *exec.Result) bool {
	for i, c := range r.Columns {
		if r.IsDML && !strings.Contains(c.Name, "inserted") && r.Batches[0].Vectors[i].Int(0) > 0 {
			return true
		}
	}
	return false
}

// recordStep notes a statement that has done its work and is not yet committed.
func (p *Probe) recordStep(r *run, stmt *ast.Statement, b *plan.Binder) *lineage.Step {
	if insert, ok := stmt.Stmt.(*ast.Insert); ok && r == nil && len(b.Named) == 0 && !insert.Overwrite {
		return &lineage.Step{Statement: stmt} // a test's rows, which may be many, and touch no stream
	}
	step := lineage.Describe(b.Tx, b.Scope, stmt)
	step.Consumes = nil
	for _, o := range b.Named {
		if !slices.Contains(step.Reads, o.ID) {
			step.Reads = append(step.Reads, o.ID)
		}
		if o.Kind == catalog.Stream && b.Streams == plan.ConsumeStreams && !slices.Contains(step.Consumes, o.ID) {
			step.Consumes = append(step.Consumes, o.ID)
		}
	}
	p.trackFilters(r, step, b)
	changed := altered(r, step, b)
	var late []lineage.Reread
	if r != nil {
		late = r.flow.Do(b.Tx, step, true)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range changed {
		p.wrote(r, id)
	}
	for _, one := range late {
		if !slices.ContainsFunc(p.seen.Rereads, func(known SeenReread) bool { return known.Task == r.id() && known.Stream == one.Stream }) {
			p.seen.Rereads = append(p.seen.Rereads, SeenReread{one, r.id()})
		}
	}
	return step
}

func (p *Probe) goStatement(tx *store.Tx) error {
	// SQL labels its transactions with a query id, and has been asked already.
	inGo := tx.Label == "" || strings.HasPrefix(tx.Label, "task ")
	if r := p.running(tx.Context()); r != nil && inGo && !exec.InStatement(tx.Context()) {
		return p.injectFault(r, Point{Kind: AtStatement})
	}
	return nil
}

// ownLabel marks the transactions in which the probe itself reads streams.
const ownLabel = "probe"

func (p *Probe) goPeek(tx *store.Tx, stream store.Bookmark) {
	r := p.running(tx.Context())
	if r == nil || tx.Label == ownLabel || exec.InStatement(tx.Context()) {
		return
	}
	if !slices.Contains(r.peeked, store.ID(stream)) {
		r.peeked = append(r.peeked, store.ID(stream))
	}
}

func (p *Probe) commit(inner *store.Tx, written []storage.Table, moved []store.Bookmark) error {
	tx := (*storage.Tx)(inner)
	r := p.running(tx.Context())
	if r != nil && p.options.Interleave != 0 {
		// On Snowflake a write takes time, so another can start before it commits.
		private.Of(p.Engine.Store).Clock().Yield(tx.Context())
	}
	if err := p.injectFault(r, Point{Kind: AtCommit}); err != nil {
		return err
	}
	inGo := !exec.InStatement(tx.Context())
	var updated []storage.Table // SQL says itself whether it updates
	if inGo {
		updated = slices.DeleteFunc(slices.Clone(written), func(t storage.Table) bool { return inner.Tally(t).Updated == 0 })
	}
	tx.OnCommit(func() {
		if r != nil {
			r.flow.Commit()
		}
		if inGo {
			p.goCommitted(r, private.Of(tx).Committed(), written, updated, moved)
		}
		p.mu.Lock()
		for _, t := range written {
			p.wrote(r, store.ID(t))
		}
		p.mu.Unlock()
		if p.options.Backlog {
			p.sample(written, moved)
		}
	})
	return nil
}

// goCommitted notes a transaction of Go code, a pipe or a refresh as one step.
func (p *Probe) goCommitted(r *run, version storage.Version, written, updated []storage.Table, moved []store.Bookmark) {
	tx := p.Engine.Store.Begin(context.Background())
	defer tx.Rollback()
	whole := SeenStep{Step: &lineage.Step{}, Task: r.id()}
	var steps []SeenStep
	for _, b := range moved {
		if id := store.ID(b); catalog.Live(tx, id) != nil && !slices.Contains(whole.Consumes, id) {
			whole.Consumes = append(whole.Consumes, id)
		}
	}
	whole.Names, whole.Reads = whole.Consumes, whole.Consumes
	if r != nil {
		whole.Peeks = slices.Clip(r.peeked)
	}
	var names []string
	for _, t := range written {
		o := catalog.Live(tx, store.ID(t))
		if o == nil {
			continue
		}
		whole.Writes = append(whole.Writes, o.ID)
		names = append(names, o.Name)
		if info, _ := tx.Info(t); info.Tracked {
			if w, err := private.Of(tx).Window(t, version-1, version); err == nil && w.After().Len() > 0 {
				if gone, _ := w.Net(); len(gone) > 0 {
					step := &lineage.Step{Writes: []store.ID{o.ID}, Rewrites: true, Updates: slices.Contains(updated, t)}
					steps = append(steps, SeenStep{step, r.id(), tx.Now()})
				}
			}
		}
	}
	if names != nil && (r != nil || private.Of(p.Engine.Store).Clock().Process(context.Background()) != nil) {
		p.Note("%s wrote %s", r.who(), strings.Join(names, ", "))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range append(steps, whole) {
		p.seen.add(s)
	}
}
