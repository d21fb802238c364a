package value

import (
	"database/sql"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/fault"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func number(text string) Value  { return must(ParseNumber(text)) }
func variant(text string) Value { return must(ParseJSON(text, JSONOptions{})) }

// check compares a result with want, which is its text, or "!" and part of its error.
func check(t *testing.T, want string, got Value, err error, s *Settings, input any) {
	t.Helper()
	if words, fails := strings.CutPrefix(want, "!"); fails {
		assert.ErrorIs(t, err, fault.ErrValue, "%v", input)
		assert.ErrorContains(t, err, words, "%v", input)
	} else if assert.NoError(t, err, "%v", input) {
		text := got.String()
		if got.kind.IsTimestamp() {
			text = string(AppendText(nil, got, s))
		}
		assert.Equal(t, want, text, "%v", input)
	}
}

func TestCast(t *testing.T) {
	s := DefaultSettings
	s.Location = must(LoadLocation("America/Los_Angeles"))
	text, ntz, ltz, tz := NewText, TimestampNTZ.Type(), TimestampLTZ.Type(), TimestampTZ.Type()
	zoned := must(Cast(text("2024-07-01 01:02:03.456789 +0530"), tz, nil))
	for _, c := range []struct {
		from Value
		to   Type
		want string
	}{
		{text(" 9.8765 "), NumberType(5, 2), "9.88"},
		{text("-.5"), NumberType(5, 0), "-1"},
		{text("1.5e3"), NumberType(6, 1), "1500.0"},
		{text("1e-999999999999"), NumberType(6, 1), "0.0"},
		{text("1e999999999999"), NumberType(38, 0), "!is out of range"},
		{text(strings.Repeat("9", 38) + ".5"), NumberType(38, 0), "!is out of range"},
		{text(""), NumberType(5, 0), "!100038 (22018): Numeric value '' is not recognized"},
		{text("99.995"), NumberType(4, 2), "!100039 (22003): Numeric value '99.995' is out of range"},
		{NewInt(1000), NumberType(3, 0), "!100046 (22003): Number out of representable range: type FIXED[SB2](3,0)"},
		{NewFloat(1.1), NumberType(38, 18), "1.100000000000000089"},
		{NewFloat(-2.5), NumberType(38, 0), "-3"},
		{NewFloat(math.NaN()), NumberType(38, 0), "!out of representable range"},
		{NewBool(true), NumberType(3, 1), "1.0"},
		{text("-inf"), Float.Type(), "-inf"},
		{text("0x10p1"), Float.Type(), "!not recognized"},
		{NewFloat(math.Pi), Text.Type(), "3.141592654"},
		{NewFloat(math.Exp(10)), Text.Type(), "22026.465794807"},
		{NewFloat(1e15), Text.Type(), "1e+15"},
		{text("On"), Boolean.Type(), "true"},
		{number("0.1"), Boolean.Type(), "true"},
		{text("2"), Boolean.Type(), "!Boolean value '2' is not recognized"},
		{text("äöü"), TextType(3), "äöü"},
		{NewInt(1234), TextType(3), "!String '1234' is too long and would be truncated"},
		{text("0aFF"), Binary.Type(), "0AFF"},
		{text("0aF"), Binary.Type(), "!not a legal hex-encoded value"},
		{text("0aFF"), Type{Kind: Binary, Length: 1}, "!too long"},
		{text("03-April-2024"), Date.Type(), "2024-04-03"},
		{text("12/17/1980"), Date.Type(), "1980-12-17"},
		{text("2024-2-29T23:59:59-08:00"), Date.Type(), "2024-02-29"},
		{text("2023-02-29"), Date.Type(), "!Date '2023-02-29' is not recognized"},
		{text("2019/01/02"), Date.Type(), "!not recognized"},
		{text("12:01 AM"), Time.Type(), "00:01:00"},
		{text("24:00"), Time.Type(), "!Time '24:00' is not recognized"},
		{text("2024-01-01T10:00:00Z"), ltz, "2024-01-01 02:00:00.000 -0800"},
		{text("2024-01-01T10:00:00Z"), tz, "2024-01-01 10:00:00.000 Z"},
		{text("2024-01-01 10:00 +02"), ntz, "2024-01-01 10:00:00.000"},
		{text("2024-03-10 02:30"), ltz, "2024-03-10 03:30:00.000 -0700"},
		{text("2024-11-03 01:30"), ltz, "2024-11-03 01:30:00.000 -0700"},
		{text("2024-11-03 02:30"), ltz, "2024-11-03 02:30:00.000 -0800"},
		{text("Thu, 21 Dec 2000 04:01:07 PM +0200"), tz, "2000-12-21 16:01:07.000 +0200"},
		{text("31536000000"), ntz, "1971-01-01 00:00:00.000"},
		{text("1969-12-31 23:59:59.999"), Type{Kind: TimestampNTZ, Scale: 1}, "1969-12-31 23:59:59.900"},
		{number("-0.5"), ntz, "1969-12-31 23:59:59.500"},
		{zoned, ntz, "2024-07-01 01:02:03.456"},
		{zoned, ltz, "2024-06-30 12:32:03.456 -0700"},
		{zoned, Date.Type(), "2024-07-01"},
		{NewInt(1), Date.Type(), "!cannot cast NUMBER(1,0) to DATE"},
		{text("1"), Variant.Type(), `"1"`},
		{variant(`"12.5"`), NumberType(3, 0), "13"},
		{variant(`"a"`), NumberType(3, 0), `!100071 (22000): Failed to cast variant value "a" to FIXED`},
		{variant(`null`), Text.Type(), "NULL"},
		{variant(`{"b": 1, "a": "x"}`), Text.Type(), `{"a":"x","b":1}`},
		{variant(`1`), Array.Type(), "[1]"},
		{variant(`[1]`), Object.Type(), "!Failed to cast variant value [1] to OBJECT"},
		{Wrap(zoned), Date.Type(), "!Failed to cast variant value"},
	} {
		got, err := Cast(c.from, c.to, &s)
		check(t, c.want, got, err, &s, c.from)

		column, err := CastVector(VectorOf(c.from.Type(), Value{}, c.from), c.to, &s)
		if err == nil {
			assert.Equal(t, []Value{{}, got}, []Value{column.Get(0), column.Get(1)})
		} else if check(t, c.want, Value{}, err, &s, c.from); CanCast(c.from.kind, c.to.Kind) {
			assert.Equal(t, 2, fault.From(err).Row)
		}
	}
}

func TestCastVectorAvoidsWork(t *testing.T) {
	names := VectorOf(Text.Type(), NewText("ab"), NewText("éé"))
	assert.Same(t, &names.data[0], &must(CastVector(names, TextType(2), nil)).data[0])
	_, err := CastVector(names, TextType(1), nil)
	assert.ErrorContains(t, err, "row 1")

	constant := must(CastVector(Constant(Text.Type(), NewText("7"), 1000), NumberType(3, 1), nil))
	assert.True(t, constant.IsConstant())
	assert.Equal(t, "7.0", constant.Get(999).String())
}

func TestFormatModels(t *testing.T) {
	v := must(ParseTime("2005-03-07 16:04:09.123456789 -03:30", TimestampTZ, "", nil))
	for format, want := range map[string]string{
		`dy, dd mon yy "at" hh12:mi am`:    "Mon, 07 Mar 05 at 04:04 PM",
		`MMMM D, YYYY H12P`:                "March 7, 2005 4P",
		`YYYYMMDD"T"HH24MISS.FF6 TZH:TZM`:  "20050307T160409.123456 -03:30",
		`YYYY-MM-DDTHH24:MI:SS.FF9 TZHTZM`: "2005-03-07T16:04:09.123456789 -0330",
	} {
		assert.Equal(t, want, string(AppendTime(nil, v, format, nil)))
		assert.Equal(t, want, string(AppendTime(nil, must(ParseTime(want, TimestampTZ, format, nil)), format, nil)))
	}
	assert.Equal(t, "2069-01-02", must(ParseTime("2/1/69", Date, "DD/MM/YY", nil)).String())
	assert.Equal(t, "1970-01-02", must(ParseTime("2/1/70", Date, "DD/MM/YY", nil)).String())
	_, err := ParseTime("2024-01-02", Date, "DD/MM/YYYY", nil)
	assert.ErrorContains(t, err, "Can't parse '2024-01-02' as date with format 'DD/MM/YYYY'")
}

func TestAppendTextAllocatesNothing(t *testing.T) {
	now := time.Date(2024, 1, 2, 3, 4, 5, 6, time.FixedZone("", 19800))
	buffer := make([]byte, 0, 256)
	for _, v := range []Value{
		number("-1234567890123456789012345678.9"), NewFloat(1.5), NewBinary("ab"), NewDate(now), NewTime(now),
		NewTimestamp(TimestampTZ, now), NewTimestamp(TimestampLTZ, now), variant(`{"a":[1,2.5,"x"]}`),
	} {
		assert.Zero(t, testing.AllocsPerRun(10, func() { AppendText(buffer, v, nil) }), v)
	}
}

func TestTypes(t *testing.T) {
	for _, bad := range []Type{NumberType(39, 0), NumberType(3, 4), NumberType(38, 38), TextType(0), {Kind: Time, Scale: 10}, {Kind: 99}} {
		assert.ErrorIs(t, bad.Check(), fault.ErrInvalid)
	}
	for k := range Array + 1 {
		assert.NoError(t, k.Type().Check())
	}
	assert.Equal(t, NumberType(3, 2), number("0.05").Type())
	assert.Equal(t, NumberType(4, 1), number("-123.4").Type())
}

func TestLetters(t *testing.T) {
	assert.Equal(t, "STRASSE FI É", Upper("straße ﬁ é"))
	assert.Equal(t, "@AZ[`AZ{", Upper("@AZ[`az{"))
	assert.Equal(t, "οδος", Lower("ΟΔΟΣ"))
	assert.Equal(t, "x:ÄB", string(AppendUpper([]byte("x:"), "äb")))
	assert.Equal(t, "\ta b\n", Trim("  \ta b\n "))
}

func TestFromGo(t *testing.T) {
	type status string
	type loop *loop
	var self loop
	self = &self
	seven := 7
	noon := time.Date(2024, 5, 6, 12, 0, 0, 0, time.FixedZone("", 3600))
	for i, c := range []struct {
		from any
		to   Type
		want string
	}{
		{&seven, NumberType(3, 1), "7.0"},
		{(*int)(nil), Date.Type(), "NULL"},
		{uint64(math.MaxUint64), Number.Type(), "18446744073709551615"},
		{1.005, NumberType(5, 2), "1.01"},
		{float32(0.1), Float.Type(), "0.1"},
		{"12.5", NumberType(3, 1), "12.5"},
		{status("new"), Text.Type(), "new"},
		{[2]byte{1, 2}, Binary.Type(), "0102"},
		{noon, TimestampNTZ.Type(), "2024-05-06 12:00:00.000"},
		{noon, Date.Type(), "2024-05-06"},
		{sql.NullInt64{Int64: 3, Valid: true}, Float.Type(), "3"},
		{(*sql.NullInt64)(nil), Float.Type(), "NULL"},
		{json.RawMessage(`[1, 2]`), Array.Type(), "[1,2]"},
		{map[string]any{"b": nil, "a": []int{1}}, Object.Type(), `{"a":[1],"b":null}`},
		{struct {
			Name string `json:"name"`
		}{"<x>"}, Variant.Type(), `{"name":"<x>"}`},
		{true, Number.Type(), "!a Go bool cannot be stored as NUMBER(38,0)"},
		{1, Date.Type(), "!a Go int"},
		{1, Text.Type(), "!a Go int"},
		{[]int{1}, Object.Type(), "!a Go []int"},
		{make(chan int), Variant.Type(), "!a Go chan int"},
		{"\xff", Text.Type(), "!Invalid UTF8"},
		{self, Variant.Type(), "!refers to itself"},
	} {
		got, err := FromGo(c.from, c.to, nil)
		check(t, c.want, got, err, nil, i)
		if err == nil {
			back, err := FromGo(got.Go(nil), c.to, nil)
			require.NoError(t, err)
			assert.Equal(t, got, back)
		}
	}
}
