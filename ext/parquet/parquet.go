// Package parquet lets firn load, query and unload Parquet files. Import it for its effect:
//
//	import _ "github.com/firnlib/firn/ext/parquet"
package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

func init() { codec.RegisterParquet(format{}) }

type format struct{}

// guard turns the library's panic on a damaged file into an error.
func guard(err *error) {
	if r := recover(); r != nil {
		*err = fault.Value("the Parquet file is damaged: %v", r)
	}
}

func open(file io.ReaderAt, size int64) (*parquet.File, error) {
	return parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}

func (format) Columns(file io.ReaderAt, size int64) (columns []codec.Column, err error) {
	defer guard(&err)
	f, err := open(file, size)
	if err != nil {
		return nil, err
	}
	for _, c := range f.Root().Columns() {
		t := value.Variant.Type()
		if c.Leaf() && !c.Repeated() {
			t = typeOf(c.Type(), true)
		}
		columns = append(columns, codec.Column{Name: c.Name(), Type: t, Nullable: !c.Required()})
	}
	return columns, nil
}

func (format) Read(file io.ReaderAt, size int64, binaryAsText bool, row func(value.Value) error) (err error) {
	defer guard(&err)
	f, err := open(file, size)
	if err != nil {
		return err
	}
	a := &assembler{leaves: make([][]parquet.Value, len(f.Schema().Columns())), shapes: map[*parquet.Column]shape{}, binaryAsText: binaryAsText}
	a.noteShapes(f.Root(), f.Metadata().Schema)
	for _, group := range f.RowGroups() {
		if err := a.readGroup(f.Root(), group, row); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) readGroup(root *parquet.Column, group parquet.RowGroup, each func(value.Value) error) error {
	rows := group.Rows()
	buffer := make([]parquet.Row, 256)
	defer rows.Close()
	for {
		n, end := rows.ReadRows(buffer)
		for _, row := range buffer[:n] {
			row.Range(func(leaf int, values []parquet.Value) bool {
				a.leaves[leaf] = values
				return true
			})
			v := a.object(root)
			if a.err == nil {
				a.err = each(value.Wrap(v))
			}
			if a.err != nil {
				return a.err
			}
		}
		if errors.Is(end, io.EOF) || end == nil && n == 0 {
			return nil
		} else if end != nil {
			return end
		}
	}
}
