package exec

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/billing"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
)

// Bills returns by name what each warehouse, dropped or not, and each serverless task has cost so far.
func (e *Engine) Bills() (bills []billing.Bill, serverless map[string]billing.Usage, err error) {
	bills, serverless = e.meter.Bills()
	for _, bill := range bills {
		if bill.Unpriced != "" {
			return nil, nil, fault.Unsupported("the credits of warehouse %s: the price of %s is not modelled", bill.Name, bill.Unpriced)
		}
	}
	slices.SortStableFunc(bills, func(a, b billing.Bill) int { return cmp.Compare(a.Name, b.Name) })
	return bills, serverless, nil
}

// A meterFilter picks the hours that overlap a range, of one object or of all.
type meterFilter struct {
	from, to time.Time // zero for open
	name     []string
}

func (f meterFilter) each(name []string, hours billing.Hours, add func(start, end time.Time, credits float64)) {
	if len(f.name) > len(name) || !slices.Equal(f.name, name[len(name)-len(f.name):]) {
		return
	}
	for start, credits := range hours.All() {
		if end := start.Add(time.Hour); end.After(f.from) && (f.to.IsZero() || start.Before(f.to)) {
			add(start, end, math.Round(credits*1e9)/1e9)
		}
	}
}

// meterFilterOf reads the arguments of a metering function. An end that is a date takes in that whole day.
func meterFilterOf(b *plan.Binder, args arguments, nameParam string) (f meterFilter, err error) {
	if err = b.Scope.Require(b.Tx, catalog.Root(b.Tx), "MONITOR USAGE"); err != nil {
		return f, err
	}
	if f.from, err = args.time(b, "DATE_RANGE_START"); err != nil {
		return f, err
	}
	if f.to, err = args.time(b, "DATE_RANGE_END"); err != nil {
		return f, err
	}
	if end := args["DATE_RANGE_END"]; !f.to.IsZero() && (end.Kind() == value.Date || len(args.text("DATE_RANGE_END")) == len(time.DateOnly)) {
		f.to = f.to.In(b.Settings.Zone()).AddDate(0, 0, 1)
	}
	if name := args.text(nameParam); name != "" {
		f.name, err = parse.Name(name)
	}
	return f, err
}

func warehouseMetering(s *Session, f meterFilter) (*Result, error) {
	list := newListing("START_TIME:time END_TIME:time WAREHOUSE_ID:int WAREHOUSE_NAME CREDITS_USED:credits CREDITS_USED_COMPUTE:credits CREDITS_USED_CLOUD_SERVICES:credits")
	bills, _, err := s.engine.Bills()
	for _, bill := range bills {
		f.each([]string{bill.Name}, bill.Hours, func(start, end time.Time, credits float64) {
			list.add(start, end, int64(bill.ID), bill.Name, credits, credits, 0)
		})
	}
	return list, err
}

func serverlessMetering(s *Session, f meterFilter) *Result {
	list := newListing("START_TIME:time END_TIME:time CREDITS_USED:credits TASK_NAME SCHEMA_NAME DATABASE_NAME")
	_, tasks := s.engine.meter.Bills()
	for _, full := range slices.Sorted(maps.Keys(tasks)) {
		name, err := parse.Name(full)
		if err != nil || len(name) != 3 { // a task that was made on the scheduler, in no schema
			name = []string{"", "", full}
		}
		f.each(name, tasks[full].Hours, func(start, end time.Time, credits float64) {
			list.add(start, end, credits, name[2], orNull(name[1]), orNull(name[0]))
		})
	}
	return list
}

func init() {
	accountUsage["WAREHOUSE_METERING_HISTORY"] = func(s *Session, _ *plan.Binder) (*Result, error) { return warehouseMetering(s, meterFilter{}) }
	accountUsage["SERVERLESS_TASK_HISTORY"] = func(s *Session, _ *plan.Binder) (*Result, error) { return serverlessMetering(s, meterFilter{}), nil }
	tableFunctions["WAREHOUSE_METERING_HISTORY"] = tableFunction{params: "DATE_RANGE_START DATE_RANGE_END WAREHOUSE_NAME", rows: func(s *Session, b *plan.Binder, args arguments) (*Result, error) {
		f, err := meterFilterOf(b, args, "WAREHOUSE_NAME")
		if err != nil || f.from.IsZero() {
			return nil, cmp.Or[error](err, fault.Compilation("WAREHOUSE_METERING_HISTORY needs DATE_RANGE_START"))
		}
		list, err := warehouseMetering(s, f)
		return list.only("START_TIME", "END_TIME", "WAREHOUSE_NAME", "CREDITS_USED", "CREDITS_USED_COMPUTE", "CREDITS_USED_CLOUD_SERVICES"), err
	}}
	tableFunctions["SERVERLESS_TASK_HISTORY"] = tableFunction{params: "DATE_RANGE_START DATE_RANGE_END TASK_NAME", rows: func(s *Session, b *plan.Binder, args arguments) (*Result, error) {
		f, err := meterFilterOf(b, args, "TASK_NAME")
		if f.from.IsZero() {
			f.from = cmp.Or(f.to, b.Tx.Now()).Add(-10 * time.Minute)
		}
		return serverlessMetering(s, f).only("START_TIME", "END_TIME", "TASK_NAME", "CREDITS_USED"), err
	}}
}
