package exec

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

func describeRelation(st *statement, o *catalog.Object) (*Result, error) {
	columns, err := columnsOf(st.Binder, o)
	return describeColumns(st.Tx, columns, spec.RulesOf(o)), err
}

func describeColumns(tx *storage.Tx, columns []storage.Column, rules spec.Rules) *Result {
	list := newListing("name type kind null? default primary~key unique~key check expression comment policy~name privacy~domain")
	for _, c := range columns {
		keyed := func(kind string) any {
			return either(slices.ContainsFunc(rules.Constraints, func(k ast.Constraint) bool { return k.Kind == kind && slices.Contains(k.Columns, c.Name) }), "Y", "N")
		}
		list.add(c.Name, c.Type, "COLUMN", either(c.Required, "N", "Y"), orNull(defaultText(c)), keyed("PRIMARY KEY"), keyed("UNIQUE"), nil, nil,
			orNull(rules.Comments[c.Name]), orNull(catalog.FullName(tx, catalog.Get(tx, rules.Masks[c.Name].Policy))))
	}
	return list
}

// TypeName returns the name that Snowflake's drivers give a type.
func TypeName(t storage.Type) string {
	switch t.Kind {
	case value.Number:
		return "FIXED"
	case value.Float:
		return "REAL"
	case value.Text, value.Null:
		return "TEXT"
	}
	return t.Kind.String()
}

func init() {
	shows["COLUMN"] = func(st *statement, show *ast.Show) (*Result, error) {
		if o, _ := st.object(ast.Object{Kind: "TABLE", Name: show.Scope.Name}, st.Scope); o != nil && show.Scope.Kind != "SCHEMA" && show.Scope.Kind != "DATABASE" {
			scoped := *show
			scoped.Scope.Kind, show = string(o.Kind), &scoped
		}
		objects, err := st.visible(show, catalog.Table, catalog.DynamicTable, catalog.ExternalTable, catalog.View)
		list := newListing("table_name schema_name column_name data_type null? default kind expression comment database_name autoincrement")
		for _, o := range objects {
			columns, _ := columnsOf(st.Binder, o)
			database, schema := place(st.Tx, o)
			for _, c := range columns {
				if _, numbered := c.Default.(*store.Identity); wanted(show, c.Name) {
					list.add(o.Name, schema, c.Name, typeJSON(c), either(c.Required, "NOT_NULL", "true"), defaultText(c), "COLUMN", "",
						spec.RulesOf(o).Comments[c.Name], database, either(numbered, defaultText(c), ""))
				}
			}
		}
		return list, err
	}
}

func typeJSON(c storage.Column) string {
	described := map[string]any{"type": TypeName(c.Type), "nullable": !c.Required}
	switch k := c.Type.Kind; {
	case k == value.Text || k == value.Binary:
		described["length"] = c.Type.Length
	case k == value.Number || k == value.Time || k.IsTimestamp():
		described["precision"], described["scale"] = c.Type.Precision, c.Type.Scale
	}
	return jsonText(described)
}
