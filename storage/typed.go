package storage

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/store"
)

// A TableOf is a [Table] whose rows are read and written as structs of type T, with fields matched to
// columns as [InsertStructs] does. Any table converts to one: TableOf[Order](t).
//
// A [Filter] given to its methods may name fields as well as columns.
type TableOf[T any] Table

// Table returns t without its type.
func (t TableOf[T]) Table() Table { return Table(t) }

// Insert adds rows. If one is bad, none is added.
func (t TableOf[T]) Insert(tx *Tx, rows ...T) error { return InsertStructs(tx, t.Table(), rows...) }

// Find returns the rows that f chooses.
func (t TableOf[T]) Find(tx *Tx, f Filter) ([]T, error) {
	s, err := tx.Read(t.Table())
	if err != nil {
		return nil, err
	}
	fields, err := t.fieldsIn(s)
	if err != nil {
		return nil, err
	}
	rows, err := s.Find(f.byColumns(s, fields))
	if err != nil {
		return nil, err
	}
	found, err := Structs[T](s.Columns(), rows...)
	return found, fault.In(err, s.inner().Name(), "", 0)
}

// Update has change alter each row that f chooses, and returns their number. Only the fields that it alters are written.
func (t TableOf[T]) Update(tx *Tx, f Filter, change func(*T)) (n int, err error) {
	if change == nil {
		return 0, fault.Nil("Update", "change")
	}
	err = t.write(tx, func(s *Snapshot, fields []field) error {
		var failure error
		n, err = tx.Update(t.Table(), f.byColumns(s, fields), func(row Row) {
			failure = cmp.Or(failure, changeRow(s.Columns(), fields, row, change))
		})
		return cmp.Or(fault.In(failure, s.inner().Name(), "", 0), err)
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

// changeRow puts in row the fields that change alters.
func changeRow[T any](columns []Column, fields []field, row Row, change func(*T)) error {
	// The copy shares no bytes with the row, so that a change in place is seen.
	duplicate := slices.Clone(row)
	for i, x := range row {
		if v := reflect.ValueOf(x); v.Kind() == reflect.Slice {
			duplicate[i] = reflect.ValueOf(slices.Clone(v.Bytes())).Convert(v.Type()).Interface()
		}
	}
	both, err := Structs[T](columns, row, duplicate)
	if err != nil {
		return err
	}
	change(&both[1])
	before, after := reflect.ValueOf(both[0]), reflect.ValueOf(both[1])
	for _, f := range fields {
		if x := after.FieldByIndex(f.index).Interface(); !reflect.DeepEqual(x, before.FieldByIndex(f.index).Interface()) {
			row[f.column] = x
		}
	}
	return nil
}

// Delete removes the rows that f chooses, and returns their number.
func (t TableOf[T]) Delete(tx *Tx, f Filter) (n int, err error) {
	err = t.write(tx, func(s *Snapshot, fields []field) error {
		n, err = tx.Delete(t.Table(), f.byColumns(s, fields))
		return err
	})
	return n, err
}

// write runs fn as one statement, with the table locked.
func (t TableOf[T]) write(tx *Tx, fn func(*Snapshot, []field) error) error {
	return tx.inner().Rewrite(t.Table(), func(locked *store.Snapshot) error {
		s := (*Snapshot)(locked)
		fields, err := t.fieldsIn(s)
		if err != nil {
			return err
		}
		return fn(s, fields)
	})
}

func (TableOf[T]) fieldsIn(s *Snapshot) ([]field, error) {
	fields, err := fieldsOf(reflect.TypeFor[T](), s.Columns())
	return fields, fault.In(err, s.inner().Name(), "", 0)
}

// byColumns returns f with the name of each field replaced by that of its column.
func (f Filter) byColumns(s *Snapshot, fields []field) Filter {
	f.columns = slices.Clone(f.columns)
	for i, name := range f.columns {
		if at := slices.IndexFunc(fields, func(f field) bool { return f.name == name }); at >= 0 {
			f.columns[i] = ident.Quote(s.Columns()[fields[at].column].Name)
		}
	}
	return f
}
