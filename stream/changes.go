package stream

import (
	"iter"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// An Action says whether a row entered or left.
type Action string

// The actions, as METADATA$ACTION spells them.
const (
	Insert Action = capture.Insert
	Delete Action = capture.Delete
)

// A Change is one row of a stream.
type Change struct {
	Row      storage.Row
	Action   Action
	IsUpdate bool   // whether it is half of an update; the other half has the same RowID
	RowID    string // 40 hex digits
}

// Changes are the rows of one read. They never change, and outlive their transaction.
type Changes struct {
	columns                 []storage.Column
	hidden[[]store.Columns] // the rows, with their metadata
	settings                *value.Settings
}

func collect(tx *storage.Tx, plan rel.Relation) (*Changes, error) {
	settings := private.Of(tx).Store().Settings()
	batches, err := plan.Rows(rel.NewExec(tx, settings))
	if err != nil {
		return nil, err
	}
	c := &Changes{columns: plan.Schema()[:len(plan.Columns)-len(capture.MetadataNames)], settings: settings}
	*private.Of(&c.hidden) = batches
	return c, nil
}

// Columns describes the values of each [Change.Row].
func (c *Changes) Columns() []storage.Column { return c.columns }

// Len returns the number of changes.
func (c *Changes) Len() (n int) {
	for _, b := range *private.Of(&c.hidden) {
		n += b.Len
	}
	return n
}

// All yields the changes, every delete before any insert. Snowflake promises no order.
func (c *Changes) All() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for _, b := range *private.Of(&c.hidden) {
			data := b.Vectors[:len(c.columns)]
			metadata := b.Vectors[len(c.columns):]
			for i := range b.Len {
				if !yield(Change{rel.GoRow(data, i, c.settings), Action(metadata[0].Text(i)), metadata[1].IsTrue(i), metadata[2].Text(i)}) {
					return
				}
			}
		}
	}
}

// Batches yields the changes in columnar form, with METADATA$ACTION,
// METADATA$ISUPDATE and METADATA$ROW_ID as three more vectors.
func (c *Changes) Batches() iter.Seq[storage.Columns] {
	return func(yield func(storage.Columns) bool) {
		for _, b := range *private.Of(&c.hidden) {
			if !yield(rel.Public(b)) {
				return
			}
		}
	}
}
