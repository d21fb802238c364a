package avro_test

import (
	"bytes"
	"compress/gzip"
	"math/big"
	"testing"

	"github.com/hamba/avro/v2/ocf"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	_ "github.com/firnlib/firn/ext/avro"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/storage"
)

const schema = `{"type": "record", "name": "Order", "fields": [
	{"name": "id", "type": "long"},
	{"name": "note", "type": ["null", "string"]},
	{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
	{"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}},
	{"name": "sizes", "type": {"type": "array", "items": "int"}},
	{"name": "tags", "type": {"type": "map", "values": "boolean"}},
	{"name": "follows", "type": ["null", "Order"]}]}`

type order struct {
	ID      int64           `avro:"id"`
	Note    *string         `avro:"note"`
	Price   *big.Rat        `avro:"price"`
	State   string          `avro:"state"`
	Sizes   []int           `avro:"sizes"`
	Tags    map[string]bool `avro:"tags"`
	Follows *order          `avro:"follows"`
}

func orders(t *testing.T, codec ocf.CodecName) []byte {
	var file bytes.Buffer
	w, err := ocf.NewEncoder(schema, &file, ocf.WithCodec(codec), ocf.WithBlockLength(1))
	require.NoError(t, err)
	note := " rush "
	first := order{ID: 1, Price: big.NewRat(-150, 100), State: "NEW"}
	require.NoError(t, w.Encode(first))
	require.NoError(t, w.Encode(order{2, &note, big.NewRat(7, 1), "PAID", []int{3, 4}, map[string]bool{"gift": true}, &first}))
	require.NoError(t, w.Close())
	return file.Bytes()
}

func query(t *testing.T, file []byte, text string) ([]storage.Row, error) {
	a := firn.New()
	defer a.Close()
	require.NoError(t, a.PutFile("s3://b/orders.avro", file))
	result, err := a.Query(t.Context(), "create file format f type = avro trim_space = true; create stage s url = 's3://b/' file_format = f; "+text)
	if err != nil {
		return nil, err
	}
	return result.Rows, nil
}

func TestEveryCodecGivesTheSameRecords(t *testing.T) {
	const first = `{"follows":null,"id":1,"note":null,"price":-1.5,"sizes":[],"state":"NEW","tags":{}}`
	const second = `{"follows":` + first + `,"id":2,"note":" rush ","price":7,"sizes":[3,4],"state":"PAID","tags":{"gift":true}}`
	var gzipped bytes.Buffer
	w := gzip.NewWriter(&gzipped)
	_, err := w.Write(orders(t, ocf.Null))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	for _, file := range [][]byte{orders(t, ocf.Null), orders(t, ocf.Deflate), orders(t, ocf.Snappy), orders(t, ocf.ZStandard), gzipped.Bytes()} {
		rows, err := query(t, file, "select to_json($1) from @s")
		require.NoError(t, err)
		assert.Equal(t, []storage.Row{{first}, {second}}, rows)
	}
}

func TestInferredTableLoadsByName(t *testing.T) {
	rows, err := query(t, orders(t, ocf.Null), `
		create table t using template (select array_agg(object_construct(*)) from table(infer_schema(location => '@s', file_format => 'f')));
		copy into t from @s match_by_column_name = case_sensitive;
		select "id", "note", "price", "follows" is null from t`)
	require.NoError(t, err)
	assert.Equal(t, []storage.Row{{int64(1), nil, "-1.50", true}, {int64(2), "rush", "7.00", false}}, rows)
}

func TestDamageNamesTheFile(t *testing.T) {
	whole := orders(t, ocf.Null)
	for _, file := range [][]byte{nil, []byte("id,note\n"), whole[:40], whole[:len(whole)-20]} {
		_, err := query(t, file, "select $1 from @s")
		assert.ErrorIs(t, err, firn.ErrValue)
		assert.ErrorContains(t, err, "orders.avro")
	}
	for i := len(schema) / 2; i < len(whole); i++ {
		file := bytes.Clone(whole)
		file[i] ^= 0xff
		_, err := query(t, file, "select $1 from @s")
		require.NotErrorIs(t, err, fault.ErrInternal, "byte %d", i)
	}
}
