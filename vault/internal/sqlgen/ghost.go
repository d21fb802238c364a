package sqlgen

import (
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

func isGhost(v *layout.Vault, t *layout.Table) string {
	return sqltext.AllOf(quote(t.LoadTime)+" = "+literal(layout.BeginningOfTime), quote(t.RecordSource)+" = "+ident.Literal(v.GhostSource))
}

// InsertGhost is the statement that gives a satellite its ghost row, unless it has it.
func InsertGhost(v *layout.Vault, t *layout.Table) string {
	values := sqltext.Each(t.Names(), func(name string) string { return ghostValue(v, t, name) })
	isMissing := "NOT " + sqltext.Exists(quote(t.Name), isGhost(v, t))
	return "INSERT INTO " + quote(t.Name) + " (" + sqltext.Names(t.Names()) + ")\n" + sqltext.Select(values, "DUAL", sqltext.Where(isMissing))
}

// KeyGhost is the statement that gives a ghost row with a NULL key its zero key.
func KeyGhost(v *layout.Vault, t *layout.Table) string {
	assignments := sqltext.Each(t.Key, func(name string) string { return quote(name) + " = " + ghostValue(v, t, name) })
	hasNoKey := sqltext.AnyOf(areNull(sqltext.Quoted(t.Key))...)
	return update(t.Name, assignments, quote(t.LoadTime)+" = "+literal(layout.BeginningOfTime), hasNoKey)
}

func update(table string, assignments []string, conditions ...string) string {
	return "UPDATE " + quote(table) + " SET " + strings.Join(assignments, ", ") + "\n" + sqltext.Where(conditions...)
}
