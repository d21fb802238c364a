package rel

import "slices"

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
