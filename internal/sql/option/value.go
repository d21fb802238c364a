package option

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
)

// A Checker returns the stored form of an option's value, or why it is not one.
type Checker func(text string) (string, error)

// AnyText accepts every value as it is.
func AnyText(text string) (string, error) { return text, nil }

// OneOf accepts the given words, in any case.
func OneOf(words ...string) Checker {
	return func(text string) (string, error) {
		if word := strings.ToUpper(text); slices.Contains(words, word) {
			return word, nil
		}
		return "", fault.Invalid("it must be one of %s", strings.Join(words, ", "))
	}
}

// Boolean accepts TRUE and FALSE.
var Boolean = OneOf("TRUE", "FALSE")

// Between accepts the whole numbers from least to most.
func Between(least, most int64) Checker {
	return func(text string) (string, error) {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && least <= n && n <= most {
			return strconv.FormatInt(n, 10), nil
		}
		return "", fault.Invalid("it must be a whole number from %d to %d", least, most)
	}
}

var (
	natural = Between(0, math.MaxInt32)
	integer = Between(math.MinInt64, math.MaxInt64)
)

// OnlyAs accepts the value at which an option changes nothing, and refuses the rest as unsupported.
func OnlyAs(harmless string) Checker {
	return func(text string) (string, error) {
		if !strings.EqualFold(text, harmless) {
			return "", fault.ErrUnsupported
		}
		return harmless, nil
	}
}

func upperCase(text string) (string, error) { return strings.ToUpper(text), nil }

func stringList(text string) (string, error) {
	if !strings.HasPrefix(text, "(") {
		text = "(" + ident.Literal(text) + ")"
	}
	_, err := parse.List(text)
	return text, err
}

// Entries returns the entries of a list that stringList has passed. It is never nil.
func Entries(text string) []string {
	list, _ := parse.List(text)
	entries := make([]string, len(list))
	for i, o := range list {
		entries[i] = o.Text
	}
	return entries
}

// secret keeps only that credentials were given: firn has no use for them.
func secret(string) (string, error) { return "(given)", nil }

// optionText returns an option's value as text: a list as it would be written, a flag as TRUE.
func optionText(b *plan.Binder, o *ast.Option) (string, error) {
	switch o.Kind {
	case ast.FlagOption:
		return "TRUE", nil
	case ast.ExprOption:
		v, err := b.Constant(o.Expr)
		return TextOf(v), err
	case ast.ListOption:
		return spellList(o.List), nil
	case ast.WordOption:
		if strings.HasSuffix(o.Name, "FILE_FORMAT") || o.Name == "FORMAT_NAME" || references[o.Name] != "" {
			return ident.Spell(o.Ref.Parts), nil
		}
	}
	return o.Text, nil
}

func spellList(list ast.Options) string {
	parts := make([]string, len(list))
	for i, o := range list {
		parts[i] = o.Text
		switch {
		case o.Kind == ast.ListOption:
			parts[i] = spellList(o.List)
		case o.Kind == ast.StringOption:
			parts[i] = ident.Literal(o.Text)
		case o.Kind == ast.WordOption && o.Text != strings.ToUpper(o.Text):
			parts[i] = ident.Spell(o.Ref.Parts)
		}
		if o.Name != "" {
			parts[i] = o.Name + " = " + parts[i]
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// TextOf returns a value as text, which is empty for NULL.
func TextOf(v value.Value) string {
	if v.IsNull() {
		return ""
	}
	return string(value.AppendText(nil, v, nil))
}

func warehouseSize(text string) (string, error) {
	i := spec.SizeIndex(text)
	if i < 0 {
		return "", fault.Invalid("it must be one of %s", strings.Join(spec.WarehouseSizes, ", "))
	}
	return spec.WarehouseSizes[i], nil
}

// serverlessSize is warehouseSize up to the largest that a task can have. It keeps the spelling.
func serverlessSize(text string) (string, error) {
	size, err := warehouseSize(text)
	if largest := "2X-Large"; spec.SizeRate(cmp.Or(size, largest)) > spec.SizeRate(largest) {
		return "", fault.Invalid("it must be at most %s", largest)
	}
	return text, err
}

func targetLag(text string) (string, error) {
	if strings.EqualFold(text, spec.Downstream) {
		return spec.Downstream, nil
	}
	if spec.ParseLag(text) < time.Minute {
		return "", fault.Invalid("it must be DOWNSTREAM, or at least 60 seconds, as in '5 minutes'")
	}
	return text, nil
}

var hardware = OneOf("STANDARD_GEN_1", "STANDARD_GEN_2", "MEMORY_1X", "MEMORY_1X_X86", "MEMORY_16X", "MEMORY_16X_X86", "MEMORY_64X", "MEMORY_64X_X86")

func naturalOrNull(text string) (string, error) {
	return natural(strings.Replace(text, "NULL", "0", 1))
}
