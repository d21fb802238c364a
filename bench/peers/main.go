// Command peers runs the same workloads on firn, DuckDB and SQLite, checks that
// they give the same rows, and prints ratios of median times from interleaved runs.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"text/tabwriter"
)

// A size scales every workload.
type size struct {
	rows    int // of the large table; the growth checks go to ten times that, and a hundredth
	rounds  int
	batches int // of 100 rows, in each round
}

var full, quick = size{1_000_000, 5, 40}, size{50_000, 3, 20}

// A result is one line of a table.
type result struct {
	Workload string  `json:"workload"`
	Ratio    float64 `json:"ratio"`
	Target   float64 `json:"target"`
	Met      bool    `json:"met"`
	Detail   string  `json:"detail"`
	AtMost   bool    `json:"at_most"` // a lower ratio is better
}

func atLeast(workload string, ratio, target float64, detail string) result {
	return result{workload, ratio, target, ratio >= target, detail, false}
}

func atMost(workload string, ratio, target float64, detail string) result {
	return result{workload, ratio, target, ratio <= target, detail, true}
}

var workloads = []struct {
	name string
	run  func(size) []result
}{
	{"W1", unitTest}, {"W2", firstLoad}, {"W3", smallBatch}, {"W4", merge}, {"W5", copyCSV}, {"W6", group},
	{"growth-vault", vaultGrowth}, {"growth-replica", replicaGrowth}, {"growth-merge", mergeGrowth}, {"fork", forkGrowth}, {"scan", scanAfterSmallCommits},
	{"heap", heapAfterLoad}, {"updates", heapAfterUpdates}, {"idle", idleYear},
}

func main() {
	asJSON := flag.Bool("json", false, "print one JSON object a line")
	small := flag.Bool("quick", false, "use a twentieth of the rows, and finish within a minute")
	only := flag.String("run", "", "run only the workloads that match this regular expression")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	log.SetFlags(0)
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	s, pattern := full, must(regexp.Compile(*only))
	if *small {
		s = quick
	}
	var results []result
	for _, w := range workloads {
		if pattern.MatchString(w.name) {
			log.Println("running", w.name)
			results = append(results, w.run(s)...)
		}
	}
	if !*asJSON {
		printTables(os.Stdout, results)
		return
	}
	for _, r := range results {
		check(json.NewEncoder(os.Stdout).Encode(r))
	}
}

func printTables(w io.Writer, results []result) {
	for _, growth := range []bool{false, true} {
		table, title, bound := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), "the faster peer's time over firn's", "at least"
		if growth {
			title, bound = "growth", "at most"
		}
		fmt.Fprintf(table, "\n%s\tratio\t%s\tmet\t\n", title, bound)
		for _, r := range results {
			if r.AtMost == growth {
				fmt.Fprintf(table, "%s\t%.2f\t%g\t%t\t%s\n", r.Workload, r.Ratio, r.Target, r.Met, r.Detail)
			}
		}
		check(table.Flush())
	}
}

// check and must end the run: nothing here is expected to fail.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](x T, err error) T {
	check(err)
	return x
}
