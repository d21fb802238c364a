package exec

import (
	"context"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

// A transaction is a session's open one. The zero value is none.
type transaction struct {
	tx      *storage.Tx
	writes  []*query // which learn their version at the commit
	aborted bool     // by a failure under TRANSACTION_ABORT_ON_ERROR
	// borrowed marks a transaction of the Go API, which statements join and never end.
	borrowed bool

	level int          // the session's calls when it began
	outer *transaction // the caller's, which a procedure's own has set aside
}

func (s *Session) begin(ctx context.Context) {
	switch ctx = context.WithoutCancel(ctx); {
	case s.tx == nil:
		s.tx, s.level = s.engine.Store.Begin(ctx), s.calls
	case s.level < s.calls:
		outer := s.transaction
		s.transaction = transaction{tx: (*storage.Tx)(private.Of(outer.tx).Inner(ctx)), level: s.calls, outer: &outer}
	}
}

// mayEnd fails if the open transaction belongs to a caller of the running procedure.
func (s *Session) mayEnd() error {
	if s.tx != nil && s.level < s.calls {
		return fault.ForeignTransaction.Errorf("Modifying a transaction that has started at a different scope is not allowed.")
	}
	return nil
}

func (s *Session) rollback() {
	if s.tx != nil {
		s.tx.Rollback()
	}
	if s.outer != nil {
		s.transaction = *s.outer
	} else {
		s.transaction = transaction{}
	}
}

func (s *Session) commit() error {
	if err := s.mayEnd(); err != nil {
		return err
	}
	defer s.rollback()
	switch {
	case s.tx == nil:
		return nil
	case s.aborted:
		return fault.TransactionAborted.Errorf("COMMIT failed. Your transaction was already aborted.")
	case len(s.writes) > 0:
		private.Of(s.engine.Store).Clock().Tick() // so that no one's CURRENT_TIMESTAMP so far includes the commit
	}
	return s.publish(s.tx, s.writes...)
}

func (s *Session) publish(tx *storage.Tx, writes ...*query) error {
	err := tx.Commit()
	for _, q := range writes {
		q.commit.Store(&commit{private.Of(tx).Committed(), s.engine.Store.Now()})
	}
	return err
}

// Borrow runs fn with s's statements, DDL included, joining tx.
func (s *Session) Borrow(tx *storage.Tx, fn func() error) error {
	own := s.transaction
	s.transaction = transaction{tx: tx, borrowed: true}
	defer func() { s.transaction = own }()
	return fn()
}

func (st *statement) control(t *ast.Transaction) (*Result, error) {
	var err error
	switch s := st.Session; {
	case s.borrowed:
		err = fault.Invalid("%s cannot be used inside a transaction of the Go API", t.Verb)
	case t.Verb == "BEGIN":
		s.begin(st.ctx)
	case t.Verb == "COMMIT":
		err = s.commit()
	default:
		if err = s.mayEnd(); err == nil {
			s.rollback()
		}
	}
	return executed(), err
}

// read runs fn as a statement that writes nothing.
func (st *statement) read(fn func() (*Result, error)) (*Result, error) {
	if st.tx != nil {
		return st.within(st.tx, (*storage.Tx).Query, plan.LockStreams, fn)
	}
	tx := st.engine.Store.Begin(st.ctx)
	defer tx.Rollback()
	return st.within(tx, (*storage.Tx).Query, plan.PeekStreams, fn)
}

// write runs fn as DML: in the open transaction, or in one of its own.
func (st *statement) write(fn func() (*Result, error)) (*Result, error) {
	if st.tx == nil {
		tx := st.engine.Store.Begin(st.ctx)
		if st.refreshSettings(tx); st.param("AUTOCOMMIT") == "TRUE" {
			return st.alone(tx, plan.ConsumeStreams, fn)
		}
		tx.Rollback()
		st.begin(st.ctx)
	}
	result, err := st.within(st.tx, (*storage.Tx).Statement, plan.ConsumeStreams, fn)
	if err == nil {
		st.writes = append(st.writes, st.query)
	}
	return result, err
}

// define runs fn as DDL, which first commits the open transaction.
func (st *statement) define(fn func() (*Result, error)) (*Result, error) {
	if st.borrowed {
		return st.within(st.tx, (*storage.Tx).Statement, plan.PeekStreams, fn)
	}
	open := st.tx
	if err := st.commit(); err != nil {
		return nil, err
	}
	if open != nil {
		return st.alone((*storage.Tx)(private.Of(open).Successor(st.ctx)), plan.PeekStreams, fn)
	}
	return st.alone(st.engine.Store.Begin(st.ctx), plan.PeekStreams, fn)
}

func (st *statement) alone(tx *storage.Tx, streams plan.StreamUse, fn func() (*Result, error)) (*Result, error) {
	defer tx.Rollback()
	result, err := st.within(tx, (*storage.Tx).Statement, streams, fn)
	if err == nil {
		err = st.publish(tx, st.query)
	}
	return result, err
}

// within runs fn as a statement of tx, with st ready to plan.
func (st *statement) within(tx *storage.Tx, as func(*storage.Tx, context.Context, func() error) error, streams plan.StreamUse, fn func() (*Result, error)) (result *Result, err error) {
	if st.aborted {
		return nil, fault.TransactionAborted.Errorf("Your transaction was aborted by an earlier error. End it with ROLLBACK.")
	}
	err = as(tx, st.ctx, func() error {
		st.Binder = st.binder(tx)
		st.Streams, st.Frame = streams, st.frame
		if tx.Label = st.query.id(); !st.borrowed {
			tx.LockTimeout = time.Duration(st.intParam("LOCK_TIMEOUT")) * time.Second
		}
		st.query.version = tx.Version()
		if result, err = fn(); err == nil && st.inside != nil {
			st.inside(st.Binder)
		}
		return err
	})
	return result, err
}
