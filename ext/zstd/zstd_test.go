package zstd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	_ "github.com/firnlib/firn/ext/zstd"
	"github.com/firnlib/firn/storage"
)

func TestUnloadedRowsLoadBack(t *testing.T) {
	a := firn.New()
	defer a.Close()
	result, err := a.Query(t.Context(), `create stage s;
		copy into @s from (select seq4() from table(generator(rowcount => 1000))) file_format = (compression = zstd);
		create table t (n int, file text);
		copy into t from (select $1, metadata$filename from @s) file_format = (compression = auto);
		select sum(n), max(file) from t`)
	require.NoError(t, err)
	assert.Equal(t, []storage.Row{{int64(499500), "data_0_0_0.csv.zst"}}, result.Rows)

	require.NoError(t, a.PutFile("s3://b/plain.csv", []byte("1,not compressed\n")))
	_, err = a.Exec(t.Context(), "copy into t from 's3://b/' file_format = (compression = zstd)")
	assert.ErrorContains(t, err, "check COMPRESSION")
}
