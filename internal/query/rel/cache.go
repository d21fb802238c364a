package rel

import "slices"

// Cache returns a view's plan with its immutable expressions [Cached], under
// keys made from key. Plans given one key must be alike.
func Cache(n Node, key any) Node {
	type place struct {
		key  any
		expr int
	}
	count, unsteady := 0, []*Column(nil)
	var visit func(Node) Node
	visit = func(n Node) Node {
		n = withInputs(n, visit)
		p, ok := n.(*Project)
		if !ok {
			return n
		}
		p.Exprs = slices.Clone(p.Exprs)
		for i, e := range p.Exprs {
			count++
			if VolatilityOf(e) != Immutable || usesAny(e, unsteady) {
				unsteady = append(unsteady, p.Out[i])
			} else if _, computed := e.(*Call); computed {
				p.Exprs[i] = &Cached{e, place{key, count}}
			}
		}
		return p
	}
	return visit(n)
}

// Shared returns a function that gives the rows of r under new columns each time
// that it is called, while r itself runs once.
func Shared(r Relation) func() Relation {
	plan := Optimize(r.Node, r.Columns)
	return func() Relation {
		out := make([]*Column, len(r.Columns))
		for i, c := range r.Columns {
			out[i] = NewColumn(c.Name, c.typ)
		}
		return Relation{replay(&plan, r.Columns, out), out, r.Names}
	}
}

// Once returns n for a plan that reads it in several places, and must see the same rows in each.
func Once(n Node) Node {
	plan := Optimize(n, n.Columns())
	return replay(&plan, n.Columns(), n.Columns())
}

// replay gives the columns from of plan as out. The plan runs once, however many replay it.
func replay(plan *Node, from, out []*Column) Node {
	return &Source{Out: out, unsteady: !Steady(*plan), Estimate: func(x *Exec) int { return estimate(x, *plan) }, Produce: func(x *Exec, emit Emit) error {
		batches, err := Remember(x, plan, func() ([]*Batch, error) { return Batches(x, *plan, Hint{}) })
		for i := 0; i < len(batches) && err == nil; i++ {
			err = emit(&Batch{Len: batches[i].Len, Columns: out, Vectors: batches[i].Select(from)})
		}
		return err
	}}
}

// Repeatable reports whether running n twice in a statement gives the same rows.
func Repeatable(n Node) bool {
	return !slices.ContainsFunc(Expressions(n), HasEffects) && all(Inputs(n), Repeatable)
}

// Steady reports whether n's rows depend on nothing but its tables' rows.
func Steady(n Node) bool {
	if source, ok := n.(*Source); ok {
		return !source.unsteady
	}
	var steady func(Expr) bool
	steady = func(e Expr) bool {
		switch e := e.(type) {
		case *Subquery:
			if !Steady(e.plan) {
				return false
			}
		case *Call:
			if e.Volatility != Immutable {
				return false
			}
		}
		return all(Operands(e), steady)
	}
	return all(Expressions(n), steady) && all(Inputs(n), Steady)
}

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// Leaves calls visit for each node of n that has no input, those of subqueries included.
func Leaves(n Node, visit func(Node)) {
	for _, e := range Expressions(n) {
		Contains(e, func(e Expr) bool {
			if s, ok := e.(*Subquery); ok {
				Leaves(s.plan, visit)
			}
			return false
		})
	}
	inputs := Inputs(n)
	if len(inputs) == 0 {
		visit(n)
	}
	for _, input := range inputs {
		Leaves(input, visit)
	}
}
