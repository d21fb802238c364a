package pipe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// A Type is a kind of file.
type Type string

// The kinds of file. Parquet and Avro need a blank import of ext/parquet and ext/avro.
const (
	CSV     Type = "CSV"
	JSON    Type = "JSON"
	Parquet Type = "PARQUET"
	Avro    Type = "AVRO"
)

// None turns off a delimiter or escape character that has a default.
const None = "NONE"

// A Format is a FILE FORMAT. Its zero fields are Snowflake's defaults, so the zero Format is CSV.
type Format struct {
	Type        Type
	Compression Compression // detected, unless set; gzip when unloading
	Extension   string      // FILE_EXTENSION, when unloading

	// NullIf lists the texts that mean NULL: nil means \N, and an empty list none.
	// Outside CSV, it and TrimSpace act only in a load by column name.
	NullIf                                  []string
	TrimSpace                               bool
	DateFormat, TimeFormat, TimestampFormat string // the session's, unless set
	BinaryFormat                            string // HEX, BASE64 or UTF8
	ReplaceInvalid                          bool   // REPLACE_INVALID_CHARACTERS
	KeepBOM                                 bool   // SKIP_BYTE_ORDER_MARK = FALSE
	SingleLine                              bool   // MULTI_LINE = FALSE

	// For CSV.
	FieldDelimiter   string // a comma, unless set
	RecordDelimiter  string // LF or CRLF, unless set
	Quote            string // FIELD_OPTIONALLY_ENCLOSED_BY
	Escape           string // inside quotes
	EscapeUnenclosed string // outside quotes: a backslash, unless set
	SkipHeader       int
	ParseHeader      bool
	SkipBlankLines   bool
	KeepEmpty        bool   // EMPTY_FIELD_AS_NULL = FALSE
	AnyFieldCount    bool   // ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE
	Encoding         string // UTF-8, unless set

	// For JSON.
	StripOuterArray, StripNullValues, AllowDuplicate bool

	// For Parquet.
	KeepBinary   bool // BINARY_AS_TEXT = FALSE
	LogicalTypes bool // USE_LOGICAL_TYPE
	Vectorized   bool // USE_VECTORIZED_SCANNER, which implies the two above
}

// IsCSV reports whether f's records are numbered fields, not one VARIANT.
func (f *Format) IsCSV() bool { return f.Type == "" || f.Type == CSV }

// hasSchema reports whether files of the format name their fields and types, and so are read by a codec.
func (f *Format) hasSchema() bool { return f.Type == Parquet || f.Type == Avro }

func (f *Format) codecOptions() codec.Options {
	o := codec.Options{BinaryAsText: !f.KeepBinary && !f.Vectorized, ReplaceInvalid: f.ReplaceInvalid}
	switch {
	case f.Vectorized:
		o.Scanner = codec.VectorizedScanner
	case f.LogicalTypes:
		o.Scanner = codec.LogicalScanner
	}
	return o
}

// orNone returns an option's value, its default if it is unset, and "" for [None].
func orNone(option, otherwise string) string {
	if option == None {
		return ""
	}
	return cmp.Or(option, otherwise)
}

func (f *Format) nullIf() []string {
	if f.NullIf == nil {
		return []string{`\N`}
	}
	return f.NullIf
}

// Check reports options that Snowflake would refuse, or that firn lacks.
func (f *Format) Check() error {
	field := orNone(f.FieldDelimiter, ",")
	record := orNone(f.RecordDelimiter, "\n")
	quote := orNone(f.Quote, "")
	switch {
	case !f.IsCSV() && f.Type != JSON && !f.hasSchema():
		return fault.Unsupported("files of the type %s", f.Type)
	case f.SkipHeader < 0:
		return fault.Invalid("SKIP_HEADER cannot be negative")
	case f.SkipHeader > 0 && f.ParseHeader:
		return fault.Invalid("SKIP_HEADER cannot be used with PARSE_HEADER = TRUE")
	case quote != "" && quote != `"` && quote != "'":
		return fault.Invalid("invalid value [%s] for parameter 'FIELD_OPTIONALLY_ENCLOSED_BY': it must be a single or double quote, or NONE", quote)
	case len(orNone(f.Escape, "")) > 1 || len(orNone(f.EscapeUnenclosed, "")) > 1:
		return fault.Invalid("ESCAPE and ESCAPE_UNENCLOSED_FIELD must each be one single-byte character, or NONE")
	case len([]rune(field)) > 20 || len([]rune(record)) > 20:
		return fault.Invalid("FIELD_DELIMITER and RECORD_DELIMITER have at most 20 characters")
	case field != "" && record != "" && (strings.Contains(field, record) || strings.Contains(record, field)):
		return fault.Invalid("FIELD_DELIMITER %q and RECORD_DELIMITER %q conflict: neither may contain the other", field, record)
	case field != "" && slices.Contains([]string{quote, orNone(f.Escape, ""), orNone(f.EscapeUnenclosed, `\`)}, field):
		return fault.Invalid("FIELD_DELIMITER %q conflicts with the quote or an escape character", field)
	}
	if _, err := value.ParseBinaryFormat(cmp.Or(f.BinaryFormat, "HEX")); err != nil {
		return err
	}
	return cmp.Or(checkEncodingName(f.Encoding), f.Compression.check(f.Type))
}

// settings returns the session's settings under f's formats.
func (f *Format) settings(session *value.Settings) *value.Settings {
	s := *session.OrDefault()
	set := func(format string, targets ...*string) {
		for _, target := range targets {
			if format != "" && !strings.EqualFold(format, "AUTO") {
				*target = format
			}
		}
	}
	set(f.DateFormat, &s.DateInput, &s.DateOutput)
	set(f.TimeFormat, &s.TimeInput, &s.TimeOutput)
	set(f.TimestampFormat, &s.TimestampInput, &s.TimestampNTZOutput, &s.TimestampLTZOutput, &s.TimestampTZOutput)
	s.BinaryInput, _ = value.ParseBinaryFormat(cmp.Or(f.BinaryFormat, "HEX")) // Check has passed it
	s.BinaryOutput = s.BinaryInput
	return &s
}
