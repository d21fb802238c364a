package plan

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
)

// pivot groups by every column that it does not use, with one aggregate for each value of the pivot column.
func (b *Binder) pivot(p *ast.Pivot, outer *scope) (input, error) {
	in, err := b.from(p.Source, outer)
	if err != nil {
		return in, err
	}
	s := outer.over(in.fields)
	key, err := b.column(p.Column, s)
	if err != nil {
		return in, err
	}
	args, err := b.arguments(p.Aggregate, s)
	if err != nil {
		return in, err
	}
	var measure *ast.Column
	if len(p.Aggregate.Args) > 0 {
		measure, _ = p.Aggregate.Args[0].(*ast.Column)
	}
	if measure == nil || len(args) != 1 || !slices.Contains([]string{"AVG", "COUNT", "MAX", "MIN", "SUM"}, p.Aggregate.Name) {
		return in, fault.Compilation("PIVOT takes AVG, COUNT, MAX, MIN or SUM of one column")
	}
	values, labels, err := b.pivotValues(p, in.node, key, s)
	if err != nil {
		return in, err
	}
	groups := &rel.Aggregate{Input: in.node, Name: "PIVOT"}
	var names []string
	for _, f := range in.fields {
		if !f.hidden && !f.shadowed && !f.isNamedBy(p.Column) && !f.isNamedBy(measure.Name) {
			groups.Keys = append(groups.Keys, f.expr)
			groups.KeyOut = append(groups.KeyOut, rel.NewColumn(f.name, f.expr.Type()))
			names = append(names, f.name)
		}
	}
	exprs := rel.Exprs(groups.KeyOut)
	for i, v := range values {
		cell, err := b.pivotCell(p, groups, key, v, args[0])
		if err != nil {
			return in, err
		}
		names = append(names, labels[i])
		exprs = append(exprs, cell)
	}
	return inputOf(Source{Relation: project(groups, names, exprs)}, nil), nil
}

func (f *field) isNamedBy(name ast.Name) bool {
	return f.name == name.Last() && f.in(name.Parts[:len(name.Parts)-1])
}

// pivotCell adds to groups the aggregate of arg over the rows whose key is v.
func (b *Binder) pivotCell(p *ast.Pivot, groups *rel.Aggregate, key, v, arg rel.Expr) (rel.Expr, error) {
	differs, err := b.op("IS DISTINCT FROM", key, v)
	if err != nil {
		return nil, err
	}
	a, err := function.BindAggregate(b.Env(), p.Aggregate, []rel.Expr{rel.Case(arg.Type(), rel.Not(differs), arg)}, nil)
	if err != nil {
		return nil, err
	}
	cell := rel.NewColumn(p.Aggregate.Name, a.Result)
	groups.Calls = append(groups.Calls, a)
	groups.CallOut = append(groups.CallOut, cell)
	if p.Default == nil {
		return cell, nil
	}
	otherwise, err := b.Expr(p.Default)
	if err != nil {
		return nil, err
	}
	return b.op("COALESCE", cell, otherwise)
}

// pivotValues returns the values to pivot on, and the names of their columns. ANY and a subquery run now.
func (b *Binder) pivotValues(p *ast.Pivot, rows rel.Node, key rel.Expr, s *scope) (values []rel.Expr, labels []string, err error) {
	add := func(e rel.Expr, label, alias string) {
		if p.Suffix != "" {
			label += "_" + p.Suffix
		}
		values = append(values, e)
		labels = append(labels, cmp.Or(alias, label))
	}
	for _, it := range p.Values {
		e, err := b.Expr(it.Expr)
		if err != nil {
			return nil, nil, err
		}
		add(e, it.Text, it.Alias)
	}
	if p.Values != nil {
		return values, labels, nil
	}
	b.preventReuse()
	var r rel.Relation
	if p.Query != nil {
		r, err = b.query(p.Query, s.over(nil))
	} else {
		sort := &rel.Sort{Input: rows, Keys: []rel.SortKey{{Expr: key}}}
		r = project(sort, []string{""}, []rel.Expr{key})
		if p.OrderBy != nil {
			sort.Keys, err = b.sortKeys(p.OrderBy, s)
		}
	}
	if err == nil && len(r.Columns) != 1 {
		err = fault.Compilation("the subquery of PIVOT must have one column")
	}
	if err != nil {
		return nil, nil, err
	}
	found, err := rel.Collect(b.Exec(), rel.Optimize(rel.Distinct(r.Node, r.Columns, "PIVOT"), r.Columns), rel.Hint{})
	if err != nil {
		return nil, nil, err
	}
	for i := range found.Len {
		v := found.Vectors[0].Get(i)
		label := string(value.AppendText(nil, v, b.Settings))
		if v.IsNull() {
			label = "NULL"
		} else if !v.Kind().IsNumeric() {
			label = ident.Literal(label)
		}
		add(rel.NewConst(v, r.Columns[0].Type()), label, "")
	}
	return values, labels, nil
}

// unpivot makes a row of each of some columns.
func (b *Binder) unpivot(u *ast.Unpivot, outer *scope) (input, error) {
	in, err := b.from(u.Source, outer)
	if err != nil {
		return in, err
	}
	cells := make([]rel.Expr, len(u.Columns))
	for i, c := range u.Columns {
		cells[i], err = b.column(ast.Name{Parts: []string{c.From}}, outer.over(in.fields))
		if err != nil {
			return in, err
		}
		if first := cells[0].Type().Kind; cells[i].Type().Kind != first {
			return in, fault.Compilation("The type of column '%s' conflicts with the type of other columns in the UNPIVOT list.", c.From)
		}
	}
	kept := slices.DeleteFunc(slices.Clone(in.fields), func(f field) bool {
		return slices.ContainsFunc(u.Columns, func(c ast.Rename) bool { return c.From == f.name })
	})
	cells, t, err := function.Unify(b.Env(), cells)
	if err != nil {
		return in, err
	}
	out := []*rel.Column{rel.NewColumn(u.Label, value.Text.Type()), rel.NewColumn(u.Value, t)}
	node := &rel.Expand{Input: in.node, Name: "UNPIVOT", Args: cells, Out: out,
		Rows: func(_ *rel.Exec, _ int, args []value.Value, yield func(...value.Value) error) (err error) {
			for i := 0; i < len(args) && err == nil; i++ {
				if u.IncludeNulls || !args[i].IsNull() {
					err = yield(value.NewText(u.Columns[i].To), args[i])
				}
			}
			return err
		}}
	return input{node, append(kept, field{name: u.Label, expr: out[0]}, field{name: u.Value, expr: out[1]})}, nil
}
