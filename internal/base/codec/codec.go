// Package codec is where the packages under ext register file formats, so that
// a program links only those that it imports.
package codec

import (
	"io"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// A Column is one top-level field of a file that carries its schema.
type Column struct {
	Name     string
	Type     value.Type
	Nullable bool
}

// A Codec reads and writes a format that carries its schema.
type Codec interface {
	// Columns returns the fields of a file, in order.
	Columns(file io.ReaderAt, size int64) ([]Column, error)
	// Read calls row with each row of a file, as an object in a VARIANT.
	Read(file io.ReaderAt, size int64, binaryAsText bool, row func(value.Value) error) error
	// Write writes a file. Each batch has a vector for each column.
	Write(w io.Writer, columns []Column, batches [][]*value.Vector) error
}

var parquet Codec

// RegisterParquet is called from an init function.
func RegisterParquet(c Codec) { parquet = c }

// Parquet returns the registered codec, or an error that says how to get one.
func Parquet() (Codec, error) {
	if parquet == nil {
		return nil, fault.Unsupported(`Parquet files unless the program imports _ "github.com/firnlib/firn/ext/parquet"`)
	}
	return parquet, nil
}
