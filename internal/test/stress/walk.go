package stress

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/task"
)

// Walk plays a scenario on forks of a deployed account: once unharmed, and then with a failure, and
// with a cancellation, at each statement and commit in turn. The scenario includes its own recovery.
// Every table and stream must end as it did unharmed, but for the tables (SCHEMA.NAME) and columns in ignore.
//
// The short form strikes only points 1, 5, 21, 85 and so on.
func Walk(t *testing.T, deployed *firntest.Account, play func(*firntest.Account), ignore ...string) {
	t.Helper()
	unharmed := deployed.Fork(t)
	before := contents(t, unharmed, ignore)
	play(unharmed)
	want, faults := contents(t, unharmed, ignore), 0
	require.NotEqual(t, before, want, "the scenario must change something")
	for at, point := range []string{firntest.AtStatement: "statement", firntest.AtCommit: "commit"} {
		for _, cancel := range []bool{false, true} {
			for n, struck := 1, point != ""; struck; n += Size(1+3*n, 1) {
				ok := t.Run(fmt.Sprintf("%s %d cancel %t", point, n, cancel), func(t *testing.T) {
					a := deployed.Fork(t)
					fault := a.Inject(firntest.Fault{At: firntest.Point(at), Nth: n, Cancel: cancel, Outside: true})
					play(a)
					fault.Remove()
					struck = fault.Struck() > 0
					faults += fault.Struck()
					assert.True(t, struck || n > 1, "the scenario has no such point")
					got := contents(t, a, ignore)
					assert.Len(t, got, len(want))
					for name, lines := range want {
						if diff := grid.Diff(got[name], lines, false); diff != "" {
							t.Errorf("%s: %s", name, diff)
						}
					}
					if t.Failed() {
						t.Log(a.Timeline())
					}
				})
				if !ok {
					break
				}
			}
		}
	}
	t.Logf("%d faults injected; %d tables and streams compared", faults, len(want))
}

// contents returns the rows of the current database's tables and streams, by name.
func contents(t *testing.T, a *firntest.Account, ignore []string) map[string][]string {
	found := map[string][]string{}
	for _, kind := range []string{"tables", "streams"} {
		objects, err := a.Account.Query(t.Context(), "show "+kind+` in database; select "schema_name", "name" from table(result_scan(last_query_id()))`)
		require.NoError(t, err)
		for _, o := range objects.Rows {
			name := ident.Quote(o[0].(string)) + "." + ident.Quote(o[1].(string))
			if slices.Contains(ignore, name) {
				continue
			}
			result, err := a.Account.Query(t.Context(), "select * from "+name)
			require.NoError(t, err)
			lines := []string{}
			for _, row := range result.Rows {
				var line []byte
				for i, c := range result.Columns {
					if !slices.Contains(ignore, c.Name) {
						line = fmt.Appendf(line, "%s=%q ", c.Name, fmt.Sprint(row[i]))
					}
				}
				lines = append(lines, string(line))
			}
			slices.Sort(lines)
			found[name] = lines
		}
	}
	return found
}

// Again calls fn, and once more if an injected fault made it fail, as a client would.
func Again(t *testing.T, fn func() error) {
	t.Helper()
	err := fn()
	if errors.Is(err, firntest.ErrInjected) {
		err = fn()
	}
	assert.NoError(t, err)
}

// Exec runs one statement or transaction with [Again].
func Exec(t *testing.T, a *firntest.Account, text string) {
	t.Helper()
	Again(t, func() error {
		_, err := a.Account.Exec(t.Context(), text)
		if err != nil {
			a.Exec("rollback")
		}
		return err
	})
}

// RetryFailed retries the last graph run of a root that has a failure, if there is one, as an operator would.
func RetryFailed(t *testing.T, a *firntest.Account, root string) {
	t.Helper()
	failed, err := a.History(task.Filter{ErrorOnly: true})
	require.NoError(t, err)
	if len(failed) > 0 {
		a.Exec(fmt.Sprintf("execute task %s retry graph run group '%s'", root, failed[0].Group))
		a.RunUntilIdle()
	}
}
