package exec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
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
		f.Hidden, f.HiddenNames = append(f.Hidden, column), append(f.HiddenNames, string(m))
	}
	if !format.IsCSV() {
		f.Columns, f.Names = []*rel.Column{f.add("$1", storage.Variant, (*pipe.Rows).Value)}, []string{"$1"}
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
	f.node.Out, f.readers = append(f.node.Out, column), append(f.readers, read)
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

// Files implements [plan.Host].
func (s *Session) Files(b *plan.Binder, from ast.From) (plan.Source, error) {
	if d, ok := from.(*ast.Directory); ok {
		return directoryRows(b, d)
	}
	scan := from.(*ast.StageScan)
	if s.engine == nil {
		return plan.Source{}, errDetached("a query on a stage")
	}
	at, err := locate(b, scan.Location, "READ")
	if err != nil {
		return plan.Source{}, err
	}
	given, err := checked(b, "a stage in FROM", recorded("FILE_FORMAT PATTERN"), scan.Options)
	if err == nil && strings.HasPrefix(given["FILE_FORMAT"], "(") {
		err = fault.Compilation("FILE_FORMAT in a query on a stage must be the name of a file format")
	}
	if err != nil {
		return plan.Source{}, err
	}
	format, err := formatFrom(b, given["FILE_FORMAT"], at.format)
	f := newFileSource(format)
	f.node.Produce = func(x *rel.Exec, emit rel.Emit) error {
		files, err := s.engine.Files.List(at.Location, given["PATTERN"])
		if err != nil {
			return err
		}
		return s.engine.Files.Read(x.Tx.Context(), files, format, func(r *pipe.Rows) error { return f.batch(r).EmitTo(emit) })
	}
	return f.Source, err
}

func directoryRows(b *plan.Binder, d *ast.Directory) (source plan.Source, err error) {
	if d.Stage.IsZero() || d.Table || d.Path != "" {
		return source, fault.Compilation("DIRECTORY takes a named stage, with no path")
	}
	stage, err := b.Find(catalog.Stage, d.Stage)
	if err != nil {
		return source, err
	}
	l, err := directoryOf(b, stage)
	if err != nil {
		return source, err
	}
	info, err := b.Tx.Info(l.Table())
	source.Relation, _ = rel.ScanOf(l.Table(), info.Columns)
	return source, err
}

// transformFunctions are the built-in functions that the SELECT of a COPY may call, besides operators and conversions.
var transformFunctions = strings.Fields(`AND OR NOT NEGATE BETWEEN IN LIKE ILIKE CASE ROW INTERVAL
	ARRAY_CONSTRUCT ARRAY_SIZE ASCII CEIL CHECK_JSON CHECK_XML CHR CHAR CONCAT CONVERT_TIMEZONE ENDSWITH EQUAL_NULL FLOOR GET GET_PATH
	HEX_DECODE_STRING HEX_ENCODE IFF IFNULL IS_ARRAY IS_BOOLEAN IS_DECIMAL IS_INTEGER IS_NULL_VALUE IS_OBJECT IS_TIME
	IS_TIMESTAMP_LTZ IS_TIMESTAMP_NTZ IS_TIMESTAMP_TZ LENGTH LEN LPAD LTRIM MD5 MD5_HEX NULLIF NVL NVL2 OBJECT_CONSTRUCT
	PARSE_IP PARSE_JSON PARSE_URL PARSE_XML RANDOM REGEXP_REPLACE REGEXP_SUBSTR REPLACE REVERSE RPAD RTRIM SPLIT SPLIT_PART
	STARTSWITH SUBSTR SUBSTRING DATE TIME TRIM TRY_HEX_DECODE_STRING UNICODE UUID_STRING XMLGET SYSDATE`)

func allowedInTransform(c *ast.Call) bool {
	operator := strings.ContainsAny(c.Name, " +-*/%|=<>")
	builtin := c.Qualifier == nil && function.ClassOf(c.Name) != function.Unknown
	return !builtin || operator || slices.Contains(transformFunctions, c.Name) ||
		strings.HasPrefix(strings.TrimPrefix(c.Name, "TRY_"), "TO_") || strings.HasPrefix(c.Name, "CURRENT_")
}

// stageOf returns what the SELECT of a COPY reads, and its alias.
func stageOf(s *ast.Select) (*ast.StageScan, string) {
	if alias, ok := s.From.(*ast.Alias); ok {
		return alias.Source.(*ast.StageScan), alias.Name
	}
	return s.From.(*ast.StageScan), ""
}

// planTransform gives c the SELECT of l.
func planTransform(b *plan.Binder, l *ast.Load, c *pipe.Copy) (err error) {
	if l.Select.Distinct {
		return fault.Unsupported("DISTINCT in the SELECT of a COPY, whose result Snowflake leaves open")
	}
	for _, item := range l.Select.Items {
		ast.Walk(item.Expr, func(e ast.Expr) bool {
			switch e := e.(type) {
			case *ast.Subquery:
				err = plan.At(e, fault.InvalidCopyQuery.Errorf("COPY statement only supports simple SELECT from stage statements for import."))
			case *ast.Call:
				if !allowedInTransform(e) {
					err = plan.At(e, fault.InvalidCopyFunction.Errorf("Function '%s' not supported within a COPY", e.Name))
				}
			}
			return err == nil
		})
	}
	if err != nil {
		return err
	}
	// An explicit conversion here ignores the session's input formats too.
	settings, shared, binder := *b.Settings, *b.Statement, *b
	settings.DateInput, settings.TimeInput, settings.TimestampInput = "AUTO", "AUTO", "AUTO"
	shared.Settings, binder.Statement = &settings, &shared
	f := newFileSource(c.Format)
	_, alias := stageOf(l.Select)
	exprs, err := binder.ItemsOver(l.Select.Items, f.Source, alias)
	if err != nil {
		return err
	}
	info, err := b.Tx.Info(c.Table)
	if err != nil {
		return err
	}
	targets, err := b.ColumnIndexes(info.Columns, l.Columns)
	if err == nil && len(targets) != len(exprs) {
		err = fault.InsertWidth.Errorf("Insert value list does not match column list expecting %d but got %d", len(targets), len(exprs))
	}
	c.Transform = f.computing(&binder, exprs)
	return err
}
