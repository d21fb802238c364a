package parquet_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	_ "github.com/firnlib/firn/ext/parquet"
	"github.com/firnlib/firn/pipe/fixture"
	"github.com/firnlib/firn/storage"
)

func query(t *testing.T, a *firn.Account, text string) []storage.Row {
	t.Helper()
	result, err := a.Query(t.Context(), text)
	require.NoError(t, err)
	return result.Rows
}

func TestUnloadedRowsLoadBack(t *testing.T) {
	a := firn.New()
	want := query(t, a, `create stage s; create file format pq type = parquet;
		create table src (z number(30,2), f float, b boolean, d date, t time, ts timestamp_ntz, a string);
		insert into src values (-1234567890123456789012.5, 1.5, true, '1969-02-03', '04:05:06', '2020-01-02 03:04:05.678', 'é'), (null, null, null, null, null, null, null);
		copy into @s/out/ from src file_format = pq header = true;
		select * from src`)
	require.Equal(t, want, query(t, a, `
		create table dst using template (select array_agg(object_construct(*)) within group (order by order_id)
			from table(infer_schema(location => '@s/out/', file_format => 'pq')));
		copy into dst from @s/out/ file_format = pq match_by_column_name = case_sensitive;
		select * from dst`))
}

func TestNestedRecords(t *testing.T) {
	type line struct {
		SKU string `parquet:"sku"`
		Qty *int32 `parquet:"qty,optional"`
	}
	type order struct {
		ID    uint64           `parquet:"id"`
		Lines []line           `parquet:"lines,list"`
		Tags  map[string]int64 `parquet:"tags"`
	}
	two := int32(2)
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, []order{{1, []line{{"a", &two}, {"b", nil}}, map[string]int64{"x": 7}}, {ID: 2}}))
	a := firn.New()
	require.NoError(t, a.PutFile("s3://b/o.parquet", file.Bytes()))
	require.Equal(t, []storage.Row{{`{"id":1,"lines":[{"qty":2,"sku":"a"},{"sku":"b"}],"tags":{"x":7}}`}, {`{"id":2,"lines":[],"tags":{}}`}},
		query(t, a, `create stage s url = 's3://b/' file_format = (type = parquet); create table t (id int, tags object); select to_json($1) from @s`))

	_, err := a.LoadFixture(t.Context(), "t", "o.parquet", file.Bytes(), fixture.Options{IgnoreExtra: true})
	require.NoError(t, err)
	require.Equal(t, storage.Row{int64(1), json.RawMessage(`{"x":7}`)}, query(t, a, "select * from t")[0])

	require.NoError(t, a.PutFile("s3://b/o.parquet", file.Bytes()[:40]))
	_, err = a.Query(t.Context(), "select $1 from @s")
	require.ErrorContains(t, err, "o.parquet")
}
