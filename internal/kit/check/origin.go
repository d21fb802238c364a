package check

import (
	"regexp"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
)

// An origin gives the place in a file of a position in a text that the file holds, perhaps in quotes.
type origin func(ast.Pos) ast.Pos

func wholeFile(at ast.Pos) ast.Pos { return at }

// place returns err, whose position counts in the text, with its position in the file.
func (o origin) place(err error) error {
	e := fault.From(err)
	at := o(ast.Pos{Line: max(e.Line, 1), Col: max(e.Position, 1)})
	e.Line = at.Line
	e.Position = at.Col
	return e
}

// from returns the origin of the part of o's text that begins at start.
func (o origin) from(start ast.Pos) origin {
	return func(at ast.Pos) ast.Pos { return o(deploy.Add(start, at)) }
}

// quoted returns the origin of text, which stmt has as a string. stmt is of o's text.
func (o origin) quoted(stmt ast.Statement, text string) origin {
	inStatement := o.from(stmt.Pos)
	if i := strings.LastIndex(stmt.Text, text); i >= 0 {
		return inStatement.from(deploy.PosAt(stmt.Text, i))
	}
	for _, token := range deploy.Tokens(stmt.Text) {
		written := singleQuoted.FindString(stmt.Text[token.Start:])
		if written == "" || unquote(written) != text {
			continue
		}
		return func(at ast.Pos) ast.Pos {
			return inStatement(deploy.PosAt(stmt.Text, token.Start+writtenOffset(written, offsetOf(text, at))))
		}
	}
	return func(ast.Pos) ast.Pos { return o(stmt.Pos) }
}

var (
	singleQuoted = regexp.MustCompile(`(?s)^'(?:[^'\\]|\\.|'')*'`)
	escape       = regexp.MustCompile(`(?s)^(?:''|\\(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|[0-7]{3}|.))`)
)

func unquote(written string) string {
	e, _ := parse.Expr(written)
	if literal, ok := e.(*ast.Literal); ok {
		return literal.Text
	}
	return ""
}

// writtenOffset returns where, in a string as it was written, a byte of its value comes from.
func writtenOffset(written string, offset int) int {
	i := len("'")
	for offset > 0 && i < len(written)-1 {
		sequence := escape.FindString(written[i:])
		if sequence == "" {
			i++
			offset--
			continue
		}
		i += len(sequence)
		offset -= len(unquote("'" + sequence + "'"))
	}
	return i
}

// offsetOf undoes [deploy.PosAt].
func offsetOf(text string, at ast.Pos) int {
	here := ast.Pos{Line: 1, Col: 1}
	for i, r := range text {
		if compare(here, at) >= 0 {
			return i
		}
		here.Col++
		if r == '\n' {
			here = ast.Pos{Line: here.Line + 1, Col: 1}
		}
	}
	return len(text)
}
