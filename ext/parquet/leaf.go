package parquet

import (
	"cmp"
	"fmt"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	schema "github.com/parquet-go/parquet-go/format"

	"github.com/firnlib/firn/internal/base/value"
)

func logical(t parquet.Type) *schema.LogicalType {
	return cmp.Or(t.LogicalType(), &noLogicalType)
}

var noLogicalType schema.LogicalType

func typeOf(t parquet.Type, binaryAsText bool) value.Type {
	switch l, k := logical(t), t.Kind(); {
	case l.Decimal != nil:
		return value.NumberType(int(l.Decimal.Precision), int(l.Decimal.Scale))
	case l.Date != nil:
		return value.Date.Type()
	case l.Time != nil:
		return value.Time.Type()
	case l.Timestamp != nil || k == parquet.Int96:
		return value.TimestampNTZ.Type()
	case l.Json != nil:
		return value.Variant.Type()
	case k == parquet.Boolean:
		return value.Boolean.Type()
	case k == parquet.Int32 || k == parquet.Int64:
		return value.Number.Type()
	case k == parquet.Float || k == parquet.Double:
		return value.Float.Type()
	case l.UTF8 != nil || l.Enum != nil || l.UUID != nil || binaryAsText:
		return value.Text.Type()
	}
	return value.Binary.Type()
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
)

func leaf(t parquet.Type, v parquet.Value, binaryAsText bool) (value.Value, error) {
	l, n := logical(t), v.Int64()
	if t.Kind() == parquet.Int32 {
		n = int64(v.Int32())
	}
	switch to := typeOf(t, binaryAsText); {
	case to.Kind == value.Number:
		return value.FromBig(integer(t, v, n), to.Scale)
	case to.Kind == value.Date:
		return value.NewDate(time.Unix(n*secondsPerDay, 0).UTC()), nil
	case to.Kind == value.Time:
		return value.NewTime(instant(n, l.Time.Unit)), nil
	case t.Kind() == parquet.Int96:
		words := v.Int96()
		return value.NewTimestamp(to.Kind, time.Unix((int64(words[2])-julianEpoch)*secondsPerDay, int64(words[1])<<32|int64(words[0])).UTC()), nil
	case to.Kind == value.TimestampNTZ:
		return value.NewTimestamp(to.Kind, instant(n, l.Timestamp.Unit)), nil
	case to.Kind == value.Boolean:
		return value.NewBool(v.Boolean()), nil
	case t.Kind() == parquet.Float:
		return value.NewFloat(float64(v.Float())), nil
	case to.Kind == value.Float:
		return value.NewFloat(v.Double()), nil
	case to.Kind == value.Variant:
		return value.ParseJSON(string(v.ByteArray()), value.JSONOptions{AllowDuplicates: true})
	case l.UUID != nil:
		b := v.ByteArray()
		return value.NewText(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])), nil
	case to.Kind == value.Binary:
		return value.NewBinary(string(v.ByteArray())), nil
	case !utf8.Valid(v.ByteArray()):
		return value.Value{}, fmt.Errorf("invalid UTF8 in %.40q; if the column is binary, set BINARY_AS_TEXT = FALSE", v.ByteArray())
	}
	return value.NewText(string(v.ByteArray())), nil
}

// integer returns a whole number or a decimal's digits. n is v as a signed word.
func integer(t parquet.Type, v parquet.Value, n int64) *big.Int {
	unsigned := logical(t).Integer != nil && !logical(t).Integer.IsSigned
	switch k := t.Kind(); {
	case k == parquet.Int32 && unsigned:
		return big.NewInt(int64(v.Uint32()))
	case unsigned:
		return new(big.Int).SetUint64(v.Uint64())
	case k == parquet.Int32 || k == parquet.Int64:
		return big.NewInt(n)
	}
	bytes := v.ByteArray() // big-endian two's complement
	digits := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && bytes[0] >= 0x80 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return digits
}
