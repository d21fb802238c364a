package rel

import "slices"

// Optimize returns a plan that gives at least the columns need of n. Filters
// move towards the scans, equalities become join keys, and what nothing uses is
// not computed. A plan with a join must be optimized before it runs.
func Optimize(n Node, need []*Column) Node { return OptimizeFor(n, Exprs(need), false) }

// OptimizeFor is Optimize for a consumer that evaluates exprs on each batch. effects says that it also has others of its own.
func OptimizeFor(n Node, exprs []Expr, effects bool) Node {
	p := pruner{make(columnSet, len(exprs)), effects}
	p.evaluates(exprs)
	return p.prune(pushDown(n, nil))
}

// split returns the conditions that pass test, and the others.
func split(conditions []Expr, test func(Expr) bool) (yes, no []Expr) {
	for _, e := range conditions {
		if test(e) {
			yes = append(yes, e)
		} else {
			no = append(no, e)
		}
	}
	return yes, no
}

// movable splits conditions into those that can be checked without columns, and the others.
func movable(conditions []Expr, columns []*Column) (yes, no []Expr) {
	return split(conditions, func(e Expr) bool { return !usesAny(e, columns) && !HasEffects(e) })
}

// pushDown returns n filtered by conditions, each as low as it can go.
func pushDown(n Node, conditions []Expr) Node {
	var down []Expr
	switch n := n.(type) {
	case *Filter:
		if slices.ContainsFunc(n.Conditions, HasEffects) {
			return Where(Where(pushDown(n.Input, nil), n.Conditions...), conditions...)
		}
		return pushDown(n.Input, slices.Concat(n.Conditions, conditions))
	case *Join:
		return pushIntoJoin(n, conditions)
	case *Sort:
		down, conditions = movable(conditions, nil)
	case *Expand:
		down, conditions = movable(conditions, n.Out)
	case *Project:
		if len(conditions) > 0 && !slices.ContainsFunc(n.Exprs, HasEffects) {
			var computed []*Column
			for i, c := range n.Out {
				if n.Exprs[i] != Expr(c) {
					computed = append(computed, c)
				}
			}
			down, conditions = movable(conditions, computed)
		}
	}
	return Where(withInputs(n, func(input Node) Node { return pushDown(input, down) }), conditions...)
}

func pushIntoJoin(j *Join, conditions []Expr) Node {
	if j.Kind == InnerJoin {
		return planInnerJoins(j, conditions)
	}
	var left, right []Expr
	on := conjuncts(j.On...)
	if j.Kind == LeftJoin {
		left, conditions = movable(conditions, j.Right.Columns())
		right, on = movable(on, j.Left.Columns())
	}
	return Where(newJoin(j.Kind, pushDown(j.Left, left), pushDown(j.Right, right), on, j.Closest), conditions...)
}

func newJoin(kind JoinKind, left, right Node, on []Expr, closest *SortKey) *Join {
	j := &Join{Kind: kind, Left: left, Right: right, On: on, Closest: closest}
	j.keys, j.residual = equijoin(on, left.Columns(), right.Columns())
	return j
}

// planInnerJoins joins the inputs of a run of inner joins in the order written,
// except that one with a key to those before it goes ahead of a cross join.
func planInnerJoins(j *Join, conditions []Expr) Node {
	var inputs []Node
	var flatten func(Node)
	flatten = func(n Node) {
		if j, ok := n.(*Join); ok && j.Kind == InnerJoin {
			conditions = append(conjuncts(j.On...), conditions...)
			flatten(j.Left)
			flatten(j.Right)
		} else {
			inputs = append(inputs, n)
		}
	}
	flatten(j)
	columnsBut := func(skip int) (columns []*Column) {
		for i, input := range inputs {
			if i != skip {
				columns = append(columns, input.Columns()...)
			}
		}
		return columns
	}
	for i, input := range inputs {
		var own []Expr
		own, conditions = movable(conditions, columnsBut(i))
		inputs[i] = pushDown(input, own)
	}
	joined := inputs[0]
	inputs = inputs[1:]
	for len(inputs) > 0 {
		next := max(0, slices.IndexFunc(inputs, func(input Node) bool {
			ready, _ := movable(conditions, columnsBut(slices.Index(inputs, input)))
			keys, _ := equijoin(ready, joined.Columns(), input.Columns())
			return len(keys.left) > 0
		}))
		var on []Expr
		on, conditions = movable(conditions, columnsBut(next))
		joined = newJoin(InnerJoin, joined, inputs[next], on, nil)
		inputs = slices.Delete(inputs, next, next+1)
	}
	return Where(joined, conditions...)
}

// A columnSet is the columns that something above the node being pruned uses.
// As each column is made in one place, one set serves a whole plan.
type columnSet map[*Column]bool

// filter returns the used columns, and the items that go with them.
func filter[T any](used columnSet, columns []*Column, items []T) (keptColumns []*Column, kept []T) {
	keptColumns = make([]*Column, 0, len(columns))
	kept = make([]T, 0, len(columns))
	for i, c := range columns {
		if used[c] {
			keptColumns = append(keptColumns, c)
			kept = append(kept, items[i])
		}
	}
	return keptColumns, kept
}

func (used columnSet) among(columns []*Column) []*Column {
	kept, _ := filter(used, columns, make([]struct{}, len(columns)))
	return kept
}

func (used columnSet) add(c *Column) { used[c] = true }

// A pruner knows what the nodes above the one in hand do with its rows.
type pruner struct {
	used    columnSet
	effects bool // whether any of them calls a function that has effects
}

func (p *pruner) evaluates(exprs []Expr) {
	for _, e := range exprs {
		Uses(e, p.used.add)
		p.effects = p.effects || HasEffects(e)
	}
}

// prune narrows n to the used columns. It edits in place, as pushDown has copied all but the leaves.
func (p *pruner) prune(n Node) Node {
	used := p.used
	switch n := n.(type) {
	case *Source:
		if p.effects {
			return edited(n, func(s *Source) { s.even = true })
		}
	case *Scan:
		return edited(n, func(s *Scan) {
			s.even = p.effects
			s.Out, s.Fields = filter(used, s.Out, s.Fields)
			if !used[s.RowID] {
				s.RowID = nil
			}
		})
	case *Filter:
		n.keep = used.among(n.Columns())
	case *Join:
		n.keep = used.among(n.Columns())
	case *Expand:
		n.keep = used.among(slices.Concat(n.Input.Columns(), n.Out))
	case *Project:
		n.Out, n.Exprs = filter(used, n.Out, n.Exprs)
	case *Aggregate:
		n.CallOut, n.Calls = filter(used, n.CallOut, n.Calls)
	case *Window:
		n.Out, n.Funcs = filter(used, n.Out, n.Funcs)
		if len(n.Funcs) == 0 {
			return p.prune(n.Input)
		}
	case *Recursive:
		for _, c := range n.Out {
			used.add(c)
		}
	case *Lateral:
		n.Right = p.prune(n.Right)
		n.Left = p.prune(n.Left)
		return n
	case *Union:
		out := n.Out
		n.From = slices.Clone(n.From)
		for i, from := range n.From {
			n.Out, n.From[i] = filter(used, out, from)
		}
		for _, c := range slices.Concat(n.From...) {
			used.add(c)
		}
	}
	p.evaluates(Expressions(n))
	return withInputs(n, p.prune)
}
