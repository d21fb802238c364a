package value

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzTimeFormat(f *testing.F) {
	f.Add(`YYYY-MM-DD"T"HH24:MI:SS.FF9TZH:TZM`, "2024-02-29T23:59:59.123456789+05:30")
	f.Add("DY, DD MON YY HH12:MI AM", "Mon, 01 Jan 24 12:00 AM")
	f.Add("MMMM DD, YYYY", "March 3, 2024")
	f.Add("AUTO", "1700000000000")
	f.Fuzz(func(t *testing.T, model, text string) {
		for _, kind := range []Kind{Date, Time, TimestampNTZ, TimestampLTZ, TimestampTZ} {
			if v, err := ParseTime(text, kind, model, nil); err == nil {
				require.Equal(t, kind, v.Kind())
				require.Less(t, len(AppendTime(nil, v, model, nil)), 10*len(model)+100)
			}
		}
	})
}
