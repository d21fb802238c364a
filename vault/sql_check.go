package vault

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/ident"
	"github.com/firnlib/firn/internal/sqltext"
	"github.com/firnlib/firn/storage"
)

// A Check is a test of a table, by the name that it has in the table of results.
type Check string

// The checks.
const (
	// Duplicate is a row that is stored more than once.
	Duplicate Check = "duplicate"
	// Orphan is a key of a link or satellite that its parent lacks.
	Orphan Check = "orphan"
	// NotLoaded is a staged row that its loader has passed and its table lacks.
	NotLoaded Check = "not loaded"
	// Tied is two states of a key that nothing puts in order. Their source needs a sequence.
	Tied Check = "tied"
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
		texts := sqltext.Each(sqltext.Of("T", key), func(column string) string { return "TO_VARCHAR(" + column + ")" })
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
		failed(Tied, t.key, name+" T", t.amongAdded(place), by(slices.Concat(t.key, t.order)), "HAVING COUNT(DISTINCT "+hashDiff+") > 1")
	}
	for _, p := range t.parents {
		conditions := p.absentSQL(p.key, p.columns)
		if ghost := l.ghostValue(t, p.columns[0]); t.ghost && !ghost.IsNull() {
			conditions = append(conditions, sqltext.Of("T", p.columns)[0]+" <> "+literal(ghost))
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
	conditions := []string{"NOT " + sqltext.Exists(ident.Quote(t.name)+" P", sqltext.Equal(sqltext.Of("P", columns), sqltext.Of("T", values)))}
	for _, f := range t.feeds {
		// CHANGES reads what a stream holds without consuming it.
		waiting := ident.Quote(f.stage.view()) + " CHANGES (INFORMATION => APPEND_ONLY) AT (STREAM => " + ident.Literal(ident.Quote(f.stream())) + ")"
		var key []string
		for i, in := range f.selections[0][:len(t.key)] {
			key = append(key, sqltext.As(in.sql(t.columns[i].Type), t.key[i]))
		}
		waiting = "(SELECT " + strings.Join(key, ", ") + " FROM " + waiting + ") W"
		conditions = append(conditions, "NOT "+sqltext.Exists(waiting, sqltext.Equal(sqltext.Of("W", t.key), sqltext.Of("T", values[:len(t.key)]))))
	}
	return conditions
}
