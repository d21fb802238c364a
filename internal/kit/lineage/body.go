package lineage

import (
	"slices"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Body is what a task or procedure does.
type Body struct {
	Steps   []*Step
	Rereads []Reread
	Opaque  bool // it may do more than Steps
}

// Consumers returns the steps that consume a stream.
func (b *Body) Consumers(stream store.ID) []*Step {
	return slices.DeleteFunc(slices.Clone(b.Steps), func(s *Step) bool { return !slices.Contains(s.Consumes, stream) })
}

// A reader walks a body along every path.
type reader struct {
	*Body
	tx    *storage.Tx
	scope catalog.Scope
	calls []store.ID // the procedures that are being read
	path
	jumped   []path // the paths that BREAK or CONTINUE has left in the innermost loop
	returned []path // and RETURN in the innermost routine
}

// A path is the state of a run that has come some way.
type path struct {
	flow  Flow
	open  bool // in a transaction
	ended bool // it does not get here
}

// join returns a new path that stands for any of paths: what one of them consumed counts as consumed.
func join(paths ...path) path {
	all := path{ended: true}
	for _, p := range paths {
		if !p.ended {
			all.flow.merge(p.flow)
			all.open, all.ended = all.open || p.open, false
		}
	}
	return all
}

func readBody(tx *storage.Tx, scope catalog.Scope, stmt *ast.Statement) (b Body) {
	b.Opaque = stmt == nil
	if !b.Opaque {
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

// branches reads alternatives, each from the present state.
func (r *reader) branches(alternatives ...[]ast.Statement) {
	before, after := r.path, []path{}
	for _, body := range alternatives {
		r.path = join(before)
		r.list(body)
		after = append(after, r.path)
	}
	r.path = join(after...)
}

func (r *reader) loop(n *ast.Loop) {
	outer := r.jumped
	r.jumped = nil
	r.query(n.Query, nil)
	r.branches(nil, n.Body)
	r.path = join(append(r.jumped, r.path)...)
	r.jumped = outer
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
			handler := reader{Body: r.Body, tx: r.tx, scope: r.scope, calls: r.calls}
			handler.list(h.Body)
			r.ended = r.ended && handler.ended
		}
	case *ast.If:
		alternatives := [][]ast.Statement{n.Else}
		for _, arm := range n.Arms {
			alternatives = append(alternatives, arm.Body)
		}
		r.branches(alternatives...)
	case *ast.Loop:
		r.loop(n)
	case *ast.Declare:
		if n.Body != nil { // a nested procedure, which may be called from anywhere in its block
			nested := reader{Body: r.Body, tx: r.tx, scope: r.scope, calls: r.calls}
			nested.statement(&ast.Statement{Stmt: n.Body})
		}
		r.query(n.Query, n.Value)
	case *ast.Assign:
		r.query(n.Query, n.Value)
	case *ast.Jump:
		r.jumped = append(r.jumped, join(r.path))
		r.ended = true
	case *ast.Return:
		r.returned = append(r.returned, join(r.path))
		r.ended = true
	case *ast.Raise:
		r.ended = true
	case *ast.Transaction:
		r.open = n.Verb == "BEGIN"
		if n.Verb == "COMMIT" {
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
		r.routine(statements...)
	case *ast.ExecuteTask, *ast.Use:
		r.Opaque = true
	case *ast.Create, *ast.Alter, *ast.Drop, *ast.Undrop, *ast.Grant, *ast.Comment:
		if alter, ok := n.(*ast.Alter); !ok || alter.Kind != "SESSION" {
			r.flow.Commit()
			r.open = false
		}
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
	o := found[0]
	scope := r.scope
	calls := r.calls
	open := r.open
	r.calls = append(slices.Clip(calls), o.ID)
	if o.Properties["EXECUTE AS"] != "CALLER" {
		r.scope = catalog.OwnerScope(r.tx, o)
	}
	r.routine(*bodyOf(o))
	r.scope = scope
	r.calls = calls
	r.open = open
}

// routine reads statements whose RETURN ends only them.
func (r *reader) routine(statements ...ast.Statement) {
	outer := r.returned
	r.returned = nil
	r.list(statements)
	r.path = join(append(r.returned, r.path)...)
	r.returned = outer
}
