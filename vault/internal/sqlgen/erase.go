package sqlgen

import (
	"maps"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// Erase is the one statement that erases a business key of a hub or reference table. code is its
// collision code, if the sources have several.
//
// It records the key, and then clears all that is kept of any recorded key, so it can be repeated.
func Erase(v *layout.Vault, hub string, key []string, code string) (string, error) {
	e, err := findErasable(v, hub)
	if err != nil {
		return "", err
	}
	keys, err := keysOf(e, key, code)
	if err != nil {
		return "", fault.In(err, e.Table.Name, "", 0)
	}
	statements := []string{
		"IF (NOT EXISTS " + sqltext.Block(keys) + ") THEN\n  RAISE NO_SUCH_KEY;\nEND IF",
		record(v, e, keys),
	}
	affected := []*layout.Erasable{e}
	for _, link := range v.Erasables {
		if keys := linkKeys(v, link, e); keys != "" {
			affected = append(affected, link)
			statements = append(statements, record(v, link, keys))
		}
	}
	for _, t := range v.Tables {
		statements = append(statements, eraseTable(v, t, affected)...)
	}
	for _, s := range v.Snapshots {
		statements = append(statements, erasePointers(v, s, affected)...)
	}
	for _, s := range v.Stages {
		statements = append(statements, eraseLanded(v, s, affected)...)
	}
	return transaction(statements, "cannot erase: "+e.Table.Name+" has no such key"), nil
}

// transaction makes statements one that does all or nothing. They may raise NO_SUCH_KEY, which has the given message.
func transaction(statements []string, message string) string {
	body := strings.Join(slices.Concat([]string{"BEGIN TRANSACTION"}, statements, []string{"COMMIT;"}), ";\n")
	block := "DECLARE\n  NO_SUCH_KEY EXCEPTION (-20001, " + ident.Literal(message) + ");\nBEGIN\n" + sqltext.Indent(body) +
		"\nEXCEPTION\n  WHEN OTHER THEN\n    ROLLBACK;\n    RAISE;\nEND;"
	if strings.Contains(block, "$$") {
		return "EXECUTE IMMEDIATE " + ident.Literal(block)
	}
	return "EXECUTE IMMEDIATE $$\n" + block + "\n$$"
}

func findErasable(v *layout.Vault, name string) (*layout.Erasable, error) {
	name = ident.Normalize(name)
	var known []string
	for _, e := range v.Erasables {
		if e.Ends != nil {
			continue
		}
		if e.Name == name || e.Table.Name == name {
			return e, nil
		}
		known = append(known, e.Name)
	}
	return nil, fault.New(fault.ErrNotFound, "model %s has no hub or reference table %s.%s", v.Name, name, fault.Suggest(name, known))
}

// record is the statement that adds the keys that a query gives to those that are erased.
func record(v *layout.Vault, e *layout.Erasable, keys string) string {
	erased, names := quote(v.Erased.Name), layout.NamesOf(e.Columns)
	isNew := "NOT " + sqltext.Exists(erased+" E", sqltext.Match("E", "K", names))
	return "INSERT INTO " + erased + " (" + sqltext.Names(names) + ")\n" +
		sqltext.Select([]string{"DISTINCT *"}, sqltext.Block(keys)+" K", sqltext.Where(append(areNotNull(sqltext.Of("K", names)), isNew)...))
}

// asErased names the expressions of a key as the table of erased keys does.
func asErased(e *layout.Erasable, key []string) (list []string) {
	for i, c := range e.Columns {
		list = append(list, sqltext.As(key[i], c.Name))
	}
	return list
}

// linkKeys is the query for the keys of a link that has an erased key of hub at an end, or "" if it has no such end.
// Its sources are asked too, as a satellite may have been loaded before the link.
func linkKeys(v *layout.Vault, link, hub *layout.Erasable) string {
	var queries []string
	for _, end := range link.Ends {
		if end.Hub == hub {
			isErased := amongErased(v, hub, sqltext.Quoted(end.Columns))
			queries = append(queries, sqltext.Select(asErased(link, sqltext.Quoted(link.Table.Key)), quote(link.Table.Name), sqltext.Where(isErased)))
		}
	}
	for _, t := range v.Tables {
		for _, f := range t.Feeds {
			if len(f.Guards) == 0 || f.Guards[0].Erasable != link {
				continue
			}
			for _, g := range guardsOn(f, hub) {
				isErased := amongErased(v, hub, guardedKey(g, quote))
				queries = append(queries, sqltext.Select(asErased(link, guardedKey(f.Guards[0], quote)), quote(f.Stage.View), sqltext.Where(isErased)))
			}
		}
	}
	return sqltext.UnionAll(layout.Union(queries)...)
}

// guardsOn returns a feed's guards for any of some hubs and links.
func guardsOn(f *layout.Feed, erasables ...*layout.Erasable) []layout.Guard {
	return slices.DeleteFunc(slices.Clone(f.Guards), func(g layout.Guard) bool { return !slices.Contains(erasables, g.Erasable) })
}

// hasErasedKey is the condition that a row with t's key is erased, or "" if t has no data of the affected hubs and links.
func hasErasedKey(v *layout.Vault, t *layout.Table, affected []*layout.Erasable) string {
	guards := t.Feeds[0].Guards
	if len(guards) == 0 || !slices.Contains(affected, guards[0].Erasable) {
		return ""
	}
	return amongErased(v, guards[0].Erasable, sqltext.Quoted(t.Key))
}

func eraseTable(v *layout.Vault, t *layout.Table, affected []*layout.Erasable) (statements []string) {
	isErased := hasErasedKey(v, t, affected)
	if isErased == "" {
		return nil
	}
	names := []string{t.Name}
	for _, c := range []*layout.Companion{t.Repeats, t.Members} {
		if c != nil {
			names = append(names, c.Name)
		}
	}
	return sqltext.Each(names, func(name string) string {
		if t.Descriptive {
			return "DELETE FROM " + quote(name) + "\n" + sqltext.Where(isErased)
		}
		return blank(name, t.Blanked, isErased)
	})
}

// blank is the statement that sets columns to NULL in the rows that meet a condition.
func blank(table string, names []string, condition string) string {
	assignments := sqltext.Each(names, func(name string) string { return quote(name) + " = NULL" })
	return update(table, assignments, condition, sqltext.AnyOf(areNotNull(sqltext.Quoted(names))...))
}

// erasePointers has a PIT point at the ghost in place of the rows that are erased.
func erasePointers(v *layout.Vault, s *layout.Snapshot, affected []*layout.Erasable) (statements []string) {
	for _, t := range s.Satellites {
		isErased := hasErasedKey(v, t, affected)
		if isErased == "" || !t.Descriptive {
			continue
		}
		assignments := sqltext.Each(t.Pointer(), func(name string) string { return quote(t.Name+"_"+name) + " = " + ghostValue(v, t, name) })
		statements = append(statements, update(s.Name, assignments, isErased))
	}
	return statements
}

// eraseLanded clears the rows of erased keys in a source's table, if the model made it. It blanks every column that
// no key, time or other table needs. If that would leave erased data, as in a document that also holds the key, it deletes the rows.
func eraseLanded(v *layout.Vault, s *layout.Stage, affected []*layout.Erasable) []string {
	var conditions, erased []string
	needed := slices.Sorted(maps.Values(s.Declared))
	if s.Deleted != nil {
		needed = append(needed, s.Deleted.Uses...)
	}
	for _, t := range v.Tables {
		for _, f := range t.Feeds {
			if f.Stage != s {
				continue
			}
			guards := guardsOn(f, affected...)
			for _, g := range guards {
				key := guardedKey(g, func(name string) string { return stagedFromLanded(s, name) })
				conditions = layout.Union(conditions, []string{amongErased(v, g.Erasable, key)})
			}
			for _, selection := range f.Selections {
				for i, name := range t.Names() {
					inputs := s.InputsOf(selection[i].Name)
					if len(guards) > 0 && t.Erases(name) {
						erased = append(erased, inputs...)
					} else {
						needed = append(needed, inputs...)
					}
				}
			}
		}
	}
	if s.From != "" || conditions == nil {
		return nil
	}
	nullable := slices.DeleteFunc(slices.Clone(s.Landed), func(c storage.Column) bool { return c.Required })
	blanked := layout.Without(layout.NamesOf(nullable), s.LandedOf(needed)...)
	left := layout.Without(s.LandedOf(layout.Without(erased, needed...)), blanked...)
	switch isErased := sqltext.AnyOf(conditions...); {
	case len(left) > 0:
		return []string{onPurpose("DELETE FROM " + quote(s.Name) + "\n" + sqltext.Where(isErased))}
	case len(blanked) > 0:
		return []string{onPurpose(blank(s.Name, blanked, isErased))}
	}
	return nil
}

// onPurpose tells the hazard checker that the source's append-only streams are meant to miss a statement.
func onPurpose(statement string) string {
	return strings.Replace(statement, "\n", " -- firn:ignore append-only\n", 1)
}

// stagedFromLanded spells a key column of a staging view in terms of the landed columns.
func stagedFromLanded(s *layout.Stage, name string) string {
	inputs := sqltext.Each(s.InputsOf(name), func(name string) string { return fromLanded(s, s.Inputs[layout.IndexOf(s.Inputs, name)]) })
	if h := s.Hash(name); h != nil {
		return hashSQL(h, inputs)
	}
	return inputs[0]
}
