package exec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/task"
)

// A sqlTask is the Extra of a task's spec, so it is frozen with the task's graph.
type sqlTask struct {
	body       *ast.Statement // nil for a body written in Go
	when       *ast.Source
	properties map[string]string
	owner      string
}

func sqlOf(spec *task.Spec) sqlTask {
	t, _ := private.Of(spec).Extra.(sqlTask)
	return t
}

const initialSize = "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE"

var overlaps = map[string]task.Overlap{
	"NO_OVERLAP": task.NoOverlap, "ALLOW_CHILD_OVERLAP": task.AllowChildOverlap, "ALLOW_ALL_OVERLAP": task.AllowAllOverlap,
	"FALSE": task.NoOverlap, "TRUE": task.AllowChildOverlap,
}

func init() {
	allowed := merged(commonOptions, sessionOptions, optionsOf(taskParameters),
		recorded("WAREHOUSE SCHEDULE CONFIG FINALIZE TARGET_COMPLETION_INTERVAL ERROR_INTEGRATION SUCCESS_INTEGRATION COPY~GRANTS"),
		options{
			"OVERLAP_POLICY": oneOf("NO_OVERLAP", "ALLOW_CHILD_OVERLAP", "ALLOW_ALL_OVERLAP"), "ALLOW_OVERLAPPING_EXECUTION": boolean,
			"AUTOCOMMIT": oneOf("TRUE"), "EXECUTE AS USER": onlyAs(""),
		})
	delete(allowed, "SEARCH_PATH")
	kinds[catalog.Task] = &objectKind{
		options: allowed, create: createTask, clone: cloneTask, alter: alterTask,
		created: func(st *statement, c *ast.Create, o *catalog.Object) error {
			if c.Clone.IsZero() || c.Options == nil {
				return nil
			}
			return o.Task().Alter(st.Tx, func(spec *task.Spec) error { return st.reconfigure(spec, o, c.Options) })
		},
		reconcile: func(st *statement, c *ast.Create, o *catalog.Object) error {
			return o.Task().Alter(st.Tx, func(spec *task.Spec) (err error) {
				*spec, err = st.taskSpec(c, o)
				return err
			})
		},
		header: "created_on:time name id database_name schema_name owner comment warehouse schedule predecessors:array state definition condition " +
			"allow_overlapping_execution error_integration last_committed_on:time last_suspended_on:time owner_role_type config task_relations " +
			"last_suspended_reason success_integration scheduling_mode target_completion_interval execute_as_user overlap_policy",
		terse: "created_on name kind database_name schema_name schedule",
		row:   taskRow,
	}
}

func createTask(st *statement, c *ast.Create, o, old *catalog.Object) error {
	spec, err := st.taskSpec(c, o)
	if err != nil {
		return err
	}
	var t task.Task
	if old != nil {
		t, err = old.Task().Replace(st.Tx, spec)
	} else {
		t, err = task.Create(st.Tx, catalog.FullName(st.Tx, o), spec)
	}
	o.ID = store.ID(t)
	return err
}

func (st *statement) taskSpec(c *ast.Create, o *catalog.Object) (spec task.Spec, err error) {
	spec.Run = runTask
	place := private.Of(&spec)
	place.Schema, place.Extra = o.Parent, sqlTask{body: c.Body, owner: o.Owner}
	if spec.After, err = st.predecessors(o, c.After); err != nil {
		return spec, err
	}
	if err := setCondition(&spec, c.When); err != nil {
		return spec, err
	}
	names := slices.Sorted(maps.Keys(o.Properties))
	return spec, st.configure(&spec, o, append(names, "WAREHOUSE"), c.Options)
}

// reconfigure carries the properties of o that a statement has set or unset into its spec.
func (st *statement) reconfigure(spec *task.Spec, o *catalog.Object, written ast.Options) error {
	names := make([]string, len(written))
	for i, option := range written {
		names[i] = option.Name
	}
	return st.configure(spec, o, names, written)
}

// configure carries the named properties of o, set or unset, into its spec.
func (st *statement) configure(spec *task.Spec, o *catalog.Object, names []string, written ast.Options) (err error) {
	t := sqlOf(spec)
	t.properties = o.Properties
	private.Of(spec).Extra = t
	for _, name := range names {
		text, set := o.Properties[name]
		switch {
		case task.IsParam(name) && set:
			n, _ := strconv.ParseInt(text, 10, 64)
			err = spec.Set(name, n)
		case task.IsParam(name):
			spec.Unset(name)
		case name == "SCHEDULE":
			if spec.Schedule = (task.Schedule{}); set {
				spec.Schedule, err = task.ParseSchedule(text)
			}
		case name == "TARGET_COMPLETION_INTERVAL":
			if spec.TargetCompletion = 0; set {
				spec.TargetCompletion, err = task.ParseInterval(text)
			}
		case name == "FINALIZE":
			if spec.Finalize = 0; set {
				spec.Finalize, err = st.finalized(o, written.Get(name), text)
			}
		case name == "CONFIG":
			if spec.Config = text; set && text == "" {
				err = fault.Invalid("Invalid config: it must be a JSON object.")
			}
		case name == "OVERLAP_POLICY" || name == "ALLOW_OVERLAPPING_EXECUTION":
			spec.Overlap = overlaps[text]
		case name == "WAREHOUSE":
			spec.Serverless = !set
		}
		if err != nil {
			return err
		}
	}
	return checkTaskSizes(o.Properties)
}

// checkTaskSizes fails unless the sizes that a task asks for are in order, and it is serverless if it asks for a first one.
func checkTaskSizes(properties map[string]string) error {
	if properties["WAREHOUSE"] != "" && properties[initialSize] != "" {
		return fault.Compilation("a task with a WAREHOUSE cannot have %s", initialSize)
	}
	var sizes []int
	for _, name := range []string{"SERVERLESS_TASK_MIN_STATEMENT_SIZE", initialSize, "SERVERLESS_TASK_MAX_STATEMENT_SIZE"} {
		if size := properties[name]; size != "" {
			sizes = append(sizes, slices.Index(warehouseSizes, size))
		}
	}
	if !slices.IsSorted(sizes) {
		return fault.Compilation("SERVERLESS_TASK_MIN_STATEMENT_SIZE, %s and SERVERLESS_TASK_MAX_STATEMENT_SIZE must go from small to large", initialSize)
	}
	return nil
}

func (st *statement) finalized(o *catalog.Object, written *ast.Option, text string) (task.Task, error) {
	name := written.Ref
	if written.Kind != ast.WordOption {
		name = ast.Name{Dynamic: &ast.Literal{Kind: ast.String, Text: text}}
	}
	roots, err := st.predecessors(o, []ast.Name{name})
	if err != nil {
		return 0, err
	}
	return roots[0], nil
}

// predecessors finds the tasks that o is to follow. A bare name is looked up beside o, then in the session's schema.
func (st *statement) predecessors(o *catalog.Object, names []ast.Name) (tasks []task.Task, err error) {
	for _, written := range names {
		name, err := st.Name(written)
		if err != nil {
			return nil, err
		}
		parent, err := st.Scope.In(st.Tx, o).Find(st.Tx, catalog.Task, name)
		if errors.Is(err, fault.ErrNotFound) {
			parent, err = st.Scope.Find(st.Tx, catalog.Task, name)
		}
		switch self := name[len(name)-1] == o.Name; {
		case self && (err != nil || parent.Parent == o.Parent):
			err = fault.Invalid("Task %s cannot use itself as its predecessor.", catalog.FullName(st.Tx, o))
		case err != nil:
			err = fault.InvalidPredecessor(strings.Join(name, "."))
		case parent.Owner != o.Owner:
			err = fault.TaskOwnerMismatch.Errorf("Task %s must have the same owner as its predecessor %s, which is %s.", o.Name, parent.Name, parent.Owner)
		}
		if err != nil {
			return nil, plan.At(written, err)
		}
		tasks = append(tasks, parent.Task())
	}
	return tasks, nil
}

func alterTask(st *statement, o *catalog.Object, a ast.Action) error {
	switch a.Verb {
	case "RESUME":
		return st.engine.Tasks.Resume(st.Tx, o.Task())
	case "SUSPEND":
		return st.engine.Tasks.Suspend(st.Tx, o.Task())
	case "RENAME TO":
		return fault.Compilation("a task cannot be renamed")
	}
	return o.Task().Alter(st.Tx, func(spec *task.Spec) error {
		switch a.Verb {
		case "SET", "UNSET":
			if err := st.setProperties(o, a); err != nil {
				return err
			}
			return st.reconfigure(spec, catalog.Get(st.Tx, o.ID), a.Options)
		case "MODIFY AS":
			t := sqlOf(spec)
			t.body = a.Body
			spec.Run, private.Of(spec).Extra = runTask, t
			return nil
		case "MODIFY WHEN", "REMOVE WHEN":
			return setCondition(spec, a.When)
		case "ADD AFTER", "REMOVE AFTER":
			named, err := st.predecessors(o, a.Names)
			if spec.After = slices.DeleteFunc(slices.Clone(spec.After), func(t task.Task) bool { return slices.Contains(named, t) }); a.Verb == "ADD AFTER" {
				spec.After = append(spec.After, named...)
			}
			return err
		}
		return errUnknownAction
	})
}

// executeTask runs EXECUTE TASK, which acts on what is committed.
func (st *statement) executeTask(e *ast.ExecuteTask) (*Result, error) {
	var o *catalog.Object
	var given map[string]string
	_, err := st.read(func() (_ *Result, err error) {
		if o, err = st.Find(catalog.Task, e.Name); err == nil {
			err = st.Scope.Require(st.Tx, o, "OPERATE")
		}
		if err == nil {
			given, err = checked(st.Binder, "EXECUTE TASK", recorded("CONFIG AWAIT RETRY~GRAPH~RUN~GROUP"), e.Options)
		}
		return nil, err
	})
	if err != nil {
		return nil, err
	}
	tasks, scheduled := st.engine.Tasks, status("Task %s is scheduled to run immediately.", o.Name)
	switch group, retry := given["RETRY GRAPH RUN GROUP"]; {
	case retry || e.RetryLast:
		return scheduled, tasks.Retry(st.ctx, o.Task(), group)
	case given["AWAIT"] == "":
		return scheduled, tasks.Execute(st.ctx, o.Task(), given["CONFIG"])
	}
	state, group, err := tasks.Await(st.ctx, o.Task(), given["CONFIG"], time.Duration(st.intParam("STATEMENT_TIMEOUT_IN_SECONDS"))*time.Second)
	message := fmt.Sprintf("Task graph '%s' %s.", catalog.FullName(st.Tx, o), either(state == task.Skipped, "was skipped", "completed"))
	return newListing("MESSAGE GRAPH_RUN_GROUP_ID STATUS").add(message, group, state), err
}

// haltTasks suspends the tasks in a schema or database that is being dropped.
func haltTasks(st *statement, container *catalog.Object) error {
	var tasks []task.Task
	for o := range catalog.Within(st.Tx, container, catalog.Task) {
		tasks = append(tasks, o.Task())
	}
	return private.Of(st.engine.Tasks).Halt(st.Tx, task.SchemaOrDatabaseDeleted, tasks...)
}
