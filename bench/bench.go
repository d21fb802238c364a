// Package bench measures a pipeline under a feed of changes, synthetic or from a file.
//
// [Run] lands one batch after another in an account's source tables, and after
// each lets the clock advance so that the tasks load it. The [Report] is in real
// time: it says how fast firn runs the pipeline, not how fast Snowflake would.
package bench

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/storage"
)

// A Workload is a feed and where it lands.
type Workload struct {
	Name string
	Feed
	// Targets each get the whole feed.
	Targets []Target
	// Interval is the virtual time between batches: a minute by default.
	Interval time.Duration
	// Progress, if set, is called after each batch, outside the measured time.
	Progress func(landed, total int)
}

// A source makes the changes of one target.
type source interface {
	// size returns how many changes it makes in all.
	size() int
	// next makes n more changes, and returns the function that lands them.
	next(n int) (land func(*storage.Tx) error, err error)
}

// Run drives a fork of account, which itself stays as it is. It stops at the first task that fails.
//
// After the last batch it moves the clock on until the pipeline has taken up all that was landed,
// and counts that work too. If that cannot happen, its error says what waits, and why.
func Run(ctx context.Context, account *firn.Account, w Workload) (*Report, error) {
	account = account.Fork()
	defer account.Close()
	tables, sources, err := w.sources(ctx, account)
	if err != nil {
		return nil, err
	}
	report := &Report{Name: cmp.Or(w.Name, "Pipeline")}
	m := attachMeter(account, tables, report)
	total, longest := 0, 0
	for _, s := range sources {
		total += s.size()
		longest = max(longest, s.size())
	}

	before := memory()
	var latencies []time.Duration
	size := cmp.Or(w.Batch, 1000)
	landed := 0
	for from := 0; from < longest; from += size {
		var batch []func(*storage.Tx) error
		for i, s := range sources {
			n := min(size, s.size()-from)
			if n <= 0 {
				continue
			}
			land, err := s.next(n)
			if err != nil {
				return nil, fault.In(err, w.Targets[i].Table, "", 0)
			}
			batch = append(batch, land)
			landed += n
		}
		start := time.Now()
		if err := m.land(ctx, batch); err != nil {
			return nil, err
		}
		if err := m.advance(ctx, cmp.Or(w.Interval, time.Minute)); err != nil {
			return nil, err
		}
		latencies = append(latencies, time.Since(start))
		if w.Progress != nil {
			w.Progress(landed, total)
		}
	}
	draining, err := m.drain(ctx)
	if err != nil {
		return nil, err
	}
	latencies[len(latencies)-1] += draining
	report.finish(total, latencies, before, memory())
	m.count()
	return report, nil
}

// sources returns the table and the source of each target.
func (w Workload) sources(ctx context.Context, account *firn.Account) (tables []storage.Table, sources []source, err error) {
	if err := w.check(); err != nil {
		return nil, nil, err
	}
	err = account.Define(ctx, func(d *firn.DDL) error {
		for _, target := range w.Targets {
			table, err := d.Table(target.Table)
			if err != nil {
				return err
			}
			var s source
			if target.File != "" {
				s, err = newReplay(d.Tx(), table, target, w.Rows)
			} else {
				s, err = newGenerator(d.Tx(), table, target, w.Feed)
			}
			if err != nil {
				return err
			}
			tables = append(tables, table)
			sources = append(sources, s)
		}
		return nil
	})
	return tables, sources, err
}

func (w Workload) check() error {
	isSynthetic := func(t Target) bool { return t.File == "" }
	switch {
	case len(w.Targets) == 0:
		return fault.Invalid("a workload needs a target")
	case w.Interval < 0:
		return fault.Invalid("the Interval of a workload cannot be negative, as %v is", w.Interval)
	case slices.ContainsFunc(w.Targets, isSynthetic):
		return w.Feed.check()
	case w.Rows < 0 || w.Batch < 0 || w.Updates != 0 || w.Deletes != 0 || w.States > 1 || w.Skew != 0:
		return fault.Invalid("files are replayed as they are, so their feed takes only Rows and Batch, of 0 or more, unlike %+v", w.Feed)
	}
	return nil
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}
