package script

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// A cursor reads a query, or the RESULTSET named over, from when it is opened.
type cursor struct {
	query *ast.Statement
	over  string

	rows       *Rows // nil while closed
	batch, row int
	closable   bool // from OPEN until CLOSE, although a FOR loop has closed it in between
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
	return fault.CursorNotOpen.Errorf("CURSOR '%s' is not open.", name)
}

func (in *interpreter) open(c *cursor, using []ast.Expr) (err error) {
	values := make([]rel.Expr, len(using))
	for i, e := range using {
		values[i], err = in.evaluate(e, nil)
		if err != nil {
			return err
		}
	}
	c.batch, c.row = 0, 0
	if c.query != nil {
		c.rows, err = in.sql(c.query, values)
	} else {
		c.rows, err = in.resultSet(c.over)
	}
	c.closable = err == nil
	return err
}

func (in *interpreter) moveCursor(s *ast.Cursor) error {
	c, err := find[*cursor](in.scope, s.Name, "cursor")
	switch {
	case err != nil:
		return err
	case s.Verb == "OPEN":
		return in.open(c, s.Using)
	case s.Verb == "CLOSE" && c.closable:
		c.rows, c.closable = nil, false
		return nil
	case c.rows == nil:
		return errClosed(s.Name)
	}
	n := min(len(s.Into), len(c.rows.Columns))
	return in.store(s.Into[:n], c.rows.Columns[:n], c.next())
}

// rowsOf returns all the rows of an open cursor, those already fetched too.
func (in *interpreter) rowsOf(name string) (*Rows, error) {
	c, err := find[*cursor](in.scope, name, "cursor")
	if err != nil {
		return nil, err
	}
	if c.rows == nil {
		return nil, errClosed(name)
	}
	return c.rows, nil
}
