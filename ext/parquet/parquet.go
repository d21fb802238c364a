// Package parquet lets firn load, query and unload Parquet files. Import it for its effect:
//
//	import _ "github.com/firnlib/firn/ext/parquet"
package parquet

import (
	"bufio"
	"cmp"
	"errors"
	"io"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	schema "github.com/parquet-go/parquet-go/format"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

func init() {
	codec.Readers["PARQUET"] = format{}
	codec.Writers["PARQUET"] = format{}
}

type format struct{}

// guard turns the library's panic on a damaged file into an error.
func guard(err *error) {
	if r := recover(); r != nil {
		*err = fault.Value("the Parquet file is damaged: %v", r)
	}
}

// valueOfKey is the field of a KeyValue that the format leaves optional, and the library requires.
var valueOfKey = thrift.Field{ID: 2, Type: thrift.BINARY}

func open(file io.ReaderAt, size int64, o codec.Options) (*parquet.File, *assembler, error) {
	f, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	var missing *thrift.MissingField
	if errors.As(err, &missing) && missing.Field == valueOfKey {
		return nil, nil, fault.Unsupported("Parquet metadata that has a key with no value")
	}
	if err != nil {
		return nil, nil, err
	}
	leaves := len(f.Schema().Columns())
	a := &assembler{Options: o, leaves: make([][]parquet.Value, leaves), readers: make([]leaf, leaves), shapes: map[*parquet.Column]shape{}}
	a.noteShapes(f.Root(), f.Metadata().Schema)
	return f, a, a.err
}

// checkCompression refuses the kinds that the library lacks.
func checkCompression(f *parquet.File) error {
	for _, group := range f.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			if c := chunk.MetaData.Codec; c == schema.LZO || c == schema.Lz4 {
				return fault.Unsupported("Parquet pages that are compressed with %s; rewrite the file with SNAPPY, ZSTD, GZIP, BROTLI or LZ4_RAW", c)
			}
		}
	}
	return nil
}

// hasEmptyPage reports whether a page of f holds levels only. The library takes one for damaged.
func hasEmptyPage(f *parquet.File) bool {
	for _, group := range f.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			start := cmp.Or(chunk.MetaData.DictionaryPageOffset, chunk.MetaData.DataPageOffset)
			pages := bufio.NewReader(io.NewSectionReader(f, start, chunk.MetaData.TotalCompressedSize))
			headers := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
			for {
				var page schema.PageHeader
				if headers.Decode(&page) != nil {
					break
				}
				v2 := page.DataPageHeaderV2.V
				if page.Type == schema.DataPageV2 && page.CompressedPageSize == v2.DefinitionLevelsByteLength+v2.RepetitionLevelsByteLength {
					return true
				}
				_, _ = pages.Discard(int(page.CompressedPageSize)) // if it fails, so does the next header
			}
		}
	}
	return false
}

func (format) Columns(file io.ReaderAt, size int64, o codec.Options) (columns []codec.Column, err error) {
	defer guard(&err)
	f, a, err := open(file, size, o)
	if err != nil {
		return nil, err
	}
	for _, c := range f.Root().Columns() {
		t := value.Variant.Type()
		if c.Leaf() && !c.Repeated() {
			t = a.readers[c.Index()].to
		}
		columns = append(columns, codec.Column{Name: c.Name(), Type: t, Nullable: !c.Required()})
	}
	return columns, nil
}

func (format) Read(file io.ReaderAt, size int64, o codec.Options, row func(value.Value) error) (err error) {
	defer guard(&err)
	f, a, err := open(file, size, o)
	if err != nil {
		return err
	}
	if err := checkCompression(f); err != nil {
		return err
	}
	for _, group := range f.RowGroups() {
		if group.NumRows() == 0 {
			continue
		}
		err := a.readGroup(f.Root(), group, row)
		if errors.Is(err, s2.ErrCorrupt) && hasEmptyPage(f) {
			return fault.Unsupported("Parquet pages of version 2 whose values take no bytes under SNAPPY; rewrite the file with pages of version 1")
		}
		if err != nil {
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
