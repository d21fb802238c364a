package vault

import (
	"cmp"
	"slices"
	"sync"

	"github.com/firnlib/firn/internal/base/value"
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

// An opening is a moment at which a link of a driving key opens.
type opening struct {
	by    int32          // the row that stands for it
	links map[int32]bool // those that have any row then
}

// openings returns the opening of each of the moments of one driving key, or nil where it only restates or closes.
func (l *timeline) openings(moments [][]int32, links []int32) []*opening {
	tiebreak := l.columns(append([]string{effectiveTime}, l.table.key...))
	type sighting struct {
		moment int
		row    int32
	}
	openings, wasOpen := make([]*opening, len(moments)), map[int32]sighting{}
	var lastAny, lastNew int // the latest moments with an open row, and with one that is not stored
	for m, moment := range moments {
		now, anyBefore, newBefore := &opening{by: -1, links: map[int32]bool{}}, lastAny, lastNew
		for _, row := range moment {
			link := links[row]
			if now.links[link] = true; !l.isOpen(row) {
				delete(wasOpen, link)
				continue
			}
			last, was := wasOpen[link]
			if wasOpen[link], lastAny = (sighting{m, row}), m; !l.isStored(row) {
				if lastNew = m; was && (last.moment >= anyBefore || l.isStored(last.row) && last.moment >= newBefore) {
					continue
				}
			}
			if now.by < 0 || cmp.Or(cmp.Compare(l.origins[now.by], l.origins[row]), compareRows(tiebreak, row, tiebreak, now.by)) < 0 {
				now.by, openings[m] = row, now
			}
		}
	}
	return openings
}

// closingsOf walks the rows of one driving key from the future into the past.
func (l *timeline) closingsOf(group, links []int32) (found []closing) {
	if len(group) == 1 {
		return nil
	}
	moments := slices.Collect(runs(group, l.order))
	var next, nextNew *opening
	for m, now := range slices.Backward(l.openings(moments, links)) {
		for _, row := range moments[m] {
			end := next
			if l.isStored(row) {
				end = nextNew
			}
			if l.isOpen(row) && end != nil && !end.links[links[row]] {
				found = append(found, closing{row, end.by})
			}
		}
		if now != nil {
			if next = now; !l.isStored(now.by) {
				nextNew = now
			}
		}
	}
	return found
}
