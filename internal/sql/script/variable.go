package script

import (
	"maps"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

// A scope holds what a block declares: each a *variable, *record, *resultSet, *cursor, *procedure or *ast.Declare of an exception.
type scope struct {
	outer *scope
	names map[string]any
	// handlers are those of the block, and declared is what names held before its body began.
	handlers []ast.Handler
	declared map[string]any
	isCall   bool // it holds the arguments of a nested procedure
}

type (
	variable  struct{ *rel.Const }
	resultSet struct {
		rows *Rows
		job  *childJob // until it is awaited
	}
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

// A compileError is an error that Snowflake finds when it compiles a script, so that no handler sees it.
type compileError struct{ error }

func (m compileError) Unwrap() error { return m.error }

func find[T any](s *scope, name, what string) (T, error) {
	thing, ok := s.lookup(name).(T)
	if !ok {
		return thing, compileError{fault.InvalidIdentifier.Errorf("invalid identifier '%s': no %s has that name", name, what)}
	}
	return thing, nil
}

func (in *interpreter) declare(d *ast.Declare) (err error) {
	if _, taken := in.scope.names[d.Name]; taken {
		return compileError{fault.VariableDeclaredTwice.Errorf("Variable with name '%s' declared twice.", d.Name)}
	}
	var thing any
	switch d.Kind {
	case "EXCEPTION":
		thing = d
		if d.Code != 0 && (d.Code > -20000 || d.Code < -20999) {
			err = compileError{fault.Compilation("Invalid error code '%d'. Must be between -20999 and -20000.", d.Code)}
		}
	case "CURSOR":
		thing = &cursor{query: d.Query, over: nameOf(d.Value)}
	case "RESULTSET":
		set := &resultSet{}
		thing = set
		if d.Query != nil {
			err = in.fill(set, d.Query)
		}
	case "PROCEDURE":
		thing = &procedure{Declare: d, home: in.scope, visible: maps.Clone(in.scope.names)}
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
		} else if t.Kind == value.Null || in.isField(d.Value) {
			err = compileError{fault.UntypedVariable.Errorf("variable '%s' cannot have its type inferred from initializer", d.Name)}
		}
		if err == nil {
			v.Const, err = convert(b, v.Const, &t)
		}
		return err
	})
}

// isField reports whether e is a field of a loop's row, whose type Snowflake does not know when it compiles.
func (in *interpreter) isField(e ast.Expr) bool {
	column, ok := e.(*ast.Column)
	if ok && len(column.Parts) == 2 {
		_, ok = in.scope.lookup(column.Parts[0]).(*record)
		return ok
	}
	return false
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
	if stmt.Async {
		return nil, compileError{fault.Compilation("an asynchronous child job can fill only a RESULTSET")}
	}
	rows, err := in.sql(stmt, nil)
	if err != nil {
		return nil, err
	}
	return rel.NewConst(append((&cursor{rows: rows}).next(), value.Value{})[0], rows.Columns[0].Type), nil
}

func (in *interpreter) assign(a *ast.Assign) (err error) {
	if set, ok := in.scope.lookup(a.Name).(*resultSet); ok {
		if a.Query != nil {
			return in.fill(set, a.Query)
		}
		set.rows, err = in.resultSet(nameOf(a.Value))
		set.job = nil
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
	return in.set(a.Name, v)
}

func (in *interpreter) set(name string, v *rel.Const) error {
	return in.store([]string{name}, []storage.Column{{Type: v.Type()}}, []value.Value{v.Value})
}

// store puts a row in variables, each cast to its type. A nil row is NULLs.
func (in *interpreter) store(names []string, columns []storage.Column, row []value.Value) error {
	if len(names) != len(columns) {
		return fault.Compilation("INTO has %d variable(s) for %d column(s)", len(names), len(columns))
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
	if set.job != nil && set.job.awaited {
		*set = resultSet{rows: set.job.rows}
	}
	if set.job != nil {
		return nil, fault.Invalid("RESULTSET '%s' is filled by an asynchronous child job, and cannot be read before AWAIT.", name)
	}
	if set.rows == nil {
		return nil, fault.Invalid("RESULTSET '%s' has no query.", name)
	}
	return set.rows, nil
}
