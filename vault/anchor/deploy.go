package anchor

import (
	"cmp"
	"context"
	"slices"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// Deploy creates m's layers in the current database of an account, with the steps
// written in Go, and starts its tasks. If anything fails, nothing has changed.
//
// If a mapping is there, Deploy changes it into m and replaces its tasks. The next
// launch fills new models and fields in from the archive; tables that m leaves out
// keep their rows. A stored attribute cannot change its field, type or history.
func Deploy(ctx context.Context, account *firn.Account, m Mapping) error {
	l, err := compile(m, nil)
	if err != nil {
		return err
	}
	return account.Define(ctx, func(d *firn.DDL) error {
		if root, err := d.Task(steps[0].task().String()); err == nil && account.Scheduler().Status(root).Running > 0 {
			return fault.Invalid("cannot deploy while a launch is running; let it end first")
		}
		statements := l.objectsSQL()
		if l.warehouse != "" { // a task in Go takes the session's
			statements = slices.Insert(statements, 0, "USE WAREHOUSE "+ident.Quote(l.warehouse))
		}
		for _, statement := range statements {
			if err := d.Exec(statement); err != nil {
				return err
			}
		}
		spec := task.Spec{Schedule: l.schedule, WhenRun: hasWork}
		for _, s := range steps {
			spec.Serverless, spec.Run = l.warehouse == "", func(r *task.Run) (err error) {
				for pass := 0; pass < s.passes && err == nil; pass++ {
					err = transact(r, func(w *work) { s.native(l, w) })
				}
				return err
			}
			t, err := d.CreateTask(s.task().String(), spec)
			if err != nil {
				return err
			}
			spec = task.Spec{After: []task.Task{t}}
		}
		return d.Exec(enableSQL)
	})
}

func hasWork(r *task.Run, tx *storage.Tx) (bool, error) {
	w := newWork(r, tx)
	for _, s := range streams {
		if has, err := w.stream(s.stream).HasData(tx); has || err != nil {
			return has, cmp.Or(w.err, err)
		}
	}
	return false, nil
}
