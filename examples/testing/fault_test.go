package pipelines

import (
	"testing"
	"time"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/internal/test/stress"
)

func TestEveryFault(t *testing.T) {
	for folder, inputs := range map[string][]string{
		"second_consumer": {"orders values (1), (2)", "orders values (3)"},
		"half_done_load":  {"staged values (7, 100)", "staged values (7, 100), (8, 5)"},
		"lost_aba":        {"landed values (1, 1, 'gold'), (1, 2, 'basic')", "landed values (1, 3, 'basic'), (1, 4, 'gold')"},
		"hub_race":        {"web values (1), (2)", "shop values (2), (3)", "web values (3), (4)"},
		"stale_stream":    {"usage values (40)"},
	} {
		t.Run(folder, func(t *testing.T) {
			deployed := firntest.New(t)
			deployed.Deploy(pipelines, folder+"/mended.sql", nil)
			stress.Walk(t, deployed, func(a *firntest.Account) {
				for _, input := range inputs {
					stress.Exec(t, a, "insert into "+input)
					a.Advance(time.Minute)
				}
				if folder == "stale_stream" { // the stream would not last until the run after a failed one
					a.Advance(28 * 24 * time.Hour)
					stress.RetryFailed(t, a, "bill_monthly")
				}
				a.RunUntilIdle()
			})
		})
	}
}
