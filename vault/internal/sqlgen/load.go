package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// Load is the statement that loads a table from its streams.
func Load(v *layout.Vault, table *layout.Table) string {
	t := newTableSQL(v, table)
	if t.HasTimeline() {
		return t.loadTimeline()
	}
	rows := sqltext.UnionAll(t.streamed(t.Feeds)...)
	first := sqltext.Select(all, sqltext.Block(rows), sqltext.First(sqltext.Quoted(t.Identity), sqltext.Quoted(t.Precedence())))
	// Unlike INSERT, MERGE locks its target, so no one else can add a key between the test and the write.
	return fmt.Sprintf("MERGE INTO %s T\nUSING %s S\nON %s\nWHEN NOT MATCHED THEN INSERT (%s)\n  VALUES (%s)",
		quote(t.Name), sqltext.Block(first), sqltext.Match("T", "S", t.Identity), sqltext.Names(t.Names()), strings.Join(sqltext.Of("S", t.Names()), ", "))
}

type origin = layout.Origin

const (
	stored     = layout.Stored
	remembered = layout.Remembered
	staged     = layout.Staged
	implied    = layout.Implied
)

// The columns that the steps of a timeline add.
const (
	originOf  = layout.Scratch + "ORIGIN"
	isChanged = layout.Scratch + "CHANGED"
	isOpen    = layout.IsOpen
)

func comesFrom(o origin) string { return fmt.Sprintf("%s = %d", originOf, o) }

var (
	isNew    = fmt.Sprintf("%s AND %s <> %d", isChanged, originOf, stored)
	isRepeat = fmt.Sprintf("NOT %s AND %s", isChanged, comesFrom(staged))
)

// loadTimeline puts the staged rows of each key in order among its stored ones, and inserts those that are changes.
func (t *tableSQL) loadTimeline() string {
	t.stage()
	if t.Kind == model.Effectivity {
		t.recallLinks()
	} else {
		t.recall()
	}
	t.dropOlder("NEWER")
	if t.hasLogDeletes() {
		t.closeDeleted()
		t.dropOlder("NEWER_CLOSINGS")
	}
	// Elsewhere equal rows are neighbours, and all but the first drop out as unchanged.
	if t.Repeats != nil || t.Kind == model.MultiActive || t.Kind == model.Effectivity || len(t.Order) > len(t.Position) {
		t.steps.Filter("ONCE", sqltext.First(sqltext.Quoted(t.Identity), []string{originOf, quote(t.RecordSource)}))
	}
	if len(t.Driving) > 0 {
		t.closeReplaced()
	}
	t.compare(true)

	judged := t.steps.Last
	writes := []write{{t.Name, t.Names(), judged, isNew}}
	if t.Repeats != nil {
		writes = append(writes, writeTo(t.Repeats, judged, isRepeat))
	}
	if t.Open != nil {
		writes = append(writes, t.listOpen())
	}
	if t.Deletes != nil {
		writes = append(writes, writeTo(t.Deletes, "DELETES", "TRUE"))
	}
	if t.Extracts != nil {
		writes = append(writes, t.rememberExtracts()...)
	}
	return t.insert(writes)
}

// stage adds the step STAGED: the rows of all the feeds, with those that stand for deletes.
func (t *tableSQL) stage() {
	rows := t.streamed(t.FeedsOf(layout.Appended, layout.Log))
	if feeds := t.FeedsOf(layout.InPlace); len(feeds) > 0 {
		rows = append(rows, t.replicaRows(feeds)...)
	}
	if feeds := t.FeedsOf(layout.Full); t.Extracts != nil {
		rows = append(rows, t.extractRows(feeds)...)
	} else {
		rows = append(rows, t.streamed(feeds)...)
	}
	t.steps.Add("STAGED", sqltext.UnionAll(rows...))
}

// part is the query for some rows of a timeline.
func (t *tableSQL) part(o origin, list []string, from string, clauses ...string) string {
	list = append(slices.Clip(list), fmt.Sprintf("%d AS %s", o, originOf))
	if t.Kind == model.Effectivity {
		list = append(list, openSQL(quote(t.EndTime))+" AS "+isOpen)
	}
	return sqltext.Select(list, from, clauses...)
}

// recall adds the timeline: the staged rows, with the earlier rows of their keys.
func (t *tableSQL) recall() {
	columns, satellite := t.columns(), quote(t.Name)+" T"
	parts := []string{t.part(staged, columns, "STAGED")}
	wholeHistory := semiJoin("STAGED", t.Key)
	if t.Repeats != nil {
		parts = append(parts, t.part(remembered, columns, quote(t.Repeats.Name)+" T", wholeHistory))
	} else {
		// A key needs only its last state, unless a row of it is late.
		parts = append(parts, t.lastStates())
		isLate := column("S", t.Position[0]) + " <= " + column("L", t.Position[0])
		wholeHistory = sqltext.Where(sqltext.Exists("STAGED S JOIN LATEST L ON "+sqltext.Match("L", "S", t.Key),
			sqltext.AllOf(sqltext.Match("S", "T", t.Key), isLate)))
	}
	parts = append(parts, t.part(stored, columns, satellite, wholeHistory))
	t.steps.Add("TIMELINE", sqltext.UnionAll(parts...))
}

// lastStates adds the step LATEST, and returns the part of a timeline that is each staged key's last state.
func (t *tableSQL) lastStates() string {
	needed := slices.Concat(t.Key, t.SortKeys())
	backward := latestFirst(t.SortKeys())
	if t.Kind == model.Standard && t.HasNullState() { // a timeline puts NULL last
		backward[len(backward)-1] = quote(t.HashDiff) + " DESC NULLS FIRST"
	}
	t.steps.Add("LATEST", sqltext.Select(sqltext.Quoted(needed), quote(t.Name)+" T", semiJoin("STAGED", t.Key), sqltext.First(sqltext.Quoted(t.Key), backward)))
	if t.Kind == model.MultiActive {
		return t.part(stored, t.columns(), quote(t.Name)+" T", semiJoin("LATEST", needed))
	}
	return t.part(stored, orNull(t.Names(), needed), "LATEST")
}

// orNull spells each of names, or NULL for one that is not available.
func orNull(names, available []string) []string {
	return sqltext.Each(names, func(name string) string {
		if slices.Contains(available, name) {
			return quote(name)
		}
		return "NULL"
	})
}

// dropOlder adds, under only_newer, a step that drops the rows that are not later than every stored one.
func (t *tableSQL) dropOlder(step string) {
	if t.OnlyNewer {
		later := sqltext.Over(sqltext.Quoted(t.Subject()), sqltext.Descending(sqltext.Quoted(t.Position)))
		t.steps.Filter(step, fmt.Sprintf("QUALIFY %s OR MIN(%s)%s > %d", comesFrom(stored), originOf, later, stored))
	}
}

// A write puts into a table the rows of a step that meet a condition.
type write struct {
	table   string
	columns []string
	step    string
	where   string
}

func writeTo(c *layout.Companion, step, where string) write {
	return write{c.Name, layout.NamesOf(c.Columns), step, where}
}

func (w write) into() string { return "INTO " + quote(w.table) + " (" + sqltext.Names(w.columns) + ")" }

// insert ends the steps with one statement that does all the writes.
func (t *tableSQL) insert(writes []write) string {
	if w := writes[0]; len(writes) == 1 {
		return "INSERT " + w.into() + "\n" + t.steps.End(sqltext.Select(sqltext.Quoted(w.columns), w.step, sqltext.Where(w.where)))
	}
	var names, clauses, queries []string
	for _, w := range writes {
		names = layout.Union(names, w.columns)
	}
	for i, w := range writes {
		clauses = append(clauses, fmt.Sprintf("WHEN DV$TARGET = %d THEN %s\n  VALUES (%s)", i, w.into(), sqltext.Names(w.columns)))
		list := orNull(names, w.columns)
		for j, name := range names {
			list[j] = sqltext.As(list[j], name)
		}
		queries = append(queries, sqltext.Select(append(list, fmt.Sprintf("%d AS DV$TARGET", i)), w.step, sqltext.Where(w.where)))
	}
	return "INSERT FIRST\n" + sqltext.Indent(strings.Join(clauses, "\n")) + "\n" + t.steps.End(sqltext.UnionAll(queries...))
}
