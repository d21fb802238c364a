package rel

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
)

// An Expand joins each row of Input with the rows that a table function makes of it.
type Expand struct {
	Input Node
	Name  string
	Args  []Expr
	Out   []*Column
	// Rows calls yield with a value for each of Out, for each row that it makes.
	// number counts the input rows from 1.
	Rows func(x *Exec, number int, args []value.Value, yield func(row ...value.Value) error) error
}

// Columns implements Node.
func (e *Expand) Columns() []*Column { return slices.Concat(e.Input.Columns(), e.Out) }

// Run implements Node.
func (e *Expand) Run(x *Exec, _ Hint, emit Emit) error {
	number := 0
	row := make([]value.Value, len(e.Args))
	return e.Input.Run(x, Hint{}, func(b *Batch) error {
		args, err := EvalAll(x, e.Args, b)
		if err != nil {
			return err
		}
		var parents []int32
		made := NewVectors(e.Out, 0)
		flush := func() error {
			out := b.Gather(parents).With(e.Out, made)
			parents = nil
			made = NewVectors(e.Out, 0)
			if err := x.Err(); err != nil {
				return err
			}
			return out.EmitTo(emit)
		}
		for i := range b.Len {
			for a, v := range args {
				row[a] = v.Get(i)
			}
			number++
			err := e.Rows(x, number, row, func(values ...value.Value) error {
				size := 0
				for c, v := range values {
					made[c].Append(v)
					size += made[c].Size()
				}
				parents = append(parents, int32(i))
				if len(parents) < BatchRows && size < 16<<20 {
					return nil
				}
				return flush()
			})
			if err != nil {
				return err
			}
		}
		return flush()
	})
}

// NewVectors returns an empty vector for each of columns.
func NewVectors(columns []*Column, capacity int) []*value.Vector {
	vectors := make([]*value.Vector, len(columns))
	for i, c := range columns {
		vectors[i] = value.NewVector(c.typ, capacity)
	}
	return vectors
}

// A Lateral joins each row of Left with the rows of Right, which may use Left's columns.
type Lateral struct {
	Left, Right Node
	Outer       bool // a row for which Right has none is kept, with NULLs
}

// Columns implements Node.
func (l *Lateral) Columns() []*Column { return slices.Concat(l.Left.Columns(), l.Right.Columns()) }

// Run implements Node.
func (l *Lateral) Run(x *Exec, _ Hint, emit Emit) error {
	return l.Left.Run(x, Hint{}, func(b *Batch) error {
		for i := range b.Len {
			var right *Batch
			err := x.Within(b, i, func() (err error) {
				right, err = Collect(x, l.Right, Hint{})
				return err
			})
			if err == nil && l.Outer && right.Len == 0 {
				right = right.Gather(none(1))
			}
			if err == nil {
				err = b.Gather(slices.Repeat([]int32{int32(i)}, right.Len)).With(right.Columns, right.Vectors).EmitTo(emit)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
