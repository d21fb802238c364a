package main

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/storage"
)

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestSample(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	require.Contains(t, squeezed(out.String()), "FIGURES 6 HUB_STATE 3 HUB_DAY 3 LNK_STATE_DAY 6 SAT_STATE 4 ")
	require.Contains(t, squeezed(out.String()), "TSK_FIGURES_TO_SAT_STATE_STATE_HK 3 1 0")
}

func TestBatchingChangesNoCount(t *testing.T) {
	text, err := os.ReadFile("../../../shared/outside/covid/2021-05-16.csv")
	if err != nil {
		t.Skipf("the real figures are not here: %v", err)
	}
	rows, err := readRows(string(text))
	require.NoError(t, err)
	var random [][]storage.Row
	for rest, rng := rows, rand.New(rand.NewPCG(1, 2)); len(rest) > 0; {
		n := min(len(rest), 1+rng.IntN(1<<rng.IntN(11)))
		random, rest = append(random, rest[:n]), rest[n:]
	}
	for name, batches := range map[string][][]storage.Row{"one": {rows}, "daily": byDay(rows), "random": random} {
		t.Run(name, func(t *testing.T) {
			account := firn.New()
			defer account.Close()
			v, err := load(t.Context(), account, batches)
			require.NoError(t, err)
			var out strings.Builder
			require.NoError(t, report(t.Context(), account, v, &out))
			require.Contains(t, squeezed(out.String()), "HUB_STATE 40 HUB_DAY 473 LNK_STATE_DAY 14978 SAT_STATE 13816 ")
		})
	}
}

func TestNoHazards(t *testing.T) {
	rows, err := readRows(sample)
	require.NoError(t, err)
	account := firntest.New(t)
	_, err = load(t.Context(), account.Account, byDay(rows))
	require.NoError(t, err)
	account.NoHazards()
}
