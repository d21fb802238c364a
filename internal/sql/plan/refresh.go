package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
)

// A Refresh is what the binder knows, and notes, while it plans the definition of a dynamic table.
type Refresh struct {
	// WithoutPolicies leaves out the masking and row access policies of what is read.
	WithoutPolicies bool
	// Self is the table that SELF names in REFRESH USING, and Changes plans CHANGES there, given all the rows of o.
	Self    *catalog.Object
	Changes func(o *catalog.Object, appendOnly bool, rows rel.Relation) (rel.Relation, error)

	// Reads lists each reading of a table or view.
	Reads []Read

	view       *catalog.Object // the outermost one that is being expanded
	boundaries int             // how many DYNAMIC_TABLE_REFRESH_BOUNDARY() are open
}

// A Read is one reading of a table or view by a dynamic table.
type Read struct {
	*catalog.Object
	Through  *catalog.Object // the view that it is under, or nil
	Boundary bool            // it is behind a refresh boundary
}

// enter notes that o is read. What is read until leave is called lies under it. r may be nil.
func (r *Refresh) enter(o *catalog.Object) (leave func()) {
	if r == nil || r.Self != nil && o.ID == r.Self.ID {
		return func() {}
	}
	outer := r.view
	r.Reads = append(r.Reads, Read{o, outer, r.boundaries > 0})
	if outer == nil && o.Kind == catalog.View {
		r.view = o
	}
	return func() { r.view = outer }
}

// self returns the dynamic table that is being refreshed, if name is SELF.
func (b *Binder) self(name []string) *catalog.Object {
	if b.Refresh == nil || b.depth > 0 || !slices.Equal(name, []string{"SELF"}) {
		return nil
	}
	return b.Refresh.Self
}

// changesSinceRefresh plans CHANGES inside REFRESH USING.
func (b *Binder) changesSinceRefresh(o *catalog.Object, t *ast.Table) (Source, error) {
	if t.At != nil || o.ID == b.Refresh.Self.ID {
		return Source{}, fault.Compilation("in REFRESH USING, CHANGES takes no AT or BEFORE, and cannot read SELF")
	}
	if err := b.Scope.Require(b.Tx, o, "SELECT"); err != nil {
		return Source{}, err
	}
	defer b.Refresh.enter(o)()
	rows, err := b.tracked(o)
	if err != nil {
		return Source{}, err
	}
	changes, err := b.Refresh.Changes(o, t.Changes == "APPEND_ONLY", rows)
	if err != nil {
		return Source{}, err
	}
	shown := len(rows.Columns) + 2 // METADATA$ROW_ID is left out
	changes.Columns = changes.Columns[:shown]
	changes.Names = changes.Names[:shown]
	return Source{Relation: changes}, nil
}

// withFrozenColumn gives the rows of the dynamic table o the hidden column METADATA$IS_FROZEN.
func (b *Binder) withFrozenColumn(o *catalog.Object, source Source) (_ Source, err error) {
	frozen := rel.Expr(rel.Literal(value.NewBool(false)))
	if predicate := spec.DynamicTableOf(o).Frozen; predicate != "" {
		frozen, err = b.Frozen(predicate, source.Relation)
		if err != nil {
			return source, err
		}
	}
	column := rel.NewColumn("METADATA$IS_FROZEN", storage.Boolean)
	source.Node = rel.Extend(source.Node, []*rel.Column{column}, []rel.Expr{frozen})
	source.Hidden = []*rel.Column{column, column}
	source.HiddenNames = []string{"METADATA$IS_FROZEN", "METADATA$IS_IMMUTABLE"}
	return source, nil
}

// Frozen binds the predicate of a frozen region over a dynamic table's rows. The result is never NULL.
func (b *Binder) Frozen(predicate string, rows rel.Relation) (rel.Expr, error) {
	written, err := parse.Expr(predicate)
	if err != nil {
		return nil, err
	}
	e, err := b.ExprOver(written, Source{Relation: rows})
	if err == nil {
		e, err = function.Coerce(b.Env(), e, storage.Boolean)
	}
	if err != nil {
		return nil, Within("", err)
	}
	return rel.Case(storage.Boolean, e, rel.Literal(value.NewBool(true)), rel.Literal(value.NewBool(false))), nil
}
