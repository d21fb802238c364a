package plan

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
)

// star returns the fields that * stands for, after ILIKE, EXCLUDE, REPLACE and RENAME.
func (b *Binder) star(star *ast.Star, s *scope) (fields []field, err error) {
	known := len(star.Table) == 0
	for _, f := range s.fields {
		known = known || f.in(star.Table)
		if !f.hidden && f.in(star.Table) && (!f.shadowed || len(star.Table) > 0) {
			fields = append(fields, f)
		}
	}
	if !known {
		return nil, At(star, fault.Compilation("Object '%s' does not exist or not authorized.", strings.Join(star.Table, ".")))
	}
	if star.ILike != nil {
		fields = slices.DeleteFunc(fields, func(f field) bool { return !function.Like(value.Upper(f.name), value.Upper(*star.ILike), "") })
	}
	find := func(name string) (int, error) {
		named := func(f field) bool { return f.name == name }
		i := slices.IndexFunc(fields, named)
		switch {
		case i < 0:
			return 0, At(star, fault.New(fault.ErrNotFound, "SQL compilation error: column '%s' does not exist", name))
		case slices.ContainsFunc(fields[i+1:], named):
			return 0, At(star, errAmbiguous(name))
		}
		return i, nil
	}
	for _, name := range star.Exclude {
		i, err := find(name)
		if err != nil {
			return nil, err
		}
		fields = slices.Delete(fields, i, i+1)
	}
	for _, item := range star.Replace {
		i, err := find(item.Alias)
		if err == nil {
			fields[i].expr, err = b.expr(item.Expr, s)
		}
		if err != nil {
			return nil, err
		}
	}
	renamed := slices.Clone(fields)
	for _, rename := range star.Rename {
		i, err := find(rename.From)
		if err != nil {
			return nil, err
		}
		renamed[i].name = rename.To
	}
	return renamed, nil
}
