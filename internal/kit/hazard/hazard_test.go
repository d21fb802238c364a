package hazard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/hazard"
	"github.com/firnlib/firn/internal/kit/probe"
)

// rulesBroken deploys a script over two tables and a stream, and runs no task.
func rulesBroken(t *testing.T, script string) (rules []string) {
	account := firn.New()
	defer account.Close()
	p := probe.Attach(account, probe.Options{})
	_, err := account.Exec(t.Context(), "create table src (n int); create table dst (n int); create stream s on table src;"+script)
	require.NoError(t, err, script)
	silenced, err := hazard.Silences([]deploy.File{{Text: script}})
	require.NoError(t, err)
	for _, h := range hazard.Find(p, silenced) {
		rules = append(rules, h.Rule)
	}
	return rules
}

const (
	first, second = "insert into dst select n from s;", "insert into dst select -n from s;"
	hourly        = " schedule = '1 hour' "
)

func task(body string) string { return "create task k" + hourly + "as begin " + body + " end;" }

func procedure(body string) string {
	return "create procedure p() returns int as $$ begin " + body + " end $$;"
}

func TestWhatTheSQLSays(t *testing.T) {
	const (
		checks = "create task k" + hourly + "when system$stream_has_data('s') as "
		merge  = "merge into dst using v on dst.n = v.n when not matched then insert values (v.n);"
		apply  = "create table two (n int, m int); create stream s2 on table two; create task k" + hourly + "as merge into dst using "
		drop   = " v on dst.n = v.n when matched and metadata$action = 'DELETE'"
		pipe   = "create stage files; create pipe p as copy into src from @files;"
		trim   = "create stream ao on table dst append_only = true; create task k" + hourly + "as insert into src select n from ao;"
	)
	for _, c := range []struct{ rule, wrong, right string }{
		{"split-read", procedure(first + second), procedure(first+second) + task("begin transaction; call p(); commit;")},
		{"split-read", procedure(second) + task(first+"call p();"), procedure(second+"call p();") + task("call p();")},
		{"split-read", task("begin transaction;" + first + "commit;" + second), task("begin transaction;" + first + "rollback;" + second)},
		{"split-read", task("begin transaction;" + first + "create table x (n int);" + second + "commit;"), task(first + "insert into src values (1);" + second)},
		{"split-read", task("begin transaction;" + first + "grant select on dst to role public;" + second + "commit;"), task("select * from s;" + second)},
		{"split-read", task("while (true) do " + first + "break; end while;" + second), task("if (true) then " + first + "return 1; end if;" + second)},
		{"split-read", task("while (true) do " + first + "end while;" + second), task("while (true) do " + first + "end while;")},
		{"split-read", task("begin transaction;" + first + "if (true) then commit; else commit; end if;" + second),
			task("begin transaction;" + first + "if (true) then commit; return 1; end if;" + second + "commit;")},
		{"split-read", task("if (true) then begin transaction;" + first + "commit; end if;" + second), task(first + "exception when other then " + second)},
		{"split-read", task("execute immediate 'insert into dst select n from s';" + second), task("let n := (select count(*) from s);" + second)},
		{"split-read", task("create or replace temporary table x as select n from s;" + second),
			task("create or replace temporary table x as select n from s; insert into dst select n from x;")},
		{"split-read", task("copy into @~ from s; insert all into dst select n from s;"), task("with s as (select 1 n) select n from s;" + second)},
		{"split-read", task(first + second), "-- firn:ignore split-read k\n" + task(first+second)},
		{"split-read", "-- firn:ignore split-read other\n" + task(first+second), "create task k" + hourly + "as begin // firn:ignore split-read\n" + first + second + "end"},
		{"split-read", task("begin transaction; if (true) then commit; else rollback; end if;" + first + second),
			task("begin transaction;" + first + "alter session set query_tag = 'x';" + second + "commit;")},
		{"split-read", procedure("if (true) then "+first+"return 1; end if; return 0;") + task("call p();"+second),
			procedure("if (true) then "+first+"return 1; end if; return 0;") + task("begin transaction; call p();"+second+"commit;")},
		{"never-consumed", checks + "select n from s", checks + "execute immediate 'insert into dst ' || 'select n from s'"},
		{"never-consumed", procedure("select n from s;") + checks + "call p()", procedure(first) + checks + "call p()"},
		{"ignored-action", "create view v as select n from s;" + task(merge), "create view v as select n from s where metadata$action = 'INSERT';" + task(merge)},
		{"ignored-action", pipe + "create view v as select n from s;" + task(merge+"truncate table src;"), pipe + "create view v as select n from s;" + task(merge)},
		{"deleted-update", apply + "s2" + drop + " then delete", apply + "s2" + drop + " and not metadata$isupdate then delete"},
		{"deleted-update", apply + "(select * from s2)" + drop + " then delete", apply + "(select * from s2 where not metadata$isupdate)" + drop + " then delete"},
		{"deleted-update", apply + "(select n, metadata$action op, metadata$isupdate upd from s2) v on dst.n = v.n when matched and op = 'DELETE' then delete",
			apply + "(select n, metadata$action op, metadata$isupdate upd from s2) v on dst.n = v.n when matched and op = 'DELETE' and not upd then delete"},
		{"deleted-update", apply + "s2" + drop + " then delete",
			apply + "(select * from s2 qualify row_number() over (partition by n order by metadata$action desc) = 1)" + drop + " then delete"},
		{"deleted-update", apply + "s2" + drop + " then delete", apply + "s" + drop + " then delete"},
		{"append-only", trim + "create stream seen on table dst; create task j" + hourly + "as delete from dst where n < 0",
			trim + "create stream seen on table dst; create task j" + hourly + "as delete from dst where n < 0; create task status" + hourly + "as insert into src select n from seen"},
		{"append-only", trim + "create task j" + hourly + "as delete from dst where n < 0", trim + "create task j after k as delete from dst where n < 0"},
		{"shared-stream", task(first) + "create task j" + hourly + "as " + second, task(first) + "create task j" + hourly + "as " + first},
		{"stale-stream", "create task k schedule = 'using cron 0 0 1 * * UTC' as " + first, "create task k schedule = 'using cron 0 0 * * 1 UTC' as " + first},
		{"replaced-source", task("drop table src;"), task("create or replace table src (n int); create or replace stream s on table src;")},
	} {
		assert.Equal(t, []string{c.rule}, rulesBroken(t, c.wrong), c.wrong)
		assert.Empty(t, rulesBroken(t, c.right), c.right)
	}
}

func TestBadSilences(t *testing.T) {
	for text, want := range map[string]string{
		"select 1; -- firn:ignore":      `a:1:11: there is no hazard ""`,
		"-- firn:ignore split-read a,b": `a:1:1: "a,b" is not the name of an object`,
	} {
		_, err := hazard.Silences([]deploy.File{{Name: "a", Text: text}})
		assert.ErrorContains(t, err, want)
	}
}
