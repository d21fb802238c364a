package bench_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/bench"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

func pipeline(body string) *firn.Account {
	acct := firn.New()
	_, err := acct.Exec(context.Background(), `create table orders (id int, note varchar(2), paid boolean, day date, doc variant);
		create table log (action string, is_update boolean); create stream changes on table orders;
		create task load warehouse = compute_wh schedule = '1 minute' as `+body+`; alter task load resume`)
	if err != nil {
		log.Fatal(err)
	}
	return acct
}

const logChanges = "insert into log select metadata$action, metadata$isupdate from changes"

func ExampleRun() {
	ctx, acct := context.Background(), pipeline(logChanges)
	report, err := bench.Run(ctx, acct, bench.Workload{
		Feed:    bench.Feed{Rows: 10_000, Batch: 500, Updates: 0.3, Deletes: 0.1, Skew: 0.5, Seed: 1},
		Targets: []bench.Target{{Table: "orders", Key: []string{"id"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	_ = report.WriteTable(os.Stderr)
	fmt.Println(report.Batches, report.Tasks[0].Name, report.Tasks[0].Runs)
	// Output: 20 TEST.PUBLIC.LOAD 20
}

func TestTheFeedFollowsItsSeedAndMix(t *testing.T) {
	seen := func(feed bench.Feed) (counts [3]int64) {
		acct := pipeline("insert into log select null, tally(metadata$action, metadata$isupdate) from changes")
		require.NoError(t, acct.RegisterFunction("tally", storage.Boolean, func(args storage.Row) (any, error) {
			counts[map[string]int{"INSERT false": 0, "INSERT true": 1, "DELETE true": 1, "DELETE false": 2}[fmt.Sprint(args[0], " ", args[1])]]++
			return true, nil
		}))
		_, err := bench.Run(t.Context(), acct, bench.Workload{Feed: feed, Targets: []bench.Target{{Table: "orders", Key: []string{"id"}}}})
		require.NoError(t, err)
		return counts
	}
	feed := bench.Feed{Rows: 4000, Batch: 10, Updates: 0.3, Deletes: 0.05}
	counts := seen(feed)
	assert.InEpsilonSlice(t, []int64{2600, 2 * 1200, 200}, counts[:], 0.2)
	assert.Equal(t, counts, seen(feed))
	feed.Seed++
	assert.NotEqual(t, counts, seen(feed))
}

func TestAVaultInEveryFormat(t *testing.T) {
	model, err := vault.ParseYAML([]byte(`
name: shop
sources: [{name: sales, columns: {seq: NUMBER, id: VARCHAR, state: VARCHAR}, sequence: seq}]
hubs: [{name: sale, key: id, from: sales}]
satellites: [{name: sale, parent: sale, payload: [state], from: sales}]`))
	require.NoError(t, err)
	report, err := bench.RunVault(t.Context(), model, bench.Feed{Rows: 2500, States: 3})
	require.NoError(t, err)
	assert.Equal(t, []int{2500, 3, 2, 3}, []int{report.Rows, report.Batches, len(report.Tasks), report.Tasks[0].Runs})

	var asJSON, lines strings.Builder
	var decoded bench.Report
	require.NoError(t, report.WriteJSON(&asJSON))
	require.NoError(t, json.Unmarshal([]byte(asJSON.String()), &decoded))
	assert.Equal(t, *report, decoded)
	require.NoError(t, report.WriteBenchstat(&lines))
	assert.Regexp(t, `^(BenchmarkFirn/shop\S* \d+( -?\d+ \S+)+\n){3}$`, lines.String())
}

func TestAFailureStopsTheRun(t *testing.T) {
	orders := []bench.Target{{Table: "orders", Key: []string{"id"}}}
	for want, w := range map[string]bench.Workload{
		"Division by zero": {Feed: bench.Feed{Rows: 1}, Targets: orders},
		"needs Rows":       {Targets: orders},
		"needs a target":   {Feed: bench.Feed{Rows: 1}},
		"needs a Key":      {Feed: bench.Feed{Rows: 1, Updates: 0.1}, Targets: []bench.Target{{Table: "orders"}}},
		"Did you mean ID":  {Feed: bench.Feed{Rows: 1}, Targets: []bench.Target{{Table: "orders", Key: []string{"idd"}}}},
	} {
		_, err := bench.Run(t.Context(), pipeline("select 1 / 0"), w)
		assert.ErrorContains(t, err, want)
	}
}

func TestATaskThatCannotStartStopsTheRun(t *testing.T) {
	acct := pipeline(logChanges)
	_, err := acct.Exec(t.Context(), "create task blind schedule = '1 minute' when system$stream_has_data('gone') as select 1; alter task blind resume")
	require.NoError(t, err)
	_, err = bench.Run(t.Context(), acct, bench.Workload{Feed: bench.Feed{Rows: 1}, Targets: []bench.Target{{Table: "orders", Key: []string{"id"}}}})
	assert.ErrorContains(t, err, "task TEST.PUBLIC.BLIND failed")
}

func TestAnEmptyReport(t *testing.T) {
	assert.NoError(t, (&bench.Report{Tasks: []bench.TaskTime{{}}}).WriteBenchstat(io.Discard))
}

func ExampleRunVault() {
	model, err := vault.ParseYAML([]byte(`
name: shop
schedule: 10 MINUTES
sources:
  name: sales
  columns: {code: NUMBER, at: TIMESTAMP_NTZ, price: "NUMBER(4,2)", tags: ARRAY, token: BINARY}
  applied_time: at
  keys: {SALE: code}
hubs: {name: sale, key: id, from: sales}
satellites: {name: sale, parent: sale, payload: [price, tags, token], from: sales}`))
	if err != nil {
		log.Fatal(err)
	}
	report, err := bench.RunVault(context.Background(), model, bench.Feed{Rows: 3000, States: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Batches, len(report.Tasks), report.Tasks[0].Runs)
	// Output: 3 2 3
}
