package exec

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/pipe"
)

// A formatOption is an option of FILE FORMAT.
type formatOption struct {
	name      string
	types     string // the types of file that take it
	otherwise string // its default, as DESCRIBE shows it
	check     check
	set       func(f *pipe.Format, text string)
}

// character reads a delimiter, quote or escape, which may also be spelled as in '0x2c'.
func character(text string) (string, error) {
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		if c, err := strconv.ParseUint(digits, 16, 7); err == nil {
			return string(rune(c)), nil
		}
	}
	if text == "" || strings.EqualFold(text, pipe.None) {
		return pipe.None, nil
	}
	return text, nil
}

var formatOptions = []formatOption{
	{"RECORD_DELIMITER", "CSV", `\n`, character, func(f *pipe.Format, s string) { f.RecordDelimiter = s }},
	{"FIELD_DELIMITER", "CSV", ",", character, func(f *pipe.Format, s string) { f.FieldDelimiter = s }},
	{"FILE_EXTENSION", "CSV JSON", "", anyText, func(f *pipe.Format, s string) { f.Extension = strings.TrimPrefix(s, pipe.None) }},
	{"SKIP_HEADER", "CSV", "0", natural, func(f *pipe.Format, s string) { f.SkipHeader, _ = strconv.Atoi(s) }},
	{"PARSE_HEADER", "CSV", "FALSE", boolean, func(f *pipe.Format, s string) { f.ParseHeader = s == "TRUE" }},
	{"DATE_FORMAT", "CSV JSON", "AUTO", anyText, func(f *pipe.Format, s string) { f.DateFormat = s }},
	{"TIME_FORMAT", "CSV JSON", "AUTO", anyText, func(f *pipe.Format, s string) { f.TimeFormat = s }},
	{"TIMESTAMP_FORMAT", "CSV JSON", "AUTO", anyText, func(f *pipe.Format, s string) { f.TimestampFormat = s }},
	{"BINARY_FORMAT", "CSV JSON", "HEX", upperCase, func(f *pipe.Format, s string) { f.BinaryFormat = s }},
	{"ESCAPE", "CSV", "NONE", character, func(f *pipe.Format, s string) { f.Escape = s }},
	{"ESCAPE_UNENCLOSED_FIELD", "CSV", `\\`, character, func(f *pipe.Format, s string) { f.EscapeUnenclosed = s }},
	{"TRIM_SPACE", "CSV JSON PARQUET", "FALSE", boolean, func(f *pipe.Format, s string) { f.TrimSpace = s == "TRUE" }},
	{"FIELD_OPTIONALLY_ENCLOSED_BY", "CSV", "NONE", character, func(f *pipe.Format, s string) { f.Quote = s }},
	{"NULL_IF", "CSV JSON PARQUET", "", stringList, func(f *pipe.Format, s string) { f.NullIf = listed(s) }},
	{"COMPRESSION", "CSV JSON PARQUET", "AUTO", upperCase, func(f *pipe.Format, s string) { f.Compression = pipe.Compression(strings.TrimPrefix(s, "AUTO")) }},
	{"ERROR_ON_COLUMN_COUNT_MISMATCH", "CSV", "TRUE", boolean, func(f *pipe.Format, s string) { f.AnyFieldCount = s == "FALSE" }},
	{"VALIDATE_UTF8", "CSV", "TRUE", onlyAs("TRUE"), func(*pipe.Format, string) {}},
	{"SKIP_BLANK_LINES", "CSV", "FALSE", boolean, func(f *pipe.Format, s string) { f.SkipBlankLines = s == "TRUE" }},
	{"REPLACE_INVALID_CHARACTERS", "CSV JSON PARQUET", "FALSE", boolean, func(f *pipe.Format, s string) { f.ReplaceInvalid = f.ReplaceInvalid || s == "TRUE" }},
	{"IGNORE_UTF8_ERRORS", "JSON", "FALSE", boolean, func(f *pipe.Format, s string) { f.ReplaceInvalid = f.ReplaceInvalid || s == "TRUE" }},
	{"EMPTY_FIELD_AS_NULL", "CSV", "TRUE", boolean, func(f *pipe.Format, s string) { f.KeepEmpty = s == "FALSE" }},
	{"SKIP_BYTE_ORDER_MARK", "CSV JSON", "TRUE", boolean, func(f *pipe.Format, s string) { f.KeepBOM = s == "FALSE" }},
	{"ENCODING", "CSV", "UTF8", upperCase, func(f *pipe.Format, s string) { f.Encoding = s }},
	{"MULTI_LINE", "CSV JSON", "TRUE", boolean, func(f *pipe.Format, s string) { f.SingleLine = s == "FALSE" }},
	{"ENABLE_OCTAL", "JSON", "FALSE", onlyAs("FALSE"), func(*pipe.Format, string) {}},
	{"ALLOW_DUPLICATE", "JSON", "FALSE", boolean, func(f *pipe.Format, s string) { f.AllowDuplicate = s == "TRUE" }},
	{"STRIP_OUTER_ARRAY", "JSON", "FALSE", boolean, func(f *pipe.Format, s string) { f.StripOuterArray = s == "TRUE" }},
	{"STRIP_NULL_VALUES", "JSON", "FALSE", boolean, func(f *pipe.Format, s string) { f.StripNullValues = s == "TRUE" }},
	{"BINARY_AS_TEXT", "PARQUET", "TRUE", boolean, func(f *pipe.Format, s string) { f.KeepBinary = s == "FALSE" }},
	{"SNAPPY_COMPRESSION", "PARQUET", "TRUE", onlyAs("TRUE"), func(*pipe.Format, string) {}},
	{"USE_LOGICAL_TYPE", "PARQUET", "TRUE", onlyAs("TRUE"), func(*pipe.Format, string) {}},
	{"USE_VECTORIZED_SCANNER", "PARQUET", "FALSE", boolean, func(*pipe.Format, string) {}},
}

var formatChecks = func() options {
	checks := options{"TYPE": oneOf("CSV", "JSON", "PARQUET", "AVRO", "ORC", "XML")}
	for _, o := range formatOptions {
		checks[o.name] = o.check
	}
	return checks
}()

func init() {
	valid := func(o *catalog.Object) error {
		_, err := formatOf(o.Properties)
		return err
	}
	kinds[catalog.FileFormat] = &objectKind{
		options: merged(commonOptions, formatChecks), modifiers: "TEMPORARY", renames: true, clone: cloneAsIs, reconcile: nothingMore,
		create: func(_ *statement, _ *ast.Create, o, _ *catalog.Object) error { return valid(o) },
		changed: func(_ *statement, o, old *catalog.Object) error {
			if formatType(o.Properties) != formatType(old.Properties) {
				return fault.Compilation("the TYPE of a file format cannot be changed")
			}
			return valid(o)
		},
		header: "created_on:time name database_name schema_name type owner comment format_options owner_role_type",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			database, schema := place(st.Tx, o)
			set := map[string]string{}
			for _, row := range formatRows(o.Properties) {
				set[row[0].(string)] = row[2].(string)
			}
			return []any{o.Created, o.Name, database, schema, formatType(o.Properties), o.Owner, o.Comment(), jsonText(set), "ROLE"}, nil
		},
		describe: func(_ *statement, o *catalog.Object) (*Result, error) {
			list := newListing("property property_type property_value property_default")
			for _, row := range formatRows(o.Properties) {
				list.add(row...)
			}
			return list, nil
		},
	}
}

func formatType(properties map[string]string) string { return cmp.Or(properties["TYPE"], "CSV") }

// formatRows returns the name, type, value and default of each option of a format.
func formatRows(properties map[string]string) [][]any {
	typ := formatType(properties)
	rows := [][]any{{"TYPE", "String", typ, "CSV"}}
	for _, o := range formatOptions {
		kind, text, otherwise := "String", cmp.Or(properties[o.name], o.otherwise), o.otherwise
		switch {
		case !strings.Contains(o.types, typ):
			continue
		case otherwise == "TRUE" || otherwise == "FALSE":
			kind, text, otherwise = "Boolean", strings.ToLower(text), strings.ToLower(otherwise)
		case otherwise == "0":
			kind = "Integer"
		case o.name == "NULL_IF":
			if kind, otherwise = "List", "[]"; typ == "CSV" {
				otherwise = `[\\N]`
			}
			if text = otherwise; properties[o.name] != "" {
				text = "[" + strings.Join(listed(properties[o.name]), ", ") + "]"
			}
		}
		rows = append(rows, []any{o.name, kind, text, otherwise})
	}
	return rows
}

// formatOf returns the format that checked options describe.
func formatOf(properties map[string]string) (pipe.Format, error) {
	f := pipe.Format{Type: pipe.Type(formatType(properties))}
	if err := f.Check(); err != nil {
		return f, err
	}
	for _, o := range formatOptions {
		if text, ok := properties[o.name]; ok && !strings.Contains(o.types, string(f.Type)) {
			return f, fault.InvalidFormatOption.Errorf("Option %s is not valid for file format type %s.", o.name, f.Type)
		} else if ok {
			o.set(&f, text)
		}
	}
	return f, f.Check()
}

// formatProperties reads the value of FILE_FORMAT: a name, (FORMAT_NAME = name), a list of options, or nothing.
// object is nil unless it is a named format.
func formatProperties(b *plan.Binder, text string) (properties map[string]string, object *catalog.Object, err error) {
	if text == "" || text[0] == '(' {
		if properties, err = checkedList(b, catalog.FileFormat, merged(formatChecks, recorded("FORMAT_NAME")), text); err != nil {
			return nil, nil, err
		}
		if text = properties["FORMAT_NAME"]; text == "" {
			return properties, nil, nil
		}
		delete(properties, "FORMAT_NAME")
	}
	if object, err = named(b.Scope, b.Tx, catalog.FileFormat, text); err != nil {
		return nil, nil, err
	}
	if properties["TYPE"] != "" {
		return nil, nil, fault.Compilation("FORMAT_NAME and TYPE cannot both be given")
	}
	return overlaid(object.Properties, properties), object, b.Scope.Require(b.Tx, object, catalog.Usage)
}

// formatFrom returns the format of the first of texts that is not empty: formats never add up.
func formatFrom(b *plan.Binder, texts ...string) (pipe.Format, error) {
	properties, _, err := formatProperties(b, cmp.Or(texts...))
	if err != nil {
		return pipe.Format{}, err
	}
	return formatOf(properties)
}

// tableStagePrefix starts the names of the options that a table has for its own stage.
const tableStagePrefix = "STAGE_"

// settleDefaults checks a changed FILE_FORMAT and COPY_OPTIONS of a stage or table,
// and qualifies the name of a format, which must mean the same from any schema.
func (st *statement) settleDefaults(o, old *catalog.Object, prefix string) error {
	if text := o.Properties[prefix+"COPY_OPTIONS"]; text != "" {
		if _, err := checkedList(st.Binder, "COPY_OPTIONS", merged(copyOptions, unloadOptions), text); err != nil {
			return err
		}
	}
	text := o.Properties[prefix+"FILE_FORMAT"]
	if text == "" || text == old.Properties[prefix+"FILE_FORMAT"] {
		return nil
	}
	properties, object, err := formatProperties(st.Binder, text)
	if err != nil {
		return err
	}
	if list, _ := parse.List(text); object != nil && len(list) <= 1 {
		catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) { o.Set(prefix+"FILE_FORMAT", catalog.FullName(st.Tx, object)) })
	}
	_, err = formatOf(properties)
	return err
}
