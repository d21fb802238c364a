package bench

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// A Generator returns a column's value in a change: any that [storage.Tx.Insert] takes, or an error that stops the run.
type Generator func(Change) any

// A Change is what a [Generator] knows of the row that it helps to make.
type Change struct {
	Key    int64      // numbers the thing that changes, from 0
	N      int64      // numbers the change, from 0
	Time   time.Time  // N seconds after the start of 2020
	Random *rand.Rand // follows the feed's seed
}

// placeholder matches {name} and {name:argument}, and no object of strict JSON.
var placeholder = regexp.MustCompile(`\{(\w+)(?::([^{}]*))?\}`)

// filled is the text that a template made.
type filled string

// Template returns a generator that fills in text:
//
//	{key}          Change.Key
//	{n}            Change.N
//	{random}       a number from 0 to 9,999
//	{time:FORMAT}  Change.Time in a format of TO_CHAR, such as DD/MM/YYYY; {time} is ISO 8601
//
// The result is parsed as JSON for a VARIANT, OBJECT or ARRAY, and cast for other columns.
func Template(text string) Generator {
	places := placeholder.FindAllStringSubmatchIndex(text, -1)
	return func(c Change) any {
		var out strings.Builder
		end := 0
		for _, place := range places {
			word, err := c.spell(text[place[0]+1 : place[1]-1])
			if err != nil {
				return err
			}
			out.WriteString(text[end:place[0]])
			out.WriteString(word)
			end = place[1]
		}
		return filled(out.String() + text[end:])
	}
}

func (c Change) spell(name string) (string, error) {
	switch name {
	case "key":
		return strconv.FormatInt(c.Key, 10), nil
	case "n":
		return strconv.FormatInt(c.N, 10), nil
	case "random":
		return strconv.Itoa(c.Random.IntN(10_000)), nil
	case "time":
		return c.Time.Format("2006-01-02T15:04:05"), nil
	}
	format, isTime := strings.CutPrefix(name, "time:")
	if !isTime {
		return "", fault.Invalid("a template has {key}, {n}, {random}, {time} and {time:FORMAT}, but no {%s}", name)
	}
	t, err := value.OfGo(c.Time)
	if err != nil {
		return "", err
	}
	return string(value.AppendTime(nil, t, format, nil)), nil
}

// convert returns what a generator made as a value of type t.
func convert(made any, t storage.Type, settings *value.Settings) (value.Value, error) {
	switch x := made.(type) {
	case error:
		return value.Value{}, x
	case filled:
		if t.Kind.IsSemiStructured() {
			return value.FromGo(json.RawMessage(x), t, settings)
		}
		return value.FromGo(string(x), t, settings)
	}
	return value.FromGo(made, t, settings)
}
