package grid

import (
	"fmt"
	"strings"
	"unicode"
)

// Printable spells the control characters of text, which a terminal would obey, as JSON does: \u001b.
// Line ends and tabs stay. JSON text keeps its meaning.
func Printable(text string) string {
	var out strings.Builder
	for i, r := range text {
		isLayout := r == '\n' || r == '\t' || strings.HasPrefix(text[i:], "\r\n")
		if unicode.IsControl(r) && !isLayout {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
