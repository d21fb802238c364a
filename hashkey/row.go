package hashkey

import (
	"time"

	"github.com/firnlib/firn/internal/base/digest"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
)

// A Hash is a digest, or nil for NULL.
type Hash []byte

// String returns h in upper-case hexadecimal, as Snowflake shows a BINARY, or "NULL".
func (h Hash) String() string {
	if h == nil {
		return "NULL"
	}
	return value.NewBinary(string(h)).String()
}

// An Attribute is one named value of a hashdiff.
type Attribute struct {
	Name  string
	Value any
}

// Key returns the hash key of one business key. See [Plan.Sum] for the values that it takes.
func (c Config) Key(columns ...any) (Hash, error) {
	p, err := c.KeyPlan(Group{Columns: len(columns)})
	if err != nil {
		return nil, err
	}
	return p.Sum(columns...)
}

// Diff returns the hashdiff of one row. The business key is needed only under KeysInDiff.
func (c Config) Diff(key []any, attributes ...Attribute) (Hash, error) {
	names, values := make([]string, len(attributes)), append([]any(nil), key...)
	for i, a := range attributes {
		names[i], values = a.Name, append(values, a.Value)
	}
	p, err := c.DiffPlan(len(key), names...)
	if err != nil {
		return nil, err
	}
	return p.Sum(values...)
}

// Sum hashes one row of Go values. A time.Time counts as a TIMESTAMP_NTZ (see [Config.UTC]) and a
// float64 as a FLOAT; give a DATE or a scaled NUMBER as its text, such as "12.50".
func (p *Plan) Sum(row ...any) (Hash, error) {
	r := private.Of(p)
	text, allNull, err := r.text(row)
	algorithm := digest.Algorithm(r.Config.Algorithm)
	switch {
	case err != nil || allNull && r.AllNull == AllNullIsNull:
		return nil, err
	case allNull && r.AllNull == AllNullIsZero:
		return make(Hash, algorithm.Size()), nil
	}
	return algorithm.Append(nil, text), nil
}

// Text returns the text that Sum digests, which shows why two hashes differ.
func (p *Plan) Text(row ...any) (string, error) {
	text, _, err := private.Of(p).text(row)
	return string(text), err
}

func (p *recipe) text(row []any) (text []byte, allNull bool, err error) {
	if err := p.checkWidth(len(row)); err != nil {
		return nil, false, err
	}
	columns := make([]*value.Vector, len(row))
	for i, x := range row {
		v, err := value.OfGo(x)
		if v.Kind() == value.TimestampTZ && p.Config.UTC {
			v = value.NewTimestamp(value.TimestampNTZ, v.Time(time.UTC).UTC())
		} else if v.Kind() == value.TimestampTZ {
			v, err = value.Cast(v, value.TimestampNTZ.Type(), nil)
		}
		if err != nil {
			return nil, false, fault.Value("column %d of the hash: %w", i+1, err)
		}
		columns[i] = value.VectorOf(v.Type(), v)
	}
	w := newWriter(p, columns, nil)
	return w.appendRow(nil, 0)
}

func (p *recipe) checkWidth(columns int) error {
	if p.Parts == nil {
		return fault.Invalid("a Plan must come from KeyPlan or DiffPlan")
	}
	if columns != p.Columns {
		return fault.Invalid("the hash takes %d columns, not %d", p.Columns, columns)
	}
	return nil
}
