package rel

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
)

// A JoinKind says which unmatched rows a join keeps. A right join is a left join turned round.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	FullJoin
)

// A Join pairs the rows of Left and Right for which every condition of On is TRUE.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	On          []Expr
	Name        string // of an outer join, as in LEFT_OUTER_JOIN, for the error of a stream
	// Closest makes a left join an ASOF join: of a row's matches, only the first by this key of Right stays.
	Closest *SortKey

	// Set by Optimize.
	keys     joinKeys
	residual []Expr
	keep     []*Column
}

// Columns implements Node.
func (j *Join) Columns() []*Column {
	if j.keep != nil {
		return j.keep
	}
	return slices.Concat(j.Left.Columns(), j.Right.Columns())
}

// Run implements Node.
func (j *Join) Run(x *Exec, hint Hint, emit Emit) error {
	driver := j.Left
	m := &matching{j.Right, j.keys.left, j.keys.right, j.keys.nullSafe, j.residual}
	switch {
	case j.Kind == FullJoin:
		hint = Hint{}
	case j.Kind == InnerJoin && j.rightDrives(x, hint):
		driver = j.Right
		m = &matching{j.Left, j.keys.right, j.keys.left, j.keys.nullSafe, j.residual}
	}
	run := joinRun{Join: j, matcher: m.start(x), columns: j.Columns(), emit: emit}
	if j.Kind == FullJoin {
		var err error
		run.whole, err = run.load(x, Hint{})
		if err != nil {
			return err
		}
		run.used = make([]bool, run.whole.rows.Len)
	}
	err := driver.Run(x, hint.within(driver.Columns()), func(b *Batch) error { return run.probe(x, b) })
	if err != nil || j.Kind != FullJoin {
		return err
	}
	lonely := unmarked(run.used)
	return paired(Merged(j.Left.Columns(), nil), run.whole.rows, none(len(lonely)), lonely, run.columns).EmitTo(emit)
}

// rightDrives picks the side that is read in turn: the one that a hint makes
// small, or a small one that can look the other up, or else the larger.
func (j *Join) rightDrives(x *Exec, hint Hint) bool {
	if hint.reaches(j.Left) {
		return false
	}
	if hint.reaches(j.Right) {
		return true
	}
	left := estimate(x, j.Left)
	right := estimate(x, j.Right)
	switch {
	case left == 0 || right == 0:
		return right == 0
	case left*probeRatio <= right:
		return right > BatchRows && !indexed(j.Right, j.keys.right)
	case right*probeRatio <= left:
		return indexed(j.Left, j.keys.left)
	}
	return false
}

type joinRun struct {
	*Join
	*matcher
	columns []*Column
	used    []bool // in a full join, the rows of the right side that have matched
	emit    Emit
}

func (r *joinRun) probe(x *Exec, b *Batch) error {
	if r.Closest != nil {
		return r.probeClosest(x, b)
	}
	done := int32(0) // in an outer join, the rows of b before this one have been emitted
	rows, err := r.match(x, b, false, func(left, right []int32, rows *Batch) error {
		if r.used != nil {
			for _, j := range right {
				r.used[j] = true
			}
		}
		if r.Kind != InnerJoin {
			left, right, done = padded(left, right, done)
		}
		return r.emit(paired(b, rows, left, right, r.columns))
	})
	if err != nil || r.Kind == InnerJoin || int(done) == b.Len {
		return err
	}
	rest := Sequence(b.Len)[done:]
	return r.emit(paired(b, rows, rest, none(len(rest)), r.columns))
}

// padded adds an unmatched pair for each left row from next on that the pairs skip.
func padded(left, right []int32, next int32) (l, r []int32, _ int32) {
	l = make([]int32, 0, len(left))
	r = make([]int32, 0, len(left))
	for i, row := range left {
		for ; next < row; next++ {
			l = append(l, next)
			r = append(r, -1)
		}
		l = append(l, row)
		r = append(r, right[i])
		next = row + 1
	}
	return l, r, next
}

func (r *joinRun) probeClosest(x *Exec, b *Batch) error {
	best := none(b.Len)
	var order *value.Vector
	rows, err := r.match(x, b, false, func(left, right []int32, rows *Batch) (err error) {
		if order == nil {
			order, err = r.Closest.Expr.Eval(x, rows)
			if err != nil {
				return err
			}
		}
		for i, row := range left {
			if best[row] < 0 || r.Closest.compare(order, int(right[i]), int(best[row])) < 0 {
				best[row] = right[i]
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.emit(paired(b, rows, Sequence(b.Len), best, r.columns))
}

func none(n int) []int32 { return slices.Repeat([]int32{-1}, n) }

func unmarked(marks []bool) []int32 {
	return slices.DeleteFunc(Sequence(len(marks)), func(i int32) bool { return marks[i] })
}
