package exec

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/billing"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
)

// A statement is one statement while it runs. Its Binder is set inside read, write and define.
type statement struct {
	*Session
	*plan.Binder
	ctx   context.Context
	text  string
	frame plan.Frame
	query *query
	job   billing.Job
	// answer is the result of an ALTER that has more to say than that it succeeded.
	answer *Result
	inside func(*plan.Binder) // of an [Observer]
}

// Execute runs one statement.
func (s *Session) Execute(ctx context.Context, stmt *ast.Statement, frame plan.Frame) (result *Result, err error) {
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
		st.job.End()
		s.endQuery(st.query, result, err)
	}()
	if o := s.engine.observer; o != nil {
		return st.observed(o, stmt)
	}
	return st.dispatch(stmt.Stmt)
}

// on adapts a handler of one kind of statement to read, write or define.
func on[T any](handler func(T) (*Result, error), node T) func() (*Result, error) {
	return func() (*Result, error) { return handler(node) }
}

func (st *statement) dispatch(node ast.Stmt) (*Result, error) {
	switch n := node.(type) {
	case *ast.Query:
		return st.read(on(st.answerQuery, n))
	case *ast.Insert, *ast.MultiInsert, *ast.Update, *ast.Delete, *ast.Merge:
		return st.write(on(st.change, node))
	case *ast.Truncate:
		return st.write(on(st.truncate, n))
	case *ast.Load:
		return st.write(on(st.load, n))
	case *ast.Unload:
		return st.write(on(st.unload, n))
	case *ast.Files:
		return st.read(on(st.files, n))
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
	case *ast.Grant:
		return st.define(on(st.grant, n))
	case *ast.Show:
		return st.read(on(st.show, n))
	case *ast.Describe:
		return st.read(on(st.describe, n))

	case *ast.Use:
		if st.confined {
			return nil, errConfined("USE")
		}
		return st.read(on(st.use, n))
	case *ast.Set:
		return st.read(on(st.set, n))
	case *ast.Unset:
		return st.unset(n)

	case *ast.ExecuteTask:
		return st.executeTask(n)
	case *ast.CallProcedure:
		return st.call(n)
	case *ast.Block:
		return st.block(n)
	case *ast.ExecuteImmediate:
		return st.executeImmediate(n)
	}
	return nil, fault.Unsupported("the %s statement", strings.ToUpper(strings.TrimPrefix(fmt.Sprintf("%T", node), "*ast.")))
}
