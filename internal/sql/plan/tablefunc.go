package plan

import (
	"math"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
)

// tableFunction joins to each row of left the rows that call makes of it.
func (b *Binder) tableFunction(left input, call *ast.Call, s *scope) (input, error) {
	if call.Over != nil {
		return input{}, fault.Unsupported("OVER on a table function")
	}
	if call.Name == "VALIDATE" && call.Qualifier == nil { // its first argument is a table, which cannot be bound
		return input{}, fault.Unsupported("the table function VALIDATE; use VALIDATION_MODE = RETURN_ALL_ERRORS")
	}
	args, err := b.arguments(call, s.over(left.fields))
	if err != nil {
		return input{}, err
	}
	var r rel.Relation
	switch builtin := call.Qualifier == nil; {
	case builtin && function.ClassOf(call.Name) == function.Table:
		expand, err := function.BindTable(b.Env(), call.Name, args, call.ArgNames)
		if err != nil {
			return input{}, err
		}
		expand.Input = left.node
		r = rel.Relation{Node: expand, Columns: expand.Out}
		for _, c := range expand.Out {
			r.Names = append(r.Names, c.Name)
		}
		return inputOf(Source{Relation: r}, nil), nil
	case builtin && call.Name == "GENERATOR":
		r, err = b.generator(call)
	default:
		r, err = b.askSession().TableFunction(b, call, args)
	}
	if err != nil {
		return input{}, err
	}
	return inputOf(Source{Relation: lateral(left.node, r)}, nil), nil
}

// generator makes rows with no columns.
func (b *Binder) generator(call *ast.Call) (r rel.Relation, err error) {
	count := 0
	for i, arg := range call.Args {
		switch {
		case call.ArgNames != nil && call.ArgNames[i] == "TIMELIMIT":
			return r, fault.Unsupported("GENERATOR's TIMELIMIT, whose number of rows depends on the warehouse")
		case call.ArgNames == nil || call.ArgNames[i] != "ROWCOUNT":
			return r, fault.Compilation("GENERATOR takes ROWCOUNT => n")
		}
		count, err = b.rowCount(arg)
		if err != nil {
			return r, err
		}
	}
	r.Node = &rel.Source{Rows: max(count, 0), Name: "GENERATOR", Produce: func(_ *rel.Exec, emit rel.Emit) error {
		return (&rel.Batch{Len: count}).EmitTo(emit)
	}}
	return r, nil
}

// sample keeps each row by chance, or a number of rows picked at random.
func (b *Binder) sample(sample *ast.Sample, s *scope) (input, error) {
	in, err := b.from(sample.Source, s)
	if err != nil {
		return in, err
	}
	if sample.Rows && (sample.Block || sample.Seed != nil) {
		return in, fault.Compilation("Sampling with a fixed number of rows takes neither SYSTEM nor SEED.")
	}
	var seed []rel.Expr
	if sample.Seed != nil {
		seed, err = b.exprs([]ast.Expr{sample.Seed}, &scope{})
		if err != nil {
			return in, err
		}
	}
	random, err := b.op("RANDOM", seed...)
	if err != nil {
		return in, err
	}
	if sample.Rows {
		count, err := b.rowCount(sample.Size)
		in.node = &rel.Limit{Input: &rel.Sort{Input: in.node, Keys: []rel.SortKey{{Expr: random}}}, Count: count}
		return in, err
	}
	size, err := b.Constant(sample.Size)
	if err != nil {
		return in, err
	}
	if !size.Kind().IsNumeric() || size.ToFloat() < 0 || size.ToFloat() > 100 {
		return in, fault.Compilation("a sample's percentage is from 0 to 100, not %s", size)
	}
	keep, err := b.op("<", random, rel.Literal(value.NewFloat((size.ToFloat()/50-1)*math.MaxInt64*(1+1e-12))))
	in.node = rel.Where(in.node, keep)
	return in, err
}
