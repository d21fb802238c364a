package driver

import (
	"database/sql/driver"
	"io"
	"reflect"
	"time"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/result"
)

// rows are the results of a script, one result set a statement.
type rows struct {
	results    []*exec.Result
	batch, row int
}

func (r *rows) Close() error { return nil }

func (r *rows) Columns() []string {
	names := make([]string, len(r.results[0].Columns))
	for i, c := range r.results[0].Columns {
		names[i] = c.Name
	}
	return names
}

func (r *rows) Next(cells []driver.Value) error {
	current := r.results[0]
	for ; r.batch < len(current.Batches); r.batch, r.row = r.batch+1, 0 {
		if b := current.Batches[r.batch]; r.row < b.Len {
			for i, v := range b.Vectors {
				cells[i] = scanned(v.Get(r.row), current.Settings)
			}
			r.row++
			return nil
		}
	}
	return io.EOF
}

func scanned(v value.Value, s *value.Settings) driver.Value {
	switch k := v.Kind(); {
	case k == value.Number:
		return string(value.AppendText(nil, v, s))
	case k == value.Time:
		return time.Time{}.Add(time.Duration(v.Int()))
	case k.IsSemiStructured():
		return string(value.AppendIndentedJSON(nil, v, s))
	}
	return v.Go(s)
}

func (r *rows) HasNextResultSet() bool { return len(r.results) > 1 }

func (r *rows) NextResultSet() error {
	if !r.HasNextResultSet() {
		return io.EOF
	}
	*r = rows{results: r.results[1:]}
	return nil
}

func (r *rows) typeOf(i int) value.Type { return r.results[0].Columns[i].Type }

func (r *rows) ColumnTypeDatabaseTypeName(i int) string { return result.TypeName(r.typeOf(i)) }

func (r *rows) ColumnTypeLength(i int) (int64, bool) {
	return int64(r.typeOf(i).Length), r.typeOf(i).Kind.IsBytes()
}

func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) {
	return !r.results[0].Columns[i].Required, true
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.typeOf(i)
	return int64(t.Precision), int64(t.Scale), t.Kind == value.Number || t.Kind == value.Time || t.Kind.IsTimestamp()
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	switch t := r.typeOf(i); {
	case t.Kind == value.Number && t.Scale == 0:
		return reflect.TypeFor[int64]()
	case t.Kind.IsNumeric():
		return reflect.TypeFor[float64]()
	case t.Kind == value.Boolean:
		return reflect.TypeFor[bool]()
	case t.Kind == value.Binary:
		return reflect.TypeFor[[]byte]()
	case t.Kind == value.Date || t.Kind == value.Time || t.Kind.IsTimestamp():
		return reflect.TypeFor[time.Time]()
	}
	return reflect.TypeFor[string]()
}
