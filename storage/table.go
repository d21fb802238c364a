package storage

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/store"
)

// A Table is the id of a table.
type Table = store.Table

// TableInfo describes a table: its Name, its Columns (which must not be changed), its
// Retention, whether its changes are Tracked, and whether it was Dropped.
type TableInfo = store.TableInfo

// Retention says how long a table keeps its past. Keep is DATA_RETENTION_TIME_IN_DAYS, one day
// by default. Extend is MAX_DATA_EXTENSION_TIME_IN_DAYS, for a stream that is behind: 14 days.
type Retention = store.Retention

// CreateTable makes an empty table. The name is for errors: a store does not look tables
// up by name. For a table that SQL can see, use the method of firn.Account.
func (tx *Tx) CreateTable(name string, columns ...Column) (Table, error) {
	return tx.inner().CreateTable(name, columns...)
}

// CloneTable makes a table with the columns and rows of from, in constant time. Its history starts now.
func (tx *Tx) CloneTable(name string, from *Snapshot) (Table, error) {
	if from == nil {
		return 0, fault.Nil("CloneTable", "snapshot")
	}
	return tx.inner().CloneTable(name, from.inner())
}

// Info describes t, even if it is dropped, until its retention has passed.
func (tx *Tx) Info(t Table) (TableInfo, error) { return tx.inner().Info(t) }

// DropTable makes t unreadable. It can be restored until its retention has passed.
func (tx *Tx) DropTable(t Table) error { return tx.inner().DropTable(t) }

// UndropTable restores a dropped table with its rows, history and streams.
func (tx *Tx) UndropTable(t Table) error { return tx.inner().UndropTable(t) }

// SetRetention changes t's retention. It brings back nothing that has expired.
func (tx *Tx) SetRetention(t Table, r Retention) error { return tx.inner().SetRetention(t, r) }

// TrackChanges turns on or off the reading of t's changes from now on.
func (tx *Tx) TrackChanges(t Table, on bool) error { return tx.inner().TrackChanges(t, on) }

// LockTable holds t against updates, deletes and changes of shape by others until tx ends.
func (tx *Tx) LockTable(t Table) error { return tx.inner().LockTable(t) }

// AddColumn adds c as the last column. Older rows, past ones included, hold its default.
func (tx *Tx) AddColumn(t Table, c Column) error { return tx.inner().AddColumn(t, c) }

// DropColumn removes a column from t and from its past.
func (tx *Tx) DropColumn(t Table, name string) error { return tx.inner().DropColumn(t, name) }

// RenameColumn gives a column another name.
func (tx *Tx) RenameColumn(t Table, name, to string) error {
	return tx.AlterColumn(t, name, func(c *Column) { c.Name = ident.Normalize(to) })
}

// AlterColumn applies change to a column. As on Snowflake, a type may only
// lengthen or change its precision, and the present rows must fit.
func (tx *Tx) AlterColumn(t Table, name string, change func(*Column)) error {
	if change == nil {
		return fault.Nil("AlterColumn", "change")
	}
	return tx.inner().AlterColumn(t, name, change)
}
