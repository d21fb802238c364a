package anchor

import (
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// statistics describe the fields of some events, by model.
type statistics map[string]*shape

// A shape is what was seen at one place in a model's events.
type shape struct {
	types  []tally // by name
	fields map[string]*shape
}

// A tally counts the values of one type. Only scalars have bounds.
type tally struct {
	typ      string
	seen     int64
	min, max value.Value
}

func (t *tally) merge(seen int64, least, greatest value.Value) {
	if t.seen += seen; least.IsNull() {
		return
	}
	if t.min.IsNull() || value.Compare(least, t.min) < 0 {
		t.min = least
	}
	if t.max.IsNull() || value.Compare(greatest, t.max) > 0 {
		t.max = greatest
	}
}

func shapeOf(shapes map[string]*shape, name string) *shape {
	s := shapes[name]
	if s == nil {
		s = &shape{fields: map[string]*shape{}}
		shapes[name] = s
	}
	return s
}

func (st statistics) add(batches []rows) {
	for _, events := range batches {
		for i := range events.len() {
			shapeOf(st, events[saaModel].Text(i)).addFields(events[saaRaw].Get(i))
		}
	}
}

func (s *shape) addFields(object value.Value) {
	for key, v := range object.Fields() {
		f, typ, scalar := shapeOf(s.fields, key), value.TypeOf(v), v.Unwrap()
		if scalar.Kind().IsSemiStructured() {
			scalar = value.Value{}
			f.addFields(v)
		}
		f.tally(typ).merge(1, scalar, scalar)
	}
}

func (s *shape) tally(typ string) *tally {
	i := 0
	for i < len(s.types) && s.types[i].typ < typ {
		i++
	}
	if i == len(s.types) || s.types[i].typ != typ {
		s.types = slices.Insert(s.types, i, tally{typ: typ})
	}
	return &s.types[i]
}

// flatten adds the fields below s to all, by path. Keys with brackets in them can give two fields one path.
func (s *shape) flatten(path string, all map[string]*shape) map[string]*shape {
	for key, f := range s.fields {
		field := value.FieldPath(path, key)
		for _, t := range f.types {
			shapeOf(all, field).tally(t.typ).merge(t.seen, t.min, t.max)
		}
		f.flatten(field, all)
	}
	return all
}

// save adds st to the stored statistics, and records the models and fields that are new.
func (st statistics) save(w *work) {
	if len(st) == 0 {
		return
	}
	names, models := slices.Sorted(maps.Keys(st)), value.NewVector(storage.Text, len(st))
	for _, name := range names {
		models.AppendText(name)
	}
	type key struct{ model, field, typ string }
	type storedTally struct {
		tally
		at store.Position
	}
	table, before, known := w.lock(fieldTypes), map[key]storedTally{}, map[key]bool{}
	for _, b := range table.lookup(0, models) {
		r := table.rowsOf(b)
		for i, at := range b.Positions() {
			k := key{r[0].Text(i), r[1].Text(i), r[2].Text(i)}
			before[k] = storedTally{tally{k.typ, r[3].Int(i), r[4].Get(i).Unwrap(), r[5].Get(i).Unwrap()}, at}
			known[key{model: k.model}], known[key{model: k.model, field: k.field}] = true, true
		}
	}
	added, changed, found := newRows(fieldTypes, 0), newRows(fieldTypes, 0), newRows(discoveries, 0)
	var positions []store.Position
	discover := func(model, field string) {
		if !known[key{model: model, field: field}] {
			found.add(value.NewText(model), nonEmpty(value.NewText(field)), w.launch, value.NewBool(false))
		}
	}
	for _, model := range names {
		discover(model, "")
		fields := st[model].flatten("", map[string]*shape{})
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			discover(model, field)
			for _, t := range fields[field].types {
				into := added
				if old, ok := before[key{model, field, t.typ}]; ok {
					t.merge(old.seen, old.min, old.max)
					into, positions = changed, append(positions, old.at)
				}
				into.add(value.NewText(model), value.NewText(field), value.NewText(t.typ), value.NewInt(t.seen), value.Wrap(t.min), value.Wrap(t.max))
			}
		}
	}
	w.check(private.Of(w.tx).UpdateAt(table.table, positions, changed))
	w.insert(fieldTypes, added)
	w.count(discoveries, w.insert(discoveries, found))
}
