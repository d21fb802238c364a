package exec

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

// copyOptions are those that a stage or table may also hold.
var copyOptions = options{
	"ON_ERROR": func(text string) (string, error) {
		_, err := onError(strings.ToUpper(text))
		return strings.ToUpper(text), err
	},
	"SIZE_LIMIT": between(1, 1<<62), "PURGE": boolean, "RETURN_FAILED_ONLY": boolean, "ENFORCE_LENGTH": boolean, "TRUNCATECOLUMNS": boolean,
	"FORCE": boolean, "LOAD_UNCERTAIN_FILES": boolean, "MATCH_BY_COLUMN_NAME": oneOf("CASE_SENSITIVE", "CASE_INSENSITIVE", "NONE"),
}

var loadOptions = merged(copyOptions, accessOptions, recorded("FILE_FORMAT PATTERN INCLUDE_METADATA"), options{"FILES": stringList, "VALIDATION_MODE": upperCase})

var matches = map[string]pipe.Match{"CASE_SENSITIVE": pipe.CaseSensitive, "CASE_INSENSITIVE": pipe.CaseInsensitive}

func onError(text string) (pipe.OnError, error) {
	simple := map[string]pipe.OnError{"": {}, "ABORT_STATEMENT": pipe.Abort, "CONTINUE": pipe.Continue, "SKIP_FILE": pipe.SkipFile(1)}
	if o, ok := simple[text]; ok {
		return o, nil
	}
	limit, skips := strings.CutPrefix(text, "SKIP_FILE_")
	limit, percent := strings.CutSuffix(limit, "%")
	n, err := strconv.Atoi(limit)
	switch {
	case !skips || err != nil || n < 0 || percent && n > 100:
		return pipe.OnError{}, fault.Invalid("it must be ABORT_STATEMENT, CONTINUE, SKIP_FILE, SKIP_FILE_n or 'SKIP_FILE_n%%'")
	case percent:
		return pipe.SkipFilePercent(n), nil
	}
	return pipe.SkipFile(n), nil
}

// layered returns a statement's own options over those of each list of defaults, the first of which wins.
func layered(b *plan.Binder, own map[string]string, defaults ...string) (map[string]string, error) {
	all := map[string]string{}
	for _, text := range slices.Backward(defaults) {
		properties, err := checkedList(b, "COPY_OPTIONS", merged(copyOptions, unloadOptions), text)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, properties)
	}
	if truncate, enforce := own["TRUNCATECOLUMNS"], own["ENFORCE_LENGTH"]; truncate != "" || enforce != "" { // one option, and its opposite
		if truncate == enforce {
			return nil, fault.Compilation("conflicting values for copy option 'TRUNCATECOLUMNS' and its opposite, 'ENFORCE_LENGTH'")
		}
		delete(all, "TRUNCATECOLUMNS")
		delete(all, "ENFORCE_LENGTH")
	}
	maps.Copy(all, own)
	return all, nil
}

// planCopy returns the load that a COPY describes, and the options in force.
func planCopy(b *plan.Binder, l *ast.Load) (c pipe.Copy, given map[string]string, err error) {
	table, err := b.Writable(l.Table, "INSERT")
	if err != nil {
		return c, nil, err
	}
	from, err := locate(b, l.From, "READ")
	if err == nil && l.From.Table && from.owner.ID != table.ID {
		err = fault.ForeignTableStage.Errorf("Access to the stage area of a table (%s) while operating on another table (%s) is not allowed.", from.owner.Name, table.Name)
	}
	if err != nil {
		return c, nil, err
	}
	written := l.Options
	if l.Select != nil {
		scan, _ := stageOf(l.Select)
		written = slices.Concat(scan.Options, written)
	}
	if given, err = checked(b, "COPY", loadOptions, written); err == nil {
		given, err = layered(b, given, from.copyOptions, table.Properties["STAGE_COPY_OPTIONS"])
	}
	if err == nil {
		err = checkAccess(b, given["STORAGE_INTEGRATION"], from.String())
	}
	if err != nil {
		return c, nil, err
	}
	is := func(name string) bool { return given[name] == "TRUE" }
	c = pipe.Copy{
		Table: table.Table(), From: from.Location, Pattern: given["PATTERN"], Match: matches[given["MATCH_BY_COLUMN_NAME"]],
		Truncate: is("TRUNCATECOLUMNS") || given["ENFORCE_LENGTH"] == "FALSE", Force: is("FORCE"), LoadUncertain: is("LOAD_UNCERTAIN_FILES"), Purge: is("PURGE"),
	}
	private.Of(&c).Settings = b.Settings
	c.OnError, _ = onError(given["ON_ERROR"]) // checked above
	if limit, err := strconv.ParseInt(given["SIZE_LIMIT"], 10, 64); err == nil {
		c.SizeLimit = limit
	}
	if given["FILES"] != "" {
		c.Files = listed(given["FILES"])
	}
	for _, name := range l.Columns {
		c.Columns = append(c.Columns, ident.Quote(name.Last()))
	}
	if c.IncludeMetadata, err = includedMetadata(given["INCLUDE_METADATA"]); err != nil {
		return c, nil, err
	}
	if c.Format, err = formatFrom(b, given["FILE_FORMAT"], from.format, table.Properties["STAGE_FILE_FORMAT"]); err == nil && l.Select != nil {
		err = planTransform(b, l, &c)
	}
	return c, given, err
}

func includedMetadata(text string) (map[string]pipe.Metadata, error) {
	if text == "" {
		return nil, nil
	}
	list, err := parse.List(text)
	columns := map[string]pipe.Metadata{}
	for _, o := range list {
		columns[ident.Quote(o.Name)] = pipe.Metadata(o.Text)
	}
	return columns, plan.Within("", err)
}

// load runs COPY INTO a table.
func (st *statement) load(l *ast.Load) (*Result, error) {
	c, given, err := planCopy(st.Binder, l)
	if err == nil {
		err = st.compute()
	}
	if err != nil {
		return nil, err
	}
	if mode := given["VALIDATION_MODE"]; mode != "" {
		return st.validate(c, mode)
	}
	results, err := st.engine.Files.Copy(st.Tx, c)
	if len(results) == 0 {
		return status("Copy executed with 0 files processed."), err
	}
	list := newListing("file status rows_parsed:int rows_loaded:int error_limit:int errors_seen:int first_error first_error_line:int first_error_character:int first_error_column_name")
	for _, r := range results {
		if list.Affected += int64(r.Loaded); r.Status != pipe.Loaded || given["RETURN_FAILED_ONLY"] != "TRUE" {
			list.add(append([]any{r.File.Name(), r.Status, r.Parsed, r.Loaded, orNullInt(r.ErrorLimit), r.Errors}, errorCells(r.FirstError)...)...)
		}
	}
	return list, nil
}

func orNullInt(n int) any { return either(n == 0, nil, n) }

// errorCells returns a bad row's message, line, character and column.
func errorCells(r *pipe.Reject) []any {
	if r == nil {
		return make([]any, 4)
	}
	return []any{r.Cause.Message, orNullInt(r.Line), orNullInt(r.Character), orNull(r.Column)}
}

// rowsToReturn reads RETURN_n_ROWS.
func rowsToReturn(mode string) (n int, ok bool) {
	count, starts := strings.CutPrefix(mode, "RETURN_")
	count, ends := strings.CutSuffix(count, "_ROWS")
	n, err := strconv.Atoi(count)
	return n, starts && ends && err == nil && n > 0
}

func (st *statement) validate(c pipe.Copy, mode string) (*Result, error) {
	if n, ok := rowsToReturn(mode); ok {
		return st.preview(c, n)
	}
	if mode != "RETURN_ERRORS" && mode != "RETURN_ALL_ERRORS" {
		return nil, fault.Compilation("invalid value [%s] for parameter 'VALIDATION_MODE': it must be RETURN_n_ROWS, RETURN_ERRORS or RETURN_ALL_ERRORS", mode)
	}
	if mode == "RETURN_ALL_ERRORS" { // it also covers the files that were partly loaded
		c.Force = true
	}
	rejects, err := st.engine.Files.Validate(st.Tx, c)
	list := newListing("ERROR FILE LINE:int CHARACTER:int BYTE_OFFSET:int CATEGORY CODE:int SQL_STATE COLUMN_NAME ROW_NUMBER:int ROW_START_LINE:int REJECTED_RECORD")
	for _, r := range rejects {
		parsing := r.Column == "" || r.Cause.Number == 100080
		list.add(r.Cause.Message, r.File, r.Line, r.Character, nil, either(parsing, "parsing", "conversion"), r.Cause.Number, r.Cause.SQLState, orNull(r.Column), r.Row, r.RowLine, r.Record)
	}
	return list, err
}

func (st *statement) preview(c pipe.Copy, n int) (*Result, error) {
	batches, err := st.engine.Files.Preview(st.Tx, c, n)
	if err != nil {
		return nil, err
	}
	info, err := st.Tx.Info(c.Table)
	result := &Result{Columns: slices.DeleteFunc(slices.Clone(info.Columns), func(column storage.Column) bool {
		return c.Columns != nil && !slices.Contains(c.Columns, ident.Quote(column.Name))
	})}
	for _, b := range batches {
		loaded := slices.DeleteFunc(rel.InnerVectors(b.Vectors), func(v *value.Vector) bool { return v == nil })
		result.Batches = append(result.Batches, store.Columns{Len: b.Len, Vectors: loaded})
	}
	return result, err
}
