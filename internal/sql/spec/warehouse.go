package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/billing"
	"github.com/firnlib/firn/internal/catalog"
)

// WarehouseSizes are the sizes of warehouse, from small to large.
var WarehouseSizes = []string{"X-Small", "Small", "Medium", "Large", "X-Large", "2X-Large", "3X-Large", "4X-Large", "5X-Large", "6X-Large"}

var sizeSpellings = strings.NewReplacer("-", "", "XXXL", "3XL", "XXL", "2XL", "X2L", "2XL", "X3L", "3XL", "X4L", "4XL", "X5L", "5XL", "X6L", "6XL")

// SizeIndex returns the place in [WarehouseSizes] of a size in any of its spellings, or -1.
func SizeIndex(text string) int {
	if i := slices.Index(WarehouseSizes, text); i >= 0 {
		return i
	}
	return slices.IndexFunc(WarehouseSizes, func(size string) bool {
		return sizeSpellings.Replace(strings.ToUpper(size)) == sizeSpellings.Replace(strings.ToUpper(text))
	})
}

// SizeRate returns the credits that an hour of a size costs, on the first generation's hardware.
func SizeRate(size string) float64 { return float64(int(1) << SizeIndex(size)) }

// A Warehouse is the options of a warehouse, with the defaults filled in.
type Warehouse struct {
	Type, Size               string
	Generation, Hardware     string // GENERATION and RESOURCE_CONSTRAINT, or ""
	MinClusters, MaxClusters int64
	AutoSuspend              time.Duration
	AutoResume               bool
}

// WarehouseOf reads the warehouse o.
func WarehouseOf(o *catalog.Object) Warehouse {
	w := Warehouse{
		Type:        cmp.Or(o.Properties["WAREHOUSE_TYPE"], "STANDARD"),
		Generation:  o.Properties["GENERATION"],
		Hardware:    o.Properties["RESOURCE_CONSTRAINT"],
		MinClusters: IntProperty(o, "MIN_CLUSTER_COUNT", 1),
		MaxClusters: IntProperty(o, "MAX_CLUSTER_COUNT", 1),
		AutoSuspend: time.Duration(IntProperty(o, "AUTO_SUSPEND", 600)) * time.Second,
		AutoResume:  o.Properties["AUTO_RESUME"] != "FALSE",
	}
	size := "X-Small"
	if w.IsSnowpark() {
		size = "Medium"
	}
	w.Size = cmp.Or(o.Properties["WAREHOUSE_SIZE"], size)
	return w
}

// IsSnowpark reports whether w is Snowpark-optimized.
func (w Warehouse) IsSnowpark() bool { return w.Type == "SNOWPARK-OPTIMIZED" }

// Check fails if the options of w contradict each other.
func (w Warehouse) Check() error {
	switch {
	case w.MinClusters > w.MaxClusters:
		return fault.Compilation("MIN_CLUSTER_COUNT cannot be more than MAX_CLUSTER_COUNT, which is 1 by default")
	case w.IsSnowpark() && w.Generation != "" || w.Hardware != "" && w.IsSnowpark() != strings.HasPrefix(w.Hardware, "MEMORY_"):
		return fault.Compilation("a standard warehouse has a GENERATION, and only a Snowpark-optimized one a RESOURCE_CONSTRAINT of memory")
	case w.Generation != "" && w.Hardware != "" && w.Hardware != "STANDARD_GEN_"+w.Generation:
		return fault.Compilation("GENERATION = '%s' contradicts RESOURCE_CONSTRAINT = %s", w.Generation, w.Hardware)
	case (w.Generation == "2" || w.Hardware == "STANDARD_GEN_2") && SizeRate(w.Size) > SizeRate("4X-Large"):
		return fault.Compilation("a warehouse of the second generation is at most 4X-Large")
	}
	return nil
}

// priceFactor compares w's hardware with the first generation's, if its price is known.
func (w Warehouse) priceFactor() (factor float64, known bool) {
	switch {
	case w.IsSnowpark():
		return 1.5, w.Hardware == "" || w.Hardware == "MEMORY_16X"
	case w.Type == "ADAPTIVE":
		return 1, false
	case w.Hardware == "STANDARD_GEN_1" || w.Generation == "1" || SizeRate(w.Size) > SizeRate("4X-Large"):
		return 1, true
	}
	return 1.35, true
}

// Metered returns the warehouse o as the meter knows it.
func Metered(o *catalog.Object) billing.Warehouse {
	w := WarehouseOf(o)
	factor, known := w.priceFactor()
	metered := billing.Warehouse{
		ID:          uint64(o.ID),
		Name:        o.Name,
		Size:        w.Size,
		Rate:        SizeRate(w.Size) * factor * float64(w.MinClusters),
		AutoSuspend: w.AutoSuspend,
		AutoResume:  w.AutoResume,
	}
	if !known {
		metered.Unpriced = cmp.Or(w.Hardware, "ADAPTIVE")
	}
	return metered
}
