package system

import (
	"cmp"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

var showPipes = Listing[object]{
	Rows: objects(catalog.Pipe),
	Columns: result.Table[object]{
		result.Time("created_on", object.created),
		result.Text("name", object.name),
		result.Text("database_name", object.database),
		result.Text("schema_name", object.schema),
		result.Text("definition", func(o object) string { return o.Spec.(*spec.Pipe).Text }),
		result.Text("owner", object.owner),
		result.TextOrNull("notification_channel", func(o object) string { return spec.NotificationChannel(o.Object) }),
		result.Text("comment", object.Comment),
		result.TextOrNull("integration", property("INTEGRATION")),
		result.Text("pattern", func(o object) string { return o.pipePattern().Text }).If(func(o object) bool { return o.pipePattern() != nil }),
		result.TextOrNull("error_integration", property("ERROR_INTEGRATION")),
		result.Fixed[object]("owner_role_type", "ROLE"),
		result.Null[object]("invalid_reason", storage.Text),
		result.Fixed[object]("kind", "STAGE"),
	},
}

func (o object) pipePattern() *ast.Option { return o.Spec.(*spec.Pipe).Load.Options.Get("PATTERN") }

// PipeStatus returns what SYSTEM$PIPE_STATUS says of the pipe o.
func PipeStatus(tx *storage.Tx, files *pipe.Service, o *catalog.Object) (string, error) {
	r, err := files.Status(tx, pipe.Pipe(o.ID))
	stamp := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format("2006-01-02T15:04:05.000Z")
	}
	report := struct {
		State    pipe.State `json:"executionState"`
		Oldest   string     `json:"oldestFileTimestamp,omitempty"`
		Pending  int        `json:"pendingFileCount"`
		LastLoad string     `json:"lastIngestedTimestamp,omitempty"`
		LastFile string     `json:"lastIngestedFilePath,omitempty"`
		Channel  string     `json:"notificationChannelName,omitempty"`
		Error    string     `json:"error,omitempty"`
	}{r.State, stamp(r.Oldest), r.Pending, stamp(r.LastLoad), r.LastFile, spec.NotificationChannel(o), ""}
	if r.Err != nil {
		report.Error = r.Err.Error()
	}
	return result.JSON(report), err
}

// A loadedFile is a row of COPY_HISTORY. Its object is the table.
type loadedFile struct {
	object
	load pipe.Load
	pipe []string // the path of the pipe that loaded it, if there is one
}

func (l loadedFile) byPipe() bool   { return l.pipe != nil }
func (l loadedFile) hasError() bool { return l.load.FirstError != nil }

func (l loadedFile) fileName() string {
	_, name := l.load.Place()
	return name
}

func (l loadedFile) location() string {
	location, _ := l.load.Place()
	return location
}

var historyStatuses = map[pipe.FileStatus]string{
	pipe.Loaded:          "Loaded",
	pipe.PartiallyLoaded: "Partially loaded",
	pipe.LoadFailed:      "Load failed",
	pipe.LoadSkipped:     "Load skipped",
}

var copyHistory = tableFunction{
	params: []string{"TABLE_NAME", "START_TIME", "END_TIME", "PIPE_NAME"},
	source: Listing[loadedFile]{
		Rows: loadedFiles,
		Columns: result.Table[loadedFile]{
			result.Text("FILE_NAME", loadedFile.fileName),
			result.Text("STAGE_LOCATION", loadedFile.location),
			result.Time("LAST_LOAD_TIME", func(r loadedFile) time.Time { return r.load.Time }),
			result.Int("ROW_COUNT", func(r loadedFile) int { return r.load.Loaded }),
			result.Int("ROW_PARSED", func(r loadedFile) int { return r.load.Parsed }),
			result.Int("FILE_SIZE", func(r loadedFile) int64 { return r.load.File.Size }),
			result.Text("FIRST_ERROR_MESSAGE", func(r loadedFile) string { return r.load.FirstError.Cause.Message }).If(loadedFile.hasError),
			result.IntOrNull("FIRST_ERROR_LINE_NUMBER", func(r loadedFile) int { return r.load.FirstError.Line }).If(loadedFile.hasError),
			result.IntOrNull("FIRST_ERROR_CHARACTER_POS", func(r loadedFile) int { return r.load.FirstError.Character }).If(loadedFile.hasError),
			result.TextOrNull("FIRST_ERROR_COLUMN_NAME", func(r loadedFile) string { return r.load.FirstError.Column }).If(loadedFile.hasError),
			result.Int("ERROR_COUNT", func(r loadedFile) int { return r.load.Errors }),
			result.Int("ERROR_LIMIT", func(r loadedFile) int { return r.load.ErrorLimit }),
			result.Text("STATUS", func(r loadedFile) string { return historyStatuses[r.load.Status] }),
			result.Text("TABLE_CATALOG_NAME", loadedFile.database),
			result.Text("TABLE_SCHEMA_NAME", loadedFile.schema),
			result.Text("TABLE_NAME", loadedFile.name),
			result.Text("PIPE_CATALOG_NAME", func(r loadedFile) string { return r.pipe[0] }).If(loadedFile.byPipe),
			result.Text("PIPE_SCHEMA_NAME", func(r loadedFile) string { return r.pipe[1] }).If(loadedFile.byPipe),
			result.Text("PIPE_NAME", func(r loadedFile) string { return r.pipe[2] }).If(loadedFile.byPipe),
			result.Time("PIPE_RECEIVED_TIME", func(r loadedFile) time.Time { return r.load.Time.Add(-pipe.Latency) }).If(loadedFile.byPipe),
		},
	},
}

func loadedFiles(r *Request) (rows []loadedFile, err error) {
	tx := r.Binder.Tx
	if r.args.text("TABLE_NAME") == "" || r.args.values["START_TIME"].IsNull() {
		return nil, fault.Compilation("COPY_HISTORY needs TABLE_NAME and START_TIME")
	}
	table, err := r.named(catalog.Table, "TABLE_NAME")
	start := r.args.time("START_TIME")
	end := r.args.time("END_TIME")
	if err := cmp.Or(err, r.args.err); err != nil {
		return nil, err
	}
	var only *catalog.Object
	if r.args.text("PIPE_NAME") != "" {
		only, err = r.named(catalog.Pipe, "PIPE_NAME")
		if err != nil {
			return nil, err
		}
	}
	for _, l := range pipe.History(tx, table.Table()) {
		inRange := !l.Time.Before(start) && (end.IsZero() || !l.Time.After(end))
		if inRange && (only == nil || only.ID == store.ID(l.Pipe)) {
			rows = append(rows, loadedFile{object{table, r}, l, catalog.Path(tx, catalog.Get(tx, store.ID(l.Pipe)))})
		}
	}
	return rows, nil
}
