package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/examples/internal/loaders"
	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/internal/test/stress"
	"github.com/firnlib/firn/vault"
)

func TestEveryFault(t *testing.T) {
	model, err := vault.ParseYAML(shop)
	require.NoError(t, err)
	loaders.Each(t, model, func(t *testing.T, deployed *firntest.Account) {
		stress.Walk(t, deployed, func(a *firntest.Account) {
			for _, source := range model.Sources {
				stress.Again(t, func() error { return land(t.Context(), a.Account, source.Name, sample) })
			}
			a.RunUntilIdle()
			stress.Exec(t, a, "insert all into pit_customer_as_of into pit_payment_as_of into brg_sales_as_of select '2024-01-02'::timestamp")
			a.RunUntilIdle()
		}, "LOAD_TS", "START_TS", "EFFECTIVE_TS", "SAT_CUSTOMER_LOAD_TS", "SAT_PAYMENT_LOAD_TS", "PUBLIC.SHOP_CHECKS")
	})
}
