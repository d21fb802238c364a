package exec

import (
	"cmp"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/billing"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/option"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// This file tells the meter who is using which warehouse.

func warehouseNamed(tx *storage.Tx, name string) *catalog.Object {
	return catalog.Child(tx, catalog.Root(tx).ID, catalog.Warehouse, name)
}

// occupy starts work on the warehouse o. With none, the work is free.
func (e *Engine) occupy(o *catalog.Object, payer string) (billing.Job, error) {
	if o == nil {
		return billing.Job{}, nil
	}
	job, ok := e.Meter.Begin(spec.Metered(o), payer)
	if !ok {
		return job, fault.NoWarehouse.Errorf("No active warehouse selected in the current session: %s is suspended, and its AUTO_RESUME is FALSE.", o.Name)
	}
	return job, nil
}

// compute keeps the session's warehouse busy until the statement ends.
func (st *statement) compute() (err error) {
	if st.query.RanOn != nil {
		return nil
	}
	st.query.RanOn = warehouseNamed(st.tx, st.session.warehouse)
	payer := ""
	if st.session.run != nil {
		def := st.session.run.Definition()
		payer = def.Name
		if spec.TaskOf(&def.Spec).Warehouse == st.session.warehouse {
			return nil // the run holds it already
		}
	}
	st.job, err = st.engine.occupy(st.query.RanOn, payer)
	return err
}

var taskDurations = store.NewSlot[task.Task, time.Duration]("exec.taskDurations")

// SetTaskDuration has each run of t hold its compute for d before its body starts.
func SetTaskDuration(tx *storage.Tx, t task.Task, d time.Duration) error {
	def, err := t.Definition(tx)
	switch {
	case err != nil:
		return err
	case d < 0:
		return fault.Invalid("the duration of task %s cannot be negative, as %s is", def.Name, d)
	}
	taskDurations.Set(tx, t, d)
	return nil
}

// meterRun runs the body of a task on its warehouse, or on serverless compute.
func (e *Engine) meterRun(r *task.Run, body func(*task.Run) error) (err error) {
	def := r.Definition()
	record := spec.TaskOf(&def.Spec)
	tx := e.Store.Begin(r.Context())
	duration, _ := taskDurations.Get(tx, def.Task)
	if def.Serverless {
		inherited, _ := catalog.Parameter(tx, catalog.Get(tx, private.Of(def).Schema), spec.InitialSize)
		defer e.Meter.Serverless(def.Name, spec.SizeRate(cmp.Or(record.Options[spec.InitialSize], inherited, option.TaskParameters[spec.InitialSize].Default)), r.Now())
	}
	job, err := e.occupy(warehouseNamed(tx, record.Warehouse), def.Name)
	defer job.End()
	tx.Rollback()
	if err == nil && duration > 0 {
		err = r.Wait(duration)
	}
	if err != nil {
		return err
	}
	return body(r)
}
