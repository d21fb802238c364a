package pipe

import (
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// fromField makes column c of field n, from 0, of each CSV record; of NULLs if n
// is negative. The commonest spellings are read in place, and all others by fit.
func (v *converter) fromField(r *Rows, c, n int) *value.Vector {
	if n < 0 {
		return v.fromValues(r, c, func(int) value.Value { return value.Value{} })
	}
	t := v.table.Columns[c].Type
	out := value.NewVector(t, r.Len())
	word := wordReader(t, v.settings)
	if t.Kind == value.Text {
		size := 0
		for i := range r.records {
			if rec := &r.records[i]; n < int(rec.fields) {
				s := &r.spans[int(rec.first)+n]
				size += int(s.to - s.from)
			}
		}
		out.Grow(size)
	}
	for i := range r.records {
		text, present := r.field(&r.records[i], n)
		if !present {
			out.Append(v.fit(r, i, n, c, value.Value{}))
			continue
		}
		if t.Kind == value.Text && len(text) <= t.Length {
			out.AppendText(text)
		} else if w, ok := word(text); ok {
			out.AppendInt(w)
		} else {
			out.Append(v.fit(r, i, n, c, value.NewText(text)))
		}
	}
	return out
}

// wordReader returns a function that gives the low word of what CAST would make of a text, or false if it cannot tell.
func wordReader(t storage.Type, s *value.Settings) func(string) (int64, bool) {
	format := s.InputFormat(t.Kind)
	switch auto := format == "" || strings.EqualFold(format, "AUTO"); {
	case t.Kind == value.Number:
		return func(text string) (int64, bool) { return plainNumber(text, min(t.Precision, 18), t.Scale) }
	case t.Kind == value.Date && auto:
		return isoDate
	case t.Kind == value.TimestampNTZ && auto:
		return isoTimestamp
	}
	return func(string) (int64, bool) { return 0, false }
}

// plainNumber reads digits with an optional minus and point, if they fit without rounding.
func plainNumber(text string, precision, scale int) (n int64, ok bool) {
	unsigned := strings.TrimPrefix(text, "-")
	point := len(unsigned)
	for i := range len(unsigned) {
		if digit := unsigned[i] - '0'; digit <= 9 {
			n = n*10 + int64(digit)
		} else if unsigned[i] == '.' && point == len(unsigned) {
			point = i
		} else {
			return 0, false
		}
	}
	decimals := max(len(unsigned)-point-1, 0)
	if point == 0 || point > precision-scale || decimals > scale {
		return 0, false
	}
	for range scale - decimals {
		n *= 10
	}
	if len(unsigned) < len(text) {
		n = -n
	}
	return n, true
}

// pair reads two digits, giving a large number if they are not.
func pair(text string, at int) int {
	high, low := text[at]-'0', text[at+1]-'0'
	if high > 9 || low > 9 {
		return 1 << 20
	}
	return int(high)*10 + int(low)
}

const secondsPerDay = 24 * 60 * 60

// isoDate reads YYYY-MM-DD as days since 1970.
func isoDate(text string) (int64, bool) {
	if len(text) != len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	year := pair(text, 0)*100 + pair(text, 2)
	month := pair(text, 5)
	day := pair(text, 8)
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, false
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t.Unix() / secondsPerDay, day <= 28 || t.Day() == day
}

// isoTimestamp reads YYYY-MM-DD HH:MI:SS as microseconds since 1970.
func isoTimestamp(text string) (int64, bool) {
	if len(text) != len(time.DateTime) || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return 0, false
	}
	days, ok := isoDate(text[:10])
	hour := pair(text, 11)
	minute := pair(text, 14)
	second := pair(text, 17)
	return (days*secondsPerDay + int64(hour*3600+minute*60+second)) * 1e6, ok && hour < 24 && minute < 60 && second < 60
}
