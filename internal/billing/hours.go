package billing

import (
	"iter"
	"time"

	"github.com/firnlib/firn/internal/base/immutable"
)

// Hours are credits by the hour in which they were used. A copy is independent.
type Hours struct {
	past immutable.Map[int64, float64] // by the hour's Unix time
	// The hour last added to stays out of the map, so that most additions allocate nothing.
	hour    int64
	credits float64
}

// spread adds the cost of running from one time to another at a rate an hour, and returns it.
func (h *Hours) spread(from, to time.Time, rate float64) (total float64) {
	for from.Before(to) {
		hour := from.Truncate(time.Hour)
		if hour.Unix() != h.hour {
			h.past = h.whole()
			h.hour = hour.Unix()
			h.credits, _ = h.past.Get(h.hour)
		}
		d := min(to.Sub(from), hour.Add(time.Hour).Sub(from))
		h.credits += rate * d.Hours()
		total = total + rate*d.Hours()
		from = from.Add(d)
	}
	return total
}

func (h Hours) whole() immutable.Map[int64, float64] {
	if h.credits == 0 {
		return h.past
	}
	return h.past.Set(h.hour, h.credits)
}

// All yields the start of each hour that cost anything, in order, and its credits.
func (h Hours) All() iter.Seq2[time.Time, float64] {
	return func(yield func(time.Time, float64) bool) {
		for hour, credits := range h.whole().All() {
			if !yield(time.Unix(hour, 0).UTC(), credits) {
				return
			}
		}
	}
}
