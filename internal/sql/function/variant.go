package function

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var variantFunctions = slices.Concat(
	withTry(strict("PARSE_JSON", "text, text? -> variant", func(r *row) value.Value {
		parameters := r.textOr(1, "s")
		if strings.Trim(parameters, "ds") != "" {
			return r.invalid(1, "the parameter must be d or s")
		}
		return parseJSON(r, strings.HasSuffix(parameters, "d"))
	})),
	[]entry{
		strict("CHECK_JSON", "text -> text", func(r *row) value.Value {
			if _, err := value.ParseJSON(r.text(0), value.JSONOptions{}); err != nil {
				return value.NewText(fault.Cause(err).Error())
			}
			return null
		}),
		strict("TO_JSON", "variant -> text", func(r *row) value.Value { return value.NewText(string(value.AppendJSON(nil, r.args[0], r.settings))) }),
		strict("TYPEOF", "variant -> text", func(r *row) value.Value { return value.NewText(value.TypeOf(r.args[0])) }),
		strict("IS_NULL_VALUE", "variant -> boolean", func(r *row) value.Value { return value.NewBool(r.args[0].IsJSONNull()) }),
		strict("STRIP_NULL_VALUE", "variant -> variant", func(r *row) value.Value {
			if r.args[0].IsJSONNull() {
				return null
			}
			return r.args[0]
		}),
		custom("AS_DECIMAL AS_NUMBER", "variant, int?, int?", func(c *call) rel.Expr {
			return c.strict(c.declaredNumber(1), extraction(holding(value.Number)))
		}),
		strict("IS_DECIMAL", "variant -> boolean", test(holding(value.Number))),
	},
	inspectors("INTEGER", "number", func(v value.Value) bool { return v.Holds() == value.Number && v.Unwrap().Scale() == 0 }),
	inspectors("DOUBLE REAL", "float", func(v value.Value) bool { return v.Holds().IsNumeric() }),
	inspectors("VARCHAR CHAR", "text", holding(value.Text)),
	inspectors("BOOLEAN", "boolean", holding(value.Boolean)),
	inspectors("BINARY", "binary", holding(value.Binary)),
	inspectors("DATE", "date", holding(value.Date)),
	inspectors("TIME", "time", holding(value.Time)),
	inspectors("TIMESTAMP_NTZ", "timestamp_ntz", holding(value.TimestampNTZ)),
	inspectors("TIMESTAMP_LTZ", "timestamp_ltz", holding(value.TimestampLTZ)),
	inspectors("TIMESTAMP_TZ", "timestamp_tz", holding(value.TimestampTZ)),
	inspectors("ARRAY", "array", holding(value.Array)),
	inspectors("OBJECT", "object", holding(value.Object)),
	[]entry{strict("IS_DATE_VALUE", "variant -> boolean", test(holding(value.Date)))},
)

func parseJSON(r *row, duplicates bool) value.Value {
	return r.check(value.ParseJSON(r.text(0), value.JSONOptions{AllowDuplicates: duplicates}))
}

func holding(k value.Kind) func(value.Value) bool {
	return func(v value.Value) bool { return v.Holds() == k }
}

// inspectors makes the IS_ and AS_ functions for the names of one type.
func inspectors(names, result string, holds func(value.Value) bool) []entry {
	prefixed := func(prefix string) string { return prefix + strings.ReplaceAll(names, " ", " "+prefix) }
	return []entry{
		strict(prefixed("IS_"), "variant -> boolean", test(holds)),
		strict(prefixed("AS_"), "variant -> "+result, extraction(holds)),
	}
}

func test(holds func(value.Value) bool) body {
	return func(r *row) value.Value { return value.NewBool(holds(r.args[0])) }
}

func extraction(holds func(value.Value) bool) body {
	return func(r *row) value.Value {
		if !holds(r.args[0]) {
			return null
		}
		return r.check(value.Cast(r.args[0], r.result, r.settings))
	}
}
