package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator writes random SQL that means the same to Snowflake and to SQLite.
// Every table has the whole numbers a, b and c and the text s, and so has every subquery in FROM.
type generator struct {
	*rand.Rand
	aliases int
}

var tableNames = []string{"t0", "t1", "t2"}

func (g *generator) one(of ...string) string { return of[g.IntN(len(of))] }

func (g *generator) either(of ...func() string) string { return of[g.IntN(len(of))]() }

func (g *generator) alias() string {
	g.aliases++
	return fmt.Sprint("x", g.aliases)
}

func (g *generator) row() string {
	number := func(n int) string {
		return g.one(fmt.Sprint(g.IntN(n)), fmt.Sprint(g.IntN(n)), fmt.Sprint(g.IntN(n)), "null")
	}
	return fmt.Sprintf("(%s, %s, %s, %s)", number(40), number(6), number(3), g.one("'p'", "'q'", "'pq'", "''", "null"))
}

func (g *generator) column(in []string) string { return g.one(in...) + "." + g.one("a", "b", "c") }

func (g *generator) number(in []string, depth int) string {
	if depth <= 0 {
		return g.one(g.column(in), g.column(in), g.column(in), fmt.Sprint(g.IntN(6)))
	}
	n := func() string { return g.number(in, depth-1-g.IntN(2)) }
	return g.either(n,
		func() string { return fmt.Sprintf("(%s %s %s)", n(), g.one("+", "-", "*"), n()) },
		func() string { return fmt.Sprintf("(%s %% 3)", n()) },
		func() string { return fmt.Sprintf("%s(%s, %s)", g.one("coalesce", "nullif"), n(), n()) },
		func() string { return fmt.Sprintf("length(%s.s || 'x')", g.one(in...)) },
		func() string {
			return fmt.Sprintf("case when %s then %s %s end", g.condition(in, depth-1), n(), g.one("", "else "+n()))
		},
		func() string {
			return g.subquery(in, depth, func(x string) string { return g.one("min", "max", "sum", "count") + "(" + x + ".b)" })
		})
}

func (g *generator) subquery(outer []string, depth int, item func(alias string) string) string {
	x := g.alias()
	inner := []string{x}
	where := g.one(g.condition(inner, 0), g.column(inner)+" = "+g.column(outer),
		g.column(inner)+" = "+g.column(outer)+" and "+g.condition(append(inner, outer...), depth-2))
	return fmt.Sprintf("(select %s from %s %s where %s)", item(x), g.one(tableNames...), x, where)
}

func (g *generator) condition(in []string, depth int) string {
	n, c := func() string { return g.number(in, depth-1) }, func() string { return g.condition(in, depth-1) }
	not := g.one("", "", "not ")
	simple := []func() string{
		func() string { return n() + g.one(" = ", " <> ", " <> ", " < ", " <= ", " > ", " >= ") + n() },
		func() string { return g.column(in) + " is " + g.one("", "not ", "not ") + "null" },
		func() string {
			return fmt.Sprintf("%s %sin (1, %d, %s)", g.column(in), not, g.IntN(40), g.one("0", "2", "null"))
		},
		func() string { return fmt.Sprintf("%s %sbetween 1 and %d", g.column(in), not, g.IntN(30)) },
		func() string { return n() + " is " + not + "distinct from " + n() },
		func() string { return g.one(in...) + ".s " + g.one("= 'p'", "> 'p'", "like 'p%'", "<> ''") },
	}
	if depth > 0 {
		simple = append(simple,
			func() string { return fmt.Sprintf("%s(%s %s %s)", not, c(), g.one("and", "or", "or"), c()) },
			func() string { return not + "exists " + g.subquery(in, depth, func(string) string { return "1" }) },
			func() string {
				return g.column(in) + " " + not + "in " + g.subquery(in, depth, func(x string) string { return g.column([]string{x}) })
			})
	}
	return "(" + g.either(simple...) + ")"
}

func (g *generator) from(depth int) (text string, aliases []string) {
	for i := range 1 + g.IntN(5)/2 {
		source, x := g.one(tableNames...), g.alias()
		if depth > 0 && g.IntN(4) == 0 {
			source = "(" + g.query(depth-1) + ")"
		}
		if i == 0 {
			text = source + " " + x
		} else {
			on := g.one(aliases...) + ".a = " + x + "." + g.one("a", "a", "a", "b")
			text += fmt.Sprintf(" %s join %s %s on %s%s", g.one("inner", "inner", "left", "left", "right", "full"), source, x, on,
				g.one("", " and "+g.condition(append(aliases, x), 0)))
		}
		aliases = append(aliases, x)
	}
	return text, aliases
}

func (g *generator) order(e string) string {
	return e + g.one("", " desc") + g.one(" nulls first", " nulls last")
}

// window returns a call whose result does not depend on how ties fall.
func (g *generator) window(in []string) string {
	key, partition := g.column(in), g.one("", "partition by "+g.column(in))
	over := func(frame string) string {
		return fmt.Sprintf(" over (%s order by %s %s)", partition, g.order(key), frame)
	}
	aggregate := g.one("sum", "min", "max", "count") + "(" + g.column(in) + ")"
	return g.one(g.one("rank()", "dense_rank()")+over(""), aggregate+over(""), aggregate+" over ("+partition+")",
		aggregate+over("range between 2 preceding and 1 following"), aggregate+over("range between current row and unbounded following"))
}

func (g *generator) query(depth int) string {
	from, in := g.from(depth)
	rest := " from " + from + g.one("", " where "+g.condition(in, 2), " where "+g.condition(in, 1))
	n, s := func() string { return g.number(in, g.IntN(3)) }, g.one(in...)+".s"
	plain := func() string {
		return fmt.Sprintf("select %s%s a, %s b, %s c, %s s%s", g.one("", "", "distinct "), g.column(in), n(), n(), s, rest)
	}
	return g.either(plain, plain,
		func() string {
			key := g.column(in)
			return fmt.Sprintf("select %s a, %s(%s) b, count(%s) c, max(%s) s%s group by %s%s", key, g.one("sum", "min", "max"), n(),
				g.one("*", n(), "distinct "+n()), s, rest, key, g.one("", " having count(*) > 1"))
		},
		func() string {
			return fmt.Sprintf("select %s a, %s b, %s c, %s s%s", g.column(in), g.window(in), g.window(in), s, rest)
		},
		func() string {
			// Rows that tie in this order are equal, so which of them has which number does not show.
			all := strings.Join([]string{g.order("a"), g.order("b"), g.order("c"), g.order("s")}, ", ")
			return fmt.Sprintf("select row_number() over (order by %[1]s) a, lag(b) over (order by %[1]s) b, "+
				"sum(c) over (order by %[1]s rows between 2 preceding and current row) c, s from (%[2]s)", all, plain())
		},
		func() string {
			return fmt.Sprintf("select * from (%s) %s select * from %s", plain(), g.one("union", "union all", "except", "intersect"), g.one(tableNames...))
		},
		func() string {
			return fmt.Sprintf("select * from (%s) order by %s, %s, %s, %s limit 7 offset 1", plain(), g.order("1"), g.order("2"), g.order("3"), g.order("4"))
		})
}

// write returns DML that leaves the tables about the size that they were.
func (g *generator) write(table string) string {
	in, other := []string{table}, g.one(tableNames...)
	for other == table { // SQLite lets a subquery see the statement's own changes
		other = g.one(tableNames...)
	}
	where := g.one(g.condition(in, 0), fmt.Sprintf("a in (select a from %s where b = %d)", other, g.IntN(6)),
		fmt.Sprintf("not exists (select 1 from %s o where o.a = %s.a)", other, table))
	return g.one(
		fmt.Sprintf("insert into %s values %s, %s, %s", table, g.row(), g.row(), g.row()),
		fmt.Sprintf("insert into %s select distinct a, b, c, s from %s where a = %d", table, other, g.IntN(40)),
		fmt.Sprintf("update %s set b = (a + 1) %% 6, c = b %% 3 where %s", table, where),
		fmt.Sprintf("update %s set b = o.b from (select a, max(b) b from %s group by a) o where o.a = %[1]s.a and o.b > 3", table, other),
		fmt.Sprintf("delete from %s where a %% 8 = %d and %s", table, g.IntN(8), where))
}
