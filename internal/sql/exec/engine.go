// Package exec runs SQL statements in sessions.
//
// An [Engine] is one account's SQL side. A [Session] holds what USE, SET and
// BEGIN change, and runs one statement at a time: it picks the transaction,
// has package plan do queries and DML, and does the rest against the catalog.
//
// Everything else is a table that each file adds its own entries to: kinds of
// object in kinds, context and SYSTEM$ functions in systemFunctions, histories in
// tableFunctions, and INFORMATION_SCHEMA in systemViews.
package exec

import (
	"context"
	"sync"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/billing"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// Config names an account, and says where each new session starts.
type Config struct{ Name, Role, Warehouse, Database, Schema string }

// An Engine is an account: a store, its scheduler, and the log of its statements.
type Engine struct {
	Store  *storage.Store
	Tasks  *task.Scheduler
	Files  *pipe.Service
	Config Config
	// Owner is the public account, for the Go code that the engine calls back.
	Owner any
	// OwnSession runs fn with the session that the public account keeps.
	OwnSession func(ctx context.Context, fn func(*Session) error) error

	observer   Observer
	log        queryLog
	plans      *plan.Cache
	meter      *billing.Meter
	cache      resultCache
	outbox     outbox
	refresher  refresher
	providers  sync.Map // by account name, an *Engine
	conditions sync.Map // by task, a *boundCondition
}

// New makes an account in an empty store.
func New(s *storage.Store, config Config, files ...pipe.Option) *Engine {
	// Setting slots cannot fail.
	_ = s.Update(context.Background(), func(tx *storage.Tx) error {
		catalog.Bootstrap(tx, config.Name, config.Role, config.Warehouse, config.Database, config.Schema)
		return nil
	})
	return attach(task.New(s), pipe.New(s, files...), config)
}

func attach(tasks *task.Scheduler, files *pipe.Service, config Config) *Engine {
	e := &Engine{Store: tasks.Store(), Tasks: tasks, Files: files, Config: config, plans: new(plan.Cache), meter: billing.New(tasks.Store().Now)}
	private.Of(files).Account = e
	host := private.Of(tasks)
	host.Account, host.Inherited, host.WarehouseTimeout, host.Authorize = e, inheritedParams, warehouseTimeout, authorizeTask
	host.Wrap(e.meterRun)
	return e
}

// Fork returns an independent account with e's committed state, in constant time.
func (e *Engine) Fork() *Engine {
	var tasks *task.Scheduler
	files := e.Files.Fork(func() *storage.Store {
		tasks = e.Tasks.Fork()
		return tasks.Store()
	})
	fork := attach(tasks, files, e.Config)
	fork.plans = e.plans
	fork.log.copyFrom(&e.log)
	fork.cache.copyFrom(&e.cache)
	fork.meter = e.meter.Fork(fork.Store.Now)
	fork.outbox.sent = e.Emails()
	tx := fork.Store.Begin(context.Background())
	defer tx.Rollback()
	for range dynamics.All(tx) {
		fork.refresher.watch(fork)
		break
	}
	return fork
}

// EngineOf returns the account that a task run belongs to, or nil.
func EngineOf(r *task.Run) *Engine {
	e, _ := private.Of(r.Scheduler()).Account.(*Engine)
	return e
}
