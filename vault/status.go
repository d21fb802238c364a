package vault

import (
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// The states of a status satellite: the first letters of METADATA$ACTION.
const (
	inserted = "I"
	deleted  = "D"
)

func isStatusSQL(state string) string { return status + " = " + ident.Literal(state) }

// netStatusSQL is the query for one of rows for each key: an insert if it has one, as
// an update does, or else a delete if no source has a row of the key left.
func (t *table) netStatusSQL(q *sqltext.Chain, rows string) string {
	all := []string{"*"}
	q.Add("NET", sqltext.Select(all, sqltext.Block(rows), sqltext.First(sqltext.Quoted(t.key), []string{status + " DESC", recordSource})))
	return sqltext.UnionAll(
		sqltext.Select(all, "NET", sqltext.Where(isStatusSQL(inserted))),
		sqltext.Select(all, "NET T", sqltext.Where(append([]string{isStatusSQL(deleted)}, t.goneSQL()...)...)))
}

// goneSQL returns the conditions that no source holds the key of T.
func (t *table) goneSQL() []string {
	return sqltext.Each(t.feeds, func(f *feed) string { return t.lacksKeySQL(f, ident.Quote(f.stage.view()), t.key) })
}

// netStatus does what netStatusSQL spells. Only a delete makes it read the sources.
func (s schema) netStatus(batch rows) (rows, error) {
	t, action := batch.table, batch.column(status)
	keys := value.NewKeySet(batch.n)
	numbers := keys.Add(batch.columns(t.key), batch.n, nil)
	present, gone := make([]bool, keys.Len()), keys.Len()
	found := func(key int32) {
		if key >= 0 && !present[key] {
			present[key] = true
			gone--
		}
	}
	for i, key := range numbers {
		if action.Text(i) == inserted {
			found(key)
		}
	}
	for i := 0; i < len(t.feeds) && gone > 0; i++ {
		held, err := s.heldKeys(t, t.feeds[i])
		if err != nil {
			return rows{}, err
		}
		for _, b := range held {
			for _, key := range keys.Find(b.Vectors, b.Len, nil) {
				found(key)
			}
		}
	}
	return batch.where(func(i int) bool { return present[numbers[i]] == (action.Text(i) == inserted) }), nil
}

// heldKeys returns the key of each row that a feed's source holds.
func (s schema) heldKeys(t *table, f *feed) ([]store.Columns, error) {
	changes, err := s.stream(f.stream())
	var view rel.Relation
	if err == nil {
		view, err = s.source(changes)
	}
	var plan rel.Prepared
	if err == nil {
		plan, err = s.project(view, t, f.selections[0][:len(t.key)])
	}
	if err != nil {
		return nil, err
	}
	return plan.Rows(rel.NewExec(s.tx, settingsOf(s.tx)))
}
