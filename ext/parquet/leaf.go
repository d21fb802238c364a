package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	schema "github.com/parquet-go/parquet-go/format"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// A leaf is a column of plain values, and how they are to be read.
type leaf struct {
	codec.Options
	physical  parquet.Kind
	logical   schema.LogicalType
	converted bool // it also has the older kind of annotation
	to        value.Type
}

func newLeaf(c *parquet.Column, element schema.SchemaElement, o codec.Options) (leaf, error) {
	l := leaf{Options: o, physical: c.Type().Kind(), logical: element.LogicalType.V, converted: element.ConvertedType.Valid}
	if known := c.Type().LogicalType(); known != nil && !element.LogicalType.Valid {
		l.logical = *known // what the library makes of the older annotation
	}
	l.to = l.typeOf()
	switch {
	case l.converted && element.ConvertedType.V == deprecated.Interval:
		return l, fault.Unsupported("the Parquet type INTERVAL, of column %s", c.Name())
	case l.logical.Bson != nil, l.logical.Geometry != nil, l.logical.Geography != nil, l.to.Check() != nil:
		return l, fault.Unsupported("the Parquet type %s, of column %s", &l.logical, c.Name())
	}
	return l, nil
}

func (l leaf) typeOf() value.Type {
	switch t, k := l.logical, l.physical; {
	case t.Decimal != nil:
		return value.NumberType(int(t.Decimal.Precision), int(t.Decimal.Scale))
	case t.Date != nil:
		return value.Date.Type()
	case t.Time != nil || t.Timestamp != nil || k == parquet.Int96:
		return l.timeKind().Type()
	case t.Json != nil:
		return value.Variant.Type()
	case k == parquet.Boolean:
		return value.Boolean.Type()
	case k == parquet.Int32 || k == parquet.Int64:
		return value.Number.Type()
	case k == parquet.Float || k == parquet.Double || t.Float16 != nil:
		return value.Float.Type()
	case t.UTF8 != nil || t.Enum != nil || t.UUID != nil || l.BinaryAsText:
		return value.Text.Type()
	}
	return value.Binary.Type()
}

// timeKind follows the tables on Snowflake's page about COPY INTO. Without logical types, some times are plain numbers.
func (l leaf) timeKind() value.Kind {
	clock, stamp := l.logical.Time, l.logical.Timestamp
	if l.Scanner == codec.DefaultScanner {
		switch {
		case clock != nil && clock.Unit.Nanos == nil && l.converted:
			return value.Time
		case l.physical == parquet.Int96, stamp != nil && stamp.Unit.Nanos == nil && stamp.IsAdjustedToUTC:
			return value.TimestampNTZ
		case stamp != nil && stamp.Unit.Nanos == nil && l.converted:
			return value.TimestampLTZ
		}
		return value.Number
	}
	switch {
	case clock != nil:
		return value.Time
	case l.Scanner == codec.FixtureScanner:
		return value.TimestampNTZ
	case stamp != nil && stamp.IsAdjustedToUTC, stamp == nil && l.Scanner == codec.VectorizedScanner:
		return value.TimestampLTZ
	}
	return value.TimestampNTZ
}

// instant returns the time that is n units after the start of 1970.
func instant(n int64, unit schema.TimeUnit) time.Time {
	switch {
	case unit.Millis != nil:
		return time.UnixMilli(n).UTC()
	case unit.Micros != nil:
		return time.UnixMicro(n).UTC()
	}
	return time.Unix(0, n).UTC()
}

const (
	secondsPerDay = 24 * 60 * 60
	julianEpoch   = 2440588 // the Julian day of 1970-01-01
	maxYear       = 200_000
)

func (l leaf) read(v parquet.Value) (value.Value, error) {
	n := v.Int64()
	if l.physical == parquet.Int32 {
		n = int64(v.Int32())
	}
	switch k := l.to.Kind; {
	case k == value.Number:
		return l.number(v, n)
	case k == value.Date:
		return value.NewDate(time.Unix(n*secondsPerDay, 0).UTC()), nil
	case k == value.Time:
		return value.NewTime(instant(n, l.logical.Time.Unit)), nil
	case k.IsTimestamp():
		return l.timestamp(v, n)
	case k == value.Boolean:
		return value.NewBool(v.Boolean()), nil
	case l.logical.Float16 != nil:
		return value.NewFloat(halfFloat(binary.LittleEndian.Uint16(v.ByteArray()))), nil
	case l.physical == parquet.Float:
		return value.NewFloat(float64(v.Float())), nil
	case k == value.Float:
		return value.NewFloat(v.Double()), nil
	case k == value.Variant:
		return value.ParseJSON(string(v.ByteArray()), value.JSONOptions{AllowDuplicates: true})
	case l.logical.UUID != nil:
		b := v.ByteArray()
		return value.NewText(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])), nil
	case k == value.Binary:
		return value.NewBinary(string(v.ByteArray())), nil
	}
	text, valid := l.Text(v.ByteArray())
	if !valid {
		return text, fmt.Errorf("invalid UTF8 in %.40q; if the column is binary, set BINARY_AS_TEXT = FALSE", v.ByteArray())
	}
	return text, nil
}

// number reads a whole number or a decimal. n is v as a signed word.
func (l leaf) number(v parquet.Value, n int64) (value.Value, error) {
	unsigned := l.logical.Integer != nil && !l.logical.Integer.IsSigned
	switch {
	case l.physical == parquet.Int32 && unsigned:
		return value.NewInt(int64(v.Uint32())), nil
	case unsigned:
		return value.FromBig(new(big.Int).SetUint64(v.Uint64()), 0)
	case l.physical == parquet.Int32 || l.physical == parquet.Int64:
		return value.NewScaled(n, l.to.Scale), nil
	}
	return codec.Decimal(v.ByteArray(), l.to.Scale)
}

func (l leaf) timestamp(v parquet.Value, n int64) (value.Value, error) {
	var t time.Time
	if l.physical == parquet.Int96 {
		words := v.Int96() // the nanoseconds of the day, then the Julian day
		t = time.Unix((int64(words[2])-julianEpoch)*secondsPerDay, int64(words[1])<<32|int64(words[0])).UTC()
	} else {
		t = instant(n, l.logical.Timestamp.Unit)
	}
	if t.Year() < -maxYear || t.Year() > maxYear {
		return value.Value{}, fault.Unsupported("a Parquet %s timestamp beyond the year %d", l.physical, maxYear)
	}
	return value.NewTimestamp(l.to.Kind, t), nil
}

// halfFloat widens an IEEE 754 number of 16 bits: a sign, five of exponent and ten of fraction.
func halfFloat(bits uint16) float64 {
	exponent := int(bits >> 10 & 31)
	fraction := float64(bits & 1023)
	var f float64
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent < 31:
		f = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		f = math.Inf(1)
	default:
		return math.NaN()
	}
	if bits>>15 == 1 {
		return -f
	}
	return f
}
