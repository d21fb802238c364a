// Package deploy reads a project's SQL files as its migration tool would, and
// runs them so that every error has a file, a line and a column.
package deploy

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
)

// A File is one script.
type File struct{ Name, Text string }

// Run calls execute with each statement in turn, until one fails. A file that does not parse is not begun.
func Run(files []File, execute func(*ast.Statement) error) error {
	for _, f := range files {
		statements, err := parse.Script(f.Text)
		for i := 0; i < len(statements) && err == nil; i++ {
			err = fault.At(execute(&statements[i]), statements[i].Line, statements[i].Col)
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
// A file that cannot be filled in is left out, and has an [Error] among those returned.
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
	top := root
	if found[0].name == root {
		top = path.Dir(root)
	}
	folder, err := fs.Sub(fsys, top)
	if err != nil {
		return nil, err
	}
	var problems []error
	for i, m := range found {
		if i > 0 && m.rank == versioned && found[i-1].rank == versioned && natural(m.key, found[i-1].key) == 0 {
			return nil, fault.Invalid("%s and %s have the same version", found[i-1].name, m.name)
		}
		text, err := fs.ReadFile(fsys, m.name)
		if err != nil {
			return nil, err
		}
		f := File{filepath.Join(shown, m.name), string(text)}
		if strings.HasPrefix(f.Text, "\xff\xfe") || strings.HasPrefix(f.Text, "\xfe\xff") {
			problems = append(problems, &Error{File: f.Name, Err: fault.Invalid("the file is in UTF-16; save it as UTF-8")})
			continue
		}
		f, err = fill(f, vars, folder)
		if err == nil {
			files = append(files, f)
		}
		problems = append(problems, err)
	}
	return files, errors.Join(problems...)
}
