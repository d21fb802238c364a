package vault_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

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

func ordersRig(tb testing.TB, mode string) (*rig, func(storage.Columns)) {
	r := newRig(tb, mode)
	require.NoError(tb, r.deploy(parse(tb, ordersModel)))
	orders, err := r.Table("orders")
	require.NoError(tb, err)
	return r, func(batch storage.Columns) {
		require.NoError(tb, r.Update(tb.Context(), func(tx *storage.Tx) error { return tx.InsertColumns(orders, batch) }))
		require.NoError(tb, r.Advance(tb.Context(), time.Minute))
	}
}

func BenchmarkFirstLoad(b *testing.B) {
	const rows = 1_000_000
	feed := newOrderFeed(rows)
	batch := feed.first(b, rows, func() int { return feed.IntN(feed.orders) })
	for _, mode := range []string{native, asSQL} {
		b.Run(mode, func(b *testing.B) {
			for b.Loop() {
				r, load := ordersRig(b, mode)
				load(batch)
				b.StopTimer()
				r.expect("SELECT COUNT(*) FROM lnk_sale", "800000")
				require.NoError(b, r.Close())
				r.Account = newRig(b, mode).Account // so that the clean-up keeps no vault alive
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
					feed := newOrderFeed(rows)
					pick := func() int { return feed.IntN(feed.orders * 5 / 4) }
					if keys == "hot" {
						pick = func() int { return feed.IntN(100) }
					}
					r, load := ordersRig(b, mode)
					load(feed.first(b, rows, pick))
					batches := make([]storage.Columns, 1+min(b.N, 1000))
					next := func(i int) storage.Columns {
						if i%len(batches) == 0 {
							b.StopTimer()
							for i := range batches {
								batches[i] = feed.batch(b, 100, func(int) int { return pick() })
							}
							b.StartTimer()
						}
						return batches[i%len(batches)]
					}
					load(next(0)) // builds the indexes
					b.ResetTimer()
					for i := range b.N {
						load(next(i + 1))
					}
					b.StopTimer()
					r.settle()
				})
			}
		}
	}
}

// A large batch takes the paths that spread over the cores.
func TestLargeBatchesAgree(t *testing.T) {
	var results [][]string
	for _, mode := range []string{native, asSQL} {
		feed := newOrderFeed(25_000)
		r, load := ordersRig(t, mode)
		load(feed.first(t, 25_000, func() int { return feed.IntN(feed.orders) }))
		load(feed.batch(t, 20_000, func(int) int { return feed.IntN(2 * feed.orders) }))
		r.settle()
		r.expect("SELECT COUNT(DISTINCT order_id) FROM orders", r.rows("SELECT COUNT(*) FROM hub_order")...)
		results = append(results, r.rows(`SELECT COUNT(*), HASH_AGG(sale_hk, order_hk, customer_hk) FROM lnk_sale
			UNION ALL SELECT COUNT(*), HASH_AGG(order_hk, load_seq, hashdiff, status, amount) FROM sat_order`))
	}
	require.Equal(t, results[0], results[1])
}
