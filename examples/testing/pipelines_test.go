package pipelines

import (
	"embed"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/storage"
)

//go:embed */*.sql
var pipelines embed.FS

// A witness takes the failures that the kit reports, so that a test can expect them.
type witness struct {
	*testing.T
	heard strings.Builder
}

func (w *witness) Errorf(format string, args ...any) { fmt.Fprintf(&w.heard, format+"\n", args...) }

func (w *witness) Fatalf(format string, args ...any) {
	w.Errorf(format, args...)
	runtime.Goexit()
}

// both runs one test on the broken pipeline, where it must fail with each of the findings, and on the mended one.
func both(t *testing.T, folder string, test func(*firntest.Account), findings ...string) {
	w := &witness{}
	t.Run("broken", func(t *testing.T) {
		w.T = t
		done := make(chan struct{})
		go func() {
			defer close(done)
			a := firntest.New(w)
			a.Deploy(pipelines, folder+"/broken.sql", nil)
			test(a)
		}()
		<-done
		t.Log("the kit reports:\n" + w.heard.String())
		for _, finding := range findings {
			assert.Contains(t, w.heard.String(), finding)
		}
	})
	t.Run("mended", func(t *testing.T) {
		a := firntest.New(t)
		a.Deploy(pipelines, folder+"/mended.sql", nil)
		test(a)
		a.NoHazards()
	})
}

func TestSecondConsumer(t *testing.T) {
	both(t, "second_consumer", func(a *firntest.Account) {
		a.Exec("insert into orders values (1), (2)")
		a.RunUntilIdle()
		a.Rows("invoices").Is("1", "2")
		a.Rows("parcels").Is("1", "2")
	}, "parcels (ID): 2 missing", "stream TEST.PUBLIC.NEW_ORDERS is empty", "hazard shared-stream")
}

func TestHalfDoneLoad(t *testing.T) {
	both(t, "half_done_load", func(a *firntest.Account) {
		a.Inject(firntest.Fault{Task: "post", At: firntest.AtStatement, Nth: 2})
		a.Exec("insert into staged values (7, 100)")
		a.RunUntilIdle()
		a.Runs("post").Only("state").Is("FAILED", "SUCCEEDED")
		a.Rows("ledger").Is("7|100")
	}, "+ 7|100", "POST is made to fail at delete from staged")
}

func TestSatelliteLosesABA(t *testing.T) {
	both(t, "lost_aba", func(a *firntest.Account) {
		a.Explore(firntest.Exploration{Same: []string{"sat_customer"}}, func(x *firntest.Trial) {
			x.Feed("landed",
				storage.Row{1, 1, "gold"}, storage.Row{2, 2, "gold"}, storage.Row{1, 3, "basic"},
				storage.Row{2, 4, "gold"}, storage.Row{1, 5, "gold"}, storage.Row{3, 6, "basic"})
			x.RunUntilIdle()
		})
	}, "it varies: batches, on 3 of 6 input rows", "+ 1|5|gold")
}

func TestHubRace(t *testing.T) {
	both(t, "hub_race", func(a *firntest.Account) {
		a.Explore(firntest.Exploration{}, func(x *firntest.Trial) {
			x.Feed("web", storage.Row{1}, storage.Row{2})
			x.Feed("shop", storage.Row{2}, storage.Row{3})
			x.RunUntilIdle()
			x.Query("select customer from hub_customer group by 1 having count(*) > 1").IsEmpty()
		})
	}, "it varies: interleaving, on 2 of 4 input rows", "+ 2")
}

func TestStaleStream(t *testing.T) {
	both(t, "stale_stream", func(a *firntest.Account) {
		a.NoHazards()
		a.Exec("insert into usage values (40)")
		a.RunUntilIdle()
		a.Rows("billed").Is("40")
	}, "hazard stale-stream: stream TEST.PUBLIC.UNBILLED goes stale at 2024-01-15", "BILL_MONTHLY failed at 2024-01-28 06:00:00", "has become stale")
}
