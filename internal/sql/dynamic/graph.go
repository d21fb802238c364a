package dynamic

import (
	"slices"
	"time"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
)

// upstream returns those of inputs that are refreshed for the table that reads them.
func upstream(tx *storage.Tx, inputs []spec.Input) (tables []*catalog.Object) {
	for _, input := range inputs {
		o := catalog.Live(tx, input.ID)
		if o != nil && o.Kind == catalog.DynamicTable && !input.Boundary && !spec.DynamicTableOf(o).Unscheduled {
			tables = append(tables, o)
		}
	}
	return tables
}

// Ancestors returns the tables that a refresh of o refreshes first, each once.
func Ancestors(tx *storage.Tx, o *catalog.Object) (found []*catalog.Object) {
	queue := upstream(tx, Of(tx, o).Inputs)
	for len(queue) > 0 {
		next := queue[0]
		queue = queue[1:]
		if !slices.Contains(found, next) {
			found = append(found, next)
			queue = append(queue, upstream(tx, Of(tx, next).Inputs)...)
		}
	}
	return found
}

// All returns the live dynamic tables of the account, oldest first.
func All(tx *storage.Tx) (tables []*catalog.Object) {
	for id := range spec.Dynamics.All(tx) {
		if o := catalog.Live(tx, id); o != nil {
			tables = append(tables, o)
		}
	}
	return tables
}

// Connected returns o and the dynamic tables that are joined to it by reading or being read, directly or not.
func Connected(tx *storage.Tx, o *catalog.Object) []*catalog.Object {
	reads := func(a, b *catalog.Object) bool { return slices.Contains(Of(tx, a).Sources, b.ID) }
	all := All(tx)
	found := []*catalog.Object{o}
	for i := 0; i < len(found); i++ {
		for _, other := range all {
			if !slices.Contains(found, other) && (reads(found[i], other) || reads(other, found[i])) {
				found = append(found, other)
			}
		}
	}
	return found
}

// SchedulingOf returns whether o is suspended: itself, or because a table that it reads is.
func SchedulingOf(tx *storage.Tx, o *catalog.Object) spec.Scheduling {
	own := Of(tx, o).Scheduling
	if own.SuspendReason != "" {
		return own
	}
	for _, ancestor := range Ancestors(tx, o) {
		if above := Of(tx, ancestor).Scheduling; above.SuspendReason != "" {
			above.SuspendReason = "UPSTREAM_" + above.SuspendReason
			return above
		}
	}
	return own
}

// IsScheduled reports whether o is refreshed by its own target lag.
func IsScheduled(tx *storage.Tx, o *catalog.Object) bool {
	return periodOf(o) > 0 && SchedulingOf(tx, o).SuspendReason == ""
}

// DataTimestamp returns the time as of which o is up to date. It counts the
// scheduled refreshes that were left out because they had nothing to do.
func DataTimestamp(tx *storage.Tx, o *catalog.Object) time.Time {
	d := Of(tx, o)
	latest := d.Refreshed
	if latest.IsZero() || len(d.History) > 0 && d.History[len(d.History)-1].Err != nil {
		return latest
	}
	for _, driver := range All(tx) {
		drives := driver.ID == o.ID || slices.ContainsFunc(Ancestors(tx, driver), func(above *catalog.Object) bool { return above.ID == o.ID })
		if !drives || !IsScheduled(tx, driver) {
			continue
		}
		descriptions := Of(tx, driver).Descriptions
		beat := tx.Now().Truncate(periodOf(driver))
		if beat.After(latest) && beat.After(descriptions[len(descriptions)-1].From) {
			latest = beat
		}
	}
	return latest
}
