package exec

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/load"
	"github.com/firnlib/firn/internal/sql/option"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

func createExternal(st *statement, c *ast.Create, o, _ *catalog.Object) error {
	location := c.Options.Get("LOCATION")
	p := o.Properties
	switch {
	case c.Template != nil:
		return fault.Unsupported("CREATE EXTERNAL TABLE ... USING TEMPLATE")
	case c.RowPolicy != nil || slices.ContainsFunc(c.Columns, func(def ast.ColumnDef) bool { return def.Mask != nil || def.NotNull }):
		return fault.Unsupported("a policy or NOT NULL in an external table")
	case c.Query != nil:
		return fault.Compilation("an external table cannot be made AS a query")
	case location == nil || location.Location == nil || location.Location.URL != "":
		return fault.Compilation("an external table needs LOCATION = @stage/path")
	case p["FILE_FORMAT"] == "":
		return fault.Compilation("an external table needs a FILE_FORMAT of its own: it does not inherit the stage's")
	}
	from, err := load.Locate(st.binder, *location.Location, "READ")
	format, badFormat := option.FirstFormat(st.binder, p["FILE_FORMAT"])
	if err = cmp.Or(err, badFormat); err != nil {
		return err
	}
	columns, err := load.ExternalColumns(st.binder, format, c)
	if err != nil {
		return err
	}
	external := pipe.ExternalSpec{From: from.Location, Pattern: p["PATTERN"], Format: format, Columns: columns, AutoRefresh: p["AUTO_REFRESH"] != "FALSE"}
	private.Of(&external).Hosted = true
	l, err := st.engine.Files.CreateExternal(st.tx, catalog.FullName(st.tx, o), external)
	record := &spec.ExternalTable{Columns: c.Columns, Format: format}
	o.ID = store.ID(l)
	o.Spec = record
	return cmp.Or(err, st.declareRules(&record.Rules, c, columns))
}

func createdExternal(st *statement, _ *ast.Create, o *catalog.Object) error {
	if o.Properties["REFRESH_ON_CREATE"] == "FALSE" {
		return nil
	}
	_, err := st.engine.Files.RefreshListing(st.tx, pipe.Listing(o.ID), "")
	return err
}

func droppingExternal(st *statement, o *catalog.Object) error {
	pipe.Listing(o.ID).Release(st.tx)
	return nil
}

// resolveExternal plans the columns of an external table anew.
func (e *Engine) resolveExternal(tx *storage.Tx, l pipe.Listing) (pipe.Transform, error) {
	table := catalog.Live(tx, store.ID(l))
	if table == nil {
		return nil, fault.New(fault.ErrNotFound, "the external table was dropped")
	}
	transform, err := load.ExternalTransform(e.ownerBinder(tx, table), table.Spec.(*spec.ExternalTable))
	return transform, plan.Within(table.Name, err)
}

func alterExternal(st *statement, o *catalog.Object, a ast.Action) error {
	l := pipe.Listing(o.ID)
	switch a.Verb {
	case "REFRESH":
		return st.refreshListing(l, o.Kind, a)
	case "ADD FILES", "REMOVE FILES":
		var all []pipe.Change
		for _, file := range a.Options {
			change := l.RemoveFile
			if a.Verb == "ADD FILES" {
				change = func(tx *storage.Tx, path string) ([]pipe.Change, error) { return st.engine.Files.AddFile(tx, l, path) }
			}
			changes, err := change(st.tx, file.Text)
			all = append(all, changes...)
			if err != nil {
				return err
			}
		}
		st.answer = result.Registered.Of(all...)
		return nil
	case "SET", "UNSET":
		err := st.setProperties(o, a)
		l.SetAutoRefresh(st.tx, catalog.Get(st.tx, o.ID).Properties["AUTO_REFRESH"] != "FALSE")
		return err
	}
	return errUnknownAction
}
