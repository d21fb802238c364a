package anchor

import (
	"cmp"

	"github.com/firnlib/firn/internal/value"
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
	if k := inner.Kind(); k != value.Text && (k != t.Kind || k == value.Float) { // the rest come through text unchanged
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
	var done []storage.Position
	for _, b := range sae.lookup(saeID, ids) {
		done = append(done, b.Positions()...)
	}
	w.check(w.tx.DeleteAt(sae.table, done))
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

// A staging gathers one model's rows for SAL.
type staging struct {
	*model
	backfill  bool
	good, bad rows
	values    []value.Value
}

// add stages row i of a batch of the archive.
func (s *staging) add(events rows, i int, launch value.Value) {
	if s.good == nil {
		s.good, s.bad, s.values = newRows(s.object, 0), newRows(rejects, 0), make([]value.Value, len(s.columns))
	}
	raw := events[saaRaw].Get(i)
	for _, in := range s.inputs {
		v, reason := in.path.Get(raw), noKey
		if s.values[in.column] = in.cast(v); !s.values[in.column].IsNull() {
			continue
		}
		if in.into != nil {
			if in.keyOf != nil || v.Holds() == value.Null {
				continue
			}
			reason = in.problem()
		}
		s.bad.add(events[saaID].Get(i), events[saaQueue].Get(i), events[saaModel].Get(i), value.NewText(reason), asJSON(raw), launch)
		return
	}
	s.values[salID], s.values[salTime] = events[saaID].Get(i), events[saaTime].Get(i)
	s.good.add(s.values...)
}

func (l *layout) stage(w *work) {
	if w.launch.IsNull() {
		return
	}
	byName, backfilling := make(map[string]*staging, len(l.models)), false
	for _, m := range l.models {
		byName[m.event] = &staging{model: m}
	}
	for _, b := range w.changes(newBackfills, stream.Stream.Consume) {
		for i := range b.Len {
			if s := byName[b.Vectors[0].Text(i)]; s != nil {
				s.backfill, backfilling = true, true
				w.truncate(s.object)
			}
		}
	}
	distribute := func(events rows, backfill bool) {
		for i := range events.len() {
			if s := byName[events[saaModel].Text(i)]; s != nil && s.backfill == backfill {
				s.add(events, i, w.launch)
			}
		}
	}
	seen := statistics{}
	for _, b := range w.changes(archived, stream.Stream.Consume) {
		events := rows(b.Vectors[:len(archive.columns)])
		seen.add(events)
		distribute(events, false)
	}
	seen.save(w)
	if backfilling {
		for _, events := range append(w.read(history).batches(), w.read(archive).batches()...) {
			distribute(events, true)
		}
	}
	for _, m := range l.models {
		if s := byName[m.event]; s.good != nil {
			w.count(m.object, w.insert(m.object, s.good))
			w.count(rejects, w.insert(rejects, s.bad.pick(w.read(rejects).lacking(0, s.bad[0]))))
		}
	}
}
