package exec

import (
	"context"
	"sync"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
)

// A Routine is a function or procedure, as a language sees it.
type Routine = spec.Routine

// A Body runs a routine that is not written in SQL.
type Body func(*Invocation) (Returned, error)

// An Invocation is one call of a [Body].
type Invocation struct {
	*Routine
	Context context.Context
	Store   *storage.Store
	// Random returns a number that follows the account's seed.
	Random   func() uint64
	Args     []value.Value
	Settings *value.Settings
	Session  *Session // nil in a function, which cannot run SQL
}

// invocation prepares a call of r's body as part of the run x.
func (r *resolved) invocation(ctx context.Context, x *rel.Exec, args []value.Value) *Invocation {
	return &Invocation{
		Routine:  r.Routine,
		Context:  ctx,
		Store:    (*storage.Store)(private.Of(x.Tx).Store()),
		Args:     args,
		Settings: x.Settings,
		Random:   func() uint64 { return x.Random().Uint64() },
	}
}

// Returned is a body's value, which is then cast to the routine's type, or the rows of its table.
type Returned struct {
	Value value.Value
	Rows  [][]value.Value
}

var languages = map[string]func(*Routine) (Body, error){}

// RegisterLanguage has compile make the bodies of routines in a language. Call it from an init function.
func RegisterLanguage(name string, compile func(*Routine) (Body, error)) { languages[name] = compile }

// compiled holds the bodies that were last compiled, for all accounts and their forks.
var compiled struct {
	sync.Mutex
	bodies map[*Routine]Body
}

const maxCompiled = 1024

// bodyOf compiles a routine whose language is registered. It returns nil for any other.
func bodyOf(r *Routine) (Body, error) {
	compile := languages[r.Language]
	if compile == nil {
		return nil, nil
	}
	compiled.Lock()
	defer compiled.Unlock()
	if body, ok := compiled.bodies[r]; ok {
		return body, nil
	}
	body, err := compile(r)
	if err != nil {
		return nil, err
	}
	if compiled.bodies == nil || len(compiled.bodies) >= maxCompiled {
		compiled.bodies = map[*Routine]Body{}
	}
	compiled.bodies[r] = body
	return body, nil
}
