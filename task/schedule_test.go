package task_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/task"
)

func TestCron(t *testing.T) {
	for _, c := range []struct{ fields, zone, from, want string }{
		{"10/25 * * * *", "UTC", "2024-01-01 00:10:05", "[01-01 00:35 01-01 01:10 01-01 01:35]"},
		{"0 12 L * *", "UTC", "2024-01-01 00:00:00", "[01-31 12:00 02-29 12:00 03-31 12:00]"},
		{"0 12 * * 5L", "UTC", "2024-01-01 00:00:00", "[01-26 12:00 02-23 12:00 03-29 12:00]"},
		{"0 0 10 jan-FEB sun", "UTC", "2024-01-01 00:00:00", "[01-07 00:00 01-10 00:00 01-14 00:00]"},
		{"5,50 9-17/8 * * MON-FRI", "Asia/Kolkata", "2024-01-05 12:00:00", "[01-05 12:20 01-08 03:35 01-08 04:20]"},
		{"0 2 * * *", "America/Los_Angeles", "2024-03-09 00:00:00", "[03-09 10:00 03-11 09:00 03-12 09:00]"},
		{"0 1 * * *", "America/Los_Angeles", "2024-11-03 00:00:00", "[11-03 08:00 11-03 09:00 11-04 09:00]"},
		{"0 0 29 2 *", "Europe/Oslo", "2095-01-01 00:00:00", "[02-28 23:00 02-28 23:00 02-28 23:00]"},
	} {
		at, err := time.Parse(time.DateTime, c.from)
		require.NoError(t, err)
		var ticks []string
		for range 3 {
			at = task.Cron(c.fields, c.zone).Next(at)
			ticks = append(ticks, at.Format("01-02 15:04"))
		}
		assert.Equal(t, c.want, fmt.Sprint(ticks), c.fields)
	}
}

func TestCronAgreesWithAWalkThroughEveryMinute(t *testing.T) {
	for _, name := range []string{"America/New_York", "Australia/Lord_Howe", "America/Sao_Paulo"} {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		schedule, from := task.Cron("*/20 0-2,23 * * *", name), time.Date(2018, 1, 1, 0, 0, 0, 0, time.UTC)
		next := schedule.Next(from)
		for at := from.Add(time.Minute); at.Year() == 2018; at = at.Add(time.Minute) {
			if h, m, _ := at.In(zone).Clock(); m%20 == 0 && (h <= 2 || h == 23) {
				require.Equal(t, at, next)
				next = schedule.Next(at)
			}
		}
	}
}

func TestScheduleText(t *testing.T) {
	for text, every := range map[string]time.Duration{"10 seconds": 10 * time.Second, " 2 h": 2 * time.Hour, "11520 MINUTE": 8 * 24 * time.Hour} {
		s, err := task.ParseSchedule(text)
		require.NoError(t, err)
		assert.Equal(t, text, s.String())
		assert.Equal(t, start.Add(every), s.Next(start))
	}
	const invalid = "Invalid schedule was specified"
	for text, want := range map[string]string{
		"": invalid, "1 DAY": invalid, "5M": invalid, "0 H": invalid, "-5 M": invalid,
		"9 S": "less than", "11521 M": "greater than", "4000000000 H": "greater than",
		"USING CRON 0 5 * * *": invalid, "USING CRON 60 5 * * * UTC": "'60' is not a valid minute",
		"USING CRON 0 5 * * * Mars/Olympus": "Mars/Olympus", "USING CRON 0 5 * * * Local": "Local",
		"USING CRON 0 5 30 2 * UTC": invalid, "USING CRON */0 * * * * UTC": invalid, "USING CRON L * * * * UTC": invalid,
		"USING CRON 0 22-2 * * * UTC": "does not support",
	} {
		_, err := task.ParseSchedule(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestIntervalCountsFromResume(t *testing.T) {
	w := newWorld(t)
	a := w.create("A", task.Spec{Schedule: task.Every(10 * time.Minute)})
	w.advance(3 * time.Minute)
	w.resume(a)
	w.advance(25 * time.Minute)
	w.suspend(a)
	w.advance(30 * time.Minute)
	w.resume(a)
	w.advance(10 * time.Minute)
	w.expect("A SUCCEEDED 13m0s", "A SUCCEEDED 23m0s", "A SUCCEEDED 1h8m0s")
}

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		policy    task.Overlap
		root, kid time.Duration
		dropped   int
	}{
		{task.NoOverlap, 0, 90 * time.Second, 2},
		{task.AllowChildOverlap, 0, 90 * time.Second, 0},
		{task.AllowChildOverlap, 90 * time.Second, 0, 2},
		{task.AllowAllOverlap, 90 * time.Second, 0, 0},
	} {
		w := newWorld(t)
		root := w.create("ROOT", task.Spec{Schedule: minutely, Overlap: c.policy, Run: wait(c.root)})
		kid := w.child("KID", wait(c.kid), root)
		w.resume(root)
		w.advance(4*time.Minute + time.Second)
		runs, err := w.History(task.Filter{Task: root, To: w.Store().Now()})
		require.NoError(t, err)
		assert.Len(t, runs, 4-c.dropped)
		if misses := w.Missed(kid); assert.Len(t, misses, c.dropped) && c.dropped > 0 {
			assert.Equal(t, "KID did not run at 2024-01-01 00:04:00: ROOT was still running", misses[0].String())
		}
	}
}

func TestTriggeredTask(t *testing.T) {
	w := newWorld(t)
	w.do(setBacklog(1))
	load := w.create("LOAD", task.Spec{When: hasBacklog, Run: task.InTx(setBacklog(0))})
	w.resume(load)
	w.advance(10 * time.Second)
	w.do(setBacklog(1))
	w.advance(5 * time.Second)
	w.do(setBacklog(2))
	w.advance(time.Hour - 15*time.Second)
	w.do(setBacklog(1))
	w.advance(time.Hour)
	w.expect("LOAD SUCCEEDED 0s", "LOAD SUCCEEDED 30s", "LOAD SUCCEEDED 1h0m0s")
	assert.Equal(t, task.FromTrigger, w.records()[0].Origin)
	assert.Len(t, w.Missed(load), 2)
	assert.Equal(t, start.Add(13*time.Hour+30*time.Second), w.Status(load).Next)
}

func TestTaskThatTriggersItselfKeepsPace(t *testing.T) {
	w := newWorld(t)
	w.resume(w.create("A", task.Spec{When: always, Run: task.InTx(setBacklog(1)), Params: task.Params{TriggerInterval: 20 * time.Second}}))
	w.advance(50 * time.Second)
	w.expect("A SUCCEEDED 0s", "A SUCCEEDED 20s", "A SUCCEEDED 40s")
}

func TestHistory(t *testing.T) {
	w := newWorld(t)
	tick := w.create(`DB.S."Ti.ck"`, task.Spec{Schedule: minutely, When: never})
	w.resume(tick)
	w.advance(2*time.Hour + time.Second)
	count := func(f task.Filter) int {
		records, err := w.History(f)
		require.NoError(t, err)
		return len(records)
	}
	records, err := w.History(task.Filter{Name: "TI.CK"})
	require.NoError(t, err)
	require.Len(t, records, 100)
	coming, last := records[0], records[1]
	assert.Equal(t, []any{task.Scheduled, start.Add(121 * time.Minute), true}, []any{coming.State, coming.Scheduled, coming.Started.IsZero()})
	assert.Equal(t, coming.Scheduled, last.NextScheduled)
	assert.NotEqual(t, coming.Group.String(), last.Group.String())
	code, message := last.ErrorColumns()
	assert.Equal(t, "0040003 Conditional expression for task evaluated to false.", code+" "+message)

	assert.Equal(t, 121, count(task.Filter{Limit: 500, RootID: tick.UUID()}))
	assert.Equal(t, 1, count(task.Filter{GroupID: last.Group.String()}))
	assert.Equal(t, 3, count(task.Filter{From: start.Add(time.Minute), To: start.Add(3 * time.Minute)}))
	assert.Zero(t, count(task.Filter{ErrorOnly: true}))
	_, err = w.History(task.Filter{Limit: 10001})
	assert.ErrorContains(t, err, "RESULT_LIMIT")

	w.advance(20 * 24 * time.Hour)
	assert.Len(t, w.records(), 7*24*60)
	_, err = w.History(task.Filter{From: start})
	assert.ErrorContains(t, err, "more than 7 days")
	w.suspend(tick)
	w.advance(8 * 24 * time.Hour)
	assert.Zero(t, count(task.Filter{}))
}
