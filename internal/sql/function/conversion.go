package function

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var conversionFunctions = slices.Concat(
	[]entry{
		custom("TO_CHAR TO_VARCHAR", "any, text?", toText),
		custom("TO_VARIANT", "any", castTo(value.Variant)),
		custom("TO_ARRAY", "any", castTo(value.Array)),
		custom("TO_OBJECT", "any", castTo(value.Object)),
		custom("DATE", "any, text?", func(c *call) rel.Expr {
			if c.kind(0) == value.Number { // unlike TO_DATE, it takes a count from 1970
				c.args[0] = c.cast(c.args[0], value.Text.Type())
			}
			return c.toMoment(value.Date)
		}),
		custom("TIME", "any", momentOfKind(value.Time)),
	},
	withTry(custom("TO_BOOLEAN", "any", castTo(value.Boolean))),
	withTry(custom("TO_BINARY", "any, text?", toBinary)),
	withTry(custom("TO_NUMBER TO_DECIMAL TO_NUMERIC", "any, any?, any?, any?", func(c *call) rel.Expr {
		if c.optional(1).Type().Kind == value.Text {
			return c.readNumber(c.declaredNumber(2))
		}
		return c.explicit(c.args[0], c.declaredNumber(1))
	})),
	withTry(custom("TO_DOUBLE", "any, text?", func(c *call) rel.Expr {
		if len(c.args) == 2 {
			return c.readNumber(value.Float.Type())
		}
		return castTo(value.Float)(c)
	})),
	withTry(custom("TO_DATE", "any, text?", momentOfKind(value.Date))),
	withTry(custom("TO_TIME", "any, text?", momentOfKind(value.Time))),
	withTry(custom("TO_TIMESTAMP", "any, any?", func(c *call) rel.Expr { return c.toMoment(c.env.Settings.OrDefault().TimestampKind) })),
	withTry(custom("TO_TIMESTAMP_NTZ", "any, any?", momentOfKind(value.TimestampNTZ))),
	withTry(custom("TO_TIMESTAMP_LTZ", "any, any?", momentOfKind(value.TimestampLTZ))),
	withTry(custom("TO_TIMESTAMP_TZ", "any, any?", momentOfKind(value.TimestampTZ))),
)

func castTo(k value.Kind) func(*call) rel.Expr {
	return func(c *call) rel.Expr { return c.explicit(c.args[0], k.Type()) }
}

// declaredNumber reads the precision and scale that may start at argument i.
func (c *call) declaredNumber(i int) value.Type {
	t := value.Number.Type()
	sizes := []*int{&t.Precision, &t.Scale}
	for j := i; j < len(c.args); j++ {
		if j-i >= len(sizes) || !c.args[j].Type().Alike(countType) {
			c.badTypes()
			break
		}
		*sizes[j-i] = c.count(j)
	}
	c.note(t.Check())
	if c.err != nil {
		return value.Number.Type()
	}
	return t
}

// formatted makes a body that has argument 1 as a number format, compiled once if it is a constant.
func (c *call) formatted(use func(r *row, f *value.NumberFormat) value.Value) body {
	if model, known := constant(c.args[1]); known {
		if f, err := value.ParseNumberFormat(model.Text()); err == nil {
			return func(r *row) value.Value { return use(r, f) }
		}
	}
	return func(r *row) value.Value {
		f, err := value.ParseNumberFormat(r.text(1))
		if err != nil {
			return r.fail(err)
		}
		return use(r, f)
	}
}

// readsText prepares the first argument to be read by a format.
func (c *call) readsText(to value.Type) {
	if k := c.kind(0); c.canTry(c.args[0].Type(), to) && k != value.Text && k != value.Variant && k != value.Null {
		c.badTypes()
	}
	c.args[0] = c.implicit(c.args[0], value.Text.Type())
}

func (c *call) readNumber(t value.Type) rel.Expr {
	c.readsText(t)
	return c.strict(t, c.formatted(func(r *row, f *value.NumberFormat) value.Value { return r.check(f.Read(r.text(0), t)) }))
}

func toText(c *call) rel.Expr {
	t := value.Text.Type()
	switch k := c.kind(0); {
	case len(c.args) == 1 || k == value.Null:
		return c.cast(c.args[0], t)
	case k.IsNumeric():
		return c.strict(t, c.formatted(func(r *row, f *value.NumberFormat) value.Value { return value.NewText(f.Print(r.args[0])) }))
	case isMoment(k):
		return c.strict(t, func(r *row) value.Value {
			return value.NewText(string(value.AppendTime(nil, r.args[0], r.text(1), r.settings)))
		})
	case k == value.Binary:
		return c.strict(t, func(r *row) value.Value {
			text := value.AppendBinary(nil, r.text(0), r.binaryFormat())
			if !utf8.Valid(text) {
				return r.fail(fault.InvalidUTF8.Errorf("Invalid UTF8 detected while decoding '%.256s'", r.args[0]))
			}
			return value.NewText(string(text))
		})
	}
	return c.failCompile(fault.TooManyArguments, "too many arguments for function [%s] of a %s, expected 1, got 2", c.name, c.kind(0))
}

func (r *row) binaryFormat() value.BinaryFormat {
	format, err := value.ParseBinaryFormat(r.text(1))
	if err != nil {
		r.fail(fault.Invalid("%s", fault.From(err).Message)) // not a bad value, so TRY_ does not hide it
	}
	return format
}

func toBinary(c *call) rel.Expr {
	if len(c.args) == 1 {
		return castTo(value.Binary)(c)
	}
	c.readsText(value.Binary.Type())
	return c.strict(value.Binary.Type(), func(r *row) value.Value { return r.check(value.ParseBinary(r.text(0), r.binaryFormat())) })
}

func momentOfKind(k value.Kind) func(*call) rel.Expr {
	return func(c *call) rel.Expr { return c.toMoment(k) }
}

func (c *call) toMoment(k value.Kind) rel.Expr {
	switch from := c.kind(0); {
	case len(c.args) == 1:
		return c.explicit(c.args[0], k.Type())
	case c.kind(1) == value.Number && k.IsTimestamp() && !c.try && (from == value.Number || from == value.Null):
		scale := c.count(1)
		if scale < 0 || scale > value.MaxTimeScale {
			return c.invalid("the scale of %s must be from 0 to 9", c.name)
		}
		return c.strict(k.Type(), func(r *row) value.Value {
			return r.check(value.FromEpoch(r.check(value.Mul(r.args[0], value.NewScaled(1, scale), value.MaxTimeScale)), k, r.settings))
		})
	case c.kind(1) != value.Text && c.kind(1) != value.Null:
		return c.badTypes()
	}
	c.readsText(k.Type())
	return c.strict(k.Type(), func(r *row) value.Value {
		for format := range strings.SplitSeq(r.text(1), "|") {
			if v, err := value.ParseTime(r.text(0), k, format, r.settings); err == nil {
				return v
			}
		}
		return r.check(value.ParseTime(r.text(0), k, r.text(1), r.settings))
	})
}
