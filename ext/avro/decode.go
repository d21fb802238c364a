package avro

import (
	"cmp"
	"errors"

	"github.com/hamba/avro/v2"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/value"
)

// maxItems bounds the rows of a block, and the values of one row. Some values take no bytes, so the file's size does not.
const maxItems = 1 << 24

// A decoder turns Avro's values into Snowflake's. Like its Reader, it keeps the first error and carries on.
type decoder struct {
	*avro.Reader
	codec.Options
	items int // values read of the current row
}

func (d *decoder) check(v value.Value, err error) value.Value {
	d.Error = cmp.Or(d.Error, err)
	return v
}

func decimalOf(schema avro.Schema) *avro.DecimalLogicalSchema {
	if annotated, ok := schema.(avro.LogicalTypeSchema); ok {
		decimal, _ := annotated.Logical().(*avro.DecimalLogicalSchema)
		return decimal
	}
	return nil
}

// value reads one value. Avro's null becomes JSON's.
func (d *decoder) value(schema avro.Schema, depth int) value.Value {
	d.items++
	if depth > value.MaxDepth || d.items > maxItems {
		d.Error = cmp.Or(d.Error, errors.New("it is too deep or too large"))
	}
	if d.Error != nil {
		return value.Value{}
	}
	switch s := schema.(type) {
	case *avro.RefSchema:
		return d.value(s.Schema(), depth)
	case *avro.UnionSchema:
		return d.value(pick(d, s.Types()), depth)
	case *avro.EnumSchema:
		return value.NewText(pick(d, s.Symbols()))
	case *avro.FixedSchema:
		if s.Size() < 0 || s.Size() > value.MaxBinaryLength {
			return d.check(value.Value{}, errors.New("a fixed type is too large"))
		}
		bytes := make([]byte, s.Size())
		d.Read(bytes)
		return d.bytes(s, bytes)
	case *avro.RecordSchema:
		fields := make([]value.Field, len(s.Fields()))
		for i, field := range s.Fields() {
			fields[i] = value.Field{Key: field.Name(), Value: d.value(field.Type(), depth+1)}
		}
		return d.check(value.NewObject(fields...))
	case *avro.ArraySchema:
		var elements []value.Value
		d.each(func() { elements = append(elements, d.value(s.Items(), depth+1)) })
		return value.NewArray(elements...)
	case *avro.MapSchema:
		var fields []value.Field
		d.each(func() {
			fields = append(fields, value.Field{Key: d.text().Text(), Value: d.value(s.Values(), depth+1)})
		})
		return d.check(value.NewObject(fields...))
	}
	return d.primitive(schema)
}

func (d *decoder) primitive(schema avro.Schema) value.Value {
	switch schema.Type() {
	case avro.Boolean:
		return value.NewBool(d.ReadBool())
	case avro.Int, avro.Long:
		return value.NewInt(d.ReadLong())
	case avro.Float:
		return value.NewFloat(float64(d.ReadFloat()))
	case avro.Double:
		return value.NewFloat(d.ReadDouble())
	case avro.String:
		return d.text()
	case avro.Bytes:
		return d.bytes(schema, d.ReadBytes())
	}
	return value.JSONNull
}

func (d *decoder) text() value.Value {
	v, valid := d.Text(d.ReadBytes())
	if !valid {
		return d.check(v, errors.New("a string is not UTF-8; set REPLACE_INVALID_CHARACTERS = TRUE"))
	}
	return v
}

func (d *decoder) bytes(schema avro.Schema, bytes []byte) value.Value {
	if decimal := decimalOf(schema); decimal != nil {
		return d.check(codec.Decimal(bytes, decimal.Scale()))
	}
	return value.NewBinary(string(bytes))
}

// pick reads the index of one of choices.
func pick[T any](d *decoder, choices []T) (choice T) {
	i := d.ReadLong()
	if i < 0 || i >= int64(len(choices)) {
		d.Error = cmp.Or(d.Error, errors.New("the index of a union or enum is out of range"))
		return choice
	}
	return choices[i]
}

// each calls read for each item of an array or map.
func (d *decoder) each(read func()) {
	for {
		count, _ := d.ReadBlockHeader()
		if count <= 0 || d.Error != nil {
			return
		}
		for ; count > 0 && d.Error == nil; count-- {
			read()
		}
	}
}

// typeOf returns the type of a column that holds the values of schema.
func typeOf(schema avro.Schema) (t value.Type, nullable bool) {
	if decimal := decimalOf(schema); decimal != nil {
		return value.NumberType(min(decimal.Precision(), value.MaxPrecision), decimal.Scale()), false
	}
	switch s := schema.(type) {
	case *avro.RefSchema:
		return typeOf(s.Schema())
	case *avro.UnionSchema:
		t = value.Variant.Type()
		if s.Nullable() {
			_, other := s.Indices()
			t, _ = typeOf(s.Types()[other])
		}
		return t, true
	}
	switch schema.Type() {
	case avro.Boolean:
		return value.Boolean.Type(), false
	case avro.Int, avro.Long:
		return value.Number.Type(), false
	case avro.Float, avro.Double:
		return value.Float.Type(), false
	case avro.String, avro.Enum:
		return value.Text.Type(), false
	case avro.Bytes, avro.Fixed:
		return value.Binary.Type(), false
	}
	return value.Variant.Type(), schema.Type() == avro.Null
}
