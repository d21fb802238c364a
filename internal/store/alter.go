package store

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// reshape replaces t's columns with what change makes of a copy of them. No row is rewritten.
func (tx *Tx) reshape(t Table, change func(def *definition) error) error {
	return tx.write(func() error {
		if err := tx.LockTable(t); err != nil {
			return err
		}
		old, err := tx.definition(t)
		if err != nil {
			return err
		}
		next := *old
		next.Columns = slices.Clone(old.Columns)
		err = change(&next)
		if err == nil {
			err = CheckNames(next.Columns)
		}
		if err != nil {
			return fault.In(err, old.Name, "", 0)
		}
		return tx.redefine(t, func(def *definition) { def.Columns, def.slots = next.Columns, next.slots })
	})
}

// AddColumn adds c as the last column. Older rows, past ones included, hold its default.
func (tx *Tx) AddColumn(t Table, c Column) error {
	return tx.reshape(t, func(def *definition) error {
		rows, err := tx.Read(t)
		if err != nil {
			return err
		}
		c, err = tx.adopt(c, def.slots)
		if err != nil {
			return err
		}
		if _, numbered := c.Default.(*Identity); numbered && rows.Len() > 0 {
			return fault.Invalid("Cannot add column '%s' with non-constant default to non-empty table '%s'.", c.Name, def.Name)
		} else if !numbered && c.Default != nil {
			optional := c
			optional.Required = false
			v, err := tx.Conform(&optional, nil, 1)
			if err != nil {
				return err
			}
			c.backfill = v.Get(0)
		}
		if c.Required && c.backfill.IsNull() && rows.Len() > 0 {
			return fault.Invalid("Non-nullable column '%s' cannot be added to non-empty table '%s' unless it has a non-null default value.", c.Name, def.Name)
		}
		def.Columns = append(def.Columns, c)
		def.slots++
		return nil
	})
}

// DropColumn removes a column from t and from its past.
func (tx *Tx) DropColumn(t Table, name string) error {
	return tx.reshape(t, func(def *definition) error {
		i, err := ColumnIndex(def.Columns, name)
		if err != nil {
			return err
		}
		if len(def.Columns) == 1 {
			return fault.Invalid("cannot drop the only column in table '%s'", def.Name)
		}
		def.Columns = slices.Delete(def.Columns, i, i+1)
		return nil
	})
}

// AlterColumn applies change to a column. As on Snowflake, a type may only
// lengthen or change its precision, and the present rows must fit.
func (tx *Tx) AlterColumn(t Table, name string, change func(*Column)) error {
	return tx.reshape(t, func(def *definition) error {
		i, err := ColumnIndex(def.Columns, name)
		if err != nil {
			return err
		}
		old := def.Columns[i]
		c := &def.Columns[i]
		change(c)
		c.slot, c.backfill = old.slot, old.backfill
		if err := tx.checkColumn(*c); err != nil {
			return err
		}
		binary := c.Type.Kind == value.Binary && c.Type != old.Type
		recollated := value.CollationOf(c.Type) != value.CollationOf(old.Type)
		if c.Type.Kind != old.Type.Kind || c.Type.Scale != old.Type.Scale || c.Type.Length < old.Type.Length || binary || recollated {
			return fault.ColumnTypeChange.Errorf("cannot change column %s from type %s to %s", c.Name, old.Type, c.Type)
		}
		if (!c.Required || old.Required) && c.Type.Precision >= old.Type.Precision {
			return nil
		}
		rows, err := tx.Read(t)
		if err != nil {
			return err
		}
		for batch := range rows.Batches() {
			if _, err := tx.Conform(c, batch.Vector(&old), batch.Len()); err != nil {
				return err
			}
		}
		return nil
	})
}
