package vault

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqlgen"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A DB runs SQL on Snowflake or on firn. *sql.DB and *sql.Conn are DBs.
type DB interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A Vault is a deployed model. It holds no connection, so it serves any fork of its account.
type Vault struct{ layout *layout.Vault }

func errUndeployed() error { return fault.Invalid("a Vault must come from Deploy or DeploySQL") }

// Tables returns the names of the hubs, links, reference tables, satellites, PITs and bridges, as SQL spells them.
func (v *Vault) Tables() []string {
	if v.layout == nil {
		return nil
	}
	return sqltext.Quoted(v.layout.TableNames())
}

// Replay resets the streams that load one of [Vault.Tables], so that its tasks read
// what landed after since or, if that is zero, all that the sources hold. Rows that
// are stored already are skipped, and so are unread ones from before since. A PIT or
// bridge is worked out afresh, and an [InPlace] source is read whole, whatever since
// is. Stale streams are revived.
//
// It refuses a satellite whose source declares no time and no sequence, where a
// replayed state could not be told from a return to it.
func (v *Vault) Replay(ctx context.Context, db DB, table string, since time.Time) error {
	if v.layout == nil {
		return errUndeployed()
	}
	statements, err := sqlgen.Replay(v.layout, ident.Normalize(table), since)
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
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
