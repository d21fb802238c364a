package vault_test

import (
	"context"
	"fmt"
	"log"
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
