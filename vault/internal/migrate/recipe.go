package migrate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// This file says, as text for a manifest, what a table's stored keys and hashdiffs are made of.
// Deployed vaults hold these texts, so what they say of an existing model must never change.

// configFingerprint stands for the settings of version 1. A later setting gets an entry of its own.
func configFingerprint(c hashkey.Config) string {
	rules := func(r hashkey.Rules) string {
		return fmt.Sprintf("{%t %t %t %s %d}", r.Trim, r.EmptyIsNull, r.Upper, r.NullText, r.AllNull)
	}
	list := func(items []string) string { return "[" + strings.Join(items, " ") + "]" }
	fields := []string{
		strconv.Itoa(int(c.Algorithm)), strconv.FormatBool(c.Hex), c.Separator,
		rules(c.Keys), rules(c.Diffs),
		c.Tenant, c.CollisionCode,
		c.Quote, list(sqltext.Each(c.Escapes, escapeText)), list(c.Reserved), c.Ignored,
		strconv.FormatBool(c.SortDiff), strconv.FormatBool(c.KeysInDiff), strconv.FormatBool(c.TrimDiffEnd),
		c.DateFormat, c.TimeFormat, c.TimestampFormat, c.ZonedTimestampFormat,
	}
	return fingerprint("{" + strings.Join(fields, " ") + "}")
}

func escapeText(e hashkey.Escape) string { return "{" + e.Old + " " + e.New + "}" }

// A hashedColumn is a key or hashdiff that one source gives a table.
type hashedColumn struct {
	entry  Entry
	stage  *layout.Stage
	staged storage.Column
}

func hashedColumns(t *layout.Table, f *layout.Feed) (columns []hashedColumn) {
	for _, name := range t.Names() {
		isDiff := name == t.HashDiff && t.Kind != model.Tracking
		isKey := slices.Contains(t.Required, name) && !slices.Contains(t.State, name)
		if !isDiff && !isKey {
			continue
		}
		staged := f.Input(t, name).Column
		part := name + " from " + f.Stage.Name
		if staged.Name != name && name != t.HashDiff { // one source can feed a key in several roles
			part += " as " + staged.Name
		}
		columns = append(columns, hashedColumn{Entry{hashEntry, t.Name, part}, f.Stage, staged})
	}
	return columns
}

// derived returns the derived columns that go into h.
func (h hashedColumn) derived() (derived []*layout.Derived) {
	for _, name := range h.stage.InputsOf(h.staged.Name) {
		if d := h.stage.Derivation(name); d != nil {
			derived = append(derived, d)
		}
	}
	return derived
}

// expression returns the entry for the SQL of a derived column that goes into h.
func (h hashedColumn) expression(d *layout.Derived) Entry {
	return Entry{expressionEntry, h.entry.Object, d.Name + " from " + h.stage.Name}
}

// appended joins, in a recipe, the inputs that can be added without changing a hash.
const appended = " + "

// recipe says what a staged column is made of, down to the landed ones.
func recipe(v *layout.Vault, s *layout.Stage, c storage.Column) string {
	h := s.Hash(c.Name)
	if h == nil {
		return inputRecipe(s, c)
	}
	var text strings.Builder
	if upper := h.Config().Diffs.Upper; upper != v.Hash.Diffs.Upper {
		fmt.Fprintf(&text, "case_sensitive: %t; ", !upper)
	}
	first := private.Of(h.Plans[0])
	for i, part := range private.Of(h.Plans[len(h.Plans)-1]).Parts {
		switch {
		case i == 0:
		case i >= len(first.Parts) || first.TrimEnd:
			text.WriteString(appended)
		default:
			text.WriteString(", ")
		}
		if part.Column < 0 {
			text.WriteString(ident.Literal(part.Text))
			continue
		}
		input := h.Inputs[part.Column]
		text.WriteString(inputRecipe(s, input))
		if placeholder, ok := s.NullKeys[input.Name]; ok && nullWasStored(h, input) {
			text.WriteString(" OR " + ident.Literal(placeholder.Text))
		}
	}
	return text.String()
}

// nullWasStored reports whether a table can hold h for a NULL in an input, so that a new placeholder would alter it.
// A row whose whole business key gives no hash was dropped instead.
func nullWasStored(h *layout.Hash, input storage.Column) bool {
	isWholeKey := slices.ContainsFunc(h.Groups, func(key []storage.Column) bool { return len(key) == 1 && key[0].Name == input.Name })
	return !isWholeKey || h.Config().Keys.AllNull != hashkey.AllNullIsNull
}

func inputRecipe(s *layout.Stage, c storage.Column) string {
	typeOf := func(c storage.Column) string { return sqltext.Type(layout.Widest(c.Type)) }
	d := s.Derivation(c.Name)
	if d == nil {
		return ident.Quote(c.Name) + " " + typeOf(c)
	}
	uses := sqltext.Each(d.Uses, func(name string) string { return typeOf(s.Landed[layout.IndexOf(s.Landed, name)]) })
	// This loses the blanks inside strings. An expressionEntry has them.
	return "(" + strings.Join(strings.Fields(d.SQL), " ") + " of " + strings.Join(uses, ", ") + ") AS " + typeOf(c)
}
