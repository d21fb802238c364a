package exec

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/task"
)

func createAlert(st *statement, c *ast.Create, o, old *catalog.Object) error {
	s, err := st.alertSpec(c, o)
	if err != nil {
		return err
	}
	return defineTask(st.tx, o, old, s, "")
}

func (st *statement) alertSpec(c *ast.Create, o *catalog.Object) (task.Spec, error) {
	if schedule := o.Properties["SCHEDULE"]; schedule == "" || schedule == "NULL" {
		return task.Spec{}, errAlertOnNewData
	}
	s, err := st.taskSpec(c, o)
	spec.SetAlertCondition(&s, c.Condition)
	return s, err
}

var errAlertOnNewData = fault.Unsupported("alerts on new data, which have no SCHEDULE")

func reconcileAlert(st *statement, c *ast.Create, o *catalog.Object) error {
	return st.editAlert(o, func(s *task.Spec) (err error) {
		catalog.Edit(st.tx, o.ID, func(o *catalog.Object) { *s, err = st.alertSpec(c, o) })
		spec.PlaceTask(s, o, "")
		return err
	})
}

func alterAlert(st *statement, o *catalog.Object, a ast.Action) error {
	if a.Verb == "RESUME" || a.Verb == "SUSPEND" {
		return alterTask(st, o, a)
	}
	return st.editAlert(o, func(s *task.Spec) error {
		switch a.Verb {
		case "MODIFY CONDITION":
			spec.SetAlertCondition(s, a.Body)
		case "MODIFY ACTION":
			spec.SetTaskBody(s, a.Body)
		case "SET", "UNSET":
			if a.Verb == "UNSET" && a.Options.Get("SCHEDULE") != nil {
				return errAlertOnNewData
			}
			return cmp.Or(st.setProperties(o, a), st.reconfigureTask(s, o, a.Options))
		default:
			return errUnknownAction
		}
		return nil
	})
}

// editAlert changes an alert, which unlike a task may be started.
func (st *statement) editAlert(o *catalog.Object, change func(*task.Spec) error) error {
	def, err := o.Task().Definition(st.tx)
	if err != nil {
		return err
	}
	if !def.Started {
		return o.Task().Alter(st.tx, change)
	}
	tasks := st.engine.Tasks
	return cmp.Or(tasks.Suspend(st.tx, o.Task()), o.Task().Alter(st.tx, change), tasks.Resume(st.tx, o.Task()))
}

// runAlert runs the condition of an alert in its session and, if that returns a row, the action.
func (s *Session) runAlert(alert spec.Task) error {
	var progress spec.AlertRun
	run := func(stmt *ast.Statement, id *string) (*Result, error) {
		q := s.beginQuery(stmt)
		*id = q.ID()
		noted := s.run.SetReturnValue(progress.String())
		answer, err := s.execute(s.run.Context(), stmt, plan.Frame{}, q)
		return answer, cmp.Or(err, noted)
	}
	rows, err := run(alert.Condition, &progress.ConditionID)
	if err == nil && rows.Len() > 0 {
		_, err = run(alert.Body, &progress.ActionID)
	}
	return err
}

// inAlert declares a function of an alert's run.
func inAlert(returns value.Type, get func(*task.Run) (value.Value, error)) systemFunction {
	call := func(c systemCall) (value.Value, error) {
		if c.session.run == nil || !spec.IsAlert(c.session.run.Definition()) {
			return value.Value{}, fault.Invalid("%s must be called from within an alert.", c.name)
		}
		return get(c.session.run)
	}
	return systemFunction{returns: returns, call: call}
}

func scheduledTime(r *task.Run) (value.Value, error) {
	return value.NewTimestamp(value.TimestampLTZ, r.Record().Scheduled), nil
}

// lastSuccessfulTime is when the alert was resumed, if no run has succeeded yet.
func lastSuccessfulTime(r *task.Run) (value.Value, error) {
	def := r.Definition()
	at := cmp.Or(def.Committed, r.Record().Scheduled)
	runs, err := r.Scheduler().History(task.Filter{Task: def.Task, NoLimit: true})
	if i := slices.IndexFunc(runs, func(run task.Record) bool { return run.State == task.Succeeded }); i >= 0 {
		at = runs[i].Scheduled
	}
	return value.NewTimestamp(value.TimestampLTZ, at), err
}

func conditionQueryID(r *task.Run) (value.Value, error) {
	return value.NewText(spec.AlertRunOf(r.Record()).ConditionID), nil
}
