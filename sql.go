package firn

import (
	"context"
	"database/sql"

	"github.com/firnlib/firn/internal/sql/driver"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/storage"
)

var opener = driver.Driver(func(dsn string) (*exec.Engine, error) {
	options, err := ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return New(options...).engine, nil
})

func init() { sql.Register("firn", opener) }

// DB returns a pool of sessions of the account, which [Account.Close] closes.
// USE, BEGIN and temporary tables belong to one connection, and a pool may
// swap them: for those, use [sql.DB.Conn] or [Account.Exec].
func (a *Account) DB() *sql.DB {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.db == nil {
		a.db = sql.OpenDB(&driver.Connector{Engine: a.engine, Opener: opener})
	}
	return a.db
}

// Exec runs one or more statements, stopping at the first that fails, and
// returns how many rows they changed. Arguments bind to ?, :1 or, given
// as [sql.Named], :name.
//
// All calls of Exec and Query share one session, and take turns. In a task's
// body they share the run's session, as the task's owner. A transaction that is still
// open when the body returns is rolled back, and fails the run.
func (a *Account) Exec(ctx context.Context, text string, args ...any) (affected int64, err error) {
	results, err := a.run(ctx, text, args)
	return result.Affected(results), err
}

// A Result is the rows of a query.
type Result struct {
	Columns []storage.Column
	Rows    []storage.Row
}

// Query is [Account.Exec] that returns the rows of the last statement.
func (a *Account) Query(ctx context.Context, text string, args ...any) (*Result, error) {
	return lastResult(a.run(ctx, text, args))
}

func lastResult(results []*exec.Result, err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	last := results[len(results)-1]
	return &Result{last.Columns, last.Rows()}, nil
}

func (a *Account) run(ctx context.Context, text string, args []any) (results []*exec.Result, err error) {
	err = a.session(ctx, func(s *exec.Session) error {
		results, err = runIn(ctx, s, text, args)
		return err
	})
	return results, err
}

func runIn(ctx context.Context, s *exec.Session, text string, args []any) ([]*exec.Result, error) {
	statements, err := exec.Parse(text)
	if err != nil {
		return nil, err
	}
	converted, err := driver.Arguments(args)
	if err != nil {
		return nil, err
	}
	return s.Run(ctx, statements, converted)
}
