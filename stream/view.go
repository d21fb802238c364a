package stream

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A View is a query whose changes can be tracked. Each method returns a new
// View; names and types are checked when it is read or given a stream.
type View struct{ hidden[capture.View] }

type hidden[T any] = private.Part[T]

func (v *View) inner() *capture.View { return private.Of(&v.hidden) }

func viewOf(inner capture.View) (v View) {
	*v.inner() = inner
	return v
}

// From returns all of a table, with whatever columns it has when it is read.
func From(t storage.Table) View {
	return viewOf(capture.View{ID: store.ID(t), Planner: capture.Table(t)})
}

func (v View) then(step func(*storage.Tx, rel.Relation) (rel.Relation, error)) View {
	return viewOf(capture.View{Planner: capture.PlanFunc(func(tx *storage.Tx) (rel.Relation, error) {
		r, err := v.inner().Plan(tx)
		if err != nil {
			return r, err
		}
		return step(tx, r)
	})})
}

// position finds a column of r by name.
func position(r rel.Relation, name string) (int, error) {
	i, err := store.ColumnIndex(r.Schema(), name)
	if err == nil && slices.Contains(r.Names[i+1:], r.Names[i]) {
		err = fault.AmbiguousColumn.Errorf("ambiguous column name '%s': rename one before the join", r.Names[i])
	}
	return i, err
}

// Select keeps the named columns, in that order.
func (v View) Select(columns ...string) View {
	return v.then(func(_ *storage.Tx, r rel.Relation) (rel.Relation, error) {
		if len(columns) == 0 {
			return r, fault.Invalid("Select needs a column")
		}
		out := rel.Relation{Node: r.Node}
		for _, name := range columns {
			i, err := position(r, name)
			if err != nil {
				return r, err
			}
			out.Columns = append(out.Columns, r.Columns[i])
			out.Names = append(out.Names, r.Names[i])
		}
		return out, nil
	})
}

// Rename gives a column another name.
func (v View) Rename(column, to string) View {
	return v.then(func(_ *storage.Tx, r rel.Relation) (rel.Relation, error) {
		i, err := position(r, column)
		if err == nil {
			r.Names = slices.Clone(r.Names)
			r.Names[i] = ident.Normalize(to)
		}
		return r, err
	})
}

// call returns fn of the named columns of r. As on Snowflake, it runs when the view is read.
func call(r rel.Relation, t storage.Type, columns []string, fn func(storage.Row) (any, error)) (rel.Expr, error) {
	if fn == nil {
		return nil, fault.Nil("a view", "function")
	}
	c := &rel.Call{Name: "GO FUNCTION", Detail: new(int), Result: t, Volatility: rel.Volatile}
	for _, name := range columns {
		i, err := position(r, name)
		if err != nil {
			return nil, err
		}
		c.Args = append(c.Args, r.Columns[i])
	}
	c.Kernel = func(x *rel.Exec, args []*value.Vector, n int) (*value.Vector, error) {
		out := value.NewVector(t, n)
		for i := range n {
			result, err := fn(rel.GoRow(args, i, x.Settings))
			if err != nil {
				return nil, err
			}
			v, err := value.FromGo(result, t, x.Settings)
			if err != nil {
				return nil, err
			}
			out.Append(v)
		}
		return out, nil
	}
	return c, t.Check()
}

// Compute adds a column that fn makes of the named ones, which it gets in that order.
func (v View) Compute(column storage.Column, fn func(storage.Row) (any, error), from ...string) View {
	return v.then(func(_ *storage.Tx, r rel.Relation) (rel.Relation, error) {
		e, err := call(r, column.Type, from, fn)
		if slices.Contains(r.Names, column.Name) {
			err = fault.New(fault.ErrExists, "duplicate column name '%s'", column.Name)
		}
		if err != nil {
			return r, fault.In(err, "", column.Name, 0)
		}
		c := rel.NewColumn(column.Name, column.Type)
		return rel.Relation{
			Node:    rel.Extend(r.Node, []*rel.Column{c}, []rel.Expr{e}),
			Columns: append(slices.Clip(r.Columns), c),
			Names:   append(slices.Clip(r.Names), column.Name),
		}, nil
	})
}

// Where keeps the rows that pass test, which gets the named columns in that order.
func (v View) Where(test func(storage.Row) bool, columns ...string) View {
	return v.then(func(_ *storage.Tx, r rel.Relation) (rel.Relation, error) {
		if test == nil {
			return r, fault.Nil("Where", "test")
		}
		e, err := call(r, storage.Boolean, columns, func(row storage.Row) (any, error) { return test(row), nil })
		if err == nil {
			r.Node = rel.Where(r.Node, e)
		}
		return r, err
	})
}

// On is one equality of a join: a column of the left view, and one of the right.
type On struct{ Left, Right string }

// Join pairs each row with those of right that are equal in every On; with
// none, it is a cross join. It has v's columns, then right's.
func (v View) Join(right View, on ...On) View {
	return v.then(func(tx *storage.Tx, l rel.Relation) (rel.Relation, error) {
		r, err := right.inner().Plan(tx)
		if err != nil {
			return l, err
		}
		join := &rel.Join{Left: l.Node, Right: r.Node}
		for _, pair := range on {
			i, err := position(l, pair.Left)
			if err != nil {
				return l, err
			}
			j, err := position(r, pair.Right)
			if err != nil {
				return l, err
			}
			if _, err := shared(l.Names[i], l.Columns[i].Type(), r.Columns[j].Type()); err != nil {
				return l, err
			}
			join.On = append(join.On, rel.Equal(l.Columns[i], r.Columns[j]))
		}
		return rel.Relation{Node: join, Columns: slices.Concat(l.Columns, r.Columns), Names: slices.Concat(l.Names, r.Names)}, nil
	})
}

// UnionAll adds the rows of other, whose columns go by position.
func (v View) UnionAll(other View) View {
	return v.then(func(tx *storage.Tx, l rel.Relation) (rel.Relation, error) {
		r, err := other.inner().Plan(tx)
		if err != nil {
			return l, err
		}
		if len(l.Columns) != len(r.Columns) {
			return l, fault.Invalid("a union of %d columns with %d", len(l.Columns), len(r.Columns))
		}
		out := make([]*rel.Column, len(l.Columns))
		for i, name := range l.Names {
			t, err := shared(name, l.Columns[i].Type(), r.Columns[i].Type())
			if err != nil {
				return l, err
			}
			out[i] = rel.NewColumn(name, t)
		}
		return rel.UnionAll(out, l, r), nil
	})
}

// shared returns the type that holds both a and b without a cast.
func shared(column string, a, b storage.Type) (storage.Type, error) {
	if !a.Alike(b) {
		return a, fault.In(fault.Invalid("%s does not go with %s: convert one with Compute", a, b), "", column, 0)
	}
	return storage.Type{Kind: a.Kind, Precision: max(a.Precision, b.Precision), Scale: max(a.Scale, b.Scale), Length: max(a.Length, b.Length)}, nil
}

// Read returns v's columns and its rows as tx sees them.
func (v View) Read(tx *storage.Tx) (columns []storage.Column, rows []storage.Row, err error) {
	err = tx.Query(tx.Context(), func() error {
		plan, err := v.inner().Plan(tx)
		if err != nil {
			return err
		}
		settings := private.Of(tx).Store().Settings()
		batches, err := plan.Rows(rel.NewExec(tx, settings))
		for _, b := range batches {
			for i := range b.Len {
				rows = append(rows, rel.GoRow(b.Vectors, i, settings))
			}
		}
		columns = plan.Schema()
		return err
	})
	return columns, rows, err
}
