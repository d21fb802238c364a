package deploy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
)

// An Error is a failure at a place in a file.
type Error struct {
	File string
	ast.Pos
	Err error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d:%d: %v", e.File, e.Line, e.Col, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Place moves the position that err has in f's text to the front of its message.
func (f File) Place(err error) *Error {
	e := fault.From(err)
	at := ast.Pos{Line: e.Line, Col: e.Position}
	e.Line, e.Position = 0, 0
	return &Error{f.Name, at, e}
}

// Shift returns err, whose position counts within a text that starts at origin, placed in the whole.
func Shift(err error, origin ast.Pos) error {
	if err == nil {
		return nil
	}
	e := fault.From(err)
	at := Add(origin, ast.Pos{Line: max(e.Line, 1), Col: max(e.Position, 1)})
	e.Line, e.Position = at.Line, at.Col
	return e
}

// Add returns at, which counts within a text that starts at origin, as a position in the whole.
func Add(origin, at ast.Pos) ast.Pos {
	if at.Line == 1 {
		at.Col += origin.Col - 1
	}
	at.Line += origin.Line - 1
	return at
}

// PosAt returns the position of a byte of text.
func PosAt(text string, offset int) ast.Pos {
	before := strings.TrimPrefix(text[:offset], "\ufeff")
	return ast.Pos{Line: strings.Count(before, "\n") + 1, Col: len([]rune(before[strings.LastIndexByte(before, '\n')+1:])) + 1}
}

// Locate returns the last place at which files have text.
func Locate(files []File, text string) (f File, at ast.Pos, found bool) {
	for _, f := range slices.Backward(files) {
		if i := strings.LastIndex(f.Text, text); i >= 0 && text != "" {
			return f, PosAt(f.Text, i), true
		}
	}
	return f, at, false
}
