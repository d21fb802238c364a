package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// A cte is one entry in a chain of named queries. Each use plans it again, like a view.
type cte struct {
	*ast.CTE
	earlier *cte
	home    *scope
	// rows, once set, stands in for the query: the last round of a recursion, or
	// the one run of a query that would not give the same rows twice.
	rows func() rel.Relation
}

// declare returns s with more CTEs.
func (s *scope) declare(with []ast.CTE) (*scope, error) {
	for i := range with {
		if slices.ContainsFunc(with[:i], func(c ast.CTE) bool { return c.Name == with[i].Name }) {
			return nil, At(with[i], fault.DuplicateAlias.Errorf("duplicate alias '%s'", with[i].Name))
		}
		s = s.withCTE(&cte{CTE: &with[i], earlier: s.ctes, home: s})
	}
	return s, nil
}

func (s *scope) withCTE(c *cte) *scope {
	inner := *s
	inner.ctes = c
	return &inner
}

func (s *scope) cte(name []string) *cte {
	c := s.ctes
	for c != nil && (len(name) != 1 || c.Name != name[0]) {
		c = c.earlier
	}
	return c
}

func (b *Binder) useCTE(c *cte) (r rel.Relation, err error) {
	if c.rows != nil {
		return c.rows(), nil
	}
	named := len(b.Named)
	if op, ok := c.Query.Body.(*ast.SetOp); ok && op.Op == "UNION" && op.All && !op.ByName {
		r, err = b.recursive(c, op)
	} else {
		r, err = b.query(c.Query, c.home)
		if err == nil {
			r, err = renamed(r, c.Columns, c.Name)
		}
	}
	if err != nil || b.tracking > 0 {
		return r, At(c, err)
	}
	// What comes of a stream is about as small as its changes, so computing it once beats pushing keys into it.
	_, union := c.Query.Body.(*ast.SetOp)
	small := c.Uses > 1 && !union && slices.ContainsFunc(b.Named[named:], func(o *catalog.Object) bool { return o.Kind == catalog.Stream })
	if !small && rel.Repeatable(r.Node) || len(rel.Free(r.Node)) > 0 {
		return r, nil
	}
	shared := rel.Shared(r)
	reads := slices.Clip(b.Named[named:])
	c.rows = func() rel.Relation {
		b.Named = append(b.Named, reads...)
		return shared()
	}
	return shared(), nil
}

func renamed(r rel.Relation, names []string, owner string) (rel.Relation, error) {
	if names == nil {
		return r, nil
	}
	if len(names) != len(r.Columns) {
		return r, fault.DeclaredColumnCount.Errorf("'%s' declared %d column(s), but its query produces %d column(s).", owner, len(names), len(r.Columns))
	}
	r.Names = names
	return r, nil
}
