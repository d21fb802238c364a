package main

import (
	"fmt"
	"log"
	"time"

	"github.com/firnlib/firn/vault"
)

var replicaModel = must(vault.ParseYAML([]byte(`
name: bench
sources:
  - name: replica
    columns: {order_id: VARCHAR, customer_id: VARCHAR, status: VARCHAR, amount: "NUMBER(12,2)"}
    delivery: in_place
hubs:
  - {name: order, key: order_id, from: replica}
  - {name: customer, key: customer_id, from: replica}
links:
  - {name: sale, hubs: [order, customer], from: replica}
satellites:
  - {name: order, parent: order, payload: [status, amount], from: replica}
  - {name: status, parent: order, kind: status, from: replica}
  - {name: sale, parent: sale, kind: effectivity, driving: order, from: replica}
`)))

// replicate applies what has landed in orders to the replica. It deletes shipped orders, and gives paid ones another customer.
const replicate = `merge into replica r using landed l on r.order_id = l.order_id
	when matched and l.status = 'shipped' then delete
	when matched then update set status = l.status, amount = l.amount, customer_id = iff(l.status = 'paid', 'C' || l.seq, r.customer_id)
	when not matched then insert values (l.order_id, l.customer_id, l.status, l.amount)`

// replicaBatches loads a replica of some rows into a vault, and returns a contestant whose step
// inserts, updates and deletes 100 of its rows and loads those. done checks the vault, and closes it.
func replicaBatches(asSQL bool, rows int, hot bool) (c *contestant, done func()) {
	e := newFirn()
	e.exec("create stream landed on table orders append_only = true")
	if asSQL {
		must(vault.DeploySQL(ctx, e.db, replicaModel))
	} else {
		must(vault.Deploy(ctx, e.account, replicaModel))
	}
	load := func() {
		e.exec(replicate)
		e.advance()
	}
	f := newFeed(rows, hot)
	e.land(f.take(rows, func(i int) int64 { return int64(i) }))
	load()
	step := func() time.Duration {
		batch := f.take(100, func(i int) int64 { return f.among(int64(rows)*5/4)/100*100 + int64(i) })
		return timed(func() {
			e.land(batch)
			load()
		})
	}
	return &contestant{step: step}, func() {
		want := fingerprint(e.db, "select order_id, customer_id, status, "+cents+" from replica")
		got := fingerprint(e.db, "select order_id, customer_id, status, "+cents+
			" from sat_order_live join sat_sale_live using (order_hk) join hub_order using (order_hk) join hub_customer using (customer_hk)")
		if got != want {
			log.Panicf("the vault's live rows are %s, and the replica's %s", got, want)
		}
		e.close()
	}
}

func replicaGrowth(s size) (results []result) {
	for _, loaders := range []string{"native", "as SQL"} {
		for _, keys := range []string{"random", "100 hot"} {
			large, closeLarge := replicaBatches(loaders != "native", s.rows, keys != "random")
			small, closeSmall := replicaBatches(loaders != "native", max(s.rows/100, 1000), keys != "random")
			r := against(fmt.Sprintf("in_place batch %s, 100 times the rows, %s keys", loaders, keys), 2, s.rounds, s.batches/2, large, small)
			r.Detail += fmt.Sprintf("; first batch %s against %s", brief(large.times[0]), brief(small.times[0]))
			results = append(results, r)
			closeLarge()
			closeSmall()
		}
	}
	return results
}
