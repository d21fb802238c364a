package system

import (
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
)

// A constraint is a row about one constraint of a table, or about one column of it.
type constraint struct {
	object
	key    ast.Constraint
	column int // its index in key.Columns
}

func (c constraint) keyName() string { return c.key.Name }

func constraintsOf(o object) (rows []constraint, _ error) {
	for _, key := range spec.RulesOf(o.Object).Constraints {
		rows = append(rows, constraint{object: o, key: key})
	}
	return rows, nil
}

var constraintsView = Listing[constraint]{
	Rows: each(objects(relationKinds...), constraintsOf),
	Columns: result.Table[constraint]{
		result.Text("CONSTRAINT_CATALOG", constraint.database),
		result.Text("CONSTRAINT_SCHEMA", constraint.schema),
		result.Text("CONSTRAINT_NAME", constraint.keyName),
		result.Text("TABLE_CATALOG", constraint.database),
		result.Text("TABLE_SCHEMA", constraint.schema),
		result.Text("TABLE_NAME", constraint.name),
		result.Text("CONSTRAINT_TYPE", func(r constraint) string { return r.key.Kind }),
		result.Fixed[constraint]("ENFORCED", "NO"),
	},
}

// showKeys lists the columns of the constraints of a kind.
func showKeys(kind string) Listing[constraint] {
	keyColumns := func(o object) (rows []constraint, _ error) {
		for _, key := range spec.RulesOf(o.Object).Constraints {
			if key.Kind != kind {
				continue
			}
			for i := range key.Columns {
				rows = append(rows, constraint{o, key, i})
			}
		}
		return rows, nil
	}
	return Listing[constraint]{
		Rows: each(tablesShown, keyColumns),
		Columns: result.Table[constraint]{
			result.Time("created_on", constraint.created),
			result.Text("database_name", constraint.database),
			result.Text("schema_name", constraint.schema),
			result.Text("table_name", constraint.name),
			result.Text("column_name", func(r constraint) string { return r.key.Columns[r.column] }),
			result.Int("key_sequence", func(r constraint) int { return r.column + 1 }),
			result.Text("constraint_name", constraint.keyName),
			result.Choice("rely", "true", "false", func(r constraint) bool { return r.key.Options.Get("RELY") != nil }),
			result.Null[constraint]("comment", storage.Text),
		},
	}
}

// tablesShown returns the tables whose keys are shown. A bare name after IN is a table's.
func tablesShown(r *Request) ([]object, error) {
	show := *r.show
	if show.Scope.Kind == "" && !show.Scope.Name.IsZero() {
		show.Scope.Kind = "TABLE"
	}
	return r.shown(&show, []catalog.Kind{catalog.Table}, anyName)
}
