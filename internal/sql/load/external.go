package load

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

// ExternalColumns checks the columns that c defines for an external table, and returns them with their types.
func ExternalColumns(b *plan.Binder, format pipe.Format, c *ast.Create) ([]storage.Column, error) {
	if format.ParseHeader {
		return nil, fault.Compilation("the file format of an external table cannot have PARSE_HEADER = TRUE")
	}
	_, exprs, err := bindExternal(b, format, c.Columns)
	if err != nil {
		return nil, err
	}
	var columns []storage.Column
	for i, def := range c.Columns {
		columns = append(columns, storage.Column{Name: def.Name, Type: exprs[i].Type()})
	}
	return columns, checkPartitions(c, exprs)
}

// ExternalTransform returns what computes the columns of an external table from a file's records.
func ExternalTransform(b *plan.Binder, table *spec.ExternalTable) (pipe.Transform, error) {
	f, exprs, err := bindExternal(b, table.Format, table.Columns)
	if err != nil {
		return nil, err
	}
	return f.computing(b, exprs), nil
}

// bindExternal binds an external table's columns over VALUE and the file's metadata.
func bindExternal(b *plan.Binder, format pipe.Format, defs []ast.ColumnDef) (f *fileSource, exprs []rel.Expr, err error) {
	f = newFileSource(format)
	f.Columns = []*rel.Column{f.add("VALUE", storage.Variant, (*pipe.Rows).Value)}
	f.Names = []string{"VALUE"}
	f.Positional = nil
	for _, def := range defs {
		if def.Computed == nil {
			return nil, nil, plan.At(def, fault.Compilation("External table column %s must be defined using an expression: %[1]s type AS (VALUE:...)", def.Name))
		}
		t, err := function.Type(b.Env(), def.Type)
		if err != nil {
			return nil, nil, err
		}
		e, err := b.ExprOver(def.Computed.Expr, f.Source)
		if err == nil {
			e, err = function.Cast(b.Env(), e, t)
		}
		if err != nil {
			return nil, nil, err
		}
		exprs = append(exprs, e)
	}
	return f, exprs, nil
}

// checkPartitions fails unless each partition column is made of the file's name alone.
func checkPartitions(c *ast.Create, exprs []rel.Expr) (err error) {
	by := c.Options.Get("PARTITION BY")
	if by == nil {
		return nil
	}
	for _, key := range by.List {
		column, _ := key.Expr.(*ast.Column)
		i := slices.IndexFunc(c.Columns, func(def ast.ColumnDef) bool { return column != nil && def.Name == column.Last() })
		if i < 0 {
			return plan.At(key, fault.Compilation("invalid identifier '%s': PARTITION BY takes columns of the table", key.Text))
		}
		rel.Uses(exprs[i], func(used *rel.Column) {
			if used.Name != string(pipe.FileName) {
				err = plan.At(key, fault.Compilation("Defining expression for partition column %s is invalid: it may use only METADATA$FILENAME.", key.Text))
			}
		})
	}
	return err
}
