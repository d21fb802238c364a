package function

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

var regexpFunctions = []entry{
	strict("REGEXP_LIKE RLIKE REGEXP", "text, text, text? -> boolean", func(r *row) value.Value {
		re := r.regexp(2)
		if re == nil {
			return null
		}
		// The longest match at the start covers the subject if any match does.
		match := re.FindStringIndex(r.text(0))
		return value.NewBool(match != nil && match[1]-match[0] == len(r.text(0)))
	}),
	strict("REGEXP_COUNT", "text, text, int?, text? -> int", func(r *row) value.Value { return integer(len(r.matches(2, 3, maxInt))) }),
	strict("REGEXP_SUBSTR", "text, text, int?, int?, text?, int? -> same", func(r *row) value.Value {
		if spans := r.occurrences(4, false); len(spans) > 0 && spans[0][0] >= 0 {
			return value.NewText(r.text(0)[spans[0][0]:spans[0][1]])
		}
		return null
	}),
	strict("REGEXP_SUBSTR_ALL REGEXP_EXTRACT_ALL", "text, text, int?, int?, text?, int? -> array", func(r *row) value.Value {
		if re := r.regexp(4); re == nil || r.intOr(5, 0) > re.NumSubexp() {
			return null
		}
		var parts []string
		for _, span := range r.occurrences(4, true) {
			parts = append(parts, r.text(0)[max(span[0], 0):max(span[1], 0)])
		}
		return textArray(parts)
	}),
	strict("REGEXP_INSTR", "text, text, int?, int?, int?, text?, int? -> int", func(r *row) value.Value {
		end := r.intOr(4, 0)
		if end != 0 && end != 1 {
			return r.invalid(4, "the option must be 0 or 1")
		}
		if spans := r.occurrences(5, false); len(spans) > 0 && spans[0][0] >= 0 {
			return integer(utf8.RuneCountInString(r.text(0)[:spans[0][end]]) + 1)
		}
		return integer(0)
	}),
	strict("REGEXP_REPLACE", "text, text, text?, int?, int?, text? -> text", regexpReplace),
}

// A compiledPattern is the last pattern that a call used.
type compiledPattern struct {
	pattern, parameters string
	*regexp.Regexp
}

// regexp compiles argument 1 with the parameters in argument i. It returns nil after failing.
func (r *row) regexp(i int) *regexp.Regexp {
	pattern := r.text(1)
	parameters := r.textOr(i, "")
	if last := r.pattern.Load(); last != nil && last.pattern == pattern && last.parameters == parameters {
		return last.Regexp
	}
	flags := ""
	for _, c := range parameters {
		switch c {
		case 'i', 'm', 's':
			flags += "(?" + string(c) + ")"
		case 'c':
			flags += "(?-i)"
		case 'e':
		default:
			r.invalid(i, "the parameters are c, i, m, e and s")
			return nil
		}
	}
	re, err := regexp.Compile(flags + pattern)
	if err == nil && hasPerlGroup(pattern) {
		err = fault.Value("no argument for repetition operator: ?")
	}
	if err != nil {
		r.fail(fault.InvalidRegexp.Errorf("Invalid regular expression: '%.256s', %v", pattern, err))
		return nil
	}
	re.Longest() // as POSIX asks
	r.pattern.Store(&compiledPattern{strings.Clone(pattern), strings.Clone(parameters), re})
	return re
}

var escapesAndClasses = regexp.MustCompile(`\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]`)

// hasPerlGroup finds (?...), which Go takes and Snowflake does not.
func hasPerlGroup(pattern string) bool {
	return strings.Contains(pattern, "(?") && strings.Contains(escapesAndClasses.ReplaceAllString(pattern, "x"), "(?")
}

// matches returns the offsets in the subject of up to limit matches and their
// groups, given the numbers of the position and parameters arguments.
func (r *row) matches(position, parameters, limit int) [][]int {
	re := r.regexp(parameters)
	start := r.intOr(position, 1)
	if start < 1 {
		r.invalid(position, "the position must be positive")
	}
	// An empty pattern matches nothing, unlike an empty group.
	if r.err != nil || r.text(1) == "" || start > length(r.args[0])+1 {
		return nil
	}
	offset := skip(r.text(0), start-1, false)
	found := re.FindAllStringSubmatchIndex(r.text(0)[offset:], min(limit, maxElements+1))
	if !r.countFits(len(found)) {
		return nil
	}
	for _, match := range found {
		for i := range match {
			if match[i] >= 0 {
				match[i] += offset
			}
		}
	}
	return found
}

// occurrences returns the span of the chosen group in the chosen match, and with
// rest in those after it. The group's argument follows that of the parameters.
func (r *row) occurrences(parameters int, rest bool) (spans [][]int) {
	occurrence := r.intOr(3, 1)
	if occurrence < 1 {
		r.invalid(3, "the occurrence must be positive")
		return nil
	}
	limit := occurrence
	if rest {
		limit = maxInt
	}
	found := r.matches(2, parameters, limit)
	for _, match := range found[min(occurrence-1, len(found)):] {
		group := 0
		if strings.Contains(r.textOr(parameters, ""), "e") && len(match) > 2 {
			group = 1
		}
		group = r.intOr(parameters+1, group)
		if group < 0 || 2*group >= len(match) {
			r.invalid(parameters+1, "the pattern has no such group")
			return nil
		}
		spans = append(spans, match[2*group:2*group+2])
	}
	return spans
}

func regexpReplace(r *row) value.Value {
	subject := r.text(0)
	with := r.textOr(2, "")
	occurrence := r.intOr(4, 0)
	if occurrence < 0 {
		return r.invalid(4, "the occurrence must not be negative")
	}
	var out []byte
	done := 0
	for n, match := range r.matches(3, 5, maxInt) {
		if occurrence != 0 && n+1 != occurrence {
			continue
		}
		out = append(out, subject[done:match[0]]...)
		done = match[1]
		for i := 0; i < len(with) && r.fits(len(out), 1); i++ {
			if with[i] == '\\' && i+1 < len(with) {
				i++
				if group := 2 * int(with[i]-'0'); group < 20 {
					if group >= len(match) {
						return r.invalid(2, "the pattern has no such group")
					}
					out = append(out, subject[max(match[group], 0):max(match[group+1], 0)]...)
					continue
				}
			}
			out = append(out, with[i])
		}
	}
	return value.NewText(string(out) + subject[done:])
}
