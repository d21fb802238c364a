package vault

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqlgen"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A Check is a test of a table or a count, by the name that it has in the table of results.
type Check string

// The checks.
const (
	// Duplicate is a row that is stored more than once.
	Duplicate Check = sqlgen.Duplicate
	// Orphan is a key of a link or satellite that its parent lacks.
	Orphan Check = sqlgen.Orphan
	// NotLoaded is a staged row that its loader has passed and its table lacks.
	NotLoaded Check = sqlgen.NotLoaded
	// Tied is two states of a key that nothing puts in order. Their source needs a sequence.
	Tied Check = sqlgen.Tied
)

// The counts, which are no violations.
const (
	// StagedRows is every row that a source has offered a table, whatever became of it.
	StagedRows Check = sqlgen.StagedRows
	// Deletes is the staged rows that were deletes.
	Deletes Check = sqlgen.Deletes
	// NullKeys is the staged rows that were dropped for a NULL key or child key.
	NullKeys Check = sqlgen.NullKeys
	// ErasedRows is the staged rows that were dropped because their key is erased.
	ErasedRows Check = sqlgen.ErasedRows
	// NewRows is the rows that a table has gained.
	NewRows Check = sqlgen.NewRows
	// NewKeys is the keys that a table has gained.
	NewKeys Check = sqlgen.NewKeys
	// IgnoredUpdates is the rows that were updated in a source that is not [InPlace].
	IgnoredUpdates Check = sqlgen.IgnoredUpdates
	// IgnoredDeletes is the rows that were deleted there.
	IgnoredDeletes Check = sqlgen.IgnoredDeletes
)

// A Count is the total of one count, for a table or, if it is about ignored changes, a source.
type Count struct {
	Table string
	Check Check
	Rows  int
}

// Counts returns the totals of what the tasks of [Model.Checks] have counted so far, by table and count.
func (v *Vault) Counts(ctx context.Context, db DB) (counts []Count, err error) {
	results, err := v.results()
	if err != nil {
		return nil, err
	}
	query := "SELECT TABLE_NAME, CHECK_NAME, SUM(ROW_COUNT) FROM " + results + " WHERE FAILED_KEY IS NULL GROUP BY 1, 2 ORDER BY 1, 2"
	err = scan(ctx, db, query, func(rows *sql.Rows) error {
		var c Count
		err := rows.Scan(&c.Table, &c.Check, &c.Rows)
		counts = append(counts, c)
		return err
	})
	return counts, err
}

// results returns the SQL name of the table that the checks write.
func (v *Vault) results() (string, error) {
	if v.layout == nil {
		return "", errUndeployed()
	}
	if !v.layout.Checks {
		return "", fault.Invalid("model %s has no checks; turn them on, or use Audit", v.layout.Name)
	}
	return ident.Quote(v.layout.ChecksTable()), nil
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
	results, err := v.results()
	if err != nil {
		return nil, err
	}
	return violations(ctx, db, sqltext.Select(layout.NamesOf(sqlgen.ResultColumns), results, "WHERE FAILED_KEY IS NOT NULL"))
}

// Audit runs the checks now, on every row. It costs what the vault holds, and finds
// what no stream shows, such as a deleted hub row.
func (v *Vault) Audit(ctx context.Context, db DB) (all []Violation, err error) {
	if v.layout == nil {
		return nil, errUndeployed()
	}
	for _, t := range v.layout.Tables {
		found, err := violations(ctx, db, sqlgen.Audit(v.layout, t))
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
