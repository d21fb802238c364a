package stress

import (
	"context"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

const busySQL = `create table t (n int); insert into t values (1); create stream s on table t;
create stage st url = 's3://bucket/in/'; create pipe p auto_ingest = true as copy into t from @st;
create dynamic table d target_lag = '1 minute' warehouse = compute_wh as select sum(n) n from t;
create function twice(n float) returns float language javascript as 'return N * 2'; select twice(n) from t;
create task sleeper warehouse = compute_wh schedule = '1 minute' as begin
  begin transaction; update t set n = n + 1; call system$wait(30, 'minutes'); commit;
end;
create task blocked warehouse = compute_wh schedule = '2 minutes' as delete from t;
alter task sleeper resume; alter task blocked resume`

// Each of these leaves something unfinished in an account. It may return what a caller who is still waiting will get.
var unfinished = map[string]func(*testing.T, *firn.Account) <-chan error{
	"tasks that wait for time and for a lock": func(t *testing.T, a *firn.Account) <-chan error {
		require.NoError(t, a.Advance(t.Context(), 3*time.Minute))
		running := 0
		for _, r := range must(a.History(task.Filter{})) {
			if r.State == task.Executing {
				running++
			}
		}
		assert.Equal(t, 2, running)
		return nil
	},
	"a file that a pipe has not loaded": func(t *testing.T, a *firn.Account) <-chan error {
		require.NoError(t, a.Files().PutLate("s3://bucket/in/a.csv", []byte("2\n"), time.Hour))
		return nil
	},
	"open transactions": func(t *testing.T, a *firn.Account) <-chan error {
		must(a.Exec(t.Context(), "begin; insert into t select n from s"))
		must(a.DB().ExecContext(t.Context(), "begin; delete from t"))
		return nil
	},
	"a caller who waits for a lock": func(t *testing.T, a *firn.Account) <-chan error {
		must(a.Exec(t.Context(), "begin; delete from t"))
		table, started, done := must(a.Table("t")), make(chan struct{}), make(chan error)
		go func() {
			done <- a.Update(context.Background(), func(tx *storage.Tx) error { close(started); return tx.LockTable(table) })
		}()
		<-started
		for range 100 {
			runtime.Gosched()
		}
		return done
	},
	"a task that is at work during Advance": func(t *testing.T, a *firn.Account) <-chan error {
		started, done := make(chan struct{}), make(chan error)
		require.NoError(t, a.Resume(must(a.CreateTask("worker", task.Spec{Schedule: task.Every(10 * time.Second), Run: func(r *task.Run) error {
			close(started)
			<-r.Context().Done()
			return nil
		}}))))
		go func() { done <- a.Advance(context.Background(), time.Hour) }()
		<-started
		return done
	},
}

func collected(stores ...weak.Pointer[storage.Store]) func() bool {
	return func() bool {
		runtime.GC()
		for _, s := range stores {
			if s.Value() != nil {
				return false
			}
		}
		return true
	}
}

func TestNothingOutlivesClose(t *testing.T) {
	for name, leave := range unfinished {
		t.Run(name, func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			end := func(a *firn.Account) weak.Pointer[storage.Store] {
				waiting := leave(t, a)
				assert.NoError(t, a.Close())
				if waiting != nil {
					assert.ErrorIs(t, <-waiting, firn.ErrClosed)
				}
				return weak.Make(a.Store())
			}
			parent := firn.New()
			must(parent.Exec(t.Context(), busySQL))
			early, late := parent.Fork(), parent.Fork()
			assert.Eventually(t, collected(end(early)), 5*time.Second, time.Millisecond, "a parent must not keep its fork")
			assert.Eventually(t, collected(end(parent)), 5*time.Second, time.Millisecond, "a fork must not keep its parent")
			assert.Eventually(t, collected(end(late)), 5*time.Second, time.Millisecond)
		})
	}
}

func TestClosedAccountsLeaveNoHeap(t *testing.T) {
	heap := func(accounts int) int64 {
		for range accounts {
			a := firn.New()
			must(a.Exec(t.Context(), busySQL+"; insert into t select seq4() from table(generator(rowcount => 20000))"))
			require.NoError(t, a.Advance(t.Context(), 3*time.Minute))
			require.NoError(t, a.Close())
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties sync.Pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, accounts := heap(3), Size(20, 100)
	grown := heap(accounts) - before
	t.Logf("the heap grew by %d bytes over %d accounts", grown, accounts)
	assert.Less(t, grown, int64(128<<10), "less than the rows of one account")
}
