package rel

import (
	"slices"

	"github.com/firnlib/firn/internal/base/parallel"
	"github.com/firnlib/firn/internal/base/value"
)

// A Project computes Out[i] as Exprs[i]. A column that passes through is its own expression.
type Project struct {
	Input Node
	Exprs []Expr
	Out   []*Column

	available []*Column // the input's, once Add has asked
}

// Extend returns n with more columns, computed as exprs.
func Extend(n Node, out []*Column, exprs []Expr) *Project {
	have := n.Columns()
	return &Project{Input: n, Exprs: append(Exprs(have), exprs...), Out: slices.Concat(have, out)}
}

// NewProject returns a projection of n that has no columns yet.
func NewProject(n Node) *Project { return &Project{Input: n} }

// Add has p produce e, and returns the column that holds it.
func (p *Project) Add(name string, e Expr) *Column {
	c, ok := e.(*Column)
	if ok && slices.Contains(p.Out, c) {
		return c
	}
	if ok && p.available == nil {
		p.available = p.Input.Columns()
	}
	if !ok || !slices.Contains(p.available, c) {
		c = NewColumn(name, e.Type())
	}
	p.Exprs = append(p.Exprs, e)
	p.Out = append(p.Out, c)
	return c
}

// Columns implements Node.
func (p *Project) Columns() []*Column { return p.Out }

// sharedBatches is how many large batches are computed at a time. It does not follow
// GOMAXPROCS, since how far one node runs ahead of another decides who draws what.
const sharedBatches = 32

// Run implements Node. Large batches are computed several at a time, and emitted in order.
func (p *Project) Run(x *Exec, hint Hint, emit Emit) error {
	var waiting []*Batch
	flush := func() error {
		batches := waiting
		waiting = nil
		err := parallel.Do(len(batches), func(i int) (err error) {
			batches[i], err = p.apply(x, batches[i])
			return err
		})
		for i := 0; i < len(batches) && err == nil; i++ {
			err = emit(batches[i])
		}
		return err
	}
	err := p.Input.Run(x, hint.projected(p.Out, p.Exprs), func(b *Batch) error {
		if len(waiting) == 0 && (b.Len < BatchRows/4 || !p.worthSharing()) {
			out, err := p.apply(x, b)
			if err != nil {
				return err
			}
			return emit(out)
		}
		waiting = append(waiting, b)
		if len(waiting) < sharedBatches {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

func (p *Project) worthSharing() (computes bool) {
	for _, e := range p.Exprs {
		if VolatilityOf(e) == Volatile {
			return false
		}
		computes = computes || Operands(e) != nil
	}
	return computes
}

func (p *Project) apply(x *Exec, b *Batch) (*Batch, error) {
	vectors := make([]*value.Vector, len(p.Exprs))
	for i, e := range p.Exprs {
		if i < len(b.Columns) && e == Expr(b.Columns[i]) {
			vectors[i] = b.Vectors[i]
			continue
		}
		var err error
		vectors[i], err = e.Eval(x, b)
		if err != nil {
			return nil, err
		}
	}
	return &Batch{b.Len, p.Out, vectors, b.memo}, nil
}
