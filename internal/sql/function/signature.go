package function

import (
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

type signature struct {
	params   []param
	required int
	variadic bool // the last parameter repeats
	result   string
}

type param struct {
	word     string
	nullable bool // even a strict body sees its NULL
}

// parseSignature reads "a, b?, c... -> result". A question mark makes a parameter
// optional, an exclamation mark lets its NULL through, and dots repeat it.
//
// A parameter is the name of a type, to which the argument is coerced, or one of
//
//	any       as it comes
//	int       a whole NUMBER
//	condition a BOOLEAN, to which nothing is coerced
//	numeric   a NUMBER or FLOAT
//	string    VARCHAR, or BINARY if any of the call's strings is
//	datetime  a DATE, TIME or timestamp
//	moment    the same, or text or a VARIANT read as a timestamp
//
// The result is a type, perhaps with a size, or int, string, or same for that of the first argument.
func parseSignature(text string) (s signature) {
	params, result, _ := strings.Cut(text, "->")
	s.result = strings.TrimSpace(result)
	for word := range strings.FieldsSeq(params) {
		s.params = append(s.params, param{strings.TrimRight(word, "?!.,"), strings.Contains(word, "!")})
		s.variadic = strings.HasSuffix(word, "...")
		if !strings.Contains(word, "?") {
			s.required++
		}
	}
	return s
}

func (s signature) param(i int) param { return s.params[min(i, len(s.params)-1)] }

var kindsByWord = map[string]value.Kind{
	"text": value.Text, "binary": value.Binary, "int": value.Number, "number": value.Number, "float": value.Float,
	"boolean": value.Boolean, "condition": value.Boolean, "date": value.Date, "time": value.Time, "timestamp_ntz": value.TimestampNTZ,
	"timestamp_ltz": value.TimestampLTZ, "timestamp_tz": value.TimestampTZ, "variant": value.Variant, "object": value.Object, "array": value.Array,
}

// coerce converts the arguments to a signature, and sets the result type.
func (c *call) coerce(s signature) {
	if n := len(c.args); n < s.required {
		c.failCompile(fault.TooFewArguments, "not enough arguments for function [%s], expected %d, got %d", c.name, s.required, n)
	} else if n > len(s.params) && !s.variadic {
		c.failCompile(fault.TooManyArguments, "too many arguments for function [%s], expected %d, got %d", c.name, len(s.params), n)
	}
	if c.err != nil {
		return
	}
	stringType := value.Text.Type()
	for i := range c.args {
		if s.param(i).word == "string" && c.kind(i) == value.Binary {
			stringType = value.Binary.Type()
		}
	}
	converted := make([]rel.Expr, len(c.args))
	for i, arg := range c.args {
		converted[i] = c.convert(arg, s.param(i).word, stringType)
		if s.param(i).nullable {
			c.nullable |= 1 << i
		}
	}
	c.args = converted
	switch word, size, sized := strings.Cut(s.result, "("); {
	case word == "same":
		c.result = c.args[0].Type()
	case word == "string":
		c.result = stringType
	case word == "int":
		c.result = countType
	case sized:
		n, _ := strconv.Atoi(strings.TrimSuffix(size, ")"))
		c.result = value.Type{Kind: kindsByWord[word], Length: n}
		if word == "number" {
			c.result = value.NumberType(n, 0)
		}
	default:
		c.result = kindsByWord[word].Type()
	}
}

func (c *call) convert(arg rel.Expr, word string, stringType value.Type) rel.Expr {
	switch k := arg.Type().Kind; {
	case word == "any", value.IsInterval(k) && (word == "numeric" || word == "datetime"): // see checkIntervals
		return arg
	case word == "condition" && k != value.Boolean && k != value.Null:
		return c.badTypes()
	case word == "string":
		return c.implicit(arg, stringType)
	case word == "numeric":
		return c.asNumeric(arg, value.Float.Type())
	case word == "datetime" && !isMoment(k) && k != value.Null:
		return c.failCompile(fault.UnsupportedArgumentType, "Function %s does not support %s argument type", c.name, arg.Type())
	case word == "moment", word == "datetime":
		return c.asMoment(arg)
	}
	return c.implicit(arg, kindsByWord[word].Type())
}

func (c *call) asMoment(e rel.Expr) rel.Expr {
	switch k := e.Type().Kind; {
	case isMoment(k):
		return e
	case k == value.Number:
		return c.badTypes()
	}
	return c.implicit(e, value.TimestampNTZ.Type())
}

// asNumeric returns e as a NUMBER or FLOAT. Text becomes the kind given.
func (c *call) asNumeric(e rel.Expr, ofText value.Type) rel.Expr {
	switch e.Type().Kind {
	case value.Number, value.Float:
		return e
	case value.Null:
		return c.cast(e, countType)
	case value.Text:
		if ofText.Kind == value.Number {
			ofText = numericReading(e)
			ofText.Precision = max(ofText.Precision, textAsNumber.Precision)
		}
		return c.cast(e, ofText)
	}
	return c.implicit(e, value.Float.Type())
}

// numericReading returns the type that text takes when it meets a NUMBER.
func numericReading(text rel.Expr) value.Type {
	if v, known := constant(text); known {
		if n, err := value.ParseNumber(v.Text()); err == nil {
			return n.Type()
		}
	}
	return textAsNumber
}
