package parquet

import (
	"io"
	"math/big"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// An orderedGroup keeps the order of its fields, which a parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

const decimalBytes = 16

func nodeOf(t value.Type) (parquet.Node, error) {
	switch t.Kind {
	case value.Number:
		return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(decimalBytes)), nil
	case value.Float:
		return parquet.Leaf(parquet.DoubleType), nil
	case value.Boolean:
		return parquet.Leaf(parquet.BooleanType), nil
	case value.Date:
		return parquet.Date(), nil
	case value.Time:
		return parquet.Time(parquet.Millisecond), nil
	case value.TimestampNTZ:
		return parquet.Timestamp(parquet.Millisecond), nil
	case value.TimestampLTZ, value.TimestampTZ:
		return nil, fault.Invalid("TIMESTAMP_TZ and LTZ types are not supported for unloading to Parquet; cast them to TIMESTAMP_NTZ or text")
	case value.Binary:
		return parquet.Leaf(parquet.ByteArrayType), nil
	}
	return parquet.String(), nil
}

// cell returns v as nodeOf has it stored. As on Snowflake, times keep milliseconds, and a VARIANT is JSON text.
func cell(v value.Value) parquet.Value {
	switch v.Kind() {
	case value.Number:
		digits := v.Big()
		if digits.Sign() < 0 {
			digits = new(big.Int).Add(digits, new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes))
		}
		return parquet.FixedLenByteArrayValue(digits.FillBytes(make([]byte, decimalBytes)))
	case value.Float:
		return parquet.DoubleValue(v.Float())
	case value.Boolean:
		return parquet.BooleanValue(v.Bool())
	case value.Date:
		return parquet.Int32Value(int32(v.Int()))
	case value.Time:
		return parquet.Int32Value(int32(time.Duration(v.Int()).Milliseconds()))
	case value.TimestampNTZ:
		return parquet.Int64Value(v.Time(time.UTC).UnixMilli())
	case value.YearMonth, value.DayTime:
		return parquet.ByteArrayValue([]byte(v.String()))
	case value.Text, value.Binary:
		return parquet.ByteArrayValue([]byte(v.Text()))
	}
	return parquet.ByteArrayValue(value.AppendJSON(nil, v, nil))
}

func (format) Write(out io.Writer, columns []codec.Column, batches [][]*value.Vector) (err error) {
	defer guard(&err)
	group := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		node, err := nodeOf(c.Type)
		if err == nil && group.Group[c.Name] != nil {
			err = fault.Invalid("a Parquet file cannot have two columns of one name")
		}
		if err != nil {
			return fault.In(err, "", c.Name, 0)
		}
		group.Group[c.Name] = parquet.Optional(node)
	}
	sorted := group.Group.Fields()
	for _, c := range columns {
		group.fields = append(group.fields, sorted[slices.IndexFunc(sorted, func(f parquet.Field) bool { return f.Name() == c.Name })])
	}
	w := parquet.NewWriter(out, parquet.NewSchema("schema", group), parquet.Compression(&parquet.Snappy))
	for _, vectors := range batches {
		rows := make([]parquet.Row, vectors[0].Len())
		for i := range rows {
			for c, v := range vectors {
				if v.IsNull(i) {
					rows[i] = append(rows[i], parquet.NullValue().Level(0, 0, c))
				} else {
					rows[i] = append(rows[i], cell(v.Get(i)).Level(0, 1, c))
				}
			}
		}
		if _, err := w.WriteRows(rows); err != nil {
			return err
		}
	}
	return w.Close()
}
