package vault

import (
	"context"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// Replay resets the streams that load one of [Vault.Tables], so that its tasks read
// what landed after since or, if that is zero, all that the sources hold. Rows that
// are stored already are skipped, and so are unread ones from before since. A PIT or
// bridge is worked out afresh, whatever since is. Stale streams are revived.
//
// It refuses a satellite whose source declares no time and no sequence, where a
// replayed state could not be told from a return to it.
func (v *Vault) Replay(ctx context.Context, db DB, table string, since time.Time) error {
	if v.layout == nil {
		return errUndeployed()
	}
	statements, err := v.layout.replaySQL(ident.Normalize(table), since)
	for i := 0; i < len(statements) && err == nil; i++ {
		_, err = db.ExecContext(ctx, statements[i])
	}
	return err
}

func (l *layout) replaySQL(name string, since time.Time) (statements []string, err error) {
	var o objects
	at := ""
	if i := slices.IndexFunc(l.tables, func(t *table) bool { return t.name == name }); i >= 0 {
		t := l.tables[i]
		if !t.replayable {
			return nil, fault.In(fault.Invalid("cannot replay: only the clock orders its rows, so each would count as new"), name, "", 0)
		}
		if l.addTable(&o, t); t.kind == Status {
			statements = append(statements, t.missedDeletesSQL())
		}
		if !since.IsZero() {
			at = "AT (TIMESTAMP => " + ident.Literal(since.UTC().Format("2006-01-02 15:04:05.000000000 -07:00")) + "::TIMESTAMP_TZ)"
		}
	} else if i := slices.IndexFunc(l.snapshots, func(s *snapshot) bool { return s.name == name }); i >= 0 {
		l.addSnapshot(&o, l.snapshots[i])
		statements = append(statements, l.snapshots[i].missedDeletesSQL())
	} else {
		return nil, fault.New(fault.ErrNotFound, "model %s loads no table %s.%s", l.name, name, fault.Suggest(name, l.tableNames()))
	}
	// The streams that are read from the past come first, since only they can be refused.
	var past, present []string
	for _, s := range o.streams {
		if s.reader != nil {
			past = append(past, s.sql("CREATE OR REPLACE", at, at == ""))
		} else {
			present = append(present, s.sql("CREATE OR REPLACE", "", false))
		}
	}
	return slices.Concat(past, present, statements), nil
}

// missedDeletesSQL gives a status satellite the deletes that a new stream cannot show.
func (t *table) missedDeletesSQL() string {
	items := slices.Concat(sqltext.Quoted(t.key), []string{ident.Literal(deleted), clockSQL, recordSource})
	return "INSERT INTO " + ident.Quote(t.name) + " (" + sqltext.Names(slices.Concat(t.key, []string{status, loadTime, recordSource})) + ")\n" +
		sqltext.Select(items, ident.Quote(t.currentView())+" T", sqltext.Where(append([]string{isStatusSQL(inserted)}, t.goneSQL()...)...))
}

// missedDeletesSQL removes the rows of the times whose deletion a new stream cannot show.
func (s *snapshot) missedDeletesSQL() string {
	return "DELETE FROM " + ident.Quote(s.name) + " WHERE " + asOf + " NOT IN (SELECT " + asOf + " FROM " + ident.Quote(s.times()) + ")"
}
