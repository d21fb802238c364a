package exec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/sql/ast"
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

func init() {
	kinds[catalog.Warehouse] = &objectKind{
		options: merged(commonOptions,
			recorded("WAREHOUSE_TYPE SCALING_POLICY RESOURCE_MONITOR RESOURCE_CONSTRAINT GENERATION WAIT_FOR_COMPLETION ENABLE_QUERY_ACCELERATION "+
				"QUERY_ACCELERATION_MAX_SCALE_FACTOR MAX_CONCURRENCY_LEVEL STATEMENT_QUEUED_TIMEOUT_IN_SECONDS"),
			options{
				"WAREHOUSE_SIZE": warehouseSize, "AUTO_RESUME": boolean, "INITIALLY_SUSPENDED": boolean,
				"MIN_CLUSTER_COUNT": natural, "MAX_CLUSTER_COUNT": natural, "STATEMENT_TIMEOUT_IN_SECONDS": between(0, 604800),
				"AUTO_SUSPEND": func(text string) (string, error) { return natural(strings.Replace(text, "NULL", "0", 1)) },
			}),
		renames: true, reconcile: nothingMore, alter: alterWarehouse,
		created: func(st *statement, _ *ast.Create, o *catalog.Object) error {
			st.enter(o)
			return nil
		},
		header: "name state type size min_cluster_count:int max_cluster_count:int is_default is_current auto_suspend:int auto_resume created_on:time owner comment",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			p := o.Properties
			return []any{o.Name, either(p["INITIALLY_SUSPENDED"] == "TRUE", "SUSPENDED", "STARTED"), cmp.Or(p["WAREHOUSE_TYPE"], "STANDARD"), cmp.Or(p["WAREHOUSE_SIZE"], warehouseSizes[0]),
				intProperty(o, "MIN_CLUSTER_COUNT", 1), intProperty(o, "MAX_CLUSTER_COUNT", 1), "N", either(st.isCurrent(o), "Y", "N"),
				intProperty(o, "AUTO_SUSPEND", 600), p["AUTO_RESUME"] != "FALSE", o.Created, o.Owner, o.Comment()}, nil
		},
	}
}

func alterWarehouse(st *statement, o *catalog.Object, a ast.Action) error {
	if a.Verb != "SUSPEND" && a.Verb != "RESUME" {
		return errUnknownAction
	}
	catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) {
		o.Set("INITIALLY_SUSPENDED", either(a.Verb == "SUSPEND", "TRUE", "FALSE").(string))
	})
	return nil
}
