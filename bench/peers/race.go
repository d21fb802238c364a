package main

import (
	"database/sql"
	"fmt"
	"hash/crc64"
	"log"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A contestant is one engine's way through a workload.
type contestant struct {
	name string
	// target is the ratio that firn must reach. It is zero for a peer.
	target float64
	// step does the work once, and returns how long the part that counts took.
	step func() time.Duration
	// rows returns the fingerprint of what the steps so far have made.
	rows  func() string
	times []time.Duration
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func mean(times []time.Duration) (sum time.Duration) {
	for _, d := range times {
		sum += d
	}
	return sum / time.Duration(len(times))
}

func brief(d time.Duration) string {
	if d >= 999*time.Millisecond {
		return fmt.Sprintf("%.3g s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

// interleave has the contestants take turns, each doing some steps in a turn.
func interleave(rounds, steps int, contestants ...*contestant) {
	for range rounds {
		for _, c := range contestants {
			runtime.GC()
			for range steps {
				c.times = append(c.times, c.step())
			}
		}
	}
}

// race runs a workload, checks that all made the same rows, and gives a result for each of firn's ways.
func race(workload string, rounds, steps int, contestants ...*contestant) (results []result) {
	interleave(rounds, steps, contestants...)
	want := contestants[0].rows()
	var peers []time.Duration
	var detail []string
	for i, c := range contestants {
		if i > 0 {
			if got := c.rows(); got != want {
				log.Panicf("%s: %s made %s, and %s made %s", workload, c.name, got, contestants[0].name, want)
			}
		}
		if c.target == 0 {
			peers, detail = append(peers, median(c.times)), append(detail, c.name+" "+brief(median(c.times)))
		}
	}
	for _, c := range contestants {
		if own := median(c.times); c.target != 0 {
			name := strings.TrimSpace(workload + strings.TrimPrefix(c.name, "firn"))
			results = append(results, atLeast(name, float64(slices.Min(peers))/float64(own), c.target, "firn "+brief(own)+", "+strings.Join(detail, ", ")))
		}
	}
	return results
}

var polynomial = crc64.MakeTable(crc64.ECMA)

// fingerprint sums up the rows of queries, whatever their order. Each query must have some.
func fingerprint(db *sql.DB, queries ...string) (text string) {
	for _, query := range queries {
		rows := must(db.Query(query))
		cells := make([]any, len(must(rows.Columns())))
		for i := range cells {
			cells[i] = new(string)
		}
		count, sum, line := 0, uint64(0), []byte(nil)
		for ; rows.Next(); count++ {
			check(rows.Scan(cells...))
			line = line[:0]
			for _, cell := range cells {
				line = append(append(line, *cell.(*string)...), 0)
			}
			sum += crc64.Checksum(line, polynomial)
		}
		if check(rows.Err()); count == 0 {
			log.Panicf("no rows from %s", query)
		}
		text += fmt.Sprintf("[%d rows, %x]", count, sum)
	}
	return text
}
