package result

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// A Column is one column of a [Table] whose rows are made of values of type T.
type Column[T any] struct {
	Name string
	Type storage.Type
	Get  func(T) value.Value // NULL, or a value of Type
}

// As returns c under another name.
func (c Column[T]) As(name string) Column[T] {
	c.Name = name
	return c
}

// If returns c with NULL in the rows that fail test. c's own Get is not called for those.
func (c Column[T]) If(test func(T) bool) Column[T] {
	return Column[T]{c.Name, c.Type, func(row T) value.Value {
		if !test(row) {
			return value.Value{}
		}
		return c.Get(row)
	}}
}

// Text returns a column of text.
func Text[T any, S ~string](name string, get func(T) S) Column[T] {
	return Column[T]{name, storage.Text, func(row T) value.Value { return value.NewText(string(get(row))) }}
}

// TextOrNull is [Text] with NULL in the place of the empty string.
func TextOrNull[T any, S ~string](name string, get func(T) S) Column[T] {
	return Column[T]{name, storage.Text, func(row T) value.Value { return NullIfEmpty(string(get(row))) }}
}

// NullIfEmpty returns text as a value, which is NULL if it is empty.
func NullIfEmpty(text string) value.Value {
	if text == "" {
		return value.Value{}
	}
	return value.NewText(text)
}

// Fixed returns a column that has the same text in every row.
func Fixed[T any](name, text string) Column[T] {
	return Text(name, func(T) string { return text })
}

// Null returns a column that is NULL in every row.
func Null[T any](name string, t storage.Type) Column[T] {
	return Column[T]{name, t, func(T) value.Value { return value.Value{} }}
}

// Choice returns a column of text that is yes in the rows that pass test, and no in the rest.
func Choice[T any](name, yes, no string, test func(T) bool) Column[T] {
	return Text(name, func(row T) string {
		if test(row) {
			return yes
		}
		return no
	})
}

// Bool returns a BOOLEAN column.
func Bool[T any](name string, get func(T) bool) Column[T] {
	return Column[T]{name, storage.Boolean, func(row T) value.Value { return value.NewBool(get(row)) }}
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint32 | ~uint64
}

// Int returns a column of whole numbers.
func Int[T any, N integer](name string, get func(T) N) Column[T] {
	return Column[T]{name, storage.Int, func(row T) value.Value { return value.NewInt(int64(get(row))) }}
}

// IntOrNull is [Int] with NULL in the place of zero.
func IntOrNull[T any, N integer](name string, get func(T) N) Column[T] {
	return Int(name, get).If(func(row T) bool { return get(row) != 0 })
}

// Digits returns a column of whole numbers that Snowflake gives as text.
func Digits[T any, N integer](name string, get func(T) N) Column[T] {
	return Text(name, func(row T) string { return strconv.FormatInt(int64(get(row)), 10) })
}

// Time returns a TIMESTAMP_LTZ(3) column, with NULL in the place of the zero time.
func Time[T any](name string, get func(T) time.Time) Column[T] {
	return Column[T]{name, TimeType, func(row T) value.Value {
		t := get(row)
		if t.IsZero() {
			return value.Value{}
		}
		return value.NewTimestamp(value.TimestampLTZ, t.Truncate(time.Millisecond))
	}}
}

// TimeType is the type of the times in Snowflake's listings.
var TimeType = storage.Type{Kind: value.TimestampLTZ, Scale: 3}

// Converted returns a column of type t, made of Go values that always convert to it, such as strings in a slice to an ARRAY.
func Converted[T, V any](name string, t storage.Type, get func(T) V) Column[T] {
	return Column[T]{name, t, func(row T) value.Value {
		v, err := value.FromGo(get(row), t, nil)
		if err != nil {
			panic(err) // the column's type and its values are both ours
		}
		return v
	}}
}

// JSON spells maps, slices, strings and numbers, which cannot fail.
func JSON[V any](v V) string {
	text, _ := json.Marshal(v)
	return string(text)
}
