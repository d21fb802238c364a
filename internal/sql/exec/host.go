package exec

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

// A systemFunction is a scalar function that needs the session or the account.
type systemFunction struct {
	params   []value.Type
	optional int // how many of the last params may be left out
	result   value.Type
	// effects marks a function that must run once for each row, and that a view read from Go cannot use.
	effects bool
	// call gets an argument for each of params, NULL for those left out. b is the binder of the call's text.
	call func(s *Session, b *plan.Binder, x *rel.Exec, args []value.Value) (value.Value, error)
}

var systemFunctions = map[string]systemFunction{}

// texts returns n parameters of text.
func texts(n int) []value.Type { return slices.Repeat([]value.Type{storage.Text}, n) }

// textOf returns a value as text, which is empty for NULL.
func textOf(v value.Value) string {
	if v.IsNull() {
		return ""
	}
	return string(value.AppendText(nil, v, nil))
}

// textOrNull returns text as a value, NULL if it is empty.
func textOrNull(text string) value.Value { return cellOf(orNull(text), storage.Text) }

// Function implements [plan.Host].
func (s *Session) Function(b *plan.Binder, call *ast.Call, args []rel.Expr) (_ rel.Expr, err error) {
	f, ok := systemFunctions[call.Name]
	if e, err := s.userFunction(b, call, args); e != nil || err != nil {
		return e, err
	}
	switch {
	case len(call.Qualifier) > 1 && call.Qualifier[0] == "SNOWFLAKE":
		return nil, fault.Unsupported("the function %s.%s; register a Go function to stand in for it", strings.Join(call.Qualifier, "."), call.Name)
	case call.Qualifier != nil:
		return nil, fault.UnknownUserFunction.Errorf("Unknown user-defined function %s.%s", strings.Join(call.Qualifier, "."), call.Name)
	case !ok:
		return nil, function.NotFound(call.Name, slices.Sorted(maps.Keys(systemFunctions))...)
	case f.effects && s.engine == nil:
		return nil, errDetached(call.Name)
	case len(args) > len(f.params) || len(args) < len(f.params)-f.optional || call.ArgNames != nil:
		return nil, fault.TooFewArguments.Errorf("function %s takes %d to %d positional arguments, not %d", call.Name, len(f.params)-f.optional, len(f.params), len(args))
	}
	bound := &rel.Call{Name: call.Name, Result: f.result, Args: make([]rel.Expr, len(f.params)), Volatility: rel.Stable}
	for i, t := range f.params {
		if i >= len(args) {
			bound.Args[i] = rel.NewConst(value.Value{}, t)
		} else if bound.Args[i], err = function.Coerce(b.Env(), args[i], t); err != nil {
			return nil, err
		}
	}
	// One that reads the transaction must stay on the statement's goroutine.
	if f.effects || len(args) > 0 {
		bound.Volatility = rel.Volatile
	}
	bound.Kernel = rel.Rowwise(f.result, func(x *rel.Exec, args []value.Value) (value.Value, error) { return f.call(s, b, x, args) })
	return bound, nil
}

func errDetached(what string) error {
	return fault.Unsupported("%s in a view or default that is read from Go; query it with SQL", what)
}

// A tableFunction returns rows of the account's own, given constant arguments.
type tableFunction struct {
	params string // their names, in order
	bare   bool   // it is called without INFORMATION_SCHEMA
	rows   func(s *Session, b *plan.Binder, args arguments) (*Result, error)
}

var tableFunctions = map[string]tableFunction{}

// arguments are the values that a call gave, by the name of their parameter.
type arguments map[string]value.Value

func (a arguments) text(name string) string { return textOf(a[name]) }

// as returns an argument cast to t, or otherwise if it is NULL or was left out.
func (a arguments) as(b *plan.Binder, name string, t value.Type, otherwise value.Value) (value.Value, error) {
	if a[name].IsNull() {
		return otherwise, nil
	}
	v, err := value.Cast(a[name], t, b.Settings)
	return v, fault.In(err, "argument "+name, "", 0)
}

// time returns an argument as an instant, or zero if it was left out.
func (a arguments) time(b *plan.Binder, name string) (time.Time, error) {
	v, err := a.as(b, name, storage.TimestampLTZ, value.Value{})
	if err != nil || v.IsNull() {
		return time.Time{}, err
	}
	return v.Time(time.UTC), nil
}

// TableFunction implements [plan.Host].
func (s *Session) TableFunction(b *plan.Binder, call *ast.Call, args []rel.Expr) (r rel.Relation, err error) {
	f, ok := tableFunctions[call.Name]
	qualified := len(call.Qualifier) > 0 && call.Qualifier[len(call.Qualifier)-1] == informationSchema ||
		call.Qualifier == nil && b.Scope.Schema == informationSchema && ok && !f.bare
	switch {
	case !ok && qualified:
		return r, fault.Unsupported("the table function INFORMATION_SCHEMA.%s", call.Name)
	case !ok || f.bare == qualified:
		return s.userTableFunction(b, call, args)
	case s.engine == nil:
		return r, errDetached(call.Name)
	}
	if len(call.Qualifier) > 1 && call.Qualifier[0] != "SNOWFLAKE" {
		if _, err := b.Scope.Find(b.Tx, catalog.Database, call.Qualifier[:1]); err != nil {
			return r, err
		}
	}
	params, given := strings.Fields(f.params), arguments{}
	for i, arg := range args {
		name := ""
		if call.ArgNames != nil && call.ArgNames[i] != "" {
			name = call.ArgNames[i]
		} else if i < len(params) {
			name = params[i]
		}
		if !slices.Contains(params, name) {
			return r, fault.Compilation("invalid argument for function [%s]: unexpected argument [%s] at position %d.%s", call.Name, name, i+1, fault.Suggest(name, params))
		}
		if _, repeated := given[name]; repeated {
			return r, fault.Compilation("invalid argument for function [%s]: argument [%s] is given twice", call.Name, name)
		}
		if given[name], err = rel.Evaluate(b.Exec(), arg); err != nil {
			return r, err
		}
	}
	result, err := f.rows(s, b, given)
	if err != nil {
		return r, err
	}
	return result.relation(call.Name), nil
}

// named finds the object that a string argument names.
func named(scope catalog.Scope, tx *storage.Tx, kind catalog.Kind, text string) (*catalog.Object, error) {
	name, err := parse.Name(text)
	if err != nil {
		return nil, fault.Invalid("'%s' is not the name of a %s", text, strings.ToLower(string(kind)))
	}
	return scope.Find(tx, kind, name)
}
