package script

import (
	"context"
	"errors"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/storage"
)

func (in *interpreter) loop(l *ast.Loop) error {
	if c, ok := in.scope.lookup(l.Cursor).(*cursor); ok {
		defer func() { c.rows = nil }()
	}
	return in.inScope(func() error {
		more, err := in.steps(l)
		for err == nil {
			in.iterations++
			if in.iterations > MaxIterations {
				return fault.New(fault.ErrLimit, "the loops of the script went round more than %d times", MaxIterations)
			}
			if in.ctx.Err() != nil {
				return context.Cause(in.ctx)
			}
			if again, err := more(); err != nil || !again {
				return err
			}
			var jump *jumping
			err = in.statements(l.Body)
			if errors.As(err, &jump) && (jump.Label == "" || jump.Label == l.Label) {
				err = nil
				if !jump.Continue {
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
		ends[i] = v.Value.Int()
		if v.Value.IsNull() || !v.Value.IsNarrow() {
			return nil, fault.Value("the bound of a FOR loop is %s", v.Value)
		}
	}
	n := ends[0]
	last := ends[1]
	step := int64(1)
	more := ends[0] <= ends[1]
	if l.Reverse {
		n, last, step = last, n, -1
	}
	return func() (bool, error) {
		if !more {
			return false, nil
		}
		in.scope.declare(l.Variable, &variable{rel.NewConst(value.NewInt(n), storage.Int)})
		n, more = n+step, n != last
		return true, nil
	}, nil
}

// reading steps through a cursor, a RESULTSET or a query. A FETCH in the body takes rows from the same cursor.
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
	return func() (bool, error) {
		if c.rows == nil {
			return false, errClosed(l.Cursor)
		}
		row := c.next()
		in.scope.declare(l.Variable, &record{c.rows.Columns, row})
		return row != nil, nil
	}, nil
}
