package vault

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// clockSQL is the time in UTC, which no change of daylight saving turns back.
const clockSQL = "SYSDATE()"

// inputsSQL is the query for a source's landed and derived columns.
func (s *stage) inputsSQL() string {
	from := ident.Quote(s.name)
	if s.from != "" {
		from = s.from
	}
	return sqltext.Select(sqltext.Each(s.inputs, func(c storage.Column) string {
		expr := ident.Quote(c.Name)
		if d := s.derivation(c.Name); d != nil {
			expr = cast(sqltext.Embed(d.SQL), c.Type)
		} else if s.from != "" {
			expr = cast(expr, c.Type) // hashes depend on types, so the declared ones must hold
		}
		return sqltext.As(expr, c.Name)
	}), from)
}

func (s *stage) derivation(name string) *derived {
	if i := slices.IndexFunc(s.derived, func(d derived) bool { return d.Name == name }); i >= 0 {
		return &s.derived[i]
	}
	return nil
}

// querySQL is the query of the staging view.
func (s *stage) querySQL() string {
	items := sqltext.Quoted(namesOf(s.passed()))
	for _, h := range s.hashes {
		items = append(items, sqltext.As(h.sql(), h.name))
	}
	for _, c := range s.metadata() {
		items = append(items, sqltext.As(s.metadataInput(c.Name).sql(c.Type), c.Name))
	}
	if s.isTable() {
		return sqltext.Select(items, ident.Quote(s.name))
	}
	return sqltext.Select(items, sqltext.Block(s.inputsSQL()))
}

// sql spells an input as a value of type t.
func (in input) sql(t storage.Type) string {
	expr := ident.Quote(in.Name)
	switch {
	case in.special == fromClock:
		return clockSQL
	case in.special == fromAction:
		return "LEFT(METADATA$ACTION, 1)"
	case in.Name == "":
		return literal(in.constant)
	case in.Type.Alike(t):
		return expr
	case losesZone(in.Type, t):
		expr = "CONVERT_TIMEZONE('UTC', " + expr + ")"
	}
	return cast(expr, t)
}

// losesZone reports whether a cast would drop a time zone, so that the time must be put in UTC first.
func losesZone(from, to storage.Type) bool {
	return to.Kind == value.TimestampNTZ && (from.Kind == value.TimestampLTZ || from.Kind == value.TimestampTZ)
}

func cast(expr string, t storage.Type) string { return "CAST(" + expr + " AS " + sqltext.Type(t) + ")" }

func literal(v value.Value) string {
	switch v.Kind() {
	case value.Text:
		return ident.Literal(v.Text())
	case value.Binary:
		return "TO_BINARY('" + hex.EncodeToString([]byte(v.Text())) + "', 'HEX')"
	case value.TimestampNTZ:
		return "'" + strings.TrimSuffix(v.String(), " 00:00:00.000") + "'::TIMESTAMP_NTZ"
	}
	return v.String()
}

func (h *hash) sql() string {
	expr := hashSQL(h.plans[0], h.inputs)
	for _, plan := range h.plans[1:] {
		last := ident.Quote(h.inputs[private.Of(plan).Columns-1].Name)
		expr = "IFF(" + last + " IS NULL,\n" + sqltext.Indent(expr+",\n"+hashSQL(plan, h.inputs)) + ")"
	}
	return expr
}

// hashSQL spells what p.Sum computes.
func hashSQL(p *hashkey.Plan, inputs []storage.Column) string {
	plan := private.Of(p)
	c := plan.Config
	// A lone column's NULL can simply spread to the result.
	spreads := plan.Columns == 1 && plan.AllNull != hashkey.AllNullHashed
	var parts, nulls []string
	for _, part := range plan.Parts {
		if part.Column < 0 {
			parts, nulls = append(parts, ident.Literal(part.Text)), append(nulls, part.Text)
			continue
		}
		text := standardSQL(c, part.Rules, inputs[part.Column])
		if !spreads {
			text = "IFNULL(" + text + ", " + ident.Literal(part.Rules.NullText) + ")"
		}
		parts, nulls = append(parts, text), append(nulls, part.Rules.NullText)
	}
	text := parts[0]
	if len(parts) > 1 {
		text = "CONCAT_WS(" + ident.Literal(c.Separator) + ",\n" + sqltext.Indent(strings.Join(parts, ",\n")) + ")"
	}
	if !spreads && plan.AllNull != hashkey.AllNullHashed {
		text = "NULLIF(" + text + ", " + ident.Literal(strings.Join(nulls, c.Separator)) + ")"
	}
	if plan.TrimEnd {
		text = "REGEXP_REPLACE(" + text + ", " + ident.Literal("("+regexp.QuoteMeta(c.Separator)+")+$") + ", '')"
	}
	name := [...]string{hashkey.MD5: "MD5", hashkey.SHA1: "SHA1", hashkey.SHA256: "SHA2"}[c.Algorithm]
	if !c.Hex {
		name += "_BINARY"
	}
	if text = name + "(" + text + ")"; plan.AllNull == hashkey.AllNullIsZero {
		text = "IFNULL(" + text + ", " + literal(zeroHash(c)) + ")"
	}
	return cast(text, c.Type())
}

// formatOf returns the format that c fixes for a kind of value, or "".
func formatOf(c hashkey.Config, k value.Kind) string {
	return map[value.Kind]string{
		value.Date: c.DateFormat, value.Time: c.TimeFormat, value.TimestampNTZ: c.TimestampFormat,
		value.TimestampLTZ: c.ZonedTimestampFormat, value.TimestampTZ: c.ZonedTimestampFormat,
	}[k]
}

// standardSQL spells the text that one column adds to a hash, or NULL.
func standardSQL(c hashkey.Config, rules hashkey.Rules, column storage.Column) string {
	text := ident.Quote(column.Name)
	if format := formatOf(c, column.Type.Kind); format != "" {
		text = "TO_VARCHAR(" + text + ", " + ident.Literal(format) + ")"
	} else if column.Type.Kind != value.Text {
		text = cast(text, storage.Text)
	}
	// The text of a NUMBER has no blank and no letter, and is never empty.
	plain := column.Type.Kind == value.Number
	if rules.Trim && !plain {
		text = "TRIM(" + text + ")"
	}
	if rules.EmptyIsNull && !plain {
		text = "NULLIF(" + text + ", '')"
	}
	if len(c.Reserved) > 0 {
		// SQL cannot raise an error in an expression, so a conversion that must fail carries the message.
		found := sqltext.Each(c.Reserved, func(r string) string { return "CONTAINS(" + text + ", " + ident.Literal(r) + ")" })
		text = "IFF(" + strings.Join(found, " OR ") + ", TO_VARCHAR(TO_NUMBER('cannot hash ' || " + text + ")), " + text + ")"
	}
	for _, e := range c.Escapes {
		text = "REPLACE(" + text + ", " + ident.Literal(e.Old) + ", " + ident.Literal(e.New) + ")"
	}
	if c.Quote != "" {
		text = "CONCAT(" + ident.Literal(c.Quote) + ", " + text + ", " + ident.Literal(c.Quote) + ")"
	}
	if rules.Upper && (!plain || c.Quote != "" || len(c.Escapes) > 0) {
		text = "UPPER(" + text + ")"
	}
	if c.Ignored != "" {
		text = "TRANSLATE(" + text + ", " + ident.Literal(c.Ignored) + ", '')"
	}
	return text
}
