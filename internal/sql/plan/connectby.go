package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// A hierarchy plans START WITH ... CONNECT BY as a recursive query. Each of its rows is
// a row of FROM, followed by LEVEL and a column for each of the calls that look up the tree.
type hierarchy struct {
	*Binder
	sel   *ast.Select
	scope *scope
	calls []*ast.Call // of PRIOR, CONNECT_BY_ROOT and SYS_CONNECT_BY_PATH, outside CONNECT BY itself
}

func isHierarchical(call *ast.Call) bool {
	return call.Name == "PRIOR" || call.Name == "CONNECT_BY_ROOT" || call.Name == "SYS_CONNECT_BY_PATH"
}

func hierarchicalCalls(exprs ...ast.Expr) (calls []*ast.Call) {
	for _, e := range exprs {
		ast.Walk(e, func(e ast.Expr) bool {
			call, ok := e.(*ast.Call)
			if ok && isHierarchical(call) {
				calls = append(calls, call)
				return false
			}
			return true
		})
	}
	return calls
}

// hierarchicalCall returns the column that connectBy made for a call.
func (s *scope) hierarchicalCall(call *ast.Call) (rel.Expr, error) {
	for _, f := range s.fields {
		if f.call == call {
			return f.expr, nil
		}
	}
	return nil, fault.Compilation("%s can only be used in a query that has CONNECT BY, and not in its START WITH", call.Name)
}

// connectBy returns the rows of the trees whose roots are among from.
func (b *Binder) connectBy(sel *ast.Select, order []ast.Order, from input, s *scope) (input, error) {
	clauses := []ast.Expr{sel.Where, sel.Having, sel.Qualify}
	for _, it := range sel.Items {
		clauses = append(clauses, it.Expr)
	}
	for _, key := range order {
		clauses = append(clauses, key.Expr)
	}
	h := hierarchy{b, sel, s, hierarchicalCalls(clauses...)}
	if slices.ContainsFunc(from.fields, func(f field) bool { return f.expr == nil }) {
		return from, fault.Unsupported("CONNECT BY over staged files")
	}
	roots, err := h.roots(from)
	if err != nil {
		return from, err
	}
	node := &rel.Recursive{Out: widened(roots), Round: &rel.Round{Name: "CONNECT BY"}}
	children, err := h.children(node.Round, widened(roots), from.fields)
	if err != nil {
		return from, err
	}
	node.Anchor, err = b.castAll([]rel.Relation{roots}, node.Out)
	if err != nil {
		return from, err
	}
	node.Step, err = b.castAll([]rel.Relation{children}, node.Out)
	return input{node, h.fields(from.fields, node.Out)}, err
}

// fields names the columns of a row of the hierarchy.
func (h hierarchy) fields(from []field, columns []*rel.Column) []field {
	fields := append(slices.Clone(from), field{name: "LEVEL", hidden: true})
	for _, call := range h.calls {
		fields = append(fields, field{call: call, hidden: true})
	}
	for i := range fields {
		fields[i].expr = columns[i]
	}
	return fields
}

func (h hierarchy) roots(from input) (rel.Relation, error) {
	s := h.scope.over(from.fields)
	start, err := h.conditions(h.sel.StartWith, s)
	if err != nil {
		return rel.Relation{}, err
	}
	exprs := append(exprsOf(from.fields), rel.Literal(value.NewInt(1)))
	for _, call := range h.calls {
		e, err := h.ownPart(call, s)
		if err != nil {
			return rel.Relation{}, err
		}
		if call.Name == "PRIOR" {
			e = rel.NewConst(value.Value{}, e.Type())
		}
		exprs = append(exprs, e)
	}
	return project(rel.Where(from.node, start...), make([]string, len(exprs)), exprs), nil
}

// children joins the rows of the last round, whose columns are parent, to FROM.
func (h hierarchy) children(round *rel.Round, parent []*rel.Column, named []field) (r rel.Relation, err error) {
	from, err := h.from(h.sel.From, h.scope)
	if err != nil {
		return r, err
	}
	parentFields := h.fields(named, parent)
	parentScope := h.scope.over(parentFields)
	level, err := h.op("+", parent[len(named)], rel.Literal(value.NewInt(1)))
	if err != nil {
		return r, err
	}
	fields := append(slices.Clone(from.fields), field{name: "LEVEL", expr: level, hidden: true})
	exprs := exprsOf(fields)
	for i, call := range h.calls {
		var e rel.Expr = parent[len(named)+1+i] // the root's value is handed down as it is
		switch call.Name {
		case "PRIOR":
			e, err = h.ownPart(call, parentScope)
		case "SYS_CONNECT_BY_PATH":
			var last rel.Expr
			last, err = h.ownPart(call, h.scope.over(from.fields))
			if err == nil {
				e, err = h.op("||", e, last)
			}
		}
		if err != nil {
			return r, err
		}
		exprs = append(exprs, e)
	}
	for _, call := range hierarchicalCalls(h.sel.ConnectBy) {
		if call.Name != "PRIOR" {
			return r, At(call, fault.Compilation("%s cannot be used in the CONNECT BY clause", call.Name))
		}
		e, err := h.ownPart(call, parentScope)
		if err != nil {
			return r, err
		}
		fields = append(fields, field{call: call, expr: e, hidden: true})
	}
	on, err := h.conditions(h.sel.ConnectBy, h.scope.over(fields))
	return project(&rel.Join{Left: round.Source(parent), Right: from.node, On: on}, make([]string, len(exprs)), exprs), err
}

// ownPart binds what one row gives to a call: its argument or, for a path, its step.
func (h hierarchy) ownPart(call *ast.Call, s *scope) (rel.Expr, error) {
	args, err := h.exprs(call.Args, s)
	switch {
	case err != nil:
		return nil, err
	case call.Name == "SYS_CONNECT_BY_PATH" && len(args) == 2:
		return h.op("||", args[1], args[0])
	case call.Name != "SYS_CONNECT_BY_PATH" && len(args) == 1:
		return args[0], nil
	}
	return nil, At(call, fault.Compilation("wrong number of arguments for %s", call.Name))
}

func exprsOf(fields []field) []rel.Expr {
	exprs := make([]rel.Expr, len(fields))
	for i, f := range fields {
		exprs[i] = f.expr
	}
	return exprs
}
