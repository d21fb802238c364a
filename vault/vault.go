package vault

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A DB runs SQL on Snowflake or on firn. *sql.DB and *sql.Conn are DBs.
type DB interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A Vault is a deployed model. It holds no connection, so it serves any fork of its account.
type Vault struct{ layout *layout }

func errUndeployed() error { return fault.Invalid("a Vault must come from Deploy or DeploySQL") }

// SQL returns the Snowflake script that deploys m in a schema that does not have it yet.
func (m Model) SQL() (string, error) {
	l, err := compile(m, nil)
	if err != nil {
		return "", err
	}
	steps, err := l.migrate(manifest{}, false)
	if err != nil {
		return "", err
	}
	return sqltext.Script(append([]string{l.manifestSQL()}, sqltext.Each(steps, func(s step) string { return s.sql })...)), nil
}

// DeploySQL creates m through db, or changes the model of the same name that is
// there, as [Deploy] does. Snowflake commits each definition by itself, so after a
// failure DeploySQL drops what it has created. A vault that it was changing then
// keeps its rows and offsets, but has no tasks until a deployment succeeds.
func DeploySQL(ctx context.Context, db DB, m Model) (*Vault, error) {
	l, err := compile(m, nil)
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, l.manifestSQL()); err != nil {
		return nil, err
	}
	old := manifest{}
	err = scan(ctx, db, "SELECT "+sqltext.Names(namesOf(manifestColumns))+" FROM "+ident.Quote(l.manifestTable()), func(rows *sql.Rows) error {
		var e entry
		var definition string
		err := rows.Scan(&e.kind, &e.object, &e.part, &definition)
		old[e] = definition
		return err
	})
	if err != nil {
		return nil, err
	}
	steps, err := l.migrate(old, false)
	if err != nil {
		return nil, err
	}
	for i, s := range steps {
		if _, err := db.ExecContext(ctx, s.sql); err != nil {
			return nil, errors.Join(s.failed(err), undo(context.WithoutCancel(ctx), db, steps[:i]))
		}
	}
	return &Vault{l}, nil
}

func undo(ctx context.Context, db DB, done []step) error {
	for _, s := range slices.Backward(done) {
		if s.undo == "" {
			continue
		}
		if _, err := db.ExecContext(ctx, s.undo); err != nil {
			return fmt.Errorf("while cleaning up: %s: %w", s.undo, err)
		}
	}
	return nil
}

func (s step) failed(err error) error {
	line, _, _ := strings.Cut(s.sql, "\n")
	return fmt.Errorf("%s: %w", strings.TrimSuffix(strings.TrimSuffix(line, " ("), " AS"), err)
}

func scan(ctx context.Context, db DB, query string, row func(*sql.Rows) error) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = row(rows)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// Tables returns the names of the hubs, links, reference tables, satellites, PITs and bridges, as SQL spells them.
func (v *Vault) Tables() []string {
	if v.layout == nil {
		return nil
	}
	return sqltext.Quoted(v.layout.tableNames())
}
