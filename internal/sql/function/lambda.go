package function

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// BindLambda binds FILTER, TRANSFORM or REDUCE. args are the arguments before the
// lambda. bindBody binds the lambda's body, with the given columns as its parameters.
func BindLambda(env Env, name string, args []rel.Expr, lambda *ast.Lambda, bindBody func(params []*rel.Column) (rel.Expr, error)) (rel.Expr, error) {
	c := newCall(env, name)
	variant := value.Variant.Type()
	c.args = args
	count := map[string]int{"FILTER": 1, "TRANSFORM": 1, "REDUCE": 2}[name]
	if count == 0 || len(args) != count || len(lambda.Params) != count {
		return c.finish(c.invalid("a lambda belongs in FILTER(array, x -> ...), TRANSFORM(array, x -> ...) or REDUCE(array, first, (sofar, x) -> ...)"))
	}
	params := make([]*rel.Column, count)
	for i, param := range lambda.Params {
		t := variant
		if param.Type.Name != "" {
			var err error
			t, err = Type(env, param.Type)
			if err != nil {
				return nil, err
			}
		}
		params[i] = rel.NewColumn(param.Name, t)
	}
	body, err := bindBody(params)
	if err != nil {
		return nil, err
	}
	made := &rel.Call{Name: name, Result: value.Array.Type(), Args: []rel.Expr{c.implicit(args[0], value.Array.Type())}, Binds: params}
	switch name {
	case "FILTER":
		made.Args = append(made.Args, c.implicit(body, booleanType))
		made.Lazy = mapElements(params, true)
	case "TRANSFORM":
		made.Args = append(made.Args, body)
		made.Lazy = mapElements(params, false)
	default:
		made.Result = params[0].Type()
		made.Args = append(made.Args, c.explicit(body, made.Result), c.explicit(args[1], made.Result))
		made.Lazy = reduce(params)
	}
	return c.finish(made)
}

// apply evaluates a lambda's body for the given rows of b, with a vector for each parameter.
func apply(x *rel.Exec, body rel.Expr, b *rel.Batch, rows []int32, params []*rel.Column, vectors ...*value.Vector) (_ *value.Vector, err error) {
	for i, param := range params {
		vectors[i], err = value.CastVector(vectors[i], param.Type(), x.Settings)
		if err != nil {
			return nil, err
		}
	}
	// Only the columns that the body uses are repeated: the array itself would cost its length squared.
	used := &rel.Batch{Len: b.Len}
	rel.Uses(body, func(column *rel.Column) {
		if v := b.Vector(column); v != nil && used.Vector(column) == nil {
			used.Columns = append(used.Columns, column)
			used.Vectors = append(used.Vectors, v)
		}
	})
	if err := x.Err(); err != nil {
		return nil, err
	}
	return body.Eval(x, used.Gather(rows).With(params, vectors))
}

type lazy = func(x *rel.Exec, args []rel.Expr, b *rel.Batch) (*value.Vector, error)

func mapElements(params []*rel.Column, filter bool) lazy {
	return func(x *rel.Exec, args []rel.Expr, b *rel.Batch) (*value.Vector, error) {
		arrays, err := args[0].Eval(x, b)
		if err != nil {
			return nil, err
		}
		var parents []int32
		elements := value.NewVector(value.Variant.Type(), b.Len)
		for i := range b.Len {
			for _, v := range arrays.Get(i).Elements() {
				elements.Append(v)
				parents = append(parents, int32(i))
			}
		}
		results, err := apply(x, args[1], b, parents, params, elements)
		if err != nil {
			return nil, err
		}
		out := value.NewVector(arrays.Type(), b.Len)
		j := 0
		for i := range b.Len {
			var items []value.Value
			for ; j < len(parents) && int(parents[j]) == i; j++ {
				if !filter {
					items = append(items, results.Get(j))
				} else if results.IsTrue(j) {
					items = append(items, elements.Get(j))
				}
			}
			out.Append(ifPresent(arrays.Get(i), value.NewArray(items...)))
		}
		return out, nil
	}
}

// reduce takes one step for all the rows whose arrays are that long, then the next.
func reduce(params []*rel.Column) lazy {
	return func(x *rel.Exec, args []rel.Expr, b *rel.Batch) (*value.Vector, error) {
		inputs, err := rel.EvalAll(x, []rel.Expr{args[0], args[2]}, b)
		if err != nil {
			return nil, err
		}
		arrays := inputs[0]
		t := params[0].Type()
		sofar := make([]value.Value, b.Len)
		for i := range sofar {
			sofar[i] = ifPresent(arrays.Get(i), inputs[1].Get(i))
		}
		open := slices.DeleteFunc(rel.Sequence(b.Len), func(i int32) bool { return sofar[i].IsNull() })
		for step := 0; ; step++ {
			still := open[:0]
			before := value.NewVector(t, len(open))
			elements := value.NewVector(value.Variant.Type(), len(open))
			for _, i := range open {
				if array := arrays.Get(int(i)); step < array.Len() {
					still = append(still, i)
					before.Append(sofar[i])
					elements.Append(array.Element(step))
				}
			}
			open = still
			if len(open) == 0 {
				return value.VectorOf(t, sofar...), nil
			}
			after, err := apply(x, args[1], b, open, params, before, elements)
			if err != nil {
				return nil, err
			}
			for j, i := range open {
				sofar[i] = after.Get(j)
			}
		}
	}
}
