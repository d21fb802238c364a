package script

import (
	"context"
	"errors"

	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/value"
	"github.com/firnlib/firn/storage"
)

// A cursor reads a query, or the RESULTSET named over, from when it is opened.
type cursor struct {
	query *ast.Statement
	over  string

	rows       *Rows // nil while closed
	batch, row int
}

// next returns the next row, or nil after the last.
func (c *cursor) next() (row []value.Value) {
	for ; c.batch < len(c.rows.Batches); c.batch, c.row = c.batch+1, 0 {
		if b := c.rows.Batches[c.batch]; c.row < b.Len {
			for _, v := range b.Vectors {
				row = append(row, v.Get(c.row))
			}
			c.row++
			return row
		}
	}
	return nil
}

func errClosed(name string) error {
	return fault.Invalid("CURSOR '%s' is not open.", name).Code(92222, "P0000")
}

func (in *interpreter) open(c *cursor, using []ast.Expr) (err error) {
	values := make([]rel.Expr, len(using))
	for i, e := range using {
		if values[i], err = in.evaluate(e, nil); err != nil {
			return err
		}
	}
	if c.batch, c.row = 0, 0; c.query != nil {
		c.rows, err = in.sql(c.query, values)
	} else {
		c.rows, err = in.resultSet(c.over)
	}
	return err
}

func (in *interpreter) moveCursor(s *ast.Cursor) error {
	c, err := find[*cursor](in.scope, s.Name, "cursor")
	switch {
	case err != nil:
		return err
	case s.Verb == "OPEN":
		return in.open(c, s.Using)
	case c.rows == nil:
		return errClosed(s.Name)
	case s.Verb == "CLOSE":
		c.rows = nil
		return nil
	}
	n := min(len(s.Into), len(c.rows.Columns))
	return in.store(s.Into, c.rows.Columns[:n], c.next())
}

func (in *interpreter) loop(l *ast.Loop) error {
	return in.inScope(func() error {
		more, err := in.steps(l)
		for err == nil {
			if in.iterations++; in.iterations > MaxIterations {
				return fault.New(fault.ErrLimit, "the loops of the script went round more than %d times", MaxIterations)
			}
			if in.ctx.Err() != nil {
				return context.Cause(in.ctx)
			}
			if again, err := more(); err != nil || !again {
				return err
			}
			var jump *jumping
			if err = in.statements(l.Body); errors.As(err, &jump) && (jump.Label == "" || jump.Label == l.Label) {
				if err = nil; !jump.Continue {
					break
				}
			}
		}
		return err
	})
}

// steps returns a function that is called before each round of a loop, sets its variable and says whether to go on.
func (in *interpreter) steps(l *ast.Loop) (func() (bool, error), error) {
	switch {
	case l.While != nil:
		return func() (bool, error) { return in.test(l.While) }, nil
	case l.Until != nil:
		first := true
		return func() (bool, error) {
			if first {
				first = false
				return true, nil
			}
			done, err := in.test(l.Until)
			return !done, err
		}, nil
	case l.From != nil:
		return in.counting(l)
	case l.Variable != "":
		return in.reading(l)
	}
	return func() (bool, error) { return true, nil }, nil
}

func (in *interpreter) counting(l *ast.Loop) (func() (bool, error), error) {
	var ends [2]int64
	for i, e := range [...]ast.Expr{l.From, l.To} {
		v, err := in.evaluate(e, &storage.Int)
		if err != nil {
			return nil, err
		}
		if ends[i] = v.Value.Int(); v.Value.IsNull() || !v.Value.IsNarrow() {
			return nil, fault.Value("the bound of a FOR loop is %s", v.Value)
		}
	}
	left, n, step := ends[1]-ends[0]+1, ends[0], int64(1)
	if l.Reverse {
		n, step = ends[1], -1
	}
	return func() (bool, error) {
		in.scope.declare(l.Variable, &variable{rel.NewConst(value.NewInt(n), storage.Int)})
		n, left = n+step, left-1
		return left >= 0, nil
	}, nil
}

// reading steps through a cursor, a RESULTSET or a query. A cursor is opened if it must be, and closed at its end.
func (in *interpreter) reading(l *ast.Loop) (func() (bool, error), error) {
	c, ok := in.scope.lookup(l.Cursor).(*cursor)
	if !ok {
		c = &cursor{query: l.Query, over: l.Cursor}
	}
	if c.rows == nil {
		if err := in.open(c, nil); err != nil {
			return nil, err
		}
	}
	own := *c
	c.rows = nil
	return func() (bool, error) {
		row := own.next()
		in.scope.declare(l.Variable, &record{own.rows.Columns, row})
		return row != nil, nil
	}, nil
}
