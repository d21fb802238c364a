package sqlgen

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// The checks that can fail, by their names in the table of results.
const (
	Duplicate = "duplicate"
	Orphan    = "orphan"
	NotLoaded = "not loaded"
	Tied      = "tied"
)

// ResultColumns are those of the table of results.
var ResultColumns = []storage.Column{
	storage.Col("CHECKED_AT", storage.TimestampNTZ),
	storage.Col("TABLE_NAME", storage.Text),
	storage.Col("CHECK_NAME", storage.Text),
	storage.Col("FAILED_KEY", storage.Text),
	storage.Col("ROW_COUNT", storage.Int),
}

// Check is the statement that tests and counts what has reached a table since it last ran.
func Check(v *layout.Vault, table *layout.Table) string {
	t := newTableSQL(v, table)
	results := t.violations(t.CheckStream, func(f *layout.Feed) string { return t.sightings(f, t.loaded(), f.CheckStream) })
	results = append(results, t.counts()...)
	return "INSERT INTO " + quote(v.ChecksTable()) + " (" + sqltext.Names(layout.NamesOf(ResultColumns)) + ")\n" + t.steps.End(sqltext.UnionAll(results...))
}

// Audit is the query that tests all of a table.
func Audit(v *layout.Vault, table *layout.Table) string {
	t := newTableSQL(v, table)
	results := t.violations(t.Name, func(f *layout.Feed) string { return t.held(f, t.loaded(), f.Stage.View) })
	return t.steps.End(sqltext.UnionAll(results...))
}

// result is the query for rows of the table of results. check and key are expressions.
func result(table, check, key, from string, clauses ...string) string {
	return sqltext.Select([]string{clock, ident.Literal(table), check, key, "COUNT(*)"}, from, clauses...)
}

// loaded returns the columns in which the table must have each staged row.
func (t *tableSQL) loaded() []string {
	if t.OnlyNewer || t.RecordsDeletes() {
		return t.Key
	}
	return slices.Concat(t.Key, t.State)
}

func (t *tableSQL) failed(check string, key []string, from string, clauses ...string) string {
	texts := sqltext.Each(sqltext.Of("T", key), func(c string) string { return "IFNULL(TO_VARCHAR(" + c + "), 'NULL')" })
	return result(t.Name, ident.Literal(check), strings.Join(texts, " || ', ' || "), from, clauses...)
}

func groupBy(names []string) string { return "GROUP BY " + strings.Join(sqltext.Of("T", names), ", ") }

// violations returns a query for each check of the rows in a table or stream called added, and of those that the feeds stage.
func (t *tableSQL) violations(added string, stage func(*layout.Feed) string) []string {
	t.steps.Add("ADDED", sqltext.Select(t.columns(), quote(added)))
	table, nearAdded := quote(t.Name)+" T", semiJoin("ADDED", slices.Concat(t.Key, t.Position))

	identity := layout.Without(t.Identity, isOpen)
	if t.Kind == model.Effectivity {
		identity = append(identity, t.EndTime)
	}
	results := []string{t.failed(Duplicate, t.Key, table, nearAdded, groupBy(identity), "HAVING COUNT(*) > 1")}

	if t.Kind == model.Standard || t.Kind == model.Status && len(t.FeedsOf(layout.Log)) > 0 {
		state := quote(t.State[0])
		states := "COUNT(DISTINCT " + state + ")"
		if t.HasNullState() {
			states += " + MAX(IFF(" + state + " IS NULL, 1, 0))"
		}
		results = append(results, t.failed(Tied, t.Key, table, nearAdded, groupBy(t.Pointer()), "HAVING "+states+" > 1"))
	}
	for _, p := range t.Parents {
		conditions := newTableSQL(t.vault, p.Table).absent(p.Table.Key, p.Columns)
		if t.Ghost {
			conditions = append(conditions, sqltext.AnyOf(sqltext.Each(p.Columns, func(name string) string {
				return column("T", name) + " IS DISTINCT FROM " + ghostValue(t.vault, t.Table, name)
			})...))
		}
		results = append(results, t.failed(Orphan, p.Columns, "ADDED T", sqltext.Where(conditions...), groupBy(p.Columns)))
	}
	if t.loadsEveryKey() {
		t.steps.Add("STAGED", sqltext.UnionAll(sqltext.Each(t.Feeds, stage)...))
		results = append(results, t.failed(NotLoaded, t.Key, "STAGED T", sqltext.Where(t.absent(t.loaded(), t.loaded())...), groupBy(t.Key)))
	}
	return results
}

// loadsEveryKey reports whether each key that is staged must reach the table. A status satellite never sees
// a row that comes and goes between two loads, and a driving key may drop a whole link as too old.
func (t *tableSQL) loadsEveryKey() bool {
	seesLess := slices.ContainsFunc(t.Feeds, func(f *layout.Feed) bool { return f.Delivery != f.Stage.Delivery })
	return !seesLess && (!t.OnlyNewer || len(t.Driving) == 0)
}

// absent returns the conditions that no row of the table has, in names, what T has in
// values, and that none which might is still waiting for a loader.
func (t *tableSQL) absent(names, values []string) []string {
	var same []string
	for i, name := range names {
		own, other := column("P", name), column("T", values[i])
		if slices.Contains(t.Nullable, name) {
			same = append(same, "EQUAL_NULL("+own+", "+other+")")
		} else {
			same = append(same, own+" = "+other)
		}
	}
	conditions := []string{"NOT " + sqltext.Exists(quote(t.Name)+" P", sqltext.AllOf(same...))}
	for _, f := range t.Feeds {
		information := "APPEND_ONLY"
		if f.Stage.Delivery == layout.InPlace {
			information = "DEFAULT"
		}
		conditions = append(conditions, t.lacksKey(f, waiting(f.Stage, information, f.Stream), values[:len(t.Key)]))
	}
	return conditions
}

// waiting reads the changes of a staging view after a stream's offset, without consuming them.
func waiting(s *layout.Stage, information, stream string) string {
	return quote(s.View) + " CHANGES (INFORMATION => " + information + ") " + atStream(stream)
}

func atStream(name string) string { return "AT (STREAM => " + ident.Literal(quote(name)) + ")" }
