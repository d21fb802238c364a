package exec

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/dynamic"
	"github.com/firnlib/firn/internal/sql/load"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/sql/system"
	"github.com/firnlib/firn/storage"
)

// This file is what a session answers to the binder, as its [plan.Host]. Function and Variable have files of their own.

// request starts a reading of package system by s, for the text that b binds.
func (s *Session) request(b *plan.Binder) *system.Request {
	r := &system.Request{
		Binder:  b,
		Session: system.Session{ID: s.scope.Session, OwnersRights: s.ownersRights, Variables: s.variables, Queries: s.queries, Parameter: s.paramFrom},
	}
	if e := s.engine; e != nil {
		r.Account = system.Account{Tasks: e.Tasks, Files: e.Files, Log: e.Log, Meter: e.Meter, Transactions: &e.transactions}
	}
	return r
}

// SystemView implements [plan.Host].
func (s *Session) SystemView(b *plan.Binder, name []string) (rel.Relation, error) {
	if !system.IsView(b, name) {
		return rel.Relation{}, nil
	}
	return s.request(b).View(name)
}

// TableFunction implements [plan.Host].
func (s *Session) TableFunction(b *plan.Binder, call *ast.Call, args []rel.Expr) (rel.Relation, error) {
	if system.IsCall(b, call) {
		return s.request(b).Call(call, args)
	}
	return s.userTableFunction(b, call, args)
}

// Files implements [plan.Host].
func (s *Session) Files(b *plan.Binder, from ast.From) (plan.Source, error) {
	if d, ok := from.(*ast.Directory); ok {
		return load.Directory(b, d)
	}
	if s.engine == nil {
		return plan.Source{}, system.NeedsSession("a query on a stage")
	}
	return load.Scan(b, s.engine.Files, from.(*ast.StageScan))
}

// StatementPoint implements [plan.Host].
func (s *Session) StatementPoint(id string, before bool) (storage.Point, error) {
	if s.engine == nil {
		return storage.Point{}, system.NeedsSession("AT (STATEMENT)")
	}
	found, err := s.engine.Log.Lookup(id)
	if err != nil {
		return storage.Point{}, err
	}
	if found.Running {
		return storage.Point{}, fault.Invalid("Statement %s is still running.", id)
	}
	return found.Point(before), nil
}

// Ready implements [plan.Host]: a dynamic table is not until its first refresh.
// One that reads it is planned all the same, and refreshes it first.
func (s *Session) Ready(b *plan.Binder, o *catalog.Object) error {
	if o.Kind == catalog.MaterializedView && spec.InvalidReason(b.Tx, o) != "" {
		return fault.Compilation("Failure during expansion of view '%s': Materialized View %[1]s is invalid. Invalidation reason: %s", o.Name, spec.InvalidReason(b.Tx, o))
	}
	if d, ok := spec.Dynamics.Get(b.Tx, o.ID); ok && d.Refreshed.IsZero() && s.engine != nil {
		return dynamic.ErrNotInitialized(b.Tx, o)
	}
	return nil
}
