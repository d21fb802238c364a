package function

import (
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// BindWindow binds a window or aggregate function that has OVER, given its
// arguments and the keys of its WITHIN GROUP and of the window's ORDER BY. The
// result has the frame that syntax gives, or the function's default one.
func BindWindow(env Env, syntax *ast.Call, args []rel.Expr, within, order []rel.SortKey) (*rel.WindowFunc, error) {
	c, e := beginOverRows(env, syntax, Window, args, within)
	switch frame := syntax.Over.Frame; {
	case c.err != nil:
	case len(order) == 0 && (frame != nil || e.clauses&needsOrder != 0):
		c.failCompile(fault.UnorderedWindow, "Window function type [%s] or its frame requires ORDER BY in window specification", c.name)
	case len(order) > 0 && (syntax.Distinct || e.clauses&noOrder != 0) && !isWholePartition(frame):
		c.invalid("Cumulative and sliding window frames are unsupported for function %s, and with DISTINCT", c.name)
	case len(order) > 0 && len(within) > 0 && e.clauses&noOrder == 0:
		c.invalid("Function %s takes WITHIN GROUP or an ORDER BY in its window, and not both", c.name)
	case frame != nil && e.clauses&noFrame != 0:
		c.invalid("Function %s does not take a window frame", c.name)
	case hasRangeOffset(frame):
		c.checkRange(frame, e)
	}
	if c.err != nil {
		return nil, c.err
	}
	var f *rel.WindowFunc
	if e.window != nil {
		f = e.window(c)
	} else {
		f = e.aggregate(c).Over()
	}
	if frame := syntax.Over.Frame; frame != nil {
		f.Frame = rel.Frame{Range: frame.Range, Start: c.bound(frame, frame.Start, order), End: c.bound(frame, frame.End, order)}
	} else if len(order) > 0 && e.clauses&wholePartition == 0 {
		f.Frame = rel.Frame{Range: true, End: rel.Bound{Bounded: true}}
	}
	if c.err != nil {
		return nil, c.err
	}
	return f, nil
}

func hasRangeOffset(f *ast.Frame) bool {
	return f != nil && f.Range && (f.Start.Offset != nil || f.End.Offset != nil)
}

func isWholePartition(f *ast.Frame) bool {
	return f != nil && f.Start.Kind == ast.UnboundedPreceding && f.End.Kind == ast.UnboundedFollowing
}

// checkRange applies Snowflake's limits on a RANGE frame with an offset.
func (c *call) checkRange(frame *ast.Frame, e *entry) {
	if e.clauses&takesRange == 0 || len(c.args) > 1 {
		c.invalid("Invalid window frame: RANGE with an offset is not supported for function %s with %d argument(s)", c.name, len(c.args))
	}
	if frame.Start.Offset == nil || frame.End.Offset == nil {
		return
	}
	start, startIsNumber := constant(c.frameOffset(frame.Start.Offset))
	end, endIsNumber := constant(c.frameOffset(frame.End.Offset))
	switch order := value.Compare(start, end); {
	case startIsNumber != endIsNumber:
		c.invalid("Invalid window frame: its offsets must both be numbers or both be intervals")
	case frame.End.Kind == ast.Preceding && order < 0, frame.Start.Kind == ast.Following && order > 0:
		c.invalid("Invalid window frame: its start comes after its end")
	}
}

func (c *call) bound(frame *ast.Frame, b ast.Bound, order []rel.SortKey) rel.Bound {
	if b.Offset == nil {
		return rel.Bound{Bounded: b.Kind == ast.CurrentRow}
	}
	offset := c.frameOffset(b.Offset)
	n, isNumber := constant(offset)
	switch key := order[0]; {
	case c.err != nil:
	case !frame.Range && isNumber && n.Scale() == 0 && b.Kind == ast.Preceding:
		return rel.Bound{Bounded: true, Rows: -clampInt(n)}
	case !frame.Range && isNumber && n.Scale() == 0:
		return rel.Bound{Bounded: true, Rows: clampInt(n)}
	case !frame.Range || len(order) > 1 || key.Expr.Type().Kind.IsBytes() || key.Expr.Type().Kind == value.Time:
		c.invalid("Invalid window frame: ROWS needs a whole offset, and RANGE one sort key that is a number, date or timestamp")
	default:
		op := "+"
		if (b.Kind == ast.Preceding) != key.Desc {
			op = "-"
		}
		limit := c.bind(op, key.Expr, offset)
		if limit.Type().Kind != key.Expr.Type().Kind {
			c.invalid("Invalid window frame: the offset does not suit a sort key of type %s", key.Expr.Type())
		}
		return rel.Bound{Bounded: true, Value: limit}
	}
	return rel.Bound{}
}

func (c *call) frameOffset(e ast.Expr) rel.Expr {
	if interval, ok := e.(*ast.Call); ok && interval.Name == "INTERVAL" && len(interval.Args) == 1 {
		if text, ok := interval.Args[0].(*ast.Literal); ok {
			return c.bind("INTERVAL", rel.Literal(value.NewText(text.Text)))
		}
	}
	if cast, ok := e.(*ast.Cast); ok && strings.HasPrefix(cast.Type.Name, intervalPrefix) {
		// INTERVAL '2' DAY counts as INTERVAL '2 DAY', so that a DATE key stays one.
		if text, ok := cast.Expr.(*ast.Literal); ok {
			return c.bind("INTERVAL", rel.Literal(value.NewText(text.Text+" "+strings.TrimPrefix(cast.Type.Name, intervalPrefix))))
		}
	}
	if l, ok := e.(*ast.Literal); ok && l.Kind == ast.Number {
		if n, err := Literal(l); err == nil && n.Value.Kind() == value.Number && n.Value.Sign() >= 0 {
			return n
		}
	}
	return c.invalid("Invalid window frame: an offset must be a constant that is not negative")
}
