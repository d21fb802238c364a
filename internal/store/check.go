package store

import "github.com/firnlib/firn/internal/base/value"

// A RowCheck refuses rows before they enter a table. They have a vector for each of its columns.
type RowCheck interface {
	Check(tx *Tx, t TableInfo, rows Columns) error
}

// SetCheck has every later insert or update of t pass check, which may be nil. A clone keeps it.
func (tx *Tx) SetCheck(t Table, check RowCheck) error {
	return tx.redefine(t, func(def *definition) { def.check = check })
}

// checkRows runs the check of a table on n rows, whose vectors are by slot.
func (tx *Tx) checkRows(def *definition, bySlot []*value.Vector, n int) error {
	rows := Columns{Len: n}
	for _, c := range def.Columns {
		rows.Vectors = append(rows.Vectors, bySlot[c.slot])
	}
	return def.check.Check(tx, def.TableInfo, rows)
}
