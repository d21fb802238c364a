// Package modelfile reads a model from YAML into Go structs, and reports what is
// wrong with a model however it was written.
//
// A key in the file is the name of a field in snake case. A part of a model is known
// by its [Path], so that a check written for the structs can name a line of the file.
package modelfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
)

// A Path leads to a part of a model, as in hubs[0].from[1].
type Path string

// Key returns the path of a field of p.
func (p Path) Key(key string) Path {
	if p == "" {
		return Path(key)
	}
	return p + "." + Path(key)
}

// Index returns the path of an item of p.
func (p Path) Index(i int) Path { return p + "[" + Path(strconv.Itoa(i)) + "]" }

// Lines says where in a file each part is.
type Lines map[Path]int

// line returns the line of p, or else of the nearest part that holds it.
func (l Lines) line(p Path) int {
	for p != "" && l[p] == 0 {
		p = p[:max(0, strings.LastIndexAny(string(p), ".["))]
	}
	return l[p]
}

// Problems collects what is wrong with a model. The zero value is ready for one that has no file.
type Problems struct {
	Lines Lines
	found []error
	added int // how often one was recorded, repeats included
}

// Add records a problem with the part at p.
func (ps *Problems) Add(p Path, format string, args ...any) {
	ps.add(fault.ErrInvalid, p, fmt.Sprintf(format, args...))
}

// Unknown records that the part at p names nothing, and suggests one of known.
func (ps *Problems) Unknown(p Path, what, name string, known []string) {
	if name == "" {
		ps.Add(p, "name a %s", what)
		return
	}
	ps.add(fault.ErrNotFound, p, fmt.Sprintf("there is no %s called %s.%s", what, name, fault.Suggest(name, known)))
}

// Taken records that the part at p has the name of another.
func (ps *Problems) Taken(p Path, what, name string) {
	ps.add(fault.ErrExists, p, fmt.Sprintf("there is already a %s called %s", what, name))
}

func (ps *Problems) add(kind error, p Path, message string) {
	e := &Error{Path: p, Line: ps.Lines.line(p), cause: fault.New(kind, "%s", message)}
	ps.added++
	if !slices.ContainsFunc(ps.found, func(other error) bool { return other.Error() == e.Error() }) {
		ps.found = append(ps.found, e)
	}
}

// Len returns how many times a problem was recorded. It grows even with one that is known, so that a check can tell that it failed.
func (ps *Problems) Len() int { return ps.added }

// Err returns all the problems, one a line, or nil.
func (ps *Problems) Err() error { return errors.Join(ps.found...) }

// An Error is one problem. errors.As finds a fault.Error in it, with the path as its object.
type Error struct {
	Path  Path
	Line  int // 0 if the model has no file
	cause *fault.Error
}

func (e *Error) Error() string {
	text := e.cause.Message
	if e.Path != "" {
		text = string(e.Path) + ": " + text
	}
	if e.Line > 0 {
		text = "line " + strconv.Itoa(e.Line) + ": " + text
	}
	return text
}

// Unwrap returns the problem as firn's one error type.
func (e *Error) Unwrap() error {
	cause := *e.cause
	cause.Object, cause.Line = string(e.Path), e.Line
	return &cause
}
