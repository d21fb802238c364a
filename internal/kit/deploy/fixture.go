package deploy

import (
	"strings"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/pipe/fixture"
)

// FixtureUsage lists what [FixtureOptions] takes.
const FixtureUsage = "delimiter=CHARACTER, decimal=point|comma, dates=day-first|month-first, null=TEXT, extra=ignore"

// FixtureOptions reads the options of a fixture as the command line and case files spell them.
func FixtureOptions(pairs []string) (o fixture.Options, err error) {
	for _, pair := range pairs {
		switch name, text, paired := strings.Cut(pair, "="); {
		case name == "delimiter" && utf8.RuneCountInString(text) == 1:
			o.Delimiter, _ = utf8.DecodeRuneInString(text)
		case name == "null" && paired:
			o.Null = append(o.Null, text)
		case pair == "decimal=point":
			o.Decimal = '.'
		case pair == "decimal=comma":
			o.Decimal = ','
		case pair == "dates=day-first":
			o.Dates = fixture.DayFirst
		case pair == "dates=month-first":
			o.Dates = fixture.MonthFirst
		case pair == "extra=ignore":
			o.IgnoreExtra = true
		default:
			return o, fault.Invalid("%q is not an option of a fixture; they are %s", pair, FixtureUsage)
		}
	}
	return o, nil
}
