// Package bench measures a pipeline under a seeded, synthetic feed of changes.
//
// [Run] lands one batch after another in an account's source tables, and after
// each lets the clock advance so that the tasks load it. The [Report] is in real
// time: it says how fast firn runs the pipeline, not how fast Snowflake would.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// A Workload is a feed and where it lands.
type Workload struct {
	Name string
	Feed
	// Targets each get the whole feed.
	Targets []Target
	// Interval is the virtual time between batches: a minute by default.
	Interval time.Duration
}

// Run drives a fork of account, which itself stays as it is. It stops at the first task that fails.
func Run(ctx context.Context, account *firn.Account, w Workload) (*Report, error) {
	account = account.Fork()
	defer account.Close()
	generators, err := w.generators(ctx, account)
	if err != nil {
		return nil, err
	}
	report := &Report{Name: cmp.Or(w.Name, "Pipeline")}
	var failure error
	scheduler := private.Of(account.Scheduler())
	scheduler.Ended = func(r task.Record) { // unlike Wrap, it sees a run that fails before its body
		if r.Err != nil && failure == nil {
			failure = fmt.Errorf("task %s failed: %w", r.Definition.Name, r.Err)
		}
	}
	scheduler.Wrap(func(r *task.Run, body func(*task.Run) error) error {
		start := time.Now()
		err := body(r)
		report.addRun(r.Definition().Name, time.Since(start))
		return err
	})
	before := memory()
	var latencies []time.Duration
	for left, size := w.Rows, cmp.Or(w.Batch, 1000); left > 0; left -= size {
		batches := make([]batch, len(generators))
		for i, g := range generators {
			if batches[i], err = g.next(min(left, size)); err != nil {
				return nil, fault.In(err, w.Targets[i].Table, "", 0)
			}
		}
		start := time.Now()
		err := account.Update(ctx, func(tx *storage.Tx) (err error) {
			for i := 0; i < len(generators) && err == nil; i++ {
				err = generators[i].land(tx, batches[i])
			}
			return err
		})
		if err == nil {
			err = account.Advance(ctx, cmp.Or(w.Interval, time.Minute))
		}
		latencies = append(latencies, time.Since(start))
		if err = cmp.Or(err, failure); err != nil {
			return nil, err
		}
	}
	report.finish(w.Rows*len(generators), latencies, before, memory())
	return report, nil
}

func (w Workload) generators(ctx context.Context, account *firn.Account) (generators []*generator, err error) {
	if len(w.Targets) == 0 {
		return nil, fault.Invalid("a workload needs a target")
	}
	err = account.Define(ctx, func(d *firn.DDL) error {
		for _, target := range w.Targets {
			table, err := d.Table(target.Table)
			if err != nil {
				return err
			}
			g, err := newGenerator(d.Tx(), table, target, w.Feed)
			if err != nil {
				return err
			}
			generators = append(generators, g)
		}
		return w.check()
	})
	return generators, err
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}
