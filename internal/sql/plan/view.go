package plan

import (
	"sync/atomic"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

var viewSerial atomic.Uint64

// NativeView returns the spec of a view that was built in Go.
func NativeView(tx *storage.Tx, v stream.View) (*spec.View, error) {
	r, err := private.Of(&v).Plan(tx)
	if err != nil {
		return nil, err
	}
	return &spec.View{Text: private.Of(&v).Text, Columns: r.Schema(), Native: v, Serial: viewSerial.Add(1)}, store.CheckNames(r.Schema())
}

// DefineView checks the query of the drafted view o, and returns its spec. names, if any, rename its columns.
func (b *Binder) DefineView(o *catalog.Object, text string, query *ast.Query, names []string) (*spec.View, error) {
	scope := catalog.OwnerScope(b.Tx, o)
	scope.Session = o.Session
	inner, err := b.Nested(scope)
	if err != nil {
		return nil, err
	}
	r, err := inner.Query(query)
	if err == nil {
		r, err = renamed(r, names, o.Name)
	}
	if err != nil {
		return nil, err
	}
	columns, err := Storable(r, query, names != nil)
	return &spec.View{Text: text, Columns: columns, Query: query, Settings: b.Settings, Serial: viewSerial.Add(1)}, err
}

// Storable returns the columns of a table or view that is defined by a query.
// Unless named says that they were given names, an expression needs an alias.
func Storable(r rel.Relation, query *ast.Query, named bool) ([]storage.Column, error) {
	columns := r.Schema()
	for i, c := range columns {
		if c.Type.Kind == value.Null {
			columns[i].Type = storage.Text
		}
	}
	for body := query.Body; !named; {
		switch b := body.(type) {
		case *ast.Query:
			body = b.Body
		case *ast.SetOp:
			body = b.Inputs[0]
		case *ast.Select:
			for _, it := range b.Items {
				switch it.Expr.(type) {
				case *ast.Call, *ast.Cast, *ast.Literal, *ast.Subquery:
					if it.Alias == "" {
						return nil, At(it.Expr, fault.UnnamedColumn.Errorf("Missing column specification: give %s an alias", it.Text))
					}
				}
			}
			named = true
		default:
			named = true
		}
	}
	return columns, store.CheckNames(columns)
}

// view plans a view's query, beside the view and with its owner's privileges.
func (b *Binder) view(o *catalog.Object, v *spec.View) (r rel.Relation, err error) {
	if v.Query == nil {
		b.preventReuse()
		if !b.at.IsZero() {
			return r, fault.Unsupported("time travel on a view that was built in Go")
		}
		return private.Of(&v.Native).Plan(b.Tx)
	}
	b.views = value.Mix(b.views, v.Serial)
	scope := catalog.OwnerScope(b.Tx, o)
	scope.Session = b.Scope.Session
	inner, err := b.Nested(scope)
	if err != nil {
		return r, err
	}
	if v.Finish != nil {
		r, err = inner.finishedInGo(v)
	} else {
		r, err = inner.Query(v.Query)
	}
	if err == nil {
		names := make([]string, len(v.Columns))
		for i, c := range v.Columns {
			names[i] = c.Name
		}
		r, err = renamed(r, names, o.Name)
	}
	if err != nil {
		return r, Within(catalog.FullName(b.Tx, o), err)
	}
	return r, nil
}

// finishedInGo plans a view that has a Finish.
func (b *Binder) finishedInGo(v *spec.View) (rel.Relation, error) {
	readers := b.Settings
	b.Settings = v.Settings
	r, err := b.Query(v.Query)
	b.Settings = readers
	if err != nil {
		return r, err
	}
	return v.Finish(b.Tx, r)
}

// Tracked plans the table or view with an id, for a stream on it.
func (b *Binder) Tracked(id store.ID) (rel.Relation, error) {
	o := catalog.Live(b.Tx, id)
	if o == nil {
		return rel.Relation{}, fault.New(fault.ErrStale, "The view was dropped or replaced.")
	}
	return b.tracked(o)
}

// AsView returns the view that build plans, afresh for each read. id is the view's in the catalog, or zero.
func AsView(id store.ID, build func(*storage.Tx) (rel.Relation, error)) stream.View {
	return ViewOf(id, capture.PlanFunc(build))
}

// ViewOf is [AsView] for any planner.
func ViewOf(id store.ID, planner capture.Planner) (v stream.View) {
	*private.Of(&v) = capture.View{ID: id, Planner: planner}
	return v
}
