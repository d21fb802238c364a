package task

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
)

// A Schedule says when a root runs. The zero Schedule is none.
type Schedule struct {
	text     string
	interval time.Duration
	cron     *cron
	err      error
}

const (
	minInterval = 10 * time.Second
	maxInterval = 8 * 24 * time.Hour
)

// Every returns a schedule that counts from the resume: whole seconds, from ten
// seconds to eight days. Create and Alter report any other.
func Every(d time.Duration) Schedule {
	switch {
	case d%time.Second != 0:
		return Schedule{text: d.String(), err: invalidSchedule("%v is not a whole number of seconds.", d)}
	case d%time.Minute != 0:
		return parseSchedule(fmt.Sprintf("%d SECONDS", d/time.Second))
	}
	return parseSchedule(fmt.Sprintf("%d MINUTES", d/time.Minute))
}

// Cron returns a schedule of five cron fields in an IANA time zone, such as
// Cron("0 9 * * MON-FRI", "Europe/Oslo"). Create and Alter report a bad one.
func Cron(fields, zone string) Schedule { return parseSchedule("USING CRON " + fields + " " + zone) }

// ParseSchedule reads the text of Snowflake's SCHEDULE: "5 MINUTES" or "USING CRON 0 9 * * * UTC".
func ParseSchedule(text string) (Schedule, error) {
	s := parseSchedule(text)
	return s, s.err
}

// ParseInterval reads a whole number of seconds, minutes or hours, such as "5 MINUTES" or "2 h".
func ParseInterval(text string) (time.Duration, error) {
	if words := strings.Fields(strings.ToUpper(text)); len(words) == 2 {
		n, err := strconv.ParseUint(words[0], 10, 32)
		for name, unit := range map[string]time.Duration{"SECOND": time.Second, "MINUTE": time.Minute, "HOUR": time.Hour} {
			if err == nil && n > 0 && (words[1] == name || words[1] == name+"S" || words[1] == name[:1]) {
				return time.Duration(min(n, 1<<20)) * unit, nil // beyond every limit, short of overflow
			}
		}
	}
	return 0, fault.Invalid("'%s' is not a positive whole number of SECONDS, MINUTES or HOURS.", text)
}

func invalidSchedule(format string, args ...any) error {
	return fault.Invalid("Invalid schedule was specified. "+format, args...)
}

func parseSchedule(text string) Schedule {
	s := Schedule{text: text}
	words := strings.Fields(text)
	if len(words) >= 2 && strings.EqualFold(words[0], "USING") && strings.EqualFold(words[1], "CRON") {
		s.cron, s.err = parseCron(words[2:])
		return s
	}
	s.interval, s.err = ParseInterval(text)
	switch {
	case s.err != nil:
		s.err = invalidSchedule("%w", s.err)
	case s.interval < minInterval:
		s.err = fault.Invalid("Cannot set schedule less than 10 seconds.")
	case s.interval > maxInterval:
		s.err = fault.Invalid("Cannot set schedule greater than 11520 minutes (8 days).")
	}
	return s
}

// IsZero reports whether s is no schedule.
func (s Schedule) IsZero() bool { return s.text == "" && s.err == nil }

// String returns the schedule as it was typed, or as SQL would spell it.
func (s Schedule) String() string { return s.text }

// Next returns the first tick after t, counting an interval from t. It is zero if s is none or bad.
func (s Schedule) Next(t time.Time) time.Time {
	switch {
	case s.err != nil || s.text == "":
		return time.Time{}
	case s.cron != nil:
		return s.cron.next(t)
	}
	return t.Add(s.interval)
}
