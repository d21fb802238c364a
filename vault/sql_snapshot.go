package vault

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// refreshSQL is the statement that brings a PIT or bridge up to date. It works out
// afresh the rows of the keys and times that have changed, and applies the difference.
func (l *layout) refreshSQL(s *snapshot) string {
	var q sqltext.Chain
	key, names, target := s.root.key, namesOf(s.columns), ident.Quote(s.name)
	pair := append(sqltext.Of("K", key), "A."+asOf)
	q.Add("CHANGED_KEYS", s.changedKeysSQL())
	q.Add("CHANGED_TIMES", sqltext.Select([]string{asOf}, ident.Quote(s.stream(s.times()))))
	isChangedKey := func(alias string) string { return sqltext.Exists("CHANGED_KEYS C", sqltext.Match("C", alias, key)) }
	isChangedTime := func(alias string) string { return sqltext.Exists("CHANGED_TIMES C", "C."+asOf+" = "+alias+"."+asOf) }
	grid := ident.Quote(s.times()) + " A CROSS JOIN " + ident.Quote(s.root.name) + " K"
	q.Add("GRID", sqltext.Select(pair, grid, sqltext.Where(isChangedKey("K")))+"\nUNION\n"+sqltext.Select(pair, grid, sqltext.Where(isChangedTime("A"))))

	have := append(slices.Clone(key), asOf)
	for i, t := range s.satellites {
		items := sqltext.Of("P", have)
		for _, name := range t.pointer() {
			items = append(items, sqltext.As("IFNULL(S."+ident.Quote(name)+", "+literal(l.ghostValue(t, name))+")", t.name+"_"+name))
		}
		q.Add("STEP_"+strconv.Itoa(i+1), sqltext.Select(items, q.Last+" P", "LEFT "+t.asOfJoin("P"),
			sqltext.First(sqltext.Of("P", have[:len(key)+1]), sqltext.Descending(sqltext.Of("S", t.order)))))
		have = append(have, prefixed(t.name, t.pointer())...)
	}
	reached := key
	for i, c := range s.path {
		q.Add("STEP_"+strconv.Itoa(i+1), c.sql(q.Last, have, reached))
		have, reached = append(have, c.stored...), c.stored[len(c.link.key):]
	}

	columns := sqltext.Quoted(names)
	old := func(condition string) string {
		return sqltext.Select(append(slices.Clip(columns), "1"), target+" T", sqltext.Where(condition))
	}
	q.Add("BOTH_SIDES", sqltext.UnionAll(sqltext.Select(append(slices.Clip(columns), "0 AS DV$OLD"), q.Last), old(isChangedKey("T")), old(isChangedTime("T"))))
	difference := q.End(sqltext.Select(append(slices.Clip(columns), "MIN(DV$OLD) AS DV$GONE"), q.Last,
		"GROUP BY "+sqltext.Names(names), "HAVING MIN(DV$OLD) = MAX(DV$OLD)"))
	same := sqltext.Match("T", "S", names[:len(key)+1])
	for _, name := range columns[len(key)+1:] {
		same += "\n  AND EQUAL_NULL(T." + name + ", S." + name + ")"
	}
	return fmt.Sprintf("MERGE INTO %s T\nUSING %s S\nON %s\nWHEN MATCHED AND S.DV$GONE = 1 THEN DELETE\nWHEN NOT MATCHED THEN INSERT (%s)\n  VALUES (%s)",
		target, sqltext.Block(difference), same, sqltext.Names(names), strings.Join(sqltext.Of("S", names), ", "))
}

// asOfJoin joins, as S, a satellite's rows for the key of alias, up to the time of P.
func (t *table) asOfJoin(alias string) string {
	return "JOIN " + ident.Quote(t.name) + " S ON " + sqltext.Match("S", alias, t.key) + " AND S." + t.time() + " <= P." + asOf
}

// sql extends the paths in from, whose columns are have, by the link that leaves the hub key reached.
func (c crossing) sql(from string, have, reached []string) string {
	items := sqltext.Of("P", have)
	for i, column := range sqltext.Of("L", slices.Concat(c.link.key, c.leave)) {
		items = append(items, sqltext.As(column, c.stored[i]))
	}
	join := "JOIN " + ident.Quote(c.link.name) + " L ON " + sqltext.Equal(sqltext.Of("L", c.enter), sqltext.Of("P", reached))
	if c.effectivity == nil {
		return sqltext.Select(items, from+" P", join+" AND L."+loadTime+" <= P."+asOf)
	}
	open := strings.Replace(isOpenSQL, endTime, "S."+endTime, 1)
	latest := sqltext.Descending(append(sqltext.Of("S", c.effectivity.order), open))
	return sqltext.Select(items, from+" P", join, c.effectivity.asOfJoin("L"),
		sqltext.First(append(sqltext.Of("P", have), sqltext.Of("L", c.link.key)...), latest)+"\n  AND "+open)
}

// changedKeysSQL is the query for the keys of the root that new rows bear on.
func (s *snapshot) changedKeysSQL() string {
	stream := func(t *table) string { return ident.Quote(s.stream(t.name)) }
	var queries []string
	for _, t := range append([]*table{s.root}, s.satellites...) {
		queries = append(queries, sqltext.Select(sqltext.Quoted(s.root.key), stream(t)))
	}
	// From the far end of a bridge, the keys that enter a changed link lead back to the root.
	var beyond []string
	for i, c := range slices.Backward(s.path) {
		link, enter := ident.Quote(c.link.name)+" L", sqltext.Quoted(c.enter)
		entering := []string{sqltext.Select(enter, stream(c.link))}
		if c.effectivity != nil {
			entering = append(entering, sqltext.Select(enter, stream(c.effectivity)))
		}
		if beyond != nil {
			next := sqltext.Equal(sqltext.Of("N", s.path[i+1].enter), sqltext.Of("L", c.leave))
			entering = append(entering, sqltext.Select(enter, link, sqltext.Where(sqltext.Exists(sqltext.Block(sqltext.UnionAll(beyond...))+" N", next))))
		}
		beyond = entering
	}
	return sqltext.UnionAll(append(queries, beyond...)...)
}
