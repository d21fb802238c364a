package firntest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/vault"
)

// This file is the code of docs/go.md.

type Customer struct {
	ID   int
	Tier string
}

type Version struct {
	Customer
	ValidFrom time.Time
	ValidTo   *time.Time // nil while it is current
}

func TestSCD2(t *testing.T) {
	acct := firntest.New(t)
	customers := firntest.NewTable[Customer](acct, "customers")
	history := firntest.NewTable[Version](acct, "history")
	customers.OnChange("track", func(tx *storage.Tx, changes stream.ChangesOf[Customer]) {
		now := tx.Now()
		for _, old := range changes.Before() {
			current := storage.Equal("ID", old.ID).And("ValidTo", nil)
			history.In(tx).Update(current, func(v *Version) { v.ValidTo = &now })
		}
		for _, customer := range changes.After() {
			history.In(tx).Insert(Version{Customer: customer, ValidFrom: now})
		}
	})

	customers.Insert(Customer{1, "basic"})
	acct.RunUntilIdle()
	customers.Update(storage.Equal("ID", 1), func(c *Customer) { c.Tier = "gold" })
	acct.RunUntilIdle()
	acct.Rows("history").Only("id", "tier").Is("1|basic", "1|gold")
	assert.Equal(t, "gold", history.Find(storage.Equal("ValidTo", nil))[0].Tier)
}

func TestVaultInGo(t *testing.T) {
	columns, err := firn.ColumnsOf[Customer]()
	require.NoError(t, err)
	acct := firntest.New(t)
	crm := []string{"crm"}
	_, err = vault.Deploy(t.Context(), acct.Account, vault.Model{
		Name:       "shop",
		Sources:    []vault.Source{{Name: "crm", Columns: columns, Delivery: vault.InPlace}},
		Hubs:       []vault.Hub{{Name: "customer", Key: []string{"id"}, From: crm}},
		Satellites: []vault.Satellite{{Name: "customer", Parent: "customer", Payload: []string{"tier"}, From: crm}},
	})
	require.NoError(t, err)

	customers := firntest.OpenTable[Customer](acct, "crm")
	customers.Insert(Customer{1, "basic"})
	acct.RunUntilIdle()
	customers.Update(storage.Equal("ID", 1), func(c *Customer) { c.Tier = "gold" })
	acct.RunUntilIdle()

	type State struct{ Tier string }
	states := firntest.OpenTable[State](acct, "sat_customer")
	assert.ElementsMatch(t, []State{{"basic"}, {"gold"}}, states.Rows())
}
