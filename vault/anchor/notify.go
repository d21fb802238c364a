package anchor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// A Discovery is a model, or a field of one, that no event had before.
type Discovery struct {
	Model  string
	Field  string // "" for the model itself
	Launch int64
}

// Notify has fn hear once of each discovery, past ones included, within a minute: a
// model first, and then its fields. If fn fails, it hears of that discovery again.
//
// It creates the serverless task META.TSK_NOTIFY, in place of any earlier one, after
// [Deploy] or the script of [Mapping.SQL]. Loading does not wait for it.
func Notify(ctx context.Context, account *firn.Account, fn func(Discovery) error) error {
	const name, notified = "META.TSK_NOTIFY", 3
	if fn == nil {
		return fault.Invalid("Notify needs a function to call")
	}
	pending := storage.Equal("NOTIFIED", false)
	find := func(r *task.Run, tx *storage.Tx) ([]storage.Row, error) {
		w := newWork(r, tx)
		if t := w.read(discoveries); w.err == nil {
			return (*storage.Snapshot)(t.Snapshot).Find(pending)
		}
		return nil, w.err
	}
	spec := task.Spec{Schedule: task.Every(time.Minute), Serverless: true, Params: task.Params{SuspendAfter: task.Never}}
	spec.WhenRun = func(r *task.Run, tx *storage.Tx) (bool, error) {
		rows, err := find(r, tx)
		return len(rows) > 0, err
	}
	spec.Run = func(r *task.Run) error {
		var rows []storage.Row
		err := r.View(func(tx *storage.Tx) (err error) { rows, err = find(r, tx); return err })
		if err != nil {
			return err
		}
		found := make([]Discovery, len(rows))
		for i, row := range rows {
			found[i].Model, found[i].Launch = row[0].(string), row[2].(int64)
			found[i].Field, _ = row[1].(string)
		}
		slices.SortFunc(found, func(a, b Discovery) int {
			return cmp.Or(cmp.Compare(a.Launch, b.Launch), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Field, b.Field))
		})
		for _, d := range found {
			this := storage.Equal("MODEL", d.Model).And("FIELD", d.Field)
			if d.Field == "" {
				this = storage.Equal("MODEL", d.Model).And("FIELD", nil)
			}
			// The mark is written first, so that only the commit can fail once fn has heard.
			if err := r.Update(func(tx *storage.Tx) error {
				if _, err := tx.Update(newWork(r, tx).table(discoveries), this, func(row storage.Row) { row[notified] = true }); err != nil {
					return err
				}
				return fn(d)
			}); err != nil {
				return err
			}
		}
		return nil
	}
	return account.Define(ctx, func(d *firn.DDL) error {
		if _, err := d.Table(discoveries.String()); err != nil {
			return err
		}
		if err := d.Exec("DROP TASK IF EXISTS " + name); err != nil {
			return err
		}
		t, err := d.CreateTask(name, spec)
		if err != nil {
			return err
		}
		return d.ResumeAll(t)
	})
}
