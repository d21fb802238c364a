package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/option"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

// A fileSource is the columns that SQL can read of a file's records. Those of
// CSV fields are added as they are named, since a file has no fixed number.
type fileSource struct {
	plan.Source
	node    *rel.Source
	readers []func(*pipe.Rows) *storage.Vector // one for each of node.Out
}

func newFileSource(format pipe.Format) *fileSource {
	f := &fileSource{node: &rel.Source{Name: "a stage", Rows: rel.BatchRows}}
	f.Node = f.node
	for _, m := range []pipe.Metadata{pipe.FileName, pipe.FileRowNumber, pipe.FileContentKey, pipe.FileLastModified, pipe.StartScanTime} {
		column := f.add(string(m), m.Type(), func(r *pipe.Rows) *storage.Vector { return r.Metadata(m) })
		f.Hidden = append(f.Hidden, column)
		f.HiddenNames = append(f.HiddenNames, string(m))
	}
	if !format.IsCSV() {
		f.Columns = []*rel.Column{f.add("$1", storage.Variant, (*pipe.Rows).Value)}
		f.Names = []string{"$1"}
		return f
	}
	f.Positional = func(n int) rel.Expr {
		name := fmt.Sprint("$", n)
		if i := slices.IndexFunc(f.node.Out, func(c *rel.Column) bool { return c.Name == name }); i >= 0 {
			return f.node.Out[i]
		}
		return f.add(name, storage.Text, func(r *pipe.Rows) *storage.Vector { return r.Field(n) })
	}
	return f
}

func (f *fileSource) add(name string, t storage.Type, read func(*pipe.Rows) *storage.Vector) *rel.Column {
	column := rel.NewColumn(name, t)
	f.node.Out = append(f.node.Out, column)
	f.readers = append(f.readers, read)
	return column
}

func (f *fileSource) batch(r *pipe.Rows) *rel.Batch {
	b := &rel.Batch{Len: r.Len(), Columns: f.node.Out}
	for _, read := range f.readers {
		b.Vectors = append(b.Vectors, (*value.Vector)(read(r)))
	}
	return b
}

// computing returns what evaluates exprs on a file's records.
func (f *fileSource) computing(b *plan.Binder, exprs []rel.Expr) pipe.Transform {
	x := b.Exec()
	return func(r *pipe.Rows) ([]*storage.Vector, error) {
		vectors, err := rel.EvalAll(x, exprs, f.batch(r))
		return rel.PublicVectors(vectors), err
	}
}

// Scan plans a query on the files of a stage.
func Scan(b *plan.Binder, service *pipe.Service, scan *ast.StageScan) (plan.Source, error) {
	at, err := Locate(b, scan.Location, "READ")
	if err != nil {
		return plan.Source{}, err
	}
	given, err := option.Check(b, "a stage in FROM", option.Recorded("FILE_FORMAT", "PATTERN"), scan.Options)
	if err == nil && strings.HasPrefix(given["FILE_FORMAT"], "(") {
		err = fault.Compilation("FILE_FORMAT in a query on a stage must be the name of a file format")
	}
	if err != nil {
		return plan.Source{}, err
	}
	format, err := option.FirstFormat(b, given["FILE_FORMAT"], at.Format)
	f := newFileSource(format)
	f.node.Produce = func(x *rel.Exec, emit rel.Emit) error {
		files, err := service.List(at.Location, given["PATTERN"])
		if err != nil {
			return err
		}
		return service.Read(x.Tx.Context(), files, format, func(r *pipe.Rows) error { return f.batch(r).EmitTo(emit) })
	}
	return f.Source, err
}

// Directory plans DIRECTORY(@stage).
func Directory(b *plan.Binder, d *ast.Directory) (source plan.Source, err error) {
	if d.Stage.IsZero() || d.Table || d.Path != "" {
		return source, fault.Compilation("DIRECTORY takes a named stage, with no path")
	}
	stage, err := b.Find(catalog.Stage, d.Stage)
	if err != nil {
		return source, err
	}
	l, err := DirectoryOf(b, stage)
	if err != nil {
		return source, err
	}
	info, err := b.Tx.Info(l.Table())
	source.Relation, _ = rel.ScanOf(l.Table(), info.Columns)
	return source, err
}
