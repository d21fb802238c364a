package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/firnlib/firn/internal/kit/grid"
)

// A Report is what one run measured. Making the feed is not timed.
type Report struct {
	Name          string        `json:"name"`
	Rows          int           `json:"rows"`
	Batches       int           `json:"batches"`
	Elapsed       time.Duration `json:"elapsed_ns"`
	RowsPerSecond float64       `json:"rows_per_second"`
	Latency       Latency       `json:"latency"`
	Tasks         []TaskTime    `json:"tasks"`   // the slowest first
	Tables        []TableWrites `json:"tables"`  // those that were written, the targets too, by name
	Streams       []Backlog     `json:"streams"` // those that had changes, by name
	// Drain is the virtual time that the pipeline needed, after the last batch's interval, to take up all that was landed.
	Drain time.Duration `json:"drain_ns"`
	// Retained is how much the process's live heap grew, and Allocated all that it allocated, the feed included.
	Retained  int64  `json:"retained_bytes"`
	Allocated uint64 `json:"allocated_bytes"`
}

// Latency is the time from landing a batch to the end of the tasks that it set off.
// That of the last batch includes draining the pipeline.
type Latency struct {
	P50 time.Duration `json:"p50_ns"`
	P90 time.Duration `json:"p90_ns"`
	P99 time.Duration `json:"p99_ns"`
	Max time.Duration `json:"max_ns"`
}

// TaskTime is the time from the start to the end of a task's runs. While one waits, it includes what others do.
type TaskTime struct {
	Name    string        `json:"name"`
	Runs    int           `json:"runs"`
	Elapsed time.Duration `json:"elapsed_ns"`
}

// TableWrites counts the rows that were committed to a table.
type TableWrites struct {
	Name     string `json:"name"`
	Inserted int    `json:"inserted"`
	Updated  int    `json:"updated"`
	Deleted  int    `json:"deleted"`
}

// A Backlog counts the changes that waited in a stream.
type Backlog struct {
	Name string `json:"name"`
	// Peak is the most that waited at once. It is counted as the stream's tables are written,
	// so it includes changes that cancel out, or that a view hides.
	Peak int `json:"peak"`
	// Left is what it held at the end. Only a stream that no task consumes, and that is on no target, can hold any.
	Left int `json:"left"`
}

func (r *Report) addRun(name string, d time.Duration) {
	i := slices.IndexFunc(r.Tasks, func(t TaskTime) bool { return t.Name == name })
	if i < 0 {
		i, r.Tasks = len(r.Tasks), append(r.Tasks, TaskTime{Name: name})
	}
	r.Tasks[i].Runs++
	r.Tasks[i].Elapsed += d
}

func (r *Report) finish(rows int, latencies []time.Duration, before, after runtime.MemStats) {
	for _, d := range latencies {
		r.Elapsed += d
	}
	slices.Sort(latencies)
	rank := func(percent int) time.Duration { return latencies[(len(latencies)*percent+99)/100-1] }
	r.Rows, r.Batches, r.RowsPerSecond = rows, len(latencies), float64(rows)/max(r.Elapsed, 1).Seconds()
	r.Latency = Latency{rank(50), rank(90), rank(99), rank(100)}
	r.Retained, r.Allocated = int64(after.HeapAlloc)-int64(before.HeapAlloc), after.TotalAlloc-before.TotalAlloc
	slices.SortStableFunc(r.Tasks, func(a, b TaskTime) int { return cmp.Compare(b.Elapsed, a.Elapsed) })
}

// WriteTable writes r for people to read.
func (r *Report) WriteTable(w io.Writer) error {
	table, brief := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), func(d time.Duration) time.Duration { return d.Round(time.Microsecond) }
	fmt.Fprintf(table, "%s\t%d rows in %d batches, %v\n", r.Name, r.Rows, r.Batches, brief(r.Elapsed))
	fmt.Fprintf(table, "throughput\t%.0f rows/s\n", r.RowsPerSecond)
	fmt.Fprintf(table, "batch latency\tp50 %v, p90 %v, p99 %v, max %v\n", brief(r.Latency.P50), brief(r.Latency.P90), brief(r.Latency.P99), brief(r.Latency.Max))
	fmt.Fprintf(table, "memory\t%.1f MB retained, %.1f MB allocated\n", float64(r.Retained)/1e6, float64(r.Allocated)/1e6)
	if r.Drain >= time.Second {
		fmt.Fprintf(table, "drained\tafter %v more of virtual time\n", r.Drain.Round(time.Second))
	}
	for _, t := range r.Tasks {
		fmt.Fprintf(table, "task %s\t%v in %s\n", grid.Printable(t.Name), brief(t.Elapsed), grid.Count(t.Runs, "run"))
	}
	for _, t := range r.Tables {
		fmt.Fprintf(table, "table %s\t%d inserted, %d updated, %d deleted\n", grid.Printable(t.Name), t.Inserted, t.Updated, t.Deleted)
	}
	for _, s := range r.Streams {
		fmt.Fprintf(table, "stream %s\tbacklog %d at most, %d left\n", grid.Printable(s.Name), s.Peak, s.Left)
	}
	return table.Flush()
}

// WriteJSON writes r as one line of JSON.
func (r *Report) WriteJSON(w io.Writer) error { return json.NewEncoder(w).Encode(r) }

// WriteBenchstat writes r as Go's benchmarks do, with a batch as the operation and a line for each task.
func (r *Report) WriteBenchstat(w io.Writer) error {
	word := func(name string) string { return strings.Join(strings.Fields(name), "_") }
	name, batches := "BenchmarkFirn/"+word(r.Name), max(r.Batches, 1)
	text := fmt.Sprintf("%s %d %d ns/op %.0f rows/s %d p50-ns %d p99-ns %d B/op %d retained-B\n",
		name, r.Batches, int(r.Elapsed)/batches, r.RowsPerSecond, r.Latency.P50, r.Latency.P99, r.Allocated/uint64(batches), r.Retained)
	for _, t := range r.Tasks {
		text += fmt.Sprintf("%s/task=%s %d %d ns/op\n", name, word(t.Name), t.Runs, int(t.Elapsed)/max(t.Runs, 1))
	}
	_, err := io.WriteString(w, text)
	return err
}
