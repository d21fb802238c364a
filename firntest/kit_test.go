package firntest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault"
)

type witness struct {
	*testing.T
	heard    string
	cleanups []func()
}

func (w *witness) Errorf(format string, args ...any) { w.heard += fmt.Sprintf(format+"\n", args...) }
func (w *witness) Fatalf(format string, args ...any) { w.Errorf(format, args...); runtime.Goexit() }
func (w *witness) Cleanup(fn func())                 { w.cleanups = append(w.cleanups, fn) }

// reported returns what the kit says against a test.
func reported(t *testing.T, test func(*firntest.Account)) string {
	w, done := &witness{T: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(firntest.New(w))
	}()
	<-done
	for _, fn := range slices.Backward(w.cleanups) {
		fn()
	}
	return w.heard
}

const (
	tables = `create table src (n int); create table dst (n int); create table log (n int); create stream s on table src;`
	every  = ` warehouse = compute_wh schedule = '1 minute' `
	loader = tables + `create task load` + every + `when system$stream_has_data('s') as
		begin begin transaction; insert into dst select n from s; insert into log select count(*) from s; commit; end;
		alter task load resume;`
)

func TestHazards(t *testing.T) {
	js := func(code string) string {
		return `create procedure p() returns float language javascript as $$ const run = s => snowflake.execute({sqlText: s}); ` + code + ` $$;
			create task a` + every + `as call p(); alter task a resume;`
	}
	body := func(sql string) string {
		return `create task a` + every + `as begin ` + sql + ` end; alter task a resume;`
	}
	const toDst, toLog = `insert into dst select n from s;`, `insert into log select n from s;`
	const merge = `merge into dst using s on dst.n = s.n when not matched %s then insert values (s.n);`
	for _, c := range []struct{ rule, wrong, right string }{
		{"split-read", body(toDst + toLog), body("begin transaction;" + toDst + toLog + "commit;")},
		{"split-read", body("if (true) then " + toDst + " end if;" + toLog), body("if (true) then " + toDst + " else " + toLog + " end if;")},
		{"split-read", js("run('" + toDst + "'); run('" + toLog + "')"), js("run('begin'); run('" + toDst + "'); run('" + toLog + "'); run('commit')")},
		{"shared-stream", js("run('"+toDst+"')") + "create task b" + every + "as " + toLog, js("run('" + toDst + "')")},
		{"filtered-changes", body("insert into dst select n from s where n = 1;"),
			body("begin transaction; insert into dst select n from s where n = 1; insert into log select n from s where n > 1; commit;")},
		{"filtered-changes", body("insert into dst select s.n from s join log on log.n = s.n;"),
			body("insert into dst select n from s where metadata$action = 'INSERT' and not exists (select 1 from dst where dst.n = s.n);")},
		{"filtered-changes", body("insert into dst select n from s where n < 0;"), body("insert into dst select n from s where false;")},
		{"append-only", "create stream ao on table dst append_only = true;" + body("delete from dst where n = 1;"),
			"create stream ao on table dst append_only = true;" + body("insert into log select n from dst where n = 1; delete from dst where n = 1;")},
		{"never-consumed", "create task a" + every + "when system$stream_has_data('s') as insert into dst select n from src;",
			"create task a" + every + "when system$stream_has_data('s') as select 1; create task b after a as " + toDst},
		{"ignored-action", body(fmt.Sprintf(merge, "")), body(fmt.Sprintf(merge, "and metadata$action = 'INSERT'"))},
		{"append-only", "create stream ao on table dst append_only = true; insert into dst values (1); update dst set n = 2;",
			"insert into dst values (1); update dst set n = 2; create stream ao on table dst append_only = true; truncate dst;"},
		{"stale-stream", "call system$wait(15, 'DAYS');", "call system$wait(13, 'DAYS');"},
		{"replaced-source", "create or replace table src (n int);", "create or alter table src (n int);"},
		{"replaced-source", "create task a" + every + "as create or replace table src (n int);", "create task a" + every + "as truncate src;"},
		{"suspended-child", "create task a" + every + "as select 1; create task b after a as select 1; alter task a resume;",
			"create task a" + every + "as select 1; create task b after a as select 1;"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			played := func(sql string) *firntest.Account {
				a := firntest.New(t)
				a.Exec(tables + "insert into src values (1), (2);" + sql)
				a.RunUntilIdle()
				return a
			}
			played(c.right).NoHazards()
			a := played(c.wrong)
			found := a.Hazards()
			require.Len(t, found, 1)
			assert.Equal(t, c.rule, found[0].Rule)
			a.IgnoreHazard(c.rule, "other")
			assert.Len(t, a.Hazards(), 1)
			a.IgnoreHazard(c.rule, found[0].Object)
			a.NoHazards()
		})
	}
}

func TestExplain(t *testing.T) {
	const graph = tables + `create task a` + every + `when system$stream_has_data('s') as insert into dst select 1 / n from s; create task b after a as select 1;`
	const started = graph + `alter task b resume; alter task a resume;`
	for sql, want := range map[string]string{
		graph:                                  "it was never resumed",
		graph + "alter task b resume":          "its root TEST.PUBLIC.A was never resumed",
		started:                                "had a false condition: system$stream_has_data('s')\n  stream TEST.PUBLIC.S is empty\n  its next run is due at 2024-01-01 00:02:00",
		started + "insert into src values (0)": "its predecessor TEST.PUBLIC.A failed: 100051 (22012): Division by zero",
		tables + "create task b as insert into dst select n from s; drop table src":                                      "stream TEST.PUBLIC.S is stale",
		graph + "alter task a resume; insert into src values (1)":                                                        "it did not run at 2024-01-01 00:01:00: it was suspended",
		started + "alter task a suspend; insert into src values (1), (2)":                                                "its root TEST.PUBLIC.A was suspended at 2024-01-01 00:00:00",
		tables + "create task b as insert into dst select n from s; insert into src values (1), (2)":                     "stream TEST.PUBLIC.S holds 2 changes",
		tables + "create task b as insert into dst select n from s; call system$wait(15, 'DAYS')":                        "is stale since 2024-01-15",
		"create task b schedule = '10 seconds' suspend_task_after_num_failures = 2 as select 1 / 0; alter task b resume": "after too many failures in a row",
		"create task b schedule = '10 seconds' as call system$wait(600); alter task b resume":                            "it has been running since 2024-01-01 00:00:10",
		"create warehouse w; create task b warehouse = w as select 1; drop warehouse w":                                  "a grant is missing",
	} {
		reported(t, func(a *firntest.Account) {
			a.Exec(sql)
			assert.NoError(t, a.Account.Advance(t.Context(), time.Minute))
			assert.Contains(t, a.Explain("b"), want)
		})
	}
}

func TestFailuresAreReported(t *testing.T) {
	const failing = "create task a" + every + "as begin select 1; select 1 / 0; end; alter task a resume"
	for want, test := range map[string]func(*firntest.Account){
		"in: select 1 / 0":   func(a *firntest.Account) { a.Exec(failing); a.Advance(time.Hour) },
		"Division by zero":   func(a *firntest.Account) { a.Exec(failing); a.ExpectFailure("a", "other"); a.RunTask("a") },
		"did not happen":     func(a *firntest.Account) { a.Exec(failing); a.ExpectFailure("a", "") },
		"in another order":   func(a *firntest.Account) { a.Query("select * from values (1), (2) order by 1").InOrder().Is("2", "1") },
		`+ "NULL"`:           func(a *firntest.Account) { a.Query("select 'NULL'").Is("NULL") },
		"no column b":        func(a *firntest.Account) { a.Query("select 1 a").Ignoring("b") },
		"is not the name of": func(a *firntest.Account) { a.Rows("t; drop table t") },
		"no column of":       func(a *firntest.Account) { a.Query("select 1 a").Ignoring("a").Is("") },
		"needs a scenario":   func(a *firntest.Account) { a.Explore(firntest.Exploration{}, nil) },
		"known variations":   func(a *firntest.Account) { a.Explore(firntest.Exploration{Vary: 128}, func(*firntest.Trial) {}) },
		"a Chance from 0":    func(a *firntest.Account) { a.Inject(firntest.Fault{Chance: 2}) },
		"panicked: oops":     func(a *firntest.Account) { a.Explore(firntest.Exploration{}, func(*firntest.Trial) { panic("oops") }) },
		"was stopped":        func(a *firntest.Account) { a.Explore(firntest.Exploration{}, func(x *firntest.Trial) { x.FailNow() }) },
		"nothing varied:\n": func(a *firntest.Account) {
			a.Explore(firntest.Exploration{}, func(x *firntest.Trial) { x.Rows("nowhere") })
		},
		"still busy": func(a *firntest.Account) {
			a.Exec(tables + "insert into src values (1); create task a" + every + "as insert into src select n from s; alter task a resume")
			a.RunUntilIdle()
		},
		"it varies: row order": func(a *firntest.Account) {
			a.Exec(tables + "insert into src values (1), (2), (3)")
			a.Explore(firntest.Exploration{Same: []string{"select n from src qualify row_number() over (order by n > 0) = 1"}}, func(*firntest.Trial) {})
		},
		"it varies: faults": func(a *firntest.Account) {
			a.Deploy(nil, "../examples/testing/half_done_load/broken.sql", nil)
			a.Explore(firntest.Exploration{Same: []string{"ledger"}}, func(x *firntest.Trial) {
				x.Feed("staged", storage.Row{1, 1})
				x.RunUntilIdle()
			})
		},
	} {
		assert.Contains(t, reported(t, test), want)
	}
}

func TestGolden(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "rows.txt")
	golden := func(query string) string {
		return reported(t, func(a *firntest.Account) { a.Query(query).Golden(path) })
	}
	t.Setenv("FIRN_UPDATE", "1")
	assert.Empty(t, golden("select 'a|b' x"))
	t.Setenv("FIRN_UPDATE", "")
	assert.Empty(t, golden("select 'a|b' x"))
	assert.Contains(t, golden("select 'a|b' y"), "the file has the columns X")
	assert.Contains(t, golden("select 'c' x"), "- \"a|b\"\n+ c")
}

func TestEveryFaultPoint(t *testing.T) {
	deployed := firntest.New(t)
	deployed.Exec(loader + "insert into src values (1), (2)")
	for at, points := range map[firntest.Point]int{firntest.AtRun: 1, firntest.AtStatement: 2, firntest.AtCommit: 1} {
		for cancel, state := range map[bool]string{false: "FAILED", true: "CANCELLED"} {
			for n := 1; n <= points+1; n++ {
				acct := deployed.Fork(t)
				fault := acct.Inject(firntest.Fault{At: at, Nth: n, Cancel: cancel})
				acct.RunUntilIdle()
				acct.Rows("dst").Is("1", "2")
				acct.Rows("log").Is("2")
				if assert.Equal(t, n <= points, fault.Struck() == 1); n <= points {
					acct.Runs("load").Only("state").Is(state, "SUCCEEDED")
				}
			}
		}
	}
}

func TestSlowTaskAndLateFile(t *testing.T) {
	acct := firntest.New(t)
	acct.Exec(loader + `create stage st url = 's3://bucket/in/'; create pipe p auto_ingest = true as copy into src from @st;
		create dynamic table total target_lag = '5 minutes' warehouse = compute_wh as select sum(n) n from dst`)
	acct.Inject(firntest.Fault{Task: "load", Delay: 10 * time.Minute})
	acct.PutFileLate("s3://bucket/in/a.csv", []byte("4\n"), time.Hour)
	acct.Advance(65 * time.Minute)
	acct.Rows("src").Is("4")
	acct.Rows("dst").IsEmpty()
	acct.Redeliver("s3://bucket/in/a.csv")
	acct.RunUntilIdle()
	acct.Rows("total").Is("4")
}

func TestDeployOnceAndFork(t *testing.T) {
	deployed := firntest.New(t)
	deployed.Deploy(os.DirFS("testdata"), "deploy", firntest.Vars{"warehouse": "compute_wh"})
	t.Run("a day's orders", func(t *testing.T) {
		t.Parallel()
		acct := deployed.Fork(t)
		acct.Load("orders", nil, "testdata/orders.csv")
		acct.RunUntilIdle()
		acct.Rows("archive").Ignoring("loaded_at").Golden("testdata/archive.txt")
	})
}

// TestVaultsHold explores the example model, whose hubs have several sources, with both kinds of loader.
func TestVaultsHold(t *testing.T) {
	text, err := os.ReadFile("../examples/mart/shop.yaml")
	require.NoError(t, err)
	model, err := vault.ParseYAML(text)
	require.NoError(t, err)
	for _, native := range []bool{true, false} {
		acct := firntest.New(t)
		var v *vault.Vault
		if native {
			v, err = vault.Deploy(t.Context(), acct.Account, model)
		} else {
			v, err = vault.DeploySQL(t.Context(), acct.DB(), model)
		}
		require.NoError(t, err)
		acct.Explore(firntest.Exploration{Seeds: 5}, func(x *firntest.Trial) {
			for _, source := range model.Sources {
				rows := make([]storage.Row, 3)
				for i := range rows {
					for _, c := range source.Columns {
						cell := fmt.Sprint(i + 1)
						if c.Type == storage.Date {
							cell = "2023-12-0" + cell
						}
						rows[i] = append(rows[i], cell)
					}
				}
				x.Feed(source.Name, rows...)
			}
			x.RunUntilIdle()
			x.NoHazards()
			x.Query("select count(*) from hub_customer").Is("3")
			violations, err := v.Audit(t.Context(), x.DB())
			require.NoError(x, err)
			assert.Empty(x, violations)
		})
	}
}

func TestFaultsOutsideTasks(t *testing.T) {
	deployed := firntest.New(t)
	deployed.Exec(loader + `create stage st url = 's3://bucket/in/'; create pipe p auto_ingest = true as copy into src from @st;
		create dynamic table total target_lag = '5 minutes' warehouse = compute_wh as select sum(n) n from dst`)
	deployed.PutFile("s3://bucket/in/a.csv", []byte("4\n"))
	for n := 1; n <= 3; n++ { // the commits of the pipe, the task and the refresh
		acct := deployed.Fork(t)
		fault := acct.Inject(firntest.Fault{At: firntest.AtCommit, Outside: true, Nth: n})
		acct.RunUntilIdle()
		assert.Equal(t, 1, fault.Struck())
		acct.Rows("total").Is("4")
	}
}

func TestRunUntilIdleSeesEveryKindOfInput(t *testing.T) {
	const fromSrc, fromStage = "insert into dst select n from src", "copy into dst from @st"
	for _, c := range [][2]string{
		{fromStage, ""},
		{"copy into dst from 's3://bucket/in/'", ""},
		{"insert into dst select $1 from @st", ""},
		{fromStage, "copy into @st from (select 4)"},
		{fromStage, "create task out as copy into @st from (select 4); execute task out"},
		{fromSrc, "alter table src swap with log"},
		{fromSrc, "alter table log swap with src"},
		{fromSrc, "drop table src; alter table log rename to src"},
		{fromSrc, "create or replace table src clone log"},
		{"insert into dst select n from v", "create or replace view v as select 4 n"},
		{"select 1", "alter task a suspend; alter task a modify as insert into dst values (4); alter task a resume"},
		{"select 1", "alter task a suspend; create task b after a as insert into dst values (4); alter task b resume; alter task a resume"},
	} {
		t.Run(c[0]+"; "+c[1], func(t *testing.T) {
			a := firntest.New(t)
			a.Exec(tables + `insert into log values (4); create view v as select n from src; create stage st url = 's3://bucket/in/';
				create task a schedule = '1 hour' as ` + c[0] + "; alter task a resume")
			a.RunUntilIdle()
			if c[1] == "" {
				a.PutFile("s3://bucket/in/a.csv", []byte("4\n"))
			} else {
				a.Exec(c[1])
			}
			a.RunUntilIdle()
			a.Rows("dst").Is("4")

			a.Exec("create table unrelated as select 1 n")
			before := a.Now()
			a.RunUntilIdle()
			assert.Equal(t, before, a.Now())
		})
	}
}

func TestRunUntilIdleFollowsAConditionInGo(t *testing.T) {
	a := firntest.New(t)
	a.Exec(tables + "insert into src values (1)")
	s, err := a.Stream("s")
	require.NoError(t, err)
	root, err := a.CreateTask("root", task.Spec{Schedule: task.Every(time.Hour), When: s.HasData, Run: func(r *task.Run) error { return r.Update(s.Skip) }})
	require.NoError(t, err)
	require.NoError(t, a.Resume(root))
	cause := errors.New("no warehouse today")
	a.Inject(firntest.Fault{Nth: 1, Err: cause})
	a.RunUntilIdle()
	a.Runs("root").Only("state").Is("FAILED", "SUCCEEDED")
	failed, err := a.History(task.Filter{ErrorOnly: true})
	require.NoError(t, err)
	assert.ErrorIs(t, failed[0].Err, cause)
	assert.ErrorIs(t, failed[0].Err, firntest.ErrInjected)
}

func TestAnExpectedFailureCarriesOverToForks(t *testing.T) {
	a := firntest.New(t)
	a.Exec("create task a as select 1 / 0")
	a.ExpectFailure("a", "division BY zero")
	a.Fork(t).RunTask("a")
	a.Fork(t) // need not meet it
	a.RunTask("a")
	a.Runs("a").Only("state").Is("FAILED")
}

func TestExploreOneSeed(t *testing.T) {
	trials := 0
	explore := func(a *firntest.Account) {
		a.Exec(`create table "my table" (n int)`)
		a.Load(`"my table"`, fstest.MapFS{"a.csv": {Data: []byte("n\n1\n")}}, "a.csv")
		a.Explore(firntest.Exploration{Same: []string{`"my table"`, "select(1)"}}, func(*firntest.Trial) { trials++ })
	}
	t.Setenv("FIRN_SEED", "7")
	assert.Empty(t, reported(t, explore))
	assert.Equal(t, 2, trials, "one with nothing varied, and one for the seed")
	t.Setenv("FIRN_SEED", "0")
	assert.Contains(t, reported(t, explore), "is not a whole number from 1")
}

func TestRunUntilIdleFollowsAChainOfDynamicTables(t *testing.T) {
	a := firntest.New(t)
	a.Exec(`create table src (n int);
		create dynamic table inner_one target_lag = downstream warehouse = compute_wh as select n from src;
		create dynamic table outer_one target_lag = '1 hour' warehouse = compute_wh as select n from inner_one;
		create dynamic table restless target_lag = '1 minute' warehouse = compute_wh refresh_mode = full as select n, current_timestamp() at_time from src;
		insert into src values (1)`)
	a.RunUntilIdle()
	a.Rows("outer_one").Is("1")

	a.Exec("alter dynamic table inner_one suspend; insert into src values (2)")
	a.RunUntilIdle()
	a.Rows("outer_one").Is("1")
}
