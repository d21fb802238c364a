// Package billing works out the credits that warehouses and serverless tasks use.
//
// A [Meter] hears when work begins and ends. It sets no timers: whether a warehouse
// has suspended itself is worked out when it is next used or read, so an idle one
// costs nothing to model. History is in immutable maps, which forks share.
package billing

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/immutable"
)

// serverlessFactor is the price of a serverless task's compute, against a warehouse's of the same size.
const serverlessFactor = 0.9

// A Warehouse is an id, and the settings that decide its bill.
type Warehouse struct {
	ID          uint64
	Name, Size  string
	Unpriced    string        // its kind, if Rate is not known for that
	Rate        float64       // credits an hour
	AutoSuspend time.Duration // zero for never
	AutoResume  bool
}

// A Meter is one account's bill. It is safe to use from many goroutines.
type Meter struct {
	now func() time.Time

	mu         sync.Mutex
	warehouses map[uint64]*warehouse
	serverless immutable.Map[string, Usage]
}

// New returns a meter on a clock. Every warehouse starts suspended.
func New(now func() time.Time) *Meter { return &Meter{now: now, warehouses: map[uint64]*warehouse{}} }

// Fork returns a meter on another clock with the same history, in which the work in flight has ended.
func (m *Meter) Fork(now func() time.Time) *Meter {
	m.mu.Lock()
	defer m.mu.Unlock()
	fork := New(now)
	fork.serverless = m.serverless
	for id, w := range m.warehouses {
		w = w.copy()
		for len(w.working) > 0 {
			w.end(now(), w.working[0])
		}
		fork.warehouses[id] = w
	}
	return fork
}

// settled returns a warehouse billed up to now. The caller holds the lock.
func (m *Meter) settled(id uint64) *warehouse {
	w := m.warehouses[id]
	if w == nil {
		w = &warehouse{}
		m.warehouses[id] = w
	}
	w.settle(m.now())
	return w
}

// A Job is work that keeps a warehouse busy. The zero Job is none.
type Job struct {
	meter     *Meter
	warehouse uint64
	payer     string
}

// Begin starts work for a payer, resuming the warehouse if need be.
// It reports false if the warehouse is suspended and does not resume by itself.
func (m *Meter) Begin(settings Warehouse, payer string) (Job, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.settled(settings.ID)
	if !w.started() && !settings.AutoResume {
		return Job{}, false
	}
	w.resume(settings)
	w.working = append(w.working, payer)
	share, _ := w.payers.Get(payer)
	share.Runs++
	w.payers = w.payers.Set(payer, share)
	return Job{m, settings.ID, payer}, true
}

// End ends the work, and leaves j as none.
func (j *Job) End() {
	if m := j.meter; m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.warehouses[j.warehouse].end(m.now(), j.payer)
		*j = Job{}
	}
}

// Started reports whether a warehouse is running, and has not been told to suspend.
func (m *Meter) Started(id uint64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.settled(id).started()
}

// Resume starts a warehouse, unless it is running.
func (m *Meter) Resume(settings Warehouse) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settled(settings.ID).resume(settings)
}

// Suspend stops a warehouse once its work has ended.
func (m *Meter) Suspend(id uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.settled(id)
	w.draining = len(w.working) > 0
	if !w.draining {
		w.resize(0)
	}
}

// Alter changes the settings of a warehouse from now on.
func (m *Meter) Alter(settings Warehouse) {
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.settled(settings.ID)
	w.Warehouse = settings
	if w.rate > 0 {
		w.resize(settings.Rate)
	}
}

// Serverless bills a task for a run that began at start and ends now, on compute
// that would cost rate as a warehouse. A run takes at least a second.
func (m *Meter) Serverless(task string, rate float64, start time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	u, _ := m.serverless.Get(task)
	u.Runs++
	u.Credits += u.Hours.spread(start, start.Add(max(wholeSeconds(m.now().Sub(start)), time.Second)), rate*serverlessFactor)
	m.serverless = m.serverless.Set(task, u)
}

// A Usage is what a warehouse or a serverless task has cost.
type Usage struct {
	Runs    int // resumes of a warehouse
	Credits float64
	Hours   Hours
}

// A Share is one payer's part of a warehouse's bill.
type Share struct {
	Runs int
	// Busy is for the time that its work took, split evenly with other work at that time.
	Busy float64
	// Idle is for the rest, split by the number of runs, since each one puts suspension off.
	Idle float64
}

// A Bill is a warehouse's usage, were it to be suspended now.
type Bill struct {
	Usage
	Warehouse
	Shares map[string]Share
}

// Bills returns the bill of each warehouse that has run, in order of id, and the usage of each serverless task.
func (m *Meter) Bills() (bills []Bill, serverless map[string]Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(m.warehouses)) {
		if w := m.settled(id).copy(); w.Runs > 0 {
			w.resize(0)
			bills = append(bills, Bill{w.Usage, w.Warehouse, w.shares()})
		}
	}
	return bills, maps.Collect(m.serverless.All())
}

// PricedBills is [Meter.Bills] in order of name. It fails if a warehouse has run whose price is not modelled.
func (m *Meter) PricedBills() (bills []Bill, serverless map[string]Usage, err error) {
	bills, serverless = m.Bills()
	for _, bill := range bills {
		if bill.Unpriced != "" {
			return nil, nil, fault.Unsupported("the credits of warehouse %s: the price of %s is not modelled", bill.Name, bill.Unpriced)
		}
	}
	slices.SortStableFunc(bills, func(a, b Bill) int { return cmp.Compare(a.Name, b.Name) })
	return bills, serverless, nil
}
