package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
)

// recursive plans a UNION ALL whose later inputs may read the CTE itself.
func (b *Binder) recursive(c *cte, op *ast.SetOp) (r rel.Relation, err error) {
	s, err := c.home.declare(c.Query.With)
	if err != nil {
		return r, err
	}
	anchor, err := b.body(op.Inputs[0], s)
	if err == nil {
		anchor, err = renamed(anchor, c.Columns, c.Name)
	}
	if err != nil {
		return r, err
	}
	round := &rel.Round{Name: c.Name}
	uses := []rel.Node(nil)
	s = s.withCTE(&cte{CTE: c.CTE, earlier: s.ctes, rows: func() rel.Relation {
		out := widened(anchor)
		uses = append(uses, round.Source(out))
		return rel.Relation{Node: uses[len(uses)-1], Columns: out, Names: anchor.Names}
	}})
	anchors := []rel.Relation{anchor}
	steps := []rel.Relation(nil)
	for _, body := range op.Inputs[1:] {
		uses = nil
		r, err = b.body(body, s)
		if err == nil {
			err = At(body, checkStep(r.Node, uses))
		}
		if err != nil {
			return r, err
		} else if uses != nil {
			steps = append(steps, r)
		} else {
			anchors = append(anchors, r)
		}
	}
	if steps == nil {
		r, err = b.unionAll(anchors)
	} else {
		node := &rel.Recursive{Out: widened(anchor), Round: round}
		node.Anchor, err = b.castAll(anchors, node.Out)
		if err == nil {
			node.Step, err = b.castAll(steps, node.Out)
		}
		r = rel.Relation{Node: node, Columns: node.Out, Names: anchor.Names}
	}
	if err == nil && len(c.Query.OrderBy) > 0 {
		r, err = b.orderResult(r, c.Query.OrderBy, s)
	}
	if err != nil {
		return r, err
	}
	return b.limit(r, c.Query.Limit, c.Query.Offset)
}

// checkStep refuses all but projections, filters and joins above the uses of a recursive CTE in its own step.
func checkStep(n rel.Node, uses []rel.Node) error {
	reads := func(n rel.Node) (found bool) {
		rel.Leaves(n, func(leaf rel.Node) { found = found || slices.Contains(uses, leaf) })
		return found
	}
	if slices.Contains(uses, n) || !reads(n) {
		return nil
	}
	construct := ""
	inputs := rel.Inputs(n)
	switch n := n.(type) {
	case *rel.Aggregate:
		construct = n.Name
	case *rel.Window:
		construct = "window functions"
	case *rel.Sort:
		construct = "ORDER BY"
	case *rel.Limit:
		construct = "LIMIT"
	case *rel.Join:
		if n.Kind == rel.FullJoin || n.Kind == rel.LeftJoin && reads(n.Right) {
			construct = "an outer join that does not preserve the CTE"
		}
	}
	if construct != "" {
		return fault.Compilation("the recursive clause of a CTE cannot have %s", construct)
	}
	if reads(&rel.Project{Input: oneRow, Exprs: rel.Expressions(n)}) {
		return fault.Unsupported("a recursive CTE that reads itself in a subquery outside FROM")
	}
	for _, input := range inputs {
		if err := checkStep(input, uses); err != nil {
			return err
		}
	}
	return nil
}

// widened returns new columns for a recursion that starts with anchor, with room for values to grow.
func widened(anchor rel.Relation) []*rel.Column {
	out := make([]*rel.Column, len(anchor.Columns))
	for i, c := range anchor.Columns {
		t := c.Type()
		switch t.Kind {
		case value.Number:
			t.Precision = value.MaxPrecision
		case value.Text, value.Null:
			t = value.Collated(value.Text.Type(), value.CollationOf(t))
		}
		out[i] = rel.NewColumn(anchor.Names[i], t)
	}
	return out
}

// castAll returns the rows of inputs as the columns out.
func (b *Binder) castAll(inputs []rel.Relation, out []*rel.Column) (_ rel.Node, err error) {
	for i, r := range inputs {
		if len(r.Columns) != len(out) {
			return nil, fault.Compilation("the branches of a recursive query have %d and %d columns", len(out), len(r.Columns))
		}
		exprs := make([]rel.Expr, len(out))
		for c := range out {
			exprs[c], err = function.Cast(b.Env(), r.Columns[c], out[c].Type())
			if err != nil {
				return nil, err
			}
		}
		inputs[i] = project(r.Node, r.Names, exprs)
	}
	return rel.UnionAll(out, inputs...).Node, nil
}
