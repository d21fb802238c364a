package querylog

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/firnlib/firn/internal/base/immutable"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/storage"
)

const (
	reuseAge   = 31 * 24 * time.Hour // after which a result is dropped, however often it was reused
	reuseCount = 10_000              // at least this many of the last queries are remembered
)

// A ResultCache knows which queries Snowflake would answer with no warehouse. It
// holds no rows: every query is run, so the cache can change a bill and never a result.
type ResultCache struct {
	mu sync.Mutex
	generations
}

type generations struct {
	young, old immutable.Map[string, *CachedResult] // by text and arguments
	added      int                                  // to young
}

// A CachedResult is what a query's rows depended on.
type CachedResult struct {
	Made, Used      time.Time
	Written         storage.Version // the last commit to any of its tables
	Named           []*catalog.Object
	Variables       map[string]*rel.Const
	Params, Account map[string]string
}

// CopyFrom makes c a fork of from, in constant time.
func (c *ResultCache) CopyFrom(from *ResultCache) {
	from.mu.Lock()
	defer from.mu.Unlock()
	c.generations = from.generations
}

// Holds reports whether a result like r is kept, and if so makes r as old as it is.
func (c *ResultCache) Holds(key string, r *CachedResult) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept, ok := c.young.Get(key)
	if !ok {
		kept, ok = c.old.Get(key)
	}
	ok = ok && kept.Written == r.Written &&
		r.Used.Sub(kept.Used) < resultAge && r.Used.Sub(kept.Made) < reuseAge &&
		slices.Equal(kept.Named, r.Named) && maps.Equal(kept.Variables, r.Variables) &&
		maps.Equal(kept.Params, r.Params) && maps.Equal(kept.Account, r.Account)
	if ok {
		r.Made = kept.Made
	}
	return ok
}

// Keep remembers r.
func (c *ResultCache) Keep(key string, r *CachedResult) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.added++
	if c.added > reuseCount {
		c.generations = generations{old: c.young}
	}
	c.young = c.young.Set(key, r)
}
