package function_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
)

// What each function returns is tested by the cases in internal/test/testdata/cases/functions.

func TestNamesAreUnique(t *testing.T) {
	seen := map[string]bool{}
	for _, family := range function.Families() {
		for _, name := range family.Functions {
			assert.False(t, seen[name], name)
			assert.NotEqual(t, function.Unknown, function.ClassOf(name), name)
			seen[name] = true
		}
	}
}

func TestNotFound(t *testing.T) {
	require.ErrorIs(t, function.NotFound("ST_AREA"), fault.ErrUnsupported)
	assert.ErrorContains(t, function.NotFound("COALESCY"), "Did you mean COALESCE?")
}

func awkwardValues(t *testing.T) []value.Value {
	values := []value.Value{
		{}, value.NewBool(true), value.NewBinary("\xff\x00"), value.JSONNull, value.NewArray(), value.NewArray(value.Value{}, value.NewInt(1)),
		value.NewFloat(math.NaN()), value.NewFloat(math.Inf(-1)), value.NewFloat(0.5), value.NewFloat(1e300), value.NewInt(math.MinInt64),
		value.NewDate(time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)), value.NewTime(time.Time{}), value.NewTimestamp(value.TimestampTZ, time.Time{}),
	}
	for _, text := range []string{"", "é", "day", "ns", "week", "UTC", "(a)|%", `\9`, "1", "S9,990.0EE", "0X", "TM", "e"} {
		values = append(values, value.NewText(text))
	}
	for _, text := range []string{"0", "1", "2", "-1", "0.5", "-1e37", "1e-37", "99999999999999999999999999999999999999"} {
		n, err := value.ParseNumber(text)
		require.NoError(t, err)
		values = append(values, n)
	}
	document, err := value.ParseJSON(`{"a": [1, {"b": null}]}`, value.JSONOptions{})
	require.NoError(t, err)
	return append(values, document, document.Unwrap(), document.Field("a"))
}

// Whatever the arguments, a function fails cleanly or returns a column of the type that it promised.
func TestEveryFunctionKeepsItsContract(t *testing.T) {
	names := []string{
		"+", "-", "*", "/", "%", "||", "=", "<", "AND", "NOT", "IN", "BETWEEN", "CASE", "CASE OF", "IS NULL", "IS DISTINCT FROM", "LIKE ANY",
	}
	for _, family := range function.Families() {
		names = append(names, family.Functions...)
	}
	values, random := awkwardValues(t), rand.New(rand.NewPCG(1, 2))
	for _, name := range names {
		for range 1500 {
			batch, shown := &rel.Batch{Len: 2}, make([]value.Value, random.IntN(4)+random.IntN(2)*random.IntN(5))
			args := make([]rel.Expr, len(shown))
			for i := range args {
				v := values[random.IntN(len(values))]
				if shown[i], args[i] = v, rel.Literal(v); random.IntN(3) == 0 {
					column := rel.NewColumn("C", v.Type())
					args[i], batch = column, batch.With([]*rel.Column{column}, []*value.Vector{value.VectorOf(v.Type(), v, value.Value{})})
				}
			}
			func() {
				defer func() {
					if r := recover(); r != nil {
						t.Fatalf("%s%v: %v", name, shown, r)
					}
				}()
				exercise(name, args, batch)
			}()
		}
	}
}

// exercise runs a call if it binds, and panics if a result is not of the call's type.
func exercise(name string, args []rel.Expr, b *rel.Batch) {
	env, x := function.Env{}, &rel.Exec{}
	check := func(got, want value.Type) {
		if got.Kind != value.Null && !got.Alike(want) || want.Check() != nil {
			panic("returned " + got.String() + " for " + want.String())
		}
	}
	switch function.ClassOf(name) {
	case function.Scalar:
		if e, err := function.Bind(env, name, args); err == nil {
			if v, err := e.Eval(x, b); err == nil {
				check(v.Type(), e.Type())
				check(v.Get(1).Type(), e.Type())
			}
		}
	case function.Aggregate:
		if a, err := function.BindAggregate(env, &ast.Call{Name: name}, args, nil); err == nil {
			state := a.New(x)
			state.Grow(2)
			if vectors, err := rel.EvalAll(x, a.Args, b); err == nil && state.Add([]int32{0, 0}, vectors) == nil {
				for group := range 2 {
					if v, err := state.Value(group); err == nil {
						check(v.Type(), a.Result)
					}
				}
			}
		}
	}
}
