package stream

import (
	"slices"
	"time"

	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/rel"
	"github.com/firnlib/firn/storage"
)

// ErrStale is the kind of error from a stream whose history is gone or whose source was dropped.
var ErrStale = fault.ErrStale

// A Stream is the id of a stream, valid in its store and in every later fork of it.
type Stream storage.ID

// A Mode says which changes a stream reports.
type Mode uint8

// The modes.
const (
	Standard Mode = iota
	AppendOnly
)

// Options configure a new stream. The zero value is a standard stream that starts now.
type Options struct {
	Mode Mode
	// InitialRows makes the first batch the rows that the source has at the start.
	InitialRows bool
	// At starts the stream in the past, which change tracking must cover. See also [Stream.Offset].
	At storage.Point
	// NoExtension keeps the stream from extending its tables' retention, as for a secure view.
	NoExtension bool
}

type definition struct {
	name   string
	source View
	Options
}

var definitions = storage.NewSlot[Stream, *definition]()

func (s Stream) bookmark() storage.Bookmark { return storage.Bookmark(s) }

func (s Stream) definition(tx *storage.Tx) (*definition, error) {
	def, ok := definitions.Get(tx, s)
	if !ok {
		return nil, fault.New(fault.ErrNotFound, "Stream %d does not exist or was dropped.", s).Code(2003, "02000")
	}
	return def, nil
}

// Create makes a stream on source and turns on change tracking for its tables.
// name is for errors: this package does not look streams up by name.
func Create(tx *storage.Tx, name string, source View, options Options) (s Stream, err error) {
	err = tx.Statement(tx.Context(), func() error {
		if options.Mode > AppendOnly {
			return fault.Invalid("unknown stream mode %d", options.Mode)
		}
		plan, err := source.Plan(tx)
		if err != nil {
			return err
		}
		mark := storage.Mark{Version: tx.Version(), Extends: !options.NoExtension}
		if mark.Tables, err = Tables(plan); err != nil {
			return err
		}
		if !options.At.IsZero() {
			if mark.Version, err = tx.ResolveTracked(options.At, mark.Tables...); err != nil {
				return err
			}
		}
		s, err = install(tx, &definition{name, source, options}, mark)
		return err
	})
	return s, fault.In(err, name, "", 0)
}

func install(tx *storage.Tx, def *definition, mark storage.Mark) (Stream, error) {
	b, err := tx.CreateBookmark(mark)
	if err == nil {
		definitions.Set(tx, Stream(b), def)
	}
	return Stream(b), err
}

// Clone makes a stream with s's source, mode and offset, which then moves on its own.
func (s Stream) Clone(tx *storage.Tx, name string) (clone Stream, err error) {
	err = tx.Statement(tx.Context(), func() error {
		def, mark, err := s.open(tx)
		if err != nil {
			return fault.New(ErrStale, "Table must be present to create/clone stream: %w", err)
		}
		clone, err = install(tx, &definition{name, def.source, def.Options}, mark)
		return err
	})
	return clone, err
}

// Rename changes the name by which errors know s.
func (s Stream) Rename(tx *storage.Tx, name string) error {
	def, err := s.definition(tx)
	if err == nil {
		definitions.Set(tx, s, &definition{name, def.source, def.Options})
	}
	return err
}

// Drop removes s for good.
func (s Stream) Drop(tx *storage.Tx) error {
	return tx.Statement(tx.Context(), func() error {
		_, err := s.definition(tx)
		if err == nil {
			definitions.Delete(tx, s)
			tx.DropBookmark(s.bookmark())
		}
		return err
	})
}

// Info describes a stream.
type Info struct {
	Name   string
	Source View
	Options
	Tables []storage.Table
	// StaleAfter is when the stream goes stale unless it is consumed. It is zero if a table was dropped.
	StaleAfter time.Time
	Stale      bool
}

// Info describes s, even if it is stale.
func (s Stream) Info(tx *storage.Tx) (Info, error) {
	def, err := s.definition(tx)
	if err != nil {
		return Info{}, err
	}
	mark, err := tx.Mark(s.bookmark())
	info := Info{Name: def.name, Source: def.source, Options: def.Options, Tables: slices.Clone(mark.Tables), Stale: true}
	if def.checkTables(tx, mark) == nil {
		due, expired := tx.Expiry(s.bookmark())
		info.StaleAfter, info.Stale = due, expired || !tx.Now().Before(due)
	}
	return info, err
}

// Offset returns the point that s has been consumed up to, for [Options.At] and [Between].
func (s Stream) Offset(tx *storage.Tx) (storage.Point, error) {
	_, mark, err := s.open(tx)
	return storage.AtVersion(mark.Version), err
}

// open returns the state of a stream that can be read.
func (s Stream) open(tx *storage.Tx) (*definition, storage.Mark, error) {
	def, err := s.definition(tx)
	if err != nil {
		return nil, storage.Mark{}, err
	}
	mark, err := tx.Mark(s.bookmark())
	if err == nil {
		err = def.checkTables(tx, mark)
	}
	if due, expired := tx.Expiry(s.bookmark()); err == nil && expired {
		err = fault.New(ErrStale, "Stream '%s' has become stale: it was not consumed in time (stale after %s). Recreate it.",
			def.name, due.Format(time.DateTime)).Code(91111, "22000")
	}
	return def, mark, fault.In(err, def.name, "", 0)
}

func (def *definition) checkTables(tx *storage.Tx, mark storage.Mark) error {
	for _, t := range mark.Tables {
		if info, err := tx.Info(t); err != nil || info.Dropped {
			return fault.New(ErrStale, "Base table '%s' dropped, cannot read from stream '%s'", info.Name, def.name).Code(91901, "01000")
		}
	}
	return nil
}

// HasData reports whether s may have changes. Like SYSTEM$STREAM_HAS_DATA it
// compares versions, not rows, so it can be true of a stream that reads as
// empty, and never false of one that does not. A false answer keeps s from going stale.
func (s Stream) HasData(tx *storage.Tx) (has bool, err error) {
	err = tx.Query(tx.Context(), func() error {
		def, mark, err := s.open(tx)
		if err != nil {
			return err
		}
		for _, t := range mark.Tables {
			w, err := tx.Window(t, mark.Version, tx.Start())
			if err != nil {
				return err
			}
			if def.Mode == AppendOnly {
				has = w.Touched()
			} else {
				has = w.Written()
			}
			if has = has || def.InitialRows && !mark.Moved && w.Before().Len() > 0; has {
				return nil
			}
		}
		tx.RenewBookmark(s.bookmark())
		return nil
	})
	return has, err
}

// Lock holds s against other consumers until tx ends. [Stream.Consume] does so itself.
func (s Stream) Lock(tx *storage.Tx) error {
	def, err := s.definition(tx)
	if err != nil {
		return err
	}
	return tx.Lock(storage.ID(s), "stream", def.name)
}

// Peek returns the changes after s's offset, up to the moment that tx began.
func (s Stream) Peek(tx *storage.Tx) (changes *Changes, err error) {
	err = tx.Query(tx.Context(), func() error {
		def, _, err := s.open(tx)
		if err != nil {
			return err
		}
		plan, err := def.source.Plan(tx)
		if err == nil {
			plan, err = s.Plan(tx, plan)
		}
		if err == nil {
			changes, err = collect(tx, plan)
		}
		return fault.In(err, def.name, "", 0)
	})
	return changes, err
}

// Consume is [Stream.Peek] that also moves the offset past the changes when tx
// commits. It waits for any other transaction that has consumed s.
func (s Stream) Consume(tx *storage.Tx) (changes *Changes, err error) {
	err = tx.Statement(tx.Context(), func() error {
		if err := s.Skip(tx); err != nil {
			return err
		}
		changes, err = s.Peek(tx)
		return err
	})
	return changes, err
}

// Skip is [Stream.Consume] without reading the changes.
func (s Stream) Skip(tx *storage.Tx) error {
	return tx.Statement(tx.Context(), func() error {
		if err := s.Lock(tx); err != nil {
			return err
		}
		def, mark, err := s.open(tx)
		if err != nil {
			return err
		}
		if def.InitialRows && !mark.Moved {
			return tx.MoveBookmark(s.bookmark(), mark.Version)
		}
		return tx.MoveBookmark(s.bookmark(), tx.Start())
	})
}

// Plan turns a plan of s's source into one of what Peek returns, followed by
// the three metadata columns. It is for firn's SQL, which binds the source
// under its reader's role and settings.
func (s Stream) Plan(tx *storage.Tx, source rel.Relation) (rel.Relation, error) {
	def, mark, err := s.open(tx)
	if err != nil {
		return source, err
	}
	tables, err := Tables(source)
	if err != nil {
		return source, err
	}
	for _, t := range tables {
		if info, _ := tx.Info(t); !slices.Contains(mark.Tables, t) {
			return source, fault.New(ErrStale, "The view of stream '%s' now reads another table, '%s'. Recreate the stream.", def.name, info.Name)
		}
	}
	return s.span(def, mark, tables).plan(tx, source)
}

// Shape returns the shape of the plan that [Stream.Plan] would now give.
func (s Stream) Shape(tx *storage.Tx) (Shape, error) {
	def, mark, err := s.open(tx)
	if err != nil {
		return 0, err
	}
	return s.span(def, mark, mark.Tables).shape(tx)
}

func (s Stream) span(def *definition, mark storage.Mark, tables []storage.Table) *span {
	return &span{tables, def.Mode, def.InitialRows && !mark.Moved, func(tx *storage.Tx) (from, to storage.Version, err error) {
		mark, err := tx.Mark(s.bookmark())
		return mark.Version, tx.Start(), err
	}}
}

// Between returns the changes of source after from, up to and including to, as
// a stream would give them. A zero to means now. Change tracking must cover them.
func Between(tx *storage.Tx, source View, mode Mode, from, to storage.Point) (changes *Changes, err error) {
	err = tx.Query(tx.Context(), func() error {
		plan, err := source.Plan(tx)
		if err == nil {
			plan, err = PlanBetween(tx, plan, mode, from, to)
		}
		if err == nil {
			changes, err = collect(tx, plan)
		}
		return err
	})
	return changes, err
}

// PlanBetween is to [Between] what [Stream.Plan] is to Peek.
// It is for firn's other packages.
func PlanBetween(tx *storage.Tx, source rel.Relation, mode Mode, from, to storage.Point) (rel.Relation, error) {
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
	s := &span{tables: tables, mode: mode, bounds: func(*storage.Tx) (_, _ storage.Version, _ error) { return first, last, nil }}
	return s.plan(tx, source)
}
