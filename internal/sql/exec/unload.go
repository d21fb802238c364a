package exec

import (
	"slices"
	"strconv"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

var unloadOptions = options{"OVERWRITE": boolean, "SINGLE": boolean, "MAX_FILE_SIZE": between(1, 5<<30), "INCLUDE_QUERY_ID": boolean, "DETAILED_OUTPUT": boolean}

// unload runs COPY INTO a location. Like DML, it consumes the streams that it reads.
func (st *statement) unload(u *ast.Unload) (*Result, error) {
	if err := st.compute(); err != nil {
		return nil, err
	}
	to, err := locate(st.Binder, u.To, "WRITE")
	if err != nil {
		return nil, err
	}
	given, err := checked(st.Binder, "COPY", merged(unloadOptions, accessOptions, recorded("FILE_FORMAT"), options{"HEADER": boolean, "VALIDATION_MODE": oneOf("RETURN_ROWS")}), u.Options)
	if err == nil {
		given, err = layered(st.Binder, given, to.copyOptions)
	}
	if err == nil {
		err = checkAccess(st.Binder, given["STORAGE_INTEGRATION"], to.String())
	}
	if err != nil {
		return nil, err
	}
	if given["VALIDATION_MODE"] != "" {
		st.Streams = plan.PeekStreams
		return st.selectRows(u.Query)
	}
	is := func(name string) bool { return given[name] == "TRUE" }
	how := pipe.Unload{To: to.Location, Header: is("HEADER"), Single: is("SINGLE"), Overwrite: is("OVERWRITE"), Partitioned: u.PartitionBy != nil}
	private.Of(&how).Settings = st.Settings
	how.MaxFileSize, _ = strconv.Atoi(given["MAX_FILE_SIZE"]) // zero if left out
	if is("INCLUDE_QUERY_ID") || how.Partitioned {
		how.Tag = st.query.id()
	}
	if how.Format, err = formatFrom(st.Binder, given["FILE_FORMAT"], to.format); err != nil {
		return nil, err
	}
	columns, rows, err := st.unloadedRows(u)
	if err != nil {
		return nil, err
	}
	files, err := st.engine.Files.Unload(how, columns, rows)
	detail, total := newListing("FILE_NAME FILE_SIZE:int ROW_COUNT:int"), pipe.Unloaded{}
	for _, f := range files {
		detail.add(f.Path, f.Bytes, f.Rows)
		total.Rows, total.InputBytes, total.Bytes = total.Rows+f.Rows, total.InputBytes+f.InputBytes, total.Bytes+f.Bytes
	}
	if !is("DETAILED_OUTPUT") {
		detail = newListing("rows_unloaded:int input_bytes:int output_bytes:int").add(total.Rows, total.InputBytes, total.Bytes)
	}
	detail.Affected = int64(total.Rows)
	return detail, err
}

// unloadedRows runs the query, adding each row's folder if there is a PARTITION BY.
func (st *statement) unloadedRows(u *ast.Unload) ([]storage.Column, []storage.Columns, error) {
	r, err := st.AcquireQuery(u.Query)
	if err != nil {
		return nil, nil, err
	}
	columns := r.Schema()
	if u.PartitionBy != nil {
		folder, err := st.ExprOver(u.PartitionBy, plan.Source{Relation: r})
		if err == nil {
			folder, err = function.Coerce(st.Env(), folder, storage.Text)
		}
		if err != nil {
			return nil, nil, err
		}
		out := rel.NewColumn("PARTITION", folder.Type())
		r.Node, r.Columns = rel.Extend(r.Node, []*rel.Column{out}, []rel.Expr{folder}), append(slices.Clip(r.Columns), out)
	}
	x := st.Exec()
	defer st.query.count(x)
	batches, err := r.Rows(x)
	rows := make([]storage.Columns, len(batches))
	for i, b := range batches {
		rows[i] = rel.Public(b)
	}
	return columns, rows, err
}
