package sqlgen

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// keysOf is the query for the keys that a business key has in a vault, named as in the table of erased keys.
// It may have several, as sources of different types spell it differently.
func keysOf(e *layout.Erasable, key []string, code string) (string, error) {
	switch {
	case len(e.Business) == 0:
		return "", fault.Invalid("cannot erase: the model does not say which columns hold the business key; give the hub its key")
	case len(key) != len(e.Business):
		return "", fault.Invalid("cannot erase: the key is %s, so it takes %d values, not %d", sqltext.Names(e.Business), len(e.Business), len(key))
	}
	spellings, err := withCode(e.Spellings, code)
	if err != nil {
		return "", err
	}
	var queries []string
	if values, ok := typed(key, e.Columns); e.Natural && ok {
		queries = append(queries, sqltext.Select(asErased(e, values), "DUAL"))
	}
	for _, s := range spellings {
		if values, ok := typed(key, s.Hash.Inputs); ok {
			queries = append(queries, sqltext.Select(asErased(e, []string{hashSQL(s.Hash, values)}), "DUAL"))
		}
	}
	if !e.Natural && takesGivenKeys(e) {
		queries = append(queries, lookUp(e, key, code))
	}
	if queries == nil {
		return "", fault.Value("cannot erase: %s is no value of %s", strings.Join(key, ", "), sqltext.Names(e.Business))
	}
	return sqltext.UnionAll(layout.Union(queries)...), nil
}

// withCode returns the spellings that have a collision code. Where all have the same, it can be left out.
func withCode(spellings []layout.Spelling, code string) ([]layout.Spelling, error) {
	codes := layout.Union(sqltext.Each(spellings, func(s layout.Spelling) string { return s.CollisionCode }))
	switch {
	case slices.Contains(codes, code):
		return slices.DeleteFunc(slices.Clone(spellings), func(s layout.Spelling) bool { return s.CollisionCode != code }), nil
	case code == "" && len(codes) <= 1:
		return spellings, nil
	case code == "":
		return nil, fault.Invalid("cannot erase: say which collision code the key has: %s", strings.Join(codes, ", "))
	}
	return nil, fault.Invalid("cannot erase: no source has the collision code %s.%s", code, fault.Suggest(code, codes))
}

// typed spells texts as values of columns. It reports false if one is no such value, or only becomes one by rounding.
func typed(texts []string, columns []storage.Column) (values []string, ok bool) {
	if len(texts) != len(columns) {
		return nil, false
	}
	for i, c := range columns {
		text := ident.Literal(texts[i])
		if c.Type.Kind == value.Text {
			values = append(values, text)
			continue
		}
		if _, err := value.Cast(value.NewText(texts[i]), c.Type, nil); err != nil || isRounded(texts[i], c.Type) {
			return nil, false
		}
		values = append(values, cast(text, c.Type))
	}
	return values, true
}

func isRounded(text string, t storage.Type) bool {
	_, decimals, _ := strings.Cut(strings.TrimSpace(text), ".")
	return t.Kind == value.Number && len(strings.TrimRight(decimals, "0")) > t.Scale
}

// takesGivenKeys reports whether a hub has hash keys that the model does not make itself.
func takesGivenKeys(e *layout.Erasable) bool {
	return len(e.Spellings) == 0 || slices.ContainsFunc(e.Table.Feeds, func(f *layout.Feed) bool {
		h := f.Stage.Hash(f.Selections[0][0].Name)
		return h == nil || h.Owner == ""
	})
}

// lookUp is the query for the hash keys that a hub stores with a business key.
func lookUp(e *layout.Erasable, key []string, code string) string {
	var conditions []string
	for i, name := range e.Business {
		conditions = append(conditions, "TO_VARCHAR("+quote(name)+") = "+ident.Literal(key[i]))
	}
	if t := e.Table; layout.IndexOf(t.Columns, t.CollisionCode) >= 0 {
		conditions = append(conditions, "IFNULL("+quote(t.CollisionCode)+", '') = "+ident.Literal(code))
	}
	return sqltext.Select(asErased(e, sqltext.Quoted(e.Table.Key)), quote(e.Table.Name), sqltext.Where(conditions...))
}
