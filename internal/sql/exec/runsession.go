package exec

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/task"
)

// A runSession is the one session that the SQL of a body in Go shares.
type runSession struct {
	turn    sync.Mutex
	session *Session    // opened on first use
	isOpen  atomic.Bool // whether it was last put down inside a transaction
}

// shareSession gives a body in Go one session for its run, and ends that as a SQL task's is ended.
func (e *Engine) shareSession(r *task.Run, body func(*task.Run) error) (err error) {
	if spec.TaskOf(&r.Definition().Spec).Body != nil {
		return body(r)
	}
	shared := &runSession{}
	e.runSessions.Store(r, shared)
	defer func() {
		e.runSessions.Delete(r)
		shared.turn.Lock()
		defer shared.turn.Unlock()
		if s := shared.session; s != nil {
			err = cmp.Or(err, s.errLeftOpen(), s.Close(r.Context()))
		}
	}()
	return body(r)
}

// InRunSession runs fn with the session of a run. A call from its condition, or one that comes while
// that session is running a statement, as from a function in Go, gets a session of its own.
func (e *Engine) InRunSession(r *task.Run, fn func(*Session) error) (err error) {
	found, _ := e.runSessions.Load(r)
	shared, _ := found.(*runSession)
	switch {
	case shared == nil:
	case shared.turn.TryLock():
		defer shared.turn.Unlock()
		if shared.session == nil {
			shared.session = e.TaskSession(r)
		}
		defer func() { shared.isOpen.Store(shared.session.open.tx != nil) }()
		return fn(shared.session)
	case shared.isOpen.Load():
		return fault.Invalid("the run's session is running a statement inside a transaction, which another cannot join")
	}
	s := e.TaskSession(r)
	defer func() { err = cmp.Or(err, s.errLeftOpen(), s.Close(r.Context())) }()
	return fn(s)
}
