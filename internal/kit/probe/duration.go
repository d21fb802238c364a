package probe

import (
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
)

// ParseDuration reads a length of time such as 90s, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	spelled := text
	unit := time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		spelled = days + "h"
		unit = 24
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d < 0 || d > 100*365*24*time.Hour/unit {
		return 0, fault.Invalid("%q is not a length of time up to 100 years, such as 90s, 1h30m or 7d", text)
	}
	return d * unit, nil
}
