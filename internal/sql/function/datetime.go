package function

import (
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var dateFunctions = []entry{
	custom("DATE_PART EXTRACT", "text, datetime", func(c *call) rel.Expr { return c.extract(c.part(0, zoneMinute), c.args[1]) }),
	extractor("YEAR", year), extractor("QUARTER", quarter), extractor("MONTH", month), extractor("DAY DAYOFMONTH", day),
	extractor("WEEK WEEKOFYEAR", week), extractor("WEEKISO", weekISO), extractor("DAYOFYEAR", dayOfYear),
	extractor("DAYOFWEEK", dayOfWeek), extractor("DAYOFWEEKISO", dayOfWeekISO),
	extractor("YEAROFWEEK", yearOfWeek), extractor("YEAROFWEEKISO", yearOfWeekISO),
	extractor("HOUR", hour), extractor("MINUTE", minute), extractor("SECOND", second),
	strict("DAYNAME", "date -> text(3)", func(r *row) value.Value { return value.NewText(r.time(0).Weekday().String()[:3]) }),
	strict("MONTHNAME", "date -> text(3)", func(r *row) value.Value { return value.NewText(r.time(0).Month().String()[:3]) }),
	custom("DATEADD TIMEADD TIMESTAMPADD", "text, int, moment", func(c *call) rel.Expr {
		unit := c.part(0, nanosecond)
		return c.strict(c.moved(c.args[2].Type(), unit), func(r *row) value.Value { return r.moment(r.addAny(r.time(2), unit, r.args[1])) })
	}),
	custom("DATEDIFF TIMEDIFF TIMESTAMPDIFF", "text, any, any", func(c *call) rel.Expr {
		unit := c.part(0, nanosecond)
		if !isMoment(c.kind(1)) && !isMoment(c.kind(2)) {
			c.args[1] = c.asMoment(c.args[1])
		}
		c.moved(c.unify(c.args[1:]), unit)
		return c.strict(value.Number.Type(), func(r *row) value.Value { return r.boundaries(unit, r.time(1), r.time(2)) })
	}),
	custom("DATE_TRUNC", "text, datetime", func(c *call) rel.Expr {
		unit := partsByName[c.word(0)]
		if !unit.isISO() || c.kind(1) == value.Time {
			unit = c.part(0, nanosecond)
			c.moved(c.args[1].Type(), unit)
		}
		return c.strict(c.args[1].Type(), func(r *row) value.Value { return r.moment(truncate(r.time(1), unit, r.settings)) })
	}),
	custom("LAST_DAY", "datetime, text?", func(c *call) rel.Expr {
		c.args[0] = c.implicit(c.args[0], value.Date.Type())
		unit := month
		if len(c.args) == 2 {
			unit = partsByName[c.word(1)]
			if !unit.isISO() {
				unit = c.part(1, week)
			}
		}
		return c.strict(value.Date.Type(), func(r *row) value.Value {
			// So many days after its start lie within the next one, however long each is.
			days := [...]int{year: 366, quarter: 92, month: 31, week: 7, weekISO: 7, yearOfWeekISO: 53 * 7}[unit]
			next := truncate(truncate(r.time(0), unit, r.settings).AddDate(0, 0, days), unit, r.settings)
			return r.moment(next.AddDate(0, 0, -1))
		})
	}),
	strict("NEXT_DAY", "date, text -> date", weekdayFrom(1)),
	strict("PREVIOUS_DAY", "date, text -> date", weekdayFrom(-1)),
	custom("ADD_MONTHS", "moment, int", func(c *call) rel.Expr {
		return c.strict(c.moved(c.args[0].Type(), month), func(r *row) value.Value {
			if t := r.time(0); isMonthEnd(t) {
				return r.moment(r.add(r.add(r.add(t, day, 1), month, r.int(1)), day, -1))
			}
			return r.moment(r.add(r.time(0), month, r.int(1)))
		})
	}),
	custom("MONTHS_BETWEEN", "datetime, datetime", func(c *call) rel.Expr {
		c.moved(c.unify(c.args), month)
		return c.strict(value.NumberType(27, 6), monthsBetween)
	}),
	custom("TIME_SLICE", "moment, int, text, text?", timeSlice),
	custom("CONVERT_TIMEZONE", "text, any, any?", convertTimezone),
	strict("DATE_FROM_PARTS DATEFROMPARTS", "int, int, int -> date", func(r *row) value.Value { return r.moment(r.dateOfParts()) }),
	strict("TIME_FROM_PARTS TIMEFROMPARTS", "int, int, int, int? -> time", func(r *row) value.Value {
		return r.moment(r.addClock(date(1970, 1, 1), 0))
	}),
	custom("TIMESTAMP_FROM_PARTS TIMESTAMPFROMPARTS", "any...", func(c *call) rel.Expr {
		if len(c.args) == 8 {
			return c.fromParts(value.TimestampTZ)
		}
		return c.fromParts(c.env.Settings.OrDefault().TimestampKind)
	}),
	custom("TIMESTAMP_NTZ_FROM_PARTS TIMESTAMPNTZFROMPARTS", "any...", func(c *call) rel.Expr { return c.fromParts(value.TimestampNTZ) }),
	custom("TIMESTAMP_LTZ_FROM_PARTS TIMESTAMPLTZFROMPARTS", "any...", func(c *call) rel.Expr { return c.fromParts(value.TimestampLTZ) }),
	custom("TIMESTAMP_TZ_FROM_PARTS TIMESTAMPTZFROMPARTS", "any...", func(c *call) rel.Expr { return c.fromParts(value.TimestampTZ) }),
	custom("CURRENT_TIMESTAMP LOCALTIMESTAMP", "int?", func(c *call) rel.Expr { return c.now(value.TimestampLTZ) }),
	custom("GETDATE SYSTIMESTAMP", "", func(c *call) rel.Expr { return c.now(value.TimestampLTZ) }),
	custom("CURRENT_TIME LOCALTIME", "int?", func(c *call) rel.Expr { return c.now(value.Time) }),
	custom("CURRENT_DATE", "", func(c *call) rel.Expr { return c.now(value.Date) }),
	custom("SYSDATE", "", func(c *call) rel.Expr { return c.now(value.TimestampNTZ) }),
	operator("INTERVAL", "text", func(c *call) rel.Expr {
		c.steps(c.word(0))
		return operand(c.name, c.word(0), nil)
	}),
}

// now returns the statement's time as a value of kind k.
func (c *call) now(k value.Kind) rel.Expr {
	t := k.Type()
	if len(c.args) == 1 {
		t.Scale = c.count(0)
		c.note(t.Check())
	}
	current := c.lenient(t, func(r *row) value.Value {
		now := r.exec.Now.In(r.settings.Zone())
		if k == value.TimestampNTZ {
			now = now.UTC()
		}
		return r.check(value.Cast(r.moment(now), t, r.settings))
	})
	current.Volatility = rel.Stable
	return current
}

// part reads argument i as a date or time part no later than last.
func (c *call) part(i int, last part) part {
	p := partsByName[c.word(i)]
	if p == 0 || p > last {
		c.invalid("['%s'] is not a valid date/time component for function %s", c.word(i), c.name)
		return day
	}
	return p
}

// moved returns the type of a value of type t after a move by some units.
func (c *call) moved(t value.Type, unit part) value.Type {
	switch {
	case t.Kind == value.Time && unit <= day:
		c.invalid("%s cannot use a date part with a TIME", c.name)
	case t.Kind == value.Date && unit > day:
		return value.TimestampNTZ.Type()
	}
	return t.Kind.Type()
}

func extractor(names string, p part) entry {
	return custom(names, "datetime", func(c *call) rel.Expr { return c.extract(p, c.args[0]) })
}

func (c *call) extract(p part, from rel.Expr) rel.Expr {
	k := from.Type().Kind
	if value.IsInterval(k) {
		return c.intervalPart(p, from)
	}
	ofClock := hour <= p && p <= nanosecond
	if p == millisecond || p == microsecond || k == value.Time && !ofClock || k == value.Date && p >= zoneHour {
		return c.invalid("invalid date or time part for function %s of a %s", c.name, k)
	}
	c = c.with(c.name+" "+strconv.Itoa(int(p)), from)
	if epochSecond <= p && p <= epochNanosecond {
		return c.strict(value.Number.Type(), func(r *row) value.Value { return r.check(ticks(r.time(0), p-epochSecond+second)) })
	}
	return c.strict(value.NumberType(9, 0), func(r *row) value.Value { return integer(extract(r.time(0), p, r.settings)) })
}

func weekdayFrom(direction int) body {
	return func(r *row) value.Value {
		name := strings.ToUpper(strings.TrimLeft(r.text(1), " "))
		for n := 1; n <= 7; n++ {
			if t := r.time(0).AddDate(0, 0, n*direction); strings.HasPrefix(name, strings.ToUpper(t.Weekday().String()[:2])) {
				return r.moment(t)
			}
		}
		return r.invalid(1, "it must name a day of the week")
	}
}

func isMonthEnd(t time.Time) bool { return t.Day() == daysIn(t.Year(), t.Month()) }

func monthsBetween(r *row) value.Value {
	a := wall(r.time(0))
	b := wall(r.time(1))
	months := big.NewRat(int64(monthNumber(a)-monthNumber(b)), 1)
	if a.Day() != b.Day() && (!isMonthEnd(a) || !isMonthEnd(b)) {
		rest := a.Sub(truncate(a, month, r.settings)) - b.Sub(truncate(b, month, r.settings))
		months.Add(months, big.NewRat(int64(rest), int64(31*durationsOf[day])))
	}
	return r.check(fromExact(months, r.result))
}

func timeSlice(c *call) rel.Expr {
	unit := c.part(2, second)
	edge := "START"
	if len(c.args) == 4 {
		edge = c.word(3)
	}
	if k := c.kind(0); k != value.TimestampNTZ && (k != value.Date || unit > day) {
		return c.badTypes()
	}
	if edge != "START" && edge != "END" {
		return c.invalid("the last argument of TIME_SLICE must be 'START' or 'END'")
	}
	return c.strict(c.args[0].Type(), func(r *row) value.Value {
		size := r.int(1)
		origin := truncate(date(1970, 1, 1), unit, r.settings)
		if size < 1 {
			return r.invalid(1, "the slice length must be positive")
		}
		n := floorDiv(int(r.boundaries(unit, origin, r.time(0)).Int()), size) * size
		if edge == "END" {
			n += size
		}
		return r.moment(r.add(origin, unit, n))
	})
}

func (r *row) zone(i int) *time.Location {
	location, err := value.LoadLocation(r.text(i))
	if err != nil {
		r.fail(err)
		return time.UTC
	}
	return location
}

func convertTimezone(c *call) rel.Expr {
	if len(c.args) == 2 {
		c.args[1] = c.implicit(c.args[1], value.TimestampTZ.Type())
		return c.strict(value.TimestampTZ.Type(), func(r *row) value.Value { return r.moment(r.time(1).In(r.zone(0))) })
	}
	if c.kind(2) == value.TimestampTZ {
		return c.note(fault.Unsupported("CONVERT_TIMEZONE with a source time zone and a TIMESTAMP_TZ, which has its own"))
	}
	c.args[1], c.args[2] = c.implicit(c.args[1], value.Text.Type()), c.implicit(c.args[2], value.TimestampNTZ.Type())
	return c.strict(value.TimestampNTZ.Type(), func(r *row) value.Value { return r.moment(value.InZone(r.time(2), r.zone(0)).In(r.zone(1))) })
}

// dateOfParts lets each of the first three arguments overflow into the one before.
func (r *row) dateOfParts() time.Time {
	return r.add(r.add(r.add(date(0, 1, 1), year, r.int(0)), month, r.int(1)-1), day, r.int(2)-1)
}

// addClock adds the hours, minutes, seconds and any nanoseconds that start at argument i.
func (r *row) addClock(t time.Time, i int) time.Time {
	t = r.add(r.add(r.add(t, hour, r.int(i)), minute, r.int(i+1)), second, r.int(i+2))
	if r.has(i + 3) {
		return r.addAny(t, nanosecond, r.args[i+3])
	}
	return t
}

var (
	dateAndTime    = parseSignature("date, time")
	timestampParts = parseSignature("int, int, int, int, int, int, int?, text?")
)

func (c *call) fromParts(k value.Kind) rel.Expr {
	if len(c.args) == 2 && k == value.TimestampNTZ {
		c.coerce(dateAndTime)
		return c.strict(value.TimestampNTZ.Type(), func(r *row) value.Value { return r.moment(r.time(0).Add(time.Duration(r.args[1].Int()))) })
	}
	c.coerce(timestampParts)
	if len(c.args) == 8 && k != value.TimestampTZ {
		return c.invalid("%s takes no time zone", c.name)
	}
	return c.strict(k.Type(), func(r *row) value.Value {
		t := r.addClock(r.dateOfParts(), 3)
		if len(r.args) == 8 {
			t = value.InZone(t, r.zone(7))
		} else if k != value.TimestampNTZ {
			t = value.InZone(t, r.settings.Zone())
		}
		return r.moment(t)
	})
}
