package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// StreamUse says what reading a stream does to it.
type StreamUse uint8

// The uses of a stream.
const (
	PeekStreams    StreamUse = iota // a query outside a transaction
	LockStreams                     // a query inside one
	ConsumeStreams                  // DML
)

// Needs are what a statement must hold before its plan runs. Each is listed once, in the order that it was bound.
type Needs struct {
	Locks   []storage.Table // the tables whose rows it may change or delete
	Streams []StreamRead
}

// A StreamRead is a stream that a plan reads. The plan is right only while the stream has that shape.
type StreamRead struct {
	Stream capture.Stream
	Shape  capture.Shape
}

func (b *Binder) needLock(t storage.Table) {
	if !slices.Contains(b.Needs.Locks, t) {
		b.Needs.Locks = append(b.Needs.Locks, t)
	}
}

// needStream fails if s cannot be read.
func (b *Binder) needStream(s capture.Stream) error {
	shape, err := s.Shape(private.Of(b.Tx))
	if err != nil {
		return err
	}
	read := StreamRead{s, shape}
	if !slices.Contains(b.Needs.Streams, read) {
		b.Needs.Streams = append(b.Needs.Streams, read)
	}
	return nil
}

// Acquire calls bind, and then takes what the things that it bound need: it locks
// their tables, and does to their streams what b.Streams says.
//
// Taking a lock moves the statement on to the newest commit. If there is a newer one,
// the plan may be out of date, so bind is called again, now under the locks.
func (b *Binder) Acquire(bind func() error) error {
	named := len(b.Named)
	selects := b.selects
	for {
		version := b.Tx.Version()
		b.Needs = Needs{}
		if err := bind(); err != nil {
			return err
		}
		if err := b.Needs.lock(private.Of(b.Tx), b.Streams); err != nil {
			return err
		}
		if b.Tx.Version() == version {
			break
		}
		b.Named = b.Named[:named:named]
		b.selects = selects
	}
	if b.Streams != ConsumeStreams {
		return nil
	}
	for _, read := range b.Needs.Streams {
		if err := read.Stream.Advance(private.Of(b.Tx)); err != nil {
			return err
		}
	}
	return nil
}

func (n Needs) lock(tx *store.Tx, use StreamUse) error {
	for _, t := range n.Locks {
		if err := tx.LockTable(t); err != nil {
			return err
		}
	}
	if use == PeekStreams {
		return nil
	}
	for _, read := range n.Streams {
		if err := read.Stream.Lock(tx); err != nil {
			return err
		}
	}
	return nil
}

// shapesHold reports whether each stream can be read, and has the shape that it was planned for.
func (n Needs) shapesHold(tx *store.Tx) bool {
	for _, read := range n.Streams {
		shape, err := read.Stream.Shape(tx)
		if err != nil || shape != read.Shape {
			return false
		}
	}
	return true
}

// AcquireQuery plans a query that is about to run.
func (b *Binder) AcquireQuery(q *ast.Query) (r rel.Relation, err error) {
	err = b.Acquire(func() (err error) {
		r, err = b.Query(q)
		return err
	})
	return r, err
}

// AcquireExpr binds an expression that is about to be evaluated.
func (b *Binder) AcquireExpr(e ast.Expr) (bound rel.Expr, err error) {
	err = b.Acquire(func() (err error) {
		bound, err = b.Expr(e)
		return err
	})
	return bound, err
}
