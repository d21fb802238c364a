package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/examples/internal/loaders"
	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/internal/test/stress"
	"github.com/firnlib/firn/storage"
)

func TestEveryFault(t *testing.T) {
	rows, err := readRows(sample)
	require.NoError(t, err)
	loaders.Each(t, model, func(t *testing.T, deployed *firntest.Account) {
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
