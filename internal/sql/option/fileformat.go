package option

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/pipe"
)

// A formatOption is an option of FILE FORMAT.
type formatOption struct {
	name      string
	types     string // the types of file that take it
	otherwise string // its default, as DESCRIBE shows it
	check     Checker
	set       func(f *pipe.Format, text string) // nil if firn takes only its default, or none of its types
}

// character reads a delimiter, quote or escape, which may also be spelled as in '0x2c', '\\054' or '\xC2\xA2'.
func character(text string) (string, error) {
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		if c, err := strconv.ParseUint(digits, 16, 7); err == nil {
			return string(rune(c)), nil
		}
	}
	if text == "" || strings.EqualFold(text, pipe.None) {
		return pipe.None, nil
	}
	if unescaped, err := strconv.Unquote(`"` + text + `"`); err == nil && text[0] == '\\' && utf8.ValidString(unescaped) {
		return unescaped, nil
	}
	// A string literal has made a character of each \xNN, where this option means a byte.
	if bytes, err := charmap.ISO8859_1.NewEncoder().String(text); err == nil && utf8.ValidString(bytes) {
		return bytes, nil
	}
	return text, nil
}

var formatOptions = []formatOption{
	{"RECORD_DELIMITER", "CSV", `\n`, character, func(f *pipe.Format, s string) { f.RecordDelimiter = s }},
	{"FIELD_DELIMITER", "CSV", ",", character, func(f *pipe.Format, s string) { f.FieldDelimiter = s }},
	{"FILE_EXTENSION", "CSV JSON", "", AnyText, func(f *pipe.Format, s string) { f.Extension = strings.TrimPrefix(s, pipe.None) }},
	{"SKIP_HEADER", "CSV", "0", natural, func(f *pipe.Format, s string) { f.SkipHeader, _ = strconv.Atoi(s) }},
	{"PARSE_HEADER", "CSV", "FALSE", Boolean, func(f *pipe.Format, s string) { f.ParseHeader = s == "TRUE" }},
	{"DATE_FORMAT", "CSV JSON", "AUTO", AnyText, func(f *pipe.Format, s string) { f.DateFormat = s }},
	{"TIME_FORMAT", "CSV JSON", "AUTO", AnyText, func(f *pipe.Format, s string) { f.TimeFormat = s }},
	{"TIMESTAMP_FORMAT", "CSV JSON", "AUTO", AnyText, func(f *pipe.Format, s string) { f.TimestampFormat = s }},
	{"BINARY_FORMAT", "CSV JSON", "HEX", upperCase, func(f *pipe.Format, s string) { f.BinaryFormat = s }},
	{"ESCAPE", "CSV", "NONE", character, func(f *pipe.Format, s string) { f.Escape = s }},
	{"ESCAPE_UNENCLOSED_FIELD", "CSV", `\\`, character, func(f *pipe.Format, s string) { f.EscapeUnenclosed = s }},
	{"TRIM_SPACE", "CSV JSON PARQUET AVRO", "FALSE", Boolean, func(f *pipe.Format, s string) { f.TrimSpace = s == "TRUE" }},
	{"FIELD_OPTIONALLY_ENCLOSED_BY", "CSV", "NONE", character, func(f *pipe.Format, s string) { f.Quote = s }},
	{"NULL_IF", "CSV JSON PARQUET AVRO", "", stringList, func(f *pipe.Format, s string) { f.NullIf = Entries(s) }},
	{"COMPRESSION", "CSV JSON PARQUET AVRO", "AUTO", upperCase, func(f *pipe.Format, s string) { f.Compression = pipe.Compression(strings.TrimPrefix(s, "AUTO")) }},
	{"ERROR_ON_COLUMN_COUNT_MISMATCH", "CSV", "TRUE", Boolean, func(f *pipe.Format, s string) { f.AnyFieldCount = s == "FALSE" }},
	{"VALIDATE_UTF8", "CSV", "TRUE", OnlyAs("TRUE"), nil},
	{"SKIP_BLANK_LINES", "CSV", "FALSE", Boolean, func(f *pipe.Format, s string) { f.SkipBlankLines = s == "TRUE" }},
	{"REPLACE_INVALID_CHARACTERS", "CSV JSON PARQUET AVRO", "FALSE", Boolean, func(f *pipe.Format, s string) { f.ReplaceInvalid = f.ReplaceInvalid || s == "TRUE" }},
	{"IGNORE_UTF8_ERRORS", "JSON", "FALSE", Boolean, func(f *pipe.Format, s string) { f.ReplaceInvalid = f.ReplaceInvalid || s == "TRUE" }},
	{"EMPTY_FIELD_AS_NULL", "CSV", "TRUE", Boolean, func(f *pipe.Format, s string) { f.KeepEmpty = s == "FALSE" }},
	{"SKIP_BYTE_ORDER_MARK", "CSV JSON", "TRUE", Boolean, func(f *pipe.Format, s string) { f.KeepBOM = s == "FALSE" }},
	{"ENCODING", "CSV", "UTF8", upperCase, func(f *pipe.Format, s string) { f.Encoding = s }},
	{"MULTI_LINE", "CSV JSON", "TRUE", Boolean, func(f *pipe.Format, s string) { f.SingleLine = s == "FALSE" }},
	{"ENABLE_OCTAL", "JSON", "FALSE", OnlyAs("FALSE"), nil},
	{"ALLOW_DUPLICATE", "JSON", "FALSE", Boolean, func(f *pipe.Format, s string) { f.AllowDuplicate = s == "TRUE" }},
	{"STRIP_OUTER_ARRAY", "JSON", "FALSE", Boolean, func(f *pipe.Format, s string) { f.StripOuterArray = s == "TRUE" }},
	{"STRIP_NULL_VALUES", "JSON", "FALSE", Boolean, func(f *pipe.Format, s string) { f.StripNullValues = s == "TRUE" }},
	{"BINARY_AS_TEXT", "PARQUET", "TRUE", Boolean, func(f *pipe.Format, s string) { f.KeepBinary = s == "FALSE" }},
	{"SNAPPY_COMPRESSION", "PARQUET", "TRUE", Boolean, func(f *pipe.Format, s string) {
		if s == "FALSE" && f.Compression == "" {
			f.Compression = pipe.Uncompressed
		}
	}},
	{"USE_LOGICAL_TYPE", "PARQUET", "FALSE", Boolean, func(f *pipe.Format, s string) { f.LogicalTypes = s == "TRUE" }},
	{"USE_VECTORIZED_SCANNER", "PARQUET", "FALSE", Boolean, func(f *pipe.Format, s string) { f.Vectorized = s == "TRUE" }},
	{"PRESERVE_SPACE", "XML", "FALSE", Boolean, nil},
	{"STRIP_OUTER_ELEMENT", "XML", "FALSE", Boolean, nil},
	{"DISABLE_SNOWFLAKE_DATA", "XML", "FALSE", Boolean, nil},
	{"DISABLE_AUTO_CONVERT", "XML", "FALSE", Boolean, nil},
}

var formatChecks = func() Set {
	checks := Set{"TYPE": OneOf("CSV", "JSON", "PARQUET", "AVRO", "ORC", "XML")}
	for _, o := range formatOptions {
		checks[o.name] = o.check
	}
	return checks
}()

// FormatType returns the TYPE among the options of a file format.
func FormatType(properties map[string]string) string { return cmp.Or(properties["TYPE"], "CSV") }

// Format returns the format that checked options describe.
func Format(properties map[string]string) (pipe.Format, error) {
	f := pipe.Format{Type: pipe.Type(FormatType(properties))}
	if err := f.Check(); err != nil {
		return f, err
	}
	for _, o := range formatOptions {
		text, given := properties[o.name]
		switch {
		case given && !strings.Contains(o.types, string(f.Type)):
			return f, fault.InvalidFormatOption.Errorf("Option %s is not valid for file format type %s.", o.name, f.Type)
		case given && o.set != nil:
			o.set(&f, text)
		}
	}
	return f, f.Check()
}

// FormatOptions reads the value of FILE_FORMAT: a name, (FORMAT_NAME = name), a list of options, or nothing.
// object is nil unless it is a named format.
func FormatOptions(b *plan.Binder, text string) (properties map[string]string, object *catalog.Object, err error) {
	if text == "" || text[0] == '(' {
		properties, err = CheckList(b, catalog.FileFormat, Merge(formatChecks, Recorded("FORMAT_NAME")), text)
		if err != nil {
			return nil, nil, err
		}
		text = properties["FORMAT_NAME"]
		if text == "" {
			return properties, nil, nil
		}
		delete(properties, "FORMAT_NAME")
	}
	object, err = b.Scope.FindText(b.Tx, catalog.FileFormat, text)
	if err != nil {
		return nil, nil, err
	}
	if properties["TYPE"] != "" {
		return nil, nil, fault.Compilation("FORMAT_NAME and TYPE cannot both be given")
	}
	return Overlay(object.Properties, properties), object, b.Scope.Require(b.Tx, object, catalog.Usage)
}

// FirstFormat returns the format of the first of texts that is not empty: formats never add up.
func FirstFormat(b *plan.Binder, texts ...string) (pipe.Format, error) {
	properties, _, err := FormatOptions(b, cmp.Or(texts...))
	if err != nil {
		return pipe.Format{}, err
	}
	return Format(properties)
}

// A Property is an option of a file format, as DESCRIBE shows it.
type Property struct{ Name, Type, Value, Default string }

// DescribeFormat returns each option that a format of its type takes.
func DescribeFormat(properties map[string]string) []Property {
	fileType := FormatType(properties)
	described := []Property{{"TYPE", "String", fileType, "CSV"}}
	for _, o := range formatOptions {
		if !strings.Contains(o.types, fileType) {
			continue
		}
		p := Property{o.name, "String", cmp.Or(properties[o.name], o.otherwise), o.otherwise}
		switch {
		case p.Default == "TRUE" || p.Default == "FALSE":
			p = Property{o.name, "Boolean", strings.ToLower(p.Value), strings.ToLower(p.Default)}
		case p.Default == "0":
			p.Type = "Integer"
		case o.name == "NULL_IF":
			p.Type = "List"
			p.Default = "[]"
			if fileType == "CSV" {
				p.Default = `[\\N]`
			}
			p.Value = p.Default
			if properties[o.name] != "" {
				p.Value = "[" + strings.Join(Entries(properties[o.name]), ", ") + "]"
			}
		}
		described = append(described, p)
	}
	return described
}
