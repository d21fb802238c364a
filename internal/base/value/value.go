package value

import (
	"math"
	"time"
)

// A Value is one SQL value. The zero Value is NULL, whatever the column's type.
//
//	NUMBER      hi*2^64 + lo, over 10^scale; lo is signed, so hi is 0 for any int64
//	FLOAT       lo holds the bits
//	BOOLEAN     lo is 0 or 1
//	DATE        lo is days since 1970
//	TIME        lo is nanoseconds since midnight
//	timestamps  lo is microseconds since 1970; hi is the further nanoseconds<<16,
//	            plus, for TIMESTAMP_TZ, the offset in minutes as 16 bits
//	intervals   months or nanoseconds, as a whole NUMBER; scale says which fields to print
//	the rest    bytes
type Value struct {
	kind   Kind
	scale  uint8
	lo, hi int64
	bytes  string
}

const secondsPerDay = 24 * 60 * 60

// NewInt returns a whole NUMBER.
func NewInt(n int64) Value { return Value{kind: Number, lo: n} }

// NewScaled returns the NUMBER n / 10^scale.
func NewScaled(n int64, scale int) Value { return Value{kind: Number, scale: uint8(scale), lo: n} }

// NewFloat returns a FLOAT.
func NewFloat(f float64) Value { return Value{kind: Float, lo: int64(math.Float64bits(f))} }

// NewBool returns a BOOLEAN.
func NewBool(b bool) Value {
	if b {
		return Value{kind: Boolean, lo: 1}
	}
	return Value{kind: Boolean}
}

// NewText returns a VARCHAR.
func NewText(s string) Value { return Value{kind: Text, bytes: s} }

// NewBinary returns a BINARY with the bytes of s.
func NewBinary(s string) Value { return Value{kind: Binary, bytes: s} }

// NewDate returns the DATE that t shows in its own location.
func NewDate(t time.Time) Value {
	y, m, d := t.Date()
	return Value{kind: Date, lo: time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay}
}

// NewTime returns the TIME that t shows in its own location.
func NewTime(t time.Time) Value {
	h, m, s := t.Clock()
	return Value{kind: Time, lo: int64((h*60+m)*60+s)*1e9 + int64(t.Nanosecond())}
}

// NewTimestamp returns a timestamp of kind k: t's wall clock for TIMESTAMP_NTZ,
// its instant for TIMESTAMP_LTZ, and its instant and offset for TIMESTAMP_TZ.
func NewTimestamp(k Kind, t time.Time) Value {
	v := Value{kind: k, lo: t.UnixMicro(), hi: int64(t.Nanosecond()%1000) << 16}
	switch _, offset := t.Zone(); k {
	case TimestampNTZ:
		v.lo += int64(offset) * 1e6
	case TimestampTZ:
		v.hi |= int64(uint16(offset / 60))
	}
	return v
}

// Kind returns v's kind, which is Null for NULL.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is SQL's NULL.
func (v Value) IsNull() bool { return v.kind == Null }

// Scale returns the digits after a NUMBER's point.
func (v Value) Scale() int { return int(v.scale) }

// Int returns the low word: the value of a whole NUMBER that fits 64 bits.
func (v Value) Int() int64 { return v.lo }

// Float returns the value of a FLOAT.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.lo)) }

// Bool reports whether v is the BOOLEAN TRUE.
func (v Value) Bool() bool { return v.kind == Boolean && v.lo != 0 }

// Text returns the bytes of a VARCHAR or BINARY.
func (v Value) Text() string { return v.bytes }

// Time returns a date, time or timestamp. A TIMESTAMP_LTZ is shown in local and
// a TIMESTAMP_TZ at its offset; the rest are wall clocks, labelled UTC.
func (v Value) Time(local *time.Location) time.Time {
	switch v.kind {
	case Date:
		return time.Unix(v.lo*secondsPerDay, 0).UTC()
	case Time:
		return time.Unix(0, v.lo).UTC()
	}
	t := time.UnixMicro(v.lo).Add(time.Duration(v.hi >> 16))
	switch v.kind {
	case TimestampLTZ:
		return t.In(local)
	case TimestampTZ:
		return t.In(time.FixedZone("", int(int16(v.hi))*60))
	}
	return t.UTC()
}
