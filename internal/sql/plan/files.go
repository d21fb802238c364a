package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/storage"
)

// ExternalMetadata is how many columns end an external table's rows in the
// store: the file's name, the row's number, and the file's registration.
const ExternalMetadata = 3

func hideFileColumns(s Source) Source {
	n := len(s.Columns) - ExternalMetadata
	s.Hidden = s.Columns[n : n+2]
	s.HiddenNames = s.Names[n : n+2]
	s.Columns, s.Names = s.Columns[:n:n], s.Names[:n:n]
	return s
}

// stillRegistered makes the rows appended to an external table those of an
// insert-only stream, which leaves out files that have since been removed or rewritten.
func stillRegistered(r rel.Relation, table *catalog.Object) rel.Relation {
	changes := len(r.Columns) - 3
	n := changes - ExternalMetadata
	present := &rel.Call{Name: "REGISTERED", Result: storage.Boolean, Args: []rel.Expr{r.Columns[changes-1]}, Volatility: rel.Volatile}
	present.Kernel = func(x *rel.Exec, args []*value.Vector, rows int) (*value.Vector, error) {
		now, err := private.Of(x.Tx).Read(table.Table())
		if err != nil {
			return nil, err
		}
		out := value.NewVector(storage.Boolean, rows)
		for _, found := range now.Contains([]*storage.Column{&now.Columns()[len(now.Columns())-1]}, args) {
			out.Append(value.NewBool(found))
		}
		return out, nil
	}
	return rel.Relation{
		Node:    rel.Where(r.Node, present),
		Columns: slices.Concat(r.Columns[:n], r.Columns[changes:], r.Columns[n:n+1]),
		Names:   slices.Concat(r.Names[:n], r.Names[changes:], r.Names[n:n+1]),
	}
}

// ItemsOver binds a select list over the columns of source, which alias names unless it is empty.
func (b *Binder) ItemsOver(items []ast.Item, source Source, alias string) (exprs []rel.Expr, err error) {
	s := &scope{fields: source.fields([]string{alias})}
	for _, item := range items {
		if star, ok := item.Expr.(*ast.Star); ok {
			fields, err := b.star(star, s)
			if err != nil {
				return nil, err
			}
			for _, f := range fields {
				exprs = append(exprs, f.expr)
			}
			continue
		}
		e, err := b.expr(item.Expr, s)
		if err != nil {
			return nil, err
		}
		exprs = append(exprs, e)
	}
	return exprs, nil
}
