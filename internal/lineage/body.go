package lineage

import (
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/storage"
)

// A Body is what a task or procedure does.
type Body struct {
	Steps   []*Step
	Rereads []Reread
	Opaque  bool // it may do more than Steps
}

// Consumers returns the steps that consume a stream.
func (b *Body) Consumers(stream storage.ID) []*Step {
	return slices.DeleteFunc(slices.Clone(b.Steps), func(s *Step) bool { return !slices.Contains(s.Consumes, stream) })
}

// A Reread is a read of a stream that an earlier transaction of the same run has emptied.
type Reread struct {
	Stream        storage.ID
	First, Second *Step
}

// A Flow follows the streams that one run consumes. The zero Flow is the start of a run.
type Flow struct {
	held, spent map[storage.ID]*Step // by the open transaction, and by those before it
	written     []storage.ID         // by the open transaction
}

// Do takes the next step, and returns the streams that it reads too late.
func (f *Flow) Do(tx *storage.Tx, s *Step, inTransaction bool) (late []Reread) {
	if f.held == nil {
		f.held, f.spent = map[storage.ID]*Step{}, map[storage.ID]*Step{}
	}
	for id, first := range f.spent {
		// The same statement again is a loop that drains the stream.
		if slices.Contains(s.Consumes, id) && first.Text() != s.Text() {
			late = append(late, Reread{id, first, s})
		}
	}
	for _, id := range s.Consumes {
		f.held[id] = s
	}
	// A write to its table refills a stream, even in the transaction that consumes it.
	for _, id := range s.Writes {
		if !slices.Contains(f.written, id) {
			f.written = append(slices.Clip(f.written), id)
		}
	}
	refilled := func(id storage.ID, _ *Step) bool {
		o := catalog.Live(tx, id)
		if o == nil {
			return true
		}
		info, _ := o.Stream().Info(tx)
		return slices.ContainsFunc(f.written, (&Stream{o, info}).Follows)
	}
	maps.DeleteFunc(f.held, refilled)
	maps.DeleteFunc(f.spent, refilled)
	if !inTransaction {
		f.Commit()
	}
	return late
}

// Commit ends the open transaction.
func (f *Flow) Commit() {
	maps.Copy(f.spent, f.held)
	f.Rollback()
}

// Rollback gives up the open transaction.
func (f *Flow) Rollback() {
	clear(f.held)
	f.written = nil
}

// A reader walks a body along every path.
type reader struct {
	*Body
	tx    *storage.Tx
	scope catalog.Scope
	calls []storage.ID // the procedures that are being read

	flow        Flow
	open, ended bool
}

func readBody(tx *storage.Tx, scope catalog.Scope, stmt *ast.Statement) (b Body) {
	if b.Opaque = stmt == nil; !b.Opaque {
		(&reader{Body: &b, tx: tx, scope: scope}).statement(stmt)
	}
	return b
}

func bodyOf(procedure *catalog.Object) *ast.Statement {
	if r := procedure.Spec.(*exec.Routine); r.Language == "SQL" {
		if block, err := parse.Block(r.Text); err == nil {
			return &ast.Statement{Stmt: block}
		}
	}
	return nil
}

func (r *reader) list(statements []ast.Statement) {
	for i := range statements {
		r.statement(&statements[i])
	}
}

// branches reads alternatives, each from the present state. What any of them consumed then counts as consumed.
func (r *reader) branches(alternatives ...[]ast.Statement) {
	before := *r
	for _, body := range alternatives {
		branch := before
		branch.flow = Flow{maps.Clone(before.flow.held), maps.Clone(before.flow.spent), before.flow.written}
		if branch.list(body); !branch.ended && branch.flow.held != nil {
			for id, s := range r.flow.spent {
				branch.flow.spent[id] = s
			}
			maps.Copy(branch.flow.held, r.flow.held)
			r.flow = branch.flow
		}
		r.open = r.open || branch.open && !branch.ended
	}
}

func (r *reader) statement(stmt *ast.Statement) {
	switch n := stmt.Stmt.(type) {
	case *ast.Block:
		for _, d := range n.Declare {
			r.statement(&ast.Statement{Stmt: d})
		}
		r.list(n.Body)
		for _, h := range n.Handlers {
			// There is no telling how far the block got.
			(&reader{Body: r.Body, tx: r.tx, scope: r.scope, calls: r.calls}).list(h.Body)
		}
	case *ast.If:
		alternatives := [][]ast.Statement{n.Else}
		for _, arm := range n.Arms {
			alternatives = append(alternatives, arm.Body)
		}
		r.branches(alternatives...)
	case *ast.Loop:
		r.query(n.Query, nil)
		r.branches(n.Body)
	case *ast.Declare:
		r.query(n.Query, n.Value)
	case *ast.Assign:
		r.query(n.Query, n.Value)
	case *ast.Return, *ast.Raise, *ast.Jump:
		r.ended = true
	case *ast.Transaction:
		if r.open = n.Verb == "BEGIN"; n.Verb == "COMMIT" {
			r.flow.Commit()
		} else if !r.open {
			r.flow.Rollback()
		}
	case *ast.CallProcedure:
		r.call(n)
	case *ast.ExecuteImmediate:
		var statements []ast.Statement
		if literal, ok := n.SQL.(*ast.Literal); ok {
			statements, _ = parse.Script(literal.Text)
		}
		r.Opaque = r.Opaque || statements == nil
		r.list(statements)
	case *ast.ExecuteTask, *ast.Use:
		r.Opaque = true
	case *ast.Create, *ast.Alter, *ast.Drop:
		r.flow.Commit()
		r.open = false
		r.step(stmt)
	default:
		r.step(stmt)
	}
}

func (r *reader) query(stmt *ast.Statement, value ast.Expr) {
	if stmt != nil {
		r.statement(stmt)
	} else if value != nil {
		r.step(&ast.Statement{Stmt: &ast.Return{Value: value}})
	}
}

func (r *reader) step(stmt *ast.Statement) {
	for name := range ast.Find[ast.Name](stmt) {
		if _, fixed := name.Dynamic.(*ast.Literal); name.Dynamic != nil && !fixed {
			r.Opaque = true
		}
	}
	s := Describe(r.tx, r.scope, stmt)
	r.Steps = append(r.Steps, s)
	r.Rereads = append(r.Rereads, r.flow.Do(r.tx, s, r.open)...)
}

// maxSteps bounds the inlining of procedures that each call others many times.
const maxSteps = 10_000

func (r *reader) call(c *ast.CallProcedure) {
	if len(c.Name.Parts) == 1 && exec.IsSystemFunction(c.Name.Last()) {
		return
	}
	var found []*catalog.Object
	if c.Name.Parts != nil {
		if schema, err := r.scope.Parent(r.tx, catalog.Procedure, c.Name.Parts); err == nil {
			found = slices.Collect(catalog.Overloads(r.tx, schema.ID, catalog.Procedure, c.Name.Last()))
		}
	}
	if len(found) != 1 || slices.Contains(r.calls, found[0].ID) || bodyOf(found[0]) == nil || len(r.Steps) > maxSteps {
		r.Opaque = true
		return
	}
	o, scope, calls, open := found[0], r.scope, r.calls, r.open
	if r.calls = append(slices.Clip(calls), o.ID); o.Properties["EXECUTE AS"] != "CALLER" {
		r.scope = catalog.OwnerScope(r.tx, o)
	}
	r.statement(bodyOf(o))
	r.scope, r.calls, r.open, r.ended = scope, calls, open, false
}
