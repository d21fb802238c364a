// Vault loads daily COVID-19 figures into a Data Vault: a day's rows land, the
// clock moves, and tasks load two hubs, a link and a satellite.
//
// Usage:
//
//	go run ./examples/vault [file.csv]
//
// The file has the columns of the public "COVID-19 in India" table. Without one, a
// small made-up sample is used.
package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault"
)

const sample = `Sno,Date,State/UnionTerritory,Cured,Deaths,Confirmed
1,2020-03-01,Kerala,0,0,3
2,2020-03-02,Kerala,0,0,3
3,2020-03-02,Delhi,0,0,1
4,2020-03-03,Kerala,3,0,3
5,2020-03-03,delhi ,0,0,1
6,2020-03-03,Goa,0,0,1
`

var model = vault.Model{
	Name:     "covid",
	Schedule: task.Every(15 * time.Minute),
	Sources: []vault.Source{{
		Name: "figures",
		Columns: []storage.Column{
			storage.Col("sno", storage.Int), storage.Col("day", storage.Date), storage.Col("state", storage.Text),
			storage.Col("cured", storage.Int), storage.Col("deaths", storage.Int), storage.Col("confirmed", storage.Int),
		},
		AppliedTime: "day",
		Sequence:    "sno",
	}},
	Hubs: []vault.Hub{
		{Name: "state", Key: []string{"state"}, From: []string{"figures"}},
		{Name: "day", Key: []string{"day"}, From: []string{"figures"}},
	},
	Links: []vault.Link{
		{Name: "state_day", Hubs: []vault.End{{Hub: "state"}, {Hub: "day"}}, From: []string{"figures"}},
	},
	Satellites: []vault.Satellite{
		{Name: "state", Parent: "state", Payload: []string{"cured", "deaths", "confirmed"}, From: []string{"figures"}},
	},
}

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	text := []byte(sample)
	switch len(args) {
	case 0:
	case 1:
		var err error
		if text, err = os.ReadFile(args[0]); err != nil {
			return err
		}
	default:
		return fmt.Errorf("usage: vault [file.csv]")
	}
	rows, err := readRows(string(text))
	if err != nil {
		return err
	}
	account := firn.New()
	defer account.Close()
	v, err := load(ctx, account, byDay(rows))
	if err != nil {
		return err
	}
	return report(ctx, account, v, out)
}

// readRows returns the columns of the source from a CSV file, as text.
func readRows(text string) (rows []storage.Row, err error) {
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
	if err != nil || len(records) == 0 {
		return nil, err
	}
	rows = make([]storage.Row, len(records)-1)
	for _, name := range []string{"Sno", "Date", "State/UnionTerritory", "Cured", "Deaths", "Confirmed"} {
		column := slices.Index(records[0], name)
		if column < 0 {
			return nil, fmt.Errorf("the file has no column %s", name)
		}
		for i, record := range records[1:] {
			rows[i] = append(rows[i], record[column])
		}
	}
	return rows, nil
}

func byDay(rows []storage.Row) (batches [][]storage.Row) {
	for i, row := range rows {
		if i == 0 || row[1] != rows[i-1][1] {
			batches = append(batches, nil)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], row)
	}
	return batches
}

// load deploys the model and lands a batch every twenty minutes.
func load(ctx context.Context, account *firn.Account, batches [][]storage.Row) (*vault.Vault, error) {
	v, err := vault.Deploy(ctx, account, model)
	if err != nil {
		return nil, err
	}
	figures, err := account.Table("figures")
	if err != nil {
		return nil, err
	}
	for _, batch := range batches {
		if err := account.Update(ctx, func(tx *storage.Tx) error { return tx.Insert(figures, batch...) }); err != nil {
			return nil, err
		}
		if err := account.Advance(ctx, 20*time.Minute); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func report(ctx context.Context, account *firn.Account, v *vault.Vault, out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "table\trows")
	for _, table := range append([]string{"FIGURES"}, v.Tables()...) {
		var rows int
		if err := account.DB().QueryRowContext(ctx, "SELECT COUNT(*) FROM "+table).Scan(&rows); err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\t%d\n", table, rows)
	}
	history, err := account.History(task.Filter{NoLimit: true})
	if err != nil {
		return err
	}
	runs := map[string]map[task.State]int{}
	for _, record := range history {
		name := record.Definition.BareName()
		if runs[name] == nil {
			runs[name] = map[task.State]int{}
		}
		runs[name][record.State]++
	}
	fmt.Fprintln(w, "\ntask\tsucceeded\tskipped\tfailed")
	for _, name := range slices.Sorted(maps.Keys(runs)) {
		n := runs[name]
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\n", name, n[task.Succeeded], n[task.Skipped], n[task.Failed]+n[task.FailedAndAutoSuspended])
	}
	return w.Flush()
}
