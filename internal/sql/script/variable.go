package script

import (
	"errors"

	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/value"
	"github.com/firnlib/firn/storage"
)

// A scope holds what a block declares: each a *variable, *record, *resultSet, *cursor or *ast.Declare of an exception.
type scope struct {
	outer *scope
	names map[string]any
	// handlers are those of the block, while its body runs.
	handlers []ast.Handler
}

type (
	variable  struct{ *rel.Const }
	resultSet struct{ rows *Rows }
	// A record is the row of a FOR loop.
	record struct {
		columns []storage.Column
		values  []value.Value
	}
)

func (s *scope) declare(name string, thing any) {
	if s.names == nil {
		s.names = map[string]any{}
	}
	s.names[name] = thing
}

func (s *scope) lookup(name string) any {
	for ; s != nil; s = s.outer {
		if thing, ok := s.names[name]; ok {
			return thing
		}
	}
	return nil
}

// A mistake is an error that Snowflake finds when it compiles a script, so that no handler sees it.
type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

func find[T any](s *scope, name, what string) (T, error) {
	thing, ok := s.lookup(name).(T)
	if !ok {
		return thing, mistake{fault.New(fault.ErrNotFound, "SQL compilation error: invalid identifier '%s': no %s has that name", name, what).Code(904, "42000")}
	}
	return thing, nil
}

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
	last, handled := in.last, &fault.Error{}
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
		v, t = value.NewInt(last.Affected), storage.Int
	case "SQLFOUND", "SQLNOTFOUND":
		v, t = value.NewBool(last.Affected > 0 == (name == "SQLFOUND")), storage.Boolean
	case "ACTIVITY_COUNT":
		v, t, known = value.NewInt(last.Affected), storage.Int, in.last != nil
		for i := 0; i < len(last.Batches) && !last.IsDML; i++ {
			v = value.NewInt(v.Int() + int64(last.Batches[i].Len))
		}
	case "SQLID":
		v, known = value.NewText(last.QueryID), in.last != nil
	case "SQLCODE":
		v, t, known = value.NewInt(int64(handled.Number)), storage.Int, in.handling != nil
	case "SQLERRM":
		v, known = value.NewText(handled.Message), in.handling != nil
	case "SQLSTATE":
		v, known = value.NewText(handled.SQLState), in.handling != nil
	default:
		return nil
	}
	if !known {
		v = value.Value{}
	}
	return rel.NewConst(v, t)
}

// evaluate returns the value of e, cast to t unless that is nil.
func (in *interpreter) evaluate(e ast.Expr, t *value.Type) (result *rel.Const, err error) {
	err = in.host.Bind(in.ctx, in.frame(nil), func(b *plan.Binder) error {
		bound, err := b.Expr(e)
		if err != nil && !hasSubquery(e) && errors.Is(err, fault.ErrNotFound) {
			return mistake{err}
		}
		if err == nil {
			result, err = convert(b, bound, t)
		}
		return err
	})
	return result, err
}

func hasSubquery(e ast.Expr) (found bool) {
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
		if e, err = function.Cast(b.Env(), e, *t); err != nil {
			return nil, err
		}
	}
	v, err := rel.Evaluate(b.Exec(), e)
	return rel.NewConst(v, e.Type()), err
}

func (in *interpreter) test(e ast.Expr) (bool, error) {
	v, err := in.evaluate(e, &storage.Boolean)
	return err == nil && v.Value.Bool(), err
}

func (in *interpreter) declare(d *ast.Declare) (err error) {
	if _, taken := in.scope.names[d.Name]; taken {
		return mistake{plan.Errorf("Variable with name '%s' declared twice.", d.Name).Code(92212, "P0000")}
	}
	var thing any
	switch d.Kind {
	case "EXCEPTION":
		if thing = d; d.Code != 0 && (d.Code > -20000 || d.Code < -20999) {
			err = mistake{plan.Errorf("Invalid error code '%d'. Must be between -20999 and -20000.", d.Code)}
		}
	case "CURSOR":
		thing = &cursor{query: d.Query, over: nameOf(d.Value)}
	case "RESULTSET":
		set := &resultSet{}
		if thing = set; d.Query != nil {
			set.rows, err = in.sql(d.Query, nil)
		}
	default:
		thing, err = in.newVariable(d)
	}
	if err == nil {
		in.scope.declare(d.Name, thing)
	}
	return err
}

func (in *interpreter) newVariable(d *ast.Declare) (v *variable, err error) {
	v = &variable{rel.Literal(value.Value{})}
	if d.Value != nil {
		v.Const, err = in.evaluate(d.Value, nil)
	} else if d.Query != nil {
		v.Const, err = in.firstValue(d.Query)
	}
	if err != nil {
		return nil, err
	}
	return v, in.host.Bind(in.ctx, plan.Frame{}, func(b *plan.Binder) error {
		t := inferred(v.Type(), d.Value)
		if d.Type.Name != "" {
			t, err = b.Type(d.Type)
		} else if t.Kind == value.Null {
			err = mistake{plan.Errorf("variable '%s' cannot have its type inferred from initializer", d.Name).Code(92228, "P0000")}
		}
		if err == nil {
			v.Const, err = convert(b, v.Const, &t)
		}
		return err
	})
}

// inferred returns the roomy type that a variable takes from its first value. A literal with a fraction makes a FLOAT.
func inferred(t value.Type, from ast.Expr) value.Type {
	if _, literal := from.(*ast.Literal); t.Kind == value.Number && t.Scale > 0 && literal {
		return storage.Float
	}
	if t.Kind == value.Number {
		return value.NumberType(value.MaxPrecision, t.Scale)
	}
	return t.Kind.Type()
}

// firstValue returns what a statement such as CALL gives as a value.
func (in *interpreter) firstValue(stmt *ast.Statement) (*rel.Const, error) {
	rows, err := in.sql(stmt, nil)
	if err != nil {
		return nil, err
	}
	return rel.NewConst(append((&cursor{rows: rows}).next(), value.Value{})[0], rows.Columns[0].Type), nil
}

func (in *interpreter) assign(a *ast.Assign) (err error) {
	if set, ok := in.scope.lookup(a.Name).(*resultSet); ok {
		if a.Query != nil {
			set.rows, err = in.sql(a.Query, nil)
		} else {
			set.rows, err = in.resultSet(nameOf(a.Value))
		}
		return err
	}
	if _, err := find[*variable](in.scope, a.Name, "variable"); err != nil {
		return err
	}
	var v *rel.Const
	if a.Value != nil {
		v, err = in.evaluate(a.Value, nil)
	} else {
		v, err = in.firstValue(a.Query)
	}
	if err != nil {
		return err
	}
	return in.store([]string{a.Name}, []storage.Column{{Type: v.Type()}}, []value.Value{v.Value})
}

// store puts a row in variables, each cast to its type. A nil row is NULLs.
func (in *interpreter) store(names []string, columns []storage.Column, row []value.Value) error {
	if len(names) != len(columns) {
		return plan.Errorf("INTO has %d variable(s) for %d column(s)", len(names), len(columns))
	}
	if row == nil {
		row = make([]value.Value, len(names))
	}
	return in.host.Bind(in.ctx, plan.Frame{}, func(b *plan.Binder) error {
		for i, name := range names {
			v, err := find[*variable](in.scope, name, "variable")
			if err != nil {
				return err
			}
			t := v.Type()
			converted, err := convert(b, rel.NewConst(row[i], columns[i].Type), &t)
			if err != nil {
				return err
			}
			v.Const = converted
		}
		return nil
	})
}

func (in *interpreter) resultSet(name string) (*Rows, error) {
	set, err := find[*resultSet](in.scope, name, "RESULTSET")
	if err != nil {
		return nil, err
	}
	if set.rows == nil {
		return nil, fault.Invalid("RESULTSET '%s' has no query.", name)
	}
	return set.rows, nil
}
