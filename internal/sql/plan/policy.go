package plan

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/spec"
)

// applyPolicies applies o's policies to its rows: first the row policy, which sees the true values, then the masks.
func (b *Binder) applyPolicies(o *catalog.Object, source Source) (Source, error) {
	rules := spec.RulesOf(o)
	if rules.RowPolicy != nil {
		allowed, err := b.applyPolicy(*rules.RowPolicy, source.Relation)
		if err != nil {
			return source, err
		}
		source.Node = rel.Where(source.Node, allowed)
	}
	if len(rules.Masks) == 0 {
		return source, nil
	}
	masks := rel.Extend(source.Node, nil, nil)
	shown := slices.Clone(source.Columns)
	for i, name := range source.Names {
		if mask, ok := rules.Masks[name]; ok {
			e, err := b.applyPolicy(mask, source.Relation)
			if err != nil {
				return source, err
			}
			shown[i] = masks.Add(name, e)
		}
	}
	source.Node, source.Columns = masks, shown
	return source, nil
}

// applyPolicy returns a policy's body over the columns of r. The body is hidden
// inside one call, so that a stream takes it for a scalar function whatever it holds.
func (b *Binder) applyPolicy(a spec.Attachment, r rel.Relation) (rel.Expr, error) {
	o := catalog.Get(b.Tx, a.Policy)
	body, params, err := b.PolicyBody(o, o.Spec.(*spec.Policy))
	if err != nil {
		return nil, Within(catalog.FullName(b.Tx, o), err)
	}
	b.sessionDependent = true // a policy may ask who is reading
	b.preventReuse()
	call := &rel.Call{Name: o.Name, Detail: o, Result: body.Type(), Volatility: rel.Volatile}
	for i, name := range a.Columns {
		t := params[i].Type()
		arg, err := function.Cast(b.Env(), r.Columns[slices.Index(r.Names, name)], t)
		if err != nil {
			return nil, err
		}
		call.Args = append(call.Args, arg)
	}
	call.Kernel = func(x *rel.Exec, args []*value.Vector, n int) (*value.Vector, error) {
		return body.Eval(x, &rel.Batch{Len: n, Columns: params, Vectors: args})
	}
	return call, nil
}

// PolicyBody binds a policy's body, with its owner's privileges, over new columns for its parameters.
func (b *Binder) PolicyBody(o *catalog.Object, p *spec.Policy) (body rel.Expr, params []*rel.Column, err error) {
	inner, err := b.Nested(catalog.OwnerScope(b.Tx, o))
	if err != nil {
		return nil, nil, err
	}
	var source Source
	for _, param := range p.Params {
		source.Columns = append(source.Columns, rel.NewColumn(param.Name, param.Type))
		source.Names = append(source.Names, param.Name)
	}
	body, err = inner.ExprOver(p.Body.Expr, source)
	if err == nil {
		body, err = function.Cast(b.Env(), body, p.Result)
	}
	return body, source.Columns, err
}
