package stress

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
)

// The tasks fall due together and write to the same tables, so the seed decides what they see.
const racingSQL = `create sequence ids;
create table facts (id int, k int, x float, tag string);
create table keys (k int, surrogate int, n int);
create table log (line int autoincrement, who string, n int, at timestamp_ltz default current_timestamp());
create stream a on table facts; create stream b on table facts append_only = true; create stream unread on table facts;
create view joined as select id, surrogate, tag from facts join keys using (k); create stream unread_join on view joined;
create dynamic table sums target_lag = '1 minute' warehouse = compute_wh as select k, sum(x) x, count(*) n from facts group by k;
create task count_keys warehouse = compute_wh schedule = '1 minute' as
  merge into keys using (select k, count(*) n from a group by k) s on keys.k = s.k
  when matched then update set n = keys.n + s.n when not matched then insert values (s.k, ids.nextval, s.n);
create task churn warehouse = compute_wh schedule = '1 minute' as begin
  update facts set x = x * 1.1, tag = uuid_string() where uniform(0, 9, random()) = 0;
  delete from facts where id in (select id from facts sample (5));
  insert into log (who, n) select 'churn', count(*) from keys;
end;
create task arrivals warehouse = compute_wh schedule = '1 minute' as insert into log (who, n) select 'arrivals', id from b limit 20;
create task flaky warehouse = compute_wh after arrivals as insert into log (who, n) select 'flaky', 1 / uniform(0, 1, random());
alter task count_keys resume; alter task churn resume; select system$task_dependents_enable('arrivals')`

// Snowflake leaves the order of rows and ties open. With one seed, firn must not.
var questions = []string{
	"select * from facts", "select * from keys", "select * from log", "select * from sums",
	"select * from unread", "select * from unread_join",
	"select k, sum(x), avg(x), stddev(x), any_value(id), min_by(id, k), hash(listagg(id)) from facts group by k",
	"select sum(x), variance(x), count(distinct tag), approx_count_distinct(id) from facts",
	"select id, row_number() over (partition by k order by id % 3), random(), seq8() from facts",
	"select id from facts order by k limit 50", "select distinct k, id % 5 from facts", "select id from facts sample (30 rows)",
	"select id from facts sample system (50) seed (1)",
	"select f.id, surrogate from keys full join facts f on keys.k = f.k + 3",
	"select * from table(information_schema.task_history())",
	"select ids.nextval, ids.nextval, iff(k % 2 = 0, random(), -random()), uuid_string(), uuid_string() from facts where random() > 0",
	"select ids.nextval, m from (select ids.nextval m, k from facts) join keys using (k) where m % 3 > 0",
	"with s as (select id, random() r from facts) select ids.nextval, ids.nextval, r from s",
	"create table twins (k int, a int default ids.nextval, b int default ids.nextval); insert into twins (k) select k from facts; select * from twins",
	"update twins set a = ids.nextval, b = ids.nextval where k > 3; select * from twins",
}

// play returns a digest of each answer, with its rows in the order that they came.
func play(t *testing.T, rows int, seed uint64, procs int, options ...storage.Option) map[string]uint64 {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
	a := firn.New(firn.WithSeed(seed), firn.WithStore(options...))
	defer a.Close()
	must(a.Exec(t.Context(), racingSQL))
	for range 3 {
		must(a.Exec(t.Context(), fmt.Sprintf(`insert into facts select ids.nextval, uniform(0, 40, random()), normal(0, 1e6, random()), randstr(4, random())
			from table(generator(rowcount => %d))`, rows/3)))
		require.NoError(t, a.Advance(t.Context(), 70*time.Second))
	}
	answers := map[string]uint64{}
	for _, q := range questions {
		digest := xxhash.New()
		for _, row := range must(a.Query(t.Context(), q)).Rows {
			fmt.Fprintln(digest, row...)
		}
		answers[q] = digest.Sum64()
	}
	return answers
}

func TestOneSeedOneResult(t *testing.T) {
	// The larger size is enough for the engine to share work between cores.
	for _, rows := range []int{600, 90_000}[:Size(1, 2)] {
		want := play(t, rows, 1, 1)
		for _, c := range []struct{ procs, blockRows int }{{8, 0}, {1, rows / 200}, {3, rows / 7}} {
			var options []storage.Option
			if c.blockRows > 0 {
				options = append(options, storage.WithBlockRows(c.blockRows))
			}
			got := play(t, rows, 1, c.procs, options...)
			for _, q := range questions {
				assert.True(t, want[q] == got[q], "%d rows, %+v: %s", rows, c, q)
			}
		}
	}
	assert.NotEqual(t, play(t, 60, 1, 1), play(t, 60, 2, 1), "the seed must matter")
}
