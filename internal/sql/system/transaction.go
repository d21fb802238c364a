package system

import (
	"cmp"
	"fmt"
	"time"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/querylog"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

type transaction = querylog.Transaction

var showTransactions = Listing[transaction]{
	Rows: func(r *Request) ([]transaction, error) { return r.Account.Transactions.All(), nil },
	Columns: result.Table[transaction]{
		result.Int("id", func(r transaction) int64 { return r.ID }),
		result.Fixed[transaction]("user", catalog.DefaultUser),
		result.Int("session", func(r transaction) store.ID { return r.Session }),
		result.Text("name", func(r transaction) string {
			return cmp.Or(r.Name, fmt.Sprintf("00000000-0000-0000-0000-%012x", r.ID%(1<<48)))
		}),
		result.Time("started_on", func(r transaction) time.Time { return r.Started }),
		result.Fixed[transaction]("state", "running"),
		result.Int("scope", func(r transaction) int { return r.Scope }),
	},
}

// A lock is a row about one transaction's claim on a table or stream.
type lock struct {
	object
	claim store.Claim
	by    transaction
}

var showLocks = Listing[lock]{
	Rows: locks,
	Columns: result.Table[lock]{
		result.Text("resource", lock.fullName),
		result.Choice("type", "STREAM", "PARTITIONS", func(r lock) bool { return r.Kind == catalog.Stream }),
		result.Int("transaction", func(r lock) int64 { return r.by.ID }),
		result.Time("transaction_started_on", func(r lock) time.Time { return r.by.Started }),
		result.Choice("status", "WAITING", "HOLDING", func(r lock) bool { return r.claim.Waiting }),
		result.Time("acquired_on", func(r lock) time.Time { return r.claim.Since }).If(func(r lock) bool { return !r.claim.Waiting }),
		result.Text("query_id", func(r lock) string { return r.claim.Label }),
		result.IntOrNull("session", func(r lock) store.ID { return r.by.Session }),
	},
}

func locks(r *Request) (rows []lock, _ error) {
	b := r.Binder
	for _, claim := range private.Of(b.Tx).Store().Claims() {
		o := catalog.Live(b.Tx, claim.On)
		if o == nil || !o.Kind.HasRows() && o.Kind != catalog.Stream || !b.Scope.Shows(b.Tx, o) {
			continue
		}
		by, begun := r.Account.Transactions.Find((*storage.Tx)(claim.Tx))
		if !begun { // it is one statement's, or Go's
			by = transaction{ID: int64(claim.Number), Started: claim.Since}
		}
		rows = append(rows, lock{object{o, r}, claim, by})
	}
	return rows, nil
}
