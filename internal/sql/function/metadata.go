package function

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var metadataFunctions = []entry{
	custom("SYSTEM$TYPEOF", "any", func(c *call) rel.Expr {
		t := c.args[0].Type()
		return rel.NewConst(value.NewText(t.String()+"["+storedAs(c.args[0])+"]"), value.Text.Type())
	}),
	strict("GENERATE_COLUMN_DESCRIPTION", "array, text -> text", describeColumns),
}

// storedAs names the physical type of e: a signed binary of so many bytes, a double, or a large object.
func storedAs(e rel.Expr) string {
	t := e.Type()
	switch t.Kind {
	case value.Float:
		return "DOUBLE"
	case value.Boolean:
		return "SB1"
	case value.Date:
		return "SB4"
	case value.Time, value.YearMonth:
		return "SB8"
	case value.TimestampNTZ, value.TimestampLTZ, value.TimestampTZ, value.DayTime:
		return "SB16"
	case value.Number:
		bits := powerOfTen(t.Precision).BitLen()
		if v, known := constant(e); known && !v.IsNull() {
			bits = v.Big().BitLen()
		}
		size := 1
		for bits >= 8*size && size < 16 {
			size *= 2
		}
		return "SB" + strconv.Itoa(size)
	}
	return "LOB"
}

// describeColumns spells the rows of INFER_SCHEMA as the columns of a table, an external table or a view.
func describeColumns(r *row) value.Value {
	columns := r.items(0)
	slices.SortStableFunc(columns, func(a, b value.Value) int { return value.Compare(a.Field("ORDER_ID"), b.Field("ORDER_ID")) })
	lines := make([]string, len(columns))
	for i, column := range columns {
		field := func(key string) string { return column.Field(key).Unwrap().Text() }
		if field("COLUMN_NAME") == "" || field("TYPE") == "" {
			return r.invalid(0, "each element must be a row of INFER_SCHEMA, as OBJECT_CONSTRUCT(*) gives it")
		}
		name := `"` + strings.ReplaceAll(field("COLUMN_NAME"), `"`, `""`) + `"`
		switch strings.ToLower(r.text(1)) {
		case "table":
			lines[i] = name + " " + field("TYPE")
		case "external_table":
			lines[i] = name + " " + field("TYPE") + " AS (" + field("EXPRESSION") + ")"
		case "view":
			lines[i] = field("EXPRESSION") + " AS " + name
		default:
			return r.invalid(1, "the kind must be table, external_table or view")
		}
	}
	return value.NewText(strings.Join(lines, ",\n"))
}
