package rel

// This file lets several parts of a plan read rows that are computed once, as those of a common table expression are.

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
	return &Source{Out: out, varying: !Steady(*plan), Estimate: func(x *Exec) int { return estimate(x, *plan) }, Produce: func(x *Exec, emit Emit) error {
		batches, err := Remember(x, plan, func() ([]*Batch, error) { return Batches(x, *plan, Hint{}) })
		for i := 0; i < len(batches) && err == nil; i++ {
			err = emit(&Batch{Len: batches[i].Len, Columns: out, Vectors: batches[i].Select(from)})
		}
		return err
	}}
}
