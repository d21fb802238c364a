package firn_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
)

func must[T any](x T, err error) T {
	check(err)
	return x
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx, acct := context.Background(), firn.New()
	defer acct.Close()
	must(acct.Exec(ctx, `
		create table orders (id int);
		create table archive (id int);
		create stream new_orders on table orders;
		create task copy_orders warehouse = compute_wh schedule = '1 minute'
			when system$stream_has_data('new_orders')
			as insert into archive select id from new_orders;
		alter task copy_orders resume;
		insert into orders values (1), (2)`))

	check(acct.Advance(ctx, time.Minute))
	fmt.Println(must(acct.Query(ctx, "select id from archive")).Rows)
	// Output: [[1] [2]]
}

func Example_driver() {
	db := must(sql.Open("firn", "start=2030-01-01"))
	defer db.Close()
	must(db.Exec("call system$wait(36, 'HOURS')"))
	var now time.Time
	check(db.QueryRow("select current_timestamp()").Scan(&now))
	fmt.Println(now)
	// Output: 2030-01-02 12:00:00 +0000 UTC
}

func ExampleAccount_CreateTask() {
	ctx, acct := context.Background(), firn.New()
	defer acct.Close()
	orders := must(acct.CreateTable("orders", storage.Col("id", storage.Number(8, 0)), storage.Col("status", storage.Varchar(20))))
	changes := must(acct.CreateStream("order_changes", stream.From(orders), stream.Options{}))
	report := must(acct.CreateTask("report", task.Spec{
		Schedule: task.Every(time.Minute),
		When:     changes.HasData,
		Run: task.InTx(func(tx *storage.Tx) error {
			batch, err := changes.Consume(tx)
			if err != nil {
				return err
			}
			for c := range batch.All() {
				fmt.Println(c.Action, c.Row)
			}
			return nil
		}),
	}))
	check(acct.Resume(report))
	check(acct.Update(ctx, func(tx *storage.Tx) error { return tx.Insert(orders, storage.Row{1, "new"}) }))
	check(acct.Advance(ctx, time.Hour))
	// Output: INSERT [1 new]
}

func ExampleAccount_Fork() {
	ctx, base := context.Background(), firn.New()
	must(base.Exec(ctx, "create table t as select 1 as n"))

	fork := base.Fork()
	must(fork.Exec(ctx, "delete from t"))
	fmt.Println(must(base.Query(ctx, "select n from t")).Rows, must(fork.Query(ctx, "select n from t")).Rows)
	// Output: [[1]] []
}

func ExampleAccount_RegisterFunction() {
	ctx, acct := context.Background(), firn.New()
	must(acct.Exec(ctx, `create function risk(amount float) returns string
		language python runtime_version = '3.11' handler = 'run' imports = ('@models/risk.py')`))
	check(acct.RegisterFunction("risk", storage.Text, func(storage.Row) (any, error) { return "low", nil }))
	fmt.Println(must(acct.Query(ctx, "select risk(12.5)")).Rows)
	// Output: [[low]]
}
