package driver_test

import (
	"database/sql"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
)

func TestTransactionsOfTheDriver(t *testing.T) {
	db, ctx := open(t, ""), t.Context()
	_, err := db.ExecContext(ctx, `create table t (v variant)`)
	require.NoError(t, err)
	_, err = db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	require.ErrorIs(t, err, firn.ErrInvalid)

	tx, err := db.BeginTx(ctx, nil)
	require.NoError(t, err)
	_, err = tx.ExecContext(ctx, `insert into t select parse_json(?)`, json.RawMessage(`{"n": 1}`))
	require.NoError(t, err)
	assert.Zero(t, scan[int](t, db.QueryRowContext(ctx, `select count(*) from t`)))
	require.NoError(t, tx.Commit())
	assert.Equal(t, 1, scan[int](t, db.QueryRowContext(ctx, `select v:n::int from t`)))
}
