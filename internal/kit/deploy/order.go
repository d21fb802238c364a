package deploy

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The ranks of script, in the order that they run. Undo scripts do not.
const (
	unmarked = iota
	versioned
	repeatable
	always
	undo
)

type migration struct {
	name, key string
	rank      int
}

var (
	isScript = regexp.MustCompile(`(?i)\.sql(\.jinja)?$`)
	marked   = regexp.MustCompile(`(?i)^(?:([VU])(\d.*?)|([RA]))__`)
	runs     = regexp.MustCompile(`\d+|\D+`)
)

func classify(name string) migration {
	base := path.Base(name)
	m := marked.FindStringSubmatch(base)
	if m == nil {
		return migration{name, name, unmarked}
	}
	rank := map[string]int{"V": versioned, "R": repeatable, "A": always, "U": undo}[strings.ToUpper(m[1]+m[3])]
	return migration{name, cmp.Or(strings.ReplaceAll(m[2], "_", "."), base), rank}
}

// natural compares names with each run of digits as a number, so that 2 comes before 10.
func natural(a, b string) int {
	return slices.CompareFunc(runs.FindAllString(a, -1), runs.FindAllString(b, -1), func(a, b string) int {
		if strings.Trim(a+b, "0123456789") != "" {
			return cmp.Compare(strings.ToLower(a), strings.ToLower(b))
		}
		a = strings.TrimLeft(a, "0")
		b = strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}
