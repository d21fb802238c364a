package function

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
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

// intervalPrefix starts the name of an interval type in the syntax tree.
const intervalPrefix = "INTERVAL "

// takesIntervals lists the functions and operators that Snowflake lets have an argument of an interval type.
var takesIntervals = wordSet(`+ - * / = <> < <= > >= || AND OR NEGATE ROW IN BETWEEN CASE
	ABS ANY_VALUE AVG COALESCE CONCAT CONCAT_WS COUNT DATE_PART DAY DECODE EQUAL_NULL EXTRACT FIRST_VALUE GREATEST GREATEST_IGNORE_NULLS
	HOUR IFF IFNULL LAG LAST_VALUE LEAD LEAST LEAST_IGNORE_NULLS MAX MAX_BY MEDIAN MIN MINUTE MIN_BY MONTH NTH_VALUE NULLIF NVL NVL2
	SECOND SIGN SUM SYSTEM$TYPEOF TO_CHAR TO_DECIMAL TO_NUMBER TO_NUMERIC TO_VARCHAR YEAR`,
	"IS NULL", "IS DISTINCT FROM", "CASE OF", "UNARY PLUS")

// checkIntervals refuses an interval where the function cannot take one.
func (c *call) checkIntervals() {
	for _, arg := range c.args {
		if arg != nil && value.IsInterval(arg.Type().Kind) && !takesIntervals[c.name] {
			c.badTypes()
		}
	}
}

// commonInterval returns the type that intervals of kind k, and text beside them, all become.
func commonInterval(k value.Kind, exprs []rel.Expr) (t value.Type) {
	for _, e := range exprs {
		switch u := e.Type(); {
		case u.Kind != k:
		case t.Kind != k:
			t = u
		case t != u:
			t = value.CommonInterval(t, u)
		}
	}
	return t
}

// negate returns the opposite of a NUMBER or an interval.
func (r *row) negate(v value.Value) value.Value {
	if value.IsInterval(v.Kind()) {
		return r.check(value.NewInterval(value.Neg(v.IntervalLength()), r.result))
	}
	return value.Neg(v)
}

// elapsed is one timestamp less another.
func (c *call) elapsed() rel.Expr {
	c.unify(c.args)
	return c.strict(value.DayTime.Type(), func(r *row) value.Value {
		return r.check(value.NewInterval(r.boundaries(nanosecond, r.time(1), r.time(0)), r.result))
	})
}

// addInterval adds an interval to a moment or to another interval, or with a sign of -1 subtracts it.
func (c *call) addInterval(e, interval rel.Expr, op operation, sign int) rel.Expr {
	if k := e.Type().Kind; value.IsInterval(k) {
		if k != interval.Type().Kind {
			return c.badTypes()
		}
		return c.with(c.name, e, interval).strict(value.CommonInterval(e.Type(), interval.Type()), func(r *row) value.Value {
			length := r.check(op.numbers(r.args[0].IntervalLength(), r.args[1].IntervalLength(), 0))
			return r.check(value.NewInterval(length, r.result))
		})
	}
	unit := nanosecond
	if interval.Type().Kind == value.YearMonth {
		unit = month
	}
	e = c.asMoment(e)
	return c.with(c.name, e, interval).strict(c.moved(e.Type(), unit), func(r *row) value.Value {
		length := r.args[1].IntervalLength()
		if sign < 0 {
			length = value.Neg(length)
		}
		return r.moment(r.addAny(r.time(0), unit, length))
	})
}

// scaleInterval multiplies or divides an interval by a number.
func (c *call) scaleInterval() rel.Expr {
	interval, factor := c.args[0], c.args[1]
	if c.name == "*" && !value.IsInterval(interval.Type().Kind) {
		interval, factor = factor, interval
	}
	if !value.IsInterval(interval.Type().Kind) || value.IsInterval(factor.Type().Kind) {
		return c.badTypes()
	}
	divides := c.name == "/"
	return c.with(c.name, interval, c.asNumeric(factor, textAsNumber)).strict(interval.Type().Kind.Type(), func(r *row) value.Value {
		by := exact(r.args[1])
		switch {
		case by == nil:
			return r.invalid(1, "the factor must be finite")
		case divides && by.Sign() == 0:
			return divisionByZero(r)
		case divides:
			by.Inv(by)
		}
		length := r.check(fromExact(by.Mul(by, exact(r.args[0].IntervalLength())), value.Number.Type()))
		return r.check(value.NewInterval(length, r.result))
	})
}

func (c *call) intervalPart(p part, from rel.Expr) rel.Expr {
	name := map[part]string{year: "YEAR", month: "MONTH", day: "DAY", hour: "HOUR", minute: "MINUTE", second: "SECOND"}[p]
	zero, _ := value.NewInterval(integer(0), from.Type())
	if _, has := zero.IntervalPart(name); !has {
		return c.note(fault.Unsupported("%s of a part that %s has no field for", c.name, from.Type()))
	}
	return c.with(c.name+" "+name, from).strict(value.NumberType(9, 0), func(r *row) value.Value {
		n, _ := r.args[0].IntervalPart(name)
		return integer(n)
	})
}

// orIntervals extends an aggregate of numbers to intervals, by way of their lengths.
func orIntervals(ofNumbers func(*call) *rel.Aggregator) func(*call) *rel.Aggregator {
	return func(c *call) *rel.Aggregator {
		if !value.IsInterval(c.kind(0)) {
			return ofNumbers(c)
		}
		t := c.kind(0).Type()
		c.args[0] = c.with("INTERVAL LENGTH", c.args[0]).strict(value.NumberType(24, 0), func(r *row) value.Value { return r.args[0].IntervalLength() })
		a := ofNumbers(c)
		start := a.New
		a.Result = t
		a.New = func(x *rel.Exec) rel.Accumulator { return intervalAccumulator{start(x), t} }
		return a
	}
}

type intervalAccumulator struct {
	rel.Accumulator
	result value.Type
}

func (a intervalAccumulator) Value(group int) (value.Value, error) {
	length, err := a.Accumulator.Value(group)
	if err != nil || length.IsNull() {
		return null, err
	}
	length, err = value.Rescale(length, 0)
	if err != nil {
		return null, err
	}
	return value.NewInterval(length, a.result)
}
