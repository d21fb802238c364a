package fault

import "strings"

// Suggest returns " Did you mean X?" for the candidate nearest to name,
// or "" when none is near enough to be a likely slip.
func Suggest(name string, candidates []string) string {
	best := ""
	least := min(len(name)/3+1, 4) + 1
	for _, c := range candidates {
		if c == name || max(len(c)-len(name), len(name)-len(c)) >= least || len(c) > 255 {
			continue
		}
		if d := distance(strings.ToUpper(name), strings.ToUpper(c)); d < least && d < len(name) {
			best, least = c, d
		}
	}
	if best == "" {
		return ""
	}
	return " Did you mean " + best + "?"
}

// distance counts the insertions, deletions and replacements that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
