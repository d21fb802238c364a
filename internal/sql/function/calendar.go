package function

import (
	"math/big"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// A part is a part of a date or time. Those up to nanosecond are also units of time.
type part uint8

const (
	year part = iota + 1
	quarter
	month
	week
	day
	hour
	minute
	second
	millisecond
	microsecond
	nanosecond
	dayOfWeek
	dayOfWeekISO
	dayOfYear
	weekISO
	yearOfWeek
	yearOfWeekISO
	epochSecond
	epochMillisecond
	epochMicrosecond
	epochNanosecond
	zoneHour
	zoneMinute
)

// isISO reports whether p is an ISO week or year, which a date can be cut to but not moved by.
func (p part) isISO() bool { return p == weekISO || p == yearOfWeekISO }

var partsByName = func() map[string]part {
	parts := map[string]part{}
	for p, names := range [...]string{
		year:             "YEAR Y YY YYY YYYY YR YEARS YRS",
		quarter:          "QUARTER Q QTR QTRS QUARTERS",
		month:            "MONTH MM MON MONS MONTHS",
		week:             "WEEK W WK WEEKS WEEKOFYEAR WOY WY",
		day:              "DAY D DD DAYS DAYOFMONTH",
		hour:             "HOUR H HH HR HOURS HRS",
		minute:           "MINUTE M MI MIN MINUTES MINS",
		second:           "SECOND S SEC SECONDS SECS",
		millisecond:      "MILLISECOND MS MSEC MSECS MILLISECONDS",
		microsecond:      "MICROSECOND US USEC USECS MICROSECONDS",
		nanosecond:       "NANOSECOND NS NSEC NANOSEC NSECOND NANOSECONDS NANOSECS NSECONDS",
		dayOfWeek:        "DAYOFWEEK WEEKDAY DOW DW",
		dayOfWeekISO:     "DAYOFWEEKISO DAYOFWEEK_ISO WEEKDAY_ISO DOW_ISO DW_ISO",
		dayOfYear:        "DAYOFYEAR YEARDAY DOY DY",
		weekISO:          "WEEKISO WEEK_ISO WEEKOFYEARISO WEEKOFYEAR_ISO",
		yearOfWeek:       "YEAROFWEEK",
		yearOfWeekISO:    "YEAROFWEEKISO",
		epochSecond:      "EPOCH_SECOND EPOCH EPOCH_SECONDS",
		epochMillisecond: "EPOCH_MILLISECOND EPOCH_MILLISECONDS",
		epochMicrosecond: "EPOCH_MICROSECOND EPOCH_MICROSECONDS",
		epochNanosecond:  "EPOCH_NANOSECOND EPOCH_NANOSECONDS",
		zoneHour:         "TIMEZONE_HOUR TZH",
		zoneMinute:       "TIMEZONE_MINUTE TZM",
	} {
		for name := range strings.FieldsSeq(names) {
			parts[name] = part(p)
		}
	}
	return parts
}()

var (
	monthsIn    = [...]int{year: 12, quarter: 3, month: 1}
	durationsOf = [...]time.Duration{
		week: 7 * 24 * time.Hour, day: 24 * time.Hour, hour: time.Hour, minute: time.Minute, second: time.Second,
		millisecond: time.Millisecond, microsecond: time.Microsecond, nanosecond: time.Nanosecond,
	}
)

// maxYears is how far from the year 0 a date may lie: a timestamp's microseconds must fit 64 bits.
const maxYears = 280_000

func isMoment(k value.Kind) bool { return k == value.Date || k == value.Time || k.IsTimestamp() }

func floorDiv(a, b int) int { return (a - floorMod(a, b)) / b }
func floorMod(a, b int) int { return (a%b + b) % b }

// wall returns the clock that t shows, labelled UTC.
func wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

func date(y int, m time.Month, d int) time.Time { return time.Date(y, m, d, 0, 0, 0, 0, time.UTC) }
func daysIn(y int, m time.Month) int            { return date(y, m+1, 0).Day() }
func dayNumber(t time.Time) int                 { return floorDiv(int(wall(t).Unix()), 24*60*60) }
func monthNumber(t time.Time) int               { return 12*t.Year() + int(t.Month()) - 1 }

// moment returns t as a value of the call's result type.
func (r *row) moment(t time.Time) value.Value {
	switch k := r.result.Kind; {
	case k == value.Time:
		return value.NewTime(t)
	case t.Year() < -maxYears || t.Year() > maxYears:
		return r.outOfTime()
	case k == value.Date:
		return value.NewDate(t)
	default:
		return value.NewTimestamp(k, t)
	}
}

func (r *row) outOfTime() value.Value {
	return r.fail(fault.Overflow.Errorf("The result of %s is outside the range of dates", r.name))
}

// add moves t by n units. Days and larger units move the wall clock; smaller ones the instant.
func (r *row) add(t time.Time, unit part, n int) time.Time {
	if unit <= second && float64(max(n, -n))*roughYears(unit) > 2*maxYears {
		r.outOfTime()
		return t
	}
	switch w := wall(t); {
	case unit <= month:
		y, m, d := w.Date()
		m += time.Month(n * monthsIn[unit])
		return value.InZone(time.Date(y, m, min(d, daysIn(y, m)), w.Hour(), w.Minute(), w.Second(), w.Nanosecond(), time.UTC), t.Location())
	case unit <= day:
		return value.InZone(w.AddDate(0, 0, n*int(durationsOf[unit]/durationsOf[day])), t.Location())
	case unit <= second:
		return time.Unix(t.Unix()+int64(n)*int64(durationsOf[unit]/time.Second), int64(t.Nanosecond())).In(t.Location())
	}
	perSecond := int(time.Second / durationsOf[unit])
	return r.add(t, second, n/perSecond).Add(time.Duration(n%perSecond) * durationsOf[unit])
}

// addAny is add for a whole NUMBER of any size: two centuries of nanoseconds are more than add takes.
func (r *row) addAny(t time.Time, unit part, n value.Value) time.Time {
	if small := clampInt(n); unit <= second || max(small, -small) < maxInt {
		return r.add(t, unit, small)
	}
	seconds, rest := new(big.Int).QuoRem(n.Big(), big.NewInt(int64(time.Second/durationsOf[unit])), new(big.Int))
	return r.add(r.add(t, second, clampInt(r.check(value.FromBig(seconds, 0)))), unit, int(rest.Int64()))
}

func roughYears(unit part) float64 {
	if unit <= month {
		return float64(monthsIn[unit]) / 12
	}
	return durationsOf[unit].Hours() / (24 * 365)
}

// intoWeek counts the days since the week of t began. A start of 0 means Monday, like 1.
func intoWeek(t time.Time, start int) int { return floorMod(int(t.Weekday())-max(start, 1), 7) }

func truncate(t time.Time, unit part, s *value.Settings) time.Time {
	y, m, d := t.Date()
	switch unit {
	case year, quarter, month:
		m = m - (m-1)%time.Month(monthsIn[unit])
		d = 1
	case week:
		d -= intoWeek(t, s.WeekStart)
	case weekISO:
		d -= intoWeek(t, 1)
	case yearOfWeekISO: // its first week is the one with January 4
		y, _ = t.ISOWeek()
		m = 1
		d = 4 - intoWeek(date(y, 1, 4), 1)
	case day:
	default:
		w := wall(t)
		return t.Add(-w.Sub(w.Truncate(durationsOf[unit])))
	}
	return value.InZone(date(y, m, d), t.Location())
}

// weekOf numbers the week of t, and gives the year that the week belongs to.
func weekOf(t time.Time, s *value.Settings) (y, n int) {
	if s.WeekOfYearPolicy == 1 {
		return t.Year(), (t.YearDay()-1+intoWeek(date(t.Year(), 1, 1), s.WeekStart))/7 + 1
	}
	middle := wall(t).AddDate(0, 0, 3-intoWeek(t, s.WeekStart))
	return middle.Year(), (middle.YearDay()-1)/7 + 1
}

// ticks counts whole units of a second or less since 1970.
func ticks(t time.Time, unit part) (value.Value, error) {
	perSecond := int64(time.Second / durationsOf[unit])
	rest := int64(t.Nanosecond()) / int64(durationsOf[unit])
	if seconds := t.Unix(); max(seconds, -seconds) < 9e9 {
		return value.NewInt(seconds*perSecond + rest), nil
	}
	n := big.NewInt(t.Unix())
	return value.FromBig(n.Mul(n, big.NewInt(perSecond)).Add(n, big.NewInt(rest)), 0)
}

// extract returns any part but an epoch.
func extract(t time.Time, p part, s *value.Settings) (n int) {
	switch _, offset := t.Zone(); p {
	case year:
		n = t.Year()
	case quarter:
		n = (int(t.Month()) + 2) / 3
	case month:
		n = int(t.Month())
	case week:
		_, n = weekOf(t, s)
	case yearOfWeek:
		n, _ = weekOf(t, s)
	case weekISO:
		_, n = t.ISOWeek()
	case yearOfWeekISO:
		n, _ = t.ISOWeek()
	case day:
		n = t.Day()
	case dayOfWeek:
		n = int(t.Weekday())
		if s.WeekStart != 0 {
			n = intoWeek(t, s.WeekStart) + 1
		}
	case dayOfWeekISO:
		n = intoWeek(t, 1) + 1
	case dayOfYear:
		n = t.YearDay()
	case hour:
		n = t.Hour()
	case minute:
		n = t.Minute()
	case second:
		n = t.Second()
	case nanosecond:
		n = t.Nanosecond()
	case zoneHour:
		n = offset / 3600
	case zoneMinute:
		n = offset / 60 % 60
	}
	return n
}

// boundaries counts how many units start after from and no later than to.
func (r *row) boundaries(unit part, from, to time.Time) value.Value {
	var index func(time.Time) int
	switch {
	case unit <= month:
		index = func(t time.Time) int { return floorDiv(monthNumber(t), monthsIn[unit]) }
	case unit == week:
		index = func(t time.Time) int { return floorDiv(dayNumber(t)-intoWeek(t, r.settings.WeekStart), 7) }
	case unit == day:
		index = dayNumber
	case unit < second:
		index = func(t time.Time) int {
			return floorDiv(int(truncate(t, unit, r.settings).Unix()), int(durationsOf[unit]/time.Second))
		}
	default:
		return r.check(value.Sub(r.check(ticks(to, unit)), r.check(ticks(from, unit)), 0))
	}
	return integer(index(to) - index(from))
}
