package exec

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

var tableOptions = merged(commonOptions, optionsOf(tableParameters), recorded("CLUSTER~BY COPY~GRANTS"),
	options{"STAGE_FILE_FORMAT": anyText, "STAGE_COPY_OPTIONS": anyText, "CHANGE_TRACKING": boolean, "ENABLE_SCHEMA_EVOLUTION": onlyAs("FALSE")})

func init() {
	kinds[catalog.Table] = &objectKind{
		options: tableOptions, modifiers: "TEMPORARY TRANSIENT", renames: true,
		create: createTable, reconcile: reconcileTable, clone: cloneTable, alter: alterTable, changed: changedTable,
		created: func(st *statement, c *ast.Create, o *catalog.Object) error {
			return cmp.Or(st.checkReferences(o, c.Constraints), changedTable(st, o, &catalog.Object{}))
		},
		header: "created_on:time name database_name schema_name kind comment cluster_by rows:int bytes:int owner retention_time " +
			"automatic_clustering change_tracking is_external enable_schema_evolution owner_role_type is_event is_hybrid is_iceberg is_dynamic",
		terse: "created_on name kind database_name schema_name",
		row:   tableRow, describe: describeRelation,
	}
	shows["TABLE"] = func(st *statement, show *ast.Show) (*Result, error) {
		return st.list(show, kinds[catalog.Table], catalog.Table, catalog.DynamicTable, catalog.ExternalTable)
	}
	shows["OBJECT"] = func(st *statement, show *ast.Show) (*Result, error) {
		k := *kinds[catalog.Table]
		k.header = "created_on:time name database_name schema_name kind comment cluster_by rows:int bytes:int owner retention_time"
		return st.list(show, &k, catalog.Table, catalog.DynamicTable, catalog.ExternalTable, catalog.View)
	}
}

func createTable(st *statement, c *ast.Create, o, _ *catalog.Object) (err error) {
	if o.Properties["COPY GRANTS"] != "" && !c.OrReplace && c.Like.IsZero() {
		return fault.Compilation("Invalid operation COPY GRANTS without specifying source object: it needs OR REPLACE, LIKE or CLONE.")
	}
	var (
		columns []storage.Column
		rules   spec.Rules
		rows    rel.Relation
	)
	switch {
	case c.Template != nil:
		if columns, err = st.template(c.Template); err != nil {
			return err
		}
	case !c.Like.IsZero():
		from, err := st.object(ast.Object{Kind: "TABLE", Name: c.Like}, st.Scope)
		if from == nil {
			return err
		}
		if columns, err = columnsOf(st.Binder, from); err != nil {
			return err
		}
		rules = spec.RulesOf(from)
		if key := from.Properties["CLUSTER BY"]; key != "" && c.Options.Get("CLUSTER BY") == nil {
			o.Set("CLUSTER BY", key)
		}
		copyGrants(o, from)
	case c.Query != nil:
		st.Streams = plan.ConsumeStreams
		if rows, err = st.AcquireQuery(c.Query); err != nil {
			return err
		}
		fallthrough
	default:
		if columns, err = st.tableColumns(c, rows); err != nil {
			return err
		}
	}
	if err := st.declareRules(&rules, c, columns); err != nil {
		return err
	}
	t, err := st.Tx.CreateTable(catalog.FullName(st.Tx, o), columns...)
	o.ID = store.ID(t)
	o.Spec = &spec.Table{Rules: rules}
	if err != nil || c.Query == nil {
		return err
	}
	if o.Properties["CHANGE_TRACKING"] == "TRUE" {
		err = st.Tx.TrackChanges(t, true)
	}
	var w *plan.Write
	if err == nil {
		w, err = st.InsertInto(o, rows)
	}
	if err == nil {
		_, err = st.perform(w)
	}
	return err
}

// tableColumns returns the columns that c lists, or that rows, its query, has.
func (st *statement) tableColumns(c *ast.Create, rows rel.Relation) (columns []storage.Column, err error) {
	if columns = make([]storage.Column, len(c.Columns)); c.Query != nil {
		if columns, err = plan.Storable(rows, c.Query, c.Columns != nil); err != nil {
			return nil, err
		}
	}
	if c.Columns != nil && len(c.Columns) != len(columns) {
		return nil, fault.InvalidColumnList.Errorf("Invalid column definition list: it has %d column(s), and the query %d", len(c.Columns), len(columns))
	}
	for i, def := range c.Columns {
		if columns[i], err = st.column(def, columns[i].Type); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func changedTable(st *statement, o, old *catalog.Object) error {
	if err := cmp.Or(st.checkClusterKey(o), st.settleDefaults(o, old, tableStagePrefix)); err != nil {
		return err
	}
	if tracking := o.Properties["CHANGE_TRACKING"]; tracking != old.Properties["CHANGE_TRACKING"] {
		if err := st.Tx.TrackChanges(o.Table(), tracking == "TRUE"); err != nil {
			return err
		}
	}
	return resync(st, o, old)
}

func cloneTable(c *cloning, from, o *catalog.Object) error {
	rows, err := c.Tx.Read(from.Table())
	if !c.at.IsZero() {
		rows, err = c.Tx.ReadAt(from.Table(), c.at)
	}
	if c.whole() && errors.Is(err, storage.ErrNoHistory) && store.Precedes(c.at, from.Created) {
		return errLeftOut
	}
	if err != nil {
		return err
	}
	t, err := c.Tx.CloneTable(catalog.FullName(c.Tx, o), rows)
	o.ID = store.ID(t)
	c.later = append(c.later, func() error {
		for _, column := range rows.Columns() {
			if d, ok := column.Default.(*sequenceDefault); ok && c.copyOf(d.sequence) != d.sequence {
				err := c.Tx.AlterColumn(t, ident.Quote(column.Name), func(column *storage.Column) { column.Default = &sequenceDefault{c.copyOf(d.sequence), d.text} })
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
	return err
}

func alterTable(st *statement, o *catalog.Object, a ast.Action) error {
	t := o.Table()
	switch a.Verb {
	case "SET", "UNSET":
		if a.Options.Get("CHANGE_TRACKING") != nil { // a stream may have turned it on since it was last set
			info, _ := st.Tx.Info(t)
			o = catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) { o.Set("CHANGE_TRACKING", strings.ToUpper(strconv.FormatBool(info.Tracked))) })
		}
		return st.setProperties(o, a)
	case "SWAP WITH":
		return st.swap(o, a.Names[0])
	case "SUSPEND RECLUSTER", "RESUME RECLUSTER":
		return nil
	case "DROP CLUSTERING KEY":
		return st.setProperties(o, ast.Action{Verb: "UNSET", Options: ast.Options{{Name: "CLUSTER BY"}}})
	case "ADD COLUMN":
		return st.addColumn(o, a.Column, a.Constraints)
	case "DROP COLUMN":
		if err := st.dropColumn(o, a.Column.Name); !a.IfExists || !errors.Is(err, storage.ErrNotFound) {
			return err
		}
		return nil
	case "RENAME COLUMN":
		to := a.Names[0].Last()
		return cmp.Or(st.Tx.RenameColumn(t, ident.Quote(a.Column.Name), ident.Quote(to)), st.followColumn(o, a.Column.Name, to))
	case "SET NOT NULL", "DROP NOT NULL", "DROP DEFAULT", "SET DEFAULT", "SET TYPE":
		return st.changeColumn(o, a)
	}
	return alterRules(st, o, a)
}

// reconcileTable makes a table's columns those of c: it drops those that c lacks and adds its new ones.
func reconcileTable(st *statement, c *ast.Create, o *catalog.Object) error {
	old, err := columnsOf(st.Binder, o)
	columns, badColumns := st.tableColumns(c, rel.Relation{})
	if err = cmp.Or(err, badColumns, store.CheckNames(columns)); err != nil {
		return err
	}
	err = st.editRules(o, func(rules *spec.Rules) error {
		rules.Constraints, rules.Comments = nil, nil
		return st.declareRules(rules, c, columns)
	})
	last, added := -1, false
	for i := 0; i < len(columns) && err == nil; i++ {
		want := columns[i]
		switch at := slices.IndexFunc(old, func(c storage.Column) bool { return c.Name == want.Name }); {
		case at < 0:
			err, added = st.appendColumn(o, want), true
		case added || at < last:
			err = fault.Compilation("CREATE OR ALTER TABLE cannot reorder columns, and adds new ones only at the end: see '%s'", want.Name)
		default:
			last, err = at, st.alterColumn(o, want.Name, func(c *storage.Column) error {
				if c.Type, c.Required = want.Type, want.Required; defaultText(want) == defaultText(*c) {
					return nil
				}
				return changeDefault(c, want.Default)
			})
		}
	}
	for _, have := range old {
		if err == nil && !slices.ContainsFunc(columns, func(c storage.Column) bool { return c.Name == have.Name }) {
			err = st.dropColumn(o, have.Name)
		}
	}
	return cmp.Or(err, st.checkReferences(o, c.Constraints))
}

func (st *statement) dropColumn(o *catalog.Object, name string) error {
	return cmp.Or(st.Tx.DropColumn(o.Table(), ident.Quote(name)), st.followColumn(o, name, ""))
}

// rowCount returns the cell for a table's number of rows: NULL for a view or a dropped table.
func rowCount(tx *storage.Tx, o *catalog.Object) any {
	if rows, err := private.Of(tx).Read(o.Table()); err == nil {
		return rows.Len()
	}
	return nil
}

func tableRow(st *statement, o *catalog.Object) ([]any, error) {
	database, schema := place(st.Tx, o)
	kind := "TABLE"
	switch {
	case o.Kind == catalog.View:
		kind = "VIEW"
	case o.Session != 0:
		kind = "TEMPORARY"
	case o.Transient:
		kind = "TRANSIENT"
	}
	info, _ := st.Tx.Info(o.Table())
	cluster := o.Properties["CLUSTER BY"]
	return []any{o.Created, o.Name, database, schema, kind, o.Comment(), either(cluster != "", "LINEAR"+cluster, ""), rowCount(st.Tx, o), nil, o.Owner, retentionDays(st.Tx, o),
		either(cluster != "", "ON", "OFF"), either(info.Tracked, "ON", "OFF"), either(o.Kind == catalog.ExternalTable, "Y", "N"), "N", "ROLE", "N", "N", "N",
		either(o.Kind == catalog.DynamicTable, "Y", "N")}, nil
}
