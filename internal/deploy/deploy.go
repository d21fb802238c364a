// Package deploy reads a project's SQL files as its migration tool would, and
// runs them so that every error has a file, a line and a column.
package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
)

// A File is one script.
type File struct{ Name, Text string }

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

// Run calls execute with each statement in turn, until one fails. A file that does not parse is not begun.
func Run(files []File, execute func(*ast.Statement) error) error {
	for _, f := range files {
		statements, err := parse.Script(f.Text)
		for i := 0; i < len(statements) && err == nil; i++ {
			err = execute(&statements[i])
		}
		if err != nil {
			return f.Place(err)
		}
	}
	return nil
}

// ReadPath is [Read] for a file or folder on disk.
func ReadPath(name string, vars map[string]string) ([]File, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return read(os.DirFS(name), ".", name, vars)
	}
	return read(os.DirFS(filepath.Dir(name)), filepath.Base(name), filepath.Dir(name), vars)
}

// Read returns one file, or the .sql files below a folder in migration order, with variables filled in.
func Read(fsys fs.FS, root string, vars map[string]string) ([]File, error) {
	return read(fsys, path.Clean(root), "", vars)
}

func read(fsys fs.FS, root, shown string, vars map[string]string) (files []File, err error) {
	var found []migration
	err = fs.WalkDir(fsys, root, func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case d.IsDir() && name != root && d.Name()[0] == '.':
			return fs.SkipDir
		case !d.IsDir() && (name == root || isScript.MatchString(name)):
			if m := classify(name); m.rank != undo || name == root {
				found = append(found, m)
			}
		}
		return err
	})
	if err == nil && len(found) == 0 {
		err = fault.New(fault.ErrNotFound, "%s holds no .sql file", filepath.Join(shown, root))
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b migration) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), natural(a.key, b.key), cmp.Compare(a.name, b.name))
	})
	var problems []error
	for i, m := range found {
		if i > 0 && m.rank == versioned && found[i-1].rank == versioned && natural(m.key, found[i-1].key) == 0 {
			return nil, fault.Invalid("%s and %s have the same version", found[i-1].name, m.name)
		}
		text, err := fs.ReadFile(fsys, m.name)
		if err != nil {
			return nil, err
		}
		f, err := Fill(File{filepath.Join(shown, m.name), string(text)}, vars)
		files, problems = append(files, f), append(problems, err)
	}
	return files, errors.Join(problems...)
}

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
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}
