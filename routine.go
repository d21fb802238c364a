package firn

import (
	"context"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/storage"
)

// RegisterFunction has fn compute the SQL function of a name. If the account
// creates such a function, in any language, fn stands in for its body and the
// declaration gives the types; if not, fn is the function, and returns result.
//
// A bare name matches in every schema. For a table function, fn returns []storage.Row.
func (a *Account) RegisterFunction(name string, result storage.Type, fn func(args storage.Row) (any, error)) error {
	if fn == nil {
		return fault.Nil("RegisterFunction", "function")
	}
	return a.register(catalog.Function, name, result, func(_ *exec.Invocation, args storage.Row) (any, error) { return fn(args) })
}

// RegisterProcedure is [Account.RegisterFunction] for a procedure, which can run SQL through its [Call].
func (a *Account) RegisterProcedure(name string, result storage.Type, fn func(call *Call, args storage.Row) (any, error)) error {
	if fn == nil {
		return fault.Nil("RegisterProcedure", "function")
	}
	return a.register(catalog.Procedure, name, result, func(in *exec.Invocation, args storage.Row) (any, error) {
		return fn(&Call{in.Context, in.Session}, args)
	})
}

func (a *Account) register(kind catalog.Kind, name string, result storage.Type, fn func(*exec.Invocation, storage.Row) (any, error)) error {
	body := func(in *exec.Invocation) (out exec.Returned, err error) {
		args := make(storage.Row, len(in.Args))
		for i, v := range in.Args {
			args[i] = v.Go(in.Settings)
		}
		x, err := fn(in, args)
		rows, isTable := x.([]storage.Row)
		switch {
		case err != nil:
		case !in.IsTable:
			out.Value, err = value.FromGo(x, in.Result, in.Settings)
		case !isTable && x != nil:
			err = fault.Value("a routine that returns a table must return []storage.Row, not %T", x)
		default:
			out.Rows, err = tableFromGo(rows, in)
		}
		return out, err
	}
	return a.Update(context.Background(), func(tx *storage.Tx) error {
		return exec.Register(tx, kind, name, exec.StandIn{Result: result, Body: body})
	})
}

func tableFromGo(rows []storage.Row, in *exec.Invocation) (table [][]value.Value, err error) {
	table = make([][]value.Value, len(rows))
	for i, row := range rows {
		table[i] = make([]value.Value, len(row))
		for c := range min(len(row), len(in.Columns)) {
			table[i][c], err = value.FromGo(row[c], in.Columns[c].Type, in.Settings)
			if err != nil {
				return nil, fault.In(err, in.Name, in.Columns[c].Name, i+1)
			}
		}
	}
	return table, nil
}

// A Call is one call of a procedure that is written in Go. Its SQL runs in the
// caller's session, with the rights and the transaction that a SQL procedure would have.
type Call struct {
	ctx     context.Context
	session *exec.Session
}

// Context returns the context of the CALL statement.
func (c *Call) Context() context.Context { return c.ctx }

// Exec is as [Account.Exec].
func (c *Call) Exec(text string, args ...any) (affected int64, err error) {
	results, err := runIn(c.ctx, c.session, text, args)
	return result.Affected(results), err
}

// Query is as [Account.Query].
func (c *Call) Query(text string, args ...any) (*Result, error) {
	return lastResult(runIn(c.ctx, c.session, text, args))
}

// An Email is a message that SYSTEM$SEND_EMAIL would have sent.
type Email struct {
	Time                time.Time
	Integration         string
	To                  []string
	Subject, Body, Type string
}

// Emails returns the messages sent so far, oldest first.
func (a *Account) Emails() (sent []Email) {
	for _, mail := range a.engine.Emails() {
		sent = append(sent, Email(mail))
	}
	return sent
}
