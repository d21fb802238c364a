package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/internal/stress"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

func TestEveryFault(t *testing.T) {
	rows, err := readRows(sample)
	require.NoError(t, err)
	for _, loaders := range []string{"Go", "SQL"} {
		t.Run(loaders, func(t *testing.T) {
			deployed := firntest.New(t)
			if loaders == "Go" {
				_, err = vault.Deploy(t.Context(), deployed.Account, model)
			} else {
				_, err = vault.DeploySQL(t.Context(), deployed.DB(), model)
			}
			require.NoError(t, err)
			figures, err := deployed.Table("figures")
			require.NoError(t, err)
			stress.Walk(t, deployed, func(a *firntest.Account) {
				for _, batch := range byDay(rows) {
					stress.Again(t, func() error {
						return a.Update(t.Context(), func(tx *storage.Tx) error { return tx.Insert(figures, batch...) })
					})
					a.Advance(20 * time.Minute)
				}
				a.RunUntilIdle()
			}, "LOAD_TS")
		})
	}
}
