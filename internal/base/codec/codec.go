// Package codec is where the packages under ext register file formats and kinds of
// compression, so that a program links only those that it imports.
package codec

import (
	"io"
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// A Column is one top-level field of a file that carries its schema.
type Column struct {
	Name     string
	Type     value.Type
	Nullable bool
}

// A Scanner is one of the ways to read Parquet, which differ over times, maps and nulls.
type Scanner uint8

// The scanners. All but the last are Snowflake's.
const (
	DefaultScanner    Scanner = iota
	LogicalScanner            // USE_LOGICAL_TYPE = TRUE
	VectorizedScanner         // USE_VECTORIZED_SCANNER = TRUE
	FixtureScanner            // logical types with no time zone, maps as objects, and no nulls
)

// Options say how a file's values are read.
type Options struct {
	Scanner        Scanner
	BinaryAsText   bool
	ReplaceInvalid bool // text that is not UTF-8 is mended, not an error
}

// Text returns bytes of a file as a VARCHAR, and false if they are not UTF-8 and may not be mended.
func (o Options) Text(bytes []byte) (value.Value, bool) {
	text := string(bytes)
	if utf8.ValidString(text) {
		return value.NewText(text), true
	}
	return value.NewText(string([]rune(text))), o.ReplaceInvalid
}

// A Reader reads a format that carries its schema.
type Reader interface {
	// Columns returns the fields of a file, in order.
	Columns(file io.ReaderAt, size int64, o Options) ([]Column, error)
	// Read calls row with each row of a file, as a VARIANT.
	Read(file io.ReaderAt, size int64, o Options, row func(value.Value) error) error
}

// A Writer writes such a format.
type Writer interface {
	// Write writes a file. Each batch has a vector for each column.
	Write(w io.Writer, columns []Column, batches [][]*value.Vector) error
}

// A Compressor packs and unpacks whole files.
type Compressor struct {
	NewReader func(io.Reader) (io.Reader, error)
	NewWriter func(io.Writer) (io.WriteCloser, error)
}

// A Registry holds what the packages under ext have registered, by Snowflake's name for it.
// Only their init functions write to one.
type Registry[T any] map[string]T

// The registries.
var (
	Readers     = Registry[Reader]{}
	Writers     = Registry[Writer]{}
	Compressors = Registry[Compressor]{}
)

// Find returns what is registered under a name such as PARQUET, or an error that says what to import.
func (r Registry[T]) Find(name string) (T, error) {
	found, ok := r[name]
	if !ok {
		return found, fault.Unsupported(`%s files unless the program imports _ "github.com/firnlib/firn/ext/%s"`, name, strings.ToLower(name))
	}
	return found, nil
}

// Decimal returns the NUMBER whose digits are stored in big-endian two's complement.
func Decimal(bytes []byte, scale int) (value.Value, error) {
	digits := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && bytes[0] >= 0x80 {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	if scale < 0 || scale > value.MaxScale {
		return value.Value{}, fault.Unsupported("a decimal of scale %d", scale)
	}
	return value.FromBig(digits, scale)
}
