package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
)

func (k *block) usesWindow(e rel.Expr) bool {
	return slices.ContainsFunc(k.windows, func(w *rel.Window) bool { return strayColumn(e, w.Out, nil) != nil })
}

// windowCall binds a call with OVER, and returns the column that stands for its result.
func (b *Binder) windowCall(call *ast.Call, s *scope) (rel.Expr, error) {
	if s.block == nil || !s.clause.windows {
		return nil, fault.MisplacedWindow.Errorf("Window function [%s] appears outside of SELECT, QUALIFY, and ORDER BY clauses, or inside another.", call.Name)
	}
	k := s.block
	inner := s.with(clause{name: "window function", aggregates: true})
	inArgs := inner
	if call.Name == "CONDITIONAL_TRUE_EVENT" { // whose condition may look at neighbouring rows
		inArgs = s.with(clause{name: "window function", aggregates: true, windows: true, over: call.Over})
	}
	c, err := b.setCall(call, inArgs)
	if err != nil {
		return nil, err
	}
	w := &rel.Window{}
	w.PartitionBy, err = b.exprs(call.Over.PartitionBy, inner)
	if err != nil {
		return nil, err
	}
	w.OrderBy, err = b.sortKeys(call.Over.OrderBy, inner)
	if err != nil {
		return nil, err
	}
	f, err := function.BindWindow(b.Env(), call, c.args, c.within, w.OrderBy)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(k.windows, func(other *rel.Window) bool { return sameWindow(w, other) }); i >= 0 && !slices.ContainsFunc(c.args, k.usesWindow) {
		w = k.windows[i]
	} else {
		k.windows = append(k.windows, w)
	}
	w.Funcs = append(w.Funcs, f)
	w.Out = append(w.Out, rel.NewColumn(call.Name, f.Result))
	return w.Out[len(w.Out)-1], nil
}

func sameWindow(a, b *rel.Window) bool {
	return slices.EqualFunc(a.PartitionBy, b.PartitionBy, rel.Same) && slices.EqualFunc(a.OrderBy, b.OrderBy, func(x, y rel.SortKey) bool {
		return x.Desc == y.Desc && x.NullsFirst == y.NullsFirst && rel.Same(x.Expr, y.Expr)
	})
}
