package deploy

import (
	"errors"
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

var fixtureAdvice = strings.NewReplacer(
	"set Options.Delimiter", "give the fixture option delimiter=CHARACTER",
	"set Options.Decimal to '.' or ','", "give the fixture option decimal=point or decimal=comma",
	"set Options.Dates to DayFirst or MonthFirst", "give the fixture option dates=day-first or dates=month-first",
	"set Options.Null, to an empty list if it is text", "give the fixture option null=TEXT, with no TEXT if it is text",
	"list it in Options.Null", "give the fixture option null=TEXT",
	"set Options.IgnoreExtra", "give the fixture option extra=ignore",
)

// FixtureError returns err with its advice, which is for Go, in the terms of [FixtureOptions].
func FixtureError(err error) error {
	if !errors.As(err, new(*fault.Error)) {
		return err
	}
	e := fault.From(err)
	e.Message = fixtureAdvice.Replace(e.Message)
	return e
}
