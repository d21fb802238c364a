package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// An input is the rows of a FROM clause, and the names for their columns.
type input struct {
	node   rel.Node
	fields []field
}

func inputOf(s Source, table []string) input { return input{s.Node, s.fields(table)} }

// from plans a FROM clause in s, whose own fields it cannot see.
func (b *Binder) from(from ast.From, s *scope) (input, error) {
	return b.fromItem(input{node: oneRow}, from, s)
}

// isLateral reports whether from may use the tables on its left.
func isLateral(from ast.From) bool {
	switch from := from.(type) {
	case *ast.Alias:
		return isLateral(from.Source)
	case *ast.Derived:
		return from.Lateral
	case *ast.TableFunc:
		return true
	}
	return false
}

// fromItem plans from. If it is lateral, the node has left's rows joined to it already; the fields are from's alone.
func (b *Binder) fromItem(left input, from ast.From, s *scope) (in input, err error) {
	switch from := from.(type) {
	case *ast.Table:
		in, err = b.table(from, s)
	case *ast.Join:
		in, err = b.join(from, s)
	case *ast.Alias:
		in, err = b.fromItem(left, from.Source, s)
		if err == nil {
			err = in.rename(from)
		}
	case *ast.Derived:
		var r rel.Relation
		r, err = b.nestedQuery(from.Query, s.over(left.fields))
		if err == nil {
			in = inputOf(Source{Relation: lateral(left.node, r)}, nil)
		}
	case *ast.TableFunc:
		in, err = b.tableFunction(left, from.Call, s)
	case *ast.Pivot:
		in, err = b.pivot(from, s)
	case *ast.Unpivot:
		in, err = b.unpivot(from, s)
	case *ast.Sample:
		in, err = b.sample(from, s)
	default:
		var files Source
		files, err = b.askSession().Files(b, from)
		if err == nil {
			in = inputOf(files, nil)
		}
	}
	return in, At(from, err)
}

// over returns the scope of an expression in FROM that sees fields.
func (s *scope) over(fields []field) *scope {
	return &scope{parent: s.parent, ctes: s.ctes, fields: fields, clause: clause{name: "FROM"}}
}

// lateral joins r, which may use left's columns, to left.
func lateral(left rel.Node, r rel.Relation) rel.Relation {
	switch {
	case left == rel.Node(oneRow):
	case usesAnyOf(r.Node, left):
		r.Node = &rel.Lateral{Left: left, Right: r.Node}
	default:
		r.Node = &rel.Join{Left: left, Right: r.Node}
	}
	return r
}

func (in *input) rename(alias *ast.Alias) error {
	names := alias.Columns
	table := []string{alias.Name}
	in.fields = slices.DeleteFunc(in.fields, func(f field) bool { return f.shadowed })
	for i := range in.fields {
		f := &in.fields[i]
		f.table = table
		if len(names) > 0 && !f.hidden {
			f.name, names = names[0], names[1:]
		}
	}
	if len(names) > 0 {
		return fault.Compilation("alias '%s' names %d more column(s) than its table has", alias.Name, len(names))
	}
	return nil
}

func (b *Binder) join(j *ast.Join, s *scope) (input, error) {
	left, err := b.from(j.Left, s)
	if err != nil {
		return left, err
	}
	inner := j.Kind == "CROSS" || j.Kind == "INNER" || j.Kind == "LEFT" && isOuterFlatten(j.Right)
	if isLateral(j.Right) && inner && !j.Natural && j.Using == nil {
		right, err := b.fromItem(left, j.Right, s)
		if err != nil {
			return right, err
		}
		right.fields = slices.Concat(left.fields, right.fields)
		on, err := b.conditions(j.On, s.over(right.fields))
		if err == nil && isTableFunctionOf(right.node, left.node) && slices.ContainsFunc(on, isNotTrue) {
			err = fault.UnsupportedFeature.Errorf("Unsupported feature 'lateral table function called with OUTER JOIN syntax or a join predicate (ON clause)'. Put the condition in WHERE.")
		}
		right.node = rel.Where(right.node, on...)
		return right, err
	}
	if isLateral(j.Right) && j.Kind == "LEFT" && !j.Natural && j.Using == nil {
		return b.outerLateral(left, j, s)
	}
	right, err := b.from(j.Right, s)
	if err != nil {
		return right, err
	}
	if len(right.fields) > 0 && right.fields[0].table != nil {
		if table := right.fields[0].table; slices.ContainsFunc(left.fields, func(f field) bool { return slices.Equal(f.table, table) }) {
			return right, fault.DuplicateAlias.Errorf("duplicate alias '%s'", table[len(table)-1])
		}
	}
	node := &rel.Join{Left: left.node, Right: right.node, Name: j.Kind + "_OUTER_JOIN"}
	joined := input{node, slices.Concat(left.fields, right.fields)}
	if j.Natural || j.Using != nil {
		joined.fields, node.On, err = b.using(j, left.fields, right.fields)
	} else {
		node.On, err = b.conditions(j.On, s.over(joined.fields))
	}
	switch j.Kind {
	case "LEFT":
		node.Kind = rel.LeftJoin
	case "RIGHT":
		node.Kind = rel.LeftJoin
		node.Left, node.Right = node.Right, node.Left
	case "FULL":
		node.Kind = rel.FullJoin
	case "ASOF":
		if err == nil {
			err = b.asOf(node, j.Match, s.over(joined.fields))
		}
	}
	return joined, err
}

// isOuterFlatten reports whether from is FLATTEN with OUTER => TRUE, which loses no row and so needs no outer join.
func isOuterFlatten(from ast.From) bool {
	if alias, ok := from.(*ast.Alias); ok {
		from = alias.Source
	}
	f, ok := from.(*ast.TableFunc)
	if !ok || f.Name != "FLATTEN" || !slices.Contains(f.ArgNames, "OUTER") {
		return false
	}
	outer, ok := f.Args[slices.Index(f.ArgNames, "OUTER")].(*ast.Literal)
	return ok && outer.Text == "TRUE"
}

// isTableFunctionOf reports whether n is a built-in table function whose arguments use the columns of left.
func isTableFunctionOf(n, left rel.Node) bool {
	expand, ok := n.(*rel.Expand)
	return ok && slices.ContainsFunc(expand.Args, func(e rel.Expr) bool { return strayColumn(e, left.Columns(), nil) != nil })
}

func isNotTrue(e rel.Expr) bool {
	constant, ok := e.(*rel.Const)
	return !ok || !constant.Value.Bool()
}

// outerLateral plans a LEFT JOIN to a source that may use left's columns.
func (b *Binder) outerLateral(left input, j *ast.Join, s *scope) (input, error) {
	right, err := b.from(j.Right, s.over(left.fields).nested())
	if err != nil {
		return right, err
	}
	fields := slices.Concat(left.fields, right.fields)
	correlated := usesAnyOf(right.node, left.node)
	if _, isFunction := right.node.(*rel.Expand); isFunction && correlated {
		return right, fault.Unsupported("a LEFT JOIN to a table function of the left table; use a comma, and for FLATTEN, OUTER => TRUE")
	}
	on, err := b.conditions(j.On, s.over(fields))
	if correlated {
		return input{&rel.Lateral{Left: left.node, Right: rel.Where(right.node, on...), Outer: true}, fields}, err
	}
	return input{&rel.Join{Kind: rel.LeftJoin, Left: left.node, Right: right.node, On: on, Name: "LEFT_OUTER_JOIN"}, fields}, err
}

// usesAnyOf reports whether n takes a column from outer.
func usesAnyOf(n, outer rel.Node) bool {
	return slices.ContainsFunc(rel.Free(n), func(c *rel.Column) bool { return slices.Contains(outer.Columns(), c) })
}

// using returns the fields and conditions of a NATURAL or USING join. Each shared column comes first, once.
func (b *Binder) using(j *ast.Join, left, right []field) (fields []field, on []rel.Expr, err error) {
	names := j.Using
	sides := [2]*scope{{fields: left}, {fields: right}}
	for _, f := range left {
		if e, _ := sides[1].lookup(nil, f.name); j.Natural && e != nil && !f.hidden && !f.shadowed {
			names = append(names, f.name)
		}
	}
	for _, name := range names {
		var pair [2]rel.Expr
		for i, side := range sides {
			pair[i], err = side.lookup(nil, name)
			if err == nil && pair[i] == nil {
				err = errIdentifier(name, "")
			}
			if err != nil {
				return nil, nil, err
			}
		}
		equal, err := b.op("=", pair[0], pair[1])
		shared := pair[0]
		if j.Kind == "RIGHT" {
			shared = pair[1]
		} else if j.Kind == "FULL" && err == nil {
			shared, err = b.op("COALESCE", pair[0], pair[1])
		}
		if err != nil {
			return nil, nil, err
		}
		fields = append(fields, field{name: name, expr: shared})
		on = append(on, equal)
	}
	for _, f := range slices.Concat(left, right) {
		f.shadowed = f.shadowed || slices.Contains(names, f.name)
		fields = append(fields, f)
	}
	return fields, on, nil
}

// asOf makes node keep, for each left row, the right row that is closest under match.
func (b *Binder) asOf(node *rel.Join, match ast.Expr, s *scope) error {
	for _, e := range node.On {
		if call, ok := e.(*rel.Call); !ok || call.Name != "=" {
			return fault.Compilation("ON clause for ASOF JOIN must contain conjunctions of equality conditions only.")
		}
	}
	condition, err := b.expr(match, s)
	if err != nil {
		return err
	}
	call, ok := condition.(*rel.Call)
	if !ok || !slices.Contains([]string{"<", "<=", ">", ">="}, call.Name) {
		return At(match, fault.Compilation("MATCH_CONDITION clause is invalid: Only comparison operators '>=', '>', '<=' and '<' are allowed."))
	}
	if strayColumn(call.Args[0], node.Right.Columns(), nil) != nil || strayColumn(call.Args[1], node.Left.Columns(), nil) != nil {
		return At(match, fault.Compilation("MATCH_CONDITION clause is invalid: The left side must contain only column references from the left table, and the right side from the right table."))
	}
	node.Kind = rel.LeftJoin
	node.Name = "ASOF_JOIN"
	node.On = append(node.On, condition)
	node.Closest = &rel.SortKey{Expr: call.Args[1], Desc: call.Name[0] == '>'}
	return nil
}
