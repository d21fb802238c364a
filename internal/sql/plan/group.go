package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
)

// grouping is the GROUP BY and aggregate calls of a block.
type grouping struct {
	keys    []rel.Expr
	keyOut  []*rel.Column
	sets    [][]int // of indexes into keys; nil without GROUP BY
	written []setCall
	calls   []*rel.Aggregator
	callOut []*rel.Column
	levels  []groupingCall
}

// A groupingCall is GROUPING(args), whose bits say which of args a row's set leaves out.
type groupingCall struct {
	args []rel.Expr
	out  *rel.Column
}

const maxGroupingSets = 4096

func (g *grouping) grouped() bool { return g.sets != nil || len(g.calls) > 0 || g.levels != nil }

func (g *grouping) usesAggregate(e rel.Expr) bool {
	return strayColumn(e, g.callOut, nil) != nil ||
		slices.ContainsFunc(g.levels, func(l groupingCall) bool { return strayColumn(e, []*rel.Column{l.out}, nil) != nil })
}

func (g *grouping) isKey(name string) bool {
	return slices.ContainsFunc(g.keys, func(e rel.Expr) bool {
		c, ok := e.(*rel.Column)
		return ok && c.Name == name
	})
}

func (g *grouping) keyIndex(e rel.Expr) int {
	return slices.IndexFunc(g.keys, func(key rel.Expr) bool { return rel.Same(key, e) })
}

// addKey returns the index of e among the keys. A plain column keeps its identity, so subqueries can still use it.
func (g *grouping) addKey(e rel.Expr) int {
	if i := g.keyIndex(e); i >= 0 {
		return i
	}
	out, plain := e.(*rel.Column)
	if !plain {
		out = rel.NewColumn("", e.Type())
	}
	g.keys = append(g.keys, e)
	g.keyOut = append(g.keyOut, out)
	return len(g.keys) - 1
}

func (b *Binder) groupBy(sel *ast.Select, k *block) error {
	if !sel.GroupAll && sel.GroupBy == nil {
		return nil
	}
	k.sets = [][]int{nil}
	if sel.GroupAll {
		for _, it := range k.items {
			if e := k.inline(it.expr); !k.usesAggregate(e) && !k.usesWindow(e) {
				k.sets[0] = append(k.sets[0], k.addKey(e))
			}
		}
	}
	for _, group := range sel.GroupBy {
		alternatives := group.Sets
		if group.Expr != nil {
			alternatives = [][]ast.Expr{{group.Expr}}
		}
		if len(k.sets)*len(alternatives) > maxGroupingSets {
			return fault.New(fault.ErrLimit, "SQL compilation error: GROUP BY makes more than %d grouping sets.", maxGroupingSets)
		}
		var sets [][]int
		for _, alternative := range alternatives {
			var more []int
			for _, e := range alternative {
				key, err := b.groupKey(e, k)
				if err != nil {
					return err
				}
				more = append(more, k.addKey(key))
			}
			for _, set := range k.sets {
				sets = append(sets, slices.Concat(set, more))
			}
		}
		k.sets = sets
	}
	return nil
}

func (b *Binder) groupKey(e ast.Expr, k *block) (rel.Expr, error) {
	s := k.scope.with(clause{name: "GROUP BY"})
	it, err := k.ordinal(e, "group by")
	if err != nil {
		return nil, err
	}
	if it == nil {
		return b.expr(e, s)
	}
	key, err := b.useAlias(it, s, false)
	return key, At(e, err)
}

// aggregateCall binds a call of an aggregate function, and returns the column that stands for its result.
func (b *Binder) aggregateCall(call *ast.Call, s *scope) (rel.Expr, error) {
	if s.block == nil || !s.clause.aggregates {
		return nil, fault.MisplacedAggregate.Errorf("Invalid aggregate function in %s [%s]", s.where(), call.Name)
	}
	k := s.block
	c, err := b.setCall(call, s.with(clause{name: "aggregate function"}))
	if err != nil {
		return nil, err
	}
	if isGrouping(call) {
		k.levels = append(k.levels, groupingCall{c.args, rel.NewColumn(call.Name, rel.Word)})
		return k.levels[len(k.levels)-1].out, nil
	}
	for i, other := range k.written {
		if c.Name == other.Name && c.Distinct == other.Distinct && c.within == nil && other.within == nil &&
			slices.EqualFunc(c.args, other.args, rel.Same) {
			return k.callOut[i], nil
		}
	}
	k.written = append(k.written, c)
	a, err := function.BindAggregate(b.Env(), call, slices.Clone(c.args), c.within)
	if err != nil {
		return nil, err
	}
	k.calls = append(k.calls, a)
	k.callOut = append(k.callOut, rel.NewColumn(call.Name, a.Result))
	return k.callOut[len(k.callOut)-1], nil
}

// A setCall is a call of an aggregate or window function with its arguments bound.
type setCall struct {
	*ast.Call
	args   []rel.Expr
	within []rel.SortKey
}

func (b *Binder) setCall(call *ast.Call, s *scope) (c setCall, err error) {
	c.Call = call
	if !isCountAll(call) {
		c.args, err = b.arguments(call, s)
		if err != nil {
			return c, err
		}
	}
	c.within, err = b.sortKeys(call.WithinGroup, s)
	return c, err
}

func isGrouping(call *ast.Call) bool { return call.Name == "GROUPING" || call.Name == "GROUPING_ID" }

func isCountAll(call *ast.Call) bool {
	if call.Name != "COUNT" || len(call.Args) != 1 || call.Distinct {
		return false
	}
	star, ok := call.Args[0].(*ast.Star)
	return ok && star.Table == nil && star.ILike == nil && star.Exclude == nil
}

// regroup rewrites all that is computed after grouping to use the keys, and
// fails if any of it uses another column of input.
func (k *block) regroup(input []*rel.Column, having, qualify []rel.Expr, order []orderKey) (err error) {
	fix := func(e *rel.Expr) {
		*e = replaceSame(*e, func(i int) rel.Expr { return k.keys[i] }, k.keyOut)
		if c := strayColumn(*e, input, k.keyOut); c != nil && err == nil {
			err = fault.NotGrouped.Errorf("[%s] is not a valid group by expression: it is neither an aggregate nor in the group by clause", c.Name)
		}
	}
	for _, it := range k.items {
		it.expr = k.inline(it.expr)
	}
	for _, it := range k.items {
		it.shared = nil
		fix(&it.expr)
	}
	for _, conditions := range [...][]rel.Expr{having, qualify} {
		for i := range conditions {
			fix(&conditions[i])
		}
	}
	for i := range order {
		if order[i].item == nil {
			fix(&order[i].Expr)
		}
	}
	for _, w := range k.windows {
		w.EachExpr(fix)
	}
	for _, l := range k.levels {
		if slices.ContainsFunc(l.args, func(e rel.Expr) bool { return k.keyIndex(e) < 0 }) {
			return fault.Compilation("the arguments of GROUPING must be in the group by clause")
		}
	}
	return err
}

// GroupingSets is the Name of an aggregate that is one of several over the same input.
const GroupingSets = "GROUP BY ROLLUP, CUBE or GROUPING SETS"

// aggregate returns the groups of input: for several grouping sets, those of each in turn.
func (g *grouping) aggregate(input rel.Node) rel.Node {
	name := "GROUP BY"
	if g.sets == nil {
		name = "aggregate functions"
	}
	if len(g.sets) == 0 || len(g.sets) == 1 && g.levels == nil {
		return &rel.Aggregate{Input: input, Keys: g.keys, KeyOut: g.keyOut, Calls: g.calls, CallOut: g.callOut, Name: name}
	}
	var branches []rel.Node
	if !rel.Repeatable(input) && len(rel.Free(input)) == 0 { // every set must see the same sample
		input = rel.Once(input)
	}
	for _, set := range g.sets {
		a := &rel.Aggregate{Input: input, Calls: g.calls, CallOut: g.callOut, Name: GroupingSets}
		p := &rel.Project{Input: a, Out: slices.Concat(g.callOut, g.keyOut), Exprs: rel.Exprs(g.callOut)}
		for i, out := range g.keyOut {
			if slices.Contains(set, i) {
				a.Keys = append(a.Keys, g.keys[i])
				a.KeyOut = append(a.KeyOut, out)
				p.Exprs = append(p.Exprs, out)
			} else {
				p.Exprs = append(p.Exprs, rel.NewConst(value.Value{}, out.Type()))
			}
		}
		for _, l := range g.levels {
			bits := int64(0)
			for _, arg := range l.args {
				bits *= 2
				if !slices.Contains(set, g.keyIndex(arg)) {
					bits++
				}
			}
			p.Out = append(p.Out, l.out)
			p.Exprs = append(p.Exprs, rel.NewConst(value.NewInt(bits), rel.Word))
		}
		branches = append(branches, p)
	}
	return rel.Append(branches...)
}
