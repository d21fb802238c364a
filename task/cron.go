package task

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// A cron is a parsed cron expression. It is written here because Snowflake needs
// L and 5L together with a daylight-saving rule that cron libraries take care to
// avoid: a local time that occurs twice runs twice, and one that is skipped never runs.
type cron struct {
	minutes, hours, days, months, weekdays cronSet
	eitherDay                              bool // both day fields are restricted
	zone                                   *time.Location
}

// A cronSet has bit n for each value n, and bit last+n for "nL". A bare L among days is bit last.
type cronSet uint64

const last = 32

func (s cronSet) has(n int) bool { return s>>n&1 != 0 }

type cronField struct {
	name        string
	least, most int
	words       []string // for the values from least up
}

var (
	minuteField  = &cronField{"minute", 0, 59, nil}
	hourField    = &cronField{"hour", 0, 23, nil}
	dayField     = &cronField{"day of month", 1, 31, nil}
	monthField   = &cronField{"month", 1, 12, strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")}
	weekdayField = &cronField{"day of week", 0, 6, strings.Fields("SUN MON TUE WED THU FRI SAT")}
)

func parseCron(words []string) (*cron, error) {
	if len(words) != 6 {
		return nil, invalidSchedule("USING CRON takes five fields and a time zone.")
	}
	zone, err := value.LoadLocation(words[5])
	if err != nil {
		return nil, invalidSchedule("The time zone '%s' is unknown.", words[5])
	}
	c := &cron{zone: zone, eitherDay: words[2] != "*" && words[4] != "*"}
	sets := [...]*cronSet{&c.minutes, &c.hours, &c.days, &c.months, &c.weekdays}
	for i, field := range [...]*cronField{minuteField, hourField, dayField, monthField, weekdayField} {
		for item := range strings.SplitSeq(strings.ToUpper(words[i]), ",") {
			set, err := field.parse(item)
			if err != nil {
				return nil, err
			}
			*sets[i] |= set
		}
	}
	// Whatever matches at all matches in a leap year.
	for day := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() == 2024; day = day.AddDate(0, 0, 1) {
		if c.matchesDay(day) {
			return c, nil
		}
	}
	return nil, invalidSchedule("No month '%s' has a day '%s'.", words[3], words[2])
}

func (f *cronField) number(text string) (int, bool) {
	if i := slices.Index(f.words, text); i >= 0 {
		return f.least + i, true
	}
	n, err := strconv.ParseUint(text, 10, 8)
	return int(n), err == nil && int(n) >= f.least && int(n) <= f.most
}

// parse reads one item of a list.
func (f *cronField) parse(item string) (set cronSet, err error) {
	switch {
	case item == "L" && f == dayField:
		return 1 << last, nil
	case item == "L" && f == weekdayField:
		return 1 << time.Saturday, nil
	case strings.HasSuffix(item, "L") && f == weekdayField:
		if n, ok := f.number(item[:len(item)-1]); ok {
			return 1 << (last + n), nil
		}
	}
	span, stepText, stepped := strings.Cut(item, "/")
	from := f.least
	to := f.most
	step := 1
	ok := true
	if first, final, ranged := strings.Cut(span, "-"); span != "*" {
		from, ok = f.number(first)
		if ok && ranged {
			to, ok = f.number(final)
		} else if !stepped {
			to = from
		}
	}
	if stepped {
		n, err := strconv.ParseUint(stepText, 10, 16)
		step = int(n)
		ok = ok && err == nil && n > 0
	}
	if !ok {
		return 0, invalidSchedule("'%s' is not a valid %s (%d-%d).", item, f.name, f.least, f.most)
	}
	if from > to {
		return 0, fault.Unsupported("a cron schedule whose range wraps around, as '%s' does; write it as two ranges", item)
	}
	for n := from; n <= to; n += step {
		set |= 1 << n
	}
	return set, nil
}

func (c *cron) matchesDay(wall time.Time) bool {
	_, month, day := wall.Date()
	if !c.months.has(int(month)) {
		return false
	}
	endsWithin := func(days time.Duration) bool { return wall.Add(days*24*time.Hour).Month() != month }
	weekday := int(wall.Weekday())
	byDay := c.days.has(day) || c.days.has(last) && endsWithin(1)
	byWeekday := c.weekdays.has(weekday) || c.weekdays.has(last+weekday) && endsWithin(7)
	return byDay && byWeekday || c.eitherDay && (byDay || byWeekday)
}

// nextWall returns the first matching minute at or after wall, on a clock with no daylight saving.
func (c *cron) nextWall(wall time.Time) time.Time {
	for wall = wall.Add(time.Minute - 1).Truncate(time.Minute); ; {
		hour, minute, _ := wall.Clock()
		switch later := c.minutes >> minute; {
		case !c.matchesDay(wall):
			wall = wall.Truncate(24 * time.Hour).Add(24 * time.Hour)
		case !c.hours.has(hour) || later == 0:
			wall = wall.Add(time.Duration(60-minute) * time.Minute)
		default:
			return wall.Add(time.Duration(bits.TrailingZeros64(uint64(later))) * time.Minute)
		}
	}
}

// next searches one stretch of constant offset at a time, so it sees a repeated
// hour twice and a skipped one never. It returns zero if only skipped times match.
func (c *cron) next(after time.Time) time.Time {
	const patience = 100 * 365 * 24 * time.Hour
	for from := after.Add(1); from.Sub(after) < patience; {
		local := from.In(c.zone)
		_, seconds := local.Zone()
		offset := time.Duration(seconds) * time.Second
		match := c.nextWall(from.UTC().Add(offset)).Add(-offset)
		_, end := local.ZoneBounds()
		if !end.IsZero() && !end.After(from) {
			end = from.Add(time.Hour) // package time ends a leap year's last stretch a day early
		}
		if end.IsZero() || match.Before(end) {
			return match
		}
		from = end
	}
	return time.Time{}
}
