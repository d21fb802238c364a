package rel

import (
	"errors"
	"slices"
)

// A Node is an operator of a plan.
type Node interface {
	// Columns returns the columns that each of its batches has, in some order.
	Columns() []*Column
	// Run emits the rows in batches that are not empty. It may leave out rows that hint rules out.
	Run(x *Exec, hint Hint, emit Emit) error
}

// Emit takes a batch. An error stops the node that emitted it.
type Emit func(*Batch) error

// A Source is rows from outside the tables: VALUES, a file, a history.
type Source struct {
	Out      []*Column
	Produce  func(x *Exec, emit Emit) error
	Rows     int             // an estimate
	Estimate func(*Exec) int // if set, a better one, made as the plan runs
	Name     string          // what it is, for the error of a stream that cannot track it; "" if its rows never change

	even    bool // set by Optimize: see [rebatch]
	varying bool // it replays a plan that is not [Steady]
}

// Fixed returns a source of the rows of b.
func Fixed(b *Batch) *Source {
	return &Source{Out: b.Columns, Rows: b.Len, Produce: func(_ *Exec, emit Emit) error { return b.EmitTo(emit) }}
}

// Columns implements Node.
func (s *Source) Columns() []*Column { return s.Out }

// Run implements Node.
func (s *Source) Run(x *Exec, _ Hint, emit Emit) error {
	if s.even {
		return rebatch(s.Out, func(emit Emit) error { return s.read(x, emit) }, emit)
	}
	return s.read(x, emit)
}

func (s *Source) read(x *Exec, emit Emit) error {
	return s.Produce(x, func(b *Batch) error {
		if err := x.Err(); err != nil || b.Len == 0 {
			return err
		}
		return emit(b)
	})
}

// A Filter keeps the rows for which every condition is TRUE.
type Filter struct {
	Input      Node
	Conditions []Expr
	keep       []*Column // set by Optimize
}

// Where returns the rows of n for which every condition is TRUE.
func Where(n Node, conditions ...Expr) Node {
	if len(conditions) == 0 {
		return n
	}
	return &Filter{Input: n, Conditions: conjuncts(conditions...)}
}

// Columns implements Node.
func (f *Filter) Columns() []*Column {
	if f.keep != nil {
		return f.keep
	}
	return f.Input.Columns()
}

// Run implements Node.
func (f *Filter) Run(x *Exec, hint Hint, emit Emit) error {
	keep := func(c *Column) bool { return f.keep == nil || slices.Contains(f.keep, c) }
	run := f.Input.Run
	if w := f.firstOnly(); w != nil {
		run = w.runFirsts
	}
	return run(x, f.narrow(x, hint), func(b *Batch) error {
		rows, err := passing(x, f.Conditions, b)
		switch {
		case err != nil || len(rows) == 0:
			return err
		case len(rows) == b.Len:
			return emit(b)
		}
		return emit(b.gather(rows, keep))
	})
}

// A Union is the rows of each input in turn. From[i][c] is input i's column for Out[c].
type Union struct {
	Inputs []Node
	From   [][]*Column
	Out    []*Column
}

// Append returns the rows of each of inputs, which all have the columns of the first.
func Append(inputs ...Node) Node {
	if len(inputs) == 1 {
		return inputs[0]
	}
	out := inputs[0].Columns()
	return &Union{inputs, slices.Repeat([][]*Column{out}, len(inputs)), out}
}

// Columns implements Node.
func (u *Union) Columns() []*Column { return u.Out }

// Run implements Node.
func (u *Union) Run(x *Exec, hint Hint, emit Emit) error {
	for i, input := range u.Inputs {
		err := input.Run(x, hint.projected(u.Out, Exprs(u.From[i])), func(b *Batch) error {
			vectors := slices.Clone(b.Select(u.From[i]))
			for c, v := range vectors {
				vectors[c] = v.As(u.Out[c].typ)
			}
			return emit(&Batch{Len: b.Len, Columns: u.Out, Vectors: vectors})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A Limit skips Offset rows and keeps Count, or all the rest if Count is negative.
type Limit struct {
	Input         Node
	Offset, Count int
}

// Columns implements Node.
func (l *Limit) Columns() []*Column { return l.Input.Columns() }

// Run implements Node.
func (l *Limit) Run(x *Exec, _ Hint, emit Emit) error {
	skip, left := l.Offset, l.Count
	if left == 0 {
		return nil
	}
	enough := errors.New("enough rows") // its own, so that nested limits are told apart
	err := l.Input.Run(x, Hint{}, func(b *Batch) error {
		from := min(skip, b.Len)
		to := b.Len
		skip -= from
		if left >= 0 {
			to = from + min(left, to-from)
			left -= to - from
		}
		if err := b.Slice(from, to).EmitTo(emit); err != nil || left != 0 {
			return err
		}
		return enough
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
