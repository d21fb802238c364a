package bench_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/bench"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault"
)

func account(t *testing.T, script string) *firn.Account {
	t.Helper()
	acct := firn.New()
	t.Cleanup(func() { _ = acct.Close() })
	_, err := acct.Exec(t.Context(), script)
	require.NoError(t, err)
	return acct
}

func written(r *bench.Report, table string) bench.TableWrites {
	for _, w := range r.Tables {
		if w.Name == "TEST.PUBLIC."+table {
			w.Name = ""
			return w
		}
	}
	return bench.TableWrites{}
}

const (
	tables   = "create table src (id int); create table mid (id int); create table dst (id int);"
	onSource = "create stream s on table src;"
	firstHop = onSource + "create task t schedule = '1 minute' as insert into mid select id from s; alter task t resume; create stream s2 on table mid;"
	resume   = "; alter task t resume"
)

var thirtyRows = bench.Workload{Feed: bench.Feed{Rows: 30, Batch: 10}, Targets: []bench.Target{{Table: "src"}}}

func TestARunDrainsWhatItLanded(t *testing.T) {
	for name, script := range map[string]string{
		"hourly":          onSource + "create task t schedule = '60 minutes' as insert into dst select id from s" + resume,
		"weekly":          onSource + "create task t schedule = 'using cron 0 0 * * sun UTC' as insert into dst select id from s" + resume,
		"triggered":       onSource + "create task t warehouse = compute_wh when system$stream_has_data('s') as insert into dst select id from s" + resume,
		"an hourly hop":   firstHop + "create task u schedule = '60 minutes' as insert into dst select id from s2; alter task u resume",
		"no stream":       "create task t schedule = '60 minutes' as insert into dst select id from src" + resume,
		"a dynamic table": "drop table dst; create dynamic table dst target_lag = '1 hour' warehouse = compute_wh as select id from src",
		"a slow child": onSource + `create task t schedule = '60 minutes' as insert into mid select id from s;
			create task u after t as begin call system$wait(600); insert into dst select id from mid; end; select system$task_dependents_enable('t')`,
	} {
		t.Run(name, func(t *testing.T) {
			report, err := bench.Run(t.Context(), account(t, tables+script), thirtyRows)
			require.NoError(t, err)
			assert.Equal(t, bench.TableWrites{Inserted: 30}, written(report, "DST"))
		})
	}
}

func TestARunThatCannotDrainFails(t *testing.T) {
	const load = " as insert into dst select id from s"
	const waiting = "stream TEST.PUBLIC.S holds 30 changes"
	for name, c := range map[string]struct{ script, what, why string }{
		"never resumed":     {onSource + "create task t schedule = '1 minute'" + load, waiting, "never resumed"},
		"no consumer":       {onSource, waiting, "no task consumes it"},
		"no schedule":       {onSource + "create task t" + load, waiting, "only EXECUTE TASK"},
		"yearly":            {onSource + "create task t schedule = 'using cron 0 0 1 12 * UTC'" + load + resume, waiting, "due at 2024-12-01"},
		"a false condition": {onSource + "create task t schedule = '1 minute' when 1 = 0" + load + resume, waiting, "false condition"},
		"only looks":        {onSource + "create task t schedule = '1 minute' when system$stream_has_data('s') as select * from s" + resume, waiting, "succeeded"},
		"a suspended hop":   {firstHop + "create task u schedule = '1 minute' as insert into dst select id from s2", "S2 holds 30 changes", "U RESUME"},
		"a suspended child": {onSource + `create task t schedule = '1 minute' as insert into mid select id from s;
			create task u after t as insert into dst select id from mid` + resume, "U is left out", "U RESUME"},
		"no reader":          {"", "nothing has read table TEST.PUBLIC.SRC", ""},
		"a suspended reader": {"create task t schedule = '1 minute' as insert into dst select id from src", "nothing has read", "never resumed"},
		"a suspended dynamic table": {`create dynamic table d target_lag = '1 hour' warehouse = compute_wh as select id from src;
			alter dynamic table d suspend`, "nothing has read", "D has not been refreshed"},
		"a view hides the feed": {`create view v as select id from src where id < 0; create stream s on view v;
			create task t schedule = '1 minute'` + load, "shows none of the feed", "never resumed"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := bench.Run(t.Context(), account(t, tables+c.script), thirtyRows)
			assert.ErrorContains(t, err, c.what)
			assert.ErrorContains(t, err, c.why)
		})
	}
}

func TestAGoTaskFurtherDownGetsItsTurn(t *testing.T) {
	acct := account(t, tables+firstHop)
	require.NoError(t, acct.Define(t.Context(), func(d *firn.DDL) error {
		s, err := d.Stream("s2")
		require.NoError(t, err)
		hourly, err := d.CreateTask("u", task.Spec{Schedule: task.Every(time.Hour), Run: func(r *task.Run) error {
			return firn.AccountOf(r).Update(r.Context(), s.Skip)
		}})
		require.NoError(t, err)
		return d.Resume(hourly)
	}))
	report, err := bench.Run(t.Context(), acct, thirtyRows)
	require.NoError(t, err)
	assert.Contains(t, report.Streams, bench.Backlog{Name: "TEST.PUBLIC.S2", Peak: 30})
	assert.InDelta(t, 57, report.Drain.Minutes(), 0.1)
}

func TestASpareStreamFurtherDownIsReported(t *testing.T) {
	report, err := bench.Run(t.Context(), account(t, tables+firstHop), thirtyRows)
	require.NoError(t, err)
	assert.Equal(t, []bench.Backlog{{Name: "TEST.PUBLIC.S", Peak: 10}, {Name: "TEST.PUBLIC.S2", Peak: 30, Left: 30}}, report.Streams)
	assert.Zero(t, report.Drain)
}

// landed runs a feed into a table of the given columns, and returns expression for each row.
func landed(t *testing.T, columns, expression string, feed bench.Feed, target bench.Target) (rows []string, err error) {
	t.Helper()
	acct := account(t, "create table src ("+columns+`); create table dst (ok boolean); create stream s on table src;
		create task t schedule = '1 minute' as insert into dst select note(`+expression+") from s"+resume)
	require.NoError(t, acct.RegisterFunction("note", storage.Boolean, func(args storage.Row) (any, error) {
		rows = append(rows, args[0].(string))
		return true, nil
	}))
	target.Table = "src"
	_, err = bench.Run(t.Context(), acct, bench.Workload{Feed: feed, Targets: []bench.Target{target}})
	return rows, err
}

func TestGenerators(t *testing.T) {
	rows, err := landed(t, "doc variant, day varchar, n int", "concat_ws(' ', doc:a.id::int, doc:r < 10000, day, n)", bench.Feed{Rows: 2},
		bench.Target{Columns: map[string]bench.Generator{
			"doc": bench.Template(`{"a": {"id": {key}}, "r": {random}, "e": {}}`),
			"day": bench.Template("{time:DD/MM/YYYY HH24:MI:SS}#{n}"),
			"n":   func(c bench.Change) any { return 7 + c.N },
		}})
	require.NoError(t, err)
	assert.Equal(t, []string{"0 true 01/01/2020 00:00:00#0 7", "1 true 01/01/2020 00:00:01#1 8"}, rows)

	for want, columns := range map[string]map[string]bench.Generator{
		"no {kye}":         {"doc": bench.Template("{kye}")},
		"DOC":              {"doc": bench.Template(`{"a": `)},
		"Did you mean DOC": {"dok": bench.Template("1")},
		"exactly one":      {"doc": nil},
	} {
		_, err := landed(t, "doc variant", "''", bench.Feed{Rows: 1}, bench.Target{Columns: columns})
		assert.ErrorContains(t, err, want)
	}
}

func TestAGeneratedKeyIsUpdated(t *testing.T) {
	rows, err := landed(t, "id varchar, n int", "metadata$isupdate || ' ' || left(id, 2)", bench.Feed{Rows: 20, Batch: 5, Updates: 0.5},
		bench.Target{Key: []string{"id"}, Columns: map[string]bench.Generator{"id": bench.Template("C-{key}")}})
	require.NoError(t, err)
	assert.Contains(t, rows, "true C-")
}

func TestAFileIsReplayed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "rows.csv")
	require.NoError(t, os.WriteFile(file, []byte("id;price\na;1,5\nb;2,5\nc;3,5\n"), 0o644))
	replay := func(feed bench.Feed) ([]string, error) {
		return landed(t, "id varchar, price number(3,1), at timestamp default current_timestamp()",
			"concat_ws(' ', id, price, minute(at))", feed, bench.Target{File: file})
	}
	rows, err := replay(bench.Feed{Batch: 2})
	require.NoError(t, err)
	assert.Equal(t, []string{"a 1.5 0", "b 2.5 0", "c 3.5 1"}, rows)
	rows, err = replay(bench.Feed{Rows: 1})
	require.NoError(t, err)
	assert.Len(t, rows, 1)
	_, err = replay(bench.Feed{Updates: 0.5})
	assert.ErrorContains(t, err, "replayed as they are")

	require.NoError(t, os.WriteFile(file, []byte("id;price\n"), 0o644))
	_, err = replay(bench.Feed{})
	assert.ErrorContains(t, err, "no rows")
}

func TestAVaultWithChecksAndMartsDrains(t *testing.T) {
	text, err := os.ReadFile("../examples/mart/shop.yaml")
	require.NoError(t, err)
	model, err := vault.ParseYAML(text)
	require.NoError(t, err)
	report, err := bench.RunVault(t.Context(), model, bench.Feed{Rows: 100, Batch: 50})
	require.NoError(t, err)
	assert.Equal(t, 100, written(report, "SAT_PAYMENT").Inserted)
	var table strings.Builder
	require.NoError(t, report.WriteTable(&table))
	assert.Regexp(t, `table TEST.PUBLIC.SAT_PAYMENT +100 inserted, 0 updated`, table.String())
}
