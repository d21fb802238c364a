package vault

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/ident"
	"github.com/firnlib/firn/internal/sqltext"
)

// A DB runs SQL on Snowflake or on firn. *sql.DB and *sql.Conn are DBs.
type DB interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A Vault is a deployed model. It holds no connection, so it serves any fork of its account.
type Vault struct{ layout *layout }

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
	return append(sqltext.Each(v.layout.tables, func(t *table) string { return ident.Quote(t.name) }),
		sqltext.Each(v.layout.snapshots, func(s *snapshot) string { return ident.Quote(s.name) })...)
}

// A Violation is a key that failed a check.
type Violation struct {
	At    time.Time // in UTC
	Table string
	Check Check
	Key   string // as text, with ", " between its columns; for an orphan, the key that is missing
	Rows  int
}

// String gives the table, the check and the key.
func (v Violation) String() string { return fmt.Sprintf("%s: %s: %s", v.Table, v.Check, v.Key) }

// Violations returns what the tasks of [Model.Checks] have found so far, oldest first.
func (v *Vault) Violations(ctx context.Context, db DB) ([]Violation, error) {
	if !v.layout.checks {
		return nil, fault.Invalid("model %s has no checks; turn them on, or use Audit", v.layout.name)
	}
	return violations(ctx, db, sqltext.Select(namesOf(resultColumns), ident.Quote(v.layout.checksTable()), "WHERE FAILED_KEY IS NOT NULL"))
}

// Audit runs the checks now, on every row. It costs what the vault holds, and finds
// what no stream shows, such as a deleted hub row.
func (v *Vault) Audit(ctx context.Context, db DB) (all []Violation, err error) {
	for _, t := range v.layout.tables {
		found, err := violations(ctx, db, v.layout.auditSQL(t))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func violations(ctx context.Context, db DB, query string) (found []Violation, err error) {
	err = scan(ctx, db, "SELECT * FROM "+sqltext.Block(query)+" ORDER BY 1, 2, 3, 4", func(rows *sql.Rows) error {
		var v Violation
		err := rows.Scan(&v.At, &v.Table, &v.Check, &v.Key, &v.Rows)
		found = append(found, v)
		return err
	})
	return found, err
}

// Replay resets the streams that load a table, so that its tasks read again what
// landed after since or, if that is zero, all that the sources hold. Rows that are
// stored already are skipped. It also revives a stream that has gone stale.
//
// It refuses a satellite whose source declares no time and no sequence, where a
// replayed state could not be told from a return to it.
func (v *Vault) Replay(ctx context.Context, db DB, tableName string, since time.Time) error {
	name, names := ident.Normalize(tableName), sqltext.Each(v.layout.tables, func(t *table) string { return t.name })
	i := slices.Index(names, name)
	if i < 0 {
		return fault.New(fault.ErrNotFound, "model %s loads no table %s.%s", v.layout.name, name, fault.Suggest(name, names))
	}
	t, at := v.layout.tables[i], ""
	if !t.replayable {
		return fault.In(fault.Invalid("cannot replay: only the clock orders its rows, so each would count as new"), t.name, "", 0)
	}
	if !since.IsZero() {
		at = "AT (TIMESTAMP => " + ident.Literal(since.UTC().Format("2006-01-02 15:04:05.000000000 -07:00")) + "::TIMESTAMP_TZ)"
	}
	for _, f := range t.feeds {
		if _, err := db.ExecContext(ctx, t.streamOf(f, nil).sql("CREATE OR REPLACE", at, since.IsZero())); err != nil {
			return err
		}
	}
	return nil
}
