package firntest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/storage"
)

// printer stands for the *testing.T that a test has.
type printer struct{}

func (printer) Helper()                           {}
func (printer) Cleanup(func())                    {}
func (printer) Context() context.Context          { return context.Background() }
func (printer) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (printer) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

const copier = `create table orders (id int); create table archive (id int); create stream new_orders on table orders;
	create task copy_orders schedule = '1 minute' as insert into archive select id from new_orders;
	alter task copy_orders resume`

func ExampleNew() {
	acct := firntest.New(printer{})
	acct.Exec(copier)
	acct.Exec("insert into orders values (1), (2)")
	acct.Advance(time.Minute)
	fmt.Println(acct.Rows("archive").Is("1", "2"))
	// Output: true
}

func ExampleAccount_Inject() {
	acct := firntest.New(printer{})
	acct.Exec(copier)
	acct.Inject(firntest.Fault{Task: "copy_orders", At: firntest.AtCommit, Nth: 1})
	acct.Exec("insert into orders values (1)")
	acct.RunUntilIdle()
	fmt.Println(acct.Runs("copy_orders").Only("state").Lines(), acct.Rows("archive").Lines())
	// Output: [FAILED SUCCEEDED] [1]
}

func ExampleAccount_Explore() {
	acct := firntest.New(printer{})
	acct.Exec(copier)
	fmt.Println(acct.Explore(firntest.Exploration{Seeds: 10, Same: []string{"archive"}}, func(x *firntest.Trial) {
		x.Feed("orders", storage.Row{1}, storage.Row{2}, storage.Row{3})
		x.RunUntilIdle()
	}))
	// Output: true
}

func ExampleAccount_Hazards() {
	acct := firntest.New(printer{})
	acct.Exec(copier)
	acct.Exec("create table audit (id int); create task audit_orders as insert into audit select id from new_orders")
	for _, h := range acct.Hazards() {
		fmt.Println(h.Rule, h.Object)
	}
	// Output: shared-stream TEST.PUBLIC.NEW_ORDERS
}

func ExampleAccount_Explain() {
	acct := firntest.New(printer{})
	acct.Exec("create task nightly schedule = 'using cron 0 2 * * * UTC' as select 1")
	fmt.Println(acct.Explain("nightly"))
	// Output:
	// task TEST.PUBLIC.NIGHTLY:
	//   it has not run in the last seven days
	//   it was never resumed: ALTER TASK TEST.PUBLIC.NIGHTLY RESUME
}

func ExampleAccount_Always() {
	acct := firntest.New(printer{})
	acct.Exec(copier)
	acct.Always("archive", "select id from orders")
	acct.Exec("insert into orders values (1), (2)")
	acct.RunUntilIdle() // fails the test if the two differ
	fmt.Println(acct.Rows("archive").Lines())
	// Output: [1 2]
}

func ExampleNewTable() {
	type Order struct{ ID, Cents int }
	acct := firntest.New(printer{})
	orders := firntest.NewTable[Order](acct, "orders")
	orders.Insert(Order{ID: 1, Cents: 250})
	orders.Update(storage.Equal("ID", 1), func(o *Order) { o.Cents = 300 })
	fmt.Println(orders.Rows())
	// Output: [{1 300}]
}
