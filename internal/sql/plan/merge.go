package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// merge plans MERGE, as the source joined to the target.
func (b *Binder) merge(stmt *ast.Merge) (*Write, error) {
	var privileges []string
	for _, c := range stmt.Clauses {
		privileges = append(privileges, c.Action)
	}
	w, rows, err := b.rewrite(stmt.Table, privileges...)
	if err != nil {
		return nil, err
	}
	b.needLock(w.changed.Table()) // even if it only inserts
	source, err := b.from(stmt.Using, &scope{})
	if err != nil {
		return nil, err
	}
	both := &scope{fields: slices.Concat(rows.fields, source.fields), clause: clause{name: "MERGE"}}
	join := &rel.Join{Left: source.node, Right: rows.node}
	join.On, err = b.conditions(stmt.On, both)
	if err != nil {
		return nil, err
	}
	unmatched, err := b.op("IS NULL", w.position)
	if err != nil {
		return nil, err
	}
	w.source, w.joined = join, true
	hasCatchAll := map[bool]bool{} // a clause with no AND, by whether it is NOT MATCHED
	for _, c := range stmt.Clauses {
		s := both
		side := rel.Not(unmatched)
		if c.Action == "INSERT" {
			// Here the target has no row, so a bare name is the source's.
			join.Kind, side = rel.LeftJoin, unmatched
			s = &scope{parent: &scope{fields: rows.fields}, fields: source.fields, clause: both.clause}
		}
		if hasCatchAll[c.Action == "INSERT"] {
			return nil, At(c, fault.UnreachableMergeCase.Errorf("Unreachable merge case: a clause with no AND must be the last of its kind."))
		}
		hasCatchAll[c.Action == "INSERT"] = c.Condition == nil
		conditions, err := b.conditions(c.Condition, s)
		if err != nil {
			return nil, err
		}
		if c.Action == "INSERT" { // only its condition may name the target
			s = &scope{fields: source.fields, clause: both.clause}
		}
		a, err := b.mergeAction(c, w.changed, source.fields, s)
		if err != nil {
			return nil, At(c, err)
		}
		w.branches = append(w.branches, branch{rel.And(append([]rel.Expr{side}, conditions...)...), []action{a}})
	}
	return w, nil
}

func (b *Binder) mergeAction(c ast.MergeClause, t *target, source []field, s *scope) (action, error) {
	switch {
	case c.ByName:
		var names []ast.Name
		var values []rel.Expr
		for _, f := range source {
			if !f.hidden && !f.shadowed {
				names = append(names, ast.Name{Pos: c.Pos, Parts: []string{f.name}})
				values = append(values, f.expr)
			}
		}
		if len(names) != len(t.Columns) {
			return action{}, fault.Compilation("ALL BY NAME needs the same columns in source and target, which have %d and %d", len(names), len(t.Columns))
		}
		return b.assign(c.Action, t, names, values)
	case c.Action == "UPDATE":
		return b.set(t, c.Set, s)
	case c.Action == "INSERT":
		return b.assignExprs(c.Action, t, c.Columns, c.Values, s)
	}
	return action{verb: c.Action, target: t}, nil
}
