package dynamic

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A region is the rows of a dynamic table that refreshes write: those that are not frozen.
type region struct {
	binder    *plan.Binder
	table     storage.Table
	columns   []storage.Column
	predicate string // of the frozen rows; "" if there are none
}

func regionOf(b *plan.Binder, o *catalog.Object, predicate string) (region, error) {
	info, err := b.Tx.Info(o.Table())
	return region{b, o.Table(), info.Columns, predicate}, err
}

// all returns every row of the table, frozen or not.
func (g region) all() rel.Relation {
	rows, _ := rel.ScanOf(g.table, g.columns)
	return rows
}

// asStored returns r with the names and types of the table in its first columns.
func (g region) asStored(r rel.Relation) rel.Relation {
	p := rel.NewProject(r.Node)
	stored := rel.Relation{Node: p, Names: slices.Clone(r.Names)}
	for i, c := range r.Columns {
		e := rel.Expr(c)
		if i < len(g.columns) {
			stored.Names[i] = g.columns[i].Name
			e = rel.Cast(c, g.columns[i].Type)
		}
		stored.Columns = append(stored.Columns, p.Add(stored.Names[i], e))
	}
	return stored
}

// active returns the rows of r that lie in the region.
func (g region) active(r rel.Relation) ([]store.Columns, error) {
	if g.predicate == "" {
		return r.Rows(g.binder.Exec())
	}
	r = g.asStored(r)
	frozen, err := g.binder.Frozen(g.predicate, r)
	if err != nil {
		return nil, err
	}
	r.Node = rel.Where(r.Node, rel.Not(frozen))
	return r.Rows(g.binder.Exec())
}

// thaws reports whether the region takes in rows of the table that the predicate old froze.
func (g region) thaws(old string) (bool, error) {
	if old == "" || old == g.predicate {
		return false, nil
	}
	if g.predicate == "" {
		return true, nil
	}
	rows := g.all()
	wasFrozen, err := g.binder.Frozen(old, rows)
	if err != nil {
		return false, err
	}
	rows.Node = rel.Where(rows.Node, wasFrozen)
	thawed, err := g.active(rows)
	return slices.ContainsFunc(thawed, func(batch store.Columns) bool { return batch.Len > 0 }), err
}

// CheckFrozen fails unless the predicate of o's frozen region, if it has one, is one that Snowflake takes.
func (l *Language) CheckFrozen(tx *storage.Tx, o *catalog.Object) error {
	predicate := spec.DynamicTableOf(o).Frozen
	if predicate == "" {
		return nil
	}
	if Of(tx, o).Mode == spec.Custom {
		return fault.Compilation("a dynamic table with REFRESH USING cannot have a frozen region")
	}
	b, _ := l.Binder(tx, scopeOf(tx, o))
	g, err := regionOf(b, o, predicate)
	if err != nil {
		return err
	}
	frozen, err := b.Frozen(predicate, g.all())
	switch {
	case err != nil:
		return err
	case rel.Contains(frozen, isUnsteady):
		return fault.Compilation("the predicate of a frozen region cannot have a subquery, a user-defined function, or a non-deterministic one other than the time")
	case rel.Contains(frozen, func(e rel.Expr) bool { return isNamed(e, "NOT") }):
	case rel.Contains(frozen, shrinks):
		return fault.Compilation("a frozen region cannot shrink over time, as that of %s does", predicate)
	}
	written, _ := parse.Expr(predicate) // it has just been bound
	for _, k := range spec.RulesOf(o).Constraints {
		isOutside := func(name string) bool { return !slices.Contains(k.Columns, name) }
		if spec.IsRelied(k) && slices.ContainsFunc(spec.ColumnsIn(written), isOutside) {
			return fault.FrozenOutsideKey.Errorf("The columns of a FROZEN WHERE clause must be in every PRIMARY KEY or UNIQUE constraint that has RELY, unlike %s.", k.Name)
		}
	}
	return nil
}

func isNamed(e rel.Expr, names ...string) bool {
	call, ok := e.(*rel.Call)
	return ok && slices.Contains(names, call.Name)
}

func isClock(e rel.Expr) bool { return isNamed(e, clockFunctions...) }

func isUnsteady(e rel.Expr) bool {
	switch e := e.(type) {
	case *rel.Subquery:
		return true
	case *rel.Call:
		return e.Opaque != "" || isNamed(e, fullOnlyFunctions...)
	}
	return false
}

// shrinks reports whether e holds for a column only until the clock passes it.
func shrinks(e rel.Expr) bool {
	if !isNamed(e, "<", "<=", ">", ">=") {
		return false
	}
	call := e.(*rel.Call)
	lesser, greater := call.Args[0], call.Args[1]
	if call.Name[0] == '>' {
		lesser, greater = greater, lesser
	}
	usesColumn := false
	rel.Uses(lesser, func(*rel.Column) { usesColumn = true })
	return !usesColumn && rel.Contains(lesser, isClock) && !rel.Contains(greater, isClock)
}

// backfill copies into the new table o the rows of another: those of its frozen region or, with REFRESH USING, all.
func (l *Language) backfill(b *plan.Binder, o *catalog.Object, from *ast.Table) error {
	source, err := b.Object(ast.Object{Kind: "TABLE", Name: from.Name}, b.Scope)
	if err != nil {
		return err
	}
	if source.Properties["CLUSTER BY"] != o.Properties["CLUSTER BY"] {
		return fault.Compilation("a dynamic table and the table of its BACKFILL FROM must have the same clustering key")
	}
	if spec.PoliciesOf(source) != nil {
		return fault.Unsupported("BACKFILL FROM a table that has a policy")
	}
	rows, err := b.Query(&ast.Query{Body: &ast.Select{Items: []ast.Item{{Expr: &ast.Star{}}}, From: from}})
	if err != nil {
		return err
	}
	g, err := regionOf(b, o, spec.DynamicTableOf(o).Frozen)
	if err != nil {
		return err
	}
	if len(rows.Columns) != len(g.columns) {
		return fault.Compilation("the table of BACKFILL FROM has %d column(s), and the dynamic table %d", len(rows.Columns), len(g.columns))
	}
	rows = g.asStored(rows)
	if g.predicate != "" {
		frozen, err := b.Frozen(g.predicate, rows)
		if err != nil {
			return err
		}
		rows.Node = rel.Where(rows.Node, frozen)
	}
	batches, err := rows.Rows(b.Exec())
	if err != nil {
		return err
	}
	return private.Of(b.Tx).InsertColumns(o.Table(), batches...)
}
