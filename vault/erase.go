package vault

import (
	"context"

	"github.com/firnlib/firn/vault/internal/sqlgen"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// An Erasure names the business key whose descriptive data is to be erased.
type Erasure struct {
	// Hub names a hub or a reference table.
	Hub string
	// Key has a value for each column of the business key, as text.
	Key []string
	// CollisionCode says which key is meant, where the hub's sources have several codes.
	CollisionCode string
}

// Erase removes a business key's descriptive data from the vault, all or nothing, and has the
// loaders drop whatever comes for that key later. It can be repeated.
//
// The key loses its rows in the standard, multi-active and tracking satellites of its hub and of
// its links, and PITs point at the ghost. Extra and payload columns elsewhere become NULL, and so
// does its data in the source tables that the model created. The key itself, its links and their
// status stay. Time travel still has the data for as long as the tables retain it.
func (v *Vault) Erase(ctx context.Context, db DB, e Erasure) error {
	if v.layout == nil {
		return errUndeployed()
	}
	statement, err := sqlgen.Erase(v.layout, e.Hub, e.Key, e.CollisionCode)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, statement)
	return err
}

// EraseSQL returns the Snowflake script that does what [Vault.Erase] does, where m is deployed.
func (m Model) EraseSQL(e Erasure) (string, error) {
	l, err := m.compile()
	if err != nil {
		return "", err
	}
	statement, err := sqlgen.Erase(l, e.Hub, e.Key, e.CollisionCode)
	if err != nil {
		return "", err
	}
	return sqltext.Script([]string{statement}), nil
}
