package spec

import (
	"cmp"
	"strings"

	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/task"
)

// An alert is a task of the scheduler that has a Condition, and is never part of a graph.

// AlertFailures is the option that suspends an alert that keeps failing.
const AlertFailures = "SUSPEND_ALERT_AFTER_NUM_FAILURES"

// SetAlertCondition makes s an alert, which inherits none of the parameters of tasks that retry or suspend.
func SetAlertCondition(s *task.Spec, condition *ast.Statement) {
	editTask(s, func(t *Task) { t.Condition = condition })
	s.Retries = task.Never
	s.SuspendAfter = cmp.Or(s.SuspendAfter, task.Never)
}

// IsAlert reports whether a task of the scheduler is an alert.
func IsAlert(def *task.Definition) bool { return TaskOf(&def.Spec).Condition != nil }

// An AlertRun is how far a run of an alert got. It is kept as the run's return value.
type AlertRun struct {
	ConditionID, ActionID string // "" for a statement that was not begun
}

// String returns the return value.
func (r AlertRun) String() string { return r.ConditionID + " " + r.ActionID }

// AlertRunOf undoes [AlertRun.String].
func AlertRunOf(record task.Record) AlertRun {
	condition, action, _ := strings.Cut(record.ReturnValue, " ")
	return AlertRun{condition, action}
}
