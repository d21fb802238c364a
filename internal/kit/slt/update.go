package slt

import (
	"slices"
	"strings"
)

// An Edit gives a query other rows.
type Edit struct {
	Record
	Rows []string
}

// Rewrite returns a case file with edits made, which are in the order of the file. All else stays as it is.
func Rewrite(text string, edits []Edit) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if !strings.HasSuffix(text, "\n") {
		text += newline
	}
	lines := slices.Collect(strings.Lines(text))
	for _, e := range slices.Backward(edits) {
		from := e.End
		if e.Rule != 0 {
			from = e.Rule - 1
		}
		lines = slices.Replace(lines, from, e.End, strings.Join(append([]string{"----"}, e.Rows...), newline)+newline)
	}
	return strings.Join(lines, "")
}
