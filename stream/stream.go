package stream

import (
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// ErrStale is the kind of error from a stream whose history is gone or whose source was dropped.
var ErrStale = fault.ErrStale

// A Stream is the id of a stream, valid in its store and in every later fork of it.
type Stream uint64

func (s Stream) inner() capture.Stream { return capture.Stream(s) }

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

func (m Mode) check() error {
	if m > AppendOnly {
		return fault.Invalid("unknown stream mode %d", m)
	}
	return nil
}

// Create makes a stream on source and turns on change tracking for its tables. The name is for errors:
// this package does not look streams up by name. For a stream that SQL can see, use the method of firn.Account.
func Create(tx *storage.Tx, name string, source View, options Options) (Stream, error) {
	if err := options.Mode.check(); err != nil {
		return 0, fault.In(err, name, "", 0)
	}
	s, err := capture.Create(private.Of(tx), capture.Definition{
		Name: name, Source: *source.inner(), At: options.At,
		AppendOnly: options.Mode == AppendOnly, InitialRows: options.InitialRows, NoExtension: options.NoExtension,
	})
	return Stream(s), err
}

// Clone makes a stream with s's source, mode and offset, which then moves on its own.
func (s Stream) Clone(tx *storage.Tx, name string) (Stream, error) {
	clone, err := s.inner().Clone(private.Of(tx), name)
	return Stream(clone), err
}

// Drop removes s for good.
func (s Stream) Drop(tx *storage.Tx) error { return s.inner().Drop(private.Of(tx)) }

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
	in, err := s.inner().Info(private.Of(tx))
	if err != nil {
		return Info{}, err
	}
	options := Options{InitialRows: in.InitialRows, At: in.At, NoExtension: in.NoExtension}
	if in.AppendOnly {
		options.Mode = AppendOnly
	}
	return Info{in.Name, viewOf(in.Source), options, in.Tables, in.StaleAfter, in.Stale}, nil
}

// Offset returns the point that s has been consumed up to, for [Options.At] and [Between].
func (s Stream) Offset(tx *storage.Tx) (storage.Point, error) {
	return s.inner().Offset(private.Of(tx))
}

// HasData reports whether s may have changes. Like SYSTEM$STREAM_HAS_DATA it
// compares versions, not rows, so it can be true of a stream that reads as
// empty, and never false of one that does not. A false answer keeps s from going stale.
func (s Stream) HasData(tx *storage.Tx) (bool, error) { return s.inner().HasData(private.Of(tx)) }

// Peek returns the changes after s's offset, up to the moment that tx began.
func (s Stream) Peek(tx *storage.Tx) (changes *Changes, err error) {
	err = tx.Query(tx.Context(), func() error {
		def, _, err := s.inner().Open(private.Of(tx))
		if err != nil {
			return err
		}
		plan, err := def.Source.Plan(tx)
		if err == nil {
			plan, err = s.inner().Plan(private.Of(tx), plan)
		}
		if err == nil {
			changes, err = collect(tx, plan)
		}
		if err == nil && changes.Len() > 0 {
			private.Of(tx).Peeked(store.Bookmark(s))
		}
		return fault.In(err, def.Name, "", 0)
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
func (s Stream) Skip(tx *storage.Tx) error { return s.inner().Skip(private.Of(tx)) }

// Between returns the changes of source after from, up to and including to, as
// a stream would give them. A zero to means now. Change tracking must cover them.
func Between(tx *storage.Tx, source View, mode Mode, from, to storage.Point) (changes *Changes, err error) {
	if err := mode.check(); err != nil {
		return nil, err
	}
	err = tx.Query(tx.Context(), func() error {
		plan, err := source.inner().Plan(tx)
		if err == nil {
			plan, err = capture.Between(private.Of(tx), plan, mode == AppendOnly, from, to)
		}
		if err == nil {
			changes, err = collect(tx, plan)
		}
		return err
	})
	return changes, err
}
