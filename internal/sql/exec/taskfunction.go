package exec

import (
	"fmt"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// This file has the SYSTEM$ functions of tasks.

// inTask declares a function of a task's run. get returns its text, which is NULL unless set.
func inTask(params, optional int, get func(r *task.Run, arg string) (text string, set bool, err error)) systemFunction {
	call := func(c systemCall) (value.Value, error) {
		if c.session.run == nil {
			return value.Value{}, errOutsideTask(c.name)
		}
		arg := ""
		if len(c.args) > 0 {
			arg = c.args[0].Text()
		}
		text, set, err := get(c.session.run, arg)
		if !set {
			return value.Value{}, err
		}
		return value.NewText(text), err
	}
	return systemFunction{params: texts(params), optional: optional, returns: storage.Text, effects: true, call: call}
}

func errOutsideTask(function string) error {
	return fault.OutsideTask.Errorf("%s must be called from within a task.", function)
}

func setReturnValue(r *task.Run, text string) (string, bool, error) {
	return text, true, r.SetReturnValue(text)
}

func currentTaskName(r *task.Run, _ string) (string, bool, error) {
	return r.Definition().Name, true, nil
}

func completionState(r *task.Run, name string) (string, bool, error) {
	state, err := r.CompletionState(name)
	if state == 0 {
		return "", false, err
	}
	return state.String(), true, err
}

func predecessorsState(c systemCall) (value.Value, error) {
	if c.session.run == nil {
		return value.Value{}, errOutsideTask(c.name)
	}
	holds, err := c.session.run.PredecessorsState(c.args[0].Text())
	return value.NewBool(holds), err
}

// onTask declares a function that acts on the task that it names, in a transaction of its own.
func onTask(act func(*task.Scheduler, *storage.Tx, task.Task) (string, error)) systemFunction {
	call := func(c systemCall) (_ value.Value, err error) {
		var message string
		do := func(tx *storage.Tx) error {
			o, err := c.object(tx, catalog.Task, "OPERATE")
			if err == nil {
				message, err = act(c.session.engine.Tasks, tx, o.Task())
			}
			return err
		}
		if c.session.open.borrowed {
			err = do(c.run.Tx)
		} else {
			err = c.session.engine.Store.Update(c.run.Tx.Context(), do)
		}
		return value.NewText(message), err
	}
	return systemFunction{params: texts(1), returns: storage.Text, effects: true, call: call}
}

func enableDependents(tasks *task.Scheduler, tx *storage.Tx, t task.Task) (string, error) {
	return "Statement executed successfully.", tasks.ResumeAll(tx, t)
}

func cancelRuns(tasks *task.Scheduler, _ *storage.Tx, t task.Task) (string, error) {
	return fmt.Sprintf("Marked %d task runs for cancellation.", tasks.Cancel(t)), nil
}
