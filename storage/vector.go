package storage

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/value"
)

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
			return value.CastVector(v, t, nil)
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
	return v, nil
}

// textVector returns texts as they are, or nil if one of them needs a closer look.
func textVector(texts []string) *Vector {
	size := 0
	for _, text := range texts {
		if size += len(text); size > math.MaxInt32 || len(text) > value.MaxTextLength || !utf8.ValidString(text) {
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
	return value.CastVector(value.FromWords(Number(value.MaxPrecision, t.Scale), slices.Clone(units), nil), t, nil)
}
