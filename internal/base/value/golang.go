package value

import (
	"database/sql/driver"
	"encoding/json"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
)

// Go returns v as a plain Go value: nil, int64 for a whole NUMBER that fits and
// a decimal string for any other, float64, bool, string, []byte, time.Time, or
// json.RawMessage. An interval is a string. FromGo turns it back.
func (v Value) Go(s *Settings) any {
	switch v.kind {
	case Null:
		return nil
	case Number:
		if v.hi == 0 && v.scale == 0 {
			return v.lo
		}
		return v.String()
	case Float:
		return v.Float()
	case Boolean:
		return v.Bool()
	case Text:
		return strings.Clone(v.bytes) // so that it does not keep a whole column alive
	case YearMonth, DayTime:
		return v.String()
	case Binary:
		return []byte(v.bytes)
	case Variant, Object, Array:
		return json.RawMessage(jsonPrinter{settings: s, strict: true}.value(nil, v, 0))
	}
	return v.Time(s.Zone())
}

// FromGo converts a Go value to a type. A string converts as SQL text would, so
// it is a string in a VARIANT; JSON text is given as a json.RawMessage. Any other
// value must be of the type's own family: a bool is no NUMBER, nor an int a DATE.
func FromGo(x any, to Type, s *Settings) (Value, error) {
	v, err := fromGo(x, 0)
	if err != nil || v.kind == Null {
		return Value{}, err
	}
	var suits bool
	switch k := to.Kind; {
	case k == Object || k == Array:
		suits = v.Holds() == k || v.IsJSONNull()
	case v.kind == k || v.kind == Text || k == Variant:
		suits = true
	case v.kind == TimestampTZ:
		suits = k == Date || k == Time || k.IsTimestamp()
	case v.kind.IsNumeric():
		suits = k.IsNumeric()
	}
	if _, typed := x.(Value); !suits && !typed {
		return Value{}, fault.Value("a Go %T cannot be stored as %s", x, to)
	}
	if v.kind == Float && to.Kind == Number {
		// Whoever writes 1.005 in Go means those digits, not the float just below.
		if n, err := parseNumberAs(strconv.FormatFloat(v.Float(), 'e', -1, 64), to); err == nil {
			return n, nil
		}
	}
	return Cast(v, to, s)
}

// OfGo converts a Go value to the kind nearest to its own type. A time.Time is a
// TIMESTAMP_TZ; maps, slices and structs are VARIANTs, laid out as encoding/json does.
func OfGo(x any) (Value, error) { return fromGo(x, 0) }

func fromGo(x any, depth int) (Value, error) {
	switch x := x.(type) {
	case nil:
		return Value{}, nil
	case Value:
		return x, nil
	case int:
		return NewInt(int64(x)), nil
	case int64:
		return NewInt(x), nil
	case string:
		if !utf8.ValidString(x) {
			return Value{}, invalidUTF8(x)
		}
		return NewText(x), nil
	case time.Time:
		if year := x.Year(); year < -200_000 || year > 200_000 {
			return Value{}, fault.Value("the year %d is out of range", year)
		}
		if _, offset := x.Zone(); offset%60 != 0 {
			x = x.UTC() // a TIMESTAMP_TZ keeps whole minutes
		}
		return NewTimestamp(TimestampTZ, x), nil
	case json.RawMessage:
		return ParseJSON(own(x), JSONOptions{})
	case json.Number:
		if v, err := ParseNumber(string(x)); err == nil {
			return v, nil
		}
		return ParseFloat(string(x))
	case big.Int:
		return FromBig(&x, 0)
	}
	r := reflect.ValueOf(x)
	if k := r.Kind(); (k == reflect.Pointer || k == reflect.Slice || k == reflect.Map) && r.IsNil() {
		return Value{}, nil
	}
	if depth == MaxDepth {
		return Value{}, fault.Value("a Go %T refers to itself", x)
	}
	if valuer, ok := x.(driver.Valuer); ok {
		inner, err := valuer.Value()
		if err != nil {
			return Value{}, fault.Value("the value of a Go %T: %w", x, err)
		}
		return fromGo(inner, depth+1)
	}
	return fromReflected(r, depth+1)
}

var timeType = reflect.TypeFor[time.Time]()

func fromReflected(r reflect.Value, depth int) (Value, error) {
	switch k := r.Kind(); {
	case k == reflect.Pointer:
		return fromGo(r.Elem().Interface(), depth)
	case k == reflect.Bool:
		return NewBool(r.Bool()), nil
	case k == reflect.String:
		return fromGo(r.String(), depth)
	case r.CanInt():
		return NewInt(r.Int()), nil
	case r.CanUint():
		return fromMagnitude(false, wide{lo: r.Uint()}, 0), nil
	case k == reflect.Float32:
		return ParseFloat(strconv.FormatFloat(r.Float(), 'e', -1, 32))
	case k == reflect.Float64:
		return NewFloat(r.Float()), nil
	case (k == reflect.Slice || k == reflect.Array) && r.Type().Elem().Kind() == reflect.Uint8:
		bytes := make([]byte, r.Len())
		for i := range bytes {
			bytes[i] = byte(r.Index(i).Uint())
		}
		return NewBinary(own(bytes)), nil
	case k == reflect.Struct && r.CanConvert(timeType):
		return fromGo(r.Convert(timeType).Interface(), depth)
	}
	text, err := json.Marshal(r.Interface())
	if err != nil {
		return Value{}, fault.Value("a Go %s cannot be stored: %w", r.Type(), err)
	}
	return ParseJSON(own(text), JSONOptions{})
}
