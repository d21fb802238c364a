package capture

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A View is the private part of a stream.View.
type View struct {
	Planner Planner
	ID      store.ID // of the table or named view that it is, or zero if it does more
	Text    string   // the CREATE VIEW statement to show for it, if there is one
}

// A Planner builds the plan of a view afresh for each read, in any fork. For a
// table or a SQL view it is a plain record of ids, which a stream can keep.
type Planner interface {
	Plan(*storage.Tx) (rel.Relation, error)
}

// A Table plans all of a table, with whatever columns it has when it is read.
type Table storage.Table

// Plan implements [Planner].
func (t Table) Plan(tx *storage.Tx) (rel.Relation, error) {
	rows, err := private.Of(tx).Read(storage.Table(t))
	if err != nil {
		return rel.Relation{}, err
	}
	all, _ := rel.ScanOf(storage.Table(t), rows.Columns())
	return all, nil
}

// A PlanFunc is the [Planner] of a view that is built in Go.
type PlanFunc func(*storage.Tx) (rel.Relation, error)

// Plan implements [Planner].
func (f PlanFunc) Plan(tx *storage.Tx) (rel.Relation, error) { return f(tx) }

// Plan builds v's plan afresh.
func (v *View) Plan(tx *storage.Tx) (rel.Relation, error) {
	if v.Planner == nil {
		return rel.Relation{}, fault.Invalid("the view is empty: start it with stream.From")
	}
	return v.Planner.Plan(tx)
}
