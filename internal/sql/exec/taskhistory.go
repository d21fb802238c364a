package exec

import (
	"encoding/json"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

func init() {
	tableFunctions["TASK_HISTORY"] = tableFunction{
		params: "SCHEDULED_TIME_RANGE_START SCHEDULED_TIME_RANGE_END RESULT_LIMIT TASK_NAME ERROR_ONLY ROOT_TASK_ID GRAPH_RUN_GROUP_ID",
		rows:   taskHistory,
	}
	tableFunctions["TASK_DEPENDENTS"] = tableFunction{params: "TASK_NAME RECURSIVE", rows: taskDependents}
}

func isRootTask(tx *storage.Tx, o *catalog.Object) bool {
	def, err := o.Task().Definition(tx)
	return err == nil && def.IsRoot()
}

func taskName(tx *storage.Tx, t task.Task) string {
	return catalog.FullName(tx, catalog.Get(tx, store.ID(t)))
}

func taskNames(tx *storage.Tx, tasks []task.Task) []string {
	names := make([]string, len(tasks))
	for i, t := range tasks {
		names[i] = taskName(tx, t)
	}
	return names
}

// texts returns the cells for a task's statement and its condition.
func (t sqlTask) texts() (body, when any) {
	if t.body != nil {
		body = t.body.Text
	}
	if t.when != nil {
		when = t.when.Text
	}
	return body, when
}

func taskState(def *task.Definition) any { return either(def.Started, "started", "suspended") }

func taskRow(st *statement, o *catalog.Object) ([]any, error) {
	def, err := o.Task().Definition(st.Tx)
	if err != nil {
		return nil, err
	}
	relations := map[string]any{"Predecessors": taskNames(st.Tx, def.After)}
	for key, t := range map[string]task.Task{"FinalizerTask": def.Finalizer, "FinalizedRootTask": def.Finalize} {
		if t != 0 {
			relations[key] = taskName(st.Tx, t)
		}
	}
	related, err := json.Marshal(relations)
	database, schema := place(st.Tx, o)
	body, when := sqlOf(&def.Spec).texts()
	p, overlap := o.Properties, max(def.Overlap, task.NoOverlap)
	return []any{o.Created, o.Name, def.Task.UUID(), database, schema, o.Owner, o.Comment(), orNull(p["WAREHOUSE"]), orNull(def.Schedule.String()),
		taskNames(st.Tx, def.After), taskState(def), body, when, either(def.IsRoot(), overlap != task.NoOverlap, nil), orNull(p["ERROR_INTEGRATION"]),
		def.Committed, def.Suspended, "ROLE", orNull(def.Config), string(related), orNull(def.SuspendReason), orNull(p["SUCCESS_INTEGRATION"]),
		either(def.Serverless, either(def.TargetCompletion > 0, "FLEXIBLE", "FIXED"), nil), orNull(p["TARGET_COMPLETION_INTERVAL"]), nil,
		either(def.IsRoot(), overlap, nil)}, err
}

func historyFilter(b *plan.Binder, args arguments) (f task.Filter, err error) {
	f = task.Filter{Name: args.text("TASK_NAME"), RootID: args.text("ROOT_TASK_ID"), GroupID: args.text("GRAPH_RUN_GROUP_ID")}
	if f.From, err = args.time(b, "SCHEDULED_TIME_RANGE_START"); err != nil {
		return f, err
	}
	if f.To, err = args.time(b, "SCHEDULED_TIME_RANGE_END"); err != nil {
		return f, err
	}
	limit, err := args.as(b, "RESULT_LIMIT", rel.Word, value.NewInt(100))
	if err != nil {
		return f, err
	}
	if f.Limit = int(limit.Int()); f.Limit < 1 {
		return f, fault.Compilation("RESULT_LIMIT must be from 1 to 10000")
	}
	errorOnly, err := args.as(b, "ERROR_ONLY", storage.Boolean, value.Value{})
	f.ErrorOnly = errorOnly.Bool()
	if !b.Scope.Can(b.Tx, catalog.Root(b.Tx), "MONITOR EXECUTION") {
		f.Visible = func(def *task.Definition) bool {
			o := catalog.Get(b.Tx, store.ID(def.Task))
			return o != nil && b.Scope.Sees(b.Tx, o) || o == nil && b.Scope.Has(b.Tx, sqlOf(&def.Spec).owner)
		}
	}
	return f, err
}

func taskHistory(s *Session, b *plan.Binder, args arguments) (*Result, error) {
	filter, err := historyFilter(b, args)
	if err != nil {
		return nil, err
	}
	records, err := s.engine.Tasks.History(filter)
	return historyListing(records), err
}

func historyListing(records []task.Record) *Result {
	list := newListing("QUERY_ID NAME DATABASE_NAME SCHEMA_NAME QUERY_TEXT CONDITION_TEXT STATE ERROR_CODE ERROR_MESSAGE " +
		"SCHEDULED_TIME:time QUERY_START_TIME:time NEXT_SCHEDULED_TIME:time COMPLETED_TIME:time ROOT_TASK_ID GRAPH_VERSION:int RUN_ID:int " +
		"RETURN_VALUE SCHEDULED_FROM ATTEMPT_NUMBER:int CONFIG QUERY_HASH QUERY_HASH_VERSION:int QUERY_PARAMETERIZED_HASH " +
		"QUERY_PARAMETERIZED_HASH_VERSION:int GRAPH_RUN_GROUP_ID BACKFILL_INFO:variant SPCS_JOB_ID:int SCHEDULED_BY_USER")
	for _, r := range records {
		name, _ := parse.Name(r.Definition.Name)
		path := append([]string{"", "", r.Definition.BareName()}, name...)
		path = path[len(path)-3:]
		body, when := sqlOf(&r.Definition.Spec).texts()
		code, message := r.ErrorColumns()
		list.add(orNull(r.QueryID), path[2], path[0], path[1], body, when, r.State, orNull(code), orNull(message),
			r.Scheduled, r.Started, r.NextScheduled, r.Completed, r.Group.Root.UUID(), r.GraphVersion, r.GroupScheduled.UnixMilli(),
			either(r.HasReturnValue, r.ReturnValue, nil), r.Origin, r.Attempt, orNull(r.Config), nil, nil, nil, nil, r.Group)
	}
	return list
}

func taskDependents(_ *Session, b *plan.Binder, args arguments) (*Result, error) {
	o, err := named(b.Scope, b.Tx, catalog.Task, args.text("TASK_NAME"))
	if err != nil {
		return nil, err
	}
	recursive, err := args.as(b, "RECURSIVE", storage.Boolean, value.NewBool(true))
	if err != nil {
		return nil, err
	}
	found, err := o.Task().Dependents(b.Tx, recursive.Bool())
	list := newListing("CREATED_ON:time NAME DATABASE_NAME SCHEMA_NAME OWNER COMMENT WAREHOUSE SCHEDULE PREDECESSORS:array STATE DEFINITION CONDITION")
	for _, def := range found {
		o := catalog.Get(b.Tx, store.ID(def.Task))
		database, schema := place(b.Tx, o)
		body, when := sqlOf(&def.Spec).texts()
		list.add(o.Created, o.Name, database, schema, o.Owner, orNull(o.Comment()), orNull(o.Properties["WAREHOUSE"]), orNull(def.Schedule.String()),
			taskNames(b.Tx, def.After), taskState(def), body, when)
	}
	return list, err
}
