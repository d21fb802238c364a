package exec

import (
	"cmp"
	"errors"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

// A sqlPipe is the Spec of a pipe.
type sqlPipe struct {
	text string
	load *ast.Load
}

const pausedOption = "PIPE_EXECUTION_PAUSED"

func init() {
	kinds[catalog.Pipe] = &objectKind{
		options:   merged(commonOptions, recorded("AWS_SNS_TOPIC INTEGRATION ERROR_INTEGRATION"), options{"AUTO_INGEST": boolean, pausedOption: boolean}),
		permanent: "AUTO_INGEST AWS_SNS_TOPIC INTEGRATION", create: createPipe, alter: alterPipe, clone: clonePipe,
		dropping: func(st *statement, o *catalog.Object) error { return pipe.Pipe(o.ID).Drop(st.Tx) },
		header: "created_on:time name database_name schema_name definition owner notification_channel comment integration pattern " +
			"error_integration owner_role_type invalid_reason kind",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			database, schema := place(st.Tx, o)
			spec, p := o.Spec.(*sqlPipe), o.Properties
			var pattern any
			if option := spec.load.Options.Get("PATTERN"); option != nil {
				pattern = option.Text
			}
			return []any{o.Created, o.Name, database, schema, spec.text, o.Owner, orNull(channelOf(o)), o.Comment(), orNull(p["INTEGRATION"]), pattern,
				orNull(p["ERROR_INTEGRATION"]), "ROLE", nil, "STAGE"}, nil
		},
	}
	systemFunctions["SYSTEM$PIPE_STATUS"] = systemFunction{params: texts(1), result: storage.Text, effects: true, call: pipeStatus}
	systemFunctions["SYSTEM$PIPE_FORCE_RESUME"] = systemFunction{params: texts(2), optional: 1, result: storage.Text, effects: true, call: forceResume}
}

func channelOf(o *catalog.Object) string {
	if o.Properties["AUTO_INGEST"] != "TRUE" {
		return ""
	}
	return cmp.Or(o.Properties["AWS_SNS_TOPIC"], placeholderQueue)
}

// ownerBinder plans the text of a pipe or external table: beside it, as its owner.
func ownerBinder(files *pipe.Service, tx *storage.Tx, o *catalog.Object) *plan.Binder {
	return (&Session{engine: private.Of(files).Account.(*Engine), scope: catalog.OwnerScope(tx, o)}).binder(tx)
}

func createPipe(st *statement, c *ast.Create, o, _ *catalog.Object) error {
	load := c.Body.Stmt.(*ast.Load)
	for _, name := range []string{"FILES", "SIZE_LIMIT", "PURGE", "FORCE", "RETURN_FAILED_ONLY", "VALIDATION_MODE"} {
		if option := load.Options.Get(name); option != nil {
			return plan.At(option, fault.Compilation("Invalid copy option for a pipe: its COPY cannot use %s.", name))
		}
	}
	if load.From.Stage.IsZero() {
		return fault.Compilation("a pipe must load from a named stage or a table's stage")
	}
	if topic := o.Properties["AWS_SNS_TOPIC"]; topic != "" {
		if err := checkTopic(topic); err != nil {
			return err
		}
	}
	o.Spec = &sqlPipe{c.Text, load}
	return st.definePipe(o, false)
}

// definePipe makes the handle of the drafted pipe o.
func (st *statement) definePipe(o *catalog.Object, cloned bool) error {
	load, b := o.Spec.(*sqlPipe).load, ownerBinder(st.engine.Files, st.Tx, o)
	c, _, err := planCopy(b, load)
	if err != nil {
		return err
	}
	from, err := locate(b, load.From, "READ")
	if err != nil {
		return err
	}
	// What a stage's COPY_OPTIONS say only for COPY does not bind a pipe.
	if c.Purge, c.Force, c.SizeLimit = false, false, 0; load.Options.Get("ON_ERROR") == nil {
		c.OnError = pipe.OnError{}
	}
	c.Transform = detachedTransform(c.Transform)
	var p pipe.Pipe
	stage, url, auto := from.owner.ID, from.owner.Properties["URL"], o.Properties["AUTO_INGEST"] == "TRUE"
	spec := pipe.Spec{Copy: c, AutoIngest: auto}
	binding := private.Of(&spec)
	binding.Cloned = cloned && auto
	binding.Resolve = func(files *pipe.Service, tx *storage.Tx) (pipe.Copy, pipe.State, error) {
		return resolvePipe(files, tx, store.ID(p), stage, url)
	}
	p, err = st.engine.Files.Create(st.Tx, catalog.FullName(st.Tx, o), spec)
	if o.ID = store.ID(p); err == nil && (o.Properties[pausedOption] == "TRUE" || cloned && !auto) {
		err = p.Pause(st.Tx)
	}
	return err
}

// detachedTransform stands in for a transform that belongs to one statement, so that the pipe does not keep that alive. Each load plans its own.
func detachedTransform(transform pipe.Transform) pipe.Transform {
	if transform == nil {
		return nil
	}
	return func(*pipe.Rows) ([]*storage.Vector, error) { return nil, errDetached("the SELECT of a pipe") }
}

// resolvePipe plans a pipe's COPY anew. Its table and format are found by name; its stage must be the one that it was made with.
func resolvePipe(files *pipe.Service, tx *storage.Tx, id, stage store.ID, url string) (c pipe.Copy, state pipe.State, err error) {
	o := catalog.Live(tx, id)
	if o == nil {
		return c, pipe.MissingPipe, nil
	}
	load, b := o.Spec.(*sqlPipe).load, ownerBinder(files, tx, o)
	_, noTable := b.Find(catalog.Table, load.Table)
	from, _ := locate(b, load.From, "READ")
	switch {
	case noTable != nil:
		return c, pipe.MissingTable, nil //nolint:nilerr // the state is the answer
	case catalog.Live(tx, stage) == nil:
		return c, pipe.StageDropped, nil
	case from.owner == nil || from.owner.ID != stage || from.owner.Properties["URL"] != url:
		return c, pipe.StageAltered, nil
	}
	c, given, err := planCopy(b, load)
	if _, gone := formatFrom(b, given["FILE_FORMAT"], from.format); given != nil && errors.Is(gone, fault.ErrNotFound) {
		return c, pipe.FileFormatDropped, nil
	}
	if err != nil {
		return c, pipe.Stalled, plan.Within("", err)
	}
	return c, pipe.Running, nil
}

// clonePipe copies, with its container, a pipe that reads an external stage. The copy does not run.
func clonePipe(c *cloning, _, o *catalog.Object) error {
	c.later = append(c.later, func() error {
		source, err := locate(ownerBinder(c.engine.Files, c.Tx, o), o.Spec.(*sqlPipe).load.From, "READ")
		if err != nil || source.IsInternal() || c.definePipe(o, true) != nil {
			return nil //nolint:nilerr // a pipe that no longer compiles is left out too
		}
		return catalog.Add(c.Tx, o)
	})
	return errLeftOut
}

func alterPipe(st *statement, o *catalog.Object, a ast.Action) error {
	if a.Verb == "REFRESH" {
		return st.refreshPipe(o, a)
	}
	if a.Verb != "SET" && a.Verb != "UNSET" {
		return errUnknownAction
	}
	if err := st.setProperties(o, a); err != nil || a.Options.Get(pausedOption) == nil {
		return err
	}
	if catalog.Get(st.Tx, o.ID).Properties[pausedOption] == "TRUE" {
		return pipe.Pipe(o.ID).Pause(st.Tx)
	}
	return st.engine.Files.Resume(st.Tx, pipe.Pipe(o.ID), false)
}

func (st *statement) refreshPipe(o *catalog.Object, a ast.Action) error {
	given, err := checked(st.Binder, o.Kind, recorded("PREFIX MODIFIED_AFTER"), a.Options)
	if err != nil {
		return err
	}
	after, err := arguments{"MODIFIED_AFTER": textOrNull(given["MODIFIED_AFTER"])}.time(st.Binder, "MODIFIED_AFTER")
	if err != nil {
		return err
	}
	sent, err := st.engine.Files.Refresh(st.Tx, pipe.Pipe(o.ID), given["PREFIX"], after)
	st.answer = newListing("File Status")
	for _, f := range sent {
		st.answer.add(f.Path(), "SENT")
	}
	return err
}

func pipeStatus(s *Session, b *plan.Binder, x *rel.Exec, args []value.Value) (value.Value, error) {
	o, err := named(b.Scope, x.Tx, catalog.Pipe, args[0].Text())
	if err != nil {
		return value.Value{}, err
	}
	r, err := s.engine.Files.Status(x.Tx, pipe.Pipe(o.ID))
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
	}{r.State, stamp(r.Oldest), r.Pending, stamp(r.LastLoad), r.LastFile, channelOf(o), ""}
	if r.Err != nil {
		report.Error = r.Err.Error()
	}
	return value.NewText(jsonText(report)), err
}

func forceResume(s *Session, b *plan.Binder, x *rel.Exec, args []value.Value) (value.Value, error) {
	o, err := named(b.Scope, x.Tx, catalog.Pipe, args[0].Text())
	if err == nil {
		err = b.Scope.Require(x.Tx, o, "OPERATE")
	}
	if err == nil { // a query commits nothing, so this has a transaction of its own
		err = s.engine.Store.Update(x.Tx.Context(), func(tx *storage.Tx) error { return s.engine.Files.Resume(tx, pipe.Pipe(o.ID), true) })
	}
	return value.NewText("Pipe resumed."), err
}
