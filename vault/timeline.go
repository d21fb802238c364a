package vault

import (
	"cmp"
	"iter"
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

// A timeline is a batch for a satellite, with the earlier rows that it must be compared to.
type timeline struct {
	rows
	origins []origin
	changed []bool // whether a row differs from the one before it
	dropped []bool // whether a row is too old, or the double of another

	order, position, state, source []*value.Vector
}

// loadTimeline does what timelineSQL spells.
func (s schema) loadTimeline(into target, batch rows) (err error) {
	t, past := batch.table, []target{stored: into}
	if t.correctLate {
		past = append(past, target{})
		if past[remembered], err = s.target(t.repeats(), t); err != nil {
			return err
		}
	}
	if t.kind == Status {
		if batch, err = s.netStatus(batch); err != nil {
			return err
		}
		if batch.n == 0 {
			return into.insert(s.tx, batch)
		}
	}
	line := &timeline{rows: rows{table: t}}
	line.add(staged, batch)
	line.recall(batch, past)
	if len(t.driving) > 0 {
		line.add(implied, line.closings())
	}
	line.judge()
	if err := into.insert(s.tx, line.where(func(i int) bool { return line.changed[i] && line.origins[i] != stored })); err != nil || !t.correctLate {
		return err
	}
	return past[remembered].insert(s.tx, line.where(func(i int) bool { return !line.changed[i] && !line.dropped[i] && line.origins[i] == staged }))
}

func (l *timeline) add(o origin, more rows) {
	if more.n == 0 {
		return
	}
	t := l.table
	l.rows, l.origins = t.concat(l.rows, more), append(l.origins, slices.Repeat([]origin{o}, more.n)...)
	l.dropped = append(l.dropped, make([]bool, more.n)...)
	l.order, l.position, l.source = l.columns(t.order), l.columns(t.position), l.columns([]string{recordSource})
	if t.kind == Effectivity {
		l.state = []*value.Vector{openness(l.column(endTime))}
	} else {
		l.state = l.columns(t.state)
	}
}

// recall adds the earlier rows of the batch's keys. A key whose staged rows are all
// later than those needs only its last state, so its history costs nothing.
func (l *timeline) recall(batch rows, past []target) {
	t := l.table
	if !slices.ContainsFunc(past, func(p target) bool { return p.Len() > 0 }) {
		return
	}
	first := batch.least(t.subject(), t.position)
	keys, late := gather(batch.columns(t.subject()), first), slices.Repeat([]bool{t.kind == Effectivity}, len(first))
	if t.kind != Effectivity {
		var last rows
		var lastOf []int32
		order, earliest := t.sequenceNames(), batch.columns(t.position)
		for o, p := range past {
			found, at := p.Latest(p.fields(t.key), keys, p.fields(order)...)
			latest := p.read(found, order)
			position := latest.columns(t.position)
			for k, row := range at {
				late[k] = late[k] || row >= 0 && compareRows(earliest, first[k], position, row) <= 0
			}
			if origin(o) == stored {
				last, lastOf = latest, at
			}
		}
		timely := passing(len(first), func(k int) bool { return lastOf[k] >= 0 && !late[k] })
		if len(timely) < last.n {
			last = last.gather(rel.Pick(lastOf, timely))
		}
		for c, v := range gather(keys, timely) {
			last.vectors[indexOf(t.columns, t.key[c])] = v
		}
		// Latest counts NULL as least and a timeline as greatest, so there too all that tie are needed.
		if set := slices.Concat(t.key, t.order); t.kind == MultiActive || t.nullState {
			last = past[stored].lookup(set, last.columns(set))
		}
		l.add(stored, last)
	}
	if slices.Contains(late, true) {
		keys = gather(keys, passing(len(late), func(k int) bool { return late[k] }))
		for o, p := range past {
			l.add(origin(o), p.lookup(t.subject(), keys))
		}
	}
	if t.onlyNewer {
		l.dropOlder()
	}
}

// dropOlder drops the staged rows that are not later than every stored one of their subject.
func (l *timeline) dropOlder() {
	l.each(l.table.subject(), func(group []int32) {
		seen := false
		for _, moment := range slices.Backward(slices.Collect(runs(group, l.position))) {
			seen = seen || slices.ContainsFunc(moment, l.isStored)
			for _, row := range moment {
				l.dropped[row] = seen && !l.isStored(row)
			}
		}
	})
}

func (l *timeline) isStored(row int32) bool { return l.origins[row] == stored }

// compare is the order of a timeline.
func (l *timeline) compare(a, b int32) int {
	if order := compareRows(l.order, a, l.order, b); order != 0 {
		return order
	}
	return cmp.Or(compareRows(l.state, a, l.state, b), cmp.Compare(l.origins[a], l.origins[b]), compareRows(l.source, a, l.source, b))
}

// each calls visit with the rows of each key that are not dropped, in order. It may do so on several cores.
func (l *timeline) each(key []string, visit func(group []int32)) {
	starts, members := rel.GroupRows(leaders(l.columns(key), l.n), l.n)
	inShares(l.n, func(from, to int) {
		for leader := from; leader < to; leader++ {
			group := members[starts[leader]:starts[leader+1]]
			if len(group) > 1 {
				group = l.undropped(group)
				slices.SortFunc(group, l.compare)
			}
			if len(group) > 0 && !l.dropped[group[0]] {
				visit(group)
			}
		}
	})
}

func (l *timeline) undropped(group []int32) []int32 {
	return slices.DeleteFunc(group, func(row int32) bool { return l.dropped[row] })
}

// runs yields the stretches of group that agree in columns.
func runs(group []int32, columns []*value.Vector) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for len(group) > 0 {
			n := 1
			for n < len(group) && compareRows(columns, group[0], columns, group[n]) == 0 {
				n++
			}
			if !yield(group[:n]) {
				return
			}
			group = group[n:]
		}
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
			same = slices.Clone(same)
			slices.SortFunc(same, func(a, b int32) int {
				return cmp.Or(compareRows(l.state, a, l.state, b), cmp.Compare(l.origins[a], l.origins[b]), compareRows(l.source, a, l.source, b))
			})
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

// judge does what changesSQL spells.
func (l *timeline) judge() {
	l.changed = make([]bool, l.n)
	var heirs []int32 // for each row, the one whose inherited columns it takes
	if l.table.kind == Effectivity {
		heirs = rel.Sequence(l.n)
	}
	l.each(l.table.key, func(group []int32) {
		if group = l.once(group); l.table.kind == MultiActive {
			l.judgeSets(group)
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
			l.changed[row], last = true, row
		}
	})
	if heirs != nil {
		for _, name := range l.table.inherited() {
			l.rows = l.with(name, l.column(name).Gather(heirs))
		}
	}
}

func (l *timeline) judgeSets(group []int32) {
	var previous []int32
	for set := range runs(group, l.order) {
		changed := !slices.EqualFunc(previous, set, l.sameState) || slices.ContainsFunc(set, l.isStored)
		for _, row := range set {
			l.changed[row] = changed
		}
		previous = set
	}
}
