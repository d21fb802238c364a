package rel

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
)

// A Hint tells a node which rows its consumer will drop anyway. The zero Hint rules out none.
type Hint struct {
	// Only the rows whose columns equal a row of keys are wanted. Here NULL equals NULL.
	columns  []*Column
	keys     []*value.Vector
	computed computedKeys
	ranges   []columnRange
	latest   *latestOnly // goes no further than the window and scan that it was made for
}

type columnRange struct {
	column   *Column
	min, max value.Value // both included; NULL is open
}

func (h Hint) keyed() bool { return len(h.columns) > 0 }

// selects reports whether h has keys of either kind.
func (h Hint) selects() bool { return h.keyed() || len(h.computed.exprs) > 0 }

// reaches reports whether some keys of h reach a table's index in n.
func (h Hint) reaches(n Node) bool {
	return slices.ContainsFunc(h.columns, func(c *Column) bool { return reachesIndex(n, c) }) ||
		slices.ContainsFunc(h.computed.exprs, func(e Expr) bool { return computedReachesIndex(n, e) })
}

// mapped returns h with each column replaced by to's answer, leaving out those for which it is nil, and the computed keys.
func (h Hint) mapped(to func(*Column) *Column) (out Hint) {
	for i, c := range h.columns {
		c = to(c)
		if c != nil {
			out.columns = append(out.columns, c)
			out.keys = append(out.keys, h.keys[i])
		}
	}
	for _, r := range h.ranges {
		r.column = to(r.column)
		if r.column != nil {
			out.ranges = append(out.ranges, r)
		}
	}
	return out
}

// through returns h for the input of a node that computes out as exprs.
func (h Hint) through(out []*Column, exprs []Expr) Hint {
	return h.mapped(func(c *Column) *Column {
		if i := slices.Index(out, c); i >= 0 {
			return plain(exprs[i])
		}
		return nil
	})
}

// within returns the part of h that is about columns.
func (h Hint) within(columns []*Column) Hint {
	part := h.mapped(func(c *Column) *Column {
		if slices.Contains(columns, c) {
			return c
		}
		return nil
	})
	for i, e := range h.computed.exprs {
		if holds(columns, uses(e)) {
			part.computed.add(e, h.computed.keys[i])
		}
	}
	return part
}

// plain returns the column whose very values e gives, or nil.
func plain(e Expr) *Column {
	switch e := e.(type) {
	case *Column:
		return e
	case *Cached:
		return plain(e.Expr)
	case *Call:
		if e.Name == "CAST" && len(e.Args) == 1 && widens(e.Args[0].Type(), e.Result) {
			return plain(e.Args[0])
		}
	}
	return nil
}

func widens(from, to value.Type) bool {
	if value.IsInterval(from.Kind) || value.CollationOf(from) != value.CollationOf(to) {
		return false
	}
	return from.Alike(to) && from.Scale <= to.Scale && from.Precision <= to.Precision && from.Length <= to.Length
}

// keyHint returns a hint for the rows where exprs equal a row of keys. A NULL matches nothing, unless its key is null-safe.
func keyHint(exprs []Expr, keys []*value.Vector, nullSafe nullSafety) (h Hint) {
	strict := nullSafe.strict(keys)
	if slices.ContainsFunc(strict, (*value.Vector).MayHaveNulls) {
		rows := slices.DeleteFunc(Sequence(keys[0].Len()), func(i int32) bool { return value.AnyNull(strict, int(i)) })
		keys = gatherAll(keys, rows)
	}
	for i, e := range exprs {
		if c := plain(e); c != nil {
			h.columns = append(h.columns, c)
			h.keys = append(h.keys, keys[i])
		}
	}
	return h
}

func gatherAll(vectors []*value.Vector, rows []int32) []*value.Vector {
	out := make([]*value.Vector, len(vectors))
	for i, v := range vectors {
		out[i] = v.Gather(rows)
	}
	return out
}

// narrow adds to hint what f's conditions say about its input. A bound that
// fails to evaluate is left for the condition itself to report, if a row reaches it.
func (f *Filter) narrow(x *Exec, hint Hint) Hint {
	columns := f.Input.Columns()
	known := func(e Expr) (value.Value, bool) {
		if usesAny(e, columns) || HasEffects(e) {
			return value.Value{}, false
		}
		v, err := Evaluate(x, e)
		return v, err == nil && !v.IsNull()
	}
	if latest := f.latestOnly(); latest != nil {
		hint.latest = latest
	}
	var equal, listed Hint
	hint.ranges = slices.Clip(hint.ranges)
	for _, condition := range f.Conditions {
		if sub, ok := condition.(*Subquery); ok && !listed.keyed() && !hint.selects() {
			listed = sub.outerHint(x, f.Input)
		}
		call, ok := condition.(*Call)
		if !ok || len(call.Args) < 2 {
			continue
		}
		name := call.Name
		c := plain(call.Args[0])
		others := call.Args[1:]
		if mirror, ok := mirrored[name]; ok && !slices.Contains(columns, c) {
			name = mirror
			c = plain(call.Args[1])
			others = call.Args[:1]
		}
		if _, compares := mirrored[name]; !compares && name != "IN" && name != "BETWEEN" || !slices.Contains(columns, c) {
			continue
		}
		values := make([]value.Value, len(others))
		for i := 0; i < len(others) && ok; i++ {
			values[i], ok = known(others[i])
			ok = ok && others[i].Type().Alike(c.typ)
		}
		if !ok {
			continue
		}
		r := columnRange{c, values[0], values[len(values)-1]}
		switch name {
		case "IN":
			listed = Hint{columns: []*Column{c}, keys: []*value.Vector{value.VectorOf(c.typ, values...)}}
			continue
		case "=":
			equal.columns = append(equal.columns, c)
			equal.keys = append(equal.keys, value.VectorOf(c.typ, values...))
		case "<", "<=":
			r.min = value.Value{}
		case ">", ">=":
			r.max = value.Value{}
		}
		hint.ranges = append(hint.ranges, r)
	}
	// A constant is often a flag that most rows have, so any other keys come first.
	for _, own := range [...]Hint{listed, equal} {
		if !hint.selects() {
			hint.columns, hint.keys = own.columns, own.keys
		}
	}
	return hint
}

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
