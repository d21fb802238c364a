package value

import (
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
)

// A Path leads into a semi-structured value.
type Path []pathStep

type pathStep struct {
	key   string
	index int // -1 for a key
}

// ParsePath reads a path as GET_PATH does, such as a.b[0]."c d"['e'].
func ParsePath(text string) (Path, error) {
	var path Path
	for rest := text; rest != "" || path == nil; {
		step := pathStep{index: -1}
		ok := false
		switch {
		case strings.HasPrefix(rest, "['"):
			step.key, rest, ok = strings.Cut(rest[2:], "']")
		case strings.HasPrefix(rest, `["`):
			step.key, rest, ok = strings.Cut(rest[2:], `"]`)
		case strings.HasPrefix(rest, "["):
			var digits string
			digits, rest, ok = strings.Cut(rest[1:], "]")
			n, err := strconv.ParseUint(digits, 10, 31)
			step.index = int(n)
			ok = ok && err == nil
		case path == nil:
			step.key, rest, ok = cutKey(strings.TrimPrefix(rest, "."))
		case rest[0] == '.' || rest[0] == ':':
			step.key, rest, ok = cutKey(rest[1:])
		}
		if !ok {
			return nil, fault.Value("Invalid extraction path '%s'", clip(text))
		}
		path = append(path, step)
	}
	return path, nil
}

func cutKey(s string) (key, rest string, ok bool) {
	if quoted, found := strings.CutPrefix(s, `"`); found {
		return strings.Cut(quoted, `"`)
	}
	end := strings.IndexAny(s, `.:["`)
	if end < 0 {
		end = len(s)
	}
	return s[:end], s[end:], end > 0
}

// Get returns the VARIANT that p leads to in v, or NULL if there is none.
func (p Path) Get(v Value) Value {
	for _, step := range p {
		if step.index < 0 {
			v = v.Field(step.key)
		} else {
			v = v.Element(step.index)
		}
	}
	return v
}

// FieldPath spells the path of a field of the object at path, as FLATTEN does.
func FieldPath(path, key string) string {
	odd := func(c rune) bool { return c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') }
	switch {
	case key == "" || strings.ContainsFunc(key, odd):
		return path + "['" + key + "']"
	case path == "":
		return key
	}
	return path + "." + key
}
