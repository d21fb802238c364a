package value

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
)

// NewArray returns an ARRAY of the given values. A NULL becomes undefined.
func NewArray(elements ...Value) Value {
	var e encoder
	array := e.open(Array)
	for _, v := range elements {
		e.add(v)
	}
	e.close(array)
	return Value{kind: Array, bytes: own(e.out)}
}

// A Field is one key of an object with its value.
type Field struct {
	Key   string
	Value Value
}

// NewObject returns an OBJECT of the given fields, without those that are NULL. Keys must differ.
func NewObject(fields ...Field) (Value, error) {
	var e encoder
	object := e.open(Object)
	for _, f := range fields {
		if !f.Value.IsNull() {
			e.out = append(e.out, f.Key...)
			e.endItem()
			e.add(f.Value)
		}
	}
	if key, repeated := e.sortFields(object); repeated {
		return Value{}, fault.DuplicateKey.Errorf("Duplicate field key '%s'", clip(key))
	}
	e.close(object)
	return Value{kind: Object, bytes: own(e.out)}, nil
}

// An encoder writes nested arrays and objects into one buffer.
type encoder struct {
	out  []byte
	ends []int // in out, of the items of every container that is open

	spare  []byte
	fields []span
}

// A container is where an open array or object starts, in out and in ends.
type container struct{ start, first int }

// A span is where a field lies in out.
type span struct{ key, value, end int }

func (e *encoder) open(k Kind) container {
	e.out = append(e.out, byte(k))
	return container{len(e.out) - 1, len(e.ends)}
}

func (e *encoder) endItem() { e.ends = append(e.ends, len(e.out)) }

func (e *encoder) add(v Value) {
	e.out = appendEncoded(e.out, v)
	e.endItem()
}

func (e *encoder) close(c container) {
	width := widthFor(len(e.out) - c.start)
	put := func(n int) { e.out = binary.LittleEndian.AppendUint32(e.out, uint32(n))[:len(e.out)+width] }
	for _, end := range e.ends[c.first:] {
		put(end - c.start)
	}
	put(len(e.ends) - c.first)
	e.out = append(e.out, byte(width))
	e.ends = e.ends[:c.first]
}

// sortFields puts an open object in order of key. Where a key is repeated, it
// keeps the last field and reports the key.
func (e *encoder) sortFields(c container) (key string, repeated bool) {
	byKey := func(a, b span) int { return bytes.Compare(e.out[a.key:a.value], e.out[b.key:b.value]) }
	e.fields = e.fields[:0]
	sorted := true
	for i, at := c.first, c.start+1; i < len(e.ends); i += 2 {
		f := span{at, e.ends[i], e.ends[i+1]}
		sorted = sorted && (i == c.first || byKey(e.fields[len(e.fields)-1], f) < 0)
		e.fields = append(e.fields, f)
		at = f.end
	}
	if sorted {
		return "", false
	}
	slices.SortStableFunc(e.fields, byKey)
	e.spare, e.ends = e.spare[:0], e.ends[:c.first]
	for i, f := range e.fields {
		if i+1 < len(e.fields) && byKey(f, e.fields[i+1]) == 0 {
			key = string(e.out[f.key:f.value])
			repeated = true
			continue
		}
		shift := c.start + 1 + len(e.spare) - f.key
		e.spare = append(e.spare, e.out[f.key:f.end]...)
		e.ends = append(e.ends, f.value+shift, f.end+shift)
	}
	e.out = append(e.out[:c.start+1], e.spare...)
	return key, repeated
}
