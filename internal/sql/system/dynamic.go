package system

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
)

var showDynamicTables = Listing[object]{
	Rows: objects(catalog.DynamicTable),
	Columns: result.Table[object]{
		result.Time("created_on", object.created),
		result.Text("name", object.name),
		result.Text("database_name", object.database),
		result.Text("schema_name", object.schema),
		result.Text("cluster_by", property("CLUSTER BY")),
		result.Int("rows", object.rowCount).If(object.hasRows),
		result.Text("owner", object.owner),
		result.Text("target_lag", func(o object) string { return spec.DynamicTableOf(o.Object).Lag }),
		result.Choice("refresh_mode", "FULL", "INCREMENTAL", func(o object) bool { return spec.DynamicTableOf(o.Object).FullRefresh }),
		result.Text("warehouse", func(o object) string { return spec.DynamicTableOf(o.Object).Warehouse }),
		result.Text("comment", object.Comment),
		result.Text("text", func(o object) string { return o.dynamic().Text }),
		result.Choice("scheduling_state", "SUSPENDED", "ACTIVE", func(o object) bool { return o.dynamic().Suspended }),
		result.Time("data_timestamp", func(o object) time.Time { return o.dynamic().Refreshed }),
	},
}

func (o object) dynamic() *spec.Dynamic {
	d, _ := spec.Dynamics.Get(o.tx(), o.ID)
	return d
}

// A refresh is a row about one refresh of a dynamic table.
type refresh struct {
	object
	spec.Refresh
}

func (r refresh) at() time.Time { return r.At }
func (r refresh) failed() bool  { return r.Err != nil }

func (r refresh) state() string {
	switch {
	case r.Err == nil:
		return "SUCCEEDED"
	case errors.Is(r.Err, spec.ErrUpstream):
		return "UPSTREAM_FAILED"
	}
	return "FAILED"
}

func (r refresh) statistics() map[string]int {
	return map[string]int{"numInsertedRows": r.Inserted, "numDeletedRows": r.Deleted}
}

var refreshHistory = tableFunction{
	params: []string{"NAME", "NAME_PREFIX", "ERROR_ONLY"},
	source: Listing[refresh]{
		Rows: refreshes,
		Columns: result.Table[refresh]{
			result.Text("NAME", refresh.name),
			result.Text("SCHEMA_NAME", refresh.schema),
			result.Text("DATABASE_NAME", refresh.database),
			result.Text("QUALIFIED_NAME", refresh.fullName),
			result.Text("STATE", refresh.state),
			result.Text("STATE_MESSAGE", func(r refresh) string { return r.Err.Error() }).If(refresh.failed),
			result.Time("DATA_TIMESTAMP", refresh.at),
			result.Time("REFRESH_START_TIME", refresh.at),
			result.Time("REFRESH_END_TIME", refresh.at),
			result.Converted("STATISTICS", storage.Variant, refresh.statistics),
			result.TextOrNull("REFRESH_ACTION", func(r refresh) string { return r.Action }),
			result.Text("REFRESH_TRIGGER", func(r refresh) string { return r.Trigger }),
		},
	},
}

func refreshes(r *Request) (rows []refresh, err error) {
	b := r.Binder
	errorOnly := r.args.bool("ERROR_ONLY", false)
	prefix := strings.ToUpper(r.args.text("NAME_PREFIX"))
	var only *catalog.Object
	if r.args.text("NAME") != "" {
		only, err = r.named(catalog.DynamicTable, "NAME")
	}
	if err := cmp.Or(r.args.err, err); err != nil {
		return nil, err
	}
	for id, d := range spec.Dynamics.All(b.Tx) {
		o := catalog.Live(b.Tx, id)
		if o == nil || only != nil && only.ID != id {
			continue
		}
		if !b.Scope.Sees(b.Tx, o) || !strings.HasPrefix(catalog.FullName(b.Tx, o), prefix) {
			continue
		}
		for _, past := range slices.Backward(d.History) {
			if past.Err != nil || !errorOnly {
				rows = append(rows, refresh{object{o, r}, past})
			}
		}
	}
	return rows, nil
}

// Refreshed returns the answer of ALTER DYNAMIC TABLE ... REFRESH.
func Refreshed(name string, r spec.Refresh) *result.Result {
	statistics, count := "No new data", 0
	if r.Action != spec.NoData {
		statistics = fmt.Sprintf(`{"insertedRows":%d,"copiedRows":0,"deletedRows":%d}`, r.Inserted, r.Deleted)
		count = 1
	}
	return result.Table[spec.Refresh]{
		result.Fixed[spec.Refresh]("dt_name", name),
		result.Fixed[spec.Refresh]("statistics", statistics),
		result.Int("refreshed_dt_count", func(spec.Refresh) int { return count }),
		result.Time("data_timestamp", func(r spec.Refresh) time.Time { return r.At }),
	}.Of(r)
}
