package pipelines

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/storage"
)

// An exhibit says what a pipeline is for, and what happens to it. It has no expected rows.
type exhibit struct {
	target, query string
	vary          firntest.Variation
	scenario      func(*firntest.Trial)
	finding       string // what the kit says of the broken pipeline
}

func feed(table string, rows ...storage.Row) func(*firntest.Trial) {
	return func(x *firntest.Trial) { x.Feed(table, rows...) }
}

func play(statements ...string) func(*firntest.Trial) {
	return func(x *firntest.Trial) { x.Play(statements...) }
}

const (
	lastOfEach = " qualify row_number() over (partition by id order by seq desc) = 1"
	newPair    = "insert into customers values (1, 'basic'), (2, null)"
)

var (
	orders    = feed("orders", storage.Row{1}, storage.Row{2})
	payments  = feed("payments", storage.Row{1, 10}, storage.Row{2, 20}, storage.Row{3, 30})
	tiers     = feed("landed", storage.Row{1, 1, "gold"}, storage.Row{2, 2, "gold"}, storage.Row{1, 3, "basic"}, storage.Row{1, 4, "gold"})
	customers = play(newPair, "update customers set tier = 'gold' where id = 1", "update customers set tier = 'gold' where id = 2", "delete from customers where id = 1")
)

var gallery = map[string]exhibit{
	"second_consumer": {target: "parcels", query: "invoices", scenario: orders, finding: "no task has written the target since"},
	"split_read":      {target: "parcels", query: "orders", scenario: orders, finding: "they first differ after batch 1: feed orders"},
	"suspended_child": {target: "parcels", query: "orders", scenario: orders, finding: "was never resumed"},
	"stale_stream":    {target: "billed", query: "usage", vary: firntest.Batches, scenario: feed("usage", storage.Row{40}), finding: "has become stale"},
	"half_done_load": {
		target: "ledger", query: "select distinct * from ledger",
		scenario: feed("staged", storage.Row{7, 100}), finding: "it varies: faults",
	},

	"deleted_update":     {target: "replica", query: "customers", scenario: customers, finding: "after batch 2: update customers"},
	"ignored_delete":     {target: "replica", query: "customers", scenario: customers, finding: "after batch 2: delete from customers"},
	"append_only_update": {target: "replica", query: "customers", scenario: play(newPair, "update customers set tier = 'gold'"), finding: "does not equal"},
	"null_change":        {target: "replica", query: "customers", scenario: customers, finding: "2|NULL"},
	"key_update":         {target: "replica", query: "customers", scenario: play(newPair, "update customers set id = 3 where id = 1"), finding: "1|basic"},

	"batch_duplicates": {target: "latest", query: "select * from landed" + lastOfEach, scenario: tiers, finding: "fails with nothing varied"},
	"late_overwrite": {
		target: "latest", query: "select * from landed" + lastOfEach, vary: firntest.Everything,
		scenario: tiers, finding: "on 2 of 4 input rows",
	},
	"resurrected_delete": {
		target: "live", query: "select id, tier from landed" + lastOfEach + " and tier is not null", vary: firntest.Late,
		scenario: feed("landed", storage.Row{1, 1, "gold"}, storage.Row{2, 2, "gold"}, storage.Row{1, 3, nil}),
		finding:  "it varies: late rows, on 2 of 3 input rows, 1 late",
	},
	"unordered_tie": {
		target: "latest", query: "select id, seq, tier from landed" + lastOfEach,
		scenario: feed("landed", storage.Row{1, 1, 2, "gold"}, storage.Row{1, 1, 1, "basic"}), finding: "it varies: row order",
	},
	"double_count": {
		target: "ledger", query: "select distinct * from payments", vary: firntest.Everything,
		scenario: payments, finding: "it varies: repeated rows, on 1 of 3 input rows, 1 delivered twice",
	},
	"watermark_gap": {
		target: "ledger", query: "payments", vary: firntest.Late | firntest.Batches,
		scenario: payments, finding: "on 2 of 3 input rows, 1 late",
	},
	"early_fact": {
		target: "sales", query: "select o.id, c.tier from orders o join customers c on c.id = o.customer",
		scenario: play("insert into orders values (1, 1)", newPair), finding: "after batch 2: insert into customers",
	},

	"lost_aba": {
		target: "sat_customer", query: "select * from landed qualify tier is distinct from lag(tier) over (partition by customer order by seq)",
		scenario: tiers, finding: "1|4|gold",
	},
	"hub_race": {
		target: "hub_customer", query: "select * from web union select * from shop",
		scenario: play("insert into web values (1)", "insert into shop values (1)"), finding: "it varies: interleaving",
	},
	"hashdiff_no_separator": {
		target: "select id, floor, room from sat_desk" + lastOfEach, query: "select id, floor, room from landed" + lastOfEach,
		scenario: feed("landed", storage.Row{1, 1, "1", "23"}, storage.Row{1, 2, "12", "3"}), finding: "1|12|3",
	},
	"untrimmed_key": {
		target: "select distinct hk from sat_customer", query: "select hk from hub_customer",
		scenario: feed("landed", storage.Row{"C1", "gold"}, storage.Row{"C1 ", "basic"}), finding: "and after task TEST.PUBLIC.LOAD_VAULT",
	},
}

func TestGallery(t *testing.T) {
	folders, err := fs.ReadDir(pipelines, ".")
	require.NoError(t, err)
	assert.Len(t, gallery, len(folders))
	for folder, e := range gallery {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			both(t, folder, func(a *firntest.Account) {
				a.Always(e.target, e.query)
				a.Explore(firntest.Exploration{Vary: e.vary}, e.scenario)
			}, e.finding)
		})
	}
}

func TestReplicaAlwaysEqualsItsSource(t *testing.T) {
	both(t, "ignored_delete", func(a *firntest.Account) {
		a.Always("replica", "select id, tier from customers")
		a.Exec("insert into customers values (1, 'basic'), (2, 'gold')")
		a.RunUntilIdle()
		a.Exec("update customers set tier = 'gold' where id = 1")
		a.Exec("delete from customers where id = 2")
		a.Exec("insert into customers values (3, 'basic')")
		a.RunUntilIdle()
	}, "2|gold", "they first differ after batch 3: delete from customers where id = 2\nand after task TEST.PUBLIC.REPLICATE, run at 2024-01-01 00:02:00")
}
