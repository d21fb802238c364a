package rel

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
)

// An Accumulator holds an aggregate function's state for groups numbered from 0.
type Accumulator interface {
	// Grow makes the number of groups n, which never shrinks.
	Grow(n int)
	// Add feeds row i of args, NULLs included, to group groups[i].
	Add(groups []int32, args []*value.Vector) error
	// Value returns a group's result so far, NULL or alike the result type. More rows may follow.
	Value(group int) (value.Value, error)
}

// A Merger is an Accumulator whose groups can be combined with no change to the result.
type Merger interface {
	Accumulator
	// Merge feeds to group into the rows that group from was fed, after its own. It leaves from as it is.
	Merge(into, from int)
}

// An Aggregator is an aggregate function bound to its arguments.
type Aggregator struct {
	Name   string
	Result value.Type
	Args   []Expr
	New    func(x *Exec) Accumulator

	Distinct bool      // feed each group each row of arguments once
	OrderBy  []SortKey // feed rows in this order: WITHIN GROUP
}

func (a *Aggregator) exprs() []Expr { return append(keyExprs(a.OrderBy), a.Args...) }

// A feeder applies DISTINCT on the way to an accumulator.
type feeder struct {
	Accumulator
	seen *value.KeySet
	args []Expr
}

func (a *Aggregator) start(x *Exec) feeder {
	if a.Distinct {
		return feeder{a.New(x), value.NewKeySet(0), a.Args}
	}
	return feeder{Accumulator: a.New(x)}
}

func (f feeder) feed(groups []int32, args []*value.Vector) error {
	if f.seen == nil {
		return f.Add(groups, args)
	}
	words := make([]int64, len(groups))
	for i, g := range groups {
		words[i] = int64(g)
	}
	var rows []int32
	next := int32(f.seen.Len())
	keys := append([]*value.Vector{value.FromWords(Word, words, nil)}, asKeys(f.args, args)...)
	for i, number := range f.seen.Add(keys, len(groups), nil) {
		if number == next {
			rows = append(rows, int32(i))
			next++
		}
	}
	if err := new(Budget).Spend(2*f.seen.Len(), f.seen.Keys()); err != nil {
		return err
	}
	return f.Add(Pick(groups, rows), gatherAll(args, rows))
}

// Pick returns the given rows of from.
func Pick(from, rows []int32) []int32 {
	out := make([]int32, len(rows))
	for i, r := range rows {
		out[i] = from[r]
	}
	return out
}

// An Aggregate groups its input by Keys. With no keys it gives one row, even of no input.
type Aggregate struct {
	Input   Node
	Keys    []Expr
	KeyOut  []*Column
	Calls   []*Aggregator
	CallOut []*Column
	Name    string // the construct, such as GROUP BY or DISTINCT, for the error of a stream
}

// Distinct returns the distinct rows of the given columns of n.
func Distinct(n Node, columns []*Column, name string) Node {
	var unique []*Column
	for _, c := range columns {
		if !slices.Contains(unique, c) {
			unique = append(unique, c)
		}
	}
	return &Aggregate{Input: n, Keys: Exprs(unique), KeyOut: unique, Name: name}
}

// Columns implements Node.
func (a *Aggregate) Columns() []*Column { return slices.Concat(a.KeyOut, a.CallOut) }

// Run implements Node.
func (a *Aggregate) Run(x *Exec, hint Hint, emit Emit) error {
	input := a.Input
	hint = hint.through(a.KeyOut, a.Keys)
	run := aggregateRun{Aggregate: a, groups: value.NewKeySet(0), feeders: make([]feeder, len(a.Calls))}
	if slices.ContainsFunc(a.Keys, isCollated) {
		run.shown = NewVectors(a.KeyOut, 0)
	}
	for i, call := range a.Calls {
		run.feeders[i] = call.start(x)
	}
	var err error
	if slices.ContainsFunc(a.Calls, func(c *Aggregator) bool { return len(c.OrderBy) > 0 }) {
		var all *Batch
		all, err = Collect(x, input, hint)
		if err == nil {
			err = run.add(x, all)
		}
	} else {
		err = input.Run(x, hint, func(b *Batch) error { return run.add(x, b) })
	}
	if err != nil || run.count() == 0 {
		return err
	}
	out := &Batch{Len: run.count(), Columns: a.Columns(), Vectors: slices.Clone(run.groups.Keys())}
	if run.shown != nil {
		out.Vectors = run.shown
	}
	for i, f := range run.feeders {
		f.Grow(out.Len)
		results := value.NewVector(a.Calls[i].Result, out.Len)
		for g := range out.Len {
			v, err := f.Value(g)
			if err != nil {
				return err
			}
			results.Append(v)
		}
		out.Vectors = append(out.Vectors, results)
	}
	return out.EmitTo(emit)
}

type aggregateRun struct {
	*Aggregate
	groups  *value.KeySet
	feeders []feeder
	numbers []int32
	// shown is the first value of each group's keys. It is set only if one is collated, since groups then holds sort keys.
	shown []*value.Vector
}

// keepFirsts adds to shown the keys of the groups that the last batch began.
func (r *aggregateRun) keepFirsts(keys []*value.Vector) {
	for row, group := range r.numbers {
		if int(group) == r.shown[0].Len() {
			for k, v := range keys {
				r.shown[k].AppendRow(v, row)
			}
		}
	}
}

func (r *aggregateRun) count() int {
	if len(r.Keys) == 0 {
		return 1
	}
	return r.groups.Len()
}

func (r *aggregateRun) add(x *Exec, b *Batch) error {
	if len(r.Keys) == 0 {
		r.numbers = append(r.numbers[:0], make([]int32, b.Len)...)
	} else {
		keys, err := EvalAll(x, r.Keys, b)
		if err != nil {
			return err
		}
		r.numbers = r.groups.Add(asKeys(r.Keys, keys), b.Len, r.numbers)
		if r.shown != nil {
			r.keepFirsts(keys)
		}
		if err := new(Budget).Spend(8*r.count(), r.groups.Keys()); err != nil {
			return err
		}
	}
	for i, call := range r.Calls {
		args, err := EvalAll(x, call.Args, b)
		if err != nil {
			return err
		}
		groups := r.numbers
		if len(call.OrderBy) > 0 {
			order, err := newOrdering(x, call.OrderBy, b)
			if err != nil {
				return err
			}
			rows := Sequence(b.Len)
			order.sort(rows)
			groups = Pick(groups, rows)
			args = gatherAll(args, rows)
		}
		r.feeders[i].Grow(r.count())
		if err := r.feeders[i].feed(groups, args); err != nil {
			return err
		}
	}
	return nil
}
