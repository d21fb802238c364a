package function

import (
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var arrayFunctions = []entry{
	lenient("ARRAY_CONSTRUCT", "any?... -> array", func(r *row) value.Value { return value.NewArray(r.args...) }),
	lenient("ARRAY_CONSTRUCT_COMPACT", "any?... -> array", func(r *row) value.Value {
		return value.NewArray(slices.DeleteFunc(r.args, value.Value.IsNull)...)
	}),
	strict("ARRAY_SIZE", "variant -> number(9)", func(r *row) value.Value {
		if r.args[0].Holds() != value.Array {
			return null
		}
		return integer(r.args[0].Len())
	}),
	strict("ARRAY_APPEND", "array, any! -> array", func(r *row) value.Value { return value.NewArray(append(r.items(0), r.args[1])...) }),
	strict("ARRAY_PREPEND", "array, any! -> array", func(r *row) value.Value { return value.NewArray(slices.Insert(r.items(0), 0, r.args[1])...) }),
	strict("ARRAY_INSERT", "array, int, any! -> array", arrayInsert),
	strict("ARRAY_CAT", "array, array -> array", func(r *row) value.Value { return value.NewArray(append(r.items(0), r.items(1)...)...) }),
	strict("ARRAY_COMPACT", "array -> array", func(r *row) value.Value {
		return value.NewArray(slices.DeleteFunc(r.items(0), func(v value.Value) bool { return v.IsNull() || v.IsJSONNull() })...)
	}),
	strict("ARRAY_CONTAINS", "variant!, array -> boolean", func(r *row) value.Value {
		found := slices.ContainsFunc(r.items(1), equalTo(r.args[0]))
		if !found && r.args[0].IsNull() {
			return null
		}
		return value.NewBool(found)
	}),
	strict("ARRAY_POSITION", "variant!, array -> number(9)", func(r *row) value.Value {
		if i := slices.IndexFunc(r.items(1), equalTo(r.args[0])); i >= 0 {
			return integer(i)
		}
		return null
	}),
	strict("ARRAY_REMOVE", "array, variant -> array", func(r *row) value.Value {
		return value.NewArray(slices.DeleteFunc(r.items(0), equalTo(r.args[1]))...)
	}),
	strict("ARRAY_REMOVE_AT", "array, int -> array", func(r *row) value.Value {
		if i := r.index(1); i >= 0 && i < r.args[0].Len() {
			return value.NewArray(slices.Delete(r.items(0), i, i+1)...)
		}
		return r.args[0]
	}),
	strict("ARRAY_SLICE", "array, int, int -> array", func(r *row) value.Value {
		to := min(max(r.index(2), 0), r.args[0].Len())
		return value.NewArray(r.items(0)[min(max(r.index(1), 0), to):to]...)
	}),
	strict("ARRAY_REVERSE", "array -> array", func(r *row) value.Value {
		items := r.items(0)
		slices.Reverse(items)
		return value.NewArray(items...)
	}),
	strict("ARRAY_DISTINCT", "array -> array", func(r *row) value.Value {
		seen := bag{}
		return value.NewArray(slices.DeleteFunc(r.items(0), func(v value.Value) bool { return seen.add(v, 1) > 1 })...)
	}),
	strict("ARRAY_EXCEPT", "array, array -> array", func(r *row) value.Value { return value.NewArray(sift(r.items(0), r.items(1), false)...) }),
	strict("ARRAY_INTERSECTION", "array, array -> array", func(r *row) value.Value { return value.NewArray(sift(r.items(0), r.items(1), true)...) }),
	strict("ARRAYS_OVERLAP", "array, array -> boolean", func(r *row) value.Value { return value.NewBool(len(sift(r.items(0), r.items(1), true)) > 0) }),
	strict("ARRAY_MIN", "array -> variant", arrayExtreme(slices.MinFunc[[]value.Value])),
	strict("ARRAY_MAX", "array -> variant", arrayExtreme(slices.MaxFunc[[]value.Value])),
	strict("ARRAY_SORT", "array, boolean?, boolean? -> array", arraySort),
	strict("ARRAY_FLATTEN", "array -> array", arrayFlatten),
	strict("ARRAY_GENERATE_RANGE", "int, int, int? -> array", arrayRange),
	strict("ARRAY_REPEAT", "any!, int -> array", func(r *row) value.Value {
		if n := max(r.int(1), 0); r.countFits(n) && r.fits(len(r.text(0)), n) {
			return value.NewArray(slices.Repeat(r.args[:1], n)...)
		}
		return null
	}),
	strict("ARRAY_TO_STRING", "array, text -> text", func(r *row) value.Value {
		var parts []string
		for _, v := range r.args[0].Elements() {
			parts = append(parts, string(value.AppendText(nil, v, r.settings)))
		}
		if !r.fits(len(r.text(1)), len(parts)) {
			return null
		}
		return value.NewText(strings.Join(parts, r.text(1)))
	}),
	strict("ARRAYS_ZIP", "array... -> array", arraysZip),
	custom("FILTER TRANSFORM REDUCE", "any...", func(c *call) rel.Expr { return c.invalid("the last argument of %s must be a lambda", c.name) }),
}

func (r *row) items(i int) []value.Value { return elementsOf(r.args[i]) }

func elementsOf(array value.Value) []value.Value {
	items := make([]value.Value, 0, array.Len()+1)
	for _, v := range array.Elements() {
		items = append(items, v)
	}
	return items
}

// index reads argument i as a place in the first argument; a negative one counts from the end.
func (r *row) index(i int) int {
	if n := r.int(i); n >= 0 {
		return n
	}
	return r.int(i) + r.args[0].Len()
}

func equalTo(v value.Value) func(value.Value) bool {
	return func(w value.Value) bool { return value.Compare(v, w) == 0 }
}

// A bag counts values of one type, by hash. NULL is a value like any other.
type bag map[uint64][]tally

type tally struct {
	value.Value
	n int
}

// add changes the count of v, and returns the new count.
func (b bag) add(v value.Value, change int) int {
	h := value.Hash(v)
	for i, t := range b[h] {
		if value.Compare(t.Value, v) == 0 {
			b[h][i].n += change
			return t.n + change
		}
	}
	b[h] = append(b[h], tally{v, change})
	return change
}

// sift pairs items off against others, and keeps those that were paired, or else those that were not.
func sift(items, others []value.Value, paired bool) []value.Value {
	left := bag{}
	for _, v := range others {
		left.add(v, 1)
	}
	return slices.DeleteFunc(items, func(v value.Value) bool { return (left.add(v, -1) >= 0) != paired })
}

func arrayInsert(r *row) value.Value {
	items := r.items(0)
	i := r.index(1)
	switch {
	case !r.countFits(max(i, -i) - len(items)):
		return null
	case i < 0:
		return value.NewArray(slices.Concat(r.args[2:], make([]value.Value, -i), items)...)
	}
	items = append(items, make([]value.Value, max(i-len(items), 0))...)
	return value.NewArray(slices.Insert(items, i, r.args[2])...)
}

func arrayExtreme(pick func([]value.Value, func(a, b value.Value) int) value.Value) body {
	return func(r *row) value.Value {
		if items := slices.DeleteFunc(r.items(0), value.Value.IsNull); len(items) > 0 {
			return pick(items, value.Compare)
		}
		return null
	}
}

func arraySort(r *row) value.Value {
	ascending := r.boolOr(1, true)
	items := slices.DeleteFunc(r.items(0), value.Value.IsNull)
	nulls := make([]value.Value, r.args[0].Len()-len(items))
	slices.SortStableFunc(items, value.Compare)
	if !ascending {
		slices.Reverse(items)
	}
	if r.boolOr(2, !ascending) {
		return value.NewArray(append(nulls, items...)...)
	}
	return value.NewArray(append(items, nulls...)...)
}

func arrayFlatten(r *row) value.Value {
	var items []value.Value
	for _, inner := range r.args[0].Elements() {
		if inner.IsNull() {
			return null
		}
		if inner.Holds() != value.Array {
			return r.fail(fault.NotAnArray.Errorf("Not an array: 'Input argument to ARRAY_FLATTEN is not an array of arrays'"))
		}
		items = append(items, elementsOf(inner)...)
	}
	return value.NewArray(items...)
}

func arrayRange(r *row) value.Value {
	from := r.exactInt(0)
	to := r.exactInt(1)
	step := r.intOr(2, 1)
	if step == 0 {
		return r.invalid(2, "the step must not be zero")
	}
	if !r.countFits((to - from) / step) {
		return null
	}
	var items []value.Value
	for n := from; n != to && (n < to) == (step > 0); n += step {
		items = append(items, integer(n))
	}
	return value.NewArray(items...)
}

func arraysZip(r *row) value.Value {
	longest := 0
	for _, array := range r.args {
		longest = max(longest, array.Len())
	}
	objects := make([]value.Value, max(longest, 1))
	for i := range objects {
		var fields []value.Field
		for j, array := range r.args[:min(longest, 1)*len(r.args)] {
			fields = append(fields, value.Field{Key: "$" + strconv.Itoa(j+1), Value: orJSONNull(array.Element(i))})
		}
		objects[i] = r.check(value.NewObject(fields...))
	}
	return value.NewArray(objects...)
}
