package parse

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
)

type tokenKind uint8

const (
	endToken      tokenKind = iota
	wordToken               // a keyword or an unquoted identifier
	quotedToken             // "an identifier"
	symbolToken             // an operator or punctuation
	numberToken             // 1.5e3
	stringToken             // '...' or $$...$$
	binaryToken             // x'...'
	dollarToken             // $1 or $name; text is what follows the sign
	locationToken           // @stage/path or file://path
)

type token struct {
	kind       tokenKind
	key        string // a word in upper case, or a symbol; otherwise ""
	text       string // the token's value
	start, end int    // in bytes
	pos        ast.Pos
}

type lexer struct {
	src    string
	upper  string // src with ASCII letters in upper case, so that folding a word allocates nothing
	offset int

	counted int // the offset that pos describes
	pos     ast.Pos
}

func newLexer(src string) lexer {
	var upper strings.Builder
	upper.Grow(len(src))
	for i := range len(src) {
		c := src[i]
		if 'a' <= c && c <= 'z' {
			c -= 'a' - 'A'
		}
		upper.WriteByte(c)
	}
	l := lexer{src: src, upper: upper.String(), pos: ast.Pos{Line: 1, Col: 1}}
	if mark := "\uFEFF"; strings.HasPrefix(src, mark) {
		l.offset = len(mark)
		l.counted = len(mark)
	}
	return l
}

// place returns the position of the current offset, counting characters.
func (l *lexer) place() ast.Pos {
	for ; l.counted < l.offset; l.counted++ {
		if c := l.src[l.counted]; c == '\n' {
			l.pos = ast.Pos{Line: l.pos.Line + 1, Col: 1}
		} else if utf8.RuneStart(c) {
			l.pos.Col++
		}
	}
	return l.pos
}

// at returns the byte n places ahead, in upper case, or 0 past the end.
func (l *lexer) at(n int) byte {
	if l.offset+n < len(l.upper) {
		return l.upper[l.offset+n]
	}
	return 0
}

func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isWordStart(c byte) bool { return 'A' <= c && c <= 'Z' || c == '_' }
func isWordPart(c byte) bool  { return isWordStart(c) || isDigit(c) || c == '$' }
func isSpace(c byte) bool     { return c == ' ' || '\t' <= c && c <= '\r' }

func (l *lexer) skipWhile(match func(byte) bool) {
	for match(l.at(0)) {
		l.offset++
	}
}

func (l *lexer) skipBlanks() {
	for {
		switch c := l.at(0); {
		case isSpace(c):
			l.offset++
		case c == 0xC2 && l.at(1) == 0xA0: // the no-break space of text copied from a web page
			l.offset += 2
		case (c == '-' || c == '/') && l.at(1) == c:
			for l.offset < len(l.src) && l.at(0) != '\n' && l.at(0) != '\r' {
				l.offset++
			}
		case c == '/' && l.at(1) == '*':
			l.until("*/", "comment")
		default:
			return
		}
	}
}

// until skips a two-byte opening and returns what lies between it and closing.
func (l *lexer) until(closing, what string) string {
	text, _, found := strings.Cut(l.src[l.offset+2:], closing)
	if !found {
		incomplete(l.place(), "unterminated %s, expected %s", what, closing)
	}
	l.offset += len(text) + 2 + len(closing)
	return text
}

func (l *lexer) scan(t *token) {
	l.skipBlanks()
	*t = token{start: l.offset, pos: l.place()}
	switch c := l.at(0); {
	case l.offset == len(l.src):
	case c == 'X' && l.at(1) == '\'':
		t.kind = binaryToken
		t.text = l.until("'", "binary literal")
	case c == '@' || c == 'F' && strings.HasPrefix(l.upper[l.offset:], "FILE://"):
		t.kind = locationToken
		t.text = l.location()
	case isWordStart(c):
		l.skipWhile(isWordPart)
		t.kind = wordToken
		t.key = l.upper[t.start:l.offset]
		t.text = t.key
	case isDigit(c) || c == '.' && isDigit(l.at(1)):
		t.kind = numberToken
		t.text = l.number()
	case c == '\'':
		t.kind = stringToken
		t.text = l.quotedString()
	case c == '"':
		t.kind = quotedToken
		t.text = l.quotedIdentifier()
	case c == '$' && l.at(1) == '$':
		t.kind = stringToken
		t.text = l.until("$$", "string")
	case c == '$' && isWordPart(l.at(1)):
		l.offset++
		l.skipWhile(isWordPart)
		t.kind = dollarToken
		t.text = l.upper[t.start+1 : l.offset]
	default:
		t.kind = symbolToken
		t.key = l.symbol()
	}
	t.end = l.offset
}

func (l *lexer) symbol() string {
	rest := l.src[l.offset:]
	_, size := utf8.DecodeRuneInString(rest)
	if len(rest) > 1 {
		switch rest[:2] {
		case "<=", ">=", "<>", "!=", "||", "::", ":=", "=>", "->", "**":
			size = 2
		}
	}
	if strings.HasPrefix(rest, "->>") {
		size = 3
	}
	l.offset += size
	return rest[:size]
}

func (l *lexer) number() string {
	start := l.offset
	l.skipWhile(isDigit)
	if l.at(0) == '.' {
		l.offset++
		l.skipWhile(isDigit)
	}
	if sign := l.at(1); l.at(0) == 'E' && (isDigit(sign) || (sign == '+' || sign == '-') && isDigit(l.at(2))) {
		l.offset += 2
		l.skipWhile(isDigit)
	}
	if l.offset == start+1 && l.src[start] == '0' && l.at(0) == 'X' {
		fail(l.pos, fault.Unsupported("hexadecimal number literals"))
	}
	return l.src[start:l.offset]
}

func (l *lexer) location() string {
	start := l.offset
	for l.offset < len(l.src) && !isSpace(l.at(0)) && !strings.ContainsRune(",;()", rune(l.at(0))) {
		if l.at(0) == '"' {
			l.quotedIdentifier()
		} else {
			l.offset++
		}
	}
	return l.src[start:l.offset]
}

func (l *lexer) quotedIdentifier() string {
	start := l.offset + 1
	for l.at(0) == '"' {
		n := strings.IndexByte(l.src[l.offset+1:], '"')
		if n < 0 {
			incomplete(l.pos, `unterminated identifier, expected "`)
		}
		l.offset += n + 2
	}
	return strings.ReplaceAll(l.src[start:l.offset-1], `""`, `"`)
}

func (l *lexer) quotedString() string {
	var text []byte // stays nil, and so costs nothing, until the first escape
	l.offset++
	for {
		rest := l.src[l.offset:]
		n := strings.IndexAny(rest, `'\`)
		if n < 0 || rest[n:] == `\` {
			incomplete(l.pos, "unterminated string, expected '")
		}
		l.offset += n + 1
		switch {
		case rest[n] == '\\':
			text = utf8.AppendRune(append(text, rest[:n]...), l.escape())
		case l.at(0) == '\'':
			text = append(text, rest[:n+1]...)
			l.offset++
		case text == nil:
			return rest[:n]
		default:
			return string(append(text, rest[:n]...))
		}
	}
}

// escape reads what follows a backslash. Before any other character the backslash is dropped.
func (l *lexer) escape() rune {
	rest := l.src[l.offset:]
	code := func(from, to, base int) (rune, bool) {
		if len(rest) < to {
			return 0, false
		}
		n, err := strconv.ParseUint(rest[from:to], base, 16)
		if err == nil {
			l.offset += to
		}
		return rune(n), err == nil
	}
	switch rest[0] {
	case 'x':
		if r, ok := code(1, 3, 16); ok {
			return r
		}
		syntaxError(l.pos, `invalid hex escape sequence, expected two digits after \x`)
	case 'u':
		r, ok := code(1, 5, 16)
		if !ok {
			syntaxError(l.pos, `invalid Unicode escape sequence, expected four digits after \u`)
		}
		if utf16.IsSurrogate(r) && strings.HasPrefix(rest[5:], `\u`) {
			rest = rest[5:]
			if low, _ := code(2, 6, 16); utf16.DecodeRune(r, low) != utf8.RuneError {
				return utf16.DecodeRune(r, low)
			}
		}
		if utf16.IsSurrogate(r) {
			syntaxError(l.pos, `invalid Unicode escape sequence, expected a high surrogate and then a low one`)
		}
		return r
	case '0', '1', '2', '3':
		if r, ok := code(0, 3, 8); ok {
			return r
		}
	}
	r, size := utf8.DecodeRuneInString(rest)
	l.offset += size
	if i := strings.IndexRune("bfnrt0", r); i >= 0 {
		return rune("\b\f\n\r\t\x00"[i])
	}
	return r
}
