package function

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var conditionalFunctions = []entry{
	operator("CASE", "any, any...", func(c *call) rel.Expr { return c.choose(c.args...) }),
	operator("CASE OF", "any, any, any...", matching("=")),
	custom("DECODE", "any, any, any...", matching("EQUAL_NULL")),
	custom("IFF", "condition, any, any", func(c *call) rel.Expr { return c.choose(c.args...) }),
	custom("NVL2", "any, any, any", func(c *call) rel.Expr { return c.choose(c.bind("IS NULL", c.args[0]), c.args[2], c.args[1]) }),
	custom("COALESCE", "any, any...", (*call).coalesce),
	custom("IFNULL NVL", "any, any", (*call).coalesce),
	custom("ZEROIFNULL", "numeric", func(c *call) rel.Expr { return c.bind("COALESCE", c.args[0], rel.Literal(integer(0))) }),
	custom("NULLIF", "any, any", nullIfEqual),
	custom("NULLIFZERO", "numeric", func(c *call) rel.Expr { return c.bind("NULLIF", c.args[0], rel.Literal(integer(0))) }),
	custom("GREATEST", "any...", func(c *call) rel.Expr { return c.strict(c.unify(c.args), extreme(1)) }),
	custom("LEAST", "any...", func(c *call) rel.Expr { return c.strict(c.unify(c.args), extreme(-1)) }),
	custom("GREATEST_IGNORE_NULLS", "any...", func(c *call) rel.Expr { return c.lenient(c.unify(c.args), extreme(1)) }),
	custom("LEAST_IGNORE_NULLS", "any...", func(c *call) rel.Expr { return c.lenient(c.unify(c.args), extreme(-1)) }),
	custom("BOOLAND", "int, int", onNumbers("AND")),
	custom("BOOLOR", "int, int", onNumbers("OR")),
	custom("BOOLXOR", "int, int", onNumbers("<>")),
	custom("BOOLNOT", "int", onNumbers("NOT")),
	lenient("REGR_VALX", "float, float -> float", func(r *row) value.Value { return ifPresent(r.args[0], r.args[1]) }),
	lenient("REGR_VALY", "float, float -> float", func(r *row) value.Value { return ifPresent(r.args[1], r.args[0]) }),
}

// choose takes condition, result, condition, result... and perhaps a result for the other rows.
func (c *call) choose(arms ...rel.Expr) rel.Expr {
	isResult := func(i int) bool { return i%2 == 1 || i == len(arms)-1 }
	var results []rel.Expr
	for i, arm := range arms {
		if isResult(i) {
			results = append(results, arm)
		}
	}
	t := c.unify(results)
	converted := make([]rel.Expr, len(arms))
	for i, arm := range arms {
		if isResult(i) {
			converted[i] = results[i/2]
		} else {
			converted[i] = c.implicit(arm, booleanType)
		}
	}
	return rel.Case(t, converted...)
}

// matching chooses by comparing the first argument with each candidate in turn.
func matching(equal string) func(*call) rel.Expr {
	return func(c *call) rel.Expr {
		return c.once(c.args[0], func(subject rel.Expr) rel.Expr {
			arms := slices.Clone(c.args[1:])
			for i := 0; i+1 < len(arms); i += 2 {
				arms[i] = c.bind(equal, subject, arms[i])
			}
			return c.choose(arms...)
		})
	}
}

// once lets use refer to e many times while e is computed once, so that nesting stays
// linear and a random value holds still.
func (c *call) once(e rel.Expr, use func(rel.Expr) rel.Expr) rel.Expr {
	if _, isColumn := e.(*rel.Column); isColumn || !varies(e) || asOperand(e, "ROW") != nil {
		return use(e)
	}
	held := []*rel.Column{rel.NewColumn(c.name, e.Type())}
	inner := use(held[0])
	return &rel.Call{Name: "LET", Result: inner.Type(), Args: []rel.Expr{e, inner}, Binds: held,
		Lazy: func(x *rel.Exec, args []rel.Expr, b *rel.Batch) (*value.Vector, error) {
			v, err := args[0].Eval(x, b)
			if err != nil {
				return nil, err
			}
			return args[1].Eval(x, b.With(held, []*value.Vector{v}))
		}}
}

func (c *call) coalesce() rel.Expr {
	t := c.unify(c.args)
	return &rel.Call{Name: "COALESCE", Result: t, Args: c.args, Lazy: coalesce(t)}
}

func nullIfEqual(c *call) rel.Expr {
	t := c.args[0].Type()
	if pair := c.comparable(c.args...); pair[0] == c.args[0] {
		c.args = pair
		return c.vectorized(t, func(t value.Type, args []*value.Vector, n int) (*value.Vector, error) {
			return nullIf(t, []*value.Vector{args[0], args[0], args[1]}, n)
		})
	}
	return c.once(c.args[0], func(e rel.Expr) rel.Expr {
		return c.with(c.name, slices.Insert(c.comparable(e, c.args[1]), 0, e)...).vectorized(t, nullIf)
	})
}

// extreme picks the greatest argument that is not NULL, or with a sign of -1 the least.
func extreme(sign int) body {
	return func(r *row) (best value.Value) {
		for _, v := range r.args {
			if best.IsNull() || !v.IsNull() && sign*value.CollationOf(r.result).Compare(v, best) > 0 {
				best = v
			}
		}
		return best
	}
}

// onNumbers applies a logical operator to numbers, which are true unless they round to zero.
func onNumbers(name string) func(*call) rel.Expr {
	return func(c *call) rel.Expr {
		for i, arg := range c.args {
			c.args[i] = c.cast(arg, booleanType)
		}
		return c.bind(name, c.args...)
	}
}

func ifPresent(witness, v value.Value) value.Value {
	if witness.IsNull() {
		return null
	}
	return v
}
