// Package capture gives a store's bookmarks the meaning of Snowflake's streams, and
// rewrites the plan of a view into the plan of its changes. Package stream is its public face.
package capture

import (
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Stream is the id of a stream, which is that of its bookmark.
type Stream store.ID

// A Definition is all of a stream but its offset. stream.Options describes the settings.
type Definition struct {
	Name                                 string
	Source                               View
	AppendOnly, InitialRows, NoExtension bool
	At                                   storage.Point
}

var definitions = store.NewSlot[Stream, *Definition]("capture.definitions")

func (s Stream) bookmark() store.Bookmark { return store.Bookmark(s) }

func (s Stream) definition(tx *store.Tx) (*Definition, error) {
	def, ok := definitions.Get(tx, s)
	if !ok {
		return nil, fault.UnknownObject.Errorf("Stream %d does not exist or was dropped.", s)
	}
	return def, nil
}

// Create makes a stream and turns on change tracking for its tables.
func Create(tx *store.Tx, def Definition) (s Stream, err error) {
	err = tx.Statement(tx.Context(), func() error {
		plan, err := def.Source.Plan((*storage.Tx)(tx))
		if err != nil {
			return err
		}
		mark := store.Mark{Version: tx.Version(), Extends: !def.NoExtension}
		mark.Tables, err = Tables(plan)
		if err != nil {
			return err
		}
		if !def.At.IsZero() {
			mark.Version, err = tx.ResolveTracked(def.At, mark.Tables...)
			if err != nil {
				return err
			}
		}
		s, err = install(tx, &def, mark)
		return err
	})
	return s, fault.In(err, def.Name, "", 0)
}

func (def Definition) named(name string) *Definition {
	def.Name = name
	return &def
}

func install(tx *store.Tx, def *Definition, mark store.Mark) (Stream, error) {
	b, err := tx.CreateBookmark(mark)
	if err == nil {
		definitions.Set(tx, Stream(b), def)
	}
	return Stream(b), err
}

// Clone makes a stream with s's source, mode and offset, which then moves on its own.
func (s Stream) Clone(tx *store.Tx, name string) (clone Stream, err error) {
	err = tx.Statement(tx.Context(), func() error {
		def, mark, err := s.Open(tx)
		if err != nil {
			return fault.New(fault.ErrStale, "Table must be present to create/clone stream: %w", err)
		}
		clone, err = install(tx, def.named(name), mark)
		return err
	})
	return clone, err
}

// Rename changes the name by which errors know s.
func (s Stream) Rename(tx *store.Tx, name string) error {
	def, err := s.definition(tx)
	if err == nil {
		definitions.Set(tx, s, def.named(name))
	}
	return err
}

// Drop removes s for good.
func (s Stream) Drop(tx *store.Tx) error {
	return tx.Statement(tx.Context(), func() error {
		_, err := s.definition(tx)
		if err == nil {
			definitions.Delete(tx, s)
			tx.DropBookmark(s.bookmark())
		}
		return err
	})
}

// Info is the state of a stream. stream.Info describes the fields.
type Info struct {
	*Definition
	Tables     []storage.Table
	StaleAfter time.Time
	Stale      bool
}

// Info describes s, even if it is stale.
func (s Stream) Info(tx *store.Tx) (Info, error) {
	def, err := s.definition(tx)
	if err != nil {
		return Info{}, err
	}
	mark, err := tx.Mark(s.bookmark())
	info := Info{Definition: def, Tables: slices.Clone(mark.Tables), Stale: true}
	if def.checkTables(tx, mark) == nil {
		due, expired := tx.Expiry(s.bookmark())
		info.StaleAfter = due
		info.Stale = expired || !tx.Now().Before(due)
	}
	return info, err
}

// Offset returns the point that s has been consumed up to.
func (s Stream) Offset(tx *store.Tx) (storage.Point, error) {
	_, mark, err := s.Open(tx)
	return storage.AtVersion(mark.Version), err
}

// Open returns the state of a stream that can be read.
func (s Stream) Open(tx *store.Tx) (*Definition, store.Mark, error) {
	def, err := s.definition(tx)
	if err != nil {
		return nil, store.Mark{}, err
	}
	mark, err := tx.Mark(s.bookmark())
	if err == nil {
		err = def.checkTables(tx, mark)
	}
	if due, expired := tx.Expiry(s.bookmark()); err == nil && expired {
		err = fault.StaleStream.Errorf("Stream '%s' has become stale: it was not consumed in time (stale after %s). Recreate it.",
			def.Name, due.Format(time.DateTime))
	}
	return def, mark, fault.In(err, def.Name, "", 0)
}

func (def *Definition) checkTables(tx *store.Tx, mark store.Mark) error {
	for _, t := range mark.Tables {
		if info, err := tx.Info(t); err != nil || info.Dropped {
			return fault.StreamSourceDropped.Errorf("Base table '%s' dropped, cannot read from stream '%s'", info.Name, def.Name)
		}
	}
	return nil
}

// HasData compares versions, not rows. A false answer keeps s from going stale.
func (s Stream) HasData(tx *store.Tx) (has bool, err error) {
	err = tx.Query(tx.Context(), func() error {
		def, mark, err := s.Open(tx)
		if err != nil {
			return err
		}
		for _, t := range mark.Tables {
			w, err := tx.Window(t, mark.Version, tx.Start())
			if err != nil {
				return err
			}
			if def.AppendOnly {
				has = w.Touched()
			} else {
				has = w.Written()
			}
			has = has || def.InitialRows && !mark.Moved && w.Before().Len() > 0
			if has {
				return nil
			}
		}
		tx.RenewBookmark(s.bookmark())
		return nil
	})
	return has, err
}

// Lock holds s against other consumers until tx ends.
func (s Stream) Lock(tx *store.Tx) error {
	def, err := s.definition(tx)
	if err != nil {
		return err
	}
	return tx.Lock(store.ID(s), "stream", def.Name)
}

// Skip locks s, and has its offset move past the changes that tx sees, when tx commits.
func (s Stream) Skip(tx *store.Tx) error {
	return tx.Statement(tx.Context(), func() error {
		if err := s.Lock(tx); err != nil {
			return err
		}
		return s.Advance(tx)
	})
}

// Advance is [Stream.Skip] for a caller that holds s's lock.
func (s Stream) Advance(tx *store.Tx) error {
	def, mark, err := s.Open(tx)
	if err != nil {
		return err
	}
	if def.InitialRows && !mark.Moved {
		return tx.MoveBookmark(s.bookmark(), mark.Version)
	}
	return tx.MoveBookmark(s.bookmark(), tx.Start())
}

// Plan turns a plan of s's source into one of the changes after s's offset, up to the moment
// that tx began, followed by the three metadata columns. The caller plans the source, since SQL
// binds it under its reader's role and settings.
func (s Stream) Plan(tx *store.Tx, source rel.Relation) (rel.Relation, error) {
	def, mark, err := s.Open(tx)
	if err != nil {
		return source, err
	}
	tables, err := Tables(source)
	if err != nil {
		return source, err
	}
	for _, t := range tables {
		if info, _ := tx.Info(t); !slices.Contains(mark.Tables, t) {
			return source, fault.New(fault.ErrStale, "The view of stream '%s' now reads another table, '%s'. Recreate the stream.", def.Name, info.Name)
		}
	}
	return s.span(def, mark, tables).plan(tx, source)
}

// Shape returns the shape of the plan that [Stream.Plan] would now give.
func (s Stream) Shape(tx *store.Tx) (Shape, error) {
	def, mark, err := s.Open(tx)
	if err != nil {
		return 0, err
	}
	return s.span(def, mark, mark.Tables).shape(tx)
}

func (s Stream) span(def *Definition, mark store.Mark, tables []storage.Table) *span {
	return &span{tables, def.AppendOnly, def.InitialRows && !mark.Moved, func(tx *store.Tx) (from, to storage.Version, err error) {
		mark, err := tx.Mark(s.bookmark())
		return mark.Version, tx.Start(), err
	}}
}

// Between is [Stream.Plan] for the changes after from, up to and including to. A zero to means now.
func Between(tx *store.Tx, source rel.Relation, appendOnly bool, from, to storage.Point) (rel.Relation, error) {
	tables, err := Tables(source)
	if err != nil {
		return source, err
	}
	last := tx.Version()
	first, err := tx.ResolveTracked(from, tables...)
	if err == nil && !to.IsZero() {
		last, err = tx.Resolve(to, tables...)
	}
	if err != nil {
		return source, err
	}
	if last < first {
		return source, fault.Invalid("The END of CHANGES is before its start.")
	}
	s := &span{tables: tables, appendOnly: appendOnly, bounds: func(*store.Tx) (_, _ storage.Version, _ error) { return first, last, nil }}
	return s.plan(tx, source)
}
