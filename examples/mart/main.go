// Mart goes from a model in YAML to PIT tables, a bridge and an information mart.
//
// Usage:
//
//	go run ./examples/mart [-sql] [folder]
//
// The folder holds raw_customers.csv, raw_orders.csv and raw_payments.csv, as in dbt
// Labs' sample shop. Without one, a small made-up sample is used. With -sql, it
// prints the script that deploys the model on Snowflake instead.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"testing/fstest"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

//go:embed shop.yaml
var shop []byte

var sample = fstest.MapFS{
	"raw_customers.csv": {Data: []byte("id,first_name,last_name\n1,Ines,A.\n2,Tom,B.\n3,Uma,C.\n")},
	"raw_orders.csv":    {Data: []byte("id,user_id,order_date,status\n1,1,2023-12-01,completed\n2,2,2023-12-02,placed\n3,1,2023-12-05,shipped\n")},
	"raw_payments.csv":  {Data: []byte("id,order_id,payment_method,amount\n1,1,card,1000\n2,2,card,700\n3,2,coupon,300\n4,3,card,2500\n")},
}

func main() {
	log.SetFlags(0)
	printSQL := flag.Bool("sql", false, "print the Snowflake SQL of the model")
	flag.Parse()
	model, err := vault.ParseYAML(shop)
	switch {
	case err != nil:
	case *printSQL:
		var script string
		script, err = model.SQL()
		fmt.Print(script)
	case flag.NArg() == 0:
		err = run(context.Background(), model, sample, os.Stdout)
	case flag.NArg() == 1:
		err = run(context.Background(), model, os.DirFS(flag.Arg(0)), os.Stdout)
	default:
		err = errors.New("usage: mart [-sql] [folder]")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, model vault.Model, files fs.FS, out io.Writer) error {
	account := firn.New()
	defer account.Close()
	v, err := vault.Deploy(ctx, account, model)
	if err != nil {
		return err
	}
	for _, source := range model.Sources {
		if err := land(ctx, account, source.Name, files); err != nil {
			return err
		}
	}
	// A PIT or bridge has rows for the times that it is asked for.
	_, err = account.Exec(ctx, `INSERT ALL INTO pit_customer_as_of INTO pit_payment_as_of INTO brg_sales_as_of
		SELECT DATEADD(hour, 1, SYSDATE())`)
	if err != nil {
		return err
	}
	if err := account.Advance(ctx, time.Hour); err != nil {
		return err
	}
	for _, figure := range [][2]string{
		{"customers", "SELECT COUNT(*) FROM hub_customer"},
		{"orders", "SELECT COUNT(*) FROM hub_order"},
		{"payments", "SELECT COUNT(*) FROM hub_payment"},
		{"PIT rows", "SELECT (SELECT COUNT(*) FROM pit_customer) + (SELECT COUNT(*) FROM pit_payment)"},
		{"bridge rows", "SELECT COUNT(*) FROM brg_sales"},
		{"mart rows", "SELECT COUNT(*) FROM mart_customer_sales"},
		{"mart total", "SELECT IFNULL(SUM(amount), 0) FROM mart_customer_sales"},
	} {
		var n int
		if err := account.DB().QueryRowContext(ctx, figure[1]).Scan(&n); err != nil {
			return err
		}
		fmt.Fprintf(out, "%-12s %d\n", figure[0], n)
	}
	violations, err := v.Violations(ctx, account.DB())
	fmt.Fprintf(out, "%-12s %d\n", "violations", len(violations))
	for _, violation := range violations {
		fmt.Fprintln(out, " ", violation)
	}
	return err
}

// land copies a CSV file with a header into the table of a source.
func land(ctx context.Context, account *firn.Account, source string, files fs.FS) error {
	text, err := fs.ReadFile(files, "raw_"+source+".csv")
	if err != nil {
		return err
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(records) == 0 {
		return err
	}
	rows := make([]storage.Row, len(records)-1)
	for i, record := range records[1:] {
		for _, field := range record {
			rows[i] = append(rows[i], field)
		}
	}
	table, err := account.Table(source)
	if err != nil {
		return err
	}
	return account.Update(ctx, func(tx *storage.Tx) error { return tx.Insert(table, rows...) })
}
