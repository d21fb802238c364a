package storage

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/structs"
	"github.com/firnlib/firn/internal/store"
)

// A field ties a struct's field to a column.
type field struct {
	name   string
	index  []int
	column int
}

// fieldsOf matches each exported field of t to the column that its `firn` tag
// names, or else to the one of its own name, with or without underscores.
func fieldsOf(t reflect.Type, columns []Column) (fields []field, err error) {
	stored, err := structs.Fields(t)
	if err != nil {
		return nil, err
	}
	for _, f := range stored {
		tag := f.Tag.Get("firn")
		i := slices.IndexFunc(columns, func(c Column) bool {
			return tag == "" && strings.EqualFold(strings.ReplaceAll(c.Name, "_", ""), f.Name)
		})
		if i < 0 {
			i, err = store.ColumnIndex(columns, cmp.Or(tag, f.Name))
			if err != nil {
				return nil, fmt.Errorf("field %s of %v: %w", f.Name, t, err)
			}
		}
		fields = append(fields, field{f.Name, f.Index, i})
	}
	return fields, nil
}

// InsertStructs adds a row to t for each struct. A field goes to the column
// named by its `firn:"name"` tag, or else by its own name (OrderID is ORDER_ID);
// `firn:"-"` leaves it out. Columns with no field get their default.
func InsertStructs[T any](tx *Tx, t Table, structs ...T) error {
	table, err := tx.inner().Live(t)
	if err != nil {
		return err
	}
	fields, err := fieldsOf(reflect.TypeFor[T](), table.Columns)
	if err != nil {
		return fault.In(err, table.Name, "", 0)
	}
	rows := make([]Row, len(structs))
	for i := range structs {
		rows[i] = slices.Repeat(Row{UseDefault}, len(table.Columns))
		for _, f := range fields {
			rows[i][f.column] = reflect.ValueOf(structs[i]).FieldByIndex(f.index).Interface()
		}
	}
	return tx.Insert(t, rows...)
}

// Structs converts rows of the given columns to structs, matching fields as
// [InsertStructs] does. A column that may be NULL needs a pointer or a sql.Scanner.
func Structs[T any](columns []Column, rows ...Row) ([]T, error) {
	fields, err := fieldsOf(reflect.TypeFor[T](), columns)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(rows))
	for i, row := range rows {
		if len(row) != len(columns) {
			return nil, fault.In(store.ErrArity(len(columns), len(row)), "", "", i+1)
		}
		for _, f := range fields {
			if err := assign(reflect.ValueOf(&values[i]).Elem().FieldByIndex(f.index), row[f.column]); err != nil {
				return nil, fault.In(fault.Value("%w", err), "", columns[f.column].Name, i+1)
			}
		}
	}
	return values, nil
}

func assign(to reflect.Value, x any) error {
	if scanner, ok := to.Addr().Interface().(sql.Scanner); ok {
		return scanner.Scan(x)
	}
	from, kind := reflect.ValueOf(x), to.Kind()
	switch raw, isJSON := x.(json.RawMessage); {
	case x == nil && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface):
		return nil
	case x == nil:
	case from.Type().AssignableTo(to.Type()):
		to.Set(from)
		return nil
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		return assign(to.Elem(), x)
	case isJSON:
		return json.Unmarshal(raw, to.Addr().Interface())
	case from.Kind() == kind && from.CanConvert(to.Type()):
		to.Set(from.Convert(to.Type()))
		return nil
	case from.CanInt() && to.CanInt() && !to.OverflowInt(from.Int()):
		to.SetInt(from.Int())
		return nil
	case from.CanInt() && to.CanUint() && from.Int() >= 0 && !to.OverflowUint(uint64(from.Int())):
		to.SetUint(uint64(from.Int()))
		return nil
	case from.CanInt() && kind == reflect.String:
		to.SetString(fmt.Sprint(x))
		return nil
	case to.CanFloat():
		f, err := strconv.ParseFloat(fmt.Sprint(x), to.Type().Bits())
		to.SetFloat(f)
		return err
	}
	return fmt.Errorf("cannot put %#v in a %v", x, to.Type())
}
