package stream

import (
	"slices"

	"github.com/firnlib/firn/internal/rel"
	"github.com/firnlib/firn/internal/value"
	"github.com/firnlib/firn/storage"
)

// A span is the changes that one read asks for.
type span struct {
	from, to storage.Version
	mode     Mode
	initial  bool // the rows at from, and no changes
}

// A delta is some rows that entered or left a table, with the rows that they
// join: each changed row meets all of whole, and the rows of base meet each
// changed row of another table.
type delta struct {
	changed, base *rel.Rowset
	whole         []*rel.Rowset
}

// additions is the delta of a table that only gained rows. Base is the table
// before them, so no pair of rows is found twice.
func additions(w *storage.Window, rows []*storage.Batch) delta {
	changed, before := &rel.Rowset{Batches: rows}, &rel.Rowset{Snapshot: w.Before()}
	return delta{changed, before, []*rel.Rowset{before, changed}}
}

// within is the delta of rows that are part of all. A pair of changed rows is found twice.
func within(all *storage.Snapshot, rows []*storage.Batch) delta {
	whole := &rel.Rowset{Snapshot: all}
	return delta{&rel.Rowset{Batches: rows}, whole, []*rel.Rowset{whole}}
}

// plan rewrites source, which reads tables, into its changes with their metadata.
func (s span) plan(tx *storage.Tx, source rel.Relation, tables []storage.Table) (rel.Relation, error) {
	windows := make([]*storage.Window, len(tables))
	gone, come, shrank := make([][]*storage.Batch, len(tables)), make([][]*storage.Batch, len(tables)), false
	for i, t := range tables {
		w, err := tx.Window(t, s.from, s.to)
		if err != nil {
			return source, err
		}
		switch windows[i] = w; {
		case s.initial:
		case s.mode == AppendOnly:
			come[i] = w.Inserted()
		default:
			gone[i], come[i] = w.Net()
			shrank = shrank || len(gone[i]) > 0
		}
	}
	side := func(p portion, of func(i int) delta) identified {
		r := rewriter{tables: tables, ids: map[rel.Node]*rel.Column{}}
		for i := range tables {
			r.deltas = append(r.deltas, of(i))
		}
		return identified{r.rewrite(source.Node, p), r.id(source.Node)}
	}
	switch {
	case s.initial:
		return inserts(source, side(base, func(i int) delta { return additions(windows[i], nil) })), nil
	case !shrank:
		return inserts(source, side(changed, func(i int) delta { return additions(windows[i], come[i]) })), nil
	}
	rows := 0
	for _, b := range slices.Concat(slices.Concat(gone...), slices.Concat(come...)) {
		rows += b.Len()
	}
	return net(source, rows,
		side(changed, func(i int) delta { return within(windows[i].Before(), gone[i]) }),
		side(changed, func(i int) delta { return within(windows[i].After(), come[i]) })), nil
}

// identified is a plan with a column of row ids.
type identified struct {
	rel.Node
	id *rel.Column
}

// A portion picks one of a delta's three sets of rows.
type portion uint8

const (
	changed portion = iota
	base
	whole
)

// A rewriter applies a view's plan to deltas. Every rewriting of one node has
// that node's columns and the same column of row ids, so they can be appended.
type rewriter struct {
	tables []storage.Table
	deltas []delta
	ids    map[rel.Node]*rel.Column
}

func (r *rewriter) id(n rel.Node) *rel.Column {
	switch n := n.(type) {
	case *rel.Filter:
		return r.id(n.Input)
	case *rel.Project:
		return r.id(n.Input)
	}
	if r.ids[n] == nil {
		r.ids[n] = rel.NewColumn(rowIDName, rel.Word)
	}
	return r.ids[n]
}

func (r *rewriter) rewrite(n rel.Node, p portion) rel.Node {
	switch n := n.(type) {
	case *rel.Scan:
		d := r.deltas[slices.Index(r.tables, n.Table)]
		var scans []rel.Node
		for _, rows := range [...][]*rel.Rowset{changed: {d.changed}, base: {d.base}, whole: d.whole}[p] {
			scans = append(scans, &rel.Scan{Table: n.Table, Fields: n.Fields, Out: n.Out, RowID: r.id(n), Rows: rows})
		}
		return rel.Append(scans...)
	case *rel.Filter:
		return rel.Where(r.rewrite(n.Input, p), n.Conditions...)
	case *rel.Project:
		id := r.id(n)
		return &rel.Project{Input: r.rewrite(n.Input, p), Exprs: append(slices.Clip(n.Exprs), id), Out: append(slices.Clip(n.Out), id)}
	case *rel.Join:
		join := func(left, right portion) rel.Node {
			return &rel.Join{Left: r.rewrite(n.Left, left), Right: r.rewrite(n.Right, right), On: n.On}
		}
		var joined rel.Node
		if p == changed {
			joined = rel.Append(join(changed, whole), join(base, changed))
		} else {
			joined = join(p, p)
		}
		return rel.Extend(joined, []*rel.Column{r.id(n)}, []rel.Expr{combined(r.id(n.Left), r.id(n.Right))})
	case *rel.Union:
		u := &rel.Union{Out: append(slices.Clip(n.Out), r.id(n))}
		for i, input := range n.Inputs {
			id := rel.NewColumn(rowIDName, rel.Word)
			branch := combined(r.id(input), rel.NewConst(value.NewInt(int64(i)), rel.Word))
			u.Inputs = append(u.Inputs, rel.Extend(r.rewrite(input, p), []*rel.Column{id}, []rel.Expr{branch}))
			u.From = append(u.From, append(slices.Clip(n.From[i]), id))
		}
		return u
	}
	return numbered(n, r.id(n), p != changed)
}

// numbered returns the rows of n, which never change, with ids; or, unless present, none of them.
func numbered(n rel.Node, id *rel.Column, present bool) rel.Node {
	return &rel.Source{Out: append(slices.Clip(n.Columns()), id), Rows: 1, Produce: func(x *rel.Exec, emit rel.Emit) error {
		if !present {
			return nil
		}
		next := int64(0)
		return n.Run(x, rel.Hint{}, func(b *rel.Batch) error {
			ids := make([]int64, b.Len)
			for i := range ids {
				ids[i], next = next, next+1
			}
			return emit(b.With([]*rel.Column{id}, []*value.Vector{value.FromWords(rel.Word, ids, nil)}))
		})
	}}
}

// combined returns the id of a row that is made of two others.
func combined(a, b rel.Expr) rel.Expr {
	return &rel.Call{Name: "COMBINE IDS", Result: rel.Word, Args: []rel.Expr{a, b},
		Kernel: func(_ *rel.Exec, args []*value.Vector, n int) (*value.Vector, error) {
			ids := make([]int64, n)
			for i, h := range value.HashRows(args, n, nil) {
				ids[i] = int64(h)
			}
			return value.FromWords(rel.Word, ids, nil), nil
		}}
}
