package sqlgen

import (
	"cmp"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// StageQuery is the query of a source's staging view.
func StageQuery(s *layout.Stage) string {
	list := sqltext.Quoted(layout.NamesOf(s.Passed()))
	for _, h := range s.Hashes {
		list = append(list, sqltext.As(stagedHash(s, h), h.Name))
	}
	for _, c := range s.Metadata() {
		list = append(list, sqltext.As(inputSQL(s.MetadataInput(c.Name), c.Type), c.Name))
	}
	if s.IsTable() {
		return sqltext.Select(list, quote(s.Name))
	}
	return sqltext.Select(list, sqltext.Block(InputsQuery(s)))
}

// InputsQuery is the query for a source's landed and derived columns, and the flag of a change log.
func InputsQuery(s *layout.Stage) string {
	names := layout.NamesOf(s.Inputs)
	derived := sqltext.Each(s.Inputs, func(c storage.Column) string { return sqltext.As(fromLanded(s, c), c.Name) })
	query := sqltext.Select(derived, cmp.Or(s.From, quote(s.Name)))
	switch {
	case s.Deleted == nil:
	case s.Delivery == layout.Log:
		query = sqltext.Select([]string{"*", isDeleted(s) + " AS " + layout.IsDeleted}, sqltext.Block(query))
		names = append(names, layout.IsDeleted)
	default:
		query = sqltext.Select(all, sqltext.Block(query), sqltext.Where("NOT "+isDeleted(s)))
	}
	if len(s.NullKeys) == 0 {
		return query
	}
	return sqltext.Select(items("", names, placeholders(s)), sqltext.Block(query))
}

// fromLanded spells an input in terms of the landed columns.
func fromLanded(s *layout.Stage, input storage.Column) string {
	if d := s.Derivation(input.Name); d != nil {
		return cast(sqltext.Embed(d.SQL), input.Type)
	}
	if s.From != "" { // hashes depend on types, so the declared ones must hold
		return cast(quote(input.Name), input.Type)
	}
	return quote(input.Name)
}

func isDeleted(s *layout.Stage) string {
	return "IFNULL(" + cast(sqltext.Embed(s.Deleted.SQL), storage.Boolean) + ", FALSE)"
}

// placeholders spells each input that has one for its NULLs. A delete keeps its NULLs, which stand for no key.
func placeholders(s *layout.Stage) map[string]string {
	exprs := map[string]string{}
	for name, placeholder := range s.NullKeys {
		isMissing := quote(name) + " IS NULL"
		if placeholder.ForBlank {
			isMissing = "NULLIF(TRIM(" + quote(name) + "), '') IS NULL"
		}
		if s.Delivery == layout.Log {
			isMissing += " AND NOT " + layout.IsDeleted
		}
		typ := s.Inputs[layout.IndexOf(s.Inputs, name)].Type
		exprs[name] = "IFF(" + isMissing + ", " + cast(ident.Literal(placeholder.Text), typ) + ", " + quote(name) + ")"
	}
	return exprs
}

// stagedHash spells a hashed column of a staging view.
func stagedHash(s *layout.Stage, h *layout.Hash) string {
	expr := hashSQL(h, sqltext.Quoted(layout.NamesOf(h.Inputs)))
	lacks := sqltext.Each(s.NeededOnDelete(h), func(key []storage.Column) string {
		return sqltext.AllOf(areNull(sqltext.Quoted(layout.NamesOf(key)))...)
	})
	if len(lacks) == 0 {
		return expr
	}
	return "IFF(" + layout.IsDeleted + " AND " + sqltext.AnyOf(lacks...) + ", NULL,\n" + sqltext.Indent(expr) + ")"
}
