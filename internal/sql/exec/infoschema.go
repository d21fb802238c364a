package exec

import (
	"iter"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
)

const informationSchema = "INFORMATION_SCHEMA"

// A systemView lists the objects of some kinds that are in a database, or for kinds that no database holds, in the account.
type systemView struct {
	header string
	kinds  []catalog.Kind
	add    func(b *plan.Binder, list *Result, o *catalog.Object)
}

var systemViews = map[string]systemView{}

// accountUsage has the views of SNOWFLAKE.ACCOUNT_USAGE. Here they have no latency.
var accountUsage = map[string]func(s *Session, b *plan.Binder) (*Result, error){}

// SystemView implements [plan.Host].
func (s *Session) SystemView(b *plan.Binder, name []string) (r rel.Relation, err error) {
	last := name[len(name)-1]
	if len(name) == 3 && name[0] == "SNOWFLAKE_SAMPLE_DATA" && catalog.Child(b.Tx, catalog.Root(b.Tx).ID, catalog.Database, name[0]) == nil {
		return r, fault.Unsupported("SNOWFLAKE_SAMPLE_DATA; create the tables that you need in a database of that name")
	}
	if len(name) == 3 && name[0] == "SNOWFLAKE" && name[1] != informationSchema {
		return s.usageView(b, name)
	}
	if len(name) == 1 && b.Scope.Schema != informationSchema || len(name) > 1 && name[len(name)-2] != informationSchema {
		return r, nil
	}
	view, ok := systemViews[last]
	if !ok {
		return r, fault.Unsupported("the view INFORMATION_SCHEMA.%s", last)
	}
	in, err := b.Scope.Parent(b.Tx, catalog.Schema, append(slices.Clone(name[:max(len(name)-2, 0)]), informationSchema))
	if err != nil {
		return r, err
	}
	if view.kinds[0].Container() == catalog.Account {
		in = catalog.Root(b.Tx)
	}
	list := newListing(view.header)
	for o := range shown(b, in, view.kinds) {
		view.add(b, list, o)
	}
	return list.relation(informationSchema), nil
}

func (s *Session) usageView(b *plan.Binder, name []string) (r rel.Relation, err error) {
	view := accountUsage[name[2]]
	if view == nil || name[1] != "ACCOUNT_USAGE" || s.engine == nil {
		return r, fault.Unsupported("the view SNOWFLAKE.%s.%s", name[1], name[2])
	}
	if err := b.Scope.Require(b.Tx, catalog.Root(b.Tx), "MONITOR USAGE"); err != nil {
		return r, err
	}
	list, err := view(s, b)
	if err != nil {
		return r, err
	}
	return list.relation(name[1]), nil
}

func shown(b *plan.Binder, in *catalog.Object, of []catalog.Kind) iter.Seq[*catalog.Object] {
	return func(yield func(*catalog.Object) bool) {
		for o := range catalog.Within(b.Tx, in, "") {
			if slices.Contains(of, o.Kind) && b.Scope.Shows(b.Tx, o) && !yield(o) {
				return
			}
		}
	}
}

func yesNo(b bool) any { return either(b, "YES", "NO") }

func init() {
	relations := []catalog.Kind{catalog.Table, catalog.DynamicTable, catalog.ExternalTable, catalog.View}
	systemViews["DATABASES"] = systemView{"DATABASE_NAME DATABASE_OWNER IS_TRANSIENT COMMENT CREATED:time RETENTION_TIME:int TYPE",
		[]catalog.Kind{catalog.Database}, func(b *plan.Binder, list *Result, o *catalog.Object) {
			list.add(o.Name, o.Owner, yesNo(o.Transient), orNull(o.Comment()), o.Created, retentionDays(b.Tx, o), "STANDARD")
		}}
	systemViews["SCHEMATA"] = systemView{"CATALOG_NAME SCHEMA_NAME SCHEMA_OWNER IS_TRANSIENT IS_MANAGED_ACCESS RETENTION_TIME:int CREATED:time COMMENT",
		[]catalog.Kind{catalog.Schema}, func(b *plan.Binder, list *Result, o *catalog.Object) {
			database, _ := place(b.Tx, o)
			if list.Len() == 0 {
				list.add(database, informationSchema, nil, "NO", "NO", 1)
			}
			list.add(database, o.Name, o.Owner, yesNo(o.Transient), yesNo(o.Properties["MANAGED ACCESS"] != ""), retentionDays(b.Tx, o), o.Created, orNull(o.Comment()))
		}}
	systemViews["TABLES"] = systemView{"TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_OWNER TABLE_TYPE IS_TRANSIENT CLUSTERING_KEY ROW_COUNT:int " +
		"RETENTION_TIME:int CREATED:time COMMENT IS_TEMPORARY IS_DYNAMIC", relations, func(b *plan.Binder, list *Result, o *catalog.Object) {
		database, schema := place(b.Tx, o)
		kind := either(o.Kind == catalog.View || o.Kind == catalog.ExternalTable, o.Kind, either(o.Session != 0, "TEMPORARY TABLE", "BASE TABLE"))
		cluster := o.Properties["CLUSTER BY"]
		list.add(database, schema, o.Name, o.Owner, kind, yesNo(o.Transient), either(cluster != "", "LINEAR"+cluster, nil), rowCount(b.Tx, o),
			retentionDays(b.Tx, o), o.Created, orNull(o.Comment()), yesNo(o.Session != 0), yesNo(o.Kind == catalog.DynamicTable))
	}}
	systemViews["VIEWS"] = systemView{"TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_OWNER VIEW_DEFINITION IS_SECURE CREATED:time COMMENT",
		[]catalog.Kind{catalog.View}, func(b *plan.Binder, list *Result, o *catalog.Object) {
			database, schema := place(b.Tx, o)
			list.add(database, schema, o.Name, o.Owner, orNull(viewText(b, o)), yesNo(o.Secure), o.Created, orNull(o.Comment()))
		}}
	systemViews["COLUMNS"] = systemView{"TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION:int COLUMN_DEFAULT IS_NULLABLE DATA_TYPE " +
		"CHARACTER_MAXIMUM_LENGTH:int NUMERIC_PRECISION:int NUMERIC_SCALE:int DATETIME_PRECISION:int IS_IDENTITY COMMENT", relations, addColumns}
	systemViews["SEQUENCES"] = systemView{"SEQUENCE_CATALOG SEQUENCE_SCHEMA SEQUENCE_NAME SEQUENCE_OWNER START_VALUE NEXT_VALUE INCREMENT CREATED:time COMMENT",
		[]catalog.Kind{catalog.Sequence}, func(b *plan.Binder, list *Result, o *catalog.Object) {
			database, schema := place(b.Tx, o)
			s := o.Spec.(*spec.Sequence)
			list.add(database, schema, o.Name, o.Owner, s.Start, nextOf(b.Tx, o), s.Step, o.Created, orNull(o.Comment()))
		}}
	systemViews["TABLE_CONSTRAINTS"] = systemView{"CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME TABLE_CATALOG TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE ENFORCED",
		relations, func(b *plan.Binder, list *Result, o *catalog.Object) {
			database, schema := place(b.Tx, o)
			for _, k := range spec.RulesOf(o).Constraints {
				list.add(database, schema, k.Name, database, schema, o.Name, k.Kind, "NO")
			}
		}}
}

func addColumns(b *plan.Binder, list *Result, o *catalog.Object) {
	database, schema := place(b.Tx, o)
	columns, _ := columnsOf(b, o)
	for i, c := range columns {
		t := c.Type
		_, numbered := c.Default.(*store.Identity)
		list.add(database, schema, o.Name, c.Name, i+1, either(numbered, nil, orNull(defaultText(c))), yesNo(!c.Required), either(t.Kind == value.Text, "TEXT", t.Kind),
			either(t.Length > 0, t.Length, nil), either(t.Kind == value.Number, t.Precision, nil), either(t.Kind == value.Number, t.Scale, nil),
			either(t.Kind == value.Time || t.Kind.IsTimestamp(), t.Scale, nil), yesNo(numbered), orNull(spec.RulesOf(o).Comments[c.Name]))
	}
}
