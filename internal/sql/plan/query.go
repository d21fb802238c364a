package plan

import (
	"math"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// query plans q in s, a scope with no fields of its own.
func (b *Binder) query(q *ast.Query, s *scope) (r rel.Relation, err error) {
	s, err = s.declare(q.With)
	if err != nil {
		return r, err
	}
	if sel, ok := q.Body.(*ast.Select); ok {
		r, err = b.selection(sel, q.OrderBy, s)
	} else {
		r, err = b.body(q.Body, s)
		if err == nil && len(q.OrderBy) > 0 {
			r, err = b.orderResult(r, q.OrderBy, s)
		}
	}
	if err != nil {
		return r, err
	}
	return b.limit(r, q.Limit, q.Offset)
}

func (b *Binder) body(body ast.Body, s *scope) (rel.Relation, error) {
	switch body := body.(type) {
	case *ast.Select:
		return b.selection(body, nil, s)
	case *ast.Values:
		return b.values(body, s, nil)
	case *ast.SetOp:
		inputs, err := b.bodies(body.Inputs, s)
		if err != nil {
			return rel.Relation{}, err
		}
		r, err := b.combine(body, inputs)
		return r, At(body, err)
	}
	return b.query(body.(*ast.Query), s)
}

func (b *Binder) bodies(bodies []ast.Body, s *scope) (inputs []rel.Relation, err error) {
	inputs = make([]rel.Relation, len(bodies))
	for i, body := range bodies {
		inputs[i], err = b.body(body, s)
		if err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// orderResult sorts a relation by its own columns.
func (b *Binder) orderResult(r rel.Relation, order []ast.Order, s *scope) (rel.Relation, error) {
	all := &ast.Select{Items: []ast.Item{{Expr: &ast.Star{}}}}
	return b.selectFrom(all, order, input{r.Node, Source{Relation: r}.fields(nil)}, s)
}

func (b *Binder) limit(r rel.Relation, count, offset ast.Expr) (_ rel.Relation, err error) {
	if count == nil && offset == nil {
		return r, nil
	}
	limit := &rel.Limit{Input: r.Node}
	limit.Count, err = b.rowCount(count)
	if err == nil {
		limit.Offset, err = b.rowCount(offset)
	}
	limit.Offset = max(limit.Offset, 0)
	r.Node = limit
	return r, err
}

// rowCount evaluates a constant number of rows. It is -1 for none.
func (b *Binder) rowCount(e ast.Expr) (int, error) {
	if e == nil {
		return -1, nil
	}
	v, err := b.Constant(e)
	if err != nil || v.IsNull() || v == value.NewText("") {
		return -1, err
	}
	n, err := value.Cast(v, rel.Word, b.Settings)
	if err != nil || n.Sign() < 0 || !n.IsNarrow() {
		return 0, At(e, fault.InvalidRowCount.Errorf("Invalid row count '%s'", v))
	}
	return int(min(n.Int(), math.MaxInt)), nil
}

func (b *Binder) sortKey(e rel.Expr, o ast.Order) rel.SortKey {
	return rel.SortKey{Expr: e, Desc: o.Desc, NullsFirst: o.Nulls == "FIRST" || o.Nulls == "" && o.Desc != b.NullsLow}
}

func (b *Binder) sortKeys(order []ast.Order, s *scope) (keys []rel.SortKey, err error) {
	for _, o := range order {
		e, err := b.expr(o.Expr, s)
		if err != nil {
			return nil, err
		}
		keys = append(keys, b.sortKey(e, o))
	}
	return keys, nil
}

var null = rel.Literal(value.Value{})

func project(n rel.Node, names []string, exprs []rel.Expr) rel.Relation {
	p := rel.NewProject(n)
	r := rel.Relation{Node: p, Names: names, Columns: make([]*rel.Column, len(exprs))}
	for i, e := range exprs {
		r.Columns[i] = p.Add(names[i], e)
	}
	return r
}
