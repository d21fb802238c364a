package vault

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// A schema finds the objects of a native vault by name, as SQL would, so a loader
// works in any fork and follows a stream that has been replaced.
type schema struct {
	tx *storage.Tx
	id store.ID
}

func (s schema) find(kind catalog.Kind, name string) (*catalog.Object, error) {
	if o := catalog.Child(s.tx, s.id, kind, name); o != nil && o.Kind == kind {
		return o, nil
	}
	return nil, fault.In(fault.New(fault.ErrNotFound, "%s '%s' does not exist.", kind.Title(), name), name, "", 0)
}

func (s schema) stream(name string) (stream.Stream, error) {
	o, err := s.find(catalog.Stream, name)
	if err != nil {
		return 0, err
	}
	return o.Stream(), nil
}

// target locks a table and reads it.
func (s schema) target(name string, t *table) (target, error) {
	o, err := s.find(catalog.Table, name)
	if err == nil {
		err = s.tx.LockTable(o.Table())
	}
	if err != nil {
		return target{}, err
	}
	return openTarget(s.tx, o.Table(), t)
}

func (s schema) hasData(streams []string) (bool, error) {
	for _, name := range streams {
		changes, err := s.stream(name)
		if err != nil {
			return false, err
		}
		if has, err := changes.HasData(s.tx); has || err != nil {
			return has, err
		}
	}
	return false, nil
}

func errAltered(object string, c storage.Column) error {
	return fault.In(fault.Invalid("The column is not the %s that the vault deployed.", c.Type), object, c.Name, 0)
}

// load does in Go what t.loadSQL does.
func (s schema) load(t *table) error {
	return s.tx.Statement(s.tx.Context(), func() error {
		into, err := s.target(t.name, t)
		if err != nil {
			return err
		}
		var parts []rows
		for _, f := range t.feeds {
			if parts, err = s.consume(parts, t, f); err != nil {
				return fault.In(err, f.stream(), "", 0)
			}
		}
		switch batch := t.concat(parts...); {
		case batch.n == 0:
			return into.insert(s.tx, batch)
		case t.hasTimeline():
			return s.loadTimeline(into, batch)
		default:
			return into.insert(s.tx, unseen(into, batch))
		}
	})
}

// unseen returns the first row of each identity that the table lacks.
func unseen(into target, batch rows) rows {
	t := batch.table
	first := batch.least(t.identity, t.precedence())
	if into.Len() > 0 {
		found := into.Contains(into.fields(t.identity), gather(batch.columns(t.identity), first))
		kept := first[:0]
		for i, row := range first {
			if !found[i] {
				kept = append(kept, row)
			}
		}
		first = kept
	}
	if len(first) == batch.n {
		return batch
	}
	return batch.gather(first)
}

// consume empties a feed's stream, and appends to parts the rows that it offers t.
func (s schema) consume(parts []rows, t *table, f *feed) ([]rows, error) {
	offered, err := s.offered(t, f)
	if err != nil {
		return nil, err
	}
	batches, err := offered.Rows(rel.NewExec(s.tx, settingsOf(s.tx)))
	for _, b := range batches {
		for vectors := range slices.Chunk(b.Vectors, len(t.columns)) {
			part := rows{t, b.Len, vectors}
			if required := part.columns(t.required); slices.ContainsFunc(required, (*value.Vector).MayHaveNulls) {
				part = part.where(func(i int) bool { return !value.AnyNull(required, i) })
			}
			parts = append(parts, part)
		}
	}
	return parts, err
}

// A keptPlan serves a feed for as long as the catalog and the stream's shape stay the same.
type keptPlan struct {
	rel.Prepared
	stamp catalog.Stamp
	shape capture.Shape
}

// offered moves a feed's stream on, and returns the plan of the rows for t among those that it passed.
func (s schema) offered(t *table, f *feed) (none rel.Prepared, err error) {
	changes, err := s.stream(f.stream())
	if err == nil {
		err = changes.Skip(s.tx)
	}
	if err != nil {
		return none, err
	}
	shape, err := capture.Stream(changes).Shape(private.Of(s.tx))
	if err != nil {
		return none, err
	}
	stamp := catalog.StampOf(s.tx)
	if kept := f.kept.Load(); kept != nil && kept.stamp == stamp && kept.shape == shape {
		return kept.Prepared, nil
	}
	prepared, err := s.plan(changes, t, f)
	if err == nil && s.isPlain(f.stage) {
		f.kept.Store(&keptPlan{prepared, stamp, shape})
	}
	return prepared, err
}

// isPlain reports whether a source has no SQL of the user's, whose plan may hold what is true of one load only.
func (s schema) isPlain(source *stage) bool {
	o := catalog.Child(s.tx, s.id, catalog.Table, source.name)
	if o == nil || o.Kind != catalog.Table || !source.isTable() {
		return false
	}
	rules := spec.RulesOf(o)
	return rules.RowPolicy == nil && len(rules.Masks) == 0
}

func (s schema) plan(changes stream.Stream, t *table, f *feed) (none rel.Prepared, err error) {
	staged, err := s.source(changes)
	if err == nil {
		staged, err = capture.Stream(changes).Plan(private.Of(s.tx), staged)
	}
	if err != nil {
		return none, err
	}
	return s.project(staged, t, f.selections...)
}

// source plans the view that a stream is on.
func (s schema) source(changes stream.Stream) (rel.Relation, error) {
	info, err := changes.Info(s.tx)
	if err != nil {
		return rel.Relation{}, err
	}
	return private.Of(&info.Source).Plan(s.tx)
}

// project plans, side by side, the columns of t that each selection takes from staged rows.
func (s schema) project(staged rel.Relation, t *table, selections ...[]input) (none rel.Prepared, err error) {
	wanted := rel.NewProject(staged.Node)
	var columns []*rel.Column
	for _, selection := range selections {
		for i, in := range selection {
			e, err := in.bind(settingsOf(s.tx), staged, t.columns[i].Type)
			if err != nil {
				return none, err
			}
			columns = append(columns, wanted.Add(t.columns[i].Name, e))
		}
	}
	return rel.Relation{Node: wanted, Columns: columns}.Prepare(), nil
}

func settingsOf(tx *storage.Tx) *value.Settings { return private.Of(tx).Store().Settings() }

// columnOf returns a column of a plan, if it has the type that the model declares.
func columnOf(r rel.Relation, c storage.Column) (*rel.Column, error) {
	if i := slices.Index(r.Names, c.Name); i >= 0 && r.Columns[i].Type().Alike(c.Type) {
		return r.Columns[i], nil
	}
	return nil, errAltered("", storage.Column{Name: ident.Quote(c.Name), Type: c.Type})
}
