package vault_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
)

const ordersModel = `
name: bench
sources:
  - name: orders
    columns: {seq: NUMBER, order_id: VARCHAR, customer_id: VARCHAR, status: VARCHAR, amount: "NUMBER(12,2)"}
    sequence: seq
hubs:
  - {name: order, key: order_id, from: orders}
  - {name: customer, key: customer_id, from: orders}
links:
  - {name: sale, hubs: [order, customer], from: orders}
satellites:
  - {name: order, parent: order, payload: [status, amount], from: orders}
`

// An orderFeed makes rows for ordersModel. Each order has one of an eighth as many customers.
type orderFeed struct {
	*rand.Rand
	orders, seq int
}

func newOrderFeed(rows int) *orderFeed {
	return &orderFeed{Rand: rand.New(rand.NewPCG(1, 2)), orders: rows * 8 / 10}
}

func (f *orderFeed) batch(tb testing.TB, n int, order func(i int) int) storage.Columns {
	seq, amounts := make([]int, n), make([]int, n)
	orders, customers, statuses := make([]string, n), make([]string, n), make([]string, n)
	for i := range n {
		id := order(i)
		f.seq++
		seq[i], amounts[i], statuses[i] = f.seq, f.IntN(100_000), []string{"new", "paid", "shipped"}[f.IntN(3)]
		orders[i], customers[i] = "O"+strconv.Itoa(id), "C"+strconv.Itoa(id%(f.orders/8))
	}
	must := func(v *storage.Vector, err error) *storage.Vector {
		require.NoError(tb, err)
		return v
	}
	return storage.Columns{Len: n, Vectors: []*storage.Vector{
		must(storage.NewVector(storage.Int, seq)), must(storage.NewVector(storage.Text, orders)), must(storage.NewVector(storage.Text, customers)),
		must(storage.NewVector(storage.Text, statuses)), must(storage.NewVector(storage.Number(12, 2), amounts)),
	}}
}

// first returns every order once, and then more states of the orders that again picks.
func (f *orderFeed) first(tb testing.TB, rows int, again func() int) storage.Columns {
	return f.batch(tb, rows, func(i int) int {
		if i < f.orders {
			return i
		}
		return again()
	})
}

func ordersRig(tb testing.TB, mode, model string) *rig {
	r := &rig{t: tb, mode: mode, Account: firn.New()}
	require.NoError(tb, r.deploy(parse(tb, model)))
	return r
}

func (r *rig) loadOrders(batch storage.Columns) {
	orders, err := r.Table("orders")
	require.NoError(r.t, err)
	require.NoError(r.t, r.Update(r.t.Context(), func(tx *storage.Tx) error { return tx.InsertColumns(orders, batch) }))
	require.NoError(r.t, r.Advance(r.t.Context(), time.Minute))
}

func BenchmarkFirstLoad(b *testing.B) {
	feed := newOrderFeed(1_000_000)
	batch := feed.first(b, 1_000_000, func() int { return feed.IntN(feed.orders) })
	for _, mode := range []string{native, asSQL} {
		b.Run(mode, func(b *testing.B) {
			for b.Loop() {
				r := ordersRig(b, mode, ordersModel)
				r.loadOrders(batch)
				b.StopTimer()
				r.expect("SELECT COUNT(*) FROM lnk_sale", "800000")
				require.NoError(b, r.Close())
				b.StartTimer()
			}
		})
	}
}

// BenchmarkBatch lands and loads 100 rows. Hot keys have a fifth of the vault's rows as their history.
func BenchmarkBatch(b *testing.B) {
	for _, mode := range []string{native, asSQL} {
		for _, keys := range []string{"random", "hot"} {
			for _, rows := range []int{10_000, 1_000_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", mode, keys, rows), func(b *testing.B) {
					benchmarkBatches(b, ordersRig(b, mode, ordersModel), rows, keys == "hot")
				})
			}
		}
	}
}

// BenchmarkKept is BenchmarkBatch with checks, a PIT and a bridge to keep as well.
func BenchmarkKept(b *testing.B) {
	for _, rows := range []int{10_000, 300_000} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			r := ordersRig(b, native, ordersModel+`checks: true
pits: {name: order, parent: order, satellites: order}
bridges: {name: sale, hub: order, path: sale}`)
			r.land("pit_order_as_of", storage.Row{"2030-01-01"})
			r.land("brg_sale_as_of", storage.Row{"2030-01-01"})
			benchmarkBatches(b, r, rows, false)
		})
	}
}

// benchmarkBatches goes back to a fork of the first load every 50 batches, so that a small vault stays small.
func benchmarkBatches(b *testing.B, base *rig, rows int, hot bool) {
	defer base.Close()
	feed := newOrderFeed(rows)
	pick := func(int) int { return feed.IntN(feed.orders * 5 / 4) }
	if hot {
		pick = func(int) int { return feed.IntN(100) }
	}
	base.loadOrders(feed.first(b, rows, func() int { return pick(0) }))
	base.loadOrders(feed.batch(b, 100, pick)) // builds the indexes
	var r *rig
	var batches []storage.Columns
	for b.Loop() {
		if len(batches) == 0 {
			b.StopTimer()
			r = &rig{b, base.mode, base.Fork(), base.Vault}
			for range 50 {
				batches = append(batches, feed.batch(b, 100, pick))
			}
			b.StartTimer()
		}
		r.loadOrders(batches[0])
		batches = batches[1:]
	}
	r.settle()
}

// A large batch takes the paths that spread over the cores.
func TestLargeBatchesAgree(t *testing.T) {
	var results [][]string
	for _, mode := range []string{native, asSQL} {
		feed := newOrderFeed(25_000)
		r := ordersRig(t, mode, ordersModel)
		defer r.Close()
		r.loadOrders(feed.first(t, 25_000, func() int { return feed.IntN(feed.orders) }))
		r.loadOrders(feed.batch(t, 20_000, func(int) int { return feed.IntN(2 * feed.orders) }))
		r.settle()
		r.expect("SELECT COUNT(DISTINCT order_id) FROM orders", r.rows("SELECT COUNT(*) FROM hub_order")...)
		results = append(results, r.rows(`SELECT COUNT(*), HASH_AGG(sale_hk, order_hk, customer_hk) FROM lnk_sale
			UNION ALL SELECT COUNT(*), HASH_AGG(order_hk, load_seq, hashdiff, status, amount) FROM sat_order`))
	}
	require.Equal(t, results[0], results[1])
}
