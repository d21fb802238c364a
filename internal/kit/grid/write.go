package grid

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/store"
)

// Formats are the ways to print a result, by name.
var Formats = map[string]func(io.Writer, *exec.Result) error{
	"table":   func(w io.Writer, r *exec.Result) error { return Of(r).WriteTable(w) },
	"csv":     func(w io.Writer, r *exec.Result) error { return writeCSV(w, r, spreadsheetField) },
	"raw-csv": func(w io.Writer, r *exec.Result) error { return writeCSV(w, r, csvField) },
	"json":    writeJSON,
}

// terminal measures text in the cells of a terminal. It does not ask the locale, so that output is the same everywhere.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

// WriteTable prints g in aligned columns, and its number of rows.
func (g Grid) WriteTable(w io.Writer) error {
	header := make([]string, len(g.Columns))
	rule := make([]string, len(g.Columns))
	widths := make([]int, len(g.Columns))
	for c, name := range g.Columns {
		header[c] = Text(name)
		widths[c] = terminal.StringWidth(header[c])
		for _, row := range g.Rows {
			widths[c] = max(widths[c], terminal.StringWidth(row[c]))
		}
		rule[c] = strings.Repeat("-", widths[c])
	}
	var out strings.Builder
	for _, row := range append([][]string{header, rule}, g.Rows...) {
		for c, cell := range row {
			out.WriteString(cell)
			if c < len(row)-1 {
				out.WriteString(strings.Repeat(" ", widths[c]-terminal.StringWidth(cell)+2))
			}
		}
		out.WriteByte('\n')
	}
	_, err := fmt.Fprintf(w, "%s(%s)\n", &out, Count(len(g.Rows), "row"))
	return err
}

// Count spells a number of things, as in "1 row" and "2 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// spreadsheetField is [csvField], with an apostrophe before text that a spreadsheet would take for a formula.
func spreadsheetField(text string) string {
	if text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		if _, err := strconv.ParseFloat(text, 64); err != nil {
			text = "'" + text
		}
	}
	return csvField(text)
}

// csvField quotes text by hand, since encoding/csv writes the empty string as it must write NULL.
func csvField(text string) string {
	if text == "" || strings.ContainsAny(text, ",\"\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func writeCSV(w io.Writer, r *exec.Result, field func(string) string) error {
	g := spell(r, func(v value.Value, s *value.Settings) string {
		if v.Kind() == value.Null {
			return ""
		}
		return field(plain(v, s))
	})
	for c, name := range g.Columns {
		g.Columns[c] = field(name)
	}
	var out strings.Builder
	for _, row := range append([][]string{g.Columns}, g.Rows...) {
		out.WriteString(strings.Join(row, ",") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func jsonString(text string) string {
	var out strings.Builder
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	_ = e.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

// writeJSON prints an array with an object for each row. Numbers keep every digit.
func writeJSON(w io.Writer, r *exec.Result) error {
	if err := store.CheckNames(r.Columns); err != nil {
		return fault.Invalid("two columns are named %s, and a JSON object holds only one; give the other an alias", Text(fault.From(err).Column))
	}
	g := spell(r, func(v value.Value, s *value.Settings) string {
		switch k := v.Kind(); {
		case k == value.Null:
			return "null"
		case k.IsSemiStructured():
			return string(v.Go(s).(json.RawMessage))
		case k == value.Boolean || k == value.Number || k == value.Float && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
			return plain(v, s)
		}
		return jsonString(plain(v, s))
	})
	objects := make([]string, len(g.Rows))
	for i, row := range g.Rows {
		for c := range row {
			row[c] = jsonString(g.Columns[c]) + ":" + row[c]
		}
		objects[i] = "{" + strings.Join(row, ",") + "}"
	}
	_, err := fmt.Fprintf(w, "[%s]\n", Printable(strings.Join(objects, ",\n ")))
	return err
}
