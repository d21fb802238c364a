// Command cdc loads a Data Vault from a replicated table and a change log, and then erases a customer.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/vault"
)

//go:embed shop.yaml
var shop []byte

var ctx = context.Background()

// replication is what a replication tool does to the table crm, one statement at a time.
var replication = []string{
	"insert into crm values ('c1', 'one@example.com', 'gold'), ('c2', 'two@example.com', 'silver')",
	"update crm set tier = 'platinum' where customer_id = 'c1'",
	"delete from crm where customer_id = 'c2'",
}

// events arrive in the change log in this order. The last is late.
var events = []string{
	`{"at": "2024-01-01", "op": "c", "after": {"id": "o1", "customer": "c1", "state": "new"}}`,
	`{"at": "2024-01-01", "op": "c", "after": {"id": "o2", "customer": "c2", "state": "new"}}`,
	`{"at": "2024-01-03", "op": "d", "before": {"id": "o2"}}`,
	`{"at": "2024-01-02", "op": "u", "after": {"id": "o2", "customer": "c1", "state": "paid"}}`,
}

const customerHistory = "select customer_id, email, tier from sat_customer s join hub_customer using (customer_hk) order by 1, s.load_ts"

func main() {
	account := firn.New()
	defer account.Close()
	model, err := vault.ParseYAML(shop)
	check(err)
	deployed, err := vault.Deploy(ctx, account, model)
	check(err)

	for _, statement := range replication {
		load(account, statement)
	}
	show(account, "A replicated table: each update is a state", customerHistory)
	show(account, "A delete is a status", `select customer_id, status from sat_customer_status s
		join hub_customer using (customer_hk) order by 1, s.load_ts`)
	show(account, "The live customers", "select customer_id, tier from sat_customer_live join hub_customer using (customer_hk)")

	for _, event := range events {
		load(account, "insert into order_log select parse_json(?)", event)
	}
	show(account, "A change log: statuses have the source's times", `select order_id, status, to_char(applied_ts, 'MON DD')
		from sat_order_status join hub_order using (order_hk) order by 1, applied_ts`)
	show(account, "The delete also closes a link that arrived after it", `select order_id, customer_id,
		to_char(start_ts, 'MON DD'), iff(year(end_ts) = 9999, 'open', to_char(end_ts, 'MON DD'))
		from sat_sale_current join hub_order using (order_hk) join hub_customer using (customer_hk) order by 1, start_ts`)

	check(deployed.Erase(ctx, account.DB(), vault.Erasure{Hub: "customer", Key: []string{"c1"}}))
	show(account, "Customer c1 is erased", customerHistory)
	load(account, "update crm set email = 'one@example.com' where customer_id = 'c1'")
	show(account, "and stays so when the source sends the address again", customerHistory)

	violations, err := deployed.Violations(ctx, account.DB())
	check(err)
	fmt.Println("# Violations:", len(violations))
}

// load runs a statement, and gives the vault's tasks a minute.
func load(account *firn.Account, statement string, args ...any) {
	_, err := account.Exec(ctx, statement, args...)
	check(err)
	check(account.Advance(ctx, time.Minute))
}

func show(account *firn.Account, title, query string) {
	result, err := account.Query(ctx, query)
	check(err)
	fmt.Println("#", title)
	for _, row := range result.Rows {
		fmt.Println(strings.Trim(fmt.Sprint(row), "[]"))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
