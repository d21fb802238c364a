package task

import "github.com/firnlib/firn/storage"

// A Host is the account that a scheduler works for. Every field is optional.
// The functions may call the scheduler.
type Host struct {
	// Env is what [Run.Env] returns, so that a body shared by forks finds its own account.
	Env any

	// Inherited returns the parameters that a task gets from its schema, database and account.
	Inherited func(*storage.Tx, *Definition) Params

	// Authorize is asked before a task is resumed or executed, and before each run
	// whose condition holds. An error refuses the call or fails the run.
	Authorize func(*storage.Tx, *Definition) error

	// Around is called in place of each body, and must call it to have it run. It
	// may make the run wait before or after, or fail it.
	Around func(r *Run, body func(*Run) error) error

	// Ended hears of each row that is added to the history, skipped runs included.
	Ended func(Record)
}

// SetHost replaces the scheduler's host. A fork starts with none.
// A firn.Account is its scheduler's host: replacing that breaks its tasks.
func (s *Scheduler) SetHost(h Host) { s.host.Store(&h) }

func (h *Host) authorize(tx *storage.Tx, d *Definition) error {
	if h.Authorize == nil {
		return nil
	}
	return h.Authorize(tx, d)
}

// params returns the parameters that are in force for d.
func (h *Host) params(tx *storage.Tx, d *Definition) Params {
	p := d.Params
	if h.Inherited != nil {
		p = p.or(h.Inherited(tx, d))
	}
	return p.or(defaultParams)
}

// Wrap has around called in place of each body from now on, outside the host's
// Around and whatever wraps it already. Call it while no one else sets the host.
// It is for firn's test kit.
func (s *Scheduler) Wrap(around func(r *Run, body func(*Run) error) error) {
	h := *s.host.Load()
	if inner := h.Around; inner == nil {
		h.Around = around
	} else {
		h.Around = func(r *Run, body func(*Run) error) error {
			return around(r, func(r *Run) error { return inner(r, body) })
		}
	}
	s.SetHost(h)
}
