package main

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/internal/test/stress"
	"github.com/firnlib/firn/vault/anchor"
)

func TestEveryFault(t *testing.T) {
	mapping, err := anchor.ParseYAML(mappingText)
	require.NoError(t, err)
	script, err := mapping.SQL()
	require.NoError(t, err)
	for _, steps := range []string{"Go", "SQL"} {
		t.Run(steps, func(t *testing.T) {
			deployed := firntest.New(t, firn.WithTick(0))
			deployed.Exec("create warehouse elt")
			if steps == "Go" {
				require.NoError(t, deploy(t.Context(), deployed.Account, mapping))
			} else {
				deployed.Exec(script)
			}
			play := func(a *firntest.Account) {
				queues, err := anchor.NewQueues(a.Account, anchor.Limits{Count: 100, Age: time.Hour})
				require.NoError(t, err)
				rng := rand.New(rand.NewPCG(1, 2))
				for _, afternoon := range []bool{false, true} {
					require.NoError(t, queues.Push(t.Context(), "queue", []byte(`{"model": "account"}`)))
					for q := range 12 {
						require.NoError(t, queues.Push(t.Context(), "queue", event(rng, q, afternoon)))
					}
					stress.Again(t, func() error { return queues.Flush(t.Context()) })
					a.Advance(50 * time.Minute) // time to finish an open launch, and another
				}
			}
			stress.Walk(t, deployed, play, "LAUNCH_ID", "STARTED_AT", "ENDED_AT")
			play(deployed)
			deployed.NoHazards()
		})
	}
}
