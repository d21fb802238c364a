package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
)

// MaxDepth is how deeply arrays and objects may nest in JSON text and Go values.
const MaxDepth = 1000

// JSONOptions say how JSON text is read. Like Snowflake, the parser also takes
// single quotes, bare keys, a trailing comma in an object, holes and undefined
// in an array, keywords in any case, NaN, Infinity, and numbers such as +1, 01 and .5.
type JSONOptions struct {
	AllowDuplicates bool // the last of a repeated key wins, instead of being an error
}

// ParseJSON reads text as one VARIANT. Blank text is NULL.
func ParseJSON(text string, options JSONOptions) (Value, error) {
	v, n, err := ParseJSONPrefix(text, options)
	if rest := strings.TrimLeft(text[n:], " \t\r\n"); err == nil && rest != "" {
		return Value{}, jsonError(text, len(text)-len(rest), JSONError{Reason: "more than one document in the input"})
	}
	return v, err
}

var jsonParsers = sync.Pool{New: func() any { return new(jsonParser) }}

// ParseJSONPrefix reads the first value of text, and returns how far it got,
// on an error too. The value shares no memory with text.
func ParseJSONPrefix(text string, options JSONOptions) (v Value, n int, err error) {
	p := jsonParsers.Get().(*jsonParser)
	p.text = text
	p.at = 0
	p.options = options
	p.out = p.out[:0]
	p.ends = p.ends[:0]
	p.peek()
	if p.at < len(text) {
		err = p.value(0)
		if err == nil && own(p.out) != undefinedEncoding {
			v = Value{kind: Variant, bytes: string(p.out)}
		}
	}
	n = p.at
	p.text = ""
	jsonParsers.Put(p)
	return v, n, err
}

type jsonParser struct {
	encoder
	options JSONOptions
	text    string
	at      int
}

// A JSONError is the cause of every error in JSON text. Find it with errors.As.
type JSONError struct {
	Reason       string
	Place        string // such as "line 2, pos 7", counted from the start of the text
	DuplicateKey bool   // JSONOptions.AllowDuplicates would have let the text pass
}

func (e JSONError) Error() string { return e.Reason + ", " + e.Place }

// jsonError returns cause, placed at an offset in text.
func jsonError(text string, at int, cause JSONError) error {
	before := text[:at]
	cause.Place = fmt.Sprint("pos ", at-strings.LastIndexByte(before, '\n'))
	if lines := strings.Count(before, "\n"); lines > 0 {
		cause.Place = fmt.Sprintf("line %d, %s", lines+1, cause.Place)
	}
	return fault.InvalidJSON.Errorf("Error parsing JSON: %w", cause)
}

func (p *jsonParser) fail(format string, args ...any) error {
	return jsonError(p.text, p.at, JSONError{Reason: fmt.Sprintf(format, args...)})
}

// expected reports cause, or atEnd if the text has run out.
func (p *jsonParser) expected(cause, atEnd string) error {
	if p.at == len(p.text) {
		cause = atEnd
	}
	return jsonError(p.text, p.at, JSONError{Reason: cause})
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *jsonParser) value(depth int) error {
	switch c := p.peek(); {
	case c == '"' || c == '\'':
		p.out = append(p.out, byte(Text))
		return p.quoted()
	case c != '{' && c != '[':
		return p.scalar()
	case depth == MaxDepth:
		return p.fail("document is nested more than %d deep", MaxDepth)
	case c == '{':
		return p.object(depth + 1)
	}
	return p.array(depth + 1)
}

func (p *jsonParser) array(depth int) error {
	array := p.open(Array)
	p.at++
	for more := p.peek() != ']'; more; {
		if c := p.peek(); c == ',' || c == ']' {
			p.out = append(p.out, undefinedEncoding...)
		} else if err := p.value(depth); err != nil {
			return err
		}
		p.endItem()
		switch p.peek() {
		case ',':
			p.at++
		case ']':
			more = false
		default:
			return p.expected("missing comma", "incomplete array value")
		}
	}
	p.at++
	p.close(array)
	return nil
}

func (p *jsonParser) object(depth int) error {
	object := p.open(Object)
	p.at++
	for p.peek() != '}' {
		if err := p.field(depth); err != nil {
			return err
		}
		if c := p.peek(); c == ',' {
			p.at++
		} else if c != '}' {
			return p.expected("missing comma", "incomplete object value")
		}
	}
	if key, repeated := p.sortFields(object); repeated && !p.options.AllowDuplicates {
		reason := fmt.Sprintf("duplicate object attribute %q", clip(key))
		return jsonError(p.text, p.at, JSONError{Reason: reason, DuplicateKey: true})
	}
	p.at++
	p.close(object)
	return nil
}

func (p *jsonParser) field(depth int) error {
	start := len(p.out)
	if c := p.peek(); c == '"' || c == '\'' {
		if err := p.quoted(); err != nil {
			return err
		}
	} else if isDigit(c) {
		return p.fail("object attribute name cannot be a number")
	} else {
		p.out = append(p.out, p.word()...)
		if len(p.out) == start {
			return p.expected("invalid character in place of an attribute name", "incomplete object value")
		}
	}
	p.endItem()
	if p.peek() != ':' {
		return p.expected("missing colon", "incomplete object value")
	}
	p.at++
	keyEnd := len(p.out)
	if err := p.value(depth); err != nil {
		return err
	}
	if own(p.out[keyEnd:]) == undefinedEncoding {
		p.out = append(p.out[:keyEnd], nullEncoding...)
	}
	p.endItem()
	return nil
}

// word reads a number, keyword or bare key.
func (p *jsonParser) word() string {
	start := p.at
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; !isDigit(c) && c|0x20-'a' >= 26 && c != '.' && c != '-' && c != '+' && c != '_' && c != '$' {
			break
		}
	}
	return p.text[start:p.at]
}

var jsonKeywords = []struct {
	word  string
	value Value
}{
	{"true", NewBool(true)}, {"false", NewBool(false)}, {"null", JSONNull}, {"undefined", Value{}},
	{"NaN", NewFloat(math.NaN())},
	{"Infinity", NewFloat(math.Inf(1))}, {"-Infinity", NewFloat(math.Inf(-1))},
	{"inf", NewFloat(math.Inf(1))}, {"-inf", NewFloat(math.Inf(-1))},
}

// scalar reads a number or keyword. A number is exact unless it has an exponent or too many digits.
func (p *jsonParser) scalar() error {
	word := p.word()
	if n, ok := scanNumeral(word); ok {
		v, exact := n.exact()
		if !exact || strings.IndexByte(word, 'e') >= 0 || strings.IndexByte(word, 'E') >= 0 {
			f, err := strconv.ParseFloat(word, 64)
			if err != nil {
				return p.fail("number %s is out of range", clip(word))
			}
			v = NewFloat(f)
		}
		p.out = appendEncoded(p.out, v)
		return nil
	}
	for _, k := range jsonKeywords {
		if len(word) == len(k.word) && strings.EqualFold(word, k.word) {
			p.out = appendEncoded(p.out, k.value)
			return nil
		}
	}
	switch {
	case word == "" && p.at == len(p.text):
		return p.fail("incomplete value")
	case word == "":
		return p.fail("misplaced %q", p.text[p.at:p.at+1])
	case isDigit(word[0]):
		return p.fail("garbage in the numeric literal: %s", clip(word))
	}
	return p.fail("unknown keyword %q", clip(word))
}

// quoted appends the text of a string.
func (p *jsonParser) quoted() error {
	quote := p.text[p.at]
	p.at++
	for {
		end := p.at
		seen := byte(0)
		for ; end < len(p.text); end++ {
			c := p.text[end]
			if c == quote || c == '\\' || c == '\n' {
				break
			}
			seen |= c
		}
		plain := p.text[p.at:end]
		if seen >= utf8.RuneSelf && !utf8.ValidString(plain) {
			return p.fail("invalid UTF-8 in a string")
		}
		p.out = append(p.out, plain...)
		p.at = end
		switch {
		case end < len(p.text) && p.text[end] == quote:
			p.at++
			return nil
		case end+1 >= len(p.text) || p.text[end] == '\n':
			return p.fail("unterminated string")
		}
		if err := p.escape(); err != nil {
			return err
		}
	}
}

func (p *jsonParser) escape() error {
	c := p.text[p.at+1]
	if c >= utf8.RuneSelf {
		p.at++
		return nil
	}
	if c != 'u' {
		if i := strings.IndexByte("bfnrt", c); i >= 0 {
			c = "\b\f\n\r\t"[i]
		}
		p.out = append(p.out, c)
		p.at += 2
		return nil
	}
	r, ok := p.codeUnit()
	if !ok {
		return p.fail(`hex digit is expected in \u???? escape sequence`)
	}
	p.at += 6
	if utf16.IsSurrogate(r) {
		low, _ := p.codeUnit()
		r = utf16.DecodeRune(r, low)
		if r != utf8.RuneError {
			p.at += 6
		}
	}
	p.out = utf8.AppendRune(p.out, r)
	return nil
}

// codeUnit returns the value of the \uXXXX that comes next.
func (p *jsonParser) codeUnit() (rune, bool) {
	rest := p.text[p.at:]
	if len(rest) < 6 || rest[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[2:6], 16, 16)
	return rune(n), err == nil
}
