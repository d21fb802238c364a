package sqlgen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// The counts, by their names in the table of results.
const (
	StagedRows     = "staged rows"
	NewRows        = "new rows"
	NewKeys        = "new keys"
	Deletes        = "deletes"
	NullKeys       = "dropped for a null key"
	ErasedRows     = "dropped as erased"
	IgnoredUpdates = "ignored updates"
	IgnoredDeletes = "ignored deletes"
)

// count is the query for a row of results with the number of rows in from, if it has any.
func count(table, what, from string) string {
	return result(table, ident.Literal(what), "NULL", from, "HAVING COUNT(*) > 0")
}

// tally is count for each name in a step's column DV$COUNT.
func tally(table, step string) string {
	return result(table, "DV$COUNT", "NULL", step, "WHERE DV$COUNT IS NOT NULL", "GROUP BY DV$COUNT")
}

// counts returns the queries that count what a check's streams hold. They follow the step ADDED.
func (t *tableSQL) counts() []string {
	var fates []string
	for _, f := range t.Feeds {
		for _, selection := range f.Selections {
			fates = append(fates, t.fates(f, selection))
		}
	}
	t.steps.Add("FATES", sqltext.UnionAll(fates...))
	results := []string{
		count(t.Name, StagedRows, "FATES"),
		tally(t.Name, "FATES"),
		count(t.Name, NewRows, "ADDED"),
		count(t.Name, NewKeys, sqltext.Block(t.newKeys())),
	}
	for i, f := range t.Feeds {
		if f.CountsIgnored {
			results = append(results, tally(f.Stage.Name, t.ignored(f.Stage, strconv.Itoa(i+1))))
		}
	}
	return results
}

// fates is the query with a row for each that a feed stages. It names the count of one that is no ordinary row.
func (t *tableSQL) fates(f *layout.Feed, selection []layout.Input) string {
	lacksKey := sqltext.AnyOf(areNull(t.stagedNames(selection, t.Required))...)
	var cases, conditions []string
	when := func(condition, what string) { cases = append(cases, "WHEN "+condition+" THEN "+ident.Literal(what)) }
	switch delivery := f.Stage.Delivery; {
	case delivery == layout.InPlace:
		conditions = []string{sqltext.AnyOf(isInsert, "NOT METADATA$ISUPDATE")}
		when("NOT "+isInsert, Deletes)
	case delivery == layout.Log && t.Kind == model.Effectivity:
		when(sqltext.AllOf(layout.IsDeleted, t.namesLinks(f)), Deletes)
	case delivery == layout.Log && t.Kind == model.Status:
		when(sqltext.AllOf(layout.IsDeleted, "NOT "+lacksKey), Deletes)
	case delivery == layout.Log:
		when(layout.IsDeleted, Deletes)
	}
	if t.Descriptive {
		when(t.isErased(f), ErasedRows)
	}
	when(lacksKey, NullKeys)
	fate := "CASE\n" + sqltext.Indent(strings.Join(cases, "\n")) + "\nEND AS DV$COUNT"
	return sqltext.Select([]string{fate}, quote(f.CheckStream), sqltext.Where(conditions...))
}

// newKeys is the query with a row for each key all of whose rows are in ADDED.
func (t *tableSQL) newKeys() string {
	byKey := "GROUP BY " + sqltext.Names(t.Key)
	if t.Kind == "" {
		return sqltext.Select(sqltext.Quoted(t.Key), "ADDED", byKey)
	}
	perKey := func(from, where string) string {
		return sqltext.Block(sqltext.Select(append(sqltext.Quoted(t.Key), "COUNT(*) AS DV$ROWS"), from, where, byKey))
	}
	return sqltext.Select([]string{"1 AS DV$ONE"}, perKey("ADDED", "")+" A",
		"JOIN "+perKey(quote(t.Name)+" T", semiJoin("ADDED", t.Key))+" B",
		"ON "+sqltext.Match("A", "B", t.Key)+" AND A.DV$ROWS = B.DV$ROWS")
}

// ignored adds a step that names the count of each row that was updated or deleted in a source, and returns its name.
//
// A standard stream shows a row that was inserted and then changed as a plain insert, or not at
// all, while the loaders have read it as inserted. So the two views of the changes are compared.
func (t *tableSQL) ignored(s *layout.Stage, suffix string) string {
	row := []string{"METADATA$ROW_ID AS DV$ID", "HASH(" + sqltext.Names(layout.NamesOf(s.Passed())) + ") AS DV$VALUES"}
	net := sqltext.Select(append(slices.Clip(row), isInsert+" AS DV$PRESENT", "METADATA$ISUPDATE AS DV$UPDATE"), quote(s.IgnoredStream))
	appended := sqltext.Select(row, waiting(s, "APPEND_ONLY", s.IgnoredStream))
	fate := fmt.Sprintf("CASE\n  WHEN N.DV$ID IS NULL OR NOT (N.DV$PRESENT OR N.DV$UPDATE) THEN %s\n"+
		"  WHEN N.DV$PRESENT AND (N.DV$UPDATE OR N.DV$VALUES <> A.DV$VALUES) THEN %s\nEND AS DV$COUNT",
		ident.Literal(IgnoredDeletes), ident.Literal(IgnoredUpdates))
	t.steps.Add("IGNORED_"+suffix, sqltext.Select([]string{fate}, sqltext.Block(net)+" N", "FULL JOIN "+sqltext.Block(appended)+" A ON A.DV$ID = N.DV$ID"))
	return t.steps.Last
}
