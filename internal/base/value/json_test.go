package value

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var jsonCases = map[string]string{
	` {"b":1.50,"a":[true,null,"x"]} `: `{"a":[true,null,"x"],"b":1.5}`,
	`{a:'it\'s', b:TRUE,}`:             `{"a":"it's","b":true}`,
	`[1,,undefined,]`:                  `[1,undefined,undefined,undefined]`,
	`[1e2,+1,.5,007,NaN,-Infinity]`:    `[1.000000000000000e+02,1,0.5,7,NaN,-Infinity]`,
	`"\u00e9\ud83d\ude00\n\u0001"`:     `"é😀\n\u0001"`,
	strings.Repeat("9", 38):            strings.Repeat("9", 38),
	"1" + strings.Repeat("0", 38):      "1.000000000000000e+38",
	` `:                                "NULL",
	`{"a":1,"b":2,"a":3}`:              `!duplicate object attribute "a"`,
	`{"a":1`:                           "!100069 (22P02): Error parsing JSON: incomplete object value, pos 7",
	"[1\n 2]":                          "!missing comma, line 2, pos 2",
	`{"a" 1}`:                          "!missing colon",
	`"abc\`:                            "!unterminated string",
	`nope`:                             `!unknown keyword "nope"`,
	`1 2`:                              "!more than one document",
	strings.Repeat("[", 5000):          "!nested more than 1000 deep",
}

func TestParseJSON(t *testing.T) {
	for text, want := range jsonCases {
		got, err := ParseJSON(text, JSONOptions{})
		check(t, want, got, err, nil, text)
	}
	assert.Equal(t, `{"a":3,"b":2}`, must(ParseJSON(`{"a":1,"b":2,"a":3}`, JSONOptions{AllowDuplicates: true})).String())

	v, n, err := ParseJSONPrefix(` {"a":1} [2]`, JSONOptions{})
	require.NoError(t, err)
	assert.Equal(t, `{"a":1}`, v.String())
	assert.Equal(t, 8, n)
}

func TestIndentedJSON(t *testing.T) {
	assert.Equal(t, "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": []\n}", string(AppendIndentedJSON(nil, variant(`{"a":[1,{}],"b":[]}`), nil)))
}

func TestAccessAtEveryWidth(t *testing.T) {
	for _, n := range []int{0, 1, 40, 300, 20000} {
		var fields []Field
		var elements []Value
		for i := range n {
			fields = append(fields, Field{fmt.Sprint(i), NewInt(int64(i))})
			elements = append(elements, NewInt(int64(i)))
		}
		object, array := must(NewObject(fields...)), NewArray(elements...)
		require.Equal(t, []int{n, n}, []int{object.Len(), array.Len()})
		for i, want := range elements {
			require.Equal(t, want, object.Field(fmt.Sprint(i)).Unwrap())
			require.Equal(t, want, array.Element(i).Unwrap())
		}
		for key, v := range object.Fields() {
			require.Equal(t, key, v.String())
		}
		for _, absent := range []Value{object.Field("x"), object.Element(0), array.Element(n), array.Element(-1), array.Field("0")} {
			assert.True(t, absent.IsNull())
		}
	}
}

func TestVariantsKeepTheirScalars(t *testing.T) {
	at := time.Date(2024, 1, 2, 3, 4, 5, 6, time.FixedZone("", -3600))
	scalars := []Value{NewBool(true), number("-1e30"), NewFloat(2), NewText(""), NewBinary("\x00"), NewDate(at), NewTime(at), NewTimestamp(TimestampTZ, at)}
	array := NewArray(scalars...)
	for i, v := range array.Elements() {
		assert.Equal(t, scalars[i], v.Unwrap())
		if i > 0 {
			assert.Negative(t, Compare(array.Element(i-1), v))
		}
	}
	assert.Equal(t, `["2024-01-02",undefined,null]`, NewArray(NewDate(at), Value{}, JSONNull).String())
	assert.Equal(t, `{"b":null}`, must(NewObject(Field{"a", Value{}}, Field{"b", JSONNull})).String())
	_, err := NewObject(Field{"a", JSONNull}, Field{"a", JSONNull})
	assert.ErrorContains(t, err, "Duplicate field key 'a'")
}

func TestEqualNumbersAreEqualVariants(t *testing.T) {
	one := variant(`{"a":[1]}`)
	for _, text := range []string{`{"a":[1.0]}`, `{"a":[1e0]}`} {
		assert.Zero(t, Compare(one, variant(text)))
		assert.Equal(t, Hash(one), Hash(variant(text)))
	}
	assert.NotZero(t, Compare(one, variant(`{"a":["1"]}`)))
	assert.NotZero(t, Compare(one, variant(`{"b":[1]}`)))
}

// FuzzJSON checks that what parses prints as JSON that reads the same, and that it means what encoding/json says.
func FuzzJSON(f *testing.F) {
	for text := range jsonCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParseJSON(text, JSONOptions{AllowDuplicates: true})
		if err != nil || v.IsNull() {
			return
		}
		var got, want any
		require.NoError(t, json.Unmarshal(v.Go(nil).(json.RawMessage), &got))
		if json.Unmarshal([]byte(text), &want) == nil {
			require.Equal(t, want, got)
		}
		if again, err := ParseJSON(string(AppendIndentedJSON(nil, v, nil)), JSONOptions{}); err != nil {
			require.ErrorContains(t, err, "out of range") // sixteen digits round the largest floats up
		} else {
			require.Equal(t, v.Len(), again.Len())
		}
	})
}

func BenchmarkParseJSON(b *testing.B) {
	text := `{"model":"order","id":123456,"at":"2024-01-01T10:00:00Z","status":"new","amount":12.5,"tags":["a","b"],"paid":false,"customer":77,"note":null,"city":"Zürich"}`
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		variant(text)
	}
}

func TestPaths(t *testing.T) {
	v := variant(`{"a":[{"b.c":1},[2]]}`)
	for text, want := range map[string]string{
		`a[0]."b.c"`: "1", `['a'][1][0]`: "2", `a[0]["b.c"]`: "1", "A": "NULL", "a.b.c": "NULL",
		"": "!Invalid extraction path", "a.": "!Invalid", "a[-1]": "!Invalid", "a[0]b": "!Invalid", `"a`: "!Invalid",
	} {
		path, err := ParsePath(text)
		check(t, want, path.Get(v), err, nil, text)
	}
}
