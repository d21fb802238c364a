package sqlgen

import (
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// Replay returns the statements that have a table's tasks read what landed after since or, if that is zero, all that the sources hold.
func Replay(v *layout.Vault, name string, since time.Time) ([]string, error) {
	var o Objects
	if i := slices.IndexFunc(v.Snapshots, func(s *layout.Snapshot) bool { return s.Name == name }); i >= 0 {
		s := v.Snapshots[i]
		o.addSnapshot(v, s)
		// A new stream cannot show which times were deleted.
		asOf := quote(s.AsOf)
		return append(o.resetStreams(time.Time{}), "DELETE FROM "+quote(s.Name)+" WHERE "+asOf+" NOT IN (SELECT "+asOf+" FROM "+quote(s.Times())+")"), nil
	}
	i := slices.IndexFunc(v.Tables, func(t *layout.Table) bool { return t.Name == name })
	if i < 0 {
		return nil, fault.New(fault.ErrNotFound, "model %s loads no table %s.%s", v.Name, name, fault.Suggest(name, v.TableNames()))
	}
	t := v.Tables[i]
	if !t.Replayable {
		return nil, fault.In(fault.Invalid("cannot replay: only the clock orders its rows, so each would count as new"), name, "", 0)
	}
	o.addTable(v, t)
	return append(o.resetStreams(since), CatchUp(v, t)...), nil
}

// resetStreams returns the statements that make the streams anew. A replica is read whole, whatever since is.
func (o Objects) resetStreams(since time.Time) []string {
	const replace = "CREATE OR REPLACE"
	// The streams that are read from the past come first, since only they can be refused.
	var past, present []string
	for _, s := range o.Streams {
		switch {
		case s.Reader == nil:
			present = append(present, s.Create(replace, "", false))
		case since.IsZero() || s.Stage.Delivery == layout.InPlace:
			past = append(past, s.Create(replace, "", true))
		default:
			at := "AT (TIMESTAMP => " + ident.Literal(since.UTC().Format("2006-01-02 15:04:05.000000000 -07:00")) + "::TIMESTAMP_TZ)"
			past = append(past, s.Create(replace, at, false))
		}
	}
	return append(past, present...)
}

// CatchUp returns the statements that give a table whose streams are new the deletes that those cannot show.
func CatchUp(v *layout.Vault, table *layout.Table) (statements []string) {
	t := newTableSQL(v, table)
	if t.RecordsDeletes() && len(t.FeedsOf(layout.InPlace)) > 0 {
		statements = append(statements, t.missedDeletes())
	}
	if t.Open != nil { // the lists would lack those rows, and any that were changed by hand
		statements = append(statements, "DELETE FROM "+quote(t.Open.Name))
	}
	return statements
}

// missedDeletes inserts a delete for each live key that no source holds.
func (t *tableSQL) missedDeletes() string {
	time := clock
	if !t.ByClock {
		time = nowAfter(column("T", t.Time()))
	}
	exprs := t.asDelete(time)
	exprs[t.LoadTime] = clock
	exprs[t.Time()] = time
	conditions := append([]string{isLive(t.Table, "T")}, t.isGone(t.Feeds)...)
	return "INSERT INTO " + quote(t.Name) + " (" + sqltext.Names(t.Names()) + ")\n" +
		sqltext.Select(items("T", t.Names(), exprs), quote(t.CurrentView)+" T", sqltext.Where(conditions...))
}
