package pipe

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/storage"
)

// maxNewColumns is how many columns Snowflake lets one load add.
const maxNewColumns = 100

// evolve gives the table of c the columns that only f has, and drops NOT NULL from those that f lacks.
// It reports whether the table changed.
func (s *Service) evolve(tx *storage.Tx, c *Copy, f File) (changed bool, err error) {
	table, err := tx.Info(c.Table)
	if err != nil {
		return false, err
	}
	in := s.newInferrer(Inference{Format: c.Format, IgnoreCase: c.Match == CaseInsensitive})
	in.lenient = true
	// A file that cannot be read evolves nothing. The load then reports it, under ON_ERROR.
	if in.read(tx.Context(), f) != nil || len(in.fields) == 0 {
		return false, nil //nolint:nilerr // as said above
	}
	added := slices.DeleteFunc(in.result(), func(field Field) bool {
		return slices.ContainsFunc(table.Columns, func(column storage.Column) bool { return c.Match.same(field.Name, column.Name) })
	})
	switch {
	case len(added) > maxNewColumns:
		return false, fault.Invalid("Schema evolution can add at most %d columns in one load, and '%s' has %d new ones.", maxNewColumns, f.Name(), len(added))
	case len(added) > 0 && c.Format.IsCSV() && !c.Format.AnyFieldCount:
		return false, fault.Invalid("Schema evolution from the CSV file '%s' needs ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE.", f.Name())
	}
	for _, column := range table.Columns {
		inFile := slices.ContainsFunc(in.fields, func(field Field) bool { return c.Match.same(field.Name, column.Name) })
		if !column.Required || inFile || c.takesMetadata(column.Name) {
			continue
		}
		changed = true
		if err := private.Of(tx).AlterColumn(c.Table, ident.Quote(column.Name), func(c *storage.Column) { c.Required = false }); err != nil {
			return false, err
		}
	}
	for _, field := range added {
		changed = true
		if err := private.Of(tx).AddColumn(c.Table, storage.Column{Name: field.Name, Type: field.Type}); err != nil {
			return false, err
		}
	}
	return changed, nil
}

func (c *Copy) takesMetadata(column string) bool {
	for name := range c.IncludeMetadata {
		if ident.Normalize(name) == column {
			return true
		}
	}
	return false
}
