package sqlgen

import (
	"fmt"
	"slices"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// This file finds the deletes in full extracts, for a status or effectivity satellite.
//
// The loader remembers every extract's keys, so the source can be purged, and an extract that
// comes late or in parts can be compared with both its neighbours.

// extractRows returns the queries for the rows that full extracts give a timeline: those in each extract that is
// staged or follows one that is, and a delete for each key that the extract before it had and it lacks.
func (t *tableSQL) extractRows(feeds []*layout.Feed) []string {
	t.pairExtracts(feeds)
	extract := t.extractKey()
	columns := append(t.columns(), layout.SourceName)
	loadTime, paired := quote(t.LoadTime), column("P", t.LoadTime)

	t.steps.Add("WANTED", sqltext.UnionAll(
		sqltext.Select(sqltext.Quoted(extract), "PAIRS"),
		sqltext.Select([]string{layout.SourceName, "DV$BEFORE"}, "PAIRS")))
	t.steps.Add("MEMBERS", sqltext.UnionAll(
		sqltext.Select(append(slices.Clip(columns), "FALSE AS DV$KEPT"), "EXTRACTED", sqltext.Where(areNotNull(sqltext.Quoted(t.Required))...)),
		sqltext.Select(append(slices.Clip(columns), "TRUE"), quote(t.Members.Name)+" T", semiJoin("WANTED", extract))))

	// A key came to be there between the extract before and its own. For an extract that is known, only the latter is sure.
	present := map[string]string{}
	if t.Time() == t.AppliedTime {
		applied := column("M", t.AppliedTime)
		present[t.AppliedTime] = fmt.Sprintf("IFF(P.DV$KNOWN, %s, LEAST(GREATEST(%s, IFNULL(P.DV$BEFORE, %[2]s)), %[1]s))", paired, applied)
	}
	t.steps.Add("PRESENT", sqltext.Select(items("M", t.Names(), present), "MEMBERS M", "JOIN PAIRS P ON "+sqltext.Match("P", "M", extract)))
	t.timed("TIMED_PRESENT")

	absent := t.asDelete(paired)
	for _, name := range t.Times() {
		absent[name] = paired
	}
	if slices.Contains(t.Order, t.Sequence) {
		absent[t.Sequence] = "0"
	}
	stays := sqltext.Exists("MEMBERS N", sqltext.AllOf(sqltext.Match("N", "P", extract), sqltext.Match("N", "M", t.Key)))
	return []string{
		sqltext.Select(t.columns(), t.steps.Last),
		sqltext.Select(items("M", t.Names(), absent), "MEMBERS M",
			"JOIN PAIRS P ON "+sqltext.Match("P", "M", []string{layout.SourceName})+" AND P.DV$BEFORE = M."+loadTime,
			sqltext.Where("NOT "+stays)),
	}
}

// extractKey returns the columns that tell extracts apart.
func (t *tableSQL) extractKey() []string { return []string{layout.SourceName, t.LoadTime} }

// pairExtracts adds the step PAIRS: each extract that is staged or follows one that is, with the time of the one before it.
func (t *tableSQL) pairExtracts(feeds []*layout.Feed) {
	t.steps.Add("EXTRACTED", sqltext.UnionAll(sqltext.Each(feeds, func(f *layout.Feed) string {
		list := items("", t.Names(), t.values(f, f.Selections[0]))
		return sqltext.Select(append(list, ident.Literal(f.Stage.Name)+" AS "+layout.SourceName), quote(f.Stream))
	})...))
	extract := slices.Clip(sqltext.Quoted(t.extractKey()))
	both := sqltext.UnionAll(
		sqltext.Select(append(extract, "1 AS DV$NEW"), "EXTRACTED"),
		sqltext.Select(append(extract, "0"), quote(t.Extracts.Name)))
	t.steps.Add("EXTRACTS", sqltext.Select(append(extract, "MAX(DV$NEW) = 1 AS DV$STAGED", "MIN(DV$NEW) = 0 AS DV$KNOWN"),
		sqltext.Block(both), "GROUP BY "+sqltext.Names(t.extractKey())))
	inOrder := sqltext.Over(extract[:1], extract[1:])
	t.steps.Add("PAIRS", sqltext.Select([]string{"*", "LAG(" + quote(t.LoadTime) + ")" + inOrder + " AS DV$BEFORE"}, "EXTRACTS",
		"QUALIFY DV$STAGED OR LAG(DV$STAGED)"+inOrder))
}

// rememberExtracts returns the writes of the new extracts, and of one row for each of their keys.
func (t *tableSQL) rememberExtracts() []write {
	member := sqltext.Quoted(slices.Concat(t.extractKey(), t.Key))
	order := append([]string{"DV$KEPT DESC"}, sqltext.Quoted(layout.Without(t.Names(), t.Key...))...)
	t.steps.Add("FIRST_MEMBERS", sqltext.Select(all, "MEMBERS", sqltext.First(member, order)))
	return []write{writeTo(t.Extracts, "EXTRACTS", "NOT DV$KNOWN"), writeTo(t.Members, "FIRST_MEMBERS", "NOT DV$KEPT")}
}
