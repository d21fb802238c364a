package dynamic

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
)

// A reshaping says how far the columns of a table had to change.
type reshaping uint8

const (
	unchanged reshaping = iota
	adjusted            // some were dropped, widened, or added at the end
	reordered           // some had to be dropped and added again, further on
)

// reshape gives the table o the wanted columns. One that it keeps never becomes narrower.
func reshape(tx *storage.Tx, o *catalog.Object, wanted []storage.Column) (change reshaping, err error) {
	info, err := tx.Info(o.Table())
	if err != nil {
		return unchanged, err
	}
	stale := slices.Clone(info.Columns)
	var added []storage.Column
	passed := 0 // how many of stale come before the last column that was kept
	for _, want := range wanted {
		i := slices.IndexFunc(stale, func(c storage.Column) bool { return c.Name == want.Name })
		switch {
		case i < 0:
			added = append(added, want)
			continue
		case added != nil || i < passed:
			added = append(added, want)
			change = reordered
			continue
		case stale[i].Type.Kind != want.Type.Kind:
			return change, fault.ColumnTypeChange.Errorf("cannot change column %s of dynamic table %s from type %s to %s. Create the table again.",
				want.Name, o.Name, stale[i].Type, want.Type)
		case isWider(want.Type, stale[i].Type):
			if err := tx.AlterColumn(o.Table(), ident.Quote(want.Name), func(c *storage.Column) { c.Type = want.Type }); err != nil {
				return change, err
			}
		}
		stale = slices.Delete(stale, i, i+1)
		passed = i
	}
	if len(stale) > 0 || len(added) > 0 {
		change = max(change, adjusted)
	}
	return change, exchangeColumns(tx, o, stale, added)
}

func isWider(a, b storage.Type) bool {
	return a.Kind == value.Number && a.Scale == b.Scale && a.Precision > b.Precision || a.Kind == value.Text && a.Length > b.Length
}

// exchangeColumns drops some columns of o and adds others, which may have the same names.
func exchangeColumns(tx *storage.Tx, o *catalog.Object, stale, added []storage.Column) error {
	predicate, _ := parse.Expr(cmp.Or(spec.DynamicTableOf(o).Frozen, "FALSE")) // it was parsed once already
	needed := slices.Concat(spec.ColumnsIn(spec.ClusterKey(o)), spec.ColumnsIn(predicate))
	// The stale ones go last, since a table must always have a column.
	aside := func(i int) string { return fmt.Sprint(`"stale `, i, `"`) }
	for i, c := range stale {
		returns := slices.ContainsFunc(added, func(other storage.Column) bool { return other.Name == c.Name })
		if !returns && slices.Contains(needed, c.Name) {
			return fault.Compilation("Cannot drop column '%s' of dynamic table %s, which its clustering key or frozen region uses.", c.Name, o.Name)
		}
		if err := tx.RenameColumn(o.Table(), ident.Quote(c.Name), aside(i)); err != nil {
			return err
		}
	}
	for _, c := range added {
		if err := tx.AddColumn(o.Table(), storage.Column{Name: c.Name, Type: c.Type}); err != nil {
			return err
		}
	}
	for i := range stale {
		if err := tx.DropColumn(o.Table(), aside(i)); err != nil {
			return err
		}
	}
	return nil
}

// reinitReason says which change from the lineage old to now makes Snowflake reinitialize a table, or returns "".
func reinitReason(old, now spec.Lineage) string {
	if old.Dependencies == nil {
		return ""
	}
	if !slices.Equal(old.Dependencies, now.Dependencies) {
		return "A table, view, function or policy that the definition uses was replaced or changed."
	}
	for _, read := range now.ColumnsRead {
		i := slices.IndexFunc(old.ColumnsRead, func(was spec.ColumnRead) bool { return was.Table == read.Table && was.Column.Name == read.Column.Name })
		if i < 0 && read.Column.Default != nil {
			return "A column with a default was added to a base table."
		}
		if i >= 0 && !isSameColumn(old.ColumnsRead[i].Column, read.Column) {
			return "A column of a base table was dropped and added again."
		}
	}
	return ""
}

// isSameColumn reports whether b is a after ALTER COLUMN, and no other column of its name.
func isSameColumn(a, b storage.Column) bool {
	a.Type = b.Type
	a.Required = b.Required
	a.Default = b.Default
	return a == b
}
