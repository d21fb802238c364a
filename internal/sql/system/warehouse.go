package system

import (
	"cmp"
	"time"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/spec"
)

var showWarehouses = Listing[object]{
	Rows: objects(catalog.Warehouse),
	Columns: result.Table[object]{
		result.Text("name", object.name),
		result.Choice("state", "STARTED", "SUSPENDED", object.isStarted),
		result.Text("type", func(o object) string { return o.warehouse().Type }),
		result.Text("size", func(o object) string { return o.warehouse().Size }),
		result.Int("min_cluster_count", func(o object) int64 { return o.warehouse().MinClusters }),
		result.Int("max_cluster_count", func(o object) int64 { return o.warehouse().MaxClusters }),
		result.Fixed[object]("is_default", "N"),
		result.Choice("is_current", "Y", "N", object.isCurrent),
		result.Int("auto_suspend", func(o object) int { return int(o.warehouse().AutoSuspend / time.Second) }),
		result.Choice("auto_resume", "true", "false", func(o object) bool { return o.warehouse().AutoResume }),
		result.Time("created_on", object.created),
		result.Text("owner", object.owner),
		result.Text("comment", object.Comment),
	},
}

func (o object) warehouse() spec.Warehouse { return spec.WarehouseOf(o.Object) }
func (o object) isStarted() bool           { return o.request.Account.Meter.Started(uint64(o.ID)) }

var showResourceMonitors = Listing[object]{
	Rows: objects(catalog.ResourceMonitor),
	Columns: result.Table[object]{
		result.Text("name", object.name),
		result.TextOrNull("credit_quota", property("CREDIT_QUOTA")),
		result.Text("frequency", func(o object) string { return cmp.Or(o.Properties["FREQUENCY"], "MONTHLY") }),
		result.Time("created_on", object.created),
		result.Text("owner", object.owner),
		result.Text("comment", object.Comment),
	},
}
