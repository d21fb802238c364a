package parse

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
)

type parser struct {
	lexer
	tok     token
	ahead   []token // already scanned by peek
	lastEnd int     // where the token before tok ended
	origin  int     // where the outermost statement started

	depth int // of the rules now running
	peak  int // bounds the height of the tree that the current rule has built, plus its depth

	binds  int                // of the current statement
	rows   map[*ast.Call]bool // tuples that no comparison has taken yet
	bare   []*ast.Call        // CURRENT_DATE and its kin without parentheses, since a variable's value began
	tables map[string]int     // how often FROM has had each name, since the first WITH
	blocks int                // how many scripting blocks are open
	flowed int                // how many statements of a chain of ->> came before this one
	into   *[]string          // where the next SELECT may put its INTO clause

	inConnectBy bool
	inRefresh   bool // inside REFRESH USING, where CHANGES has no bounds
}

func (p *parser) next() {
	p.lastEnd = p.tok.end
	if len(p.ahead) > 0 {
		p.tok = p.ahead[0]
		p.ahead = slices.Delete(p.ahead, 0, 1)
	} else {
		p.scan(&p.tok)
	}
	if p.tok.kind != endToken && p.tok.end-p.origin > MaxStatement {
		fail(p.here(), fault.New(fault.ErrLimit, "statement is longer than %d MiB", MaxStatement>>20))
	}
}

// peek returns the token n places after the current one. It is valid until the next call.
func (p *parser) peek(n int) *token {
	if n == 0 {
		return &p.tok
	}
	for len(p.ahead) < n {
		p.ahead = append(p.ahead, token{})
		p.scan(&p.ahead[len(p.ahead)-1])
	}
	return &p.ahead[n-1]
}

// here is a method so that, in a composite literal, it is evaluated before the rules to its right.
func (p *parser) here() ast.Pos { return p.tok.pos }

// take consumes the current token and returns its value.
func (p *parser) take() string {
	text := p.tok.text
	if p.tok.isWord() && len(text) > MaxIdentifier && utf8.RuneCountInString(text) > MaxIdentifier {
		fail(p.here(), fault.New(fault.ErrLimit, "identifier '%.30s...' is longer than %d characters", text, MaxIdentifier))
	}
	p.next()
	return text
}

// is reports whether the next tokens are these keywords or symbols.
func (p *parser) is(key string, more ...string) bool {
	if p.tok.key != key {
		return false
	}
	for i, k := range more {
		if p.peek(i+1).key != k {
			return false
		}
	}
	return true
}

// accept consumes the keywords or symbols if they all come next.
func (p *parser) accept(key string, more ...string) bool {
	if !p.is(key, more...) {
		return false
	}
	for range len(more) + 1 {
		p.next()
	}
	return true
}

// acceptAny consumes and returns the first of the phrases that comes next, or returns "".
func (p *parser) acceptAny(phrases ...string) string {
	if p.tok.key == "" {
		return ""
	}
	for _, phrase := range phrases {
		if !strings.HasPrefix(phrase, p.tok.key) {
			continue
		}
		first, rest, _ := strings.Cut(phrase, " ")
		if p.is(first) && p.accept(first, strings.Fields(rest)...) {
			return phrase
		}
	}
	return ""
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.expected(quoteSymbol(key))
		}
	}
}

func (p *parser) expectAny(phrases ...string) string {
	phrase := p.acceptAny(phrases...)
	if phrase == "" {
		last := len(phrases) - 1
		p.expected(strings.Join(phrases[:last], ", ") + " or " + phrases[last])
	}
	return phrase
}

func quoteSymbol(key string) string {
	if isWordStart(key[0]) {
		return key
	}
	return "'" + key + "'"
}

func (p *parser) expected(what string) {
	if p.tok.kind == endToken {
		incomplete(p.here(), "unexpected '<EOF>', expected %s", what)
	}
	syntaxError(p.here(), "unexpected '%.40s', expected %s", p.src[p.tok.start:p.tok.end], what)
}

func (p *parser) unsupported(what string) { fail(p.here(), fault.Unsupported("%s", what)) }

// refuse fails if one of the phrases, each the start of a construct that firn lacks, comes next.
func (p *parser) refuse(prefix string, phrases ...string) {
	at := p.here()
	if phrase := p.acceptAny(phrases...); phrase != "" {
		fail(at, fault.Unsupported("%s%s", prefix, strings.TrimRight(phrase, " (.")))
	}
}

func (p *parser) skipSemicolons() {
	for p.is(";") {
		p.next()
	}
}

func (p *parser) atEnd() bool { return p.tok.kind == endToken || p.is(";") }

// since returns the source from an offset to the end of the last token consumed.
func (p *parser) since(start int) string { return p.src[start:p.lastEnd] }

// enter starts a rule that can recurse. Its result goes to leave.
func (p *parser) enter() (outerPeak int) {
	p.depth++
	if p.depth > MaxNesting {
		fail(p.here(), fault.New(fault.ErrLimit, "SQL is nested more than %d levels deep", MaxNesting))
	}
	outerPeak, p.peak = p.peak, p.depth
	return outerPeak
}

func (p *parser) leave(outerPeak int) {
	p.depth--
	p.peak = max(p.peak, outerPeak)
}

// link accounts for a node that a loop puts on top of what it has built so far.
func (p *parser) link() {
	p.peak++
	if p.peak > MaxHeight {
		fail(p.here(), fault.New(fault.ErrLimit, "SQL has a chain of more than %d operators", MaxHeight))
	}
}

// list parses one or more items separated by commas.
func list[T any](p *parser, item func(*parser) T) []T {
	items := []T{item(p)}
	for p.accept(",") {
		items = append(items, item(p))
	}
	return items
}

// enclosed parses a list of one or more items in parentheses.
func enclosed[T any](p *parser, item func(*parser) T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// enclosedOrEmpty also takes (), for which it returns a slice that is not nil.
func enclosedOrEmpty[T any](p *parser, item func(*parser) T) []T {
	if p.accept("(", ")") {
		return []T{}
	}
	return enclosed(p, item)
}

// oneOrEnclosed parses an item, or a list of them in parentheses.
func oneOrEnclosed[T any](p *parser, item func(*parser) T) []T {
	if p.is("(") {
		return enclosed(p, item)
	}
	return []T{item(p)}
}

func (p *parser) str() string {
	if p.tok.kind != stringToken {
		p.expected("a string")
	}
	return p.take()
}

// commentText parses the text of a comment, which Snowflake also takes in double quotes, at any length.
func (p *parser) commentText() string {
	if p.tok.kind != quotedToken {
		return p.str()
	}
	text := p.tok.text
	p.next()
	return text
}

func (p *parser) integer() int {
	sign := 1
	if p.accept("-") {
		sign = -1
	}
	n, err := strconv.Atoi(p.tok.text)
	if p.tok.kind != numberToken || err != nil {
		p.expected("an integer")
	}
	p.next()
	return sign * n
}
