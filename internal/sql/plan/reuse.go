package plan

import (
	"slices"
	"sync"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// A Cache keeps the plans of DML that runs again and again, such as a task's. An account and its forks share one.
type Cache struct {
	mu    sync.Mutex
	plans map[ast.Stmt]*kept
}

const maxKept = 4096

type kept struct {
	circumstances
	write *Write
	steps []step
	named []*catalog.Object
}

// circumstances are all that a plan depends on, unless it is marked as good for once.
type circumstances struct {
	stamp                  catalog.Stamp
	database, schema, role string
	allSecondary, nullsLow bool
	settings               *value.Settings
	WriteOptions
}

// WriteOptions are what a session adds to the meaning of DML.
type WriteOptions struct {
	StrictMerge, StrictUpdate bool // the ERROR_ON_NONDETERMINISTIC parameters
	// Temporaries is the session's id if it has temporary objects, and else zero.
	Temporaries store.ID
}

// A step repeats something that planning did to its transaction, and reports whether the plan still fits.
type step func(*storage.Tx) (bool, error)

func (b *Binder) lock(t storage.Table) error {
	b.steps = append(b.steps, func(tx *storage.Tx) (bool, error) { return true, tx.LockTable(t) })
	return b.Tx.LockTable(t)
}

// useStream does to s what reading it does in this statement, and checks that it can be read.
func (b *Binder) useStream(s stream.Stream) error {
	use := b.Streams
	take := func(tx *storage.Tx) (_ capture.Shape, err error) {
		switch use {
		case ConsumeStreams:
			err = s.Skip(tx)
		case LockStreams:
			err = capture.Stream(s).Lock(tx)
		}
		if err != nil {
			return 0, err
		}
		return capture.Stream(s).Shape(tx)
	}
	planned, err := take(b.Tx)
	b.steps = append(b.steps, func(tx *storage.Tx) (bool, error) {
		shape, err := take(tx)
		return shape == planned, err
	})
	return err
}

func (b *Binder) circumstances(options WriteOptions) circumstances {
	s := b.Scope
	return circumstances{catalog.StampOf(b.Tx), s.Database, s.Schema, s.Role, s.AllSecondary, b.NullsLow, b.Settings, options}
}

// Write plans DML, or takes its plan from cache if nothing that the plan depends on has changed.
func (b *Binder) Write(stmt ast.Stmt, options WriteOptions, cache *Cache) (w *Write, err error) {
	now := b.circumstances(options)
	if k := cache.get(stmt); k != nil && k.circumstances == now && b.Scope.Secondary == nil {
		fits := true
		for i := 0; i < len(k.steps) && fits; i++ {
			if fits, err = k.steps[i](b.Tx); err != nil {
				return nil, err
			}
		}
		// Waiting for a lock moves a statement on to a newer catalog.
		if fits && catalog.StampOf(b.Tx) == now.stamp {
			b.Named = slices.Clip(k.named)
			return k.write, nil
		}
	}
	switch n := stmt.(type) {
	case *ast.Insert:
		w, err = b.insert(n)
	case *ast.MultiInsert:
		w, err = b.multiInsert(n)
	case *ast.Delete:
		w, err = b.delete(n)
	case *ast.Update:
		w, err = b.update(n)
	case *ast.Merge:
		w, err = b.merge(n)
	}
	if err != nil {
		return nil, err
	}
	_, merges := stmt.(*ast.Merge)
	w.strict = merges && options.StrictMerge || !merges && options.StrictUpdate
	if !b.once && b.Scope.Secondary == nil && catalog.StampOf(b.Tx) == now.stamp {
		cache.put(stmt, &kept{now, w, b.steps, b.Named})
	}
	return w, nil
}

func (c *Cache) get(stmt ast.Stmt) *kept {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.plans[stmt]
}

func (c *Cache) put(stmt ast.Stmt, k *kept) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plans == nil || len(c.plans) >= maxKept {
		c.plans = map[ast.Stmt]*kept{}
	}
	c.plans[stmt] = k
}
