package value

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
)

// An intervalField is one of the fields that an interval is written with.
type intervalField struct {
	name      string
	size      int64  // in months, or in nanoseconds
	count     int64  // how many make one of the field before
	separator string // what stands between the field before and this one
}

const secondField = 5

var intervalFields = [...]intervalField{
	{"YEAR", 12, 0, ""},
	{"MONTH", 1, 12, "-"},
	{"DAY", 24 * 3600e9, 0, ""},
	{"HOUR", 3600e9, 24, " "},
	{"MINUTE", 60e9, 60, ":"},
	{"SECOND", 1e9, 60, ":"},
}

// A qualifier is the first and last field of an interval type, as in DAY TO SECOND.
type qualifier struct{ first, last uint8 }

// qualifiers lists them all, so that four bits can stand for one.
var qualifiers = [...]qualifier{
	{0, 1}, {0, 0}, {1, 1},
	{2, 5}, {2, 2}, {2, 3}, {2, 4}, {3, 3}, {3, 4}, {3, 5}, {4, 4}, {4, 5}, {5, 5},
}

const (
	maxIntervalPrecision = 9
	yearToMonth          = 0 // indexes of qualifiers
	dayToSecond          = 3
)

func (q qualifier) String() string {
	if q.first == q.last {
		return intervalFields[q.first].name
	}
	return intervalFields[q.first].name + " TO " + intervalFields[q.last].name
}

// IsInterval reports whether k is one of the two kinds of interval.
func IsInterval(k Kind) bool { return k >= YearMonth }

// IntervalType returns the type with a qualifier such as DAY TO SECOND, at the greatest precision and scale.
func IntervalType(name string) (Type, error) {
	i := slices.IndexFunc(qualifiers[:], func(q qualifier) bool { return q.String() == name })
	if i < 0 {
		return Type{}, fault.UnknownType.Errorf("Unsupported data type 'INTERVAL %s'.", name)
	}
	return intervalType(i), nil
}

func intervalType(index int) Type {
	t := Type{Kind: DayTime, qualifier: uint8(index), Precision: maxIntervalPrecision}
	if index < dayToSecond {
		t.Kind = YearMonth
	}
	if qualifiers[index].last == secondField {
		t.Scale = MaxTimeScale
	}
	return t
}

// CommonInterval returns a type that has the fields of two interval types of one kind.
func CommonInterval(a, b Type) Type {
	p, q := qualifiers[a.qualifier], qualifiers[b.qualifier]
	t := intervalType(slices.Index(qualifiers[:], qualifier{min(p.first, q.first), max(p.last, q.last)}))
	t.Scale = max(a.Scale, b.Scale)
	return t
}

func intervalTypeName(t Type) string {
	q := qualifiers[t.qualifier]
	first := intervalFields[q.first].name
	switch {
	case q.first == secondField:
		return fmt.Sprintf("INTERVAL SECOND(%d,%d)", t.Precision, t.Scale)
	case q.first == q.last:
		return fmt.Sprintf("INTERVAL %s(%d)", first, t.Precision)
	case q.last == secondField:
		return fmt.Sprintf("INTERVAL %s(%d) TO SECOND(%d)", first, t.Precision, t.Scale)
	}
	return fmt.Sprintf("INTERVAL %s(%d) TO %s", first, t.Precision, intervalFields[q.last].name)
}

// intervalStyle packs what printing an interval of type t needs into the scale of a Value.
func intervalStyle(t Type) uint8 { return t.qualifier<<4 | uint8(t.Scale) }

func (v Value) intervalType() Type {
	t := intervalType(int(v.scale >> 4))
	t.Scale = int(v.scale & 15)
	return t
}

// IntervalLength returns an interval as a whole NUMBER of months or nanoseconds.
func (v Value) IntervalLength() Value { return Value{kind: Number, lo: v.lo, hi: v.hi} }

// NewInterval returns so many months or nanoseconds as a value of type t, without what its fields are too coarse for.
func NewInterval(length Value, t Type) (Value, error) {
	q := qualifiers[t.qualifier]
	step := intervalFields[q.last].size / pow10[t.Scale]
	negative, m := length.magnitude()
	steps, _ := m.divMod(uint64(step))
	m = steps.mulAdd(uint64(step), 0)
	if leading, _ := m.divMod(uint64(intervalFields[q.first].size)); !leading.less(widePow10[t.Precision]) {
		return Value{}, fault.Value("Interval out of representable range: type %s", t)
	}
	v := fromMagnitude(negative, m, 0)
	v.kind = t.Kind
	v.scale = intervalStyle(t)
	return v, nil
}

// IntervalPart returns one field of an interval, such as HOUR, with the interval's sign.
// The first field of its type takes in all the larger ones.
func (v Value) IntervalPart(name string) (n int64, ok bool) {
	q := qualifiers[v.scale>>4]
	negative, m := v.magnitude()
	for _, field := range intervalFields[q.first : q.last+1] {
		whole, rest := m.divMod(uint64(field.size))
		if field.name == name {
			return fromMagnitude(negative, whole, 0).lo, true
		}
		m = wide{lo: rest}
	}
	return 0, false
}

func appendInterval(dst []byte, v Value) []byte {
	t := v.intervalType()
	q := qualifiers[t.qualifier]
	negative, m := v.magnitude()
	if negative {
		dst = append(dst, '-')
	} else {
		dst = append(dst, '+')
	}
	for i, field := range intervalFields[q.first : q.last+1] {
		whole, rest := m.divMod(uint64(field.size))
		if i == 0 {
			dst = strconv.AppendUint(dst, whole.lo, 10)
		} else {
			dst = appendPadded(append(dst, field.separator...), int(whole.lo), 2)
		}
		m = wide{lo: rest}
	}
	if t.Scale > 0 {
		dst = appendPadded(append(dst, '.'), int(int64(m.lo)/pow10[MaxTimeScale-t.Scale]), t.Scale)
	}
	return dst
}

// parseInterval reads text such as -1 02:03:04.5, which has exactly the fields of t.
func parseInterval(text string, t Type) (Value, error) {
	q := qualifiers[t.qualifier]
	malformed := func() (Value, error) {
		return Value{}, fault.Value("Interval '%s' is not recognized as %s", clip(text), t)
	}
	negative, rest := cutSign(strings.TrimSpace(text))
	rest = strings.TrimLeft(rest, " ")
	var total wide // in units of the field just read
	for i, field := range intervalFields[q.first : q.last+1] {
		if i > 0 && !strings.HasPrefix(rest, field.separator) {
			return malformed()
		}
		if i > 0 {
			rest = strings.TrimLeft(rest[1:], " ")
		}
		var digits string
		digits, rest = cutDigits(rest)
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || i > 0 && n >= field.count {
			return malformed()
		}
		total = total.mulAdd(uint64(field.count), uint64(n))
	}
	nanoseconds := 0
	if q.last == secondField && strings.HasPrefix(rest, ".") {
		r := newReading(rest[1:])
		r.fraction()
		nanoseconds, rest = r.nano, r.rest
	}
	if rest != "" {
		return malformed()
	}
	total = total.mulAdd(uint64(intervalFields[q.last].size), uint64(nanoseconds))
	return NewInterval(fromMagnitude(negative, total, 0), t)
}

// intervalUnit returns the size of t's only field. Only such a type converts to and from a NUMBER.
func intervalUnit(t, other Type) (Value, error) {
	q := qualifiers[t.qualifier]
	if q.first != q.last {
		return Value{}, fault.InvalidCast.Errorf("invalid type: only an interval of one field converts to or from %s, and not %s", other.Kind, t)
	}
	return NewInt(intervalFields[q.first].size), nil
}

func castToInterval(v Value, to Type) (Value, error) {
	switch v.kind {
	case Text:
		return parseInterval(v.bytes, to)
	case Number:
		unit, err := intervalUnit(to, v.Type())
		if err != nil {
			return Value{}, err
		}
		length, err := Mul(v, unit, 0)
		if err != nil {
			return Value{}, err
		}
		return NewInterval(length, to)
	}
	return NewInterval(v.IntervalLength(), to)
}

func intervalToNumber(v Value, to Type) (Value, error) {
	unit, err := intervalUnit(v.intervalType(), to)
	if err != nil {
		return Value{}, err
	}
	n, err := Div(v.IntervalLength(), unit, to.Scale)
	if err != nil {
		return Value{}, err
	}
	return castToNumber(n, to)
}
