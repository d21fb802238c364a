package hashkey

import (
	"reflect"
	"slices"

	"github.com/firnlib/firn/internal/base/digest"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// An Algorithm is a hash function.
type Algorithm uint8

// The algorithms.
const (
	MD5    = Algorithm(digest.MD5)
	SHA1   = Algorithm(digest.SHA1)
	SHA256 = Algorithm(digest.SHA256)
)

// AllNull says what a row hashes to when all its columns are NULL.
type AllNull uint8

// The choices for a row of NULLs.
const (
	AllNullHashed AllNull = iota // the hash of its NULL texts, as for any row
	AllNullIsNull                // NULL
	AllNullIsZero                // a digest of zero bytes
)

// Rules say how the columns of a key, or of a hashdiff, become text.
type Rules struct {
	Trim        bool   // take blanks off both ends, as Snowflake's TRIM does
	EmptyIsNull bool   // treat what is then empty as NULL
	Upper       bool   // upper-case, as Snowflake's UPPER does
	NullText    string // the text that stands for NULL; it is never quoted or upper-cased
	// AllNull also applies to several columns that each give the NULL text.
	AllNull AllNull
}

// An Escape replaces one text with another inside each value.
type Escape struct{ Old, New string }

// A Config says how hash keys and hashdiffs are made.
//
// A value is cast to text, trimmed, tested for NULL, checked against Reserved,
// escaped, given its Tokens, quoted, upper-cased, and rid of the Ignored characters, in that order.
type Config struct {
	Algorithm Algorithm
	Hex       bool // columns hold lower-case hexadecimal VARCHAR, not BINARY
	Separator string

	Keys  Rules
	Diffs Rules

	// Tenant and CollisionCode, where set, come before each hub's business key,
	// and are standardised like it.
	Tenant, CollisionCode string

	Quote    string   // written on both sides of each value
	Escapes  []Escape // applied in order
	Reserved []string // a value that contains one of these is an error, unless Tokens has it
	Tokens   []Escape // stand for reserved texts, in order; one whose text is not reserved does nothing
	Ignored  string   // characters that are removed

	SortDiff    bool // a hashdiff takes its columns in order of name, ignoring case
	KeysInDiff  bool // a hashdiff starts with its parent's business keys
	TrimDiffEnd bool // separators at the end of a hashdiff's text are cut, so a new empty column changes nothing

	// UTC has a time.Time hashed by its time in UTC, as a SQL argument is stored.
	// Without it, its wall clock counts, as when it is inserted from Go.
	UTC bool

	// NullChildKeys has a vault store a multi-active row whose child key is NULL.
	NullChildKeys bool

	// Formats for dates and times. An empty one means the session's output format.
	DateFormat, TimeFormat string
	TimestampFormat        string // for TIMESTAMP_NTZ
	ZonedTimestampFormat   string // for TIMESTAMP_LTZ and TIMESTAMP_TZ
}

// AutomateDV returns the defaults of AutomateDV, which are this package's too.
func AutomateDV() Config {
	return Config{
		Separator: "||",
		Keys:      Rules{Trim: true, EmptyIsNull: true, Upper: true, NullText: "^^", AllNull: AllNullIsNull},
		Diffs:     Rules{Trim: true, EmptyIsNull: true, Upper: true, NullText: "^^"},
		SortDiff:  true,
	}
}

// Datavault4dbt returns the defaults of datavault4dbt 2.0.
//
// That tool replaces a quote, ^^ or || inside a value with a token. If your project
// sets its own, put them in Tokens.
func Datavault4dbt() Config {
	return Config{
		Hex:       true,
		Separator: "||",
		Keys:      Rules{Trim: true, Upper: true, NullText: "^^", AllNull: AllNullIsZero},
		Diffs:     Rules{Trim: true, NullText: "^^", AllNull: AllNullIsZero},
		Quote:     `"`,
		Escapes:   []Escape{{`\`, `\\`}},
		Reserved:  []string{`"`, "^^", "||"},
		Tokens: []Escape{
			{`"`, "dv4dbt-quote-replacement"},
			{"^^", "dv4dbt-null-replacement"},
			{"||", "dv4dbt-concat-replacement"},
		},
		Ignored:       "\t\n\v\r",
		NullChildKeys: true,
	}
}

// Diepvries returns the defaults of Picnic's diepvries.
func Diepvries() Config {
	return Config{
		Hex:                  true,
		Separator:            "|~~|",
		Keys:                 Rules{NullText: "dv_unknown"},
		KeysInDiff:           true,
		TrimDiffEnd:          true,
		DateFormat:           "YYYY-MM-DD",
		TimeFormat:           "HH24:MI:SS.FF9",
		TimestampFormat:      "YYYY-MM-DD HH24:MI:SS.FF9",
		ZonedTimestampFormat: "YYYY-MM-DD HH24:MI:SS.FF9 TZHTZM",
	}
}

// Cuba returns the defaults of Patrick Cuba's Data Vault templates.
func Cuba() Config {
	return Config{
		Algorithm:     SHA1,
		Separator:     "||",
		Keys:          Rules{Trim: true, EmptyIsNull: true, Upper: true, NullText: "-1"},
		Diffs:         Rules{Trim: true, EmptyIsNull: true},
		CollisionCode: "default",
	}
}

// Check reports a setting that cannot work.
func (c Config) Check() error {
	switch c = c.orDefault(); {
	case c.Algorithm > SHA256:
		return fault.Invalid("hash algorithm %d is unknown", c.Algorithm)
	case max(c.Keys.AllNull, c.Diffs.AllNull) > AllNullIsZero:
		return fault.Invalid("the hash configuration has an unknown AllNull")
	case c.Separator == "":
		return fault.Invalid("the hash configuration has no separator; start from a preset such as hashkey.AutomateDV()")
	case slices.Contains(c.Reserved, "") || slices.ContainsFunc(c.Escapes, func(e Escape) bool { return e.Old == "" }):
		return fault.Invalid("the hash configuration escapes or reserves the empty text")
	}
	return nil
}

// Type returns the type of a column of hashes, which is a storage.Type. It is the zero
// Type if the algorithm is unknown.
func (c Config) Type() value.Type {
	if c.Algorithm > SHA256 {
		return value.Type{}
	}
	size := digest.Algorithm(c.Algorithm).Size()
	if c.Hex {
		return value.TextType(2 * size)
	}
	return value.Type{Kind: value.Binary, Length: size}
}

// resolved returns c with its defaults, and with its Tokens moved to Escapes.
func (c Config) resolved() Config {
	c = c.orDefault()
	for _, token := range c.Tokens {
		if i := slices.Index(c.Reserved, token.Old); i >= 0 {
			c.Escapes = append(slices.Clip(c.Escapes), token)
			c.Reserved = slices.Delete(slices.Clone(c.Reserved), i, i+1)
		}
	}
	c.Tokens = nil
	return c
}

func (c Config) orDefault() Config {
	if reflect.ValueOf(c).IsZero() {
		return AutomateDV()
	}
	return c
}
