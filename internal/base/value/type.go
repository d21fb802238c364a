// Package value holds Snowflake's data types: single values, column vectors,
// and the rules for comparing and converting them.
//
// Every value has one of two shapes. Text, binary and semi-structured values
// are strings of bytes. All others are a low word and a high word that is
// almost always zero, so a column of them is usually a plain []int64.
package value

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
)

// A Kind is a family of types.
type Kind uint8

// The kinds. Null is the kind of a bare NULL, which converts to any other.
const (
	Null Kind = iota
	Number
	Float
	Boolean
	Date
	Time
	TimestampNTZ
	TimestampLTZ
	TimestampTZ
	Text
	Binary
	Variant
	Object
	Array
	YearMonth // an INTERVAL of months
	DayTime   // an INTERVAL of nanoseconds
)

var kindNames = [...]string{
	"NULL", "NUMBER", "FLOAT", "BOOLEAN", "DATE", "TIME", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ",
	"VARCHAR", "BINARY", "VARIANT", "OBJECT", "ARRAY", "INTERVAL_YEAR_MONTH", "INTERVAL_DAY_TIME",
}

func (k Kind) String() string { return kindNames[k] }

// IsNumeric reports whether k is NUMBER or FLOAT.
func (k Kind) IsNumeric() bool { return k == Number || k == Float }

// IsTimestamp reports whether k is one of the three timestamps.
func (k Kind) IsTimestamp() bool { return k >= TimestampNTZ && k <= TimestampTZ }

// IsSemiStructured reports whether k is VARIANT, OBJECT or ARRAY.
func (k Kind) IsSemiStructured() bool { return k >= Variant && k <= Array }

// IsBytes reports whether values of k are strings of bytes, not words.
func (k Kind) IsBytes() bool { return k >= Text && k <= Array }

// Snowflake's limits, and the sizes that a declaration gets when it names none.
const (
	MaxPrecision        = 38
	MaxScale            = 37
	MaxTimeScale        = 9
	DefaultTextLength   = 16 << 20
	MaxTextLength       = 128 << 20
	DefaultBinaryLength = 8 << 20
	MaxBinaryLength     = 64 << 20
)

// A Type is a kind with its sizes.
type Type struct {
	Kind      Kind
	qualifier uint8      // INTERVAL: an index of qualifiers
	Precision int        // NUMBER: digits in all; INTERVAL: digits of the first field
	Scale     int        // NUMBER, TIME, timestamps and INTERVAL: digits after the point
	Length    int        // VARCHAR: characters; BINARY: bytes
	collation *Collation // VARCHAR
}

// Type returns the type that a bare declaration of k has.
func (k Kind) Type() Type {
	switch k {
	case Number:
		return NumberType(MaxPrecision, 0)
	case Text:
		return TextType(DefaultTextLength)
	case Binary:
		return Type{Kind: Binary, Length: DefaultBinaryLength}
	case Time, TimestampNTZ, TimestampLTZ, TimestampTZ:
		return Type{Kind: k, Scale: MaxTimeScale}
	case YearMonth:
		return intervalType(yearToMonth)
	case DayTime:
		return intervalType(dayToSecond)
	}
	return Type{Kind: k}
}

// NumberType returns NUMBER(precision, scale).
func NumberType(precision, scale int) Type {
	return Type{Kind: Number, Precision: precision, Scale: scale}
}

// TextType returns VARCHAR(length).
func TextType(length int) Type { return Type{Kind: Text, Length: length} }

// String spells the type as DESCRIBE TABLE does.
func (t Type) String() string {
	switch t.Kind {
	case Number:
		return fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale)
	case Text, Binary:
		if t.collation != nil {
			return fmt.Sprintf("%s(%d) COLLATE '%s'", t.Kind, t.Length, t.collation)
		}
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case YearMonth, DayTime:
		return intervalTypeName(t)
	case Time, TimestampNTZ, TimestampLTZ, TimestampTZ:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Scale)
	}
	return t.Kind.String()
}

// Alike reports whether equal values of t and u are stored as the same words
// or bytes, so that their vectors can be compared, hashed and mixed directly.
func (t Type) Alike(u Type) bool {
	return t.Kind == u.Kind && (t.Kind != Number || t.Scale == u.Scale)
}

// Check reports a size that Snowflake does not allow.
func (t Type) Check() error {
	within := func(what string, n, least, most int) error {
		if n < least || n > most {
			return fault.Invalid("Invalid %s: %d. Must be between %d and %d.", what, n, least, most)
		}
		return nil
	}
	switch t.Kind {
	case Number:
		return cmp.Or(
			within("number precision", t.Precision, 1, MaxPrecision),
			within("number scale", t.Scale, 0, min(t.Precision, MaxScale)))
	case Text:
		return within("character length", t.Length, 1, MaxTextLength)
	case Binary:
		return within("binary length", t.Length, 1, MaxBinaryLength)
	case Time, TimestampNTZ, TimestampLTZ, TimestampTZ:
		return within("timestamp scale", t.Scale, 0, MaxTimeScale)
	case YearMonth, DayTime:
		return cmp.Or(
			within("interval precision", t.Precision, 1, maxIntervalPrecision),
			within("interval scale", t.Scale, 0, intervalType(int(t.qualifier)).Scale))
	}
	return within("data type", int(t.Kind), int(Null), int(Array))
}

// Type returns the narrowest type that holds v.
func (v Value) Type() Type {
	switch v.kind {
	case Number:
		_, m := v.magnitude()
		return NumberType(min(max(m.digits(), v.Scale()+1), MaxPrecision), v.Scale())
	case Text:
		return TextType(max(utf8.RuneCountInString(v.bytes), 1))
	case Binary:
		return Type{Kind: Binary, Length: max(len(v.bytes), 1)}
	case YearMonth, DayTime:
		return v.intervalType()
	}
	return v.kind.Type()
}
