// Package driver is firn's database/sql driver. Values scan as they do with
// gosnowflake, so that code written for it runs unchanged.
package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/result"
)

// A Driver makes a new account of each data source name.
type Driver func(dsn string) (*exec.Engine, error)

// OpenConnector returns connections to one new account, which closes with the *sql.DB.
func (d Driver) OpenConnector(dsn string) (driver.Connector, error) {
	e, err := d(dsn)
	if err != nil {
		return nil, err
	}
	return &Connector{Engine: e, Opener: d, owned: true}, nil
}

// Open returns the only connection to a new account.
func (d Driver) Open(dsn string) (driver.Conn, error) {
	e, err := d(dsn)
	if err != nil {
		return nil, err
	}
	return &conn{e.NewSession()}, nil
}

// A Connector opens sessions of one account.
type Connector struct {
	Engine *exec.Engine
	Opener Driver
	owned  bool
}

// Connect implements driver.Connector.
func (c *Connector) Connect(context.Context) (driver.Conn, error) {
	return &conn{c.Engine.NewSession()}, nil
}

// Driver implements driver.Connector.
func (c *Connector) Driver() driver.Driver { return c.Opener }

// Close closes an account that was made for the connector.
func (c *Connector) Close() error {
	if c.owned {
		c.Engine.Store.Close()
	}
	return nil
}

type conn struct{ session *exec.Session }

func (c *conn) Close() error { return c.session.Close(context.Background()) }

func (c *conn) Prepare(text string) (driver.Stmt, error) { return c.prepare(text) }

func (c *conn) prepare(text string) (*stmt, error) {
	statements, err := exec.Parse(text)
	if err != nil {
		return nil, err
	}
	return &stmt{c.session, statements}, nil
}

func (c *conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.prepare(text)
	if err != nil {
		return nil, err
	}
	return s.ExecContext(ctx, args)
}

func (c *conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.prepare(text)
	if err != nil {
		return nil, err
	}
	return s.QueryContext(ctx, args)
}

// CheckNamedValue binds JSON as text, and leaves the rest to database/sql.
func (c *conn) CheckNamedValue(arg *driver.NamedValue) error {
	if raw, ok := arg.Value.(json.RawMessage); ok {
		arg.Value = string(raw)
		return nil
	}
	return driver.ErrSkip
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if options != (driver.TxOptions{}) {
		return nil, fault.Invalid("Snowflake has neither read-only transactions nor a choice of isolation level")
	}
	_, err := c.ExecContext(ctx, "BEGIN", nil)
	return c, err
}

func (c *conn) Commit() error {
	_, err := c.ExecContext(context.Background(), "COMMIT", nil)
	return err
}

func (c *conn) Rollback() error {
	_, err := c.ExecContext(context.Background(), "ROLLBACK", nil)
	return err
}

// A stmt is a parsed script.
type stmt struct {
	session    *exec.Session
	statements []ast.Statement
}

func (s *stmt) Close() error  { return nil }
func (s *stmt) NumInput() int { return -1 }

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	results, err := s.session.Run(ctx, s.statements, args)
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(result.Affected(results)), nil
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	results, err := s.session.Run(ctx, s.statements, args)
	if err != nil {
		return nil, err
	}
	return &rows{results: results}, nil
}

func (s *stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), numbered(args))
}

func (s *stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), numbered(args))
}

func numbered(args []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, v := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: v}
	}
	return named
}

// Arguments converts the arguments of a call as database/sql would.
func Arguments(args []any) (converted []driver.NamedValue, err error) {
	converted = make([]driver.NamedValue, len(args))
	for i, x := range args {
		arg := &converted[i]
		arg.Ordinal = i + 1
		arg.Value = x
		if named, ok := x.(sql.NamedArg); ok {
			arg.Name, arg.Value = named.Name, named.Value
		}
		if new(conn).CheckNamedValue(arg) != nil {
			arg.Value, err = driver.DefaultParameterConverter.ConvertValue(arg.Value)
			if err != nil {
				return nil, fault.Value("argument %d: %w", i+1, err)
			}
		}
	}
	return converted, nil
}

// Session returns the connection's session, for firn's own tools through [sql.Conn.Raw].
func (c *conn) Session() *exec.Session { return c.session }
