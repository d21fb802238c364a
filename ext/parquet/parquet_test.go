package parquet_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/stretchr/testify/assert"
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
	require.Equal(t, []storage.Row{
		{`{"id":1,"lines":[{"qty":2,"sku":"a"},{"sku":"b"}],"tags":{"key_value":[{"key":"x","value":7}]}}`}, {`{"id":2,"lines":[],"tags":{"key_value":[]}}`},
	},
		query(t, a, `create stage s url = 's3://b/' file_format = (type = parquet); create table t (id int, tags object); select to_json($1) from @s`))
	require.Equal(t, []storage.Row{{`{"id":1,"lines":[{"qty":2,"sku":"a"},{"qty":null,"sku":"b"}],"tags":{"x":7}}`}, {`{"id":2,"lines":[],"tags":{}}`}},
		query(t, a, `create file format fast type = parquet use_vectorized_scanner = true; select to_json($1) from @s (file_format => fast)`))

	_, err := a.LoadFixture(t.Context(), "t", "o.parquet", file.Bytes(), fixture.Options{IgnoreExtra: true})
	require.NoError(t, err)
	require.Equal(t, storage.Row{int64(1), json.RawMessage(`{"x":7}`)}, query(t, a, "select * from t")[0])

	require.NoError(t, a.PutFile("s3://b/o.parquet", file.Bytes()[:40]))
	_, err = a.Query(t.Context(), "select $1 from @s")
	require.ErrorContains(t, err, "o.parquet")
}

func TestTypesOfOtherWriters(t *testing.T) {
	type record struct {
		Micros  int64            `parquet:"micros,timestamp(microsecond)"`
		Nanos   int64            `parquet:"nanos,timestamp(nanosecond)"`
		Legacy  deprecated.Int96 `parquet:"legacy"`
		Price   int32            `parquet:"price,decimal(2:9)"`
		Small   uint32           `parquet:"small"`
		Single  float32          `parquet:"single"`
		Doc     string           `parquet:"doc,json"`
		Numbers []int32          `parquet:"numbers"`
		Bytes   []byte           `parquet:"bytes"`
	}
	at := time.Date(2020, 1, 2, 3, 4, 5, 123456789, time.UTC)
	const julian2000 = 2451545
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, []record{
		{at.UnixMicro(), at.UnixNano(), deprecated.Int96{1e9, 0, julian2000}, -150, 1 << 31, 0.5, `{"k": 1}`, []int32{1, 2}, []byte{0xff}},
	}))
	a := firn.New()
	require.NoError(t, a.PutFile("s3://b/r.parquet", file.Bytes()))
	query(t, a, "create stage s url = 's3://b/' file_format = (type = parquet binary_as_text = false use_logical_type = true); create file format texts type = parquet")
	for expression, want := range map[string]string{
		"to_char($1:micros::timestamp_ntz, 'YYYY-MM-DD HH24:MI:SS.FF9')": "2020-01-02 03:04:05.123456000",
		"to_char($1:nanos::timestamp_ntz, 'YYYY-MM-DD HH24:MI:SS.FF9')":  "2020-01-02 03:04:05.123456789",
		"to_char($1:legacy::timestamp_ntz, 'YYYY-MM-DD HH24:MI:SS')":     "2000-01-01 00:00:01",
		"$1:price::number(9, 2)": "-1.50",
		"$1:small":               "2147483648",
		"$1:single::float":       "0.5",
		"$1:doc.k":               "1",
		"to_json($1:numbers)":    "[1,2]",
		"typeof($1:bytes)":       "BINARY",
	} {
		assert.Equal(t, []storage.Row{{want}}, query(t, a, "select ("+expression+")::text from @s"), expression)
	}
	_, err := a.Query(t.Context(), "select $1 from @s (file_format => texts)")
	assert.ErrorContains(t, err, "BINARY_AS_TEXT")
}

func TestFixtureKeepsTheTimeOfDay(t *testing.T) {
	type record struct {
		Day int64 `parquet:"day,timestamp(millisecond)"`
	}
	read := func(millis int64) ([]storage.Row, error) {
		var file bytes.Buffer
		require.NoError(t, parquet.Write(&file, []record{{millis}}))
		return fixture.Read("f", file.Bytes(), []storage.Column{storage.Col("day", storage.Date)}, fixture.Options{})
	}
	rows, err := read(24 * 60 * 60 * 1000)
	require.NoError(t, err)
	assert.Equal(t, []storage.Row{{time.Date(1970, 1, 2, 0, 0, 0, 0, time.UTC)}}, rows)
	_, err = read(1000)
	assert.ErrorContains(t, err, "time of day")
}

func TestUnloadingOtherTypes(t *testing.T) {
	a := firn.New()
	assert.Equal(t, []storage.Row{{"00FF", `{"k":1}`}}, query(t, a, `create stage s file_format = (type = parquet binary_as_text = false);
		copy into @s from (select '00ff'::binary b, {'k': 1} o) header = true;
		select hex_encode($1:B::binary), $1:O::text from @s`))
	for items, want := range map[string]string{"current_timestamp() a": "TIMESTAMP_TZ and LTZ", "1 a, 2 a": "two columns"} {
		_, err := a.Exec(t.Context(), "copy into @s/more from (select "+items+") header = true")
		assert.ErrorContains(t, err, want)
	}
}

// TestShapesOfOtherWriters has what Go's struct tags cannot write. The lists are those that the format's rules for old files describe.
func TestShapesOfOtherWriters(t *testing.T) {
	number := parquet.Leaf(parquet.Int32Type)
	two := parquet.Row{parquet.Int32Value(1).Level(0, 1, 0), parquet.Int32Value(2).Level(1, 1, 0)}
	list := func(name string, item parquet.Node) parquet.Node {
		return listGroup{parquet.Group{name: parquet.Repeated(item)}}
	}
	for _, c := range []struct {
		node parquet.Node
		row  parquet.Row
		want string
	}{
		{parquet.UUID(), parquet.Row{parquet.FixedLenByteArrayValue([]byte{0: 0xab, 15: 1}).Level(0, 0, 0)}, `"ab000000-0000-0000-0000-000000000001"`},
		{list("array", number), two, "[1,2]"},
		{list("element", number), two, "[1,2]"},
		{list("bag", parquet.Group{"array_element": number}), two, "[1,2]"},
		{list("items", parquet.Group{"item": number}), two, "[1,2]"},
		{list("array", parquet.Group{"n": number}), two, `[{"n":1},{"n":2}]`},
		{list("a_tuple", parquet.Group{"n": number}), two, `[{"n":1},{"n":2}]`},
		{parquet.Group{"array": parquet.Repeated(number)}, two, `{"array":[1,2]}`},
	} {
		var file bytes.Buffer
		w := parquet.NewWriter(&file, parquet.NewSchema("schema", parquet.Group{"a": c.node}))
		_, err := w.WriteRows([]parquet.Row{c.row})
		require.NoError(t, err)
		require.NoError(t, w.Close())
		rows, err := fixture.Read("f", file.Bytes(), []storage.Column{storage.Col("a", storage.Variant)}, fixture.Options{})
		require.NoError(t, err)
		assert.Equal(t, c.want, fmt.Sprintf("%s", rows[0][0]), "%v", c.node)
	}
}

// A listGroup is a group that is annotated as a LIST, whatever its shape.
type listGroup struct{ parquet.Group }

func (listGroup) Type() parquet.Type { return parquet.List(parquet.String()).Type() }

func TestTimestampsFollowTheScanner(t *testing.T) {
	type record struct {
		Instant int64            `parquet:"instant,timestamp(microsecond)"`
		Nanos   int64            `parquet:"nanos,timestamp(nanosecond)"`
		Wall    int64            `parquet:"wall,timestamp(nanosecond:local)"`
		Legacy  deprecated.Int96 `parquet:"legacy"`
	}
	noon := time.Date(2024, 6, 1, 12, 0, 0, 0, time.UTC)
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, []record{{noon.UnixMicro(), noon.UnixNano(), noon.UnixNano(), deprecated.Int96{0, 0, 2451545}}}))
	a := firn.New()
	require.NoError(t, a.PutFile("s3://b/r.parquet", file.Bytes()))
	for option, want := range map[string]storage.Row{
		"use_logical_type = false":      {"TIMESTAMP_NTZ", "INTEGER", "INTEGER", "TIMESTAMP_NTZ"},
		"use_logical_type = true":       {"TIMESTAMP_LTZ", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "TIMESTAMP_NTZ"},
		"use_vectorized_scanner = true": {"TIMESTAMP_LTZ", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ"},
	} {
		assert.Equal(t, []storage.Row{want}, query(t, a, `create or replace stage s url = 's3://b/' file_format = (type = parquet `+option+`);
			select typeof($1:instant), typeof($1:nanos), typeof($1:wall), typeof($1:legacy) from @s`), option)
	}
	assert.Equal(t, []storage.Row{{noon.Unix()}}, query(t, a, `alter session set timezone = 'Asia/Tokyo';
		create table t (instant timestamp_ltz);
		copy into t from @s file_format = (type = parquet use_logical_type = true) match_by_column_name = case_insensitive;
		select date_part(epoch_second, instant) from t`))
}

// The files are from Apache's parquet-testing, and the values are those that Arrow reads from them.
func TestFilesOfOtherWriters(t *testing.T) {
	const folder = "../../../shared/outside/parquet"
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("%s is absent", folder)
	}
	a := firn.New()
	require.NoError(t, a.Mount("s3://b/", os.DirFS(folder)))
	query(t, a, "create stage s url = 's3://b/' file_format = (type = parquet)")
	for sql, want := range map[string]string{
		"select listagg(coalesce($1:x::float::text, 'null'), ' ') from @s/float16":       "null 1 -2 NaN 0 -1 -0 2",
		"select $1:float16_plain::float || ' ' || $1:decimal_plain from @s/byte limit 1": "10.3046875 1003.858",
		`select count_if($1:float16_plain = $1:float16_byte_stream_split and $1:int32_plain = $1:int32_byte_stream_split
			and $1:int64_plain = $1:int64_byte_stream_split and $1:flba5_plain = $1:flba5_byte_stream_split
			and $1:decimal_plain = $1:decimal_byte_stream_split and $1:double_plain = $1:double_byte_stream_split)::text from @s/byte`: "200",
	} {
		assert.Equal(t, []storage.Row{{want}}, query(t, a, sql), sql)
	}
	for file, name := range map[string]string{"hadoop_lz4": "LZ4", "non_hadoop_lz4": "LZ4", "int96_from_spark": "INT96", "datapage_v2_empty": "no bytes", "column_chunk": "no value"} {
		_, err := a.Query(t.Context(), "select $1 from @s/"+file)
		assert.ErrorIs(t, err, firn.ErrUnsupported, file)
		assert.ErrorContains(t, err, name, file)
	}
}
