package exec

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// conditionCalls are what a task's WHEN may use, and whether each depends on the run.
var conditionCalls = map[string]bool{
	"SYSTEM$STREAM_HAS_DATA": false, "SYSTEM$GET_PREDECESSOR_RETURN_VALUE": true, "SYSTEM$GET_TASK_GRAPH_CONFIG": true,
	"SYSTEM$PREDECESSORS_STATE": true, "SYSTEM$TASK_COMPLETION_STATE": true,
	"AND": false, "OR": false, "NOT": false, "=": false, "<>": false, "<": false, "<=": false, ">": false, ">=": false,
	"IN": false, "BETWEEN": false, "IS NULL": false, "IS DISTINCT FROM": false, "LIKE": false, "ILIKE": false, "NEGATE": false,
	"TO_BOOLEAN": false, "TO_NUMBER": false, "TO_VARCHAR": false, "TO_CHAR": false,
}

// setCondition makes when, which may be nil, the condition of a task.
func setCondition(spec *task.Spec, when *ast.Source) (err error) {
	t, perRun := sqlOf(spec), false
	t.when = when
	private.Of(spec).Extra, spec.When, spec.WhenRun, spec.Branching = t, nil, nil, 0
	if when == nil {
		return nil
	}
	ast.Walk(when.Expr, func(e ast.Expr) bool {
		ok := false
		switch e := e.(type) {
		case *ast.Literal, *ast.Cast:
			ok = true
		case *ast.Call:
			var usesRun bool
			usesRun, ok = conditionCalls[e.Name]
			if perRun = perRun || usesRun; e.Name == "SYSTEM$PREDECESSORS_STATE" {
				spec.Branching = task.ByPredecessorsState
			} else if e.Name == "SYSTEM$TASK_COMPLETION_STATE" {
				spec.Branching = max(spec.Branching, task.ByCompletionState)
			}
		}
		if !ok && err == nil {
			err = plan.At(e, fault.InvalidTaskCondition.Errorf("Invalid expression for task condition expression. It may use SYSTEM$STREAM_HAS_DATA, "+
				"SYSTEM$GET_PREDECESSOR_RETURN_VALUE, comparisons, casts, AND, OR and NOT."))
		}
		return ok
	})
	spec.WhenRun = func(r *task.Run, tx *storage.Tx) (bool, error) { return EngineOf(r).holds(r, tx, when, perRun) }
	return err
}

// checkTrigger fails if a task with no schedule waits for a stream on an external table, which cannot start one.
func checkTrigger(tx *storage.Tx, def *task.Definition) (err error) {
	when := sqlOf(&def.Spec).when
	if when == nil || !def.IsRoot() || def.Schedule.String() != "" {
		return nil
	}
	ast.Walk(when.Expr, func(e ast.Expr) bool {
		if name, ok := askedStream(e); ok {
			o, _ := named(taskScope(tx, def), tx, catalog.Stream, name) // one that is missing fails the run
			if o != nil && o.Properties["INSERT_ONLY"] == "TRUE" {
				err = fault.Invalid("Task %s needs a SCHEDULE: a stream on an external table, as %s is, cannot trigger a task.", def.Name, o.Name)
			}
		}
		return true
	})
	return err
}

// askedStream returns the name in e, if e calls SYSTEM$STREAM_HAS_DATA on a literal.
func askedStream(e ast.Expr) (name string, ok bool) {
	if call, ok := e.(*ast.Call); ok && call.Name == "SYSTEM$STREAM_HAS_DATA" && len(call.Args) == 1 {
		if name, ok := call.Args[0].(*ast.Literal); ok {
			return name.Text, true
		}
	}
	return "", false
}

// A boundCondition is a condition that stays valid while nothing is committed.
type boundCondition struct {
	source  *ast.Source
	version storage.Version
	test    func(*storage.Tx) (bool, error)
}

func (e *Engine) holds(r *task.Run, tx *storage.Tx, when *ast.Source, perRun bool) (bool, error) {
	def := r.Definition()
	if known, ok := e.conditions.Load(def.Task); ok {
		if c := known.(*boundCondition); c.source == when && c.version == tx.Version() {
			return c.test(tx)
		}
	}
	s := &Session{engine: e, scope: taskScope(tx, def), run: r}
	test, err := s.bindCondition(tx, when.Expr)
	if err != nil {
		return false, plan.Within("", err)
	}
	if !perRun {
		e.conditions.Store(def.Task, &boundCondition{when, tx.Version(), test})
	}
	return test(tx)
}

func (s *Session) bindCondition(tx *storage.Tx, when ast.Expr) (func(*storage.Tx) (bool, error), error) {
	// The usual condition is checked on every idle tick, so it goes straight to its stream.
	if name, ok := askedStream(when); ok {
		o, err := streamNamed(s.scope, tx, name)
		if err != nil {
			return nil, err
		}
		return o.Stream().HasData, nil
	}
	b := s.binder(tx)
	e, err := b.Expr(when)
	if err == nil {
		e, err = function.Coerce(b.Env(), e, storage.Boolean)
	}
	return func(tx *storage.Tx) (bool, error) {
		v, err := rel.Evaluate(rel.NewExec(tx, b.Settings), e)
		return v.Bool(), err
	}, err
}
