package plan

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// Next returns the next n values of the sequence o. They leave no gaps, which Snowflake does not promise.
func Next(tx *storage.Tx, o *catalog.Object, n int) (*value.Vector, error) {
	s := o.Spec.(*spec.Sequence)
	numbers, err := store.Progression(s.Start, private.Of(tx).Draw(o.ID, s.Step*int64(n)), 1, s.Step, n)
	if err != nil {
		private.Of(tx).Draw(o.ID, -s.Step*int64(n)) // or the counter would wrap round to numbers that fit
	}
	return value.FromWords(rel.Word, numbers, nil), fault.In(err, o.Name, "", 0)
}

func (b *Binder) nextValue(name []string) (rel.Expr, error) {
	o, err := b.Scope.Find(b.Tx, catalog.Sequence, name)
	if err != nil {
		return nil, err
	}
	return &rel.Call{Name: "NEXTVAL", Detail: o, Result: rel.Word, Volatility: rel.Volatile, Opaque: "sequences",
		Kernel: func(x *rel.Exec, _ []*value.Vector, n int) (*value.Vector, error) { return Next(x.Tx, o, n) }}, nil
}

// getNextValue is GETNEXTVAL, which draws one value of a sequence for each row of left.
func (b *Binder) getNextValue(left input, args []rel.Expr) (input, error) {
	if len(args) != 1 {
		return input{}, fault.Compilation("GETNEXTVAL takes the name of a sequence")
	}
	text, err := b.constantText("GETNEXTVAL", args[0])
	if err != nil {
		return input{}, err
	}
	name, err := parse.Name(text)
	if err != nil {
		return input{}, err
	}
	next, err := b.nextValue(name)
	if err != nil {
		return input{}, err
	}
	out := rel.NewColumn("NEXTVAL", rel.Word)
	return input{rel.Extend(left.node, []*rel.Column{out}, []rel.Expr{next}), []field{{name: out.Name, expr: out}}}, nil
}
