package native

import (
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
)

// An extract is the rows of a full source that have one load time.
type extract struct {
	time   value.Value
	staged rows // those of this load that have a key
	kept   rows // those that earlier loads remembered, once they have been read

	isStaged, isKnown bool
}

// extractRows returns the rows that full extracts give a timeline. A satellite that records deletes gets those in each
// extract that is staged or follows one that is, and a delete for each key that the extract before it had and it lacks.
func (l *load) extractRows(feeds []*layout.Feed) ([]rows, error) {
	if l.Extracts == nil {
		return l.streamed(feeds)
	}
	var parts []rows
	for _, f := range feeds {
		offered, err := l.consume(f)
		if err != nil {
			return nil, err
		}
		source := value.NewText(f.Stage.Name)
		extracts := l.extractsOf(source, concat(l.Columns, offered...))
		for i, e := range extracts {
			var before *extract
			if i > 0 {
				before = extracts[i-1]
			}
			if e.isStaged || before != nil && before.isStaged {
				parts = append(parts, l.compareExtracts(source, before, e)...)
			}
			if err := l.rememberExtract(source, e); err != nil {
				return nil, err
			}
		}
	}
	return parts, nil
}

// extractsOf returns, in order of time, the extracts of a source that are staged or known.
func (l *load) extractsOf(source value.Value, offered rows) []*extract {
	byTime, none := map[value.Value]*extract{}, concat(l.Columns)
	at := func(time value.Value) *extract {
		if byTime[time] == nil {
			byTime[time] = &extract{time: time, staged: none}
		}
		return byTime[time]
	}
	times, numbers := offered.keys([]string{l.LoadTime})
	starts, members := rel.GroupRows(numbers, times.Len())
	for k := range times.Len() {
		e := at(times.Keys()[0].Get(k))
		e.isStaged = true
		e.staged = offered.gather(members[starts[k]:starts[k+1]]).notNull(l.Required)
	}
	known := l.companions[l.Extracts].lookup([]string{layout.SourceName}, []*value.Vector{value.VectorOf(storage.Text, source)})
	for i := range known.n {
		at(known.column(l.LoadTime).Get(i)).isKnown = true
	}
	return slices.SortedFunc(maps.Values(byTime), func(a, b *extract) int { return value.Compare(a.time, b.time) })
}

// membersOf returns all the rows of an extract.
func (l *load) membersOf(source value.Value, e *extract) rows {
	if e.kept.vectors == nil {
		key := []*value.Vector{value.VectorOf(storage.Text, source), value.VectorOf(storage.TimestampNTZ, e.time)}
		e.kept = l.companions[l.Members].lookup([]string{layout.SourceName, l.LoadTime}, key).only(l.Columns)
	}
	return concat(l.Columns, e.staged, e.kept)
}

// compareExtracts returns the rows of e, and the deletes since the extract before it, which may be nil.
func (l *load) compareExtracts(source value.Value, before, e *extract) []rows {
	present := l.membersOf(source, e)
	// A key came to be there between the extract before and its own. For an extract that is known, only the latter is sure.
	if l.Time() == l.AppliedTime {
		present = present.change(l.AppliedTime, func(_ int, applied value.Value) value.Value {
			switch {
			case e.isKnown, !applied.IsNull() && value.Compare(applied, e.time) > 0:
				return e.time
			case before != nil && value.Compare(applied, before.time) < 0:
				return before.time
			}
			return applied
		})
	}
	if before == nil {
		return []rows{l.timed(present)}
	}
	absent := l.membersOf(source, before).except(present, l.Key)
	for _, name := range l.Times() {
		absent = absent.set(name, e.time)
	}
	if slices.Contains(l.Order, l.Sequence) {
		absent = absent.set(l.Sequence, value.NewInt(0))
	}
	return []rows{l.timed(present), l.asDeletes(absent, l.LoadTime)}
}

// rememberExtract stores the time of a staged extract, and one row for each of its keys, unless they are known.
func (l *load) rememberExtract(source value.Value, e *extract) error {
	if !e.isStaged {
		return nil
	}
	if !e.isKnown {
		row := rows{n: 1}.only(l.Extracts.Columns).set(l.LoadTime, e.time).set(layout.SourceName, source)
		if err := l.companions[l.Extracts].insert(row); err != nil {
			return err
		}
	}
	unknown := e.staged.except(e.kept, l.Key)
	members := unknown.gather(unknown.least(l.Key, layout.Without(l.Names(), l.Key...)))
	return l.companions[l.Members].insert(members.only(l.Members.Columns).set(layout.SourceName, source))
}
