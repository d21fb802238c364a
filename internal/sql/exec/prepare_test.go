package exec

import (
	"context"
	"database/sql/driver"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/storage"
)

// A client is a session whose statements must compile.
type client struct {
	*Session
	t *testing.T
}

// twoClients returns sessions of an account with a table T, and a stream S that holds one row.
func twoClients(t *testing.T) (a, b client) {
	e := New(storage.New(), Config{Name: "A", Role: catalog.AccountAdmin, Warehouse: "W", Database: "D", Schema: catalog.PublicSchema})
	t.Cleanup(e.Store.Close)
	a, b = client{e.NewSession(), t}, client{e.NewSession(), t}
	a.rows("create table t (k int not null, v string); create stream s on table t; insert into t values (1, 'a'); create sequence q")
	return a, b
}

func (c client) parse(text string) []ast.Statement {
	statements, err := Parse(text)
	require.NoError(c.t, err)
	return statements
}

func (c client) last(text string) *Result {
	results, err := c.Run(c.t.Context(), c.parse(text), nil)
	require.NoError(c.t, err)
	return results[len(results)-1]
}

func (c client) rows(text string) string { return fmt.Sprint(c.last(text).Rows()) }

func (c client) prepare(text string, args ...driver.NamedValue) (Description, error) {
	return c.Prepare(c.t.Context(), &c.parse(text)[0], args)
}

func (c client) start(text string) *Started {
	started, err := c.Start(c.t.Context(), &c.parse(text)[0], nil)
	require.NoError(c.t, err)
	return started
}

func TestPrepareTellsWhatRunningGives(t *testing.T) {
	a, _ := twoClients(t)
	for _, text := range []string{
		"select k, v, count(*) n from t group by all",
		"select * from information_schema.tables",
		"insert into t select k, v from s",
		"insert all into t select 1, 'b'",
		"update t set v = 'c'",
		"merge into t using (select 9 k) x on t.k = x.k when matched then delete when not matched then insert (k) values (9)",
		"show streams",
		"describe table t",
		"create table u (n int)",
		"begin",
	} {
		d, err := a.prepare(text)
		require.NoError(t, err, text)
		ran := a.last(text)
		assert.Equal(t, Description{ran.Kind, ran.Columns}, d, text)
	}
}

func TestPrepareBindsArgumentsAndFindsMistakes(t *testing.T) {
	a, _ := twoClients(t)
	d, err := a.prepare("select k, v, ? from identifier(?) where k = ?", driver.NamedValue{Ordinal: 1, Value: true}, driver.NamedValue{Ordinal: 2, Value: "t"})
	require.NoError(t, err)
	assert.Equal(t, []bool{true, false}, []bool{d.Columns[0].Required, d.Columns[1].Required})
	assert.Equal(t, storage.Boolean, d.Columns[2].Type)

	_, err = a.prepare("delete from t where nope = 1")
	require.ErrorIs(t, err, fault.ErrNotFound)

	d, err = a.prepare("call system$wait(1)")
	require.NoError(t, err)
	assert.Equal(t, Description{Kind: "CALL"}, d)
}

func TestPrepareHasNoEffects(t *testing.T) {
	a, b := twoClients(t)
	b.rows("alter session set lock_timeout = 0; alter warehouse w suspend")
	begun := a.last("begin").QueryID
	before := a.engine.Store.Now()
	for _, text := range []string{"merge into t using s on t.k = s.k when matched then delete", "select q.nextval, system$wait(5) from s", "drop table t"} {
		_, err := a.prepare(text)
		require.NoError(t, err)
	}
	assert.Equal(t, before, a.engine.Store.Now())
	assert.Equal(t, begun, a.queries.ID(-1))
	assert.Equal(t, "SUSPENDED", b.last("show warehouses").Rows()[0][1])
	b.rows("begin; update t set v = s.v from s; rollback") // which needs both locks
	assert.Equal(t, "[[1 1]]", a.rows("commit; select k, q.nextval from s"))
}

func TestAStartedStatementIsLookedUpAndEnds(t *testing.T) {
	a, b := twoClients(t)
	log := a.engine.Log
	b.rows("begin; update t set v = 'held'")
	started := a.start("update t set v = v || '!'")

	status, err := log.Lookup(started.ID)
	require.NoError(t, err)
	assert.True(t, status.Running)
	assert.EqualValues(t, "UPDATE", status.Kind)
	_, err = a.Start(t.Context(), &a.parse("select 1")[0], nil)
	require.ErrorContains(t, err, "still running")

	b.rows("commit")
	answer, err := started.Wait()
	require.NoError(t, err)
	assert.Equal(t, started.ID, answer.QueryID)
	assert.False(t, log.Cancel(started.ID))
	assert.Equal(t, "[[1 0]]", b.rows("select * from table(result_scan('"+started.ID+"'))"))
	assert.Equal(t, "[[held!]]", a.rows("select v from t"))
}

func TestAStartedStatementIsCancelled(t *testing.T) {
	a, b := twoClients(t)
	b.rows("begin; update t set v = 'held'")
	for _, text := range []string{"delete from t", "select sum(random()) from table(generator(rowcount => 1e15))"} {
		started := a.start(text)
		assert.True(t, a.engine.Log.Cancel(started.ID))
		<-started.Done()
		status, err := a.engine.Log.Lookup(started.ID)
		require.NoError(t, err)
		assert.ErrorIs(t, status.Err, context.Canceled, text)
		assert.True(t, fault.Canceled.Matches(status.Err), "%s: %v", text, status.Err)
	}

	started := a.start("delete from t")
	require.NoError(t, a.Close(t.Context()))
	_, err := started.Wait()
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, "[[held]]", b.rows("commit; select v from t"))
}
