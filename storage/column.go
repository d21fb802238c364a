package storage

import (
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
)

// A Type is a Snowflake data type, such as [Int] or one from [Number] or [Varchar]. Its
// fields are Kind, Precision, Scale and Length, and its String method spells it as SQL does.
type Type = value.Type

// A Kind is a [Type] without its sizes: c.Type.Kind == storage.Text.Kind holds for every VARCHAR.
type Kind = value.Kind

// The types that take no size. Times have nine decimals.
var (
	Int          = value.Number.Type()
	Float        = value.Float.Type()
	Text         = value.Text.Type()
	Boolean      = value.Boolean.Type()
	Date         = value.Date.Type()
	Time         = value.Time.Type()
	TimestampNTZ = value.TimestampNTZ.Type()
	TimestampLTZ = value.TimestampLTZ.Type()
	TimestampTZ  = value.TimestampTZ.Type()
	Variant      = value.Variant.Type()
	Object       = value.Object.Type()
	Array        = value.Array.Type()
)

// Number returns NUMBER(precision, scale).
func Number(precision, scale int) Type { return value.NumberType(precision, scale) }

// Varchar returns VARCHAR(length).
func Varchar(length int) Type { return value.TextType(length) }

// Binary returns BINARY(length).
func Binary(length int) Type { return Type{Kind: value.Binary, Length: length} }

// A Column describes one column of a table, view or stream. Its fields are Name, Type,
// Required (NOT NULL) and Default. Its methods NotNull, WithDefault(x) and
// AutoIncrement(start, step) each return a changed copy.
type Column = store.Column

// Col returns a column that may be NULL. A plain name is stored in upper case.
func Col(name string, t Type) Column { return Column{Name: ident.Normalize(name), Type: t} }
