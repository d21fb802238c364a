// Command covid runs a pipeline from a bucket to reports: an auto-ingest pipe, a
// staging table, an append-only stream, a task that merges, and three child tasks.
//
//	go run ./examples/covid [FILE...]
//
// Each file lands in the bucket in turn. With none, two made-up files do: a history, and corrections to it.
package main

import (
	"context"
	"embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/task"
)

var (
	//go:embed pipeline.sql
	pipeline string
	//go:embed sample
	sample embed.FS
)

func main() {
	if err := run(context.Background(), os.Stdout, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "covid:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, files []string) error {
	read := os.ReadFile
	if len(files) == 0 {
		read, files = sample.ReadFile, []string{"sample/1-history.csv", "sample/2-corrections.csv"}
	}
	account := firn.New()
	defer account.Close()
	if _, err := account.Exec(ctx, pipeline); err != nil {
		return err
	}
	for i, name := range files {
		data, err := read(name)
		if err != nil {
			return err
		}
		// A pipe ignores a name that it has seen, so each file gets a folder of its own.
		if err := land(ctx, account, fmt.Sprintf("s3://health-lake/daily/%d/%s", i+1, filepath.Base(name)), data); err != nil {
			return err
		}
		if err := show(ctx, out, account, "after %v: %v rows\n", "select ?, count(*) from cases", filepath.Base(name)); err != nil {
			return err
		}
	}
	if err := show(ctx, out, account, "sum of Confirmed: %v\n", "select sum(confirmed) from cases"); err != nil {
		return err
	}
	for _, report := range []string{"monthly", "quarterly", "half_yearly"} {
		err := show(ctx, out, account, report+": %v rows; highest: %v, %v period %v, %v confirmed\n",
			"select count(*) over (), state, year, period, confirmed from identifier(?) order by confirmed desc, state limit 1", report)
		if err != nil {
			return err
		}
	}
	return nil
}

// land puts a file in the bucket and waits for the pipe and the tasks. Both fail quietly, so it reads their histories.
func land(ctx context.Context, account *firn.Account, url string, data []byte) error {
	if err := account.PutFile(url, data); err != nil {
		return err
	}
	if err := account.Advance(ctx, 2*time.Minute); err != nil {
		return err
	}
	rejected, err := account.Query(ctx, `select first_error_line_number, first_error_message
		from table(information_schema.copy_history('staging', dateadd(hour, -1, current_timestamp()))) where error_count > 0`)
	if err != nil {
		return err
	}
	if len(rejected.Rows) > 0 {
		return fmt.Errorf("the pipe skipped %s: line %v: %v", url, rejected.Rows[0][0], rejected.Rows[0][1])
	}
	failed, err := account.History(task.Filter{ErrorOnly: true})
	if len(failed) > 0 {
		_, message := failed[0].ErrorColumns()
		return fmt.Errorf("task %s failed on %s: %s", failed[0].Definition.Name, url, message)
	}
	return err
}

func show(ctx context.Context, out io.Writer, account *firn.Account, format, query string, args ...any) error {
	result, err := account.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	for _, row := range result.Rows {
		fmt.Fprintf(out, format, row...)
	}
	return nil
}
