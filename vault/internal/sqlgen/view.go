package sqlgen

import (
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// Views returns those that no stream of the model is on: the satellites', and then the user's.
func Views(v *layout.Vault) (views []model.View) {
	for _, t := range v.Tables {
		if t.HasTimeline() {
			views = append(views,
				model.View{Name: t.HistoryView, Query: newTableSQL(v, t).history()},
				model.View{Name: t.CurrentView, Query: current(t)})
		}
	}
	for _, t := range v.Tables {
		if t.LiveView != "" {
			views = append(views, model.View{Name: t.LiveView, Query: live(t)})
		}
	}
	return append(views, v.Views...)
}

// CreateView is the statement that makes a view. verb is CREATE, or CREATE OR REPLACE.
func CreateView(verb, name, query string) string {
	return verb + " VIEW " + quote(name) + " AS\n" + sqltext.Embed(query)
}

// history is the query for a satellite's rows with their virtual ends. It hides
// a row that a late one has turned into a repeat.
func (t *tableSQL) history() string {
	key, time := sqltext.Quoted(t.Key), quote(t.Time())
	list := t.columns()
	if t.Kind == model.Effectivity {
		list = append(list, openSQL(quote(t.EndTime))+" AS "+isOpen)
	}
	t.steps.Add("TIMELINE", sqltext.Select(list, quote(t.Name)))
	t.compare(false)
	following := "LEAD(" + time + ")" + sqltext.Over(key, sqltext.Quoted(t.SortKeys()))
	t.steps.Add("ENDED", sqltext.Select([]string{"*", following + " AS DV$NEXT"}, t.steps.Last, sqltext.Where(isChanged)))
	next := "DV$NEXT"
	if t.Kind == model.MultiActive { // only one row of a set is followed by a later time
		next = "NULLIF(MAX(DV$NEXT)" + sqltext.Over(append(key, time), nil) + ", " + time + ")"
	}
	validTo := sqltext.As("IFNULL("+next+", "+literal(layout.EndOfTime)+")", t.ValidTo)
	return t.steps.End(sqltext.Select(append(t.columns(), validTo, sqltext.As(next+" IS NULL", t.IsCurrent)), t.steps.Last))
}

func current(t *layout.Table) string {
	return sqltext.Select(sqltext.Quoted(t.Names()), quote(t.HistoryView), sqltext.Where(quote(t.IsCurrent)))
}

// live is the query for a satellite's current rows whose keys are not deleted.
func live(t *layout.Table) string {
	condition := isLive(t, "T")
	if !t.RecordsDeletes() {
		condition = sqltext.AnyOf(sqltext.Each(t.Liveness, func(by *layout.Table) string {
			return sqltext.Exists(quote(by.CurrentView)+" L", sqltext.AllOf(sqltext.Match("L", "T", t.Key), isLive(by, "L")))
		})...)
	}
	return sqltext.Select(sqltext.Quoted(t.Names()), quote(t.CurrentView)+" T", sqltext.Where(condition))
}

// isLive is the condition that a row of a status or effectivity satellite says that its key is there.
func isLive(t *layout.Table, alias string) string {
	if t.Kind == model.Effectivity {
		return openSQL(column(alias, t.EndTime))
	}
	return column(alias, t.Status) + " = " + ident.Literal(layout.Inserted)
}
