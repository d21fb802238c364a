// Package script interprets Snowflake Scripting: blocks, variables, loops,
// cursors and exceptions. SQL statements and expressions go to its [Host].
package script

import (
	"context"
	"errors"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// MaxIterations is how many times the loops of one block or call may go round, together.
const MaxIterations = 2_000_000

// A Host runs the SQL in a script.
type Host interface {
	Statement(ctx context.Context, stmt *ast.Statement, frame plan.Frame) (*Rows, error)
	// Bind calls use with a binder for one expression of the script.
	Bind(ctx context.Context, frame plan.Frame, use func(*plan.Binder) error) error
}

// Rows are the result of a statement.
type Rows struct {
	Columns  []storage.Column
	Batches  []store.Columns
	Affected int64
	IsDML    bool
	QueryID  string
}

// An Outcome is what a script returned: a table, or else a value, which is NULL without RETURN.
type Outcome struct {
	Value *rel.Const
	Table *Rows
	// Args are the script's arguments as it left them.
	Args map[string]*rel.Const
}

type interpreter struct {
	ctx   context.Context
	host  Host
	scope *scope
	// last is the result of the last SQL statement, and handling the exception whose handler is running.
	last       *Rows
	handling   *exception
	iterations int
	depth      int         // of calls of nested procedures
	jobs       []*childJob // that have not been awaited, oldest first
}

// Run runs block with args as its outermost variables.
func Run(ctx context.Context, host Host, block *ast.Block, args map[string]*rel.Const) (Outcome, error) {
	in := &interpreter{ctx: ctx, host: host, scope: &scope{}}
	for name, arg := range args {
		in.scope.declare(name, &variable{arg})
	}
	out, err := in.routine(block)
	var raised *exception
	if errors.As(err, &raised) {
		return Outcome{}, raised.uncaught()
	}
	out.Args = map[string]*rel.Const{}
	for name := range args {
		out.Args[name] = in.scope.names[name].(*variable).Const
	}
	return out, err
}

// routine runs a block that no RETURN, BREAK or CONTINUE can leave.
func (in *interpreter) routine(block *ast.Block) (Outcome, error) {
	var (
		returned *returning
		jumped   *jumping
	)
	err := in.block(block)
	switch {
	case errors.As(err, &returned):
		return returned.Outcome, nil
	case errors.As(err, &jumped):
		return Outcome{}, plan.At(jumped, fault.Compilation("%s", jumped))
	}
	return Outcome{Value: null}, err
}

var null = rel.NewConst(value.Value{}, storage.Text)

// returning and jumping unwind the statements around a RETURN, BREAK or CONTINUE.
type (
	returning struct{ Outcome }
	jumping   struct{ *ast.Jump }
)

func (*returning) Error() string { return "RETURN" }
func (*jumping) Error() string   { return "BREAK or CONTINUE is outside its loop" }

// inScope runs fn with a scope of its own.
func (in *interpreter) inScope(fn func() error) error {
	in.scope = &scope{outer: in.scope}
	defer func() { in.scope = in.scope.outer }()
	return fn()
}

func (in *interpreter) block(b *ast.Block) error {
	err := in.inScope(func() error {
		for _, d := range b.Declare {
			if err := raise(expressionError, d, in.declare(d)); err != nil {
				return err
			}
		}
		return in.guarded(b)
	})
	var jump *jumping
	if b.Label != "" && errors.As(err, &jump) && jump.Label == b.Label && !jump.Continue {
		return nil
	}
	return err
}

// statements runs a branch or a loop's body, in a scope of its own.
func (in *interpreter) statements(body []ast.Statement) error {
	return in.inScope(func() error { return in.run(body) })
}

func (in *interpreter) run(body []ast.Statement) (err error) {
	for i := 0; i < len(body) && err == nil; i++ {
		err = in.resume(in.statement(&body[i]))
	}
	return err
}

func (in *interpreter) statement(stmt *ast.Statement) (err error) {
	if stmt.Async {
		_, err = in.startJob(stmt)
		return err
	}
	switch s := stmt.Stmt.(type) {
	case *ast.Nothing:
	case *ast.Await:
		err = in.await(s)
	case *ast.Block:
		if s.Flow {
			_, err = in.sql(stmt, nil)
		} else {
			err = in.block(s)
		}
	case *ast.Declare:
		err = in.declare(s)
	case *ast.Assign:
		err = in.assign(s)
	case *ast.If:
		err = in.branch(s)
	case *ast.Loop:
		err = in.loop(s)
	case *ast.Jump:
		err = &jumping{s}
	case *ast.Return:
		err = in.leave(s)
	case *ast.Raise:
		err = in.raiseNamed(s)
	case *ast.Cursor:
		err = in.moveCursor(s)
	case *ast.SelectInto:
		err = in.into(&ast.Statement{Pos: stmt.Pos, Stmt: s.Query, Text: stmt.Text}, s.Into)
	case *ast.CallProcedure:
		if s.Into != "" {
			return in.into(stmt, []string{s.Into})
		}
		_, err = in.sql(stmt, nil)
	default:
		_, err = in.sql(stmt, nil)
	}
	return raise(expressionError, stmt, err)
}

// sql runs a SQL statement, with using as the values of its question marks.
func (in *interpreter) sql(stmt *ast.Statement, using []rel.Expr) (*Rows, error) {
	if call, ok := stmt.Stmt.(*ast.CallProcedure); ok && call.With == nil && len(call.Name.Parts) == 1 {
		if nested, ok := in.scope.lookup(call.Name.Last()).(*procedure); ok {
			return in.call(nested, call)
		}
	}
	frame := in.frame(using)
	if _, dynamic := stmt.Stmt.(*ast.ExecuteImmediate); !dynamic {
		frame.Names = nil // in SQL, a variable needs its colon
	}
	rows, err := in.host.Statement(in.ctx, stmt, frame)
	if err != nil {
		return nil, raise(statementError, stmt, err)
	}
	in.last = rows
	return rows, nil
}

// into puts the only row of a statement in variables. With no row they are NULL.
func (in *interpreter) into(stmt *ast.Statement, names []string) error {
	rows, err := in.sql(stmt, nil)
	if err != nil {
		return err
	}
	c := &cursor{rows: rows}
	row := c.next()
	if c.next() != nil {
		return raise(statementError, stmt, fault.SelectIntoRowCount.Errorf("A SELECT INTO statement expects exactly 1 returned row, but got more."))
	}
	return raise(statementError, stmt, in.store(names, rows.Columns, row))
}

func (in *interpreter) branch(s *ast.If) error {
	var subject []rel.Expr
	if s.Operand != nil {
		v, err := in.evaluate(s.Operand, nil)
		if err != nil {
			return err
		}
		subject = append(subject, v)
	}
	for _, arm := range s.Arms {
		test := arm.When
		if subject != nil {
			test = &ast.Call{Pos: s.Pos, Name: "=", Args: []ast.Expr{&ast.Bind{Pos: s.Pos, Index: 1}, arm.When}}
		}
		if holds, err := in.test(test, subject...); err != nil {
			return err
		} else if holds {
			return in.statements(arm.Body)
		}
	}
	return in.statements(s.Else)
}

func (in *interpreter) leave(s *ast.Return) (err error) {
	out := &returning{Outcome{Value: null}}
	switch call, _ := s.Value.(*ast.Call); {
	case s.Table && call != nil && call.Name == "RESULTSET_FROM_CURSOR" && len(call.Args) == 1:
		out.Table, err = in.rowsOf(nameOf(call.Args[0]))
	case s.Table:
		out.Table, err = in.resultSet(nameOf(s.Value))
	case s.Value != nil:
		out.Value, err = in.evaluate(s.Value, nil)
	}
	if err != nil {
		return err
	}
	return out
}

func nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Column:
		return e.String()
	case *ast.Bind:
		return e.Name
	}
	return ""
}
