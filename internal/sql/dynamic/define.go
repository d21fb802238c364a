package dynamic

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// Define checks the definition that c, whose text that is, gives the table o, which may be a draft.
// It returns the state that a new table starts with, and the plan of c's query if it has one.
func (l *Language) Define(tx *storage.Tx, o *catalog.Object, c *ast.Create, text string) (*spec.Dynamic, rel.Relation, error) {
	d := &spec.Dynamic{Definition: spec.Definition{Text: text, QueryText: c.Text, Query: c.Query, ListsColumns: c.Columns != nil}}
	switch {
	case slices.ContainsFunc(c.Columns, func(def ast.ColumnDef) bool { return def.Default != nil || def.Identity }):
		return nil, rel.Relation{}, fault.Compilation("a column of a dynamic table cannot have a default")
	case c.At != nil && (c.Body == nil || c.Backfill == nil):
		return nil, rel.Relation{}, fault.Compilation("START AT needs BACKFILL FROM and REFRESH USING")
	case c.Body != nil:
		d.DML = c.Body.Stmt
		d.Mode = spec.Custom
		return d, rel.Relation{}, checkCustom(o, c)
	}
	q, err := l.bind(tx, o, c.Query, &plan.Refresh{})
	if err == nil {
		err = l.chooseMode(tx, o, &d.Definition)
	}
	if err != nil {
		return nil, rel.Relation{}, err
	}
	for i, name := range d.Key { // by the names of the table's own columns
		if position := slices.Index(q.Names, name); len(c.Columns) == len(q.Names) {
			d.Key[i] = c.Columns[position].Name
		}
	}
	d.Inputs = q.Inputs
	d.Sources = q.Sources
	if d.Mode != spec.Full {
		err = track(tx, o, q.Sources)
	}
	return d, q.Relation, err
}

// Install finishes the new table o, which is now in the catalog with the state that [Language.Define] gave. b is its creator's.
func (l *Language) Install(b *plan.Binder, o *catalog.Object, c *ast.Create) error {
	tx := b.Tx
	return edit(tx, o.ID, func(d *spec.Dynamic) (err error) {
		if c.Backfill != nil {
			d.Backfilled = true
			err = l.backfill(b, o, c.Backfill)
		}
		var start storage.Point
		if err == nil && c.At != nil && c.Clone.IsZero() {
			start, err = b.Point(c.At)
		}
		if err == nil && d.Mode == spec.Custom {
			err = l.openFeeds(tx, o, d, stream.Options{At: start, InitialRows: !d.Backfilled})
		}
		d.Describe(o, "CREATE_DYNAMIC_TABLE", tx.Now())
		return err
	})
}

// Redefine does CREATE OR ALTER on the table o. to is what [Language.Define] gave, and columns are those that it implies.
// Nothing is refreshed: a new column is NULL until the next refresh.
func (l *Language) Redefine(tx *storage.Tx, o *catalog.Object, to *spec.Dynamic, columns []storage.Column) error {
	return edit(tx, o.ID, func(d *spec.Dynamic) error {
		old := d.Definition
		sameQuery := slices.Equal(strings.Fields(old.QueryText), strings.Fields(to.QueryText))
		d.Definition = to.Definition
		if spec.DynamicTableOf(o).Mode == spec.Auto && (sameQuery || old.Mode == spec.Incremental && d.Mode == spec.Adaptive) {
			d.Mode = old.Mode
			d.ModeReason = old.ModeReason
		}
		if (old.Mode == spec.Custom) != (d.Mode == spec.Custom) {
			return fault.Unsupported("CREATE OR ALTER between AS and REFRESH USING")
		}
		change, err := reshape(tx, o, columns)
		switch {
		case err != nil:
			return err
		case change == reordered:
			return fault.Compilation("CREATE OR ALTER DYNAMIC TABLE cannot reorder columns, and adds or renames them only at the end")
		case d.Mode == spec.Custom:
			return l.openFeeds(tx, o, d, stream.Options{})
		case !sameQuery || change != unchanged:
			d.Reinitialize = "The definition was changed."
		case (old.Mode == spec.Full) != (d.Mode == spec.Full):
			d.Reinitialize = "The refresh mode was changed."
		}
		d.Inputs = to.Inputs
		d.Sources = to.Sources
		return nil
	})
}

// CheckOptions fails unless the options of o suit each other, its owner and the tables that it reads.
// old is o before they were changed, or nil.
func (l *Language) CheckOptions(tx *storage.Tx, o, old *catalog.Object) error {
	options := spec.DynamicTableOf(o)
	var before spec.DynamicTable
	if old != nil {
		before = spec.DynamicTableOf(old)
	}
	switch {
	case options.Warehouse == "" || options.Lag == "" && !options.Unscheduled:
		return fault.MissingOption.Errorf("Missing option(s): a dynamic table needs TARGET_LAG and WAREHOUSE.")
	case options.Lag != "" && options.Unscheduled:
		return fault.Compilation("TARGET_LAG cannot be set with SCHEDULER = DISABLE")
	case options.SecondaryRoles != "" && options.User == "":
		return fault.Compilation("USE SECONDARY ROLES needs EXECUTE AS USER")
	}
	owner := catalog.OwnerScope(tx, o)
	if options.User != "" && options.User != before.User {
		if err := owner.MayImpersonate(tx, options.User); err != nil {
			return err
		}
	}
	if options.Warehouse != before.Warehouse || options.InitWarehouse != before.InitWarehouse {
		_, noWarehouse := warehouseOf(tx, o, options.Warehouse)
		_, noInitWarehouse := warehouseOf(tx, o, options.InitWarehouse)
		if err := cmp.Or(noWarehouse, noInitWarehouse); err != nil {
			return err
		}
	}
	if err := cmp.Or(checkLag(tx, o), l.CheckFrozen(tx, o)); err != nil || old == nil {
		return err
	}
	return edit(tx, o.ID, func(d *spec.Dynamic) error {
		if options.Lag != before.Lag {
			d.Refreshed = DataTimestamp(tx, old)
			d.Describe(o, "ALTER_TARGET_LAG", tx.Now())
		} else if options.Warehouse != before.Warehouse {
			d.Describe(o, "ALTER_WAREHOUSE", tx.Now())
		}
		return nil
	})
}

// warehouseOf finds a warehouse on which o may be refreshed.
func warehouseOf(tx *storage.Tx, o *catalog.Object, name string) (*catalog.Object, error) {
	warehouse := catalog.Child(tx, catalog.Root(tx).ID, catalog.Warehouse, name)
	if warehouse == nil || !scopeOf(tx, o).Can(tx, warehouse, catalog.Usage) {
		return nil, fault.NoRefreshWarehouse.Errorf("Dynamic table '%s' could not be refreshed because warehouse '%s' is missing, or role %s lacks USAGE on it.",
			o.Name, name, o.Owner)
	}
	return warehouse, nil
}

// checkLag fails if o wants to be fresher than a table that is refreshed for it, or reads itself.
func checkLag(tx *storage.Tx, o *catalog.Object) error {
	for _, above := range Ancestors(tx, o) {
		if above.ID == o.ID {
			return fault.Compilation("dynamic table %s cannot read itself", o.Name)
		}
	}
	lag := spec.DynamicTableOf(o).Lag
	for _, input := range upstream(tx, Of(tx, o).Inputs) {
		inputLag := spec.DynamicTableOf(input).Lag
		if own := spec.ParseLag(lag); own > 0 && own < spec.ParseLag(inputLag) {
			return fault.Compilation("The target lag of dynamic table '%s' (%s) must be greater than or equal to that of the dynamic table '%s' (%s), which it depends on.",
				o.Name, lag, input.Name, inputLag)
		}
	}
	return nil
}

// Clone gives the draft o the state of a clone of from, which is suspended.
func Clone(tx *storage.Tx, from, o *catalog.Object) error {
	d := Of(tx, from)
	if d.Mode == spec.Custom {
		return fault.Unsupported("cloning the dynamic table %s, which has REFRESH USING", from.Name)
	}
	clone := &spec.Dynamic{Definition: d.Definition, IsClone: true, Refreshed: d.Refreshed, Frozen: d.Frozen, Backfilled: d.Backfilled}
	clone.Scheduling = spec.Scheduling{SuspendReason: spec.SuspendedAsClone, Suspended: tx.Now()}
	clone.Describe(o, "CREATE_DYNAMIC_TABLE", tx.Now())
	spec.Dynamics.Set(tx, o.ID, clone)
	return nil
}

// Suspend takes o, and so the tables that read it, off the schedule.
func Suspend(tx *storage.Tx, o *catalog.Object) error {
	return edit(tx, o.ID, func(d *spec.Dynamic) error {
		d.Refreshed = DataTimestamp(tx, o)
		suspend(d, o, spec.SuspendedByUser, tx.Now())
		return nil
	})
}

func suspend(d *spec.Dynamic, o *catalog.Object, reason string, now time.Time) {
	d.SuspendReason = reason
	d.Suspended = now
	d.Describe(o, "SUSPEND", now)
}

// Resume undoes [Suspend].
func Resume(tx *storage.Tx, o *catalog.Object) error {
	return edit(tx, o.ID, func(d *spec.Dynamic) error {
		d.SuspendReason = ""
		d.Resumed = tx.Now()
		d.Failures = 0
		d.Describe(o, "RESUME", tx.Now())
		return nil
	})
}
