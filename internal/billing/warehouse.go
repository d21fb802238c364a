package billing

import (
	"maps"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/immutable"
)

// minimum is the least time for which compute is billed once it has started.
const minimum = time.Minute

// A warehouse is the state of one warehouse as of the time billed.
type warehouse struct {
	Warehouse
	Usage
	payers immutable.Map[string, Share]
	billed time.Time

	rate      float64   // zero while suspended
	layers    []layer   // oldest first; their rates add up to rate
	working   []string  // the payer of each job in flight
	idleSince time.Time // when the last one ended
	draining  bool      // it suspends as soon as they have
}

// A layer is the compute that a resume or a resize added, which has a minimum of its own.
type layer struct {
	rate  float64
	start time.Time
}

func (w *warehouse) copy() *warehouse {
	c := *w
	c.layers = slices.Clone(w.layers)
	c.working = slices.Clone(w.working)
	return &c
}

func (w *warehouse) started() bool { return w.rate > 0 && !w.draining }

// settle bills the time up to now, suspending on the way if the warehouse was idle long enough.
func (w *warehouse) settle(now time.Time) {
	if due := w.idleSince.Add(w.AutoSuspend); w.rate > 0 && w.AutoSuspend > 0 && len(w.working) == 0 && !due.After(now) {
		w.accrue(due)
		w.resize(0)
	}
	w.accrue(now)
}

func (w *warehouse) accrue(until time.Time) {
	if !until.After(w.billed) {
		return
	}
	if w.rate > 0 {
		credits := w.Hours.spread(w.billed, until, w.rate)
		w.Credits += credits
		for _, payer := range w.working {
			share, _ := w.payers.Get(payer)
			share.Busy += credits / float64(len(w.working))
			w.payers = w.payers.Set(payer, share)
		}
	}
	w.billed = until
}

func (w *warehouse) resume(settings Warehouse) {
	if w.rate == 0 {
		w.Runs++
		w.idleSince = w.billed
	}
	w.Warehouse, w.draining = settings, false
	w.resize(settings.Rate)
}

// resize adds compute or gives up the newest, paying for the rest of its first minute or last second.
func (w *warehouse) resize(rate float64) {
	if rate > w.rate {
		w.layers = append(w.layers, layer{rate - w.rate, w.billed})
	}
	const rounding = 1e-9
	for excess := w.rate - rate; excess > rounding; {
		top := &w.layers[len(w.layers)-1]
		part := min(excess, top.rate)
		w.Credits += w.Hours.spread(w.billed, top.start.Add(max(wholeSeconds(w.billed.Sub(top.start)), minimum)), part)
		excess -= part
		top.rate -= part
		if top.rate < rounding {
			w.layers = w.layers[:len(w.layers)-1]
		}
	}
	w.rate = rate
}

func (w *warehouse) end(now time.Time, payer string) {
	w.settle(now)
	i := slices.Index(w.working, payer)
	w.working = slices.Delete(w.working, i, i+1)
	w.idleSince = w.billed
	if w.draining && len(w.working) == 0 {
		w.draining = false
		w.resize(0)
	}
}

// shares splits the whole bill. That of a warehouse which did no work goes to the payer "".
func (w *warehouse) shares() map[string]Share {
	idle, runs := w.Credits, 0
	for _, s := range w.payers.All() {
		idle -= s.Busy
		runs += s.Runs
	}
	if runs == 0 {
		return map[string]Share{"": {Idle: idle}}
	}
	shares := maps.Collect(w.payers.All())
	for payer, s := range shares {
		s.Idle = max(idle, 0) * float64(s.Runs) / float64(runs)
		shares[payer] = s
	}
	return shares
}

func wholeSeconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }
