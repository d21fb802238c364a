package exec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/store"
)

var warehouseSizes = []string{"X-Small", "Small", "Medium", "Large", "X-Large", "2X-Large", "3X-Large", "4X-Large", "5X-Large", "6X-Large"}

var sizeSpellings = strings.NewReplacer("-", "", "XXXL", "3XL", "XXL", "2XL", "X2L", "2XL", "X3L", "3XL", "X4L", "4XL", "X5L", "5XL", "X6L", "6XL")

func warehouseSize(text string) (string, error) {
	i := slices.IndexFunc(warehouseSizes, func(size string) bool {
		return sizeSpellings.Replace(strings.ToUpper(size)) == sizeSpellings.Replace(strings.ToUpper(text))
	})
	if i < 0 {
		return "", fault.Invalid("it must be one of %s", strings.Join(warehouseSizes, ", "))
	}
	return warehouseSizes[i], nil
}

// serverlessSize is warehouseSize up to the largest that a task can have.
func serverlessSize(text string) (string, error) {
	size, err := warehouseSize(text)
	if largest := "2X-Large"; sizeRate(cmp.Or(size, largest)) > sizeRate(largest) {
		return "", fault.Invalid("it must be at most %s", largest)
	}
	return size, err
}

// checkWarehouse fails if the properties of a warehouse contradict each other.
func checkWarehouse(o *catalog.Object) error {
	generation, hardware := o.Properties["GENERATION"], o.Properties["RESOURCE_CONSTRAINT"]
	switch {
	case intProperty(o, "MIN_CLUSTER_COUNT", 1) > intProperty(o, "MAX_CLUSTER_COUNT", 1):
		return fault.Compilation("MIN_CLUSTER_COUNT cannot be more than MAX_CLUSTER_COUNT, which is 1 by default")
	case isSnowpark(o) && generation != "" || hardware != "" && isSnowpark(o) != strings.HasPrefix(hardware, "MEMORY_"):
		return fault.Compilation("a standard warehouse has a GENERATION, and only a Snowpark-optimized one a RESOURCE_CONSTRAINT of memory")
	case generation != "" && hardware != "" && hardware != "STANDARD_GEN_"+generation:
		return fault.Compilation("GENERATION = '%s' contradicts RESOURCE_CONSTRAINT = %s", generation, hardware)
	case (generation == "2" || hardware == "STANDARD_GEN_2") && sizeRate(sizeOf(o)) > sizeRate("4X-Large"):
		return fault.Compilation("a warehouse of the second generation is at most 4X-Large")
	}
	return nil
}

// changedWarehouse lets go of the hardware that a change has superseded.
func changedWarehouse(st *statement, o, old *catalog.Object) error {
	same := func(name string) bool { return o.Properties[name] == old.Properties[name] }
	if isSnowpark(o) != isSnowpark(old) || !same("GENERATION") || !same("RESOURCE_CONSTRAINT") {
		o = catalog.Edit(st.Tx, o.ID, func(edited *catalog.Object) {
			maps.DeleteFunc(edited.Properties, func(name, _ string) bool {
				return (name == "GENERATION" || name == "RESOURCE_CONSTRAINT") && same(name)
			})
		})
	}
	return cmp.Or(checkWarehouse(o), remeter(st, o.ID))
}

func init() {
	kinds[catalog.Warehouse] = &objectKind{
		options: merged(commonOptions,
			recorded("RESOURCE_MONITOR WAIT_FOR_COMPLETION ENABLE_QUERY_ACCELERATION "+
				"QUERY_ACCELERATION_MAX_SCALE_FACTOR MAX_CONCURRENCY_LEVEL STATEMENT_QUEUED_TIMEOUT_IN_SECONDS"),
			options{
				"WAREHOUSE_SIZE": warehouseSize, "AUTO_RESUME": boolean, "INITIALLY_SUSPENDED": boolean,
				"WAREHOUSE_TYPE": oneOf("STANDARD", "SNOWPARK-OPTIMIZED", "ADAPTIVE"), "GENERATION": oneOf("1", "2"),
				"RESOURCE_CONSTRAINT": oneOf("STANDARD_GEN_1", "STANDARD_GEN_2", "MEMORY_1X", "MEMORY_1X_X86", "MEMORY_16X", "MEMORY_16X_X86", "MEMORY_64X", "MEMORY_64X_X86"),
				"SCALING_POLICY":      oneOf("STANDARD", "ECONOMY"),
				"MIN_CLUSTER_COUNT":   between(1, 300), "MAX_CLUSTER_COUNT": between(1, 300), "STATEMENT_TIMEOUT_IN_SECONDS": between(0, 604800),
				"AUTO_SUSPEND": func(text string) (string, error) { return natural(strings.Replace(text, "NULL", "0", 1)) },
			}),
		permanent: "INITIALLY_SUSPENDED", renames: true, reconcile: nothingMore, alter: alterWarehouse, changed: changedWarehouse, dropping: stopWarehouse,
		create: func(_ *statement, _ *ast.Create, o, _ *catalog.Object) error { return checkWarehouse(o) },
		created: func(st *statement, _ *ast.Create, o *catalog.Object) error {
			if st.enter(o); o.Properties["INITIALLY_SUSPENDED"] != "TRUE" {
				st.Tx.OnCommit(func() { st.engine.meter.Resume(metered(o)) })
			}
			return nil
		},
		header: "name state type size min_cluster_count:int max_cluster_count:int is_default is_current auto_suspend:int auto_resume created_on:time owner comment",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			p := o.Properties
			return []any{o.Name, either(st.engine.meter.Started(uint64(o.ID)), "STARTED", "SUSPENDED"), cmp.Or(p["WAREHOUSE_TYPE"], "STANDARD"), sizeOf(o),
				intProperty(o, "MIN_CLUSTER_COUNT", 1), intProperty(o, "MAX_CLUSTER_COUNT", 1), "N", either(st.isCurrent(o), "Y", "N"),
				intProperty(o, "AUTO_SUSPEND", 600), p["AUTO_RESUME"] != "FALSE", o.Created, o.Owner, o.Comment()}, nil
		},
	}
	// A monitor is only recorded: it suspends nothing.
	kinds[catalog.ResourceMonitor] = &objectKind{
		options: merged(recorded("COMMENT START_TIMESTAMP END_TIMESTAMP NOTIFY_USERS TRIGGERS"),
			options{"CREDIT_QUOTA": natural, "FREQUENCY": oneOf("MONTHLY", "DAILY", "WEEKLY", "YEARLY", "NEVER")}),
		header: "name credit_quota frequency created_on:time owner comment",
		row: func(_ *statement, o *catalog.Object) ([]any, error) {
			return []any{o.Name, orNull(o.Properties["CREDIT_QUOTA"]), cmp.Or(o.Properties["FREQUENCY"], "MONTHLY"), o.Created, o.Owner, o.Comment()}, nil
		},
	}
}

func alterWarehouse(st *statement, o *catalog.Object, a ast.Action) error {
	meter := st.engine.meter
	switch started := meter.Started(uint64(o.ID)); {
	case a.Verb == "SUSPEND" && !started:
		return fault.WarehouseNotRunning.Errorf("Invalid state. Warehouse '%s' cannot be suspended.", o.Name)
	case a.Verb == "SUSPEND":
		return stopWarehouse(st, o)
	case a.Verb == "RENAME TO":
		return cmp.Or(st.rename(o, a.Names[0]), remeter(st, o.ID))
	case a.Verb != "RESUME":
		return errUnknownAction
	case started && a.Options.Get("IF SUSPENDED") == nil:
		return fault.WarehouseNotSuspended.Errorf("Invalid state. Warehouse '%s' cannot be resumed since it is not suspended.", o.Name)
	}
	st.Tx.OnCommit(func() { meter.Resume(metered(o)) })
	return nil
}

func remeter(st *statement, id store.ID) error {
	settings := metered(catalog.Get(st.Tx, id))
	st.Tx.OnCommit(func() { st.engine.meter.Alter(settings) })
	return nil
}

func stopWarehouse(st *statement, o *catalog.Object) error {
	st.Tx.OnCommit(func() { st.engine.meter.Suspend(uint64(o.ID)) })
	return nil
}
