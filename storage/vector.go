package storage

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
)

// Columns are rows in columnar form, one vector for each column of a table.
type Columns struct {
	Len     int
	Vectors []*Vector // in an insert, a nil one stands for its column's default
}

// InsertColumns adds the rows of batches to t. The table takes over vectors of
// the right type without copying them.
func (tx *Tx) InsertColumns(t Table, batches ...Columns) error {
	inner := make([]store.Columns, len(batches))
	for i, b := range batches {
		inner[i].Len = b.Len
		for _, v := range b.Vectors {
			inner[i].Vectors = append(inner[i].Vectors, v.inner())
		}
	}
	return tx.inner().InsertColumns(t, inner...)
}

// A Vector is an immutable column of values. Make one with [NewVector] or [ScaledVector].
type Vector value.Vector

func (v *Vector) inner() *value.Vector { return (*value.Vector)(v) }

// Type returns the type of v's values.
func (v *Vector) Type() Type { return v.inner().Type() }

// Len returns the number of rows.
func (v *Vector) Len() int { return v.inner().Len() }

// Value returns row i as a [Row] would hold it. A TIMESTAMP_LTZ is in UTC.
func (v *Vector) Value(i int) any { return v.inner().Get(i).Go(nil) }

// Units returns row i of a NUMBER as a count of its last digit, as [ScaledVector] takes it.
// It reports false for NULL, for another type, and for a count beyond an int64.
func (v *Vector) Units(i int) (int64, bool) {
	if x := v.inner().Get(i); x.Kind() == value.Number && x.IsNarrow() {
		return x.Int(), true
	}
	return 0, false
}

// Text returns row i of a VARCHAR without copying it. It reports false for NULL and for another type.
func (v *Vector) Text(i int) (string, bool) {
	if v.Type().Kind != value.Text || v.inner().IsNull(i) {
		return "", false
	}
	return v.inner().Text(i), true
}

func castVector(v *value.Vector, t Type) (*Vector, error) {
	cast, err := value.CastVector(v, t, nil)
	return (*Vector)(cast), err
}

// NewVector returns a vector of type t that holds values, for [Tx.InsertColumns].
// Text that names no time zone is read in UTC.
func NewVector[T any](t Type, values []T) (*Vector, error) {
	if err := t.Check(); err != nil {
		return nil, err
	}
	if numbers, ok := any(values).([]int64); ok && t.Kind == value.Number && t.Scale == 0 {
		return ScaledVector(t, numbers)
	}
	if texts, ok := any(values).([]string); ok && t.Kind == value.Text {
		if v := textVector(texts); v != nil {
			return castVector(v, t)
		}
	}
	v := value.NewVector(t, len(values))
	for i := range values {
		x, err := value.FromGo(values[i], t, nil)
		if err != nil {
			return nil, fault.In(err, "", "", i+1)
		}
		v.Append(x)
	}
	return (*Vector)(v), nil
}

// textVector returns texts as they are, or nil if one of them needs a closer look.
func textVector(texts []string) *value.Vector {
	size := 0
	for _, text := range texts {
		size += len(text)
		if size > math.MaxInt32 || len(text) > value.MaxTextLength || !utf8.ValidString(text) {
			return nil
		}
	}
	v := value.NewVector(Varchar(value.MaxTextLength), len(texts))
	v.Grow(size)
	for _, text := range texts {
		v.AppendText(text)
	}
	return v
}

// ScaledVector returns a vector of the NUMBER type t from counts of its last digit: for NUMBER(12,2), cents.
func ScaledVector(t Type, units []int64) (*Vector, error) {
	if t.Kind != value.Number || t.Check() != nil {
		return nil, fault.Invalid("%s is not a type of NUMBER", t)
	}
	return castVector(value.FromWords(Number(value.MaxPrecision, t.Scale), slices.Clone(units), nil), t)
}
