package task

import (
	"iter"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/immutable"
)

// An instant is a time in a third less space than a time.Time, and with no pointer.
type instant struct {
	nanoseconds int64
	set         bool
}

func instantOf(t time.Time) instant { return instant{t.UnixNano(), !t.IsZero()} }

func (i instant) time() time.Time {
	if !i.set {
		return time.Time{}
	}
	return time.Unix(0, i.nanoseconds).UTC()
}

// A row is one run, or with no state one that did not happen.
type row struct {
	attemptInfo *attemptInfo
	node        int
	serial      uint64
	state       State
	reason      Reason
	cause       int32 // the node to blame for a miss

	scheduled, started, completed instant

	err     error
	queryID string
	value   *string
}

func (r *row) definition() *Definition { return r.attemptInfo.graph.nodes[r.node].Definition }

// number gives r its place among rows of one time.
func (s *Scheduler) number(r *row) {
	s.serial++
	r.serial = s.serial
}

const (
	retention = 7 * 24 * time.Hour
	chunkRows = 128
)

// A log holds the rows of the last seven days, in the order that they ended.
// Rows never change, so a copy of a log is a snapshot that can be read with no lock.
type log struct {
	full immutable.Map[uint64, []row]
	next uint64 // the key that tail will have
	tail []row
}

// detach makes a copy safe to add to.
func (l *log) detach() { l.tail = slices.Clip(l.tail) }

func (l *log) add(r row) {
	l.tail = append(l.tail, r)
	if len(l.tail) < chunkRows {
		return
	}
	l.full = l.full.Set(l.next, l.tail)
	l.next++
	l.tail = make([]row, 0, chunkRows)
	for key, rows := range l.full.All() {
		if r.completed.nanoseconds-rows[len(rows)-1].completed.nanoseconds <= int64(retention) {
			break
		}
		l.full = l.full.Delete(key)
	}
}

func (l *log) rows() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		for _, rows := range l.full.Set(l.next, l.tail).All() {
			for i := range rows {
				if !yield(&rows[i]) {
					return
				}
			}
		}
	}
}
