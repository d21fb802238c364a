package sqlgen

import (
	"fmt"
	"slices"

	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// This file turns the changes of in_place sources into a satellite's staged rows.

// isPresent tells the new images of a replica's rows from the old ones.
const isPresent = layout.Scratch + "PRESENT"

// replicaRows returns the queries for the rows that the standard streams of feeds give a timeline.
func (t *tableSQL) replicaRows(feeds []*layout.Feed) []string {
	columns := t.columns()
	switch t.Kind {
	case model.Standard:
		t.steps.Add("UPSERTS", sqltext.UnionAll(t.streamed(feeds)...))
		t.keepOrder()
		return []string{sqltext.Select(columns, t.steps.Last)}
	case model.MultiActive:
		t.images(feeds)
		t.wholeSets(feeds)
		t.keepOrder()
		return []string{sqltext.Select(columns, t.steps.Last)}
	}
	t.images(feeds)
	t.netImages(feeds)
	if !t.ByClock {
		t.keepOrder(isPresent)
		t.timed("TIMED_IMAGES", isPresent)
	}
	effective := "IFNULL(" + quote(t.EffectiveTime) + ", " + quote(t.Time()) + ")"
	return []string{
		sqltext.Select(columns, t.steps.Last, sqltext.Where(isPresent)),
		sqltext.Select(items("", t.Names(), t.asDelete(effective)), t.steps.Last, sqltext.Where("NOT "+isPresent)),
	}
}

// images adds the step IMAGES: the old and new images that have a key. An old image does not
// say when it ended. It takes the times of its update's new image, or else the clock's.
func (t *tableSQL) images(feeds []*layout.Feed) {
	ofNewImage := func(expr string) string {
		return "MAX(IFF(" + isInsert + ", " + expr + ", NULL))" + sqltext.Over([]string{"METADATA$ROW_ID"}, nil)
	}
	queries := sqltext.Each(feeds, func(f *layout.Feed) string {
		exprs := t.values(f, f.Selections[0])
		for _, name := range t.Times() {
			if !t.ByClock && f.Stage.Declares(name) {
				exprs[name] = "IFNULL(" + ofNewImage(exprs[name]) + ", " + clock + ")"
			}
		}
		if t.Kind == model.Effectivity {
			exprs[t.EffectiveTime] = ofNewImage(exprs[t.EffectiveTime])
		}
		return sqltext.Select(append(items("", t.Names(), exprs), isInsert+" AS "+isPresent), quote(f.Stream))
	})
	hasKey := sqltext.Where(areNotNull(sqltext.Quoted(t.Required))...)
	t.steps.Add("IMAGES", sqltext.Select(all, sqltext.Block(sqltext.UnionAll(queries...)), hasKey))
}

// netImages keeps the new images, and one old image of each key that no source has a row of any more.
func (t *tableSQL) netImages(feeds []*layout.Feed) {
	order := slices.Concat([]string{isPresent + " DESC"}, sqltext.Descending(sqltext.Quoted(t.Order)), []string{quote(t.RecordSource)})
	t.steps.Add("LAST_IMAGES", sqltext.Select(all, "IMAGES", sqltext.First(sqltext.Quoted(t.Key), order)))
	t.steps.Add("NET", sqltext.UnionAll(
		sqltext.Select(all, "IMAGES", sqltext.Where(isPresent)),
		sqltext.Select(all, "LAST_IMAGES T", sqltext.Where(append([]string{"NOT " + isPresent}, t.isGone(feeds)...)...))))
}

// wholeSets reads from the sources all the rows of each key that has changed, and gives them the time of its last change.
func (t *tableSQL) wholeSets(feeds []*layout.Feed) {
	list, times := sqltext.Quoted(t.Key), map[string]string{}
	for _, name := range t.Times() {
		list = append(list, sqltext.As("MAX("+quote(name)+")", name))
		times[name] = column("C", name)
	}
	t.steps.Add("CHANGED_KEYS", sqltext.Select(list, "IMAGES", "GROUP BY "+sqltext.Names(t.Key)))
	t.steps.Add("WHOLE_SETS", sqltext.UnionAll(sqltext.Each(feeds, func(f *layout.Feed) string {
		held := sqltext.Block(t.held(f, t.Names(), f.Stage.View))
		return sqltext.Select(items("H", t.Names(), times), "CHANGED_KEYS C", "JOIN "+held+" H ON "+sqltext.Match("H", "C", t.Key))
	})...))
}

// keepOrder puts each row of the last step, which may have more columns, after all that is stored of its subject.
// A replica's changes come in the order in which they happened, whatever its time column says.
func (t *tableSQL) keepOrder(more ...string) {
	rows, subject, time := t.steps.Last, t.Subject(), t.Time()
	last := latest(t.Name, rows, subject, []string{time})
	if t.Repeats != nil {
		both := sqltext.UnionAll(last, latest(t.Repeats.Name, rows, subject, []string{time}))
		list := append(sqltext.Quoted(subject), sqltext.As("MAX("+quote(time)+")", time))
		last = sqltext.Select(list, sqltext.Block(both), "GROUP BY "+sqltext.Names(subject))
	}
	t.steps.Add("LAST_TIMES", last)
	own, before := column("R", time), column("L", time)
	later := fmt.Sprintf("IFF(%s IS NULL, IFNULL(%s, %s),\n  IFF(%[2]s > %[1]s, %[2]s, %[4]s))", before, own, clock, nowAfter(before))
	list := append(items("R", t.Names(), map[string]string{time: later}), more...)
	t.steps.Add("ORDERED", sqltext.Select(list, rows+" R", "LEFT JOIN LAST_TIMES L ON "+sqltext.Match("L", "R", subject)))
}

// nowAfter spells the clock's time or, if that is not later than a given time, the instant after it.
func nowAfter(time string) string {
	return "GREATEST(" + clock + ", DATEADD(NANOSECOND, 1, " + time + "))"
}
