package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/kit/report"
)

func pageOf(t *testing.T, script string, failures ...string) string {
	t.Helper()
	account := firn.New()
	defer account.Close()
	p := probe.Attach(account, probe.Options{Backlog: true})
	given := report.Page{Start: account.Now(), Failures: failures}
	_, err := account.Exec(t.Context(), script)
	require.NoError(t, err)
	require.NoError(t, account.Advance(t.Context(), 150*time.Second))
	var page strings.Builder
	require.NoError(t, report.HTML(&page, p, given))
	return page.String()
}

func between(page, from, to string) string {
	_, rest, _ := strings.Cut(page, from)
	part, _, _ := strings.Cut(rest, to)
	return part
}

func TestThePageLeadsWithWhatFailed(t *testing.T) {
	page := pageOf(t, "create task boom schedule = '1 minute' as select 1 / 0; alter task boom resume", "want <b>")
	lead := between(page, "</h1>", "<h2>")
	for _, text := range []string{"What failed", "want &lt;b&gt;", "2 failed runs", "Division by zero"} {
		assert.Contains(t, lead, text)
	}
	assert.NotContains(t, lead, "<details")
	assert.NotContains(t, pageOf(t, "select 1"), "What failed")
}

func TestThePageShowsRowsAndWaitingChanges(t *testing.T) {
	page := pageOf(t, `create table t (note varchar); create stream s on table t;
		insert into t select '<i>' || seq4() from table(generator(rowcount => 7));
		create stream drained on table t;
		create table gone (n int); create stream orphan on table gone; drop table gone;
		create dynamic table d target_lag = '1 hour' warehouse = compute_wh as select count(*) n from t`)
	tables := between(page, "<h2>Tables", "<h2>")
	assert.Contains(t, tables, "7 rows")
	assert.Contains(t, tables, "<td>7</td>")
	assert.Equal(t, 5, strings.Count(tables, "<td>&lt;i&gt;"))
	waiting := between(page, "<h2>Waiting", "<h2>")
	assert.Contains(t, waiting, "7 changes")
	assert.Contains(t, waiting, "<td>&lt;i&gt;0</td><td>INSERT</td><td>FALSE</td>")
	assert.Contains(t, waiting, "cannot be read")
	assert.NotContains(t, waiting, "DRAINED")
}

func TestALargeGraphGetsAnOverview(t *testing.T) {
	script := `create table src (n int); create table dst (n int); create table dst$open (n int);
		create view staged as select n from src; create stream s on view staged;
		create view inner_leaf as select n from dst; create view outer_leaf as select n from inner_leaf;
		create task load schedule = '1 minute' as insert into dst select n from s;
		create task quiet_check schedule = '1 minute' as select 1; alter task quiet_check resume;
		create task loud_check schedule = '1 minute' as select 1 / 0; alter task loud_check resume;`
	assert.NotContains(t, pageOf(t, script), "The full graph")
	for i := range 30 {
		script += fmt.Sprintf("create stream spare_%d on table dst;", i)
	}
	page := pageOf(t, script)
	overview := between(page, "<h2>Graph", "The full graph")
	full := between(page, "The full graph", "<h2>")
	assert.Contains(t, overview, "STAGED → LOAD")
	assert.Contains(t, overview, "LOUD_CHECK")
	for _, name := range []string{"SPARE_0", "DST$OPEN", "INNER_LEAF", "OUTER_LEAF", "QUIET_CHECK"} {
		assert.NotContains(t, overview, name)
		assert.Contains(t, full, name)
	}
}
