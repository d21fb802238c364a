package script

import (
	"errors"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

// frame gives SQL the script's variables, and using as its question marks.
func (in *interpreter) frame(using []rel.Expr) plan.Frame {
	return plan.Frame{
		Binds: func(b *ast.Bind) (rel.Expr, error) {
			if b.Index > 0 && b.Index <= len(using) {
				return using[b.Index-1], nil
			}
			if e := in.valueOf([]string{b.Name}); e != nil {
				return e, nil
			}
			return nil, plan.UnsetBind(b)
		},
		Names: func(parts []string, inQuery bool) rel.Expr {
			if inQuery {
				return nil
			}
			return in.valueOf(parts)
		},
		Assign: in.set,
	}
}

// valueOf returns a variable, a field of a record or one of the SQL variables, or nil.
func (in *interpreter) valueOf(name []string) rel.Expr {
	switch thing := in.scope.lookup(name[0]).(type) {
	case *variable:
		if len(name) == 1 {
			return thing.Const
		}
	case *record:
		for i, c := range thing.columns {
			if len(name) == 2 && c.Name == name[1] {
				return rel.NewConst(thing.values[i], c.Type)
			}
		}
	case nil:
		if len(name) == 1 {
			return in.builtIn(name[0])
		}
	}
	return nil
}

// builtIn returns one of the SQL variables, or nil. Those about DML are NULL after any other statement.
func (in *interpreter) builtIn(name string) rel.Expr {
	last := in.last
	handled := &fault.Error{}
	if last == nil {
		last = &Rows{}
	}
	if in.handling != nil {
		handled = in.handling.cause
	}
	var v value.Value
	t, known := storage.Text, last.IsDML
	switch name {
	case "SQLROWCOUNT":
		v = value.NewInt(last.Affected)
		t = storage.Int
	case "SQLFOUND", "SQLNOTFOUND":
		v = value.NewBool(last.Affected > 0 == (name == "SQLFOUND"))
		t = storage.Boolean
	case "ACTIVITY_COUNT":
		v = value.NewInt(last.Affected)
		t = storage.Int
		known = in.last != nil
		for i := 0; i < len(last.Batches) && !last.IsDML; i++ {
			v = value.NewInt(v.Int() + int64(last.Batches[i].Len))
		}
	case "SQLID":
		v = value.NewText(last.QueryID)
		known = in.last != nil
	case "SQLCODE":
		v = value.NewInt(int64(handled.Number))
		t = storage.Int
		known = in.handling != nil
	case "SQLERRM":
		v = value.NewText(handled.Message)
		known = in.handling != nil
	case "SQLSTATE":
		v = value.NewText(handled.SQLState)
		known = in.handling != nil
	default:
		return nil
	}
	if !known {
		v = value.Value{}
	}
	return rel.NewConst(v, t)
}

// evaluate returns the value of e, cast to t unless that is nil, with using as its question marks.
func (in *interpreter) evaluate(e ast.Expr, t *value.Type, using ...rel.Expr) (result *rel.Const, err error) {
	err = in.host.Bind(in.ctx, in.frame(using), func(b *plan.Binder) error {
		bound, err := b.AcquireExpr(e)
		if err != nil && !bindsLate(e) && errors.Is(err, fault.ErrNotFound) {
			return compileError{err}
		}
		if err == nil {
			result, err = convert(b, bound, t)
		}
		return err
	})
	return result, err
}

// bindsLate reports whether e has names that Snowflake looks up only as it runs.
func bindsLate(e ast.Expr) (found bool) {
	ast.Walk(e, func(e ast.Expr) bool {
		switch e := e.(type) {
		case *ast.Subquery, *ast.Quantified:
			found = true
		case *ast.Column:
			found = found || len(e.Parts) > 1 // a record's fields are known only as it runs
		}
		return !found
	})
	return found
}

func convert(b *plan.Binder, e rel.Expr, t *value.Type) (_ *rel.Const, err error) {
	if t != nil {
		e, err = function.Cast(b.Env(), e, *t)
		if err != nil {
			return nil, err
		}
	}
	v, err := rel.Evaluate(b.Exec(), e)
	return rel.NewConst(v, e.Type()), err
}

func (in *interpreter) test(e ast.Expr, using ...rel.Expr) (bool, error) {
	v, err := in.evaluate(e, &storage.Boolean, using...)
	return err == nil && v.Value.Bool(), err
}
