package value

import (
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for a machine that has no zones installed

	"github.com/firnlib/firn/internal/base/fault"
)

// zoneName fits IANA's names, and none of the other files beside them, such as localtime and posix/UTC.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

// zones holds each *time.Location by name. Loading one reads a file, and CONVERT_TIMEZONE asks for every row.
var zones sync.Map

// LoadLocation returns the IANA time zone of the given name.
func LoadLocation(name string) (*time.Location, error) {
	if location, ok := zones.Load(name); ok {
		return location.(*time.Location), nil
	}
	if zoneName.MatchString(name) && name != "Local" {
		name = strings.Clone(name)
		if location, err := time.LoadLocation(name); err == nil {
			zones.Store(name, location)
			return location, nil
		}
	}
	return nil, fault.UnknownTimeZone.Errorf("Unknown timezone: '%s'", clip(name))
}

// InZone returns the instant at which clocks in location show wall, which is
// labelled UTC. A time that daylight saving repeats is its first occurrence,
// and one that it skips is moved forward by the length of the gap.
func InZone(wall time.Time, location *time.Location) time.Time {
	if location == time.UTC {
		return wall
	}
	at := func(offset int) (time.Time, int) {
		t := wall.Add(-time.Duration(offset) * time.Second).In(location)
		_, actual := t.Zone()
		return t, actual
	}
	_, before := at(secondsPerDay)
	t, after := at(before)
	if later, actual := at(after); after != before && actual == after {
		return later
	}
	return t
}
