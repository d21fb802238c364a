package vault

import (
	"cmp"
	"slices"
	"sync"

	"github.com/firnlib/firn/internal/value"
	"github.com/firnlib/firn/storage"
)

// openness returns for each end time whether it leaves its link open.
func openness(ends *value.Vector) *value.Vector {
	open := value.NewVector(storage.Boolean, ends.Len())
	for i := range ends.Len() {
		open.Append(value.NewBool(value.Compare(ends.Get(i), endOfTime) >= 0)) // NULL is last
	}
	return open
}

func (l *timeline) isOpen(row int32) bool { return l.state[0].IsTrue(int(row)) }

// A closing is an open row, and the row of another link that ends it.
type closing struct{ row, by int32 }

// closings returns the rows that closingsSQL adds.
func (l *timeline) closings() rows {
	t := l.table
	l.each(t.key, func(group []int32) { l.once(group) })
	var found []closing
	var mu sync.Mutex
	links := leaders(l.columns(t.key), l.n)
	l.each(t.driving, func(group []int32) {
		more := l.closingsOf(group, links)
		mu.Lock()
		defer mu.Unlock()
		found = append(found, more...)
	})
	slices.SortFunc(found, func(a, b closing) int { return cmp.Compare(a.row, b.row) })
	closed, by := make([]int32, len(found)), make([]int32, len(found))
	for i, c := range found {
		closed[i], by[i] = c.row, c.by
	}
	out := l.gather(by)
	for _, name := range t.required {
		out = out.with(name, l.column(name).Gather(closed))
	}
	return out.with(endTime, out.column(effectiveTime))
}

// An opening is a moment at which some links of a driving key are open.
type opening struct {
	by    int32          // the open row that stands for it
	links map[int32]bool // those that have any row then
}

// closingsOf walks the rows of one driving key from the future into the past.
func (l *timeline) closingsOf(group, links []int32) (found []closing) {
	if len(group) == 1 {
		return nil
	}
	tiebreak := l.columns(append([]string{effectiveTime}, l.table.key...))
	var next, nextNew *opening
	for _, moment := range slices.Backward(slices.Collect(runs(group, l.order))) {
		now := &opening{by: -1, links: map[int32]bool{}}
		for _, row := range moment {
			if now.links[links[row]] = true; !l.isOpen(row) {
				continue
			}
			if now.by < 0 || cmp.Or(cmp.Compare(l.origins[now.by], l.origins[row]), compareRows(tiebreak, row, tiebreak, now.by)) < 0 {
				now.by = row
			}
			end := next
			if l.isStored(row) {
				end = nextNew
			}
			if end != nil && !end.links[links[row]] {
				found = append(found, closing{row, end.by})
			}
		}
		if now.by >= 0 {
			if next = now; !l.isStored(now.by) {
				nextNew = now
			}
		}
	}
	return found
}
