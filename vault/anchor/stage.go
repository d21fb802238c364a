package anchor

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// This file and dds.go do in Go what sql_steps.go spells.

func (l *layout) launch(w *work) {
	if !w.launch.IsNull() {
		return
	}
	for _, m := range l.models {
		w.truncate(m.object)
	}
	w.insert(starts, rows{nil, value.VectorOf(storage.TimestampNTZ, w.now())})
}

// tryCast is TRY_CAST(v::VARCHAR AS t), of a VARIANT.
func tryCast(v value.Value, t storage.Type) value.Value {
	inner := v.Unwrap()
	switch k := inner.Kind(); {
	case k == value.Text && t.Kind == k && len(inner.Text()) <= t.Length:
		return inner
	case k == value.Number && t == storage.Text && inner.Scale() == 0 && inner.IsNarrow(): // the usual key
		return value.NewText(strconv.FormatInt(inner.Int(), 10))
	case k != value.Text && (k != t.Kind || k == value.Float): // the rest come through text unchanged
		inner, _ = value.Cast(v, storage.Text, nil)
	}
	cast, err := value.Cast(inner, t, nil)
	if err != nil {
		return value.Value{}
	}
	return cast
}

func nonEmpty(text value.Value) value.Value {
	if text.Kind() != value.Text || text.Text() == "" {
		return value.Value{}
	}
	return text
}

func asJSON(raw value.Value) value.Value {
	if raw.IsNull() {
		return raw
	}
	return value.NewText(string(value.AppendJSON(nil, raw, nil)))
}

// judge returns an event's model and time, or why it cannot be archived.
func (l *layout) judge(raw, queued value.Value) (model, at value.Value, reason string) {
	if raw.IsNull() {
		return model, at, notJSON
	}
	if model = nonEmpty(l.modelField.path.Get(raw).Unwrap()); model.IsNull() {
		return model, at, noModel
	}
	written := l.timeField.path.Get(raw)
	if written.Holds() == value.Null {
		return model, queued, ""
	}
	if at = tryCast(written, storage.TimestampTZ); at.IsNull() {
		return model, at, badTime
	}
	return model, value.NewTimestamp(value.TimestampNTZ, at.Time(nil).UTC()), ""
}

func (l *layout) archive(w *work) {
	if w.launch.IsNull() {
		return
	}
	var good []rows
	bad, ids := newRows(rejects, 0), value.NewVector(storage.Int, 0)
	for _, b := range w.changes(landed, stream.Stream.Consume) {
		in, kept := rows(b.Vectors), make([]int32, 0, b.Len)
		models, times := value.NewVector(storage.Text, b.Len), value.NewVector(storage.TimestampNTZ, b.Len)
		for i := range b.Len {
			raw := in[saeRaw].Get(i)
			model, at, reason := l.judge(raw, in[saeTime].Get(i))
			if ids.AppendRow(in[saeID], i); reason != "" {
				bad.add(in[saeID].Get(i), in[saeQueue].Get(i), model, value.NewText(reason), cmp.Or(asJSON(raw), in[saeUnparsed].Get(i)), w.launch)
				continue
			}
			kept = append(kept, int32(i))
			models.Append(model)
			times.Append(at)
		}
		same := rows{in[saeID], in[saeQueue], in[saeRaw]}.pick(kept)
		good = append(good, rows{same[0], same[1], models, times, same[2], w.launches(len(kept))})
	}
	if ids.Len() == 0 {
		return
	}
	w.count(archive, w.insert(archive, good...))
	w.count(rejects, w.insert(rejects, bad))
	sae := w.lock(landing)
	var done []store.Position
	for _, b := range sae.lookup(saeID, ids) {
		done = append(done, b.Positions()...)
	}
	w.check(private.Of(w.tx).DeleteAt(sae.table, done))
}

// cast does what castSQL spells.
func (in *input) cast(v value.Value) value.Value {
	switch t := in.model.columns[in.column].Type; {
	case v.Holds() == value.Null:
		return value.Value{}
	case in.keyOf != nil:
		return nonEmpty(tryCast(v, t))
	case t.Kind == value.Variant:
		return v
	case !t.Kind.IsSemiStructured():
		return tryCast(v, t)
	case v.Holds() == t.Kind:
		return v.Unwrap()
	}
	return value.Value{}
}

// chunkRows is how many events are staged as one piece of parallel work.
const chunkRows = 4096

// A chunk is some events of one model on their way to SAL.
type chunk struct {
	*model
	events    []archivedEvent
	good, bad rows
}

// An archivedEvent is a row of a batch of the archive.
type archivedEvent struct {
	batch rows
	i     int
}

func (e archivedEvent) get(column int) value.Value { return e.batch[column].Get(e.i) }

func (c *chunk) cast(launch value.Value) {
	c.good, c.bad = newRows(c.object, len(c.events)), newRows(rejects, 0)
	values := make([]value.Value, len(c.columns))
	for _, e := range c.events {
		raw := e.get(saaRaw)
		if reason := c.read(raw, values); reason != "" {
			c.bad.add(e.get(saaID), e.get(saaQueue), e.get(saaModel), value.NewText(reason), asJSON(raw), launch)
			continue
		}
		values[salID], values[salTime] = e.get(saaID), e.get(saaTime)
		c.good.add(values...)
	}
}

// read puts an event's mapped fields in values, by column, or returns why it is rejected.
func (m *model) read(raw value.Value, values []value.Value) (reason string) {
	for _, in := range m.inputs {
		v := in.path.Get(raw)
		switch values[in.column] = in.cast(v); {
		case !values[in.column].IsNull():
		case in.into == nil:
			return noKey
		case in.keyOf == nil && v.Holds() != value.Null:
			return in.problem()
		}
	}
	return ""
}

// A staging is what one model has to load.
type staging struct {
	backfill bool
	events   []archivedEvent
	chunks   []*chunk
}

// gather returns the new events and, by name, what each model has to load: its new events, or all of them.
func (l *layout) gather(w *work) (fresh []rows, byName map[string]*staging) {
	byName = make(map[string]*staging, len(l.models))
	for _, m := range l.models {
		byName[m.event] = &staging{}
	}
	backfilling := false
	for _, b := range w.changes(newBackfills, stream.Stream.Consume) {
		for i := range b.Len {
			if s := byName[b.Vectors[0].Text(i)]; s != nil {
				s.backfill, backfilling = true, true
			}
		}
	}
	distribute := func(batches []rows, backfill bool) {
		for _, events := range batches {
			for i := range events.len() {
				if s := byName[events[saaModel].Text(i)]; s != nil && s.backfill == backfill {
					s.events = append(s.events, archivedEvent{events, i})
				}
			}
		}
	}
	for _, b := range w.changes(archived, stream.Stream.Consume) {
		fresh = append(fresh, b.Vectors[:len(archive.columns)])
	}
	if distribute(fresh, false); backfilling {
		distribute(append(w.read(history).batches(), w.read(archive).batches()...), true)
	}
	return fresh, byName
}

func (l *layout) stage(w *work) {
	if w.launch.IsNull() {
		return
	}
	fresh, byName := l.gather(w)
	seen := statistics{}
	jobs := []func(){func() { seen.add(fresh) }}
	for _, m := range l.models {
		s := byName[m.event]
		for events := range slices.Chunk(s.events, chunkRows) {
			c := &chunk{model: m, events: events}
			s.chunks, jobs = append(s.chunks, c), append(jobs, func() { c.cast(w.launch) })
		}
	}
	together(jobs)
	seen.save(w)
	for _, m := range l.models {
		s := byName[m.event]
		if s.backfill {
			w.truncate(m.object)
		}
		var good, bad []rows
		for _, c := range s.chunks {
			good, bad = append(good, c.good), append(bad, c.bad.pick(w.read(rejects).lacking(0, c.bad[0])))
		}
		w.count(m.object, w.insert(m.object, good...))
		w.count(rejects, w.insert(rejects, bad...))
	}
}
