package vault

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// The counts that the table of results holds beside the checks that failed.
const (
	stagedRows Check = "staged rows"
	newRows    Check = "new rows"
	newKeys    Check = "new keys"
)

var resultColumns = []storage.Column{
	storage.Col("CHECKED_AT", storage.TimestampNTZ), storage.Col("TABLE_NAME", storage.Text), storage.Col("CHECK_NAME", storage.Text),
	storage.Col("FAILED_KEY", storage.Text), storage.Col("ROW_COUNT", storage.Int),
}

// checkSQL is the statement that tests what has reached t since it last ran.
func (l *layout) checkSQL(t *table) string {
	q, results := l.violationsSQL(t, ident.Quote(t.checkStream()), func(f *feed) string { return ident.Quote(f.checkStream()) })
	count := func(what Check, from string, clauses ...string) string {
		return t.resultSQL(what, "NULL", from, append(clauses, "HAVING COUNT(*) > 0")...)
	}
	keys := sqltext.Select(sqltext.Quoted(t.key), "ADDED", "GROUP BY "+sqltext.Names(t.key))
	if t.kind != "" { // a key is new if all its rows are
		perKey := func(from, where string) string {
			return sqltext.Block(sqltext.Select(append(sqltext.Quoted(t.key), "COUNT(*) AS DV$ROWS"), from, where, "GROUP BY "+sqltext.Names(t.key)))
		}
		keys = sqltext.Select([]string{"1 AS DV$ONE"}, perKey("ADDED", "")+" A",
			"JOIN "+perKey(ident.Quote(t.name)+" T", t.amongAdded(t.key))+" B",
			"ON "+sqltext.Match("A", "B", t.key)+" AND A.DV$ROWS = B.DV$ROWS")
	}
	results = append(results, count(stagedRows, "STAGED"), count(newRows, "ADDED"), count(newKeys, sqltext.Block(keys)))
	return "INSERT INTO " + ident.Quote(l.checksTable()) + " (" + sqltext.Names(namesOf(resultColumns)) + ")\n" + q.End(sqltext.UnionAll(results...))
}

// auditSQL is the query that tests all of t.
func (l *layout) auditSQL(t *table) string {
	q, results := l.violationsSQL(t, ident.Quote(t.name), func(f *feed) string { return ident.Quote(f.stage.view()) })
	return q.End(sqltext.UnionAll(results...))
}

func (t *table) resultSQL(check Check, key, from string, clauses ...string) string {
	return sqltext.Select([]string{clockSQL, ident.Literal(t.name), ident.Literal(string(check)), key, "COUNT(*)"}, from, clauses...)
}

func (t *table) amongAdded(columns []string) string {
	return sqltext.Where(sqltext.Exists("ADDED A", sqltext.Match("A", "T", columns)))
}

// violationsSQL returns a query for each check of the rows in added and of those that from stages.
func (l *layout) violationsSQL(t *table, added string, from func(*feed) string) (q sqltext.Chain, results []string) {
	name := ident.Quote(t.name)
	failed := func(check Check, key []string, from string, clauses ...string) {
		texts := sqltext.Each(sqltext.Of("T", key), func(column string) string { return "IFNULL(TO_VARCHAR(" + column + "), 'NULL')" })
		results = append(results, t.resultSQL(check, strings.Join(texts, " || ', ' || "), from, clauses...))
	}
	by := func(columns []string) string { return "GROUP BY " + strings.Join(sqltext.Of("T", columns), ", ") }
	q.Add("ADDED", sqltext.Select(sqltext.Quoted(t.names()), added))
	offered := *t
	if t.kind == Status { // its other columns come from a standard stream
		offered.columns = t.columns[:len(t.key)]
	}
	q.Add("STAGED", offered.stagedSQL(from))

	identity, place := without(t.identity, isOpen), slices.Concat(t.key, t.position)
	if t.kind == Effectivity {
		identity = append(identity, endTime)
	}
	failed(Duplicate, t.key, name+" T", t.amongAdded(place), by(identity), "HAVING COUNT(*) > 1")
	if t.kind == Standard {
		states := "COUNT(DISTINCT " + hashDiff + ")"
		if t.nullState {
			states += " + MAX(IFF(" + hashDiff + " IS NULL, 1, 0))"
		}
		failed(Tied, t.key, name+" T", t.amongAdded(place), by(slices.Concat(t.key, t.order)), "HAVING "+states+" > 1")
	}
	for _, p := range t.parents {
		conditions := p.absentSQL(p.key, p.columns)
		if t.ghost {
			conditions = append(conditions, sqltext.Of("T", p.columns)[0]+" IS DISTINCT FROM "+literal(l.ghostValue(t, p.columns[0])))
		}
		failed(Orphan, p.columns, "ADDED T", sqltext.Where(conditions...), by(p.columns))
	}
	loaded := slices.Concat(t.key, t.state)
	if t.onlyNewer || t.kind == Effectivity {
		loaded = t.key
	}
	// A status never sees a row that comes and goes between two loads, and a driving key may drop a whole link as too old.
	if t.kind != Status && (!t.onlyNewer || len(t.driving) == 0) {
		failed(NotLoaded, t.key, "STAGED T", sqltext.Where(t.absentSQL(loaded, loaded)...), by(t.key))
	}
	return q, results
}

// absentSQL returns the conditions that no row of t has, in columns, what T has in
// values, and that none which might is still waiting for a loader.
func (t *table) absentSQL(columns, values []string) []string {
	same := sqltext.Equal(sqltext.Of("P", columns), sqltext.Of("T", values))
	if t.nullState && columns[len(columns)-1] == hashDiff {
		same = sqltext.Match("P", "T", columns[:len(columns)-1]) + " AND EQUAL_NULL(P." + hashDiff + ", T." + hashDiff + ")"
	}
	conditions := []string{"NOT " + sqltext.Exists(ident.Quote(t.name)+" P", same)}
	for _, f := range t.feeds {
		// CHANGES reads what a stream holds without consuming it.
		waiting := ident.Quote(f.stage.view()) + " CHANGES (INFORMATION => APPEND_ONLY) AT (STREAM => " + ident.Literal(ident.Quote(f.stream())) + ")"
		conditions = append(conditions, t.lacksKeySQL(f, waiting, values[:len(t.key)]))
	}
	return conditions
}

// lacksKeySQL is the condition that from, which has the columns of f's staging view, offers t no key that T has in values.
func (t *table) lacksKeySQL(f *feed, from string, values []string) string {
	var key []string
	for i, in := range f.selections[0][:len(t.key)] {
		key = append(key, sqltext.As(in.sql(t.columns[i].Type), t.key[i]))
	}
	return "NOT " + sqltext.Exists("(SELECT "+strings.Join(key, ", ")+" FROM "+from+") W", sqltext.Equal(sqltext.Of("W", t.key), sqltext.Of("T", values)))
}
