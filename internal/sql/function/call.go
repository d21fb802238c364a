package function

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

var (
	null        value.Value
	nullLiteral = rel.Literal(null)
	booleanType = value.Boolean.Type()
	countType   = value.NumberType(18, 0)
)

// numberType returns the NUMBER with so many digits before and after the point, as far as 38 allow.
func numberType(whole, scale int) value.Type {
	return value.NumberType(min(max(whole+scale, 1), value.MaxPrecision), scale)
}

// A call is a function being bound.
type call struct {
	*binding
	name     string
	args     []rel.Expr
	result   value.Type // as the signature says
	nullable uint64     // the arguments whose NULL a strict body sees
	try      bool       // a bad value gives NULL

	// Of an aggregate or window function:
	syntax *ast.Call
	within []rel.SortKey
}

// A binding is shared by a call and those that it is made of.
type binding struct {
	env Env
	err error // the first
}

func newCall(env Env, name string) *call { return &call{binding: &binding{env: env}, name: name} }

// with returns a call with another name and arguments, to build part of c.
func (c *call) with(name string, args ...rel.Expr) *call {
	return &call{binding: c.binding, name: name, args: args, try: c.try}
}

func (c *call) finish(e rel.Expr) (rel.Expr, error) {
	if c.err != nil {
		return nil, c.err
	}
	return e, nil
}

// note records err if it is the first, and returns an expression to carry on with.
func (c *call) note(err error) rel.Expr {
	if c.err == nil {
		c.err = err
	}
	return nullLiteral
}

func (c *call) failCompile(code fault.Code, format string, args ...any) rel.Expr {
	return c.note(code.Errorf(format, args...))
}

func (c *call) invalid(format string, args ...any) rel.Expr {
	return c.note(fault.Compilation(format, args...))
}

func (c *call) badTypes() rel.Expr {
	types := make([]string, min(len(c.args), 20))
	for i := range types {
		types[i] = c.args[i].Type().String()
	}
	return c.failCompile(fault.InvalidArgumentTypes, "Invalid argument types for function '%s': (%s)", c.name, strings.Join(types, ", "))
}

// bind applies another function.
func (c *call) bind(name string, args ...rel.Expr) rel.Expr {
	e, err := Bind(c.env, name, args)
	if err != nil {
		return c.note(err)
	}
	return e
}

func (c *call) kind(i int) value.Kind { return c.args[i].Type().Kind }

// optional returns argument i, or NULL if it was left out.
func (c *call) optional(i int) rel.Expr {
	if i < len(c.args) {
		return c.args[i]
	}
	return nullLiteral
}

func constant(e rel.Expr) (v value.Value, known bool) {
	if c, ok := e.(*rel.Const); ok {
		return c.Value, true
	}
	return null, false
}

func varies(e rel.Expr) bool {
	_, known := constant(e)
	return !known
}

// constant returns argument i, which must be one.
func (c *call) constant(i int) value.Value {
	v, known := constant(c.args[i])
	if !known {
		c.failCompile(fault.NotConstant, "argument %d to function %s needs to be constant", i+1, c.name)
	}
	return v
}

func (c *call) word(i int) string { return strings.ToUpper(c.constant(i).Text()) }
func (c *call) count(i int) int   { return clampInt(c.constant(i)) }

// fold computes a call of constants. One that fails is left to fail if a row ever needs it.
func (c *call) fold(e rel.Expr) rel.Expr {
	made, ok := e.(*rel.Call)
	if !ok || c.err != nil || made.Volatility != rel.Immutable || slices.ContainsFunc(made.Args, varies) {
		return e
	}
	if v, err := rel.Evaluate(&rel.Exec{Settings: c.env.Settings}, e); err == nil {
		return rel.NewConst(v, e.Type())
	}
	return e
}

// operand returns a ROW or INTERVAL, which has a meaning only to the operator that takes it apart.
func operand(name, detail string, args []rel.Expr) rel.Expr {
	return &rel.Call{Name: name, Detail: detail, Args: args, Volatility: rel.Stable,
		Kernel: func(*rel.Exec, []*value.Vector, int) (*value.Vector, error) {
			if name == "ROW" {
				return nil, fault.Compilation("a list in parentheses is not a value")
			}
			return nil, fault.Unsupported("an INTERVAL other than one added to or subtracted from a date or time")
		}}
}

// asOperand returns e if it is the operand of that name, or nil.
func asOperand(e rel.Expr, name string) *rel.Call {
	if made, ok := e.(*rel.Call); ok && made.Name == name && made.Result.Kind == value.Null {
		return made
	}
	return nil
}
