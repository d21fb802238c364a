package exec

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
)

var historyStatuses = map[pipe.FileStatus]string{pipe.Loaded: "Loaded", pipe.PartiallyLoaded: "Partially loaded", pipe.LoadFailed: "Load failed", pipe.LoadSkipped: "Load skipped"}

func init() {
	tableFunctions["COPY_HISTORY"] = tableFunction{params: "TABLE_NAME START_TIME END_TIME PIPE_NAME", rows: copyHistory}
}

func copyHistory(_ *Session, b *plan.Binder, args arguments) (*Result, error) {
	if args.text("TABLE_NAME") == "" || args["START_TIME"].IsNull() {
		return nil, fault.Compilation("COPY_HISTORY needs TABLE_NAME and START_TIME")
	}
	table, err := named(b.Scope, b.Tx, catalog.Table, args.text("TABLE_NAME"))
	if err != nil {
		return nil, err
	}
	start, err := args.time(b, "START_TIME")
	if err != nil {
		return nil, err
	}
	end, err := args.time(b, "END_TIME")
	only := &catalog.Object{}
	if name := args.text("PIPE_NAME"); name != "" && err == nil {
		only, err = named(b.Scope, b.Tx, catalog.Pipe, name)
	}
	if err != nil {
		return nil, err
	}
	list := newListing("FILE_NAME STAGE_LOCATION LAST_LOAD_TIME:time ROW_COUNT:int ROW_PARSED:int FILE_SIZE:int FIRST_ERROR_MESSAGE FIRST_ERROR_LINE_NUMBER:int " +
		"FIRST_ERROR_CHARACTER_POS:int FIRST_ERROR_COLUMN_NAME ERROR_COUNT:int ERROR_LIMIT:int STATUS TABLE_CATALOG_NAME TABLE_SCHEMA_NAME TABLE_NAME " +
		"PIPE_CATALOG_NAME PIPE_SCHEMA_NAME PIPE_NAME PIPE_RECEIVED_TIME:time")
	database, schema := place(b.Tx, table)
	for _, l := range pipe.History(b.Tx, table.Table()) {
		if l.Time.Before(start) || !end.IsZero() && l.Time.After(end) || only.ID != 0 && only.ID != store.ID(l.Pipe) {
			continue
		}
		location, name := l.Place()
		cells := slices.Concat([]any{name, location, l.Time, l.Loaded, l.Parsed, l.File.Size}, errorCells(l.FirstError),
			[]any{l.Errors, l.ErrorLimit, historyStatuses[l.Status], database, schema, table.Name})
		if path := catalog.Path(b.Tx, catalog.Get(b.Tx, store.ID(l.Pipe))); path != nil {
			cells = append(cells, path[0], path[1], path[2], l.Time.Add(-pipe.Latency))
		}
		list.add(cells...)
	}
	return list, nil
}
