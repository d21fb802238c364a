package native

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/vault/internal/model"
)

// compare finds the rows of a timeline that differ from the one before them.
func (l *timeline) compare() {
	l.changed = make([]bool, l.n)
	var heirs []int32 // for each row, the one whose inherited columns it takes
	if l.Kind == model.Effectivity {
		heirs = rel.Sequence(l.n)
	}
	l.each(l.Key, func(group []int32) {
		group = l.once(group)
		if l.Kind == model.MultiActive {
			l.compareSets(group)
			return
		}
		last := int32(-1)
		for _, row := range group {
			if last >= 0 && l.sameState(last, row) {
				continue
			}
			if heirs != nil && last >= 0 && !l.isOpen(row) {
				heirs[row] = last
			}
			l.changed[row] = true
			last = row
		}
	})
	if heirs != nil {
		for _, name := range l.Inherited() {
			l.rows = l.with(name, l.column(name).Gather(heirs))
		}
	}
}

func (l *timeline) compareSets(group []int32) {
	var previous []int32
	for set := range runs(group, l.order) {
		changed := !slices.EqualFunc(previous, set, l.sameState) || slices.ContainsFunc(set, l.isStored)
		for _, row := range set {
			l.changed[row] = changed
		}
		previous = set
	}
}

// once drops all but one row of each identity from the rows of a key, and returns the rest.
func (l *timeline) once(group []int32) []int32 {
	if len(group) == 1 {
		return group
	}
	for same := range runs(group, l.position) {
		// Where the clock's time is part of the order, doubles need not be neighbours.
		if len(same) > 1 && len(l.order) > len(l.position) {
			same = slices.SortedFunc(slices.Values(same), l.breakTie)
		}
		for i := 1; i < len(same); i++ {
			l.dropped[same[i]] = l.sameState(same[i-1], same[i])
		}
	}
	return l.undropped(group)
}

func (l *timeline) sameState(a, b int32) bool {
	return value.EqualRows(l.state, int(a), l.state, int(b))
}
