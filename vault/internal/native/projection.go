package native

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
)

// A projection plans columns that are computed from those of a source.
// After its first error it makes only NULLs, so that callers need to check once.
type projection struct {
	settings       *value.Settings
	source, result rel.Relation
	node           *rel.Project
	err            error
}

func newProjection(tx *storage.Tx, source rel.Relation) *projection {
	node := rel.NewProject(source.Node)
	return &projection{settings: settingsOf(tx), source: source, result: rel.Relation{Node: node}, node: node}
}

func (p *projection) add(name string, e rel.Expr) {
	p.result.Columns = append(p.result.Columns, p.node.Add(name, e))
	p.result.Names = append(p.result.Names, name)
}

func (p *projection) prepare() (rel.Prepared, error) {
	if p.err != nil {
		return rel.Prepared{}, p.err
	}
	return p.result.Prepare(), nil
}

func (p *projection) fail(err error) rel.Expr {
	p.err = cmp.Or(p.err, err)
	return rel.Literal(value.Value{})
}

// column returns one of the source's, if it has the type that the model declares.
func (p *projection) column(c storage.Column) rel.Expr {
	if i := slices.Index(p.source.Names, c.Name); i >= 0 && p.source.Columns[i].Type().Alike(c.Type) {
		return p.source.Columns[i]
	}
	return p.fail(errAltered("", storage.Column{Name: ident.Quote(c.Name), Type: c.Type}))
}

func (p *projection) call(name string, args ...rel.Expr) rel.Expr {
	e, err := function.Bind(function.Env{Settings: p.settings}, name, args)
	if err != nil {
		return p.fail(err)
	}
	return e
}

var clock = &rel.Call{
	Name:       "VAULT CLOCK",
	Result:     storage.TimestampNTZ,
	Volatility: rel.Stable,
	Kernel: func(x *rel.Exec, _ []*value.Vector, n int) (*value.Vector, error) {
		return value.Constant(storage.TimestampNTZ, value.NewTimestamp(value.TimestampNTZ, x.Now.UTC()), n), nil
	},
}

// input returns an input as a value of type t.
func (p *projection) input(in layout.Input, t storage.Type) rel.Expr {
	text := func(s string) rel.Expr { return rel.NewConst(value.NewText(s), t) }
	switch {
	case in.Special == layout.FromClock:
		return clock
	case in.Special == layout.FromAction:
		return p.call("LEFT", p.column(action), rel.Literal(value.NewInt(1)))
	case in.Special == layout.FromFlag:
		return rel.Case(t, p.column(layout.DeleteFlag), text(layout.Deleted), text(layout.Inserted))
	case in.Name == "":
		return rel.NewConst(in.Constant, t)
	}
	e := p.column(in.Column)
	if in.LosesZone(t) {
		e = p.call("CONVERT_TIMEZONE", rel.Literal(value.NewText("UTC")), e)
	}
	if e.Type() == t {
		return e
	}
	return rel.Cast(e, t)
}
