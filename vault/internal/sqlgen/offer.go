package sqlgen

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A tableSQL writes a statement about one table of a vault.
type tableSQL struct {
	*layout.Table
	vault *layout.Vault
	steps sqltext.Chain
}

func newTableSQL(v *layout.Vault, t *layout.Table) *tableSQL { return &tableSQL{Table: t, vault: v} }

func (t *tableSQL) columns() []string { return slices.Clip(sqltext.Quoted(t.Names())) }

// values returns the expression for each column of the table that a selection takes from a staged row.
func (t *tableSQL) values(f *layout.Feed, selection []layout.Input) map[string]string {
	exprs := map[string]string{}
	for i, c := range t.Columns {
		exprs[c.Name] = inputSQL(selection[i], c.Type)
		if slices.Contains(t.Blanked, c.Name) {
			exprs[c.Name] = "IFF(" + t.isErased(f) + ", NULL, " + exprs[c.Name] + ")"
		}
	}
	return exprs
}

// stagedNames spells the staged columns that a selection takes the named ones from, leaving out constants.
func (t *tableSQL) stagedNames(selection []layout.Input, names []string) (staged []string) {
	for i, c := range t.Columns {
		if selection[i].Name != "" && slices.Contains(names, c.Name) {
			staged = append(staged, quote(selection[i].Name))
		}
	}
	return staged
}

// offer is the query for the named columns of the rows that a feed offers the table from a stream or
// view, under more conditions. It leaves out rows that lack a key, and what has been erased.
func (t *tableSQL) offer(f *layout.Feed, names []string, from string, more ...string) string {
	if t.Descriptive {
		from += " S"
		for _, g := range f.Guards {
			same := sqltext.Equal(sqltext.Of("E", layout.NamesOf(g.Columns)), guardedKey(g, func(name string) string { return column("S", name) }))
			more = append(slices.Clip(more), "NOT "+sqltext.Exists(quote(t.vault.Erased.Name)+" E", same))
		}
	}
	return sqltext.UnionAll(sqltext.Each(f.Selections, func(selection []layout.Input) string {
		conditions := append(areNotNull(t.stagedNames(selection, t.Required)), more...)
		return sqltext.Select(items("", names, t.values(f, selection)), from, sqltext.Where(conditions...))
	})...)
}

// sightings is offer for the rows of a stream that say what the source holds, and the deletes that the table takes like them.
func (t *tableSQL) sightings(f *layout.Feed, names []string, stream string) string {
	if f.Stage.Delivery == layout.InPlace {
		return t.offer(f, names, quote(stream), isInsert)
	}
	return t.held(f, names, stream)
}

// held is sightings for a view, or a stream that has only inserts.
func (t *tableSQL) held(f *layout.Feed, names []string, from string) string {
	if f.Delivery == layout.Log && !t.TakesDeletes {
		return t.offer(f, names, quote(from), "NOT "+layout.IsDeleted)
	}
	return t.offer(f, names, quote(from))
}

// streamed returns the query for the sightings in the stream of each of feeds.
func (t *tableSQL) streamed(feeds []*layout.Feed) []string {
	return sqltext.Each(feeds, func(f *layout.Feed) string { return t.sightings(f, t.Names(), f.Stream) })
}

// isErased is the condition that a row staged for f is about an erased key.
func (t *tableSQL) isErased(f *layout.Feed) string {
	return sqltext.AnyOf(sqltext.Each(f.Guards, func(g layout.Guard) string {
		return amongErased(t.vault, g.Erasable, guardedKey(g, quote))
	})...)
}

// guardedKey spells a guard's key in the types of the table of erased keys. spell gives the SQL of a staged column.
func guardedKey(g layout.Guard, spell func(name string) string) (key []string) {
	for i, in := range g.Staged {
		key = append(key, converted(spell(in.Name), in, g.Columns[i].Type))
	}
	return key
}

// amongErased is the condition that a key of e has been erased.
func amongErased(v *layout.Vault, e *layout.Erasable, key []string) string {
	names := layout.NamesOf(e.Columns)
	return sqltext.Tuple(key) + " IN (SELECT " + sqltext.Names(names) + " FROM " + quote(v.Erased.Name) + " WHERE " + quote(names[0]) + " IS NOT NULL)"
}

// lacksKey is the condition that from, which has the columns of f's staging view, offers the table no key that T has in names.
func (t *tableSQL) lacksKey(f *layout.Feed, from string, names []string) string {
	key := strings.Join(items("", t.Key, t.values(f, f.Selections[0])), ", ")
	return "NOT " + sqltext.Exists("(SELECT "+key+" FROM "+from+") W", sqltext.Equal(sqltext.Of("W", t.Key), sqltext.Of("T", names)))
}

// isGone returns the conditions that none of the feeds' sources holds the key of T.
func (t *tableSQL) isGone(feeds []*layout.Feed) []string {
	return sqltext.Each(feeds, func(f *layout.Feed) string { return t.lacksKey(f, quote(f.Stage.View), t.Key) })
}

// asDelete returns the columns that make a row of a status or effectivity satellite a delete, with their values.
func (t *tableSQL) asDelete(effective string) map[string]string {
	if t.Kind == model.Status {
		return map[string]string{t.Status: ident.Literal(layout.Deleted)}
	}
	exprs := map[string]string{t.EndTime: effective, t.EffectiveTime: effective}
	for _, name := range t.Blanked {
		exprs[name] = cast("NULL", t.Column(name).Type)
	}
	return exprs
}

// timed adds a step that gives a link's row its own time as its start and effective time, where the source has none.
func (t *tableSQL) timed(name string, more ...string) {
	exprs := map[string]string{}
	for _, column := range t.Timed {
		exprs[column] = quote(t.Time())
	}
	if len(exprs) > 0 {
		t.steps.Add(name, sqltext.Select(append(items("", t.Names(), exprs), more...), t.steps.Last))
	}
}
