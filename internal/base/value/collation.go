package value

import (
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/firnlib/firn/internal/base/fault"
)

// A Collation is a rule for comparing text, such as en-ci. Nil compares by code point.
// Each specification has one Collation, so pointers can be compared.
//
// Vectors and values know nothing of it. Whoever compares text of a collated type
// compares its [SortKeys] instead.
type Collation struct {
	spec                      string
	ignoreCase, ignoreAccents bool
	ignorePunctuation         bool
	convert                   func(string) string // to upper or lower case, or nil
	trimLeft, trimRight       bool
	collators                 *sync.Pool // of *collator, which has state; nil without a locale
}

type collator struct {
	full, primary *collate.Collator
	buffer        collate.Buffer
}

var collations sync.Map // by specification

// ParseCollation returns the collation of a specification, or nil for the empty one.
func ParseCollation(spec string) (*Collation, error) {
	spec = strings.ToLower(spec)
	if spec == "" {
		return nil, nil
	}
	if c, ok := collations.Load(spec); ok {
		return c.(*Collation), nil
	}
	c, err := newCollation(strings.Clone(spec))
	if err != nil {
		return nil, err
	}
	first, _ := collations.LoadOrStore(c.spec, c)
	return first.(*Collation), nil
}

// specifierGroups names what each specifier decides. A specification may decide each thing once.
var specifierGroups = map[string]string{
	"ci": "case", "cs": "case", "ai": "accents", "as": "accents", "pi": "punctuation", "ps": "punctuation",
	"fl": "first letter", "fu": "first letter", "upper": "conversion", "lower": "conversion",
	"trim": "trimming", "ltrim": "trimming", "rtrim": "trimming",
}

func newCollation(spec string) (*Collation, error) {
	invalid := func(why string) error {
		return fault.Compilation("Invalid collation specification '%s': %s", clip(spec), why)
	}
	specifiers := strings.Split(spec, "-")
	locale := ""
	if specifierGroups[specifiers[0]] == "" {
		locale = specifiers[0]
		specifiers = specifiers[1:]
	}
	chosen := map[string]string{}
	for _, s := range specifiers {
		group := specifierGroups[s]
		if group == "" || chosen[group] != "" {
			return nil, invalid("'" + clip(s) + "' is unknown, repeated or out of place")
		}
		chosen[group] = s
	}
	c := &Collation{
		spec:              spec,
		ignoreCase:        chosen["case"] == "ci",
		ignoreAccents:     chosen["accents"] == "ai",
		ignorePunctuation: chosen["punctuation"] == "pi",
		convert:           map[string]func(string) string{"upper": Upper, "lower": Lower}[chosen["conversion"]],
		trimLeft:          chosen["trimming"] == "trim" || chosen["trimming"] == "ltrim",
		trimRight:         chosen["trimming"] == "trim" || chosen["trimming"] == "rtrim",
	}
	if chosen["first letter"] == "fu" {
		return nil, fault.Unsupported("the collation specifier fu")
	}
	if locale == "utf8" || locale == "bin" || locale == "" && len(specifiers) > 0 {
		if c.ignoreCase || c.ignoreAccents || c.ignorePunctuation {
			return nil, fault.Unsupported("the collation '%s', which has ci, ai or pi but no locale such as en", spec)
		}
		return c, nil
	}
	tag, err := language.Parse(locale)
	if err != nil {
		return nil, invalid("'" + clip(locale) + "' is not a locale")
	}
	c.collators = &sync.Pool{New: func() any { return c.newCollator(tag) }}
	return c, nil
}

func (c *Collation) newCollator(tag language.Tag) *collator {
	var options []collate.Option
	if c.ignoreCase {
		options = append(options, collate.IgnoreCase)
	}
	return &collator{
		full:    collate.New(tag, options...),
		primary: collate.New(tag, collate.IgnoreCase, collate.IgnoreDiacritics),
	}
}

// String returns the specification.
func (c *Collation) String() string { return c.spec }

// CollationOf returns the collation of a type, or nil.
func CollationOf(t Type) *Collation { return t.collation }

// Collated returns the text type t with a collation, which may be nil.
func Collated(t Type, c *Collation) Type {
	t.collation = c
	return t
}

// IsBinary reports whether c compares by code point.
func (c *Collation) IsBinary() bool { return c == nil || c.collators == nil && c.IsExact() }

// IsExact reports whether only the same text is equal under c, although it may sort otherwise.
func (c *Collation) IsExact() bool {
	return c == nil || !c.ignoreCase && !c.ignoreAccents && !c.ignorePunctuation && c.convert == nil && !c.trimLeft && !c.trimRight
}

// CanFold reports whether [Collation.Fold] keeps the wildcards of a pattern.
func (c *Collation) CanFold() bool { return !c.ignorePunctuation }

// Fold returns s without the differences that c ignores, for finding one text in another.
func (c *Collation) Fold(s string) string {
	s = c.prepare(s)
	if c.ignoreCase {
		s = Lower(s)
	}
	if c.ignoreAccents {
		s = withoutAccents(s)
	}
	return s
}

func (c *Collation) prepare(s string) string {
	if c.trimLeft {
		s = strings.TrimLeft(s, " ")
	}
	if c.trimRight {
		s = strings.TrimRight(s, " ")
	}
	if c.convert != nil {
		s = c.convert(s)
	}
	if c.ignorePunctuation {
		s = without(s, unicode.P, unicode.White_Space)
	}
	return s
}

func withoutAccents(s string) string { return without(norm.NFD.String(s), unicode.Mn) }

func without(s string, classes ...*unicode.RangeTable) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, classes...) {
			return -1
		}
		return r
	}, s)
}

// SortKey returns bytes that order as s does under c.
func (c *Collation) SortKey(s string) string {
	s = c.prepare(s)
	if c.collators == nil {
		return s
	}
	k := c.collators.Get().(*collator)
	defer c.collators.Put(k)
	k.buffer.Reset()
	if !c.ignoreAccents {
		return string(k.full.KeyFromString(&k.buffer, s))
	}
	// The locale says which marks make a letter of their own. Then case, if it counts, breaks ties.
	key := string(k.primary.KeyFromString(&k.buffer, s))
	if c.ignoreCase {
		return key
	}
	return key + "\x00\x00" + string(k.full.KeyFromString(&k.buffer, withoutAccents(s)))
}

// Compare is the package's Compare for two texts under c.
func (c *Collation) Compare(a, b Value) int {
	if c.IsBinary() || a.IsNull() || b.IsNull() {
		return Compare(a, b)
	}
	return strings.Compare(c.SortKey(a.bytes), c.SortKey(b.bytes))
}

// SortKeys returns a vector that compares and hashes as v should under c. If c is binary, that is v.
func SortKeys(v *Vector, c *Collation) *Vector {
	if c.IsBinary() {
		return v
	}
	keys := NewVector(Binary.Type(), v.n)
	for i := range v.n {
		if v.IsNull(i) {
			keys.AppendNull()
		} else {
			keys.AppendText(c.SortKey(v.Text(i)))
		}
	}
	return keys
}
