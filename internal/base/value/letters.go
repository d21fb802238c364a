package value

import (
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Trim returns s without the blanks at its ends. Like Snowflake's TRIM, it leaves tabs and line ends.
func Trim(s string) string {
	for s != "" && s[0] == ' ' {
		s = s[1:]
	}
	for s != "" && s[len(s)-1] == ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// Upper returns s in upper case by Unicode's full mappings, so ß becomes SS.
func Upper(s string) string { return own(AppendUpper(nil, s)) }

// Lower returns s in lower case by Unicode's full mappings.
func Lower(s string) string { return own(AppendLower(nil, s)) }

// A Caser has state, so each goroutine borrows one.
var (
	upperCasers = &sync.Pool{New: func() any { c := cases.Upper(language.Und); return &c }}
	lowerCasers = &sync.Pool{New: func() any { c := cases.Lower(language.Und); return &c }}
)

// AppendUpper appends Upper(s). It allocates only to grow dst.
func AppendUpper(dst []byte, s string) []byte {
	if out, ok := appendASCIICase(dst, s, 'a'); ok {
		return out
	}
	return appendCased(dst, s, upperCasers)
}

// AppendLower appends Lower(s). It allocates only to grow dst.
func AppendLower(dst []byte, s string) []byte {
	if out, ok := appendASCIICase(dst, s, 'A'); ok {
		return out
	}
	return appendCased(dst, s, lowerCasers)
}

// appendASCIICase appends s with the alphabet that starts at first in the other case, if s is ASCII.
func appendASCIICase(dst []byte, s string, first byte) ([]byte, bool) {
	dst = append(dst, s...)
	added := dst[len(dst)-len(s):]
	var seen byte
	for i, c := range added {
		seen |= c
		if c-first < 26 {
			added[i] = c ^ 0x20
		}
	}
	return dst, seen < utf8.RuneSelf
}

func appendCased(dst []byte, s string, casers *sync.Pool) []byte {
	caser := casers.Get().(*cases.Caser)
	defer casers.Put(caser)
	caser.Reset()
	dst = slices.Grow(dst, 3*len(s)) // no mapping is more than three times as long
	n, _, _ := caser.Transform(dst[len(dst):cap(dst)], view(s), true)
	return dst[:len(dst)+n]
}
