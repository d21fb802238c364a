// Package sqltext lays out generated Snowflake SQL.
//
// A function that takes names takes them as stored, and quotes them. Every other
// string is SQL already.
package sqltext

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
)

// width is the longest list that stays on one line.
const width = 88

// Each returns what format makes of each item.
func Each[T any](items []T, format func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return texts
}

// Quoted spells each of names.
func Quoted(names []string) []string { return Each(names, ident.Quote) }

// Names spells names as a list.
func Names(names []string) string { return strings.Join(Quoted(names), ", ") }

// Of spells each of names as a column of alias.
func Of(alias string, names []string) []string {
	return Each(names, func(name string) string { return alias + "." + ident.Quote(name) })
}

// As names an expression, unless it is that name.
func As(expr, name string) string {
	if name = ident.Quote(name); name != expr {
		return expr + " AS " + name
	}
	return expr
}

// Equal is the condition that each expression of left equals that of right.
func Equal(left, right []string) string {
	terms := make([]string, len(left))
	for i := range left {
		terms[i] = left[i] + " = " + right[i]
	}
	return strings.Join(terms, " AND ")
}

// Match is the condition that the aliases a and b agree in the named columns.
func Match(a, b string, names []string) string { return Equal(Of(a, names), Of(b, names)) }

// Indent moves text to the right, but for lines that begin inside a string, a
// quoted name or a comment, whose meaning that could change.
func Indent(text string) string {
	var out strings.Builder
	out.WriteString("  ")
	for text != "" {
		n := tokenLength(text)
		if out.WriteString(text[:n]); text[0] == '\n' {
			out.WriteString("  ")
		}
		text = text[n:]
	}
	return out.String()
}

// tokenLength returns the length of the quoted text or comment that starts text, or else 1.
func tokenLength(text string) int {
	for _, pair := range [...][2]string{{"'", "'"}, {`"`, `"`}, {"$$", "$$"}, {"/*", "*/"}, {"--", "\n"}, {"//", "\n"}} {
		if !strings.HasPrefix(text, pair[0]) {
			continue
		}
		for i := len(pair[0]); i < len(text); i++ {
			switch {
			case text[i] == '\\' && pair[0] == "'":
				i++
			case text[i] == '\n' && pair[1] == "\n":
				return i
			case strings.HasPrefix(text[i:], pair[1]):
				return i + len(pair[1])
			}
		}
		return len(text)
	}
	return 1
}

// Block puts text in parentheses, on lines of its own.
func Block(text string) string { return "(\n" + Indent(text) + "\n)" }

// Embed returns a user's SQL so that a comment at its end cannot swallow what follows.
func Embed(text string) string {
	if text = strings.TrimSpace(text); strings.Contains(text, "--") || strings.Contains(text, "//") {
		return text + "\n"
	}
	return text
}

// Select spells a query. Empty clauses are left out.
func Select(items []string, from string, clauses ...string) string {
	text := "SELECT " + strings.Join(items, ", ")
	if len(text) > width {
		text = "SELECT\n" + Indent(strings.Join(items, ",\n"))
	}
	text += "\nFROM " + from
	for _, clause := range clauses {
		if clause != "" {
			text += "\n" + clause
		}
	}
	return text
}

// Where spells the clause that requires all of conditions, or nothing if there are none.
func Where(conditions ...string) string {
	if len(conditions) == 0 {
		return ""
	}
	return "WHERE " + strings.Join(conditions, "\n  AND ")
}

// Exists is the condition that from has a row that meets another.
func Exists(from, condition string) string {
	return "EXISTS (SELECT 1 FROM " + from + " WHERE " + condition + ")"
}

// UnionAll chains queries.
func UnionAll(queries ...string) string { return strings.Join(queries, "\nUNION ALL\n") }

// Over spells a window. order may be empty.
func Over(partition, order []string) string {
	text := " OVER (PARTITION BY " + strings.Join(partition, ", ")
	if len(order) > 0 {
		text += " ORDER BY " + strings.Join(order, ", ")
	}
	return text + ")"
}

// Descending reverses sort keys.
func Descending(keys []string) []string {
	return Each(keys, func(key string) string { return key + " DESC" })
}

// First spells the clause that keeps the first row of each partition.
func First(partition, order []string) string {
	return "QUALIFY ROW_NUMBER()" + Over(partition, order) + " = 1"
}

// A Chain is a query in named steps. The zero Chain has none.
type Chain struct {
	steps []string
	// Last is the name of the newest step.
	Last string
}

// Add appends a step.
func (c *Chain) Add(name, query string) {
	c.steps, c.Last = append(c.steps, name+" AS "+Block(query)), name
}

// Extend appends a step that is the last one with more columns.
func (c *Chain) Extend(name string, items ...string) {
	c.Add(name, Select(append([]string{"*"}, items...), c.Last))
}

// Filter appends a step that is the last one under a clause.
func (c *Chain) Filter(name, clause string) { c.Add(name, Select([]string{"*"}, c.Last, clause)) }

// End returns the whole query, given the one that reads its steps.
func (c *Chain) End(query string) string {
	return "WITH " + strings.Join(c.steps, ",\n") + "\n" + query
}

// Script joins statements into the text of a file.
func Script(statements []string) string { return strings.Join(statements, ";\n\n") + ";\n" }

// Type spells a type without the sizes that it gets by default.
func Type(t value.Type) string {
	text := t.String()
	if t == t.Kind.Type() {
		text, _, _ = strings.Cut(text, "(")
	}
	return text
}

// AllOf is the condition that each of conditions holds.
func AllOf(conditions ...string) string { return strings.Join(conditions, " AND ") }

// AnyOf is the condition that one of conditions holds, in parentheses if there are several.
func AnyOf(conditions ...string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}

// Tuple spells expressions as the left side of IN.
func Tuple(exprs []string) string {
	if len(exprs) == 1 {
		return exprs[0]
	}
	return "(" + strings.Join(exprs, ", ") + ")"
}

// Greater is the condition that left comes after right, as rows of sort keys.
func Greater(left, right []string) string {
	first := left[0] + " > " + right[0]
	if len(left) == 1 {
		return first
	}
	return AnyOf(first, AllOf(left[0]+" = "+right[0], Greater(left[1:], right[1:])))
}

// Squeeze returns a user's SQL with one blank for each run of white space and comments. Strings and quoted names stay as they are.
func Squeeze(text string) string {
	var out strings.Builder
	pending := false
	for text != "" {
		token := text[:tokenLength(text)]
		text = text[len(token):]
		if strings.TrimSpace(token) == "" || slices.Contains([]string{"--", "//", "/*"}, token[:min(2, len(token))]) {
			pending = out.Len() > 0
			continue
		}
		if pending {
			out.WriteByte(' ')
		}
		out.WriteString(token)
		pending = false
	}
	return out.String()
}
