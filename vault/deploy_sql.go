package vault

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/firnlib/firn/vault/internal/migrate"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// SQL returns the Snowflake script that deploys m in a schema that does not have it yet.
func (m Model) SQL() (string, error) {
	l, err := m.compile()
	if err != nil {
		return "", err
	}
	steps, err := migrate.Steps(l, migrate.Manifest{}, false)
	if err != nil {
		return "", err
	}
	statements := sqltext.Each(steps, func(s migrate.Step) string { return s.SQL })
	return sqltext.Script(append([]string{migrate.CreateManifest(l)}, statements...)), nil
}

// DeploySQL creates m through db, or changes the model of the same name that is
// there, as [Deploy] does. Snowflake commits each definition by itself, so after a
// failure DeploySQL drops what it has created. A vault that it was changing then
// keeps its rows and offsets, but has no tasks until a deployment succeeds.
func DeploySQL(ctx context.Context, db DB, m Model) (*Vault, error) {
	l, err := m.compile()
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, migrate.CreateManifest(l)); err != nil {
		return nil, err
	}
	old, err := migrate.Read(l, func(query string) ([][]string, error) { return queryTexts(ctx, db, query) })
	if err != nil {
		return nil, err
	}
	steps, err := migrate.Steps(l, old, false)
	if err != nil {
		return nil, err
	}
	var undos []string
	if len(old) == 0 {
		undos = append(undos, migrate.DropManifest(l))
	}
	for _, s := range steps {
		if _, err := db.ExecContext(ctx, s.SQL); err != nil {
			return nil, errors.Join(s.Failed(err), undo(context.WithoutCancel(ctx), db, undos))
		}
		if s.Undo != "" {
			undos = append(undos, s.Undo)
		}
	}
	return &Vault{l}, nil
}

// undo runs statements from the last to the first.
func undo(ctx context.Context, db DB, statements []string) error {
	for _, statement := range slices.Backward(statements) {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("while cleaning up: %s: %w", statement, err)
		}
	}
	return nil
}

func queryTexts(ctx context.Context, db DB, query string) (texts [][]string, err error) {
	err = scan(ctx, db, query, func(rows *sql.Rows) error {
		names, err := rows.Columns()
		if err != nil {
			return err
		}
		row, cells := make([]string, len(names)), make([]any, len(names))
		for i := range row {
			cells[i] = &row[i]
		}
		texts = append(texts, row)
		return rows.Scan(cells...)
	})
	return texts, err
}
