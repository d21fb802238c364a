package exec

import (
	"context"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/querylog"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/script"
)

// This file runs the statements that hold others: blocks, chains of ->> and EXECUTE IMMEDIATE.

// MaxNesting is how deep calls, blocks and EXECUTE IMMEDIATE may nest.
const MaxNesting = 100

// nest runs a statement that runs others.
func (s *Session) nest(fn func() (*Result, error)) (*Result, error) {
	if s.nested >= MaxNesting {
		return nil, fault.New(fault.ErrLimit, "procedures and EXECUTE IMMEDIATE nest more than %d deep", MaxNesting)
	}
	s.nested++
	defer func() { s.nested-- }()
	return fn()
}

// scriptHost runs a script's SQL in a session.
type scriptHost struct{ *Session }

func (h scriptHost) Statement(ctx context.Context, stmt *ast.Statement, frame plan.Frame) (*script.Rows, error) {
	r, err := h.Execute(ctx, stmt, frame)
	if err != nil {
		return nil, err
	}
	return &script.Rows{Columns: r.Columns, Batches: r.Batches, Affected: r.Affected, IsDML: r.IsDML || r.IsLoad, QueryID: r.QueryID}, nil
}

func (h scriptHost) Bind(ctx context.Context, frame plan.Frame, use func(*plan.Binder) error) error {
	st := h.newStatement(ctx, frame, &querylog.Query{})
	_, err := st.read(func() (*Result, error) { return nil, use(st.binder) })
	return err
}

func (st *statement) block(b *ast.Block) (*Result, error) {
	return st.session.asCall(st.ctx, func() (*Result, error) {
		if b.Flow {
			return st.flow(b.Body)
		}
		out, err := script.Run(st.ctx, scriptHost{st.session}, b, nil)
		switch {
		case err != nil:
			return nil, err
		case out.Table != nil:
			return &Result{Columns: out.Table.Columns, Batches: out.Table.Batches}, nil
		}
		return result.Single("anonymous block", out.Value.Value, out.Value.Type()), nil
	})
}

// flow runs a chain of ->>, and returns the result of its last statement.
func (st *statement) flow(chain []ast.Statement) (*Result, error) {
	var earlier querylog.Trail
	frame := st.frame
	frame.Binds = func(b *ast.Bind) (rel.Expr, error) {
		if back, ok := strings.CutPrefix(b.Name, "$"); ok {
			n, err := strconv.ParseInt(back, 10, 64)
			return rel.Literal(value.NewText(earlier.ID(-n))), err
		}
		if st.frame.Binds == nil {
			return nil, plan.UnsetBind(b)
		}
		return st.frame.Binds(b)
	}
	var last *Result
	for i := range chain {
		q := st.session.beginQuery(&chain[i])
		answer, err := st.session.execute(st.ctx, &chain[i], frame, q)
		if err != nil {
			return nil, err
		}
		earlier = earlier.Add(q)
		last = answer
	}
	return last, nil
}

func (st *statement) executeImmediate(e *ast.ExecuteImmediate) (*Result, error) {
	var values []rel.Expr
	_, err := st.read(func() (*Result, error) {
		for _, written := range append([]ast.Expr{e.SQL}, e.Using...) {
			bound, err := st.binder.AcquireExpr(written)
			if err != nil {
				return nil, err
			}
			v, err := rel.Evaluate(st.binder.Exec(), bound)
			values = append(values, rel.NewConst(v, bound.Type()))
			if err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	text := values[0].(*rel.Const).Value
	if text.Kind() != value.Text {
		return nil, fault.Compilation("EXECUTE IMMEDIATE needs a string, not %s", text)
	}
	answer, err := st.session.RunOne(st.ctx, text.Text(), values[1:])
	return answer, inBody("", err)
}

// RunOne runs a statement that another has put together, with values for its question marks.
func (s *Session) RunOne(ctx context.Context, text string, values []rel.Expr) (*Result, error) {
	statements, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if len(statements) != 1 {
		return nil, fault.MultipleStatements.Errorf("Multiple SQL statements in a single API call are not supported, nor none; the text has %d.", len(statements))
	}
	return s.nest(func() (*Result, error) {
		return s.Execute(ctx, &statements[0], plan.Frame{Binds: func(b *ast.Bind) (rel.Expr, error) {
			if b.Index < 1 || b.Index > len(values) {
				return nil, plan.UnsetBind(b)
			}
			return values[b.Index-1], nil
		}})
	})
}
