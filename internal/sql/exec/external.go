package exec

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

func init() {
	kinds[catalog.ExternalTable] = &objectKind{
		options: merged(commonOptions, recorded("LOCATION FILE_FORMAT PATTERN PARTITION~BY COPY~GRANTS AWS_SNS_TOPIC INTEGRATION"),
			options{"AUTO_REFRESH": boolean, "REFRESH_ON_CREATE": boolean, "PARTITION_TYPE": onlyAs("AUTO"), "TABLE_FORMAT": onlyAs("UNSPECIFIED")}),
		permanent: "LOCATION FILE_FORMAT PATTERN PARTITION~BY AWS_SNS_TOPIC INTEGRATION REFRESH_ON_CREATE PARTITION_TYPE TABLE_FORMAT",
		renames:   true, create: createExternal, alter: alterExternal, describe: describeRelation,
		created: func(st *statement, _ *ast.Create, o *catalog.Object) (err error) {
			if o.Properties["REFRESH_ON_CREATE"] != "FALSE" {
				_, err = st.engine.Files.RefreshListing(st.Tx, pipe.Listing(o.ID), "")
			}
			return err
		},
		dropping: func(st *statement, o *catalog.Object) error {
			pipe.Listing(o.ID).Release(st.Tx)
			return nil
		},
		header: "created_on:time name database_name schema_name invalid invalid_reason owner comment location file_format_type owner_role_type",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			database, schema := place(st.Tx, o)
			format, _, _ := formatProperties(st.Binder, o.Properties["FILE_FORMAT"]) // a named one may be gone
			return []any{o.Created, o.Name, database, schema, false, nil, o.Owner, o.Comment(), o.Properties["LOCATION"], formatType(format), "ROLE"}, nil
		},
	}
}

// bindExternal binds an external table's columns over VALUE and the file's metadata.
func bindExternal(b *plan.Binder, format pipe.Format, defs []ast.ColumnDef) (f *fileSource, exprs []rel.Expr, err error) {
	f = newFileSource(format)
	f.Columns, f.Names, f.Positional = []*rel.Column{f.add("VALUE", storage.Variant, (*pipe.Rows).Value)}, []string{"VALUE"}, nil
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

func createExternal(st *statement, c *ast.Create, o, _ *catalog.Object) error {
	location, p := c.Options.Get("LOCATION"), o.Properties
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
	from, err := locate(st.Binder, *location.Location, "READ")
	format, badFormat := formatFrom(st.Binder, p["FILE_FORMAT"])
	if err = cmp.Or(err, badFormat); err != nil {
		return err
	}
	_, exprs, err := bindExternal(st.Binder, format, c.Columns)
	if err == nil {
		err = checkPartitions(c, exprs)
	}
	if err != nil {
		return err
	}
	var l pipe.Listing
	external := pipe.ExternalSpec{From: from.Location, Pattern: p["PATTERN"], Format: format, AutoRefresh: p["AUTO_REFRESH"] != "FALSE"}
	for i, def := range c.Columns {
		external.Columns = append(external.Columns, storage.Column{Name: def.Name, Type: exprs[i].Type()})
	}
	private.Of(&external).Resolve = func(files *pipe.Service, tx *storage.Tx) (pipe.Transform, error) {
		table := catalog.Live(tx, store.ID(l))
		if table == nil {
			return nil, fault.New(fault.ErrNotFound, "the external table was dropped")
		}
		b := ownerBinder(files, tx, table)
		f, exprs, err := bindExternal(b, format, c.Columns)
		if err != nil {
			return nil, plan.Within(table.Name, err)
		}
		return f.computing(b, exprs), nil
	}
	l, err = st.engine.Files.CreateExternal(st.Tx, catalog.FullName(st.Tx, o), external)
	record := &spec.Table{}
	o.ID, o.Spec = store.ID(l), record
	return cmp.Or(err, st.declareRules(&record.Rules, c, external.Columns))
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
			changes, err := change(st.Tx, file.Text)
			if all = append(all, changes...); err != nil {
				return err
			}
		}
		st.answer = changeListing(all)
		return nil
	case "SET", "UNSET":
		err := st.setProperties(o, a)
		l.SetAutoRefresh(st.Tx, catalog.Get(st.Tx, o.ID).Properties["AUTO_REFRESH"] != "FALSE")
		return err
	}
	return errUnknownAction
}
