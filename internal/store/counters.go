package store

import (
	"math/big"
	"sync"
	"sync/atomic"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/immutable"
)

// counters is the state that no rollback undoes.
type counters struct {
	ids, rows, transactions atomic.Uint64

	mu sync.Mutex
	// by holds how many values each sequence has given, and when each bookmark was last renewed.
	by immutable.Map[ID, int64]
}

func (c *counters) copyFrom(from *counters) {
	c.ids.Store(from.ids.Load())
	c.rows.Store(from.rows.Load())
	c.transactions.Store(from.transactions.Load())
	from.mu.Lock()
	defer from.mu.Unlock()
	c.by = from.by
}

func (c *counters) get(id ID) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, _ := c.by.Get(id)
	return n
}

// change replaces the counter id with what next makes of it, and returns its old value.
func (c *counters) change(id ID, next func(int64) int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	old, _ := c.by.Get(id)
	if n := next(old); n != old {
		c.by = c.by.Set(id, n)
	}
	return old
}

// NewID returns an id that the store has not given before.
func (tx *Tx) NewID() ID { return ID(tx.store.counters.ids.Add(1)) }

// Draw adds n to the counter id, which starts at zero, and returns what it held
// before. Like a sequence, it takes effect at once and survives a rollback.
func (tx *Tx) Draw(id ID, n int64) int64 {
	return tx.store.counters.change(id, func(old int64) int64 { return old + n })
}

// Progression returns n numbers that are step apart, from start + times*offset on. It fails if one is beyond 64 bits.
func Progression(start, offset, times, step int64, n int) ([]int64, error) {
	first := big.NewInt(offset)
	last := big.NewInt(step)
	first.Mul(first, big.NewInt(times)).Add(first, big.NewInt(start))
	last.Mul(last, big.NewInt(int64(max(n-1, 0)))).Add(last, first)
	if !first.IsInt64() || !last.IsInt64() {
		return nil, fault.Value("The sequence has no more values: the next would be beyond 64 bits.")
	}
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = first.Int64() + int64(i)*step
	}
	return numbers, nil
}
