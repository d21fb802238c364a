package value

import (
	"math"
	"strconv"
	"strings"
)

// AppendJSON appends v as TO_JSON prints it, without white space. NULL is undefined.
func AppendJSON(dst []byte, v Value, s *Settings) []byte {
	return jsonPrinter{settings: s}.value(dst, v, 0)
}

// AppendIndentedJSON appends v as Snowflake shows it in a result, one item a line.
func AppendIndentedJSON(dst []byte, v Value, s *Settings) []byte {
	return jsonPrinter{settings: s, indent: true}.value(dst, v, 0)
}

type jsonPrinter struct {
	settings *Settings
	indent   bool
	strict   bool // write only what any JSON parser reads, and every digit of a float
}

func (p jsonPrinter) value(dst []byte, v Value, depth int) []byte {
	if v.kind == Null && !p.strict {
		return append(dst, "undefined"...)
	}
	v = v.Unwrap()
	switch v.kind {
	case Null:
		return append(dst, "null"...)
	case Number, Boolean:
		return AppendText(dst, v, nil)
	case Float:
		return p.float(dst, v.Float())
	case Text:
		return appendQuoted(dst, v.bytes)
	case Object, Array:
		return p.container(dst, v, depth)
	}
	// A format may print any character, so the text is quoted after itself and moved back.
	start := len(dst)
	dst = AppendText(dst, v, p.settings)
	end := len(dst)
	dst = appendQuoted(dst, own(dst[start:]))
	return append(dst[:start], dst[end:]...)
}

func (p jsonPrinter) float(dst []byte, f float64) []byte {
	var word string
	switch {
	case math.IsNaN(f):
		word = "NaN"
	case math.IsInf(f, 1):
		word = "Infinity"
	case math.IsInf(f, -1):
		word = "-Infinity"
	case p.strict:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	default:
		return strconv.AppendFloat(dst, f, 'e', 15, 64)
	}
	if p.strict {
		return appendQuoted(dst, word)
	}
	return append(dst, word...)
}

func (p jsonPrinter) container(dst []byte, v Value, depth int) []byte {
	brackets := "[]"
	if v.kind == Object {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	c := itemsOf(v.bytes)
	for i := 0; i < c.n; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = p.newLine(dst, depth+1)
		if v.kind == Object {
			dst = append(appendQuoted(dst, c.at(i)), ':')
			if p.indent {
				dst = append(dst, ' ')
			}
			i++
		}
		dst = p.value(dst, c.value(i), depth+1)
	}
	if c.n > 0 {
		dst = p.newLine(dst, depth)
	}
	return append(dst, brackets[1])
}

func (p jsonPrinter) newLine(dst []byte, depth int) []byte {
	if p.indent {
		dst = append(dst, '\n')
		for range depth {
			dst = append(dst, "  "...)
		}
	}
	return dst
}

func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	start := 0
	for i, c := range []byte(s) {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, s[start:i]...)
		start = i + 1
		if j := strings.IndexByte("\"\\\b\f\n\r\t", c); j >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[j])
		} else {
			dst = AppendBinary(append(dst, `\u00`...), s[i:i+1], Hex)
		}
	}
	return append(append(dst, s[start:]...), '"')
}
