package sqlgen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// Refresh is the statement that brings a PIT or bridge up to date. It works out
// afresh the rows of the keys and times that have changed, and applies the difference.
func Refresh(v *layout.Vault, s *layout.Snapshot) string {
	var q sqltext.Chain
	key, names, target := s.Root.Key, layout.NamesOf(s.Columns), quote(s.Name)
	isChangedKey := func(alias string) string { return sqltext.Exists("CHANGED_KEYS C", sqltext.Match("C", alias, key)) }
	isChangedTime := func(alias string) string {
		return sqltext.Exists("CHANGED_TIMES C", sqltext.Match("C", alias, []string{s.AsOf}))
	}
	grid := func(condition string) string {
		pair := append(sqltext.Of("K", key), column("A", s.AsOf))
		return sqltext.Select(pair, quote(s.Times())+" A CROSS JOIN "+quote(s.Root.Name)+" K", sqltext.Where(condition))
	}
	q.Add("CHANGED_KEYS", changedKeys(s))
	q.Add("CHANGED_TIMES", sqltext.Select([]string{quote(s.AsOf)}, quote(s.Streams[s.Times()])))
	q.Add("GRID", grid(isChangedKey("K"))+"\nUNION\n"+grid(isChangedTime("A")))

	have := append(slices.Clone(key), s.AsOf)
	for i, t := range s.Satellites {
		list := sqltext.Of("P", have)
		for _, name := range t.Pointer() {
			list = append(list, sqltext.As("IFNULL("+column("S", name)+", "+ghostValue(v, t, name)+")", t.Name+"_"+name))
		}
		q.Add("STEP_"+strconv.Itoa(i+1), sqltext.Select(list, q.Last+" P", "LEFT "+asOfJoin(t, "P"),
			sqltext.First(sqltext.Of("P", have[:len(key)+1]), sqltext.Descending(sqltext.Of("S", t.Order)))))
		have = append(have, layout.Prefixed(t.Name, t.Pointer())...)
	}
	reached := key
	for i, c := range s.Path {
		q.Add("STEP_"+strconv.Itoa(i+1), cross(c, q.Last, have, reached))
		have = append(have, c.Stored...)
		reached = c.Reached()
	}

	columns := slices.Clip(sqltext.Quoted(names))
	old := func(condition string) string {
		return sqltext.Select(append(columns, "1"), target+" T", sqltext.Where(condition))
	}
	q.Add("BOTH_SIDES", sqltext.UnionAll(sqltext.Select(append(columns, "0 AS DV$OLD"), q.Last), old(isChangedKey("T")), old(isChangedTime("T"))))
	difference := q.End(sqltext.Select(append(columns, "MIN(DV$OLD) AS DV$GONE"), q.Last,
		"GROUP BY "+sqltext.Names(names), "HAVING MIN(DV$OLD) = MAX(DV$OLD)"))
	same := sqltext.Match("T", "S", names[:len(key)+1])
	for _, name := range columns[len(key)+1:] {
		same += "\n  AND EQUAL_NULL(T." + name + ", S." + name + ")"
	}
	return fmt.Sprintf("MERGE INTO %s T\nUSING %s S\nON %s\nWHEN MATCHED AND S.DV$GONE = 1 THEN DELETE\nWHEN NOT MATCHED THEN INSERT (%s)\n  VALUES (%s)",
		target, sqltext.Block(difference), same, sqltext.Names(names), strings.Join(sqltext.Of("S", names), ", "))
}

// asOfJoin joins, as S, a satellite's rows for the key of alias, up to the time of P.
func asOfJoin(t *layout.Table, alias string) string {
	return "JOIN " + quote(t.Name) + " S ON " + sqltext.Match("S", alias, t.Key) + " AND " + column("S", t.Time()) + " <= " + column("P", t.AsOf)
}

// cross extends the paths in from, whose columns are have, by the link that leaves the hub key reached.
func cross(c layout.Crossing, from string, have, reached []string) string {
	list := sqltext.Of("P", have)
	for i, expr := range sqltext.Of("L", c.Kept) {
		list = append(list, sqltext.As(expr, c.Stored[i]))
	}
	join := "JOIN " + quote(c.Link.Name) + " L ON " + sqltext.Equal(sqltext.Of("L", c.Enter), sqltext.Of("P", reached))
	if c.Effectivity == nil {
		return sqltext.Select(list, from+" P", join+" AND "+column("L", c.Link.LoadTime)+" <= "+column("P", c.Link.AsOf))
	}
	open := isLive(c.Effectivity, "S")
	backward := sqltext.Descending(append(sqltext.Of("S", c.Effectivity.Order), open))
	return sqltext.Select(list, from+" P", join, asOfJoin(c.Effectivity, "L"),
		sqltext.First(append(sqltext.Of("P", have), sqltext.Of("L", c.Link.Key)...), backward)+"\n  AND "+open)
}

// changedKeys is the query for the keys of a snapshot's root that new rows bear on.
func changedKeys(s *layout.Snapshot) string {
	stream := func(t *layout.Table) string { return quote(s.Streams[t.Name]) }
	var queries []string
	for _, t := range append([]*layout.Table{s.Root}, s.Satellites...) {
		queries = append(queries, sqltext.Select(sqltext.Quoted(s.Root.Key), stream(t)))
	}
	// From the far end of a bridge, the keys that enter a changed link lead back to the root.
	var beyond []string
	for i, c := range slices.Backward(s.Path) {
		enter := sqltext.Quoted(c.Enter)
		entering := []string{sqltext.Select(enter, stream(c.Link))}
		if c.Effectivity != nil {
			entering = append(entering, sqltext.Select(enter, stream(c.Effectivity)))
		}
		if beyond != nil {
			next := sqltext.Equal(sqltext.Of("N", s.Path[i+1].Enter), sqltext.Of("L", c.Leave))
			leadsThere := sqltext.Exists(sqltext.Block(sqltext.UnionAll(beyond...))+" N", next)
			entering = append(entering, sqltext.Select(enter, quote(c.Link.Name)+" L", sqltext.Where(leadsThere)))
		}
		beyond = entering
	}
	return sqltext.UnionAll(append(queries, beyond...)...)
}
