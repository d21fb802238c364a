package vault

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A Check is a test of a table, by the name that it has in the table of results.
type Check string

// The checks.
const (
	// Duplicate is a row that is stored more than once.
	Duplicate Check = "duplicate"
	// Orphan is a key of a link or satellite that its parent lacks.
	Orphan Check = "orphan"
	// NotLoaded is a staged row that its loader has passed and its table lacks.
	NotLoaded Check = "not loaded"
	// Tied is two states of a key that nothing puts in order. Their source needs a sequence.
	Tied Check = "tied"
)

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
	if v.layout == nil {
		return nil, errUndeployed()
	}
	if !v.layout.checks {
		return nil, fault.Invalid("model %s has no checks; turn them on, or use Audit", v.layout.name)
	}
	return violations(ctx, db, sqltext.Select(namesOf(resultColumns), ident.Quote(v.layout.checksTable()), "WHERE FAILED_KEY IS NOT NULL"))
}

// Audit runs the checks now, on every row. It costs what the vault holds, and finds
// what no stream shows, such as a deleted hub row.
func (v *Vault) Audit(ctx context.Context, db DB) (all []Violation, err error) {
	if v.layout == nil {
		return nil, errUndeployed()
	}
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
