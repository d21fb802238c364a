package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

// account returns an account with a table T, a table U, and a stream S that holds one row.
func account(t *testing.T) *firn.Account {
	a := firn.New()
	t.Cleanup(func() { assert.NoError(t, a.Close()) })
	run(t, a, `create table t (k int not null, v int); create table u (k int not null, v int);
		create stream s on table u; create view w as select * from s; insert into u values (1, 1)`)
	return a
}

func run(t *testing.T, a *firn.Account, text string) {
	_, err := a.Exec(t.Context(), text)
	require.NoError(t, err)
}

// host is a session that has one value for every variable, and no system views.
type host struct{ plan.Host }

func (host) Variable(string) (rel.Expr, error)                       { return rel.Literal(value.NewInt(1)), nil }
func (host) SystemView(*plan.Binder, []string) (rel.Relation, error) { return rel.Relation{}, nil }
func (host) Ready(*plan.Binder, *catalog.Object) error               { return nil }

// bind calls fn inside a statement of a transaction that it leaves open.
func bind(t *testing.T, a *firn.Account, fn func(*plan.Binder)) *storage.Tx {
	tx := a.Store().Begin(t.Context())
	t.Cleanup(tx.Rollback)
	require.NoError(t, tx.Statement(t.Context(), func() error {
		b := plan.NewBinder(tx, host{}, &value.DefaultSettings, catalog.Scope{Database: "TEST", Schema: "PUBLIC"})
		b.Streams = plan.ConsumeStreams
		fn(b)
		return nil
	}))
	return tx
}

func parsed(t *testing.T, text string) ast.Stmt {
	statements, err := parse.Script(text)
	require.NoError(t, err)
	return statements[0].Stmt
}

func pending(t *testing.T, a *firn.Account) int {
	rows, err := a.Query(t.Context(), "select * from s")
	require.NoError(t, err)
	return len(rows.Rows)
}

const merge = "merge into t using (select k from s union select k from w) x on t.k = x.k when not matched then insert (k) values (x.k)"

func TestOnlyAcquireLocksAndConsumes(t *testing.T) {
	a := account(t)
	run(t, a, "alter session set lock_timeout = 0")
	write := func(b *plan.Binder) error {
		_, err := b.Write(parsed(t, merge), plan.WriteOptions{}, new(plan.Cache))
		return err
	}

	tx := bind(t, a, func(b *plan.Binder) {
		require.NoError(t, write(b))
		assert.Len(t, b.Needs.Locks, 1)
		assert.Len(t, b.Needs.Streams, 1, "a stream that is read twice is needed once")
	})
	run(t, a, "delete from t; begin; select * from s; commit")
	require.NoError(t, tx.Commit())
	assert.Equal(t, 1, pending(t, a))

	tx = bind(t, a, func(b *plan.Binder) { require.NoError(t, b.Acquire(func() error { return write(b) })) })
	_, err := a.Exec(t.Context(), "delete from t")
	require.ErrorIs(t, err, firn.ErrLocked)
	require.NoError(t, tx.Commit())
	assert.Zero(t, pending(t, a))
}

func TestAcquireBindsAgainAfterACommit(t *testing.T) {
	a := account(t)
	binds := 0
	tx := bind(t, a, func(b *plan.Binder) {
		require.NoError(t, b.Acquire(func() error {
			_, err := b.Write(parsed(t, "update t set v = w.v from w"), plan.WriteOptions{}, new(plan.Cache))
			binds++
			if binds == 1 {
				run(t, a, "create or replace view w as select * from u")
			}
			return err
		}))
	})
	require.NoError(t, tx.Commit())
	assert.Equal(t, 2, binds)
	assert.Equal(t, 1, pending(t, a), "only the plan that was thrown away read the stream")
}

func TestCachedPlansLastAsLongAsTheyAreRight(t *testing.T) {
	for _, c := range []struct {
		name, statement, between string
		reused                   bool
	}{
		{"more rows", merge, "insert into u values (2, 2)", true},
		{"a stream that must now be netted", merge, "delete from u", false},
		{"a new column", merge, "alter table t add column z int", false},
		{"a session variable", "insert into t values ($n, 1)", "select 1", false},
		{"rows read while binding", "insert into t select * from u pivot (max(v) for v in (any))", "select 1", false},
		{"time travel", "insert into t select * from u at (offset => 0)", "select 1", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			a, cache, stmt := account(t), new(plan.Cache), parsed(t, c.statement)
			planned := func() (w *plan.Write, needs plan.Needs) {
				bind(t, a, func(b *plan.Binder) {
					var err error
					w, err = b.Write(stmt, plan.WriteOptions{}, cache)
					require.NoError(t, err)
					needs = b.Needs
				})
				return w, needs
			}
			first, needed := planned()
			run(t, a, c.between)
			second, needs := planned()
			assert.Equal(t, c.reused, first == second)
			assert.Equal(t, needed.Locks, needs.Locks)
			assert.Len(t, needs.Streams, len(needed.Streams))
		})
	}
}

func TestNullability(t *testing.T) {
	a := account(t)
	for query, want := range map[string][]bool{
		"select k, v, 1, null from t":                                      {true, false, true, false},
		"select t.k, u.k from t join u on t.v = u.v where t.v > 0 limit 1": {true, true},
		"select t.k, u.k from t left join u on t.v = u.v":                  {true, false},
		"select t.k, u.k from t right join u on t.v = u.v":                 {false, true},
		"select t.k, u.k from t full join u on t.v = u.v":                  {false, false},
		"select x.one from t left join (select 1 one) x on false":          {false},
		"select k, k from t union all select k, v from u":                  {true, false},
		"select k, count(v), max(k) from t group by k order by 1":          {true, true, false},
		"select k, count(*) from t group by rollup (k)":                    {false, true},
		"select (select max(k) from u), lag(k) over (order by k) from t":   {false, false},
	} {
		bind(t, a, func(b *plan.Binder) {
			r, err := b.Query(parsed(t, query).(*ast.Query))
			require.NoError(t, err)
			var got []bool
			for _, c := range plan.Columns(r) {
				got = append(got, c.Required)
			}
			assert.Equal(t, want, got, query)
		})
	}
}
