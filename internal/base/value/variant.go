package value

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"strings"
)

// A semi-structured value is encoded as a tag, which is the Kind that it holds,
// and a body. Its length is always known from outside.
//
//	JSON null    tag Null, no body
//	undefined    tag Variant, no body; only as an element of an array
//	text, binary the bytes
//	other scalar the scale, the low word as a varint, then the high word unless it is 0
//	array        the items, where each ends, how many they are, and the width of those numbers
//	object       as an array whose items are key, value, key, value... in order of key
//
// The table of ends comes last so that a parser can write items as it meets them.
const (
	nullEncoding      = string(rune(Null))
	undefinedEncoding = string(rune(Variant))
)

// JSONNull is the VARIANT that holds JSON's null, which is not SQL's NULL.
var JSONNull = Value{kind: Variant, bytes: nullEncoding}

// Wrap returns the VARIANT that holds v. NULL stays NULL, and a NUMBER loses its trailing zeros.
func Wrap(v Value) Value {
	switch {
	case v.kind == Null:
		return v
	case v.kind.IsSemiStructured():
		return Value{kind: Variant, bytes: v.bytes}
	}
	return Value{kind: Variant, bytes: own(appendEncoded(make([]byte, 0, len(v.bytes)+12), v))}
}

// appendEncoded appends the encoding of v; that of NULL is undefined.
func appendEncoded(dst []byte, v Value) []byte {
	switch {
	case v.kind == Null:
		return append(dst, undefinedEncoding...)
	case v.kind.IsSemiStructured():
		return append(dst, v.bytes...)
	case IsInterval(v.kind): // SQL refuses this when it binds; JavaScript and Go get the text
		return appendInterval(append(dst, byte(Text)), v)
	case v.kind.IsBytes():
		return append(append(dst, byte(v.kind)), v.bytes...)
	case v.scale > 0:
		v = Reduce(v)
	}
	dst = binary.AppendVarint(append(dst, byte(v.kind), v.scale), v.lo)
	if v.hi != 0 {
		dst = binary.AppendVarint(dst, v.hi)
	}
	return dst
}

func decode(encoded string) Value {
	switch k := Kind(encoded[0]); k {
	case Null, Variant:
		return Value{}
	case Object, Array:
		return Value{kind: k, bytes: encoded}
	case Text, Binary:
		return Value{kind: k, bytes: encoded[1:]}
	default:
		lo, n := binary.Varint(view(encoded[2:]))
		hi, _ := binary.Varint(view(encoded[2+n:]))
		return Value{kind: k, scale: encoded[1], lo: lo, hi: hi}
	}
}

// Unwrap returns the scalar, OBJECT or ARRAY that a VARIANT holds, and NULL for
// JSON null. It returns any other value as it is.
func (v Value) Unwrap() Value {
	if v.kind != Variant {
		return v
	}
	return decode(v.bytes)
}

// Holds returns the kind of v.Unwrap().
func (v Value) Holds() Kind {
	if v.kind != Variant {
		return v.kind
	}
	return Kind(v.bytes[0])
}

// IsJSONNull reports whether v is a VARIANT that holds JSON's null.
func (v Value) IsJSONNull() bool { return v.kind == Variant && v.bytes == nullEncoding }

// items gives access to the items of an encoded array or object.
type items struct {
	encoded         string
	n, width, table int
}

func itemsOf(encoded string) items {
	c := items{encoded: encoded, width: int(encoded[len(encoded)-1])}
	count := len(encoded) - 1 - c.width
	c.n = c.number(count)
	c.table = count - c.n*c.width
	return c
}

func (c *items) number(at int) int {
	switch c.width {
	case 1:
		return int(c.encoded[at])
	case 2:
		return int(binary.LittleEndian.Uint16(view(c.encoded[at:])))
	}
	return int(binary.LittleEndian.Uint32(view(c.encoded[at:])))
}

func (c *items) at(i int) string {
	start := 1
	if i > 0 {
		start = c.number(c.table + (i-1)*c.width)
	}
	return c.encoded[start:c.number(c.table+i*c.width)]
}

func (c *items) value(i int) Value {
	if item := c.at(i); item != undefinedEncoding {
		return Value{kind: Variant, bytes: item}
	}
	return Value{}
}

// itemsIf returns v's items, or none unless v holds a k.
func (v Value) itemsIf(k Kind) items {
	if v.Holds() != k {
		return items{}
	}
	return itemsOf(v.bytes)
}

// Len returns how many elements or fields v holds, which is 0 for a scalar.
func (v Value) Len() int { return v.itemsIf(Array).n + v.itemsIf(Object).n/2 }

// Element returns element i of an array as a VARIANT. It is NULL if the element
// is undefined or absent, or if v holds no array.
func (v Value) Element(i int) Value {
	if c := v.itemsIf(Array); i >= 0 && i < c.n {
		return c.value(i)
	}
	return Value{}
}

// Field returns a field of an object as a VARIANT. It is NULL if the field is
// absent, or if v holds no object.
func (v Value) Field(key string) Value {
	c := v.itemsIf(Object)
	for low, high := 0, c.n/2; low < high; {
		middle := (low + high) / 2
		switch order := strings.Compare(c.at(2*middle), key); {
		case order == 0:
			return c.value(2*middle + 1)
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return Value{}
}

// Elements yields the elements of an array as Element returns them.
func (v Value) Elements() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		c := v.itemsIf(Array)
		for i := 0; i < c.n && yield(i, c.value(i)); i++ {
		}
	}
}

// Fields yields the fields of an object in order of key.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		c := v.itemsIf(Object)
		for i := 0; i < c.n && yield(c.at(i), c.value(i+1)); i += 2 {
		}
	}
}

// ranks orders VARIANTs that hold different kinds. Those of one rank compare by value.
var ranks = [...]uint8{
	Boolean: 1, Number: 2, Float: 2, Text: 3, Binary: 4, Date: 5, Time: 6,
	TimestampNTZ: 7, TimestampLTZ: 8, TimestampTZ: 8, Object: 9, Array: 10, Null: 11, Variant: 12,
}

func compareVariants(a, b string) int {
	if order := cmp.Compare(ranks[a[0]], ranks[b[0]]); order != 0 || a == b {
		return order
	}
	x := decode(a)
	y := decode(b)
	switch {
	case x.kind != y.kind && x.kind.IsNumeric():
		return Compare(NewFloat(x.ToFloat()), NewFloat(y.ToFloat()))
	case !x.kind.IsSemiStructured():
		return Compare(x, y)
	}
	c := itemsOf(a)
	d := itemsOf(b)
	for i := range min(c.n, d.n) {
		compare := compareVariants
		if x.kind == Object && i%2 == 0 {
			compare = strings.Compare
		}
		if order := compare(c.at(i), d.at(i)); order != 0 {
			return order
		}
	}
	return cmp.Compare(c.n, d.n)
}

// TypeOf names what v holds as Snowflake's TYPEOF does; for NULL it is empty.
func TypeOf(v Value) string {
	switch inner := v.Unwrap(); {
	case v.kind == Null:
		return ""
	case inner.kind == Null:
		return "NULL_VALUE"
	case inner.kind == Float:
		return "DOUBLE"
	case inner.kind != Number:
		return inner.kind.String()
	case inner.scale == 0:
		return "INTEGER"
	}
	return "DECIMAL"
}

func widthFor(size int) int {
	switch {
	case size <= math.MaxUint8:
		return 1
	case size <= math.MaxUint16:
		return 2
	}
	return 4
}
