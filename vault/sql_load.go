package vault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// An origin says where a row of a timeline came from. Of two equal rows, the lower counts.
type origin uint8

const (
	stored     origin = iota // the satellite
	remembered               // its table of repeats
	staged
	implied // the closing of a link that another has replaced
)

// The columns that the SQL for a timeline works with.
const (
	originOf  = scratch + "ORIGIN"
	isChanged = scratch + "CHANGED"
	isOpen    = scratch + "OPEN"
)

var isOpenSQL = "IFNULL(" + endTime + " >= " + literal(endOfTime) + ", TRUE)"

// stagedSQL is the query for the rows that the feeds offer t, each read from what from names.
func (t *table) stagedSQL(from func(*feed) string) string {
	var queries []string
	for _, f := range t.feeds {
		for _, selection := range f.selections {
			var items, conditions []string
			for i, c := range t.columns {
				items = append(items, sqltext.As(selection[i].sql(c.Type), c.Name))
				if selection[i].Name != "" && slices.Contains(t.required, c.Name) {
					conditions = append(conditions, ident.Quote(selection[i].Name)+" IS NOT NULL")
				}
			}
			queries = append(queries, sqltext.Select(items, from(f), sqltext.Where(conditions...)))
		}
	}
	return sqltext.UnionAll(queries...)
}

// loadSQL is the statement that loads t from its streams.
func (t *table) loadSQL() string {
	rows, names := t.stagedSQL(func(f *feed) string { return ident.Quote(f.stream()) }), t.names()
	if t.hasTimeline() {
		return t.timelineSQL(rows)
	}
	// Unlike INSERT, MERGE locks its target, so no one else can add a key between the test and the write.
	first := sqltext.Select([]string{"*"}, sqltext.Block(rows), sqltext.First(sqltext.Quoted(t.identity), sqltext.Quoted(t.precedence())))
	return fmt.Sprintf("MERGE INTO %s T\nUSING %s S\nON %s\nWHEN NOT MATCHED THEN INSERT (%s)\n  VALUES (%s)",
		ident.Quote(t.name), sqltext.Block(first), sqltext.Match("T", "S", t.identity), sqltext.Names(names), strings.Join(sqltext.Of("S", names), ", "))
}

// timelineSQL puts the staged rows of each key in order among its stored ones, and inserts those that are changes.
func (t *table) timelineSQL(rows string) string {
	var q sqltext.Chain
	columns := sqltext.Quoted(t.names())
	if t.kind == Status {
		rows = t.netStatusSQL(&q, rows)
	}
	q.Add("STAGED", rows)
	t.recallSQL(&q)
	if t.onlyNewer {
		later := sqltext.Over(sqltext.Quoted(t.subject()), sqltext.Descending(t.position))
		q.Filter("NEWER", fmt.Sprintf("QUALIFY %s = %d OR MIN(%[1]s)%[3]s > %[2]d", originOf, stored, later))
	}
	// Elsewhere equal rows are neighbours, and all but the first drop out as unchanged.
	if t.correctLate || t.kind == MultiActive || t.kind == Effectivity || len(t.order) > len(t.position) {
		q.Filter("ONCE", sqltext.First(sqltext.Quoted(t.identity), []string{originOf, recordSource}))
	}
	if len(t.driving) > 0 {
		t.closingsSQL(&q)
	}
	t.changesSQL(&q, true)

	into := func(name string) string { return "INTO " + ident.Quote(name) + " (" + sqltext.Names(t.names()) + ")" }
	isNew := fmt.Sprintf("%s AND %s <> %d", isChanged, originOf, stored)
	if !t.correctLate {
		return "INSERT " + into(t.name) + "\n" + q.End(sqltext.Select(columns, q.Last, sqltext.Where(isNew)))
	}
	values := "\n    VALUES (" + sqltext.Names(t.names()) + ")"
	return fmt.Sprintf("INSERT FIRST\n  WHEN %s THEN %s\n  WHEN %s = %d THEN %s\n%s",
		isNew, into(t.name)+values, originOf, staged, into(t.repeats())+values, q.End(sqltext.Select([]string{"*"}, q.Last)))
}

// recallSQL adds the timeline: the staged rows, with the earlier rows of their keys.
func (t *table) recallSQL(q *sqltext.Chain) {
	part := func(o origin, items []string, from string, clauses ...string) string {
		if items = append(items, fmt.Sprintf("%d AS %s", o, originOf)); t.kind == Effectivity {
			items = append(items, isOpenSQL+" AS "+isOpen)
		}
		return sqltext.Select(items, from, clauses...)
	}
	columns, satellite := slices.Clip(sqltext.Quoted(t.names())), ident.Quote(t.name)+" T"
	parts := []string{part(staged, columns, "STAGED")}
	wanted := sqltext.Where(sqltext.Exists("STAGED S", sqltext.Match("S", "T", t.subject())))
	if t.correctLate {
		parts = append(parts, part(remembered, columns, ident.Quote(t.repeats())+" T", wanted))
	} else if t.kind == Standard || t.kind == Status {
		// A key needs only its last state, unless a row of it is late.
		needed := slices.Concat(t.key, t.sequenceNames())
		backward := sqltext.Each(t.sequenceNames(), func(name string) string { return name + " DESC NULLS LAST" })
		if t.nullState { // a timeline puts NULL last
			backward[len(backward)-1] = hashDiff + " DESC NULLS FIRST"
		}
		q.Add("LATEST", sqltext.Select(sqltext.Quoted(needed), satellite, wanted, sqltext.First(sqltext.Quoted(t.key), backward)))
		parts = append(parts, part(stored, sqltext.Each(t.names(), func(name string) string {
			if slices.Contains(needed, name) {
				return ident.Quote(name)
			}
			return "NULL"
		}), "LATEST"))
		wanted = sqltext.Where(sqltext.Exists("STAGED S JOIN LATEST L ON "+sqltext.Match("L", "S", t.key),
			sqltext.Match("S", "T", t.key)+" AND S."+t.position[0]+" <= L."+t.position[0]))
	}
	q.Add("TIMELINE", sqltext.UnionAll(append(parts, part(stored, columns, satellite, wanted))...))
}

// sequenceNames returns the sort keys of a timeline. Ties between states break alike everywhere.
func (t *table) sequenceNames() []string {
	if t.kind == MultiActive {
		return t.order
	}
	return slices.Concat(t.order, t.state)
}

// changesSQL adds isChanged to a timeline, which has originOf if it is being loaded.
func (t *table) changesSQL(q *sqltext.Chain, loading bool) {
	key, order := sqltext.Quoted(t.key), t.sequenceNames()
	if t.kind == MultiActive {
		t.changedSetsSQL(q, loading)
		return
	}
	if loading {
		order = append(order, originOf, recordSource)
	}
	changed := fmt.Sprintf("%s IS DISTINCT FROM LAG(%[1]s)%s", t.state[0], sqltext.Over(key, order))
	if t.nullState {
		changed += "\n  OR ROW_NUMBER()" + sqltext.Over(key, order) + " = 1"
	}
	q.Extend("COMPARED", changed+" AS "+isChanged)
	if t.kind != Effectivity {
		return
	}
	items := sqltext.Each(t.names(), func(name string) string {
		if !slices.Contains(t.inherited(), name) {
			return ident.Quote(name)
		}
		opening := sqltext.Over(append(key, isChanged), order)
		return fmt.Sprintf("IFF(%s AND NOT %s, LAG(%s, 1, %[3]s)%s, %[3]s) AS %[3]s", isChanged, isOpen, name, opening)
	})
	if items = append(items, isOpen, isChanged); loading {
		items = append(items, originOf)
	}
	q.Add("INHERITED", sqltext.Select(items, q.Last))
}

// inherited returns the columns that the row which closes a link takes from the one that opened it.
func (t *table) inherited() []string {
	if len(t.driving) > 0 {
		return []string{startTime, recordSource}
	}
	return []string{recordSource}
}

// changedSetsSQL finds a set unchanged if each member was in the set before it, and that set was no larger.
func (t *table) changedSetsSQL(q *sqltext.Chain, loading bool) {
	key := sqltext.Quoted(t.key)
	set, member := sqltext.Over(slices.Concat(key, t.order), nil), sqltext.Over(slices.Concat(key, sqltext.Quoted(t.state)), t.order)
	q.Extend("NUMBERED", "DENSE_RANK()"+sqltext.Over(key, t.order)+" AS DV$SET", "COUNT(*)"+set+" AS DV$SIZE")
	q.Extend("MATCHED", "IFF(LAG(DV$SET)"+member+" = DV$SET - 1\n  AND LAG(DV$SIZE)"+member+" = DV$SIZE, 0, 1) AS DV$NEW")
	changed := "MAX(DV$NEW)" + set + " = 1"
	if loading { // a set that is stored in part is completed
		changed += fmt.Sprintf("\n  OR MIN(%s)%s = %d", originOf, set, stored)
	}
	q.Extend("COMPARED", changed+" AS "+isChanged)
}

// closingsSQL adds a closing row for each open one, at the next moment that another
// link of its driving key opens. Between two stored rows that has been done before.
//
// A staged row opens its link unless it restates it: the link's last row was open,
// and no row has come between them that could have closed it.
func (t *table) closingsSQL(q *sqltext.Chain) {
	driving := slices.Clip(sqltext.Quoted(t.driving))
	isStored := fmt.Sprintf("%s = %d", originOf, stored)
	nearest := func(aggregate, condition, order string) string {
		return aggregate + "(IFF(" + condition + ", DV$MOMENT, NULL))\n  " + sqltext.Over(driving, []string{order + " RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"})[1:]
	}
	link := sqltext.Over(sqltext.Quoted(t.key), []string{"DV$MOMENT", isOpen})
	q.Extend("NUMBERED", "DENSE_RANK()"+sqltext.Over(driving, t.order)+" AS DV$MOMENT")
	q.Extend("PRECEDED", "LAG(IFF("+isOpen+", DV$MOMENT, NULL))"+link+" AS DV$WAS_OPEN",
		"IFF(LAG("+isStored+")"+link+",\n"+sqltext.Indent(nearest("MAX", isOpen+" AND NOT "+isStored, "DV$MOMENT")+",\n"+
			nearest("MAX", isOpen, "DV$MOMENT"))+") AS DV$RIVAL")
	q.Extend("JUDGED", isOpen+" AND ("+isStored+" OR DV$WAS_OPEN IS NULL OR DV$WAS_OPEN < IFNULL(DV$RIVAL, 0)) AS DV$OPENS")
	q.Extend("FOLLOWED", "IFF("+isStored+",\n"+sqltext.Indent(nearest("MIN", "DV$OPENS AND NOT "+isStored, "DV$MOMENT DESC")+",\n"+
		nearest("MIN", "DV$OPENS", "DV$MOMENT DESC"))+") AS DV$NEXT")
	q.Add("OPENINGS", sqltext.Select([]string{"*"}, "JUDGED", sqltext.Where("DV$OPENS"),
		sqltext.First(append(driving, "DV$MOMENT"), append([]string{originOf + " DESC", effectiveTime}, sqltext.Quoted(t.key)...))))
	items := sqltext.Each(t.names(), func(name string) string {
		switch {
		case slices.Contains(t.required, name):
			return "R." + ident.Quote(name)
		case name == endTime:
			return "N." + effectiveTime
		}
		return "N." + ident.Quote(name)
	})
	q.Add("CLOSED", sqltext.UnionAll(
		sqltext.Select(append(sqltext.Quoted(t.names()), originOf, isOpen), "NUMBERED"),
		sqltext.Select(append(items, fmt.Sprint(implied), "FALSE"), "FOLLOWED R",
			"JOIN OPENINGS N ON "+sqltext.Match("N", "R", t.driving)+" AND N.DV$MOMENT = R.DV$NEXT",
			sqltext.Where("R."+isOpen, "NOT "+sqltext.Exists("NUMBERED O", sqltext.Match("O", "R", t.key)+" AND O.DV$MOMENT = N.DV$MOMENT")))))
}

func (t *table) historyView() string { return t.name + "_HISTORY" }
func (t *table) currentView() string { return t.name + "_CURRENT" }

// historySQL is the query for a satellite's rows with their virtual ends. It hides
// a row that a late one has turned into a repeat.
func (t *table) historySQL() string {
	var q sqltext.Chain
	key, columns := sqltext.Quoted(t.key), sqltext.Quoted(t.names())
	items := columns
	if t.kind == Effectivity {
		items = append(slices.Clip(items), isOpenSQL+" AS "+isOpen)
	}
	q.Add("TIMELINE", sqltext.Select(items, ident.Quote(t.name)))
	t.changesSQL(&q, false)
	q.Add("ENDED", sqltext.Select([]string{"*", "LEAD(" + t.time() + ")" + sqltext.Over(key, t.sequenceNames()) + " AS DV$NEXT"}, q.Last, sqltext.Where(isChanged)))
	next := "DV$NEXT"
	if t.kind == MultiActive { // only one row of a set is followed by a later time
		next = "NULLIF(MAX(DV$NEXT)" + sqltext.Over(append(key, t.time()), nil) + ", " + t.time() + ")"
	}
	return q.End(sqltext.Select(append(slices.Clip(columns), "IFNULL("+next+", "+literal(endOfTime)+") AS "+validTo, next+" IS NULL AS "+isCurrent), q.Last))
}

func (t *table) currentSQL() string {
	return sqltext.Select(sqltext.Quoted(t.names()), ident.Quote(t.historyView()), sqltext.Where(isCurrent))
}

func (l *layout) ghostSQL(t *table) string {
	values := sqltext.Each(t.names(), func(name string) string { return literal(l.ghostValue(t, name)) })
	present := sqltext.Exists(ident.Quote(t.name), loadTime+" = "+literal(beginningOfTime)+" AND "+recordSource+" = "+ident.Literal(l.ghostSource))
	return "INSERT INTO " + ident.Quote(t.name) + " (" + sqltext.Names(t.names()) + ")\n" + sqltext.Select(values, "DUAL", sqltext.Where("NOT "+present))
}
