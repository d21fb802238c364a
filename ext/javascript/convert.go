package javascript

import (
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/dop251/goja"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// toJS converts a SQL value. NULL is undefined as an argument, and null in a result.
func (c *call) toJS(v value.Value, null goja.Value) goja.Value {
	if v.IsNull() {
		return null
	}
	v = v.Unwrap()
	switch {
	case v.IsNull():
		return goja.Null()
	case v.Kind().IsNumeric():
		return c.vm.ToValue(v.ToFloat())
	case v.Kind() == value.Boolean:
		return c.vm.ToValue(v.Bool())
	case v.Kind() == value.Binary:
		return c.construct("Uint8Array", c.vm.NewArrayBuffer([]byte(v.Text())))
	case isDate(v.Kind()):
		return c.construct("Date", c.instant(v).UnixMilli())
	case v.Kind() == value.Array:
		var items []any
		for _, item := range v.Elements() {
			items = append(items, c.toJS(item, goja.Undefined()))
		}
		return c.vm.NewArray(items...)
	case v.Kind() == value.Object:
		o := c.vm.NewObject()
		for key, field := range v.Fields() {
			c.must(nil, o.DefineDataProperty(key, c.toJS(field, null), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
		}
		return o
	}
	return c.vm.ToValue(c.text(v))
}

func isDate(k value.Kind) bool { return k == value.Date || k.IsTimestamp() }

// instant places a date or timestamp in time, in the session's time zone unless it has its own.
func (c *call) instant(v value.Value) time.Time {
	return c.checked(value.Cast(v, value.TimestampTZ.Type(), c.Settings)).Time(time.UTC)
}

func (c *call) text(v value.Value) string { return string(value.AppendText(nil, v, c.Settings)) }

func (c *call) checked(v value.Value, err error) value.Value {
	if err != nil {
		c.throw(err)
	}
	return v
}

// returned converts what a routine returns, first within JavaScript to the kind that is wanted.
func (c *call) returned(v goja.Value, want value.Kind) value.Value {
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
		return value.Wrap(c.fromJS(v, 0))
	}
	if stored, ok := c.storedDate(v); ok {
		return stored
	}
	return c.fromJS(v, 0)
}

// fromJS converts a value that lies so deep in arrays and objects. Undefined is NULL, and null is JSON's.
func (c *call) fromJS(v goja.Value, depth int) value.Value {
	o, isObject := v.(*goja.Object)
	switch _, isFunction := goja.AssertFunction(v); {
	case v == nil || goja.IsUndefined(v) || isFunction:
		return value.Value{}
	case goja.IsNull(v):
		return value.JSONNull
	case goja.IsNumber(v):
		return c.checked(value.ParseJSON(v.String(), value.JSONOptions{})).Unwrap()
	case isObject && o.ExportType() != bytesType && (o.ClassName() == "Object" || o.ClassName() == "Array" || o.ClassName() == "Error"):
		return c.container(o, depth+1)
	}
	switch x := v.Export().(type) {
	case bool:
		return value.NewBool(x)
	case string:
		return value.NewText(x)
	case []byte:
		return value.NewBinary(string(x))
	case time.Time:
		return c.checked(value.FromGo(x, value.TimestampLTZ.Type(), c.Settings))
	}
	panic(c.vm.NewTypeError("Unsupported type for a SQL value: %s", v))
}

var bytesType = reflect.TypeFor[[]byte]()

func (c *call) container(o *goja.Object, depth int) value.Value {
	if depth > value.MaxDepth {
		c.throw(fault.Value("The result refers to itself, or is nested more than %d deep", value.MaxDepth))
	}
	size := 0
	member := func(key string) value.Value {
		v := c.fromJS(o.Get(key), depth)
		c.items, size = c.items+1, size+len(v.Text())
		if c.items > maxItems || size > value.MaxTextLength {
			c.throw(fault.New(fault.ErrLimit, "The result of %s is too large: the limits are %d items and %d bytes", c.Name, maxItems, value.MaxTextLength))
		}
		return v
	}
	if o.ClassName() == "Array" {
		var items []value.Value
		for i := range o.Get("length").ToInteger() {
			items = append(items, member(strconv.FormatInt(i, 10)))
		}
		return value.NewArray(items...)
	}
	var fields []value.Field
	for _, key := range o.Keys() {
		fields = append(fields, value.Field{Key: key, Value: member(key)})
	}
	return c.checked(value.NewObject(fields...))
}

// bound converts an element of binds. Snowflake takes only null, numbers, strings and the dates of a result set.
func (c *call) bound(key string, v goja.Value) value.Value {
	switch {
	case goja.IsNull(v):
		return value.Value{}
	case goja.IsString(v):
		return value.NewText(v.String())
	case goja.IsNumber(v):
		x := v.ToFloat()
		if x == math.Trunc(x) && math.Abs(x) < 1<<53 {
			return value.NewInt(int64(x))
		}
		return value.NewFloat(x)
	}
	stored, ok := c.storedDate(v)
	if !ok {
		c.throw(fault.Invalid("Invalid binds argument[%s]: %s. Unsupported type for binding argument", key, v))
	}
	return stored
}
