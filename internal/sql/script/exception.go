package script

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
)

// The names that a handler may use without declaring them.
const (
	anyOther        = "OTHER"
	statementError  = "STATEMENT_ERROR"
	expressionError = "EXPRESSION_ERROR"
)

// An exception is an error on its way to a handler.
type exception struct {
	name     string
	declared *ast.Declare // nil for STATEMENT_ERROR and EXPRESSION_ERROR
	at       ast.Pos
	cause    *fault.Error
}

func (e *exception) Error() string { return e.cause.Error() }

func (e *exception) uncaught() error {
	out := *e.cause
	out.Message = fmt.Sprintf("Uncaught exception of type '%s' on line %d at position %d : %s", e.name, e.at.Line, e.at.Col, out.Message)
	out.Line, out.Position = 0, 0
	return &out
}

// raise makes err an exception, unless it is one already or no handler may see it.
func raise(name string, at ast.Node, err error) error {
	var (
		raised   *exception
		returned *returning
		jumped   *jumping
	)
	switch {
	case err == nil || errors.As(err, &raised) || errors.As(err, &returned) || errors.As(err, &jumped):
		return err
	case !plan.Catchable(err):
		return plan.At(at, err)
	case name == expressionError && errors.As(err, &compileError{}):
		return compileError{plan.At(at, err)}
	}
	return &exception{name: name, at: at.Position(), cause: fault.From(err)}
}

func (in *interpreter) raiseNamed(s *ast.Raise) error {
	if s.Name == "" {
		if in.handling == nil {
			return compileError{fault.Compilation("RAISE with no exception's name is only allowed in a handler")}
		}
		return in.handling
	}
	d, err := find[*ast.Declare](in.scope, s.Name, "exception")
	if err != nil {
		return err
	}
	cause := fault.UserException.Errorf("%s", d.Message)
	cause.Number = cmp.Or(d.Code, cause.Number)
	return &exception{name: d.Name, declared: d, at: s.Pos, cause: cause}
}

// guarded runs the body of a block under its handlers, which see what it declares. Only a CONTINUE handler sees its LETs.
func (in *interpreter) guarded(b *ast.Block) error {
	if b.Handlers == nil {
		return in.run(b.Body)
	}
	for _, h := range b.Handlers {
		for _, name := range h.Exceptions {
			if _, err := find[*ast.Declare](in.scope, name, "exception"); err != nil && !slices.Contains([]string{anyOther, statementError, expressionError}, name) {
				return compileError{plan.At(h, err)}
			}
		}
	}
	s := in.scope
	s.handlers = b.Handlers
	s.declared = maps.Clone(s.names)
	err := in.run(b.Body)
	if h, e := in.handlerFor(s.handlers, err); h != nil && !h.Continue {
		return in.handle(s, h, e)
	}
	return err
}

// handlerFor returns the first of handlers that takes err, or nil.
func (in *interpreter) handlerFor(handlers []ast.Handler, err error) (*ast.Handler, *exception) {
	var e *exception
	if !errors.As(err, &e) || in.ctx.Err() != nil {
		return nil, nil //nolint:nilerr // no handler may catch a cancellation; the caller still has err
	}
	for i, h := range handlers {
		if slices.ContainsFunc(h.Exceptions, func(name string) bool {
			return name == anyOther || name == e.name && (e.declared == nil || in.scope.lookup(name) == any(e.declared))
		}) {
			return &handlers[i], e
		}
	}
	return nil, nil
}

// handle runs a handler of the block whose scope is s.
func (in *interpreter) handle(s *scope, h *ast.Handler, e *exception) error {
	here, outer := in.scope, in.handling
	defer func() { in.scope, in.handling = here, outer }()
	in.handling = e
	in.scope = &scope{outer: s.outer, names: s.declared}
	if h.Continue { // the block goes on, so its LETs still stand
		in.scope.names = s.names
	}
	return in.statements(h.Body)
}

// resume runs the nearest handler for err right where it was raised, if that is a CONTINUE handler.
func (in *interpreter) resume(err error) error {
	for s := in.scope; s != nil && !s.isCall && err != nil; s = s.outer {
		h, e := in.handlerFor(s.handlers, err)
		if h == nil {
			continue
		}
		if !h.Continue {
			return err
		}
		if err = in.handle(s, h, e); err != nil {
			s.handlers = nil // what a handler raises is for the blocks around it
		}
		return err
	}
	return err
}
