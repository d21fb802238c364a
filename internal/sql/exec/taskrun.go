package exec

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// taskScope returns where, and as whom, a task runs. A run in flight outlives its task.
func taskScope(tx *storage.Tx, def *task.Definition) catalog.Scope {
	o := catalog.Get(tx, store.ID(def.Task))
	if o == nil {
		o = &catalog.Object{Kind: catalog.Task, Parent: private.Of(def).Schema, Owner: cmp.Or(sqlOf(&def.Spec).owner, catalog.AccountAdmin)}
	}
	if len(catalog.Path(tx, o)) < 3 {
		return catalog.Scope{Principal: catalog.Principal{Role: o.Owner}}
	}
	return catalog.OwnerScope(tx, o)
}

// TaskSession opens the session of a run: in the task's schema, as its owner, with its parameters.
func TaskSession(r *task.Run) *Session {
	e, def := EngineOf(r), r.Definition()
	tx := e.Store.Begin(r.Context())
	defer tx.Rollback()
	properties := sqlOf(&def.Spec).properties
	s := e.open(taskScope(tx, def), properties["WAREHOUSE"])
	s.run, s.params = r, properties
	return s
}

// runTask is the body of every task that is written in SQL.
func runTask(r *task.Run) (err error) {
	s := TaskSession(r)
	defer func() { err = cmp.Or(err, s.Close(r.Context())) }()
	if _, err = s.Execute(r.Context(), sqlOf(&r.Definition().Spec).body, plan.Frame{}); err == nil && s.tx != nil {
		return fault.UnfinishedTransaction.Errorf("The task ended with a transaction open, which was rolled back.%s",
			onlyIf(s.param("AUTOCOMMIT") == "FALSE", " The account has AUTOCOMMIT = FALSE: set it to TRUE for the task."))
	}
	return err
}

func inheritedParams(tx *storage.Tx, def *task.Definition) (p task.Params) {
	chain := []*catalog.Object{}
	for o := catalog.Get(tx, private.Of(def).Schema); o != nil; o = catalog.Get(tx, o.Parent) {
		chain = append(chain, o)
	}
	for _, o := range slices.Backward(chain) {
		for name, text := range o.Properties {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil && task.IsParam(name) {
				_ = p.Set(name, n) // checked when it was set
			}
		}
	}
	return p
}

func warehouseTimeout(tx *storage.Tx, def *task.Definition) time.Duration {
	warehouse := warehouseNamed(tx, sqlOf(&def.Spec).properties["WAREHOUSE"])
	if warehouse == nil {
		return 0
	}
	return time.Duration(intProperty(warehouse, "STATEMENT_TIMEOUT_IN_SECONDS", 0)) * time.Second
}

// authorizeTask checks what a task's owner needs before the task may start or run.
func authorizeTask(tx *storage.Tx, def *task.Definition) error {
	owner, account := taskScope(tx, def), catalog.Root(tx)
	lacks := func(privilege string) error {
		return fault.TaskNotPermitted.Errorf("Cannot execute task %s: %s privilege must be granted to owner role %s.", def.Name, privilege, owner.Role)
	}
	switch name := sqlOf(&def.Spec).properties["WAREHOUSE"]; {
	case !owner.Can(tx, account, "EXECUTE TASK"):
		return lacks("EXECUTE TASK")
	case def.Serverless && !owner.Can(tx, account, "EXECUTE MANAGED TASK"):
		return lacks("EXECUTE MANAGED TASK")
	case name != "":
		if warehouse := warehouseNamed(tx, name); warehouse == nil || !owner.Can(tx, warehouse, catalog.Usage) {
			return lacks("on its warehouse " + name + ", which must exist, the USAGE")
		}
	}
	return checkTrigger(tx, def)
}

// inTask declares a function of a task's run, whose text is NULL unless set.
func inTask(name string, params, optional int, call func(r *task.Run, arg string) (text string, set bool, err error)) {
	systemFunctions[name] = systemFunction{params: texts(params), optional: optional, result: storage.Text, effects: true,
		call: func(s *Session, _ *plan.Binder, _ *rel.Exec, args []value.Value) (value.Value, error) {
			if s.run == nil {
				return value.Value{}, errOutsideTask(name)
			}
			text, set, err := call(s.run, append(args, value.Value{})[0].Text())
			return cellOf(either(set, text, nil), storage.Text), err
		}}
}

func errOutsideTask(function string) error {
	return fault.OutsideTask.Errorf("%s must be called from within a task.", function)
}

func init() {
	inTask("SYSTEM$TASK_RUNTIME_INFO", 1, 0, (*task.Run).RuntimeInfo)
	inTask("SYSTEM$GET_PREDECESSOR_RETURN_VALUE", 1, 1, (*task.Run).PredecessorValue)
	inTask("SYSTEM$GET_TASK_GRAPH_CONFIG", 1, 1, (*task.Run).Config)
	inTask("SYSTEM$SET_RETURN_VALUE", 1, 0, func(r *task.Run, text string) (string, bool, error) { return text, true, r.SetReturnValue(text) })
	inTask("SYSTEM$CURRENT_USER_TASK_NAME", 0, 0, func(r *task.Run, _ string) (string, bool, error) { return r.Definition().Name, true, nil })
	inTask("SYSTEM$TASK_COMPLETION_STATE", 1, 0, func(r *task.Run, name string) (string, bool, error) {
		state, err := r.CompletionState(name)
		if state == 0 {
			return "", false, err
		}
		return state.String(), true, err
	})
	systemFunctions["SYSTEM$PREDECESSORS_STATE"] = systemFunction{params: texts(1), result: storage.Boolean, effects: true,
		call: func(s *Session, _ *plan.Binder, _ *rel.Exec, args []value.Value) (value.Value, error) {
			if s.run == nil {
				return value.Value{}, errOutsideTask("SYSTEM$PREDECESSORS_STATE")
			}
			holds, err := s.run.PredecessorsState(args[0].Text())
			return value.NewBool(holds), err
		}}
	operate("SYSTEM$TASK_DEPENDENTS_ENABLE", func(s *Session, tx *storage.Tx, o *catalog.Object) (string, error) {
		return "Statement executed successfully.", s.engine.Tasks.ResumeAll(tx, o.Task())
	})
	operate("SYSTEM$USER_TASK_CANCEL_ONGOING_EXECUTIONS", func(s *Session, _ *storage.Tx, o *catalog.Object) (string, error) {
		return "Marked " + strconv.Itoa(s.engine.Tasks.Cancel(o.Task())) + " task runs for cancellation.", nil
	})
}

// operate declares a function that acts on the task that it names, in a transaction of its own.
func operate(name string, act func(*Session, *storage.Tx, *catalog.Object) (string, error)) {
	systemFunctions[name] = systemFunction{params: texts(1), result: storage.Text, effects: true,
		call: func(s *Session, b *plan.Binder, x *rel.Exec, args []value.Value) (_ value.Value, err error) {
			var message string
			do := func(tx *storage.Tx) error {
				o, err := named(b.Scope, tx, catalog.Task, args[0].Text())
				if err == nil {
					err = b.Scope.Require(tx, o, "OPERATE")
				}
				if err == nil {
					message, err = act(s, tx, o)
				}
				return err
			}
			if s.borrowed {
				err = do(x.Tx)
			} else {
				err = s.engine.Store.Update(x.Tx.Context(), do)
			}
			return value.NewText(message), err
		}}
}
