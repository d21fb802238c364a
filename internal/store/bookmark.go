package store

import (
	"time"

	"github.com/firnlib/firn/internal/base/fault"
)

// A Bookmark is the id of a version that moves when a transaction commits. Until
// it expires, its tables keep their history after that version.
type Bookmark ID

// A Mark is the state of a bookmark.
type Mark struct {
	Tables  []Table
	Version Version
	Moved   bool // whether it has moved since it was made
	Extends bool // whether it may keep history for Retention.Extend

	lost bool // expired under an earlier retention, which no later one undoes
}

var marks = NewSlot[Bookmark, *Mark]("store.marks")

type move struct {
	bookmark Bookmark
	to       Version
}

// CreateBookmark makes a bookmark in the state m, and turns on tracking for its tables.
func (tx *Tx) CreateBookmark(m Mark) (b Bookmark, err error) {
	err = tx.write(func() error {
		for _, t := range m.Tables {
			if def, err := tx.definition(t); err != nil {
				return err
			} else if !def.Tracked {
				if err := tx.TrackChanges(t, true); err != nil {
					return err
				}
			}
		}
		b = Bookmark(tx.NewID())
		marks.Set(tx, b, &m)
		tx.store.renew(b, tx.now)
		tx.editTables(&m, func(d *data) { d.bookmarks = d.bookmarks.Set(b, struct{}{}) })
		return nil
	})
	return b, err
}

// DropBookmark removes b, and lets go of the history that only it kept.
func (tx *Tx) DropBookmark(b Bookmark) {
	if m, ok := marks.Get(tx, b); ok {
		marks.Delete(tx, b)
		tx.editTables(m, func(d *data) { d.bookmarks = d.bookmarks.Delete(b) })
	}
}

func (tx *Tx) editTables(m *Mark, change func(*data)) {
	tx.record(func(r *root) {
		for _, t := range m.Tables {
			if old := contents.get(r, t); old != nil {
				d := *old
				change(&d)
				contents.set(r, t, &d)
			}
		}
	})
}

// Mark returns b's committed state. A move by tx shows only once tx has committed.
func (tx *Tx) Mark(b Bookmark) (Mark, error) {
	m, ok := marks.Get(tx, b)
	if !ok {
		return Mark{}, fault.New(fault.ErrNotFound, "Bookmark %d does not exist.", b)
	}
	return *m, nil
}

// MoveBookmark has b move forward to v, and be renewed, when tx commits. The
// caller holds b's lock.
func (tx *Tx) MoveBookmark(b Bookmark, v Version) error {
	return tx.write(func() error {
		tx.moves = append(tx.moves, move{b, v})
		return nil
	})
}

// RenewBookmark restarts b's time to expiry, at once and for good.
func (tx *Tx) RenewBookmark(b Bookmark) { tx.store.renew(b, tx.Now()) }

func (s *Store) renew(b Bookmark, now time.Time) {
	s.counters.change(ID(b), func(int64) int64 { return now.UnixNano() })
}

func (s *Store) applyMove(r *root, to move, now time.Time) {
	old := marks.get(r, to.bookmark)
	if old == nil {
		return
	}
	m := *old
	m.Version = max(m.Version, to.to)
	m.Moved = true
	marks.set(r, to.bookmark, &m)
	s.renew(to.bookmark, now)
	for _, t := range m.Tables {
		if d := contents.get(r, t); d != nil {
			d.forgetShared(r, to.bookmark, old.Version, m.Version)
		}
	}
}

// forgetShared frees what readers shared about the commits after from, up to
// to, where no bookmark is left before them. Readers tend to move in order, so
// the search for one that is behind starts at the one that moved.
func (d *data) forgetShared(r *root, moved Bookmark, from, to Version) {
	for first := range d.commits.From(from + 1) {
		from = first - 1
		break
	}
	for _, start := range []Bookmark{moved, 0} {
		for b := range d.bookmarks.From(start) {
			to = min(to, marks.get(r, b).Version)
			if to <= from {
				return
			}
		}
	}
	for version, c := range d.commits.From(from + 1) {
		if version > to {
			return
		}
		c.shared.Store(nil)
	}
}

// grace is how long after it is due a bookmark really expires. Snowflake calls
// its date a prediction, and a retention that is raised promptly still counts.
const grace = time.Hour

// Expiry returns when b is due to expire under today's retention, and whether it has.
func (tx *Tx) Expiry(b Bookmark) (due time.Time, expired bool) {
	return tx.store.expiry(tx.current(), b, tx.Now())
}

func (s *Store) expiry(r *root, b Bookmark, now time.Time) (due time.Time, expired bool) {
	m := marks.get(r, b)
	if m == nil {
		return due, true
	}
	span := maxRetention
	for _, t := range m.Tables {
		if def := definitions.get(r, t); def != nil && m.Extends {
			span = min(span, max(def.Retention.Keep, def.Retention.Extend))
		} else if def != nil {
			span = min(span, def.Retention.Keep)
		}
	}
	due = time.Unix(0, s.counters.get(ID(b))).UTC().Add(span)
	return due, m.lost || now.After(due.Add(grace))
}
