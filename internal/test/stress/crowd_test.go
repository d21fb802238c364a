package stress

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
)

const goroutines, laneCount = 32, 4

// A lane is a table with two streams. The goroutines and a task in Go compete to move
// the rows of one into a sink; a task in SQL copies the other to an audit table.
type lane struct {
	n           int
	table, sink storage.Table
	stream      stream.Stream
	history
}

const laneSQL = `create table src%[1]d (id int); create table sink%[1]d (id int); create table audit%[1]d (id int);
	create stream shared%[1]d on table src%[1]d; create stream own%[1]d on table src%[1]d append_only = true;
	create task auditor%[1]d warehouse = compute_wh when system$stream_has_data('own%[1]d') as insert into audit%[1]d select id from own%[1]d;
	alter task auditor%[1]d resume`

// The stock table is updated in place. Its ledger adds up each image that a standard stream gave.
const (
	postSQL  = `insert into ledger select k, n, iff(metadata$action = 'INSERT', 1, -1) from moves`
	stockSQL = `alter account set suspend_task_after_num_failures = 0;
	create table stock (k int, n int); create table ledger (k int, n int, sign int); create stream moves on table stock;
	create task post warehouse = compute_wh schedule = '1 minute' as ` + postSQL + `; alter task post resume;
	create dynamic table total target_lag = '1 minute' warehouse = compute_wh as select sum(n) n from stock`
	unbalancedSQL = `select count(*) from (select k, n from (select k, n, sign from ledger
	union all select k, n, iff(metadata$action = 'INSERT', 1, -1) from moves union all select k, n, -1 from stock) group by all having sum(sign) <> 0)`
)

type crowd struct {
	t             *testing.T
	ctx           context.Context
	account       *firn.Account
	lanes         [laneCount]lane
	ids, restocks atomic.Int64
}

// errRollback ends a transaction that is meant to leave no trace.
var errRollback = errors.New("rolled back")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newCrowd(t *testing.T, seed uint64) *crowd {
	a := firn.New(firn.WithSeed(seed), firn.WithStore(storage.WithBlockRows(4<<(seed%3*4))))
	t.Cleanup(func() { assert.NoError(t, a.Close()) })
	c := &crowd{t: t, ctx: t.Context(), account: a}
	must(a.Exec(c.ctx, stockSQL))
	for n := range c.lanes {
		must(a.Exec(c.ctx, fmt.Sprintf(laneSQL, n)))
		l := &c.lanes[n]
		l.n, l.table, l.sink, l.stream = n, must(a.Table(fmt.Sprint("src", n))), must(a.Table(fmt.Sprint("sink", n))), must(a.Stream(fmt.Sprint("shared", n)))
		require.NoError(t, a.Resume(must(a.CreateTask(fmt.Sprint("mover", n), task.Spec{Schedule: task.Every(time.Minute), Run: func(r *task.Run) error {
			began := l.now()
			var rows []int64
			err := r.Update(func(tx *storage.Tx) (err error) { rows, err = l.move(tx); return err })
			if err == nil && firn.AccountOf(r) == a {
				l.add(began, l.now(), consumed, rows)
			}
			return err
		}}))))
	}
	return c
}

func (l *lane) move(tx *storage.Tx) (ids []int64, err error) {
	changes, err := l.stream.Consume(tx)
	if err != nil {
		return nil, err
	}
	var rows []storage.Row
	for change := range changes.All() {
		ids, rows = append(ids, change.Row[0].(int64)), append(rows, change.Row)
	}
	return ids, tx.Insert(l.sink, rows...)
}

type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

func (c *crowd) ints(q querier, format string, args ...any) (ints []int64) {
	rows := must(q.QueryContext(c.ctx, fmt.Sprintf(format, args...)))
	defer rows.Close()
	for rows.Next() {
		var n int64
		assert.NoError(c.t, rows.Scan(&n))
		ints = append(ints, n)
	}
	assert.NoError(c.t, rows.Err())
	slices.Sort(ints)
	return ints
}

// A client is one goroutine, with a connection of its own.
type client struct {
	*crowd
	*rand.Rand
	id   int
	conn *sql.Conn
}

func (c client) exec(format string, args ...any) error {
	_, err := c.conn.ExecContext(c.ctx, fmt.Sprintf(format, args...))
	return err
}

// verdict is how a transaction that has met no error ends.
func (c client) verdict(err error) error {
	if err == nil && c.IntN(5) == 0 {
		return errRollback
	}
	return err
}

func (c client) transact(fn func() error) error {
	if err := c.exec("begin"); err != nil {
		return err
	}
	if err := c.verdict(fn()); err != nil {
		return errors.Join(err, c.exec("rollback"))
	}
	return c.exec("commit")
}

func (c client) write(l *lane) (err error) {
	a, b, began := c.ids.Add(1), c.ids.Add(1), l.now()
	switch c.IntN(4) {
	case 0:
		err = c.exec("insert into src%d values (%d), (%d)", l.n, a, b)
	case 1:
		_, err = c.account.Exec(c.ctx, fmt.Sprintf("insert into src%d values (?), (?)", l.n), a, b)
	case 2:
		err = c.transact(func() error {
			return c.exec("insert into src%[1]d values (%[2]d); insert into src%[1]d values (%[3]d)", l.n, a, b)
		})
	default:
		err = c.account.Update(c.ctx, func(tx *storage.Tx) error { return c.verdict(tx.Insert(l.table, storage.Row{a}, storage.Row{b})) })
	}
	if err == nil {
		l.add(began, l.now(), wrote, []int64{a, b})
	}
	return err
}

func (c client) consume(l *lane) (err error) {
	var rows []int64
	began := l.now()
	if c.IntN(2) == 0 {
		err = c.account.Update(c.ctx, func(tx *storage.Tx) error { rows, err = l.move(tx); return c.verdict(err) })
	} else {
		err = c.transact(func() error {
			err := c.exec("insert into sink%[1]d select id from shared%[1]d", l.n)
			rows = c.ints(c.conn, "select id from shared%d", l.n)
			return err
		})
	}
	if err == nil {
		l.add(began, l.now(), consumed, rows)
	}
	return err
}

func (c client) restock(*lane) error {
	const add = "merge into stock using (select %d k) s on stock.k = s.k when matched then update set n = n + 1 when not matched then insert (k, n) values (s.k, 1)"
	if c.IntN(3) == 0 {
		return c.exec(postSQL)
	}
	err := c.transact(func() error { return c.exec(add, c.IntN(6)) })
	if err == nil {
		c.restocks.Add(1)
	}
	return err
}

func (c client) define(l *lane) error {
	scripts := []string{
		"create or replace table mine%[1]d clone src%[2]d; delete from mine%[1]d; drop table mine%[1]d; undrop table mine%[1]d",
		"create or replace stream tap%[1]d on table src%[2]d; select * from tap%[1]d; drop stream tap%[1]d",
		"create or replace view contested as select id + %[1]d id from src%[2]d; select count(*) from contested",
		"create table if not exists common%[2]d (n int); insert into common%[2]d values (%[1]d)",
		"alter table src%[2]d set data_retention_time_in_days = 2 comment = '%[1]d'",
		"alter table stock add column extra%[1]d int default %[2]d; alter table stock drop column extra%[1]d",
		"alter task auditor%[2]d suspend; alter task auditor%[2]d resume; show tasks limit 1%[1]d",
		"create or replace schema copy%[1]d clone test.public; use schema public; drop schema copy%[1]d; select %[2]d",
	}
	return c.exec(scripts[c.IntN(len(scripts))], c.id, l.n)
}

// fork checks that a fork is one moment of the account, and then changes it.
func (c client) fork(l *lane) error {
	began := l.now()
	fork := c.account.Fork()
	ended := l.now()
	defer fork.Close()
	l.add(began, ended, saw, c.ints(fork.DB(), "select id from shared%d", l.n))
	c.balanced(fork, l)
	must(fork.Exec(c.ctx, fmt.Sprintf("insert into src%d values (-1)", l.n)))
	err := fork.Advance(c.ctx, time.Minute)
	c.balanced(fork, l)
	return err
}

// balanced checks that each change in an account at rest is either consumed or in its stream, once.
func (c *crowd) balanced(a *firn.Account, l *lane) {
	all := c.ints(a.DB(), "select id from src%d", l.n)
	assert.Equal(c.t, all, c.ints(a.DB(), "select id from sink%[1]d union all select id from shared%[1]d", l.n))
	assert.Equal(c.t, all, c.ints(a.DB(), "select id from audit%[1]d union all select id from own%[1]d", l.n))
	assert.Equal(c.t, []int64{0}, c.ints(a.DB(), unbalancedSQL))
}

func (c client) advance(*lane) error {
	return c.account.Advance(c.ctx, time.Duration(c.IntN(60))*time.Second)
}

func (c client) run(steps int) {
	defer c.conn.Close()
	acts := []func(*lane) error{c.write, c.write, c.write, c.write, c.consume, c.consume, c.restock, c.restock, c.define, c.fork, c.advance}
	for range steps {
		// Others move the clock, so a wait for a lock can time out.
		if err := acts[c.IntN(len(acts))](&c.lanes[c.IntN(laneCount)]); !errors.Is(err, errRollback) && !errors.Is(err, firn.ErrLocked) {
			assert.NoError(c.t, err)
		}
	}
}

func TestCrowd(t *testing.T) {
	seeds, steps, checked := Size(2, 9), Size(25, 60), 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := newCrowd(t, seed)
			db := c.account.DB()
			var clients sync.WaitGroup
			for id := range goroutines {
				one := client{c, rand.New(rand.NewPCG(seed, uint64(id))), id, must(db.Conn(c.ctx))}
				clients.Go(func() { one.run(steps) })
			}
			clients.Wait()
			require.NoError(t, c.account.Advance(c.ctx, 5*time.Minute))

			for n := range c.lanes {
				l := &c.lanes[n]
				written := l.rows(wrote)
				require.NotEmpty(t, written)
				assert.Equal(t, written, l.rows(consumed))
				for _, table := range []string{"src", "sink", "audit"} {
					assert.Equal(t, written, c.ints(db, "select id from %s%d", table, n), table)
				}
				c.balanced(c.account, l)
				assert.Equal(t, porcupine.Ok, l.check())
				checked += len(l.ops)
			}
			for _, sum := range []string{"sum(n) from stock", "sum(n * sign) from ledger", "n from total"} {
				assert.Equal(t, []int64{c.restocks.Load()}, c.ints(db, "select %s", sum), sum)
			}
			for _, failed := range must(c.account.History(task.Filter{ErrorOnly: true, NoLimit: true})) {
				// A virtual hour can pass while a task waits for a goroutine's lock.
				assert.ErrorIs(t, failed.Err, task.ErrTimeout, failed.Definition.Name)
			}
		})
	}
	t.Logf("%d operations; %d commits and forks checked for linearizability", seeds*goroutines*steps, checked)
}
