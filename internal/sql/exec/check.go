package exec

import (
	"cmp"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A rowCheck enforces the CHECK constraints of a table, whoever writes to it.
type rowCheck struct{ constraints []ast.Constraint }

// Check implements [store.RowCheck]. With no rows, it only binds the conditions.
func (c *rowCheck) Check(inner *store.Tx, table storage.TableInfo, rows store.Columns) error {
	tx := (*storage.Tx)(inner)
	b := sessionOf(tx).binder(tx)
	source, _ := rel.ScanOf(0, table.Columns)
	for _, k := range c.constraints {
		holds, err := b.ExprOver(k.Check.Expr, plan.Source{Relation: source})
		if err == nil {
			holds, err = function.Coerce(b.Env(), holds, storage.Boolean)
		}
		if err != nil {
			return plan.Within("", err)
		}
		if rel.VolatilityOf(holds) != rel.Immutable || rel.Contains(holds, isSubquery) {
			return fault.Compilation("the CHECK constraint (%s) cannot have a subquery or a non-deterministic function", k.Check.Text)
		}
		if rows.Len == 0 {
			continue
		}
		batch := &rel.Batch{Len: rows.Len, Columns: source.Columns, Vectors: rows.Vectors}
		broken, _, err := rel.Partition(b.Exec(), rel.Not(holds), batch, rel.Sequence(rows.Len))
		if err != nil {
			return err
		}
		if len(broken) > 0 {
			return fault.Value("Operation on table %s failed because CHECK constraint %s, which requires that %s, was violated.", table.Name, k.Name, k.Check.Text)
		}
	}
	return nil
}

func isSubquery(e rel.Expr) bool {
	_, is := e.(*rel.Subquery)
	return is
}

// enforceChecks has the table o keep to the CHECK constraints among rules from now on.
func (st *statement) enforceChecks(o *catalog.Object, rules spec.Rules) error {
	check := &rowCheck{spec.ChecksOf(rules)}
	tx := private.Of(st.tx)
	if check.constraints == nil {
		return tx.SetCheck(o.Table(), nil)
	}
	if o.Kind != catalog.Table {
		return fault.Compilation("a %s cannot have a CHECK constraint", o.Kind)
	}
	for p := range catalog.Within(st.tx, catalog.Root(st.tx), catalog.Pipe) {
		if target, _ := st.engine.ownerBinder(st.tx, p).Find(catalog.Table, p.Spec.(*spec.Pipe).Load.Table); target != nil && target.ID == o.ID {
			return fault.Compilation("Cannot add CHECK constraint to table %s because it has active pipes.", o.Name)
		}
	}
	info, err := st.tx.Info(o.Table())
	return cmp.Or(err, check.Check(tx, info, store.Columns{}), tx.SetCheck(o.Table(), check))
}

// checkLoad refuses a load that would have to set aside the rows that break a CHECK constraint.
func checkLoad(tx *storage.Tx, table storage.Table, aborts bool) error {
	if !aborts && spec.ChecksOf(spec.RulesOf(catalog.Get(tx, store.ID(table)))) != nil {
		return fault.Unsupported("a pipe, or ON_ERROR other than ABORT_STATEMENT, on a table with a CHECK constraint")
	}
	return nil
}
