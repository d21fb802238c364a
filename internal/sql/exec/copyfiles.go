package exec

import (
	"cmp"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/load"
	"github.com/firnlib/firn/internal/sql/option"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/pipe"
)

// A fileCopy is a file that COPY FILES copies, and its name below the target.
type fileCopy struct {
	file pipe.File
	name string
}

// copyFiles runs COPY FILES.
func (st *statement) copyFiles(c *ast.CopyFiles) (*Result, error) {
	given, err := option.Check(st.binder, "COPY FILES", option.CopyFiles, c.Options)
	if err != nil {
		return nil, err
	}
	to, err := st.namedStage(c.To, "WRITE")
	if err != nil {
		return nil, err
	}
	var copies []fileCopy
	switch {
	case c.Query == nil:
		copies, err = st.filesOfStage(c.From, given)
	case given["FILES"] != "" || given["PATTERN"] != "":
		err = fault.Compilation("COPY FILES from a query takes neither FILES nor PATTERN")
	default:
		copies, err = st.filesOfQuery(c.Query)
	}
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(copies))
	for i, one := range copies {
		// As on Snowflake, a target that does not end in a slash is the start of each name.
		paths[i] = to.Path + one.name
		if err := st.engine.Files.CopyFile(one.file, to.At(paths[i])); err != nil {
			return nil, err
		}
	}
	if given["DETAILED_OUTPUT"] == "FALSE" {
		return result.CopiedFileCount.Of(len(paths)), nil
	}
	return result.CopiedFiles.Of(paths...), nil
}

func (st *statement) namedStage(l ast.Location, privilege string) (pipe.Location, error) {
	if l.Table || l.Stage.IsZero() {
		return pipe.Location{}, plan.At(l, fault.Compilation("COPY FILES takes only named stages"))
	}
	site, err := load.Locate(st.binder, l, privilege)
	return site.Location, err
}

func (st *statement) filesOfStage(l ast.Location, given map[string]string) (copies []fileCopy, err error) {
	from, err := st.namedStage(l, "READ")
	if err != nil {
		return nil, err
	}
	if given["FILES"] != "" {
		for _, name := range option.Entries(given["FILES"]) {
			f, err := st.engine.Files.Stat(from.Join(name))
			if err != nil {
				return nil, err
			}
			copies = append(copies, fileCopy{f, name})
		}
		return copies, nil
	}
	files, err := st.engine.Files.List(from, given["PATTERN"])
	folder := from.Path[:strings.LastIndexByte(from.Path, '/')+1]
	for _, f := range files {
		copies = append(copies, fileCopy{f, strings.TrimPrefix(f.Path(), folder)})
	}
	return copies, err
}

func (st *statement) filesOfQuery(q *ast.Query) (copies []fileCopy, err error) {
	answer, err := st.selectRows(q)
	if err != nil {
		return nil, err
	}
	if len(answer.Columns) > 2 {
		return nil, fault.Compilation("the query of COPY FILES returns a file's location and, perhaps, its new name")
	}
	for _, batch := range answer.Batches {
		for i := range batch.Len {
			row := result.ValuesAt(batch.Vectors, i)
			f, err := st.fileAt(option.TextOf(row[0]))
			if err != nil {
				return nil, err
			}
			name := f.Path()
			if len(row) == 2 {
				name = cmp.Or(option.TextOf(row[1]), name)
			}
			copies = append(copies, fileCopy{f, name})
		}
	}
	return copies, nil
}

// fileAt finds the file that a text such as '@stage/path' names.
func (st *statement) fileAt(text string) (pipe.File, error) {
	if strings.HasPrefix(text, "https://") {
		return pipe.File{}, fault.Unsupported("a file's URL in COPY FILES; write '@stage/path'")
	}
	written, err := parse.Location(text)
	if err != nil {
		return pipe.File{}, plan.Within("", err)
	}
	at, err := st.namedStage(written, "READ")
	if err != nil {
		return pipe.File{}, plan.Within("", err)
	}
	return st.engine.Files.Stat(at)
}
