package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
)

const lists = `create table lists as select id, nullif(id, 2) tag, repeat(id || ',', n - 1) || id list
	from values (1, 2), (2, 20000), (3, 1), (4, 9000), (5, 3) v (id, n)`

func TestExpandedRowsKeepTheirParents(t *testing.T) {
	a := account(t)
	run(t, a, lists)
	want := []string{"[1 1 2 3]", "[2 <nil> 20000 39999]", "[3 3 1 1]", "[4 4 9000 17999]", "[5 5 3 5]"}
	for _, function := range []string{"split_to_table(list, ',')", "flatten(split(list, ','))"} {
		assert.Equal(t, want, rowsOf(t, a, `select id, tag, count(distinct f.index), max(length(list))
			from lists, lateral `+function+` f where f.value::int = id and f.seq = id group by 1, 2 order by 1`))
		assert.Equal(t, []string{"[29006]"}, rowsOf(t, a, "select count(*) from lists, lateral "+function))
	}
}

func TestExpandDoesNotCopyItsInputForEachRow(t *testing.T) {
	a := account(t)
	run(t, a, lists)
	for _, query := range []string{
		"select list, f.value from lists, lateral split_to_table(list, ',') f",
		"select f.value from lists, lateral flatten(split(list, ',')) f",
	} {
		tx := bind(t, a, func(b *plan.Binder) {
			r, err := b.Query(parsed(t, query).(*ast.Query))
			require.NoError(t, err)
			expand := rel.Optimize(r.Node, r.Columns)
			for !isExpand(expand) {
				expand = rel.Inputs(expand)[0]
			}
			var used rel.Budget
			require.NoError(t, expand.Run(rel.NewExec(b.Tx, nil), rel.Hint{}, func(rows *rel.Batch) error {
				return used.Spend(rows.Len, rows.Vectors)
			}))
			assert.Less(t, int(used), 16<<20, "a copy for each row is over 900 MB: %s", query)
		})
		tx.Rollback()
	}
}

func isExpand(n rel.Node) bool {
	_, ok := n.(*rel.Expand)
	return ok
}
