package sqlgen

import (
	"regexp"
	"strings"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// hashSQL spells a hash, given an expression for each of its inputs.
func hashSQL(h *layout.Hash, inputs []string) string {
	expr := sumSQL(h, h.Plans[0], inputs)
	for _, plan := range h.Plans[1:] {
		last := inputs[private.Of(plan).Columns-1]
		expr = "IFF(" + last + " IS NULL,\n" + sqltext.Indent(expr+",\n"+sumSQL(h, plan, inputs)) + ")"
	}
	return expr
}

var digestFunctions = [...]string{hashkey.MD5: "MD5", hashkey.SHA1: "SHA1", hashkey.SHA256: "SHA2"}

// sumSQL spells what p.Sum computes.
func sumSQL(h *layout.Hash, p *hashkey.Plan, inputs []string) string {
	plan := private.Of(p)
	c := plan.Config
	// A lone column's NULL can simply spread to the result.
	spreads := plan.Columns == 1 && plan.AllNull != hashkey.AllNullHashed
	var parts, nulls []string
	for _, part := range plan.Parts {
		if part.Column < 0 {
			parts = append(parts, ident.Literal(part.Text))
			nulls = append(nulls, part.Text)
			continue
		}
		text := standardSQL(h, part.Rules, inputs[part.Column], h.Inputs[part.Column].Type.Kind)
		if !spreads {
			text = "IFNULL(" + text + ", " + ident.Literal(part.Rules.NullText) + ")"
		}
		parts = append(parts, text)
		nulls = append(nulls, part.Rules.NullText)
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
	function := digestFunctions[c.Algorithm]
	if !c.Hex {
		function += "_BINARY"
	}
	text = function + "(" + text + ")"
	if plan.AllNull == hashkey.AllNullIsZero {
		text = "IFNULL(" + text + ", " + literal(layout.ZeroHash(c)) + ")"
	}
	return cast(text, c.Type())
}

// standardSQL spells the text that one input adds to a hash, or NULL.
func standardSQL(h *layout.Hash, rules hashkey.Rules, input string, kind value.Kind) string {
	c, text := h.Config(), input
	if format := h.Format(kind); format != "" {
		text = "TO_VARCHAR(" + text + ", " + ident.Literal(format) + ")"
	} else if kind != value.Text {
		text = cast(text, storage.Text)
	}
	// The text of a NUMBER has no blank and no letter, and is never empty.
	plain := kind == value.Number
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
