package exec

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
)

// A Frame is what a statement can use of its caller: see the fields of the same names in [plan.Binder].
type Frame struct {
	Binds func(*ast.Bind) (rel.Expr, error)
	Names func(parts []string) rel.Expr
}

// A statement is one statement while it runs. Its Binder is set inside read, write and define.
type statement struct {
	*Session
	*plan.Binder
	ctx   context.Context
	text  string
	frame Frame
	query *query
	// answer is the result of an ALTER that has more to say than that it succeeded.
	answer *Result
}

// Execute runs one statement.
func (s *Session) Execute(ctx context.Context, stmt *ast.Statement, frame Frame) (result *Result, err error) {
	if ctx.Value(sessionKey{}) != s {
		ctx = context.WithValue(ctx, sessionKey{}, s)
	}
	st := &statement{Session: s, ctx: ctx, text: stmt.Text, frame: frame, query: s.startQuery(stmt.Text)}
	defer func() {
		if r := recover(); r != nil {
			err = fault.New(fault.ErrInternal, "internal error: %v\n%s", r, debug.Stack())
		}
		if err != nil {
			result, err = nil, plan.At(stmt, err)
			s.aborted = s.aborted || s.tx != nil && s.param("TRANSACTION_ABORT_ON_ERROR") == "TRUE"
		}
		s.endQuery(st.query, result, err)
	}()
	return st.dispatch(stmt.Stmt)
}

// on adapts a handler of one kind of statement to read, write or define.
func on[T any](handler func(T) (*Result, error), node T) func() (*Result, error) {
	return func() (*Result, error) { return handler(node) }
}

func (st *statement) dispatch(node ast.Stmt) (*Result, error) {
	switch n := node.(type) {
	case *ast.Query:
		return st.read(on(st.selectRows, n))
	case *ast.Insert, *ast.MultiInsert, *ast.Update, *ast.Delete, *ast.Merge:
		return st.write(on(st.change, node))
	case *ast.Truncate:
		return st.write(on(st.truncate, n))
	case *ast.Transaction:
		return st.control(n)

	case *ast.Create:
		return st.define(on(st.create, n))
	case *ast.Alter:
		if n.Kind == "SESSION" {
			return st.alterSession(n)
		}
		return st.define(on(st.alter, n))
	case *ast.Drop:
		return st.define(on(st.drop, n))
	case *ast.Undrop:
		return st.define(on(st.undrop, n))
	case *ast.Comment:
		return st.define(on(st.comment, n))
	case *ast.Show:
		return st.read(on(st.show, n))
	case *ast.Describe:
		return st.read(on(st.describe, n))

	case *ast.Use:
		return st.read(on(st.use, n))
	case *ast.Set:
		return st.read(on(st.set, n))
	case *ast.Unset:
		return st.unset(n)

	case *ast.ExecuteTask:
		return st.executeTask(n)
	case *ast.CallProcedure:
		return st.call(n)
	}
	return nil, fault.Unsupported("the %s statement", strings.ToUpper(strings.TrimPrefix(fmt.Sprintf("%T", node), "*ast.")))
}

// call runs CALL. The SYSTEM$ functions can be called as if they were procedures.
func (st *statement) call(c *ast.CallProcedure) (*Result, error) {
	if len(c.Name.Parts) != 1 || !strings.HasPrefix(c.Name.Last(), "SYSTEM$") {
		return nil, fault.Unsupported("stored procedures")
	}
	item := ast.Item{Alias: c.Name.Last(), Expr: &ast.Call{Pos: c.Pos, Name: c.Name.Last(), Args: c.Args, ArgNames: c.ArgNames}}
	return st.read(on(st.selectRows, &ast.Query{Body: &ast.Select{Items: []ast.Item{item}}}))
}
