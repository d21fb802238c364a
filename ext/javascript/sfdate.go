package javascript

import (
	"time"

	"github.com/dop251/goja"

	"github.com/firnlib/firn/internal/base/value"
)

// storedKey is the property under which a date of a result set keeps its SQL value.
var storedKey = goja.NewSymbol("stored")

// cell converts a value of a result set. A timestamp becomes an SfDate: a Date that also has its nanoseconds and offset.
func (c *call) cell(v value.Value, t value.Type) goja.Value {
	converted := c.toJS(v, goja.Null())
	if !isDate(v.Kind()) {
		return converted
	}
	date := converted.ToObject(c.vm)
	c.must(nil, date.DefineDataPropertySymbol(storedKey, c.vm.ToValue(stored{v}), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
	instant := func() time.Time {
		v, _ := c.storedDate(date)
		return c.instant(v)
	}
	for name, method := range map[string]func() int64{
		"getEpochSeconds": func() int64 { return instant().Unix() },
		"getNanoSeconds":  func() int64 { return int64(instant().Nanosecond()) },
		"getScale":        func() int64 { return int64(t.Scale) },
		"getTimezone":     func() int64 { _, offset := instant().Zone(); return int64(offset / 60) },
	} {
		c.must(nil, date.DefineDataProperty(name, c.vm.ToValue(method), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	return date
}

// stored hides a value's methods from scripts.
type stored struct{ v value.Value }

// storedDate returns the value of a date from a result set, with every digit unless the script has changed it.
func (c *call) storedDate(v goja.Value) (_ value.Value, ok bool) {
	date, ok := v.(*goja.Object)
	if !ok || date.GetSymbol(storedKey) == nil {
		return value.Value{}, false
	}
	kept, ok := date.GetSymbol(storedKey).Export().(stored)
	if now, valid := date.Export().(time.Time); ok && valid && now.UnixMilli() == c.instant(kept.v).UnixMilli() {
		return kept.v, true
	}
	return c.fromJS(date, 0), ok
}
