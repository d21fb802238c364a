package vault_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

func ExampleDeploy() {
	ctx, account := context.Background(), firn.New()
	defer account.Close()
	crm := []string{"crm"}
	_, err := vault.Deploy(ctx, account, vault.Model{
		Name: "people",
		Sources: []vault.Source{{
			Name:     "crm",
			Columns:  []storage.Column{storage.Col("n", storage.Int), storage.Col("id", storage.Text), storage.Col("city", storage.Text)},
			Sequence: "n",
		}},
		Hubs:       []vault.Hub{{Name: "person", Key: []string{"id"}, From: crm}},
		Satellites: []vault.Satellite{{Name: "address", Parent: "person", Payload: []string{"city"}, From: crm}},
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := account.Exec(ctx, "INSERT INTO crm VALUES (1, 'p1', 'Oslo'), (2, 'p1', 'Oslo'), (3, 'p1', 'Bern')"); err != nil {
		log.Fatal(err)
	}
	if err := account.Advance(ctx, time.Minute); err != nil {
		log.Fatal(err)
	}
	var states int
	var city string
	err = account.DB().QueryRow("SELECT (SELECT COUNT(*) FROM sat_address), city FROM sat_address_current").Scan(&states, &city)
	fmt.Println(states, city, err)
	// Output: 2 Bern <nil>
}

func ExampleParseYAML() {
	_, err := vault.ParseYAML([]byte(`name: people
sources:
  - {name: crm, columns: {id: VARCHAR}}
hubs:
  - {name: person, key: id, from: cmr}
`))
	fmt.Println(err)
	// Output: line 5: hubs[0].from[0]: there is no source called CMR. Did you mean CRM?
}

const people = `name: people
sources: {name: crm, columns: {id: VARCHAR, city: VARCHAR}}
hubs: {name: person, key: id, from: crm}
satellites: {name: address, parent: person, payload: city, from: crm}`

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func ExampleModel_SQL() {
	script := must(must(vault.ParseYAML([]byte(people))).SQL())
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "CREATE TASK") {
			fmt.Print(line)
		}
	}
	// Output:
	// CREATE TASK TSK_CRM_TO_HUB_PERSON_PERSON_HK
	// CREATE TASK TSK_CRM_TO_SAT_ADDRESS_PERSON_HK
}

func ExampleDeploySQL() {
	db := must(sql.Open("firn", "")) // or "snowflake"
	defer db.Close()
	v := must(vault.DeploySQL(context.Background(), db, must(vault.ParseYAML([]byte(people)))))
	fmt.Println(v.Tables())
	// Output: [HUB_PERSON SAT_ADDRESS]
}

func ExampleVault_Replay() {
	ctx, account := context.Background(), firn.New()
	defer account.Close()
	v := must(vault.Deploy(ctx, account, must(vault.ParseYAML([]byte(people)))))
	must(account.Exec(ctx, "INSERT INTO crm VALUES ('p1', 'Oslo'); CALL SYSTEM$WAIT(60); DELETE FROM hub_person"))
	for _, violation := range must(v.Audit(ctx, account.DB())) {
		fmt.Println(violation.Table, violation.Check)
	}

	if err := v.Replay(ctx, account.DB(), "hub_person", time.Time{}); err != nil {
		log.Fatal(err)
	}
	must(account.Exec(ctx, "CALL SYSTEM$WAIT(60)"))
	fmt.Println(len(must(v.Audit(ctx, account.DB()))), "left")
	// Output:
	// HUB_PERSON not loaded
	// SAT_ADDRESS orphan
	// 0 left
}

// An update of a replica is a new state, and an erasure removes every state of a key.
func ExampleVault_Erase() {
	model, err := vault.ParseYAML([]byte(`
name: crm
sources: {name: customers, delivery: in_place, columns: {id: VARCHAR, tier: VARCHAR}}
hubs: {name: customer, key: id, from: customers}
satellites: {name: customer, parent: customer, payload: tier, from: customers}`))
	if err != nil {
		log.Fatal(err)
	}
	ctx, account := context.Background(), firn.New()
	defer account.Close()
	crm, err := vault.Deploy(ctx, account, model)
	if err != nil {
		log.Fatal(err)
	}
	show := func(script string) {
		result, err := account.Query(ctx, script+"; CALL SYSTEM$WAIT(60); SELECT tier FROM sat_customer ORDER BY load_ts, tier")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Rows)
	}
	show("INSERT INTO customers VALUES ('c1', 'gold'), ('c2', 'tin')")
	show("UPDATE customers SET tier = 'platinum' WHERE id = 'c1'")

	if err := crm.Erase(ctx, account.DB(), vault.Erasure{Hub: "customer", Key: []string{"c1"}}); err != nil {
		log.Fatal(err)
	}
	show("UPDATE customers SET tier = 'gold' WHERE id = 'c1'")
	// Output:
	// [[gold] [tin]]
	// [[gold] [tin] [platinum]]
	// [[tin]]
}
