package function

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var objectFunctions = []entry{
	custom("OBJECT_CONSTRUCT", "any?...", objectConstruct(func(v value.Value) value.Value { return v })),
	custom("OBJECT_CONSTRUCT_KEEP_NULL", "any?...", objectConstruct(orJSONNull)),
	strict("OBJECT_INSERT", "object, text!, any!, boolean? -> object", func(r *row) value.Value {
		if r.args[1].IsNull() {
			return r.args[0]
		}
		fields := fieldsOf(r.args[0], func(key string) bool { return key != r.text(1) || !r.boolOr(3, false) })
		return r.check(value.NewObject(append(fields, value.Field{Key: r.text(1), Value: r.args[2]})...))
	}),
	custom("OBJECT_DELETE", "object, any...", selectKeys(false)),
	custom("OBJECT_PICK", "object, any...", selectKeys(true)),
	strict("OBJECT_KEYS", "object -> array", func(r *row) value.Value {
		var keys []string
		for key := range r.args[0].Fields() {
			keys = append(keys, key)
		}
		return textArray(keys)
	}),
	strict("ARRAYS_TO_OBJECT", "array, array -> object", arraysToObject),
	custom("GET", "variant, any", func(c *call) rel.Expr {
		if k := c.kind(1); k.IsNumeric() {
			c.args[1] = c.implicit(c.args[1], value.Number.Type())
		} else if k != value.Variant {
			c.args[1] = c.implicit(c.args[1], value.Text.Type())
		}
		return c.strict(value.Variant.Type(), get)
	}),
	strict("GET_IGNORE_CASE", "variant, text -> variant", func(r *row) value.Value {
		found := r.args[0].Field(r.text(1))
		for key, v := range r.args[0].Fields() {
			if found.IsNull() && strings.EqualFold(key, r.text(1)) {
				return v
			}
		}
		return found
	}),
	strict("GET_PATH", "variant, text -> variant", func(r *row) value.Value { return r.follow(r.args[0], r.text(1)) }),
	strict("JSON_EXTRACT_PATH_TEXT", "text, text -> text", func(r *row) value.Value {
		return r.check(value.Cast(r.follow(parseJSON(r, false), r.text(1)), r.result, r.settings))
	}),
}

func orJSONNull(v value.Value) value.Value {
	if v.IsNull() {
		return value.JSONNull
	}
	return v
}

func objectConstruct(stored func(value.Value) value.Value) func(*call) rel.Expr {
	return func(c *call) rel.Expr {
		if len(c.args)%2 != 0 {
			return c.invalid("%s needs a value for each key", c.name)
		}
		for i := 0; i < len(c.args); i += 2 {
			if k := c.kind(i); k != value.Text && k != value.Variant && k != value.Null {
				return c.invalid("Function %s does not support %s argument type for keys", c.name, c.args[i].Type())
			}
			c.args[i] = c.implicit(c.args[i], value.Text.Type())
		}
		return c.lenient(value.Object.Type(), func(r *row) value.Value {
			fields := make([]value.Field, 0, len(r.args)/2)
			for pair := range slices.Chunk(r.args, 2) {
				if !pair[0].IsNull() {
					fields = append(fields, value.Field{Key: pair[0].Text(), Value: stored(pair[1])})
				}
			}
			return r.check(value.NewObject(fields...))
		})
	}
}

func fieldsOf(object value.Value, keep func(key string) bool) (fields []value.Field) {
	for key, v := range object.Fields() {
		if keep(key) {
			fields = append(fields, value.Field{Key: key, Value: v})
		}
	}
	return fields
}

// selectKeys keeps the fields that are listed, or else those that are not. The list may be one array.
func selectKeys(listed bool) func(*call) rel.Expr {
	return func(c *call) rel.Expr {
		return c.lenient(value.Object.Type(), func(r *row) value.Value {
			keys := r.args[1:]
			if r.args[0].IsNull() {
				return null
			} else if len(keys) == 1 && keys[0].Holds() == value.Array {
				keys = r.items(1)
			}
			return r.check(value.NewObject(fieldsOf(r.args[0], func(key string) bool {
				return listed == slices.ContainsFunc(keys, func(v value.Value) bool { return v.Holds() == value.Text && v.Unwrap().Text() == key })
			})...))
		})
	}
}

func arraysToObject(r *row) value.Value {
	if r.args[0].Len() != r.args[1].Len() {
		return r.fail(fault.UnevenArrays.Errorf("Key array and value array had unequal lengths in ARRAYS_TO_OBJECT"))
	}
	var fields []value.Field
	for i, key := range r.args[0].Elements() {
		key = key.Unwrap()
		if key.Kind() == value.Text {
			fields = append(fields, value.Field{Key: key.Text(), Value: orJSONNull(r.args[1].Element(i))})
		} else if !key.IsNull() {
			return r.fail(fault.KeyNotText.Errorf("Key supplied for ARRAYS_TO_OBJECT does not have string type"))
		}
	}
	return r.check(value.NewObject(fields...))
}

func get(r *row) value.Value {
	switch key := r.args[1].Unwrap(); {
	case key.Kind() == value.Text:
		return r.args[0].Field(key.Text())
	case key.Kind() != value.Number || key.Scale() != 0:
		return null
	case key.Sign() < 0:
		return r.fail(fault.InvalidPath.Errorf("Invalid extraction path '%s': array index %s is invalid; expecting a non-negative integer", key, key))
	default:
		return r.args[0].Element(clampInt(key))
	}
}

// follow walks a path such as a."b c"[0]['d'] from v.
func (r *row) follow(v value.Value, path string) value.Value {
	steps, err := value.ParsePath(path)
	if err != nil {
		return r.fail(err)
	}
	return steps.Get(v)
}
