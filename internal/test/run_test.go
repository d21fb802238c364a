package test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	_ "github.com/firnlib/firn/ext/javascript"
	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/task"
)

func TestARunInGoHasOneSession(t *testing.T) {
	const insert = "insert into t values (1)"
	for name, c := range map[string]struct {
		calls   []string
		rows    []string
		failure string
	}{
		"rolled back": {calls: []string{"begin", insert, "rollback"}},
		"committed":   {calls: []string{"begin", insert, "commit"}, rows: []string{"1"}},
		"a variable":  {calls: []string{"set n = 2", "insert into t values ($n)"}, rows: []string{"2"}},
		"left open":   {calls: []string{"begin", insert}, failure: "transaction"},
	} {
		t.Run(name, func(t *testing.T) {
			a := firntest.New(t)
			a.Exec("create table t (n int)")
			_, err := a.CreateTask("k", task.Spec{Run: func(r *task.Run) error {
				for _, text := range c.calls {
					if _, err := firn.AccountOf(r).Exec(r.Context(), text); err != nil {
						return err
					}
				}
				return nil
			}})
			require.NoError(t, err)
			if c.failure != "" {
				a.ExpectFailure("k", c.failure)
			}
			a.RunTask("k")
			a.Rows("t").Is(c.rows...)
		})
	}
}

func TestCloseStopsARunningStatement(t *testing.T) {
	for _, text := range []string{
		"with g as (select seq4() n from table(generator(rowcount => 300000))) select count(*) from g a, g b where a.n + b.n < 0",
		"call spin()",
	} {
		a := firn.New()
		_, err := a.Exec(t.Context(), "create table begun (n int); create procedure spin() returns float language javascript as 'while (true) {}'")
		require.NoError(t, err)
		ended := make(chan error, 1)
		go func() {
			_, err := a.Exec(context.Background(), "insert into begun values (1); "+text)
			ended <- err
		}()
		for running := 0; running == 0 && len(ended) == 0; {
			require.NoError(t, a.DB().QueryRow("select count(*) from begun").Scan(&running))
		}
		require.NoError(t, a.Close())
		assert.ErrorContains(t, <-ended, "closed", text)
	}
}

// The table of docs/go.md.
func TestATimeGoesInByItsWallClockOrInUTC(t *testing.T) {
	type row struct {
		Instant time.Time
		Local   time.Time `firntype:"TIMESTAMP_NTZ"`
	}
	at := time.Date(2024, 1, 31, 9, 0, 0, 0, time.FixedZone("", 2*60*60))
	a := firntest.New(t)
	table := firntest.NewTable[row](a, "t")
	table.Insert(row{at, at})
	a.Exec("insert into t values (?, ?)", at, at)
	a.Query("select hour(local) from t").Is("9", "7")
	for _, r := range table.Rows() {
		assert.True(t, at.Equal(r.Instant), r.Instant)
	}

	for hour, inUTC := range map[int]bool{9: false, 7: true} {
		config := hashkey.AutomateDV()
		config.UTC = inUTC
		got, err := config.Key(at)
		require.NoError(t, err)
		want, err := config.Key(time.Date(2024, 1, 31, hour, 0, 0, 0, time.UTC))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
