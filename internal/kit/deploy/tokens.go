package deploy

import (
	"regexp"
	"sort"
	"strings"
)

var lexeme = regexp.MustCompile(`(?s)--[^\n]*|//[^\n]*|/\*.*?\*/|\$\$.*?\$\$|'(?:[^'\\]|\\.)*'|"[^"]*"|(?i:file)://[^\s;]*|[\w$]+|\S`)

// A Token is a word, a symbol, a quoted text or a comment, by its offsets.
type Token struct {
	Start, End int
	Text       string
}

// IsComment reports whether t is a comment.
func (t Token) IsComment() bool {
	return strings.HasPrefix(t.Text, "--") || strings.HasPrefix(t.Text, "//") || strings.HasPrefix(t.Text, "/*")
}

func (t Token) isQuoted() bool {
	return len(t.Text) > 1 && strings.ContainsRune(`'"`, rune(t.Text[0])) || strings.HasPrefix(t.Text, "$$")
}

// tokenAt returns the index of the token that has a byte of the text, which must not be white space.
func tokenAt(tokens []Token, offset int) int {
	return sort.Search(len(tokens), func(i int) bool { return tokens[i].End > offset })
}

// Tokens splits any text roughly as SQL would. It is for text that does not parse, and never fails.
func Tokens(text string) (tokens []Token) {
	for _, m := range lexeme.FindAllStringIndex(text, -1) {
		tokens = append(tokens, Token{m[0], m[1], text[m[0]:m[1]]})
	}
	return tokens
}
