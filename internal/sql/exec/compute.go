package exec

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/billing"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// This file tells the meter who is using which warehouse.

func sizeRate(size string) float64 { return float64(int(1) << slices.Index(warehouseSizes, size)) }

func isSnowpark(o *catalog.Object) bool {
	return o.Properties["WAREHOUSE_TYPE"] == "SNOWPARK-OPTIMIZED"
}

func sizeOf(o *catalog.Object) string {
	if size := o.Properties["WAREHOUSE_SIZE"]; size != "" {
		return size
	}
	if isSnowpark(o) {
		return "Medium"
	}
	return warehouseSizes[0]
}

// priceFactor compares a warehouse's hardware with the first generation's, if its price is known.
func priceFactor(o *catalog.Object) (factor float64, known bool) {
	switch hardware := o.Properties["RESOURCE_CONSTRAINT"]; {
	case isSnowpark(o):
		return 1.5, hardware == "" || hardware == "MEMORY_16X"
	case o.Properties["WAREHOUSE_TYPE"] == "ADAPTIVE":
		return 1, false
	case hardware == "STANDARD_GEN_1" || o.Properties["GENERATION"] == "1" || sizeRate(sizeOf(o)) > sizeRate("4X-Large"):
		return 1, true
	default:
		return 1.35, true
	}
}

func metered(o *catalog.Object) billing.Warehouse {
	// The options were checked when they were set.
	clusters, _ := strconv.Atoi(cmp.Or(o.Properties["MIN_CLUSTER_COUNT"], "1"))
	seconds, _ := strconv.ParseInt(cmp.Or(o.Properties["AUTO_SUSPEND"], "600"), 10, 32)
	factor, known := priceFactor(o)
	unpriced := ""
	if !known {
		unpriced = cmp.Or(o.Properties["RESOURCE_CONSTRAINT"], "ADAPTIVE")
	}
	return billing.Warehouse{
		ID: uint64(o.ID), Name: o.Name, Size: sizeOf(o), Unpriced: unpriced,
		Rate:        sizeRate(sizeOf(o)) * factor * float64(max(clusters, 1)),
		AutoSuspend: time.Duration(seconds) * time.Second, AutoResume: o.Properties["AUTO_RESUME"] != "FALSE",
	}
}

func warehouseNamed(tx *storage.Tx, name string) *catalog.Object {
	return catalog.Child(tx, catalog.Root(tx).ID, catalog.Warehouse, name)
}

// occupy starts work on the warehouse o. With none, the work is free.
func (e *Engine) occupy(o *catalog.Object, payer string) (billing.Job, error) {
	if o == nil {
		return billing.Job{}, nil
	}
	job, ok := e.meter.Begin(metered(o), payer)
	if !ok {
		return job, fault.NoWarehouse.Errorf("No active warehouse selected in the current session: %s is suspended, and its AUTO_RESUME is FALSE.", o.Name)
	}
	return job, nil
}

// compute keeps the session's warehouse busy until the statement ends.
func (st *statement) compute() (err error) {
	if st.query.ranOn != nil {
		return nil
	}
	st.query.ranOn = warehouseNamed(st.Tx, st.warehouse)
	payer := ""
	if st.run != nil {
		def := st.run.Definition()
		if payer = def.Name; sqlOf(&def.Spec).properties["WAREHOUSE"] == st.warehouse {
			return nil // the run holds it already
		}
	}
	st.job, err = st.engine.occupy(st.query.ranOn, payer)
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
	properties := sqlOf(&def.Spec).properties
	tx := e.Store.Begin(r.Context())
	duration, _ := taskDurations.Get(tx, def.Task)
	if def.Serverless {
		inherited, _ := catalog.Parameter(tx, catalog.Get(tx, private.Of(def).Schema), initialSize)
		defer e.meter.Serverless(def.Name, sizeRate(cmp.Or(properties[initialSize], inherited, taskParameters[initialSize].initial)), r.Now())
	}
	job, err := e.occupy(warehouseNamed(tx, properties["WAREHOUSE"]), def.Name)
	defer job.End()
	if tx.Rollback(); err == nil && duration > 0 {
		err = r.Wait(duration)
	}
	if err != nil {
		return err
	}
	return body(r)
}
