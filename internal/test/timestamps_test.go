package test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
)

// Snowflake's driver for Go can bind a time.Time as any kind of timestamp, so the rule against mixing those spares it.
func TestGoTimeGoesIntoEveryTimestampColumn(t *testing.T) {
	a := firn.New()
	defer a.Close()
	at := time.Date(2021, 2, 3, 4, 5, 6, 0, time.UTC)
	_, err := a.Exec(t.Context(), "create table t (a timestamp_ntz, b timestamp_ltz, c timestamp_tz)")
	require.NoError(t, err)
	for _, sql := range []string{"insert into t values (?, ?, ?)", "insert into t select ?, ?, ?", "update t set a = ?, b = ?, c = ?"} {
		_, err = a.Exec(t.Context(), sql, at, at, at)
		require.NoError(t, err, sql)
		_, err = a.DB().ExecContext(t.Context(), sql, at, at, at)
		require.NoError(t, err, sql)
	}
}
