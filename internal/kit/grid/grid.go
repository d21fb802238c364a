// Package grid is rows as text: to compare, to diff and to print.
package grid

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/exec"
)

// A Grid is a result with each value as its [Cell].
type Grid struct {
	Columns []string
	Rows    [][]string
}

// Of returns the rows of a result.
func Of(r *exec.Result) Grid { return spell(r, Cell) }

func spell(r *exec.Result, cell func(value.Value, *value.Settings) string) (g Grid) {
	for _, c := range r.Columns {
		g.Columns = append(g.Columns, c.Name)
	}
	for _, b := range r.Batches {
		for i := range b.Len {
			row := make([]string, len(b.Vectors))
			for c, v := range b.Vectors {
				row[c] = cell(v.Get(i), r.Settings)
			}
			g.Rows = append(g.Rows, row)
		}
	}
	return g
}

// Cell spells a value on one line, so that values of one type differ if their cells do.
func Cell(v value.Value, s *value.Settings) string {
	switch v.Kind() {
	case value.Null:
		return "NULL"
	case value.Boolean:
		return strings.ToUpper(strconv.FormatBool(v.Bool()))
	case value.Text:
		return Text(v.Text())
	}
	return Printable(plain(v, s))
}

// Text spells a string, in quotes if it could be taken for something else.
func Text(text string) string {
	switch {
	case text == "":
		return "(empty)"
	case text == "NULL" || text == "(empty)" || text[0] == '"' || text != strings.TrimSpace(text),
		strings.ContainsFunc(text, func(r rune) bool { return r == '|' || !unicode.IsPrint(r) }):
		return strconv.Quote(text)
	}
	return text
}

// plain spells a value with no quoting. Times have at least milliseconds, and only a TIMESTAMP_TZ is not in UTC.
func plain(v value.Value, s *value.Settings) string {
	switch k := v.Kind(); {
	case k == value.Null:
		return ""
	case k == value.Float:
		return fmt.Sprint(v.Float())
	case k == value.Binary:
		return fmt.Sprintf("%X", v.Go(s))
	case k == value.Date:
		return v.Time(time.UTC).Format(time.DateOnly)
	case k == value.Time:
		return clock(time.Time{}.Add(time.Duration(v.Int())))
	case k == value.TimestampTZ:
		t := v.Time(time.UTC)
		return t.Format("2006-01-02 ") + clock(t) + t.Format(" -0700")
	case k.IsTimestamp():
		t := v.Time(time.UTC).UTC()
		return t.Format("2006-01-02 ") + clock(t)
	case k.IsSemiStructured():
		return string(value.AppendJSON(nil, v, s))
	}
	return string(value.AppendText(nil, v, s))
}

func clock(t time.Time) string {
	if t.Nanosecond()%1e6 == 0 {
		return t.Format("15:04:05.000")
	}
	return t.Format("15:04:05.000000000")
}

// Lines returns each row with its cells joined by bars.
func (g Grid) Lines() []string {
	lines := make([]string, len(g.Rows))
	for i, row := range g.Rows {
		lines[i] = strings.Join(row, "|")
	}
	return lines
}

func (g Grid) find(names []string) (indexes []int, err error) {
	for _, name := range names {
		i := slices.Index(g.Columns, ident.Normalize(name))
		if i < 0 {
			return nil, fault.New(fault.ErrNotFound, "there is no column %s among %s", name, strings.Join(g.Columns, ", "))
		}
		indexes = append(indexes, i)
	}
	return indexes, nil
}

func (g Grid) pick(indexes []int) Grid {
	of := func(row []string) (picked []string) {
		for _, i := range indexes {
			picked = append(picked, row[i])
		}
		return picked
	}
	out := Grid{Columns: of(g.Columns)}
	for _, row := range g.Rows {
		out.Rows = append(out.Rows, of(row))
	}
	return out
}

// Only returns the named columns, in that order.
func (g Grid) Only(names ...string) (Grid, error) {
	indexes, err := g.find(names)
	return g.pick(indexes), err
}

// Without returns all but the named columns.
func (g Grid) Without(names ...string) (Grid, error) {
	dropped, err := g.find(names)
	var kept []int
	for i := range g.Columns {
		if !slices.Contains(dropped, i) {
			kept = append(kept, i)
		}
	}
	return g.pick(kept), err
}

const diffLines = 20

// Diff returns the rows that only one side has, or "" if the two are the same.
func Diff(got, want []string, ordered bool) string {
	missing := surplus(want, got)
	extra := surplus(got, want)
	if len(missing)+len(extra) == 0 {
		for i := range got {
			if ordered && got[i] != want[i] {
				return fmt.Sprintf("the rows are in another order; at row %d:\n- %s\n+ %s", i+1, want[i], got[i])
			}
		}
		return ""
	}
	lines := []string{fmt.Sprintf("%d missing (-), %d unexpected (+), %d as expected", len(missing), len(extra), len(got)-len(extra))}
	for i, rows := range [][]string{missing, extra} {
		for _, row := range rows[:min(len(rows), diffLines)] {
			lines = append(lines, "-+"[i:i+1]+" "+row)
		}
		if len(rows) > diffLines {
			lines = append(lines, fmt.Sprintf("  and %d more", len(rows)-diffLines))
		}
	}
	return strings.Join(lines, "\n")
}

// surplus returns, sorted, what is left of a after each row of b has cancelled one.
func surplus(a, b []string) (left []string) {
	count := map[string]int{}
	for _, row := range b {
		count[row]++
	}
	for _, row := range a {
		count[row]--
		if count[row] < 0 {
			left = append(left, row)
		}
	}
	slices.Sort(left)
	return left
}
