package firntest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/storage"
)

// An arrival is one delivery of an input item.
type arrival struct {
	item  int
	place int  // item i is due at 2i, and what is held up comes at an odd place
	cut   bool // it starts a batch
}

// Split cuts a scenario's input into batches. With nothing varied there is one. It keeps the order of
// the items, unless [Late] or [Twice] varies. While a failure is being shrunk, some items are left out.
func Split[T any](t *Trial, items []T) (batches [][]T) { return split(t, items, t.recipe.vary) }

func split[T any](t *Trial, items []T, vary Variation) (batches [][]T) {
	for i, next := range t.arrivals(len(items), vary) {
		if i == 0 || next.cut {
			batches = append(batches, nil)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], items[next.item])
	}
	return batches
}

// arrivals decides how n items are delivered.
func (t *Trial) arrivals(n int, vary Variation) (all []arrival) {
	cut := false
	for i := range n {
		t.items++
		if i > 0 && vary&Batches != 0 && t.choose(choice{cutChoice, t.items}, 1, 2, 3, uint64(n/3+1)) {
			cut = true
		}
		row := choice{rowChoice, t.items}
		if t.recipe.off[row] {
			continue
		}
		t.taken[rowChoice] = append(t.taken[rowChoice], row)
		// behind returns a place after one of the items from first on.
		behind := func(first int, kind choiceKind) int {
			return 2*(first+int(t.draw(choice{kind, t.items})%uint64(n-first))) + 1
		}
		place := 2 * i
		if i < n-1 && vary&Late != 0 && t.choose(choice{lateChoice, t.items}, 2, 4, uint64(n)) {
			place = behind(i+1, delayChoice)
			all = append(all, arrival{i, place, true})
		} else {
			all = append(all, arrival{i, place, cut})
			cut = false
		}
		if vary&Twice != 0 && t.choose(choice{twiceChoice, t.items}, 2, 4, uint64(n)) {
			startsBatch := t.draw(choice{echoCutChoice, t.items})%2 == 0
			all = append(all, arrival{i, behind(place/2, echoChoice), startsBatch})
		}
	}
	slices.SortStableFunc(all, func(a, b arrival) int { return cmp.Compare(a.place, b.place) })
	return all
}

var pauses = []time.Duration{0, 20 * time.Second, time.Minute, 5 * time.Minute}

// pause lets the pipeline run, for a while or until it is idle, before each batch but the first.
func (t *Trial) pause(batch int) {
	if batch == 0 {
		return
	}
	n := t.draw(choice{pauseChoice, t.items + batch}) % uint64(2*len(pauses))
	if n < uint64(len(pauses)) && !t.recipe.patient {
		t.Advance(pauses[n])
	} else {
		t.RunUntilIdle()
	}
}

// Feed inserts rows into a table, in the batches of [Split]. Between two batches it
// lets the pipeline run for a while or until it is idle; after the last it does nothing.
func (t *Trial) Feed(table string, rows ...storage.Row) {
	target, err := t.Table(table)
	t.must(err)
	for i, batch := range Split(t, rows) {
		t.pause(i)
		what := fmt.Sprintf("feed %s: %s", table, probe.Brief(fmt.Sprint(batch)))
		t.probe.Note("%s", what)
		t.land(what, func() error {
			return t.Update(t.t.Context(), func(tx *storage.Tx) error { return tx.Insert(target, batch...) })
		})
	}
}

// Play is [Trial.Feed] for a source that changes in place: it runs statements, such as UPDATE and DELETE.
// Each runs once and in its order, even if [Late] or [Twice] varies.
func (t *Trial) Play(statements ...string) {
	for i, batch := range split(t, statements, t.recipe.vary&Batches) {
		t.pause(i)
		for _, statement := range batch {
			t.Exec(statement)
		}
	}
}
