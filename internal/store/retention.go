package store

import (
	"math"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
)

// Retention says how long a table keeps its past.
type Retention struct {
	Keep   time.Duration // for reading the past and for undrop: DATA_RETENTION_TIME_IN_DAYS
	Extend time.Duration // for a bookmark that has not moved: MAX_DATA_EXTENSION_TIME_IN_DAYS
}

// DefaultRetention is Snowflake's: one day, extended to fourteen.
var DefaultRetention = Retention{Keep: day, Extend: 14 * day}

const (
	day          = 24 * time.Hour
	maxRetention = 90 * day
)

// SetRetention changes t's retention. It brings back nothing that has expired.
func (tx *Tx) SetRetention(t Table, r Retention) error {
	return tx.write(func() error {
		info, err := tx.Info(t)
		if err != nil || info.Retention == r {
			return err
		}
		if min(r.Keep, r.Extend) < 0 || max(r.Keep, r.Extend) > maxRetention {
			return fault.In(fault.Invalid("retention must be from 0 to 90 days"), info.Name, "", 0)
		}
		s, now := tx.store, tx.now
		tx.record(func(r *root) {
			if contents.get(r, t) == nil {
				return
			}
			for b := range contents.get(r, t).bookmarks.All() {
				if _, expired := s.expiry(r, b, now); expired {
					m := *marks.get(r, b)
					m.lost = true
					marks.set(r, b, &m)
				}
			}
			s.release(r, t, now)
		})
		return tx.redefine(t, func(def *definition) { def.Retention = r })
	})
}

// release drops from r the commits of t that neither retention nor a bookmark needs.
func (s *Store) release(r *root, t Table, now time.Time) {
	old := contents.get(r, t)
	horizon := now.Add(-definitions.get(r, t).Retention.Keep)
	last, ok := old.commits.Last(func(_ Version, c *commit) bool { return c.time.Before(horizon) })
	if !ok {
		return
	}
	needed := Version(math.MaxUint64)
	for b := range old.bookmarks.All() {
		if _, expired := s.expiry(r, b, now); !expired {
			needed = min(needed, marks.get(r, b).Version)
		}
	}
	d := *old
	for version, c := range old.commits.All() {
		if version > min(last.version, needed) {
			break
		}
		d.commits = d.commits.Delete(version)
		d.origin = c.parts
		d.floor = version
		d.floorTime = c.time
	}
	contents.set(r, t, &d)
}

// sweep releases the history of tables that no one writes, and purges dropped
// ones. It visits every table, so it runs at most once a virtual hour.
func (s *Store) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.Now()
	if now.Sub(s.swept) < time.Hour {
		return
	}
	r := s.root.Load().writable()
	for t, def := range definitions.in(r).All() {
		if def.expired(now) {
			definitions.delete(r, t)
			contents.delete(r, t)
		} else {
			s.release(r, t, now)
		}
	}
	s.swept = now
	s.root.Store(r)
}
