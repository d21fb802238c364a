package compile

import (
	"slices"

	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
)

// This file adds what goes with a satellite: the tables that its loaders keep, and the view of its live keys.

// companions gives a satellite the tables that its loaders need beside it.
func (c *compiler) companions(p path, t *layout.Table, correctLate bool) {
	add := func(suffix string, names []string, more ...storage.Column) *layout.Companion {
		companion := &layout.Companion{Name: t.Name + suffix}
		for _, name := range names {
			companion.Columns = append(companion.Columns, t.Column(name))
		}
		companion.Columns = append(companion.Columns, more...)
		c.claim(p, companion.Name)
		return companion
	}
	if correctLate {
		t.Repeats = add("_REPEATS", t.Names())
	}
	if t.Kind == model.Effectivity {
		t.Open = add("$OPEN", layout.Union(t.Driving, t.Pointer()), storage.Column{Name: layout.Version, Type: storage.Int})
	}
	if t.Kind == model.Effectivity && len(t.FeedsOf(layout.Log)) > 0 && !t.OnlyNewer {
		t.Deletes = add("$DELETES", t.Names())
	}
	if t.RecordsDeletes() && len(t.FeedsOf(layout.Full)) > 0 {
		source := storage.Column{Name: layout.SourceName, Type: storage.Text}
		t.Extracts = add("$EXTRACTS", []string{t.LoadTime}, source)
		t.Members = add("$MEMBERS", t.Names(), source)
	}
}

// liveViews gives a view of its live keys to each satellite whose parent has one that records deletes.
// The name yields to any other object of the model.
func (c *compiler) liveViews() {
	for _, t := range c.Tables {
		name := expand(c.names.Live, t.Name)
		if !t.HasTimeline() || c.objects[name] || isTooLong(name) {
			continue
		}
		t.Liveness = c.liveness(t)
		if len(t.Liveness) > 0 {
			t.LiveView = name
			c.objects[name] = true
		}
	}
}

// liveness returns the satellites that say which of t's keys are live: the status satellites of its parent
// or, with none, the effectivity satellites. Those that share a source with t come before all others.
func (c *compiler) liveness(t *layout.Table) []*layout.Table {
	if t.RecordsDeletes() {
		return []*layout.Table{t}
	}
	for _, mustShare := range []bool{true, false} {
		for _, kind := range []model.Kind{model.Status, model.Effectivity} {
			found := slices.DeleteFunc(slices.Clone(c.Tables), func(other *layout.Table) bool {
				return other.Kind != kind || other.Parents[0].Table != t.Parents[0].Table || mustShare && !shareSource(t, other)
			})
			if len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

func shareSource(a, b *layout.Table) bool {
	return slices.ContainsFunc(a.Feeds, func(f *layout.Feed) bool { return feedFrom(b, f.Stage) != nil })
}

func feedFrom(t *layout.Table, s *layout.Stage) *layout.Feed {
	if i := slices.IndexFunc(t.Feeds, func(f *layout.Feed) bool { return f.Stage == s }); i >= 0 {
		return t.Feeds[i]
	}
	return nil
}
