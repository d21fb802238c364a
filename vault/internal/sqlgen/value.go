package sqlgen

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// clock is the time in UTC, which no change of daylight saving turns back.
const clock = "SYSDATE()"

// isInsert is the condition that a stream's row is an insert, or the new image of an update.
const isInsert = "METADATA$ACTION = 'INSERT'"

var (
	quote = ident.Quote
	all   = []string{"*"}
)

// inputSQL spells an input as a value of type t.
func inputSQL(in layout.Input, t storage.Type) string {
	switch {
	case in.Special == layout.FromClock:
		return clock
	case in.Special == layout.FromAction:
		return "LEFT(METADATA$ACTION, 1)"
	case in.Special == layout.FromFlag:
		return "IFF(" + layout.IsDeleted + ", " + ident.Literal(layout.Deleted) + ", " + ident.Literal(layout.Inserted) + ")"
	case in.Name == "":
		return literal(in.Constant)
	}
	return converted(quote(in.Name), in, t)
}

// converted spells expr, which gives an input, as a value of type t.
func converted(expr string, in layout.Input, t storage.Type) string {
	switch {
	case in.Type.Alike(t):
		return expr
	case in.LosesZone(t):
		expr = "CONVERT_TIMEZONE('UTC', " + expr + ")"
	}
	return cast(expr, t)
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

// ghostValue spells what a satellite's ghost row holds in a column.
func ghostValue(v *layout.Vault, t *layout.Table, column string) string {
	ghost, typ := v.GhostValue(t, column), t.Column(column).Type
	if ghost.IsNull() || ghost.Kind() == typ.Kind {
		return literal(ghost)
	}
	return cast(literal(ghost), typ)
}

// items spells a select list of the named columns. Those in with get that expression, and the
// others are taken from alias, which may be empty.
func items(alias string, names []string, with map[string]string) []string {
	return sqltext.Each(names, func(name string) string {
		switch {
		case with[name] != "":
			return sqltext.As(with[name], name)
		case alias != "":
			return alias + "." + quote(name)
		}
		return quote(name)
	})
}

// column spells a column of alias.
func column(alias, name string) string { return alias + "." + quote(name) }

// semiJoin is the clause that keeps the rows of T for which a step has a row that agrees in the named columns.
func semiJoin(step string, names []string) string {
	return sqltext.Where(sqltext.Exists(step+" S", sqltext.Match("S", "T", names)))
}

// latestFirst returns the sort keys that put the greatest row first.
func latestFirst(names []string) []string {
	return sqltext.Each(names, func(name string) string { return quote(name) + " DESC NULLS LAST" })
}

// latest is the query for the greatest row in order of each key that a step has. It reads only those columns, so an index can answer it.
func latest(table, step string, key, order []string) string {
	return sqltext.Select(sqltext.Quoted(slices.Concat(key, order)), quote(table)+" T", semiJoin(step, key),
		sqltext.First(sqltext.Quoted(key), latestFirst(order)))
}

func areNull(exprs []string) []string {
	return sqltext.Each(exprs, func(e string) string { return e + " IS NULL" })
}

func areNotNull(exprs []string) []string {
	return sqltext.Each(exprs, func(e string) string { return e + " IS NOT NULL" })
}
