package anchor_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/vault/anchor"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func chat() anchor.Mapping { return must(anchor.ParseYAML(must(os.ReadFile("testdata/chat.yaml")))) }

// A rig is an account with a mapping, deployed in Go or from its SQL.
type rig struct {
	*firn.Account
	t      testing.TB
	sql    bool
	queues *anchor.Queues
}

func newRig(t testing.TB, sql bool, m anchor.Mapping, limits anchor.Limits, options ...firn.Option) *rig {
	r := &rig{Account: firn.New(append(options, firn.WithTick(0))...), t: t, sql: sql}
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	require.NoError(t, r.deploy(m))
	r.queues = must(anchor.NewQueues(r.Account, limits))
	return r
}

func inBothModes(t *testing.T, m anchor.Mapping, test func(*testing.T, *rig)) {
	for name, sql := range map[string]bool{"go": false, "sql": true} {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, sql, m, anchor.Limits{})) })
	}
}

func (r *rig) deploy(m anchor.Mapping) error {
	if !r.sql {
		return anchor.Deploy(r.t.Context(), r.Account, m)
	}
	script, err := m.SQL()
	if err == nil {
		_, err = r.Exec(r.t.Context(), script)
	}
	return err
}

func (r *rig) advance(d time.Duration) { require.NoError(r.t, r.Advance(r.t.Context(), d)) }

// load pushes events and lets a launch run, which must succeed.
func (r *rig) load(events ...string) {
	for _, event := range events {
		require.NoError(r.t, r.queues.Push(r.t.Context(), "q", []byte(event)))
	}
	require.NoError(r.t, r.queues.Flush(r.t.Context()))
	r.advance(time.Minute)
	require.Empty(r.t, r.rows("select name, error_message from table(information_schema.task_history(error_only => true))"))
}

// rows returns the rows of a query, with | between their values.
func (r *rig) rows(query string) (rows []string) {
	result, err := r.Query(r.t.Context(), query)
	require.NoError(r.t, err)
	for _, row := range result.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			switch cell := cell.(type) {
			case nil:
			case time.Time:
				cells[i] = cell.Format(time.DateTime)
			case int64, float64, bool:
				cells[i] = fmt.Sprint(cell)
			default:
				cells[i] = fmt.Sprintf("%s", cell)
			}
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows
}

func (r *rig) expect(query string, rows ...string) {
	r.t.Helper()
	require.ElementsMatch(r.t, rows, r.rows(query), query)
}
