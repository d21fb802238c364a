package task_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

func Example() {
	ctx, store := context.Background(), storage.New(storage.WithTick(0))
	defer store.Close()
	scheduler := task.New(store)

	var report task.Task
	err := store.Update(ctx, func(tx *storage.Tx) error {
		load, err := task.Create(tx, "LOAD", task.Spec{
			Schedule: task.Cron("0 * * * *", "UTC"),
			Run: func(r *task.Run) error {
				if r.Now().Hour() == 2 {
					return fmt.Errorf("the source is down")
				}
				return r.Wait(5 * time.Minute)
			},
		})
		if err != nil {
			return err
		}
		report, err = task.Create(tx, "REPORT", task.Spec{After: []task.Task{load}, Run: func(*task.Run) error { return nil }})
		if err != nil {
			return err
		}
		return scheduler.ResumeAll(tx, load)
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := store.Advance(ctx, 2*time.Hour); err != nil {
		log.Fatal(err)
	}

	history, _ := scheduler.History(task.Filter{})
	for _, run := range slices.Backward(history) {
		fmt.Println(run.Scheduled.Format("15:04"), run.Definition.Name, run.State)
	}
	fmt.Println(scheduler.Missed(report)[0])
	// Output:
	// 01:00 LOAD SUCCEEDED
	// 01:05 REPORT SUCCEEDED
	// 02:00 LOAD FAILED
	// 03:00 LOAD SCHEDULED
	// REPORT did not run at 2024-01-01 02:00:00: LOAD failed: the source is down
}
