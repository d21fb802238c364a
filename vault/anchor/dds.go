package anchor

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

func (l *layout) loadEntities(w *work) {
	if w.launch.IsNull() {
		return
	}
	for _, e := range l.entities {
		var staged rows
		n := 0
		for _, in := range e.keys {
			for _, batch := range w.read(in.model.object).batches() {
				staged, n = append(staged, batch[in.column]), n+batch.len()
			}
		}
		distinct := value.NewKeySet(n)
		for _, keys := range staged {
			distinct.Add(rows{keys}, keys.Len(), nil)
		}
		if distinct.Len() == 0 {
			continue
		}
		keys, table := distinct.Keys()[0], w.lock(e.object)
		fresh := slices.DeleteFunc(table.lacking(entityKey, keys), func(i int32) bool { return keys.IsNull(int(i)) })
		if len(fresh) == 0 {
			continue
		}
		slices.SortFunc(fresh, func(a, b int32) int { return cmp.Compare(keys.Text(int(a)), keys.Text(int(b))) })
		ids, last := make([]int64, len(fresh)), lastID(table)
		for i := range ids {
			ids[i] = last + int64(i) + 1
		}
		w.count(e.object, w.insert(e.object, rows{value.FromWords(storage.Int, ids, nil), keys.Gather(fresh), w.launches(len(ids))}))
	}
}

// lastID returns an entity's greatest surrogate key. Keys are distinct and count from
// 1, so it is at least their number, and the blocks below that need not be read.
func lastID(table stored) (last int64) {
	for b := range table.Batches(store.Range{Column: table.column(entityID), Min: value.NewInt(int64(table.Len()))}) {
		ids := b.Vector(table.column(entityID))
		for i := range b.Len() {
			last = max(last, ids.Int(i))
		}
	}
	return last
}

// surrogates returns the id of each of keys, or NULL for NULL.
func (w *work) surrogates(e *entity, keys *value.Vector) *value.Vector {
	table := w.read(e.object)
	if w.err != nil {
		return value.Constant(storage.Int, value.Value{}, keys.Len())
	}
	found, at := table.Latest([]*storage.Column{table.column(entityKey)}, rows{keys})
	for i, row := range at {
		if row < 0 && !keys.IsNull(i) {
			w.check(fault.Invalid("%s lacks the key %s: the launch's entities have not been loaded.", e, keys.Text(i)))
			break
		}
	}
	return found.Vector(table.column(entityID)).Gather(at)
}

func (l *layout) loadProperties(w *work) {
	if w.launch.IsNull() {
		return
	}
	observed := map[*property][]rows{}
	for _, m := range l.models {
		if batches := w.read(m.object).batches(); len(batches) > 0 {
			staged := concat(batches)
			ids := w.surrogates(m.inputs[0].keyOf, staged[salKey])
			for _, in := range m.inputs[1:] {
				values := staged[in.column]
				if in.keyOf != nil {
					values = w.surrogates(in.keyOf, values)
				}
				observed[in.into] = append(observed[in.into], withValue(rows{ids, values, staged[salTime], staged[salID], w.launches(ids.Len())}))
			}
		}
	}
	var loads []*load
	var jobs []func()
	for _, e := range l.entities {
		for _, p := range e.properties {
			if batches := observed[p]; len(batches) > 0 {
				next := &load{property: p, table: w.lock(p.object)}
				loads, jobs = append(loads, next), append(jobs, func() { next.choose(batches) })
			}
		}
	}
	together(jobs)
	for _, ld := range loads {
		if len(ld.positions) > 0 {
			w.check(private.Of(w.tx).UpdateAt(ld.table.table, ld.positions, ld.updates))
		}
		w.count(ld.object, len(ld.positions)+w.insert(ld.object, ld.inserts...))
	}
	w.check(w.stream(openLaunch).Skip(w.tx))
	w.insert(ends, newRows(ends, 1).add(w.launch, w.now()))
}

func withValue(r rows) rows {
	values := r[1]
	if !values.MayHaveNulls() {
		return r
	}
	places := make([]int32, 0, r.len())
	for i := range r.len() {
		if !values.IsNull(i) {
			places = append(places, int32(i))
		}
	}
	return r.pick(places)
}

// A load is what a launch writes to the table of one property.
type load struct {
	*property
	table     stored
	inserts   []rows
	updates   rows
	positions []store.Position // of the rows that updates replace
}

// choose picks the rows that the property's history keeps. Loading an event again changes nothing.
func (ld *load) choose(batches []rows) {
	p, table := ld.property, ld.table
	if p.history == Full {
		for _, r := range batches {
			ld.inserts = append(ld.inserts, r.pick(table.lacking(ddsEvent, r[ddsEvent])))
		}
		return
	}
	all := concat(batches)
	entities := value.NewKeySet(all.len())
	var best []int32 // by entity, its row of all; -1 once it is found in the table
	for i, e := range entities.Add(all[:1], all.len(), nil) {
		if int(e) == len(best) {
			best = append(best, int32(i))
		} else if p.beats(all, i, all, int(best[e])) {
			best[e] = int32(i)
		}
	}
	if len(best) == 0 {
		return
	}
	var winners []int32
	for _, b := range table.lookup(ddsID, entities.Keys()[0]) {
		old := rows{ddsID: b.Vector(table.column(ddsID)), ddsTime: b.Vector(table.column(ddsTime)), ddsEvent: b.Vector(table.column(ddsEvent))}
		at := b.Positions()
		for i, e := range entities.Find(old[:1], b.Len(), nil) {
			if best[e] >= 0 && p.beats(all, int(best[e]), old, i) {
				ld.positions, winners = append(ld.positions, at[i]), append(winners, best[e])
			}
			best[e] = -1
		}
	}
	ld.updates = all.gather(winners)
	ld.inserts = []rows{all.gather(slices.DeleteFunc(best, func(row int32) bool { return row < 0 }))}
}

// beats reports whether p keeps row i of a in the place of row j of b.
func (p *property) beats(a rows, i int, b rows, j int) bool {
	order := cmp.Or(value.CompareRows(a[ddsTime], i, b[ddsTime], j), cmp.Compare(a[ddsEvent].Int(i), b[ddsEvent].Int(j)))
	if p.history == SCD0 {
		return order < 0
	}
	return order > 0
}
