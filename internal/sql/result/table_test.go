package result_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/storage"
)

func TestAFilterOnANameComputesNoOtherRow(t *testing.T) {
	var sized, described []int
	table := result.Table[int]{
		result.Text("TABLE_NAME", func(n int) string { return fmt.Sprint("T", n) }),
		result.Int("ROW_COUNT", func(n int) int {
			sized = append(sized, n)
			return 10 * n
		}),
		result.Text("COMMENT", func(n int) string {
			described = append(described, n)
			return ""
		}),
	}
	rows := make([]int, 3*rel.BatchRows)
	for i := range rows {
		rows[i] = i
	}
	all := table.Relation("a listing", rows)
	one := rel.Relation{
		Node:    rel.Where(all.Node, rel.Equal(all.Columns[0], rel.Literal(value.NewText("T7")))),
		Columns: all.Columns[:2],
		Names:   all.Names[:2],
	}

	s := storage.New()
	defer s.Close()
	require.NoError(t, s.View(t.Context(), func(tx *storage.Tx) error {
		batches, err := one.Rows(rel.NewExec(tx, &value.DefaultSettings))
		assert.Equal(t, []storage.Row{{"T7", int64(70)}}, (&result.Result{Batches: batches}).Rows())
		return err
	}))
	assert.Equal(t, []int{7}, sized)
	assert.Empty(t, described, "a column that is not selected is not computed")
}

func TestKindDoesNotDependOnLayout(t *testing.T) {
	for text, want := range map[string]result.Kind{
		"insert/**/into t values (1)":        "INSERT",
		"/* why */ delete from t":            "DELETE",
		"(select 1)":                         "SELECT",
		"set(a, b) = (1, 2)":                 "SET",
		"revoke/**/usage on schema s from r": "REVOKE",
		"start transaction":                  "BEGIN_TRANSACTION",
		"create table t as select 1 n":       "CREATE_TABLE_AS_SELECT",
		"alter file format f set type=csv":   "ALTER_FILE_FORMAT",
	} {
		statements, err := parse.Script(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, result.KindOf(statements[0].Stmt), text)
	}
}
