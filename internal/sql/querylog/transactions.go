package querylog

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Transaction is one that a session has begun, and not yet ended.
type Transaction struct {
	ID      int64
	Session store.ID
	Name    string
	Started time.Time
	Scope   int // how deep in procedures it began
}

// Transactions are the open transactions of an account's sessions. The zero value has none.
type Transactions struct {
	mu   sync.Mutex
	open map[*storage.Tx]Transaction
	last int64
}

// Begin adds tx. As on Snowflake, its id is its start in nanoseconds, or the next that is free.
func (t *Transactions) Begin(tx *storage.Tx, described Transaction) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = max(t.last+1, described.Started.UnixNano())
	described.ID = t.last
	private.Of(tx).SetAlias(t.last)
	if t.open == nil {
		t.open = map[*storage.Tx]Transaction{}
	}
	t.open[tx] = described
}

// End removes tx.
func (t *Transactions) End(tx *storage.Tx) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.open, tx)
}

// Find returns what is known of tx, if it is open.
func (t *Transactions) Find(tx *storage.Tx) (Transaction, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	described, ok := t.open[tx]
	return described, ok
}

// All returns the newest first.
func (t *Transactions) All() []Transaction {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedFunc(maps.Values(t.open), func(a, b Transaction) int { return cmp.Compare(b.ID, a.ID) })
}
