package value

import (
	"strconv"
	"strings"
	"time"
)

// An element is one step of a date and time format model.
type element struct {
	field  field
	digits int    // how many digits are printed, at least
	text   string // as the model spells it; of a literal, without its quotes
}

type field uint8

const (
	literal field = iota
	fullYear
	shortYear
	monthNumber
	monthShortName
	monthName
	dayOfMonth
	dayName
	hour24
	hour12
	meridiem
	minute
	second
	fraction
	zoneHour
	zoneMinute
)

// elements lists the format elements by first letter, longest first.
var elements = ['Z' + 1][]element{
	'A': {{meridiem, 2, "AM"}},
	'D': {{dayOfMonth, 2, "DD"}, {dayName, 0, "DY"}, {dayOfMonth, 1, "D"}},
	'F': {{fraction, 9, "FF"}},
	'H': {{hour24, 2, "HH24"}, {hour12, 2, "HH12"}, {hour24, 1, "H24"}, {hour12, 1, "H12"}, {hour24, 2, "HH"}, {hour24, 1, "H"}},
	'M': {{monthName, 0, "MMMM"}, {monthShortName, 0, "MON"}, {monthNumber, 2, "MM"}, {minute, 2, "MI"}, {monthNumber, 1, "MO"}, {minute, 1, "ME"}},
	'P': {{meridiem, 2, "PM"}, {meridiem, 1, "P"}},
	'S': {{second, 2, "SS"}, {second, 1, "S"}},
	'T': {{zoneHour, 2, "TZH"}, {zoneMinute, 2, "TZM"}},
	'U': {{fullYear, 4, "UUUU"}},
	'Y': {{fullYear, 4, "YYYY"}, {shortYear, 2, "YY"}, {shortYear, 1, "Y"}},
}

func isAuto(format string) bool { return format == "" || strings.EqualFold(format, "AUTO") }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && (s[:len(prefix)] == prefix || strings.EqualFold(s[:len(prefix)], prefix))
}

// cutElement takes the first element off a format that is not empty.
func cutElement(format string) (e element, rest string) {
	if format[0] == '"' {
		e.text, rest, _ = strings.Cut(format[1:], `"`)
		return e, rest
	}
	if letter := format[0] &^ 0x20; letter <= 'Z' {
		for _, e := range elements[letter] {
			if hasPrefixFold(format, e.text) {
				rest = format[len(e.text):]
				if e.field == fraction && rest != "" && isDigit(rest[0]) {
					e.digits = int(rest[0] - '0')
					rest = rest[1:]
				}
				return e, rest
			}
		}
	}
	return element{text: format[:1]}, format[1:]
}

// cutZoneMinute takes off the TZM or :TZM that completes a TZH.
func cutZoneMinute(format string) (rest string, found bool) {
	rest = strings.TrimPrefix(format, ":")
	if hasPrefixFold(rest, "TZM") {
		return rest[3:], true
	}
	return format, false
}

// wall returns the clock that v shows, labelled UTC, and its offset in seconds.
func (v Value) wall(local *time.Location) (clock time.Time, offset int) {
	switch v.kind {
	case TimestampLTZ:
		_, offset = v.Time(local).Zone()
	case TimestampTZ:
		offset = int(int16(v.hi)) * 60
	default:
		return v.Time(local), 0
	}
	v.kind = TimestampNTZ
	return v.Time(local).Add(time.Duration(offset) * time.Second), offset
}

// AppendTime appends a date, time or timestamp in the given format model.
func AppendTime(dst []byte, v Value, format string, s *Settings) []byte {
	if isAuto(format) {
		format = s.OutputFormat(v.kind)
	}
	t, offset := v.wall(s.Zone())
	year, month, day := t.Date()
	h, m, sec := t.Clock()
	numbers := [...]int{
		fullYear: year, shortYear: (year%100 + 100) % 100, monthNumber: int(month), dayOfMonth: day,
		hour24: h, hour12: (h+11)%12 + 1, minute: m, second: sec, zoneMinute: max(offset, -offset) / 60 % 60,
	}
	for format != "" {
		var e element
		e, format = cutElement(format)
		switch e.field {
		case literal:
			dst = append(dst, e.text...)
		case monthName:
			dst = append(dst, month.String()...)
		case monthShortName:
			dst = append(dst, month.String()[:3]...)
		case dayName:
			dst = append(dst, t.Weekday().String()[:3]...)
		case meridiem:
			dst = append(dst, [...]string{"AM", "PM"}[h/12][:e.digits]...)
		case fraction:
			dst = appendPadded(dst, t.Nanosecond(), 9)
			dst = dst[:len(dst)-9+e.digits]
		case zoneHour:
			switch {
			case offset == 0:
				dst = append(dst, 'Z')
				format, _ = cutZoneMinute(format)
			case offset < 0:
				dst = appendPadded(append(dst, '-'), -offset/3600, 2)
			default:
				dst = appendPadded(append(dst, '+'), offset/3600, 2)
			}
		default:
			dst = appendPadded(dst, numbers[e.field], e.digits)
		}
	}
	return dst
}

func appendPadded(dst []byte, n, digits int) []byte {
	if n < 0 {
		dst = append(dst, '-')
		n = -n
	}
	for ; digits > 1 && int64(n) < pow10[digits-1]; digits-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10)
}
