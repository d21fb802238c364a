package value

import (
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
)

// What AUTO detects, beyond the ISO timestamps that reading.iso takes.
var (
	autoTimestamps = []string{
		"DD-MON-YYYY", "MM/DD/YYYY", "MM/DD/YYYY HH24:MI:SS",
		"DY, DD MON YYYY HH24:MI:SS TZHTZM", "DY, DD MON YYYY HH24:MI:SS.FF TZHTZM",
		"DY, DD MON YYYY HH12:MI:SS AM TZHTZM", "DY, DD MON YYYY HH12:MI:SS.FF AM TZHTZM",
		"DY, DD MON YYYY HH24:MI:SS", "DY, DD MON YYYY HH24:MI:SS.FF",
		"DY, DD MON YYYY HH12:MI:SS AM", "DY, DD MON YYYY HH12:MI:SS.FF AM",
		"DY MON DD HH24:MI:SS TZHTZM YYYY",
	}
	autoTimes = []string{
		"HH24:MI:SS", "HH24:MI:SS.FF", "HH24:MI", "HH24:MI:SS.FFTZH:TZM", "HH24:MI:SSTZH:TZM",
		"HH12:MI:SS.FF AM", "HH12:MI:SS AM", "HH12:MI AM",
	}
)

// ParseTime reads text as a date, time or timestamp of kind k. The format is a
// format model, AUTO, or empty for the session's input format.
func ParseTime(text string, k Kind, format string, s *Settings) (Value, error) {
	if format == "" {
		format = s.InputFormat(k)
	}
	trimmed := strings.TrimSpace(text)
	if !isAuto(format) {
		if r := newReading(trimmed); r.follow(format, s) {
			return r.value(k, s), nil
		}
		text = clip(text)
		switch k {
		case Date:
			return Value{}, fault.DateFormatMismatch.Errorf("Can't parse '%s' as date with format '%s'", text, format)
		case Time:
			return Value{}, fault.Value("Can't parse '%s' as time with format '%s'", text, format)
		}
		return Value{}, fault.TimestampFormatMismatch.Errorf("Can't parse '%s' as timestamp with format '%s'", text, format)
	}
	if v, ok := detectTime(trimmed, k, s); ok {
		return v, nil
	}
	text = clip(text)
	switch k {
	case Date:
		return Value{}, fault.InvalidDate.Errorf("Date '%s' is not recognized", text)
	case Time:
		return Value{}, fault.InvalidTime.Errorf("Time '%s' is not recognized", text)
	}
	return Value{}, fault.InvalidTimestamp.Errorf("Timestamp '%s' is not recognized", text)
}

func detectTime(text string, k Kind, s *Settings) (Value, bool) {
	formats := autoTimestamps
	if k == Time {
		formats = autoTimes
	} else if r := newReading(text); r.iso() {
		return r.value(k, s), true
	}
	for _, format := range formats {
		if r := newReading(text); r.follow(format, s) {
			return r.value(k, s), true
		}
	}
	// An integer counts from 1970 in the largest unit that keeps it within a thousand years.
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return Value{}, false
	}
	scale := 0
	for limit := int64(31536000000); scale < 9 && n >= limit; limit *= 1000 {
		scale += 3
	}
	v, err := FromEpoch(NewScaled(n, scale), k, s)
	return v, err == nil
}

// FromEpoch returns the date, time or timestamp that is a NUMBER of seconds after the start of 1970 in UTC.
func FromEpoch(seconds Value, k Kind, s *Settings) (Value, error) {
	const limit = 9e12 // a timestamp's microseconds must fit 64 bits
	if f := seconds.ToFloat(); f < -limit || f > limit {
		return Value{}, fault.InvalidTimestamp.Errorf("Timestamp '%s' is not recognized", seconds)
	}
	whole, _ := Rescale(seconds, 0) // both results are small
	rest, _ := Sub(seconds, whole, MaxTimeScale)
	t := time.Unix(whole.lo, rest.lo).UTC()
	if k == TimestampTZ {
		t = t.In(s.Zone())
	}
	return fromTime(t, k), nil
}

// fromTime returns what t shows in its own location as a date, time or timestamp.
func fromTime(t time.Time, k Kind) Value {
	switch k {
	case Date:
		return NewDate(t)
	case Time:
		return NewTime(t)
	}
	return NewTimestamp(k, t)
}

// A reading is the fields found so far in a date or time, and the text that is left.
type reading struct {
	text, rest                 string
	year, month, day           int
	hour, minute, second, nano int
	offset                     int // in minutes
	zoned, am, pm              bool
}

func newReading(text string) reading {
	return reading{text: text, rest: text, year: 1970, month: 1, day: 1}
}

func (r *reading) skip(c byte) bool {
	if r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *reading) skipBlanks() (found bool) {
	for r.skip(' ') || r.skip('\t') {
		found = true
	}
	return found
}

// betweenDigits reports whether nothing separates the last field read from the next.
func (r *reading) betweenDigits() bool {
	at := len(r.text) - len(r.rest)
	return at > 0 && r.rest != "" && isDigit(r.text[at-1]) && isDigit(r.rest[0])
}

// number reads from one to the given number of digits.
func (r *reading) number(into *int, digits int) bool {
	n, i := 0, 0
	for ; i < digits && i < len(r.rest) && isDigit(r.rest[i]); i++ {
		n = 10*n + int(r.rest[i]-'0')
	}
	*into = n
	r.rest = r.rest[i:]
	return i > 0
}

func (r *reading) fraction() bool {
	before := len(r.rest)
	ok := r.number(&r.nano, 9)
	r.nano *= int(pow10[9-before+len(r.rest)])
	_, r.rest = cutDigits(r.rest)
	return ok
}

// zone reads Z, or an offset in hours with or without minutes.
func (r *reading) zone() bool {
	r.skipBlanks()
	if r.betweenDigits() {
		return false
	}
	r.zoned = true
	if r.skip('Z') || r.skip('z') {
		return true
	}
	var negative bool
	var hours, minutes int
	negative, r.rest = cutSign(r.rest)
	if !r.number(&hours, 2) {
		return false
	}
	if colon := r.skip(':'); !r.number(&minutes, 2) && colon {
		return false
	}
	r.offset = 60*hours + minutes
	if negative {
		r.offset = -r.offset
	}
	return hours < 24 && minutes < 60
}

// name reads a name, in full or by its first three letters.
func (r *reading) name(full string) bool {
	for _, name := range [...]string{full, full[:min(3, len(full))]} {
		if hasPrefixFold(r.rest, name) {
			r.rest = r.rest[len(name):]
			return true
		}
	}
	return false
}

// iso reads YYYY-MM-DD, and as much of a time and an offset as follows.
func (r *reading) iso() bool {
	ok := r.number(&r.year, 4) && r.skip('-') && r.number(&r.month, 2) && r.skip('-') && r.number(&r.day, 2)
	if !ok || r.rest == "" {
		return ok && r.complete()
	}
	ok = (r.skip('T') || r.skipBlanks()) && r.number(&r.hour, 2)
	if ok && r.skip(':') {
		ok = r.number(&r.minute, 2)
		if ok && r.skip(':') {
			ok = r.number(&r.second, 2)
			if ok && r.skip('.') {
				r.fraction()
			}
		}
		if ok && r.rest != "" {
			ok = r.zone()
		}
	}
	return ok && r.complete()
}

// follow reads the whole text as the format model says.
func (r *reading) follow(format string, s *Settings) bool {
	for format != "" {
		var e element
		e, format = cutElement(format)
		if e.field == zoneHour {
			format, _ = cutZoneMinute(format)
		}
		if !r.element(e, s) {
			return false
		}
	}
	if r.am || r.pm {
		if r.hour > 12 {
			return r.pm && r.complete()
		}
		r.hour %= 12
		if r.pm {
			r.hour += 12
		}
	}
	return r.complete()
}

func (r *reading) element(e element, s *Settings) bool {
	if e.field != literal || !strings.HasPrefix(e.text, " ") {
		r.skipBlanks()
	}
	switch e.field {
	case fullYear:
		return r.number(&r.year, 4)
	case shortYear:
		ok := r.number(&r.year, 2)
		start := s.OrDefault().TwoDigitCenturyStart
		r.year = start + (r.year-start%100+100)%100
		return ok
	case monthNumber:
		return r.number(&r.month, 2)
	case monthName, monthShortName:
		r.month = 1
		for ; r.month <= 12; r.month++ {
			if r.name(time.Month(r.month).String()) {
				return true
			}
		}
		return false
	case dayOfMonth:
		return r.number(&r.day, 2)
	case dayName:
		for day := range time.Weekday(7) {
			if r.name(day.String()) {
				return true
			}
		}
		return false
	case hour24:
		return r.number(&r.hour, 2)
	case hour12:
		return r.number(&r.hour, 2) && r.hour <= 12
	case meridiem:
		r.am = r.name("AM"[:e.digits])
		r.pm = !r.am && r.name("PM"[:e.digits])
		return r.am || r.pm
	case minute:
		return r.number(&r.minute, 2)
	case second:
		return r.number(&r.second, 2)
	case fraction:
		return r.fraction() || e.digits == 0
	case zoneHour:
		return r.zone()
	case zoneMinute:
		return false // it means nothing without TZH
	}
	if e.text == " " {
		return r.skipBlanks() || !r.betweenDigits()
	}
	ok := hasPrefixFold(r.rest, e.text)
	if ok {
		r.rest = r.rest[len(e.text):]
	}
	return ok
}

// complete reports whether all the text is read and names a real moment.
func (r *reading) complete() bool {
	return r.rest == "" && r.month >= 1 && r.month <= 12 && r.hour < 24 && r.minute < 60 && r.second < 60 &&
		r.day >= 1 && (r.day <= 28 || r.in(time.UTC).Day() == r.day)
}

func (r *reading) in(location *time.Location) time.Time {
	return time.Date(r.year, time.Month(r.month), r.day, r.hour, r.minute, r.second, r.nano, location)
}

func (r *reading) value(k Kind, s *Settings) Value {
	switch {
	case k != TimestampLTZ && k != TimestampTZ:
		return fromTime(r.in(time.UTC), k)
	case !r.zoned:
		return NewTimestamp(k, InZone(r.in(time.UTC), s.Zone()))
	}
	v := NewTimestamp(k, r.in(time.UTC).Add(-time.Duration(r.offset)*time.Minute))
	if k == TimestampTZ {
		v.hi |= int64(uint16(r.offset))
	}
	return v
}
