package sqlgen

import (
	"fmt"
	"maps"
	"slices"

	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// This file closes the links of an effectivity satellite that a log deletes, or that others replace.

func (t *tableSQL) hasLogDeletes() bool {
	return t.Kind == model.Effectivity && len(t.FeedsOf(layout.Log)) > 0
}

// namesLinks is the condition that a delete staged for f has enough keys to name the links that it closes.
func (t *tableSQL) namesLinks(f *layout.Feed) string {
	return sqltext.AnyOf(sqltext.Each(t.DeleteKeys, func(key []string) string {
		return sqltext.AllOf(areNotNull(t.stagedNames(f.Selections[0], key))...)
	})...)
}

// logDeletes adds the step DELETES: those of the change logs, as closing rows that may lack keys.
// A row whose driving key has come to have no link counts as one.
func (t *tableSQL) logDeletes() {
	t.steps.Add("DELETES", sqltext.UnionAll(sqltext.Each(t.FeedsOf(layout.Log), func(f *layout.Feed) string {
		exprs := t.values(f, f.Selections[0])
		maps.Copy(exprs, t.asDelete(exprs[t.Time()]))
		endsLinks := []string{layout.IsDeleted}
		if len(t.Driving) > 0 {
			endsLinks = append(endsLinks, areNull(t.stagedNames(f.Selections[0], t.Required))...)
		}
		return sqltext.Select(items("", t.Names(), exprs), quote(f.Stream), sqltext.Where(sqltext.AnyOf(endsLinks...), t.namesLinks(f)))
	})...))
}

// deleteMatches returns, for each of DeleteKeys, the condition that the delete D is about the link of O by that key.
func (t *tableSQL) deleteMatches() []string {
	matches := []string{sqltext.Match("D", "O", t.DeleteKeys[0])}
	ends := t.DeleteKeys[1:]
	for _, end := range ends {
		conditions := []string{sqltext.Match("D", "O", end), sqltext.AnyOf(areNull(sqltext.Of("D", t.Key))...)}
		for _, other := range layout.Without(slices.Concat(ends...), end...) {
			conditions = append(conditions, sqltext.AnyOf(column("D", other)+" IS NULL", sqltext.Match("D", "O", []string{other})))
		}
		matches = append(matches, sqltext.AllOf(conditions...))
	}
	return matches
}

// closeDeleted adds a closing row for each open one, at the first later delete of its link, staged or remembered.
func (t *tableSQL) closeDeleted() {
	timeline := t.steps.Last
	t.steps.Filter("OPEN_ROWS", sqltext.Where(isOpen))
	link := map[string]string{}
	for _, name := range t.Required {
		link[name] = column("O", name)
	}
	list, opened := items("D", t.Names(), link), sqltext.Quoted(t.Key)
	for i, expr := range sqltext.Of("O", t.Order) {
		name := fmt.Sprint("DV$OPENED_", i+1)
		list = append(list, expr+" AS "+name)
		opened = append(opened, name)
	}
	deletes := []string{"DELETES"}
	if t.Deletes != nil {
		deletes = append(deletes, quote(t.Deletes.Name))
	}
	isLater := sqltext.Greater(sqltext.Of("D", t.Order), sqltext.Of("O", t.Order))
	var pairs []string
	for _, from := range deletes {
		for _, isAbout := range t.deleteMatches() {
			pairs = append(pairs, sqltext.Select(list, "OPEN_ROWS O", "JOIN "+from+" D ON "+isAbout, sqltext.Where(isLater)))
		}
	}
	first := sqltext.First(opened, sqltext.Quoted(append(slices.Clip(t.Order), t.RecordSource)))
	t.steps.Add("DELETED", sqltext.UnionAll(
		sqltext.Select(all, timeline),
		sqltext.Select(append(t.columns(), fmt.Sprint(implied), "FALSE"), sqltext.Block(sqltext.UnionAll(pairs...)), first)))
}

// closeReplaced adds a closing row for each open one, at the next moment that another
// link of its driving key opens. Between two stored rows that has been done before.
//
// A staged row opens its link unless it restates it: the link's last row was open,
// and no row has come between them that could have closed it.
func (t *tableSQL) closeReplaced() {
	driving, key := slices.Clip(sqltext.Quoted(t.Driving)), sqltext.Quoted(t.Key)
	isStored := comesFrom(stored)
	// nearest is the last moment, in the given order and before the row's own, of a row that meets a condition.
	nearest := func(aggregate, condition, order string) string {
		frame := sqltext.Over(driving, []string{order + " RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"})
		return aggregate + "(IFF(" + condition + ", DV$MOMENT, NULL))\n " + frame
	}
	either := func(condition, then, otherwise string) string {
		return "IFF(" + condition + ",\n" + sqltext.Indent(then+",\n"+otherwise) + ")"
	}
	ofLink := sqltext.Over(key, []string{"DV$MOMENT", isOpen})
	wasOpen := "LAG(IFF(" + isOpen + ", DV$MOMENT, NULL))" + ofLink
	rival := either("LAG("+isStored+")"+ofLink, nearest("MAX", isOpen+" AND NOT "+isStored, "DV$MOMENT"), nearest("MAX", isOpen, "DV$MOMENT"))
	next := either(isStored, nearest("MIN", "DV$OPENS AND NOT "+isStored, "DV$MOMENT DESC"), nearest("MIN", "DV$OPENS", "DV$MOMENT DESC"))

	t.steps.Extend("NUMBERED", "DENSE_RANK()"+sqltext.Over(driving, sqltext.Quoted(t.Order))+" AS DV$MOMENT")
	t.steps.Extend("PRECEDED", wasOpen+" AS DV$WAS_OPEN", rival+" AS DV$RIVAL")
	t.steps.Extend("JUDGED", isOpen+" AND ("+isStored+" OR DV$WAS_OPEN IS NULL OR DV$WAS_OPEN < IFNULL(DV$RIVAL, 0)) AS DV$OPENS")
	t.steps.Extend("FOLLOWED", next+" AS DV$NEXT")
	t.steps.Add("OPENINGS", sqltext.Select(all, "JUDGED", sqltext.Where("DV$OPENS"),
		sqltext.First(append(driving, "DV$MOMENT"), append([]string{originOf + " DESC", quote(t.EffectiveTime)}, key...))))

	closing := map[string]string{t.EndTime: column("N", t.EffectiveTime)}
	for _, name := range t.Required {
		closing[name] = column("R", name)
	}
	hasOwnRow := sqltext.Exists("NUMBERED O", sqltext.Match("O", "R", t.Key)+" AND O.DV$MOMENT = N.DV$MOMENT")
	t.steps.Add("CLOSED", sqltext.UnionAll(
		sqltext.Select(append(t.columns(), originOf, isOpen), "NUMBERED"),
		sqltext.Select(append(items("N", t.Names(), closing), fmt.Sprint(implied), "FALSE"), "FOLLOWED R",
			"JOIN OPENINGS N ON "+sqltext.Match("N", "R", t.Driving)+" AND N.DV$MOMENT = R.DV$NEXT",
			sqltext.Where("R."+isOpen, "NOT "+hasOwnRow))))
}
