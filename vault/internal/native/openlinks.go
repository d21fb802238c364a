package native

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/vault/internal/layout"
)

// openLists are the versions of the lists of open links that the subjects of a load have.
type openLists struct {
	subjects *value.KeySet
	versions []int64 // by subject; 0 for one that has no list
}

// recallLinks adds to a timeline the earlier rows that a batch and a log's deletes must be compared to.
func (l *load) recallLinks(line *timeline, batch, deletes rows) *openLists {
	subject := l.Subject()
	touched := []rows{batch, l.namedBy(deletes, 0)}
	for i := 1; i < len(l.DeleteKeys); i++ {
		touched = append(touched, l.into.matching(l.namedBy(deletes, i), l.DeleteKeys[i]))
	}
	all := concat(l.Columns, touched...)
	earliest := all.gather(all.least(subject, l.Position))
	lists, listed := l.readLists(earliest)

	late := l.lateSubjects(lists, earliest, listed)
	for o, p := range l.past() {
		line.add(origin(o), p.matching(earliest.where(func(k int) bool { return late[k] }), subject))
	}
	// A link's other rows of the same moment tell whether a remembered delete has been applied.
	line.add(stored, l.into.matching(listed, l.Moment()))

	// A row that closes a link is no change if the link's last row has closed it.
	open := openness(batch.column(l.EndTime))
	closed := batch.where(func(i int) bool { return !open.IsTrue(i) })
	last, _ := l.into.latest(l.Key, closed.columns(l.Key), l.Order, l.Names())
	line.add(stored, l.into.matching(last, l.Moment()))
	return lists
}

// readLists returns the latest list of each of subjects, which are distinct.
func (l *load) readLists(subjects rows) (*openLists, rows) {
	table, subject := l.companions[l.Open], l.Subject()
	list := append(slices.Clip(subject), layout.Version)
	heads, at := table.latest(subject, subjects.columns(subject), []string{layout.Version}, list)
	lists := &openLists{versions: make([]int64, subjects.n)}
	lists.subjects, _ = subjects.keys(subject)
	version := heads.column(layout.Version)
	for k, row := range at {
		if row >= 0 {
			lists.versions[k] = version.Int(int(row))
		}
	}
	return lists, table.matching(heads, list)
}

// lateSubjects says for each subject, given its earliest row, whether its list is not enough.
func (l *load) lateSubjects(lists *openLists, earliest, listed rows) []bool {
	late := make([]bool, earliest.n)
	for k, version := range lists.versions {
		late[k] = version == 0
	}
	first, position, link := earliest.columns(l.Position), listed.columns(l.Position), listed.columns(l.Key)
	seen := map[int32]int{} // by subject, one of its listed rows
	for i, k := range listed.find(lists.subjects, l.Subject()) {
		other, hasOther := seen[k]
		seen[k] = i
		// Which of several open links a row restates depends on their repeats.
		needsRepeats := l.Repeats != nil && hasOther && !value.EqualRows(link, i, link, other)
		late[k] = late[k] || needsRepeats || compareRows(first, k, position, int32(i)) <= 0
	}
	return late
}

// next returns a new list for each subject that has none, or that the load writes for.
func (o *openLists) next(line *timeline) rows {
	isListed := make([]bool, line.n)
	line.each(line.Key, func(group []int32) {
		for i := len(group) - 1; i >= 0 && line.isOpen(group[i]); i-- {
			row := group[i]
			isListed[row] = line.changed[row] || line.isStored(row)
		}
	})
	isWritten := func(row int32) bool { return line.isNew(int(row)) || line.Repeats != nil && line.isRepeat(int(row)) }
	subjectOf := line.find(o.subjects, line.Subject())
	isDue := make([]bool, len(o.versions))
	line.each(line.Subject(), func(group []int32) {
		isListed[group[len(group)-1]] = true
		k := subjectOf[group[0]]
		isDue[k] = o.versions[k] == 0 || slices.ContainsFunc(group, isWritten)
	})
	due := passing(line.n, func(i int) bool { return isListed[i] && isDue[subjectOf[i]] })
	return line.only(line.Open.Columns).gather(due).change(layout.Version, func(i int, _ value.Value) value.Value {
		return value.NewInt(o.versions[subjectOf[due[i]]] + 1)
	})
}
