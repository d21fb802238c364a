package function

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

// A step is one term of an INTERVAL constant.
type step struct {
	unit part
	n    value.Value
}

func (c *call) steps(text string) (steps []step) {
	for term := range strings.SplitSeq(text, ",") {
		term = strings.TrimSpace(term)
		name := strings.TrimLeft(term, "+-0123456789 ")
		n, err := strconv.Atoi(strings.ReplaceAll(term[:len(term)-len(name)], " ", ""))
		unit := second
		if name != "" {
			unit = partsByName[name]
		}
		if err != nil || unit == 0 || unit > nanosecond {
			c.invalid("'%s' is not a valid INTERVAL, such as '1 day, 2 hours'", text)
			return nil
		}
		steps = append(steps, step{unit, integer(n)})
	}
	return steps
}

// move adds the steps of an interval to e in order, or with a sign of -1 subtracts them.
func (c *call) move(e rel.Expr, interval *rel.Call, sign int) rel.Expr {
	steps := c.steps(interval.Detail.(string))
	e = c.asMoment(e)
	t := e.Type()
	for _, s := range steps {
		t = c.moved(t, s.unit)
	}
	return c.with(fmt.Sprint(c.name, " INTERVAL ", interval.Detail), e).strict(t, func(r *row) value.Value {
		moved := r.time(0)
		for _, s := range steps {
			if sign < 0 {
				s.n = value.Neg(s.n)
			}
			moved = r.addAny(moved, s.unit, s.n)
		}
		return r.moment(moved)
	})
}
