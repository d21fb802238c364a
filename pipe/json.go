package pipe

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// A jsonParser makes a record of each top-level value.
type jsonParser struct{ *Format }

func (jsonParser) terminator() string { return "\n" }

func (jsonParser) start(*reading, string, bool) (used int, whole bool) { return 0, true }

func skipAny(text string, i int, chars string) int {
	for i < len(text) && strings.IndexByte(chars, text[i]) >= 0 {
		i++
	}
	return i
}

const jsonSeparators = " \t\r\n,"

// parse implements parser.
func (p jsonParser) parse(r *Rows, last bool) (used int) {
	for {
		used = skipAny(r.text, used, jsonSeparators)
		if used == len(r.text) {
			return used
		}
		records := len(r.records)
		bad := r.bad
		read := p.parseValue
		if p.StripOuterArray && r.text[used] == '[' {
			read = p.parseArray
		}
		end, ok := read(r, used)
		if !ok && end == len(r.text) && !last {
			r.records = r.records[:records]
			r.values = r.values[:records]
			r.bad = bad
			return used
		}
		if !ok {
			// The next record is taken to start at the next line that opens an object or array.
			failed := r.records[len(r.records)-1]
			from := int(failed.at)
			if next := nextDocument.FindStringIndex(r.text[from:]); next != nil {
				end = from + next[0]
				failed.reject.at = min(failed.reject.at, end)
			} else if last {
				end = len(r.text)
			} else {
				r.records = r.records[:records]
				r.values = r.values[:records]
				r.bad = bad
				return used
			}
		}
		used = end
	}
}

var nextDocument = regexp.MustCompile(`\n[{\[]`)

func (r *Rows) addValue(at int, v value.Value) (row int) {
	row = len(r.records)
	r.records = append(r.records, record{at: int32(at), first: int32(row), number: int32(row)})
	r.values = append(r.values, v)
	return row
}

// parseValue adds the value at offset at. It reports false, with where it stopped, if the value is malformed.
func (p jsonParser) parseValue(r *Rows, at int) (end int, ok bool) {
	options := value.JSONOptions{AllowDuplicates: p.AllowDuplicate}
	v, n, err := value.ParseJSONPrefix(r.text[at:], options)
	end = at + n
	raw := r.text[at:end]
	valid := utf8.ValidString(raw)
	if err == nil && !valid && p.ReplaceInvalid {
		v, err = value.ParseJSON(string([]rune(raw)), options)
	}
	row := r.addValue(at, p.withoutNulls(v))
	var malformed value.JSONError
	switch {
	case errors.As(err, &malformed):
		hint := ""
		if malformed.DuplicateKey {
			hint = "set ALLOW_DUPLICATE = TRUE"
		}
		// The parser's place is left out: it counts from the value's start, not the file's.
		r.refuse(row, end, fault.InvalidJSON.Errorf("Error parsing JSON: %s", malformed.Reason), "", hint)
	case err != nil:
		r.refuse(row, end, fault.From(err), "", "")
	case !valid && !p.ReplaceInvalid:
		r.refuse(row, at, errInvalidUTF8(raw), "", "set REPLACE_INVALID_CHARACTERS = TRUE")
	case p.SingleLine && strings.Contains(raw, "\n"):
		r.refuse(row, at, fault.InvalidJSON.Errorf("Error parsing JSON: a document spans several lines"), "", "set MULTI_LINE = TRUE")
	}
	return end, err == nil
}

// parseArray is parseValue for each element of an array.
func (p jsonParser) parseArray(r *Rows, open int) (end int, ok bool) {
	end = open + 1
	ok = true
	for ok {
		next := skipAny(r.text, end, jsonSeparators)
		cause := "missing comma"
		switch {
		case next == len(r.text):
			cause = "incomplete array value"
		case r.text[next] == ']':
			return next + 1, true
		case end == open+1 || strings.Contains(r.text[end:next], ","):
			end, ok = p.parseValue(r, next)
			continue
		}
		r.refuse(r.addValue(end, value.Value{}), next, fault.InvalidJSON.Errorf("Error parsing JSON: %s", cause), "", "")
		return next, false
	}
	return end, false
}

// withoutNulls applies STRIP_NULL_VALUES at every depth.
func (f *Format) withoutNulls(v value.Value) value.Value {
	if !f.StripNullValues {
		return v
	}
	member := func(v value.Value) value.Value {
		if v.IsJSONNull() {
			return value.Value{}
		}
		return f.withoutNulls(v)
	}
	switch v.Holds() {
	case value.Object:
		var fields []value.Field
		for key, field := range v.Fields() {
			fields = append(fields, value.Field{Key: key, Value: member(field)})
		}
		object, _ := value.NewObject(fields...) // the keys differ
		return value.Wrap(object)
	case value.Array:
		var elements []value.Value
		for _, element := range v.Elements() {
			elements = append(elements, member(element))
		}
		return value.Wrap(value.NewArray(elements...))
	}
	return v
}
