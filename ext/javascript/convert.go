package javascript

import (
	"math"
	"time"

	"github.com/dop251/goja"

	"github.com/firnlib/firn/internal/value"
)

func (c call) json(method string, v goja.Value) goja.Value {
	fn, ok := goja.AssertFunction(c.vm.Get("JSON").ToObject(c.vm).Get(method))
	if !ok {
		panic(c.vm.NewTypeError("JSON.%s is not a function", method))
	}
	return c.must(fn(goja.Undefined(), v))
}

// toJS converts a SQL value. NULL is undefined as an argument, and null in a result.
func (c call) toJS(v value.Value, null goja.Value) goja.Value {
	switch k := v.Kind(); {
	case k == value.Null:
		return null
	case k.IsNumeric():
		return c.vm.ToValue(v.ToFloat())
	case k == value.Boolean:
		return c.vm.ToValue(v.Bool())
	case k == value.Binary:
		return c.construct("Uint8Array", c.vm.NewArrayBuffer([]byte(v.Text())))
	case k == value.Date || k.IsTimestamp():
		instant, err := value.Cast(v, value.TimestampLTZ.Type(), c.Settings)
		if err != nil {
			c.throw(err)
		}
		return c.construct("Date", instant.Time(time.UTC).UnixMilli())
	case k.IsSemiStructured():
		return c.json("parse", c.vm.ToValue(string(value.AppendJSON(nil, v, c.Settings))))
	}
	return c.vm.ToValue(c.text(v))
}

func (c call) text(v value.Value) string { return string(value.AppendText(nil, v, c.Settings)) }

// fromJS converts a value that is wanted as a kind, or as Null for whichever suits it.
func (c call) fromJS(v goja.Value, want value.Kind) value.Value {
	switch {
	case goja.IsUndefined(v) || goja.IsNull(v) && want != value.Variant:
		return value.Value{}
	case want == value.Text:
		return value.NewText(v.String())
	case want == value.Boolean:
		return value.NewBool(v.ToBoolean())
	case want == value.Float:
		return value.NewFloat(v.ToFloat())
	case want.IsSemiStructured():
		parsed, err := value.ParseJSON(c.json("stringify", v).String(), value.JSONOptions{})
		if err != nil {
			c.throw(err)
		}
		return parsed
	}
	switch x := v.Export().(type) {
	case bool:
		return value.NewBool(x)
	case int64:
		return value.NewInt(x)
	case float64:
		if x == math.Trunc(x) && math.Abs(x) < 1<<53 {
			return value.NewInt(int64(x))
		}
		return value.NewFloat(x)
	case string:
		return value.NewText(x)
	case []byte:
		return value.NewBinary(string(x))
	case time.Time:
		return value.NewTimestamp(value.TimestampLTZ, x)
	}
	panic(c.vm.NewTypeError("Unsupported type for a SQL value: %s", v))
}
