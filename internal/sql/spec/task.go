package spec

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// A Task is what a [task.Spec] has no field for. It is the private part of that spec, so
// it is frozen with the task's graph. No setting is in both, nor in the task's properties.
type Task struct {
	Body *ast.Statement // nil for a body written in Go
	When *ast.Source    // nil for no condition, or one written in Go
	// WhenUsesRun says that When asks about its run, as SYSTEM$GET_PREDECESSOR_RETURN_VALUE does.
	WhenUsesRun bool
	// Condition makes the task an alert, whose Body runs only if this returns a row.
	Condition *ast.Statement

	Owner     string // when it was made; a run in flight outlives the catalog's entry
	Warehouse string
	// Options are the rest: session parameters, serverless sizes and integrations.
	Options map[string]string

	// How two of the spec's settings were written, for SHOW and GET_DDL.
	completionText string
	overlapIsFlag  bool // as ALLOW_OVERLAPPING_EXECUTION
}

// IsTaskRecord lets a Task be the private part of a [task.Spec].
func (Task) IsTaskRecord() {}

// InitialSize is the parameter that sizes a serverless task.
const InitialSize = "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE"

// TaskOf returns the record of s, which is zero for a task that no account made.
func TaskOf(s *task.Spec) Task {
	t, _ := private.Of(s).Record.(Task)
	if s.Serverless { // Go code may have made it so since
		t.Warehouse = ""
	}
	return t
}

func editTask(s *task.Spec, change func(*Task)) {
	t := TaskOf(s)
	change(&t)
	private.Of(s).Record = t
}

// PlaceTask makes s the spec of the task o. Unless s is serverless or has a warehouse, it gets the one named.
func PlaceTask(s *task.Spec, o *catalog.Object, warehouse string) {
	private.Of(s).Schema = o.Parent
	editTask(s, func(t *Task) {
		t.Owner = o.Owner
		t.Warehouse = cmp.Or(t.Warehouse, warehouse)
	})
}

// SetTaskBody makes a statement the body of s.
func SetTaskBody(s *task.Spec, body *ast.Statement) {
	editTask(s, func(t *Task) { t.Body = body })
	s.Run = runBody
}

// runBody is the Run of every task that is written in SQL: the account that runs the task compiles its text.
func runBody(r *task.Run) error {
	run := private.Of(r.Scheduler()).Body
	if run == nil || TaskOf(&r.Definition().Spec).Body == nil {
		return fault.Invalid("the body of a SQL task runs only in an account, and with the rest of its Spec")
	}
	return run(r)
}

var overlaps = map[string]task.Overlap{
	"NO_OVERLAP": task.NoOverlap, "ALLOW_CHILD_OVERLAP": task.AllowChildOverlap, "ALLOW_ALL_OVERLAP": task.AllowAllOverlap,
	"FALSE": task.NoOverlap, "TRUE": task.AllowChildOverlap,
}

// TakeTaskOptions carries the named options, whether set or unset, out of the properties of o and into s.
// o is a draft, or is being edited. FINALIZE, which names a task, is only taken out: the caller looks it up.
func TakeTaskOptions(s *task.Spec, o *catalog.Object, written ast.Options) error {
	for _, option := range written {
		if option.Name == "COMMENT" || option.Name == "TAG" || option.Name == "COPY GRANTS" {
			continue
		}
		text, set := o.Properties[option.Name]
		delete(o.Properties, option.Name)
		if err := setTaskOption(s, option.Name, text, set); err != nil {
			return err
		}
	}
	return TaskOf(s).checkSizes()
}

func setTaskOption(s *task.Spec, name, text string, set bool) (err error) {
	t := TaskOf(s)
	switch {
	case task.IsParam(name) && set:
		n, _ := strconv.ParseInt(text, 10, 64) // it was checked
		err = s.Set(name, n)
	case task.IsParam(name):
		s.Unset(name)
	case name == "SCHEDULE":
		s.Schedule = task.Schedule{}
		if set {
			s.Schedule, err = task.ParseSchedule(text)
		}
	case name == "TARGET_COMPLETION_INTERVAL":
		t.completionText = text
		s.TargetCompletion = 0
		if set {
			s.TargetCompletion, err = task.ParseInterval(text)
		}
	case name == "CONFIG":
		s.Config = text
		if set && text == "" {
			err = fault.Invalid("Invalid config: it must be a JSON object.")
		}
	case name == "OVERLAP_POLICY" || name == "ALLOW_OVERLAPPING_EXECUTION":
		s.Overlap = overlaps[text]
		t.overlapIsFlag = name == "ALLOW_OVERLAPPING_EXECUTION"
	case name == "WAREHOUSE":
		s.Serverless = !set
		t.Warehouse = text
	case name == AlertFailures:
		failures, _ := strconv.Atoi(text) // it was checked
		s.SuspendAfter = cmp.Or(failures, task.Never)
	case name != "FINALIZE":
		options := map[string]string{}
		maps.Copy(options, t.Options)
		options[name] = text
		if !set {
			delete(options, name)
		}
		t.Options = options
	}
	private.Of(s).Record = t
	return err
}

// checkSizes fails unless the sizes that a task asks for are in order, and it is serverless if it asks for a first one.
func (t Task) checkSizes() error {
	if t.Warehouse != "" && t.Options[InitialSize] != "" {
		return fault.Compilation("a task with a WAREHOUSE cannot have %s", InitialSize)
	}
	var sizes []int
	for _, name := range []string{"SERVERLESS_TASK_MIN_STATEMENT_SIZE", InitialSize, "SERVERLESS_TASK_MAX_STATEMENT_SIZE"} {
		if size := t.Options[name]; size != "" {
			sizes = append(sizes, SizeIndex(size))
		}
	}
	if !slices.IsSorted(sizes) {
		return fault.Compilation("SERVERLESS_TASK_MIN_STATEMENT_SIZE, %s and SERVERLESS_TASK_MAX_STATEMENT_SIZE must go from small to large", InitialSize)
	}
	return nil
}

const statementTimeout = "STATEMENT_TIMEOUT_IN_SECONDS"

// taskParams are the names of the fields of [task.Params].
var taskParams = []string{
	statementTimeout, "USER_TASK_TIMEOUT_MS", "USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS",
	"TASK_AUTO_RETRY_ATTEMPTS", "SUSPEND_TASK_AFTER_NUM_FAILURES",
}

// taskOptions undoes [TakeTaskOptions], however the task was made or altered.
func taskOptions(tx *storage.Tx, o *catalog.Object) map[string]string {
	options := map[string]string{}
	def, err := o.Task().Definition(tx)
	if err != nil {
		return options
	}
	t := TaskOf(&def.Spec)
	maps.Copy(options, t.Options)
	for _, name := range taskParams {
		if n, set := def.Get(name); set && t.Condition == nil {
			options[name] = strconv.FormatInt(n, 10)
		}
	}
	put := func(name, text string) {
		if text != "" {
			options[name] = text
		}
	}
	if t.Condition != nil && def.SuspendAfter > 0 {
		put(AlertFailures, strconv.Itoa(def.SuspendAfter))
	}
	put("WAREHOUSE", t.Warehouse)
	put("SCHEDULE", def.Schedule.String())
	put("CONFIG", def.Config)
	put("TARGET_COMPLETION_INTERVAL", TargetCompletion(&def.Spec))
	switch {
	case def.Overlap == 0:
	case t.overlapIsFlag && def.Overlap != task.AllowAllOverlap:
		put("ALLOW_OVERLAPPING_EXECUTION", strings.ToUpper(strconv.FormatBool(def.Overlap == task.AllowChildOverlap)))
	default:
		put("OVERLAP_POLICY", def.Overlap.String())
	}
	return options
}

// TargetCompletion spells the TargetCompletion of s as it was written, or else as SQL would. It is "" for none.
func TargetCompletion(s *task.Spec) string {
	if s.TargetCompletion == 0 {
		return ""
	}
	written := TaskOf(s).completionText
	if d, err := task.ParseInterval(written); err == nil && d == s.TargetCompletion {
		return written
	}
	return task.Every(s.TargetCompletion.Round(time.Second)).String()
}

// SessionParameters returns the parameters of the sessions in which s runs. The caller must not change them.
func SessionParameters(s *task.Spec) map[string]string {
	options := TaskOf(s).Options
	if s.StatementTimeout == 0 {
		return options
	}
	seconds, _ := s.Get(statementTimeout)
	params := map[string]string{statementTimeout: strconv.FormatInt(seconds, 10)}
	maps.Copy(params, options)
	return params
}
