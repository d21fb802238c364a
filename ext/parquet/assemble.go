package parquet

import (
	"cmp"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	schema "github.com/parquet-go/parquet-go/format"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// An assembler rebuilds a nested record from the repetition and definition levels of its leaves.
type assembler struct {
	codec.Options
	leaves  [][]parquet.Value // what is left of the row, by leaf column
	readers []leaf            // by leaf column
	shapes  map[*parquet.Column]shape
	err     error
}

// A shape is what a group of columns stands for.
type shape uint8

const (
	aStruct shape = iota
	aList
	aMap
)

// noteShapes reads the annotations of c and all under it from the file's schema, which lists them
// depth first, and returns the rest of that. The library drops those of older writers.
func (a *assembler) noteShapes(c *parquet.Column, elements []schema.SchemaElement) []schema.SchemaElement {
	l := elements[0].LogicalType.V
	old := elements[0].ConvertedType
	switch inner := c.Columns(); {
	case c.Leaf():
		reader, err := newLeaf(c, elements[0], a.Options)
		a.readers[c.Index()] = reader
		a.err = cmp.Or(a.err, err)
	case l.Variant != nil:
		a.err = cmp.Or(a.err, error(fault.Unsupported("the Parquet type VARIANT, of column %s", c.Name())))
	case len(inner) != 1 || !inner[0].Repeated():
	case l.List != nil || old.Valid && old.V == deprecated.List:
		a.shapes[c] = aList
	case len(inner[0].Columns()) != 2:
	case a.Scanner == codec.DefaultScanner || a.Scanner == codec.LogicalScanner: // these show a map as it is stored
	case l.Map != nil || old.Valid && (old.V == deprecated.Map || old.V == deprecated.MapKeyValue):
		a.shapes[c] = aMap
	}
	elements = elements[1:]
	for _, child := range c.Columns() {
		elements = a.noteShapes(child, elements)
	}
	return elements
}

// next returns the values that are left in the first leaf under c.
func (a *assembler) next(c *parquet.Column) []parquet.Value {
	for !c.Leaf() {
		c = c.Columns()[0]
	}
	return a.leaves[c.Index()]
}

// skip drops the one placeholder that each leaf under an absent c has.
func (a *assembler) skip(c *parquet.Column) {
	if c.Leaf() {
		a.leaves[c.Index()] = a.leaves[c.Index()][1:]
	}
	for _, child := range c.Columns() {
		a.skip(child)
	}
}

// instances calls read for each time that c occurs here: never, once, or if it is repeated, more.
func (a *assembler) instances(c *parquet.Column, read func()) {
	if a.next(c)[0].DefinitionLevel() < c.MaxDefinitionLevel() {
		a.skip(c)
		return
	}
	read()
	for c.Repeated() && len(a.next(c)) > 0 && a.next(c)[0].RepetitionLevel() == c.MaxRepetitionLevel() {
		read()
	}
}

func (a *assembler) field(c *parquet.Column) (v value.Value) {
	var all []value.Value
	a.instances(c, func() {
		v = a.content(c)
		if c.Repeated() {
			all = append(all, v)
		}
	})
	if c.Repeated() {
		return value.NewArray(all...)
	}
	if v.IsNull() && a.Scanner == codec.VectorizedScanner {
		return value.JSONNull
	}
	return v
}

// content reads one instance of c.
func (a *assembler) content(c *parquet.Column) value.Value {
	if c.Leaf() {
		v, err := a.readers[c.Index()].read(a.leaves[c.Index()][0])
		a.err = cmp.Or(a.err, err)
		a.skip(c)
		return v
	}
	entry := c.Columns()[0]
	switch parts := entry.Columns(); {
	case a.shapes[c] == aStruct:
		return a.object(c)
	case a.shapes[c] == aMap:
		var fields []value.Field
		a.instances(entry, func() {
			fields = append(fields, value.Field{Key: a.field(parts[0]).Unwrap().String(), Value: a.field(parts[1])})
		})
		return a.newObject(fields)
	case len(parts) != 1 || parts[0].Repeated() || entry.Name() == "array" || entry.Name() == c.Name()+"_tuple":
		return a.field(entry) // an older list, which repeats its element with no group around it
	default:
		var elements []value.Value
		a.instances(entry, func() { elements = append(elements, a.field(parts[0])) })
		if a.Scanner != codec.FixtureScanner {
			elements = slices.DeleteFunc(elements, value.Value.IsNull)
		}
		return value.NewArray(elements...)
	}
}

func (a *assembler) object(c *parquet.Column) value.Value {
	fields := make([]value.Field, len(c.Columns()))
	for i, child := range c.Columns() {
		fields[i] = value.Field{Key: child.Name(), Value: a.field(child)}
	}
	return a.newObject(fields)
}

func (a *assembler) newObject(fields []value.Field) value.Value {
	v, err := value.NewObject(fields...)
	a.err = cmp.Or(a.err, err)
	return v
}
