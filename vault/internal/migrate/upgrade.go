package migrate

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqlgen"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// upgrade adds to a manifest of version 1 the entries of version 2, as far as v needs them.
// It leaves out the version, which a deployment writes once it has succeeded.
func (m Manifest) upgrade(v *layout.Vault, query Querier) error {
	for _, t := range v.Tables {
		if m[Entry{rulesEntry, t.Name, "kind"}] == string(model.Status) && !m.has(loadTimesOf(t.Name)) {
			m[loadTimesOf(t.Name)] = byClock
		}
		for _, f := range t.Feeds {
			for _, h := range hashedColumns(t, f) {
				if err := m.recoverExpressions(h, query); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// recoverExpressions finds out whether the derived columns in a hash have the strings that they were
// deployed with. Version 1 did not record the blanks in those, but the staging view has them.
func (m Manifest) recoverExpressions(h hashedColumn, query Querier) error {
	for _, d := range h.derived() {
		text := sqltext.Squeeze(d.SQL)
		wasHashed := strings.Contains(m[h.entry], inputRecipe(h.stage, storage.Column{Name: d.Name, Type: d.Type}))
		hasView := m.has(Entry{Kind: stageEntry, Object: h.stage.View})
		if !wasHashed || !hasView || m.has(h.expression(d)) || !strings.ContainsAny(text, `'"$`) {
			continue
		}
		rows, err := query("SELECT GET_DDL('VIEW', " + ident.Literal(ident.Quote(h.stage.View)) + ")")
		if err != nil {
			return err
		}
		if !strings.Contains(sqltext.Squeeze(rows[0][0]), text) {
			text = "what the view " + h.stage.View + " has"
		}
		m[h.expression(d)] = text
	}
	return nil
}

// keyGhosts gives a zero key to each ghost that version 1 left with a NULL in its natural key.
func (m *migration) keyGhosts() {
	if m.old.has(Entry{Kind: versionEntry}) {
		return
	}
	for _, t := range m.Tables {
		isNatural := slices.ContainsFunc(t.Key, func(name string) bool { return t.Column(name).Type != m.Hash.Type() })
		if isNatural && t.Ghost && m.had(ghostEntry, t.Name) {
			m.run(sqlgen.KeyGhost(m.Vault, t))
		}
	}
}
