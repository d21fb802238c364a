package task_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
)

func (w world) tableWithStream() (table storage.Table, changes stream.Stream) {
	w.do(func(tx *storage.Tx) (err error) {
		if table, err = tx.CreateTable("ORDERS", storage.Col("id", storage.Number(8, 0))); err == nil {
			changes, err = stream.Create(tx, "CHANGES", stream.From(table), stream.Options{})
		}
		return err
	})
	return table, changes
}

func TestFailedBodyLeavesItsStreamFull(t *testing.T) {
	w := newWorld(t)
	table, changes := w.tableWithStream()
	var batches []int
	w.resume(w.create("LOAD", task.Spec{When: changes.HasData, Run: task.InTx(func(tx *storage.Tx) error {
		batch, err := changes.Consume(tx)
		if err != nil {
			return err
		}
		if batches = append(batches, batch.Len()); len(batches) == 1 {
			return errBody
		}
		return nil
	})}))
	// The stream outlives its retention only because the idle task checks it.
	w.advance(60 * 24 * time.Hour)
	w.do(func(tx *storage.Tx) error { return tx.Insert(table, storage.Row{1}, storage.Row{2}) })
	w.advance(time.Hour)
	assert.Equal(t, []int{2, 2}, batches)
	w.expect("LOAD FAILED 1440h0m0s", "LOAD SUCCEEDED 1440h0m30s")
}

func BenchmarkIdleYear(b *testing.B) {
	for name, schedule := range map[string]task.Schedule{"interval": minutely, "cron": task.Cron("* * * * *", "Europe/Oslo")} {
		b.Run(name, func(b *testing.B) {
			var w world
			for b.Loop() {
				w = newWorld(quietCleanup{b})
				_, changes := w.tableWithStream()
				w.resume(w.create("LOAD", task.Spec{Schedule: schedule, When: changes.HasData}))
				w.advance(365 * 24 * time.Hour)
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.HeapAlloc)/1e6, "live-MB")
			assert.Equal(b, task.Skipped, w.records()[0].State)
		})
	}
}

// quietCleanup lets each round's world be collected.
type quietCleanup struct{ testing.TB }

func (quietCleanup) Cleanup(func()) {}
