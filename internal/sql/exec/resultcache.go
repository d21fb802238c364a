package exec

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/firnlib/firn/internal/base/immutable"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/storage"
)

const (
	reuseAge   = 31 * 24 * time.Hour // after which a result is dropped, however often it was reused
	reuseCount = 10_000              // at least this many of the last queries are remembered
)

// A resultCache knows which queries Snowflake would answer with no warehouse. It
// holds no rows: every query is run, so the cache can change a bill and never a result.
type resultCache struct {
	mu sync.Mutex
	generations
}

type generations struct {
	young, old immutable.Map[string, *cachedResult] // by text and arguments
	added      int                                  // to young
}

// A cachedResult is what a query's rows depended on.
type cachedResult struct {
	made, used      time.Time
	written         storage.Version // the last commit to any of its tables
	named           []*catalog.Object
	variables       map[string]*rel.Const
	params, account map[string]string
}

func (c *resultCache) copyFrom(from *resultCache) {
	from.mu.Lock()
	defer from.mu.Unlock()
	c.generations = from.generations
}

// holds reports whether a result like r is kept, and if so makes r as old as it is.
func (c *resultCache) holds(key string, r *cachedResult) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept, ok := c.young.Get(key)
	if !ok {
		kept, ok = c.old.Get(key)
	}
	ok = ok && kept.written == r.written && r.used.Sub(kept.used) < resultAge && r.used.Sub(kept.made) < reuseAge &&
		slices.Equal(kept.named, r.named) && maps.Equal(kept.variables, r.variables) && maps.Equal(kept.params, r.params) && maps.Equal(kept.account, r.account)
	if ok {
		r.made = kept.made
	}
	return ok
}

func (c *resultCache) keep(key string, r *cachedResult) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.added++; c.added > reuseCount {
		c.generations = generations{old: c.young}
	}
	c.young = c.young.Set(key, r)
}

// A footprint is what a plan reads.
type footprint struct {
	data     bool // anything but constants, so that it needs a warehouse
	fleeting bool // anything but the present rows of tables
	written  storage.Version
}

func footprintOf(tx *storage.Tx, n rel.Node) (f footprint) {
	rel.Leaves(n, func(leaf rel.Node) {
		if scan, ok := leaf.(*rel.Scan); ok && scan.Rows == nil {
			f.data, f.written = true, max(f.written, private.Of(tx).LastWrite(scan.Table))
		} else if source, ok := leaf.(*rel.Source); !ok || source.Name != "" {
			f.data, f.fleeting = true, true
		}
	})
	return f
}

// answerQuery runs a SELECT statement, waking the warehouse unless its result is cached.
func (st *statement) answerQuery(q *ast.Query) (*Result, error) {
	arguments := st.noteArguments()
	r, err := st.AcquireQuery(q)
	if err != nil {
		return nil, err
	}
	f := footprintOf(st.Tx, r.Node)
	if !f.data || f.fleeting || len(st.writes) > 0 || st.borrowed || st.param("USE_CACHED_RESULT") != "TRUE" || !rel.Steady(r.Node) {
		return st.rowsOf(r, f.data)
	}
	key := st.text + string(*arguments)
	entry := &cachedResult{st.query.start, st.query.start, f.written, st.Named, st.variables, st.params, st.account.Properties}
	reused := st.engine.cache.holds(key, entry)
	result, err := st.rowsOf(r, !reused)
	if reused {
		st.query.scanned, st.query.pruned = 0, 0
	}
	if err == nil {
		st.engine.cache.keep(key, entry)
	}
	return result, err
}

// noteArguments returns a text that grows by each value that planning takes from the statement's caller.
func (st *statement) noteArguments() *[]byte {
	text := new([]byte)
	note := func(e rel.Expr) rel.Expr {
		if c, ok := e.(*rel.Const); ok {
			if *text = append(*text, 0, byte(c.Value.Kind())); !c.Value.IsNull() {
				*text = value.AppendText(*text, c.Value, nil)
			}
		}
		return e
	}
	if binds := st.frame.Binds; binds != nil {
		st.Binds = func(b *ast.Bind) (rel.Expr, error) {
			e, err := binds(b)
			return note(e), err
		}
	}
	if names := st.frame.Names; names != nil {
		st.Names = func(parts []string, inQuery bool) rel.Expr { return note(names(parts, inQuery)) }
	}
	return text
}
