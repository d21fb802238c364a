package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
)

// rowsOf returns the rows of a query, each as text.
func rowsOf(t *testing.T, a *firn.Account, query string) (rows []string) {
	result, err := a.Query(t.Context(), query)
	require.NoError(t, err, query)
	for _, row := range result.Rows {
		rows = append(rows, fmt.Sprint(row))
	}
	return rows
}

// keyed returns an account with tables SMALL and BIG, whose keys of many types repeat and hold NULLs.
func keyed(t *testing.T) *firn.Account {
	a := account(t)
	for name, rows := range map[string]int{"small": 7, "big": 150} {
		run(t, a, fmt.Sprintf(`create table %s as
			select id, k, nullif(id %% 3, 1) g, (k / 2)::number(9, 2) d, k::float f, k::text s,
				collate(iff(id %% 2 = 0, 'a', 'A') || k, 'en-ci') c, dateadd(day, k, '2024-01-01'::date) day,
				iff(id %% 5 = 1, parse_json('null'), k::variant) j
			from (select id, iff(id %% 4 = 0, null, id %% 11) k from (select seq4() id from table(generator(rowcount => %d))))`, name, rows))
	}
	return a
}

// IFF hides a condition from the optimizer, which then tries it on every pair of rows.
func TestJoinKeysEqualNestedLoops(t *testing.T) {
	a := keyed(t)
	conditions := []string{
		"equal_null(x.k, y.k) and x.g = y.g",
		"equal_null(x.k, y.k) and equal_null(y.g, x.g) and x.id < y.id",
		"x.k is distinct from y.k",
		"x.k = y.k or (x.k is null and y.g is null)",
		"x.k = y.k or (x.k is null and x.k is null)",
		"x.k = y.k or (x.k is null and y.k is null) or x.id = y.id",
		"x.k = y.k or (x.k is null and y.k is null and x.g = 0)",
		"(x.k = y.k and x.g = 0) or (y.g = 2 and y.k = x.k)",
		"(x.k = y.k and x.g = 0) or (equal_null(x.k, y.k) and y.g = 2)",
		"(x.k = y.k and x.g = y.g) or x.k = y.k or x.g = y.g",
		"(x.g > 0 and 2 / x.g = y.d) or (x.g < 0 and 2 / x.g = y.d)",
	}
	for _, pair := range [][2]string{{"k", "k"}, {"k", "d"}, {"f", "f"}, {"s", "s"}, {"s", "k"}, {"c", "c"}, {"day", "day"}, {"j", "j"}, {"j", "s"}} {
		for _, form := range []string{"equal_null(x.%s, y.%s)", "x.%s is not distinct from y.%s", "(y.%[2]s is null and x.%[1]s is null) or x.%[1]s = y.%[2]s"} {
			conditions = append(conditions, fmt.Sprintf(form, pair[0], pair[1]))
		}
	}
	const padded = "(select l.id, r.* exclude id from big l left join small r on l.id = r.id + 1)"
	const computed = "(select * replace (nullif(k, 2) as k) from big)"
	for _, condition := range conditions {
		for _, sides := range [][2]string{{"small", "big"}, {"big", "small"}, {"small", padded}, {"small", computed}} {
			for _, form := range []string{
				"select x.id, y.id from %s x join %s y on %s",
				"select x.id, y.id from %s x left join %s y on %s",
				"select x.id, y.id from %s x full join %s y on %s",
				"select x.id from %s x where exists (select 1 from %s y where %s)",
				"select x.id from %s x where not exists (select 1 from %s y where %s)",
			} {
				query := fmt.Sprintf(form, sides[0], sides[1], condition)
				naive := fmt.Sprintf(form, sides[0], sides[1], "iff("+condition+", true, false)")
				assert.Equal(t, sorted(rowsOf(t, a, naive)), sorted(rowsOf(t, a, query)), query)
			}
		}
	}
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

func TestMergeMatchesNullKeys(t *testing.T) {
	a := account(t)
	run(t, a, `create table m as select nullif(seq4(), 0) k, 0 v from table(generator(rowcount => 100));
		merge into m using (select * from values (null), (5), (500)) n (k) on m.k is not distinct from n.k
		when matched then update set v = 1 when not matched then insert values (n.k, 2)`)
	assert.Equal(t, []string{"[5 1]", "[500 2]", "[<nil> 1]"}, rowsOf(t, a, "select * from m where v > 0 order by k"))
}

func TestJoinKeysUseTheIndex(t *testing.T) {
	a := account(t)
	run(t, a, `create table m as select nullif(seq4(), 0) k from table(generator(rowcount => 40000));
		create table n as select * from values (null), (5) v (k)`)
	for _, condition := range []string{
		"equal_null(m.k, n.k)",
		"m.k is not distinct from n.k",
		"m.k = n.k or (m.k is null and n.k is null)",
		"(m.k = n.k and m.k > 1) or (n.k = m.k and n.k < 0)",
	} {
		tx := bind(t, a, func(b *plan.Binder) {
			r, err := b.Query(parsed(t, "select * from n join m on "+condition).(*ast.Query))
			require.NoError(t, err)
			x := rel.NewExec(b.Tx, nil)
			_, err = r.Rows(x)
			require.NoError(t, err)
			assert.Equal(t, 2, x.Scanned, "one batch of each table: %s", condition)
		})
		tx.Rollback()
	}
}
