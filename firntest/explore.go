package firntest

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/sql/parse"
)

var onlySeed = flag.String("firn.seed", "", "the one seed that firntest's Explore is to try")

// A Variation is a set of things that [Account.Explore] varies.
type Variation uint8

// The variations.
const (
	// Batches is how [Trial.Feed] and [Split] cut their input, and how long Feed waits between batches.
	Batches Variation = 1 << iota
	// Interleaving is how simultaneous runs take turns, before each write and each commit.
	// Its seed is also that of RANDOM and UUID_STRING.
	Interleaving
	// RowOrder is the order of rows and of ties, wherever SQL leaves it open.
	RowOrder
	// Faults fails up to three runs, statements or commits of tasks.
	Faults
	// Late holds some of the input of [Trial.Feed] and [Split] back, until a batch after its successors.
	Late
	// Twice delivers some of that input again, in the same batch or a later one.
	Twice

	// Everything is all the variations.
	Everything = usual | Late | Twice

	// usual are those that every pipeline must bear, whatever its sources promise.
	usual = Batches | Interleaving | RowOrder | Faults
)

// String names the variations in v.
func (v Variation) String() string {
	var names []string
	for i, name := range []string{"batches", "interleaving", "row order", "faults", "late rows", "repeated rows"} {
		if v&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, ", "), "nothing")
}

// An Exploration says how to explore. The zero Exploration varies all but [Late] and [Twice], under 50 seeds.
type Exploration struct {
	Seeds int
	Vary  Variation
	// Same lists tables and queries whose rows must be, at the end of each
	// trial and in any order, those of a trial in which nothing varies.
	Same []string
}

// Explore runs scenario on a fork of a with nothing varied, and then once for each
// seed. A trial fails if an assertion on it fails, a task fails of its own accord, or it ends in
// other rows than the first did. The first such trial is shrunk to fewer variations, cuts, faults, and
// late, repeated and other input rows, and reported with its seed and its story. Explore reports whether all passed.
//
// scenario must do the same thing each time, and report through the Trial, not through the test.
func (a *Account) Explore(e Exploration, scenario func(*Trial)) bool {
	a.t.Helper()
	first, last := uint64(1), uint64(cmp.Or(e.Seeds, 50))
	if e.Seeds < 0 || e.Vary&^Everything != 0 || scenario == nil {
		a.t.Fatalf("an exploration needs a scenario, known variations and no negative Seeds: %#v", e)
	}
	if text := cmp.Or(*onlySeed, os.Getenv("FIRN_SEED")); text != "" {
		seed, err := strconv.ParseUint(text, 10, 63)
		if err != nil || seed == 0 {
			a.t.Fatalf("the seed %q is not a whole number from 1", text)
		}
		first, last = seed, seed
	}
	x := explorer{a, e.Same, scenario}
	plain := x.run(recipe{}, nil)
	if plain.problems != nil {
		a.t.Errorf("the scenario fails with nothing varied:\n%s", strings.Join(plain.problems, "\n"))
		x.keepReport(plain, nil)
		return false
	}
	for seed := first; seed <= last; seed++ {
		a.must(a.t.Context().Err())
		r := recipe{seed: seed, vary: cmp.Or(e.Vary, usual)}
		if t := x.run(r, plain); t.problems != nil {
			t, plain = x.shrink(t, plain)
			a.t.Errorf("%s", t.story())
			x.keepReport(t, plain)
			return false
		}
	}
	return true
}

type explorer struct {
	base     *Account
	same     []string
	scenario func(*Trial)
}

// keepReport plays a failed trial again, to keep the report of its account.
func (x explorer) keepReport(t, plain *Trial) {
	test, isNamed := x.base.failures.TB.(namedTest)
	if isNamed && test.Failed() {
		r := t.recipe
		r.reportTo = test
		x.run(r, plain)
	}
}

// A recipe decides all that varies in a trial.
type recipe struct {
	seed    uint64
	turn    uint64 // picks other interleavings and row orders than the seed alone would
	vary    Variation
	patient bool            // each batch waits until the pipeline is idle
	off     map[choice]bool // the choices that shrinking has taken back

	reportTo namedTest // if set, the test that gets the trial's report
}

// A choice is one cut, fault or input row, by its number among those of its kind.
type choice struct {
	kind   choiceKind
	number int
}

type choiceKind uint8

const (
	cutChoice choiceKind = iota
	faultChoice
	rowChoice
	pauseChoice
	lateChoice
	delayChoice // how late
	twiceChoice
	echoChoice    // where the second delivery comes
	echoCutChoice // whether it starts a batch
)

func (r recipe) without(choices []choice) recipe {
	off := map[choice]bool{}
	maps.Copy(off, r.off)
	for _, c := range choices {
		off[c] = true
	}
	r.off = off
	return r
}

// run plays one trial and, unless plain is nil, compares its end with that one's.
func (x explorer) run(r recipe, plain *Trial) *Trial {
	t := newTrial(x.base, r)
	t.play(func() {
		x.scenario(t)
		if t.isWatched() {
			t.RunUntilIdle() // in the trial itself, where faults strike and runs interleave
		}
		for i, source := range x.same {
			read := t.Query
			if _, err := parse.Name(source); err == nil {
				read = func(name string, _ ...any) Rows { return t.Rows(name) }
			}
			rows := read(source)
			if t.end = append(t.end, rows.Lines()); plain != nil {
				if diff := grid.Diff(t.end[i], plain.end[i], false); diff != "" {
					t.Errorf("%s (%s) differs from the trial with nothing varied: %s", rows.what, strings.Join(rows.grid.Columns, "|"), diff)
				}
			}
		}
	})
	return t
}

const (
	shrinkBudget = 400 // how many smaller trials are tried
	rerolls      = 6
)

// shrink returns the smallest failing trial that it finds, starting from t, and the plain trial of the same input.
func (x explorer) shrink(t, plain *Trial) (smallest, itsPlain *Trial) {
	tries := 0
	try := func(r recipe, fewerRows bool) bool {
		if tries++; tries > shrinkBudget {
			return false
		}
		against := plain
		if fewerRows {
			// A scenario that asserts on the rows that were dropped fails here too, and keeps them.
			if against = x.run(recipe{off: r.off}, nil); against.problems != nil {
				return false
			}
		}
		smaller := x.run(r, against)
		if smaller.problems != nil {
			t, plain = smaller, against
		}
		return smaller.problems != nil
	}
	// A failure that needs no luck in timing survives the loss of more rows.
	patient := t.recipe
	patient.patient = true
	try(patient, false)
	for again := true; again; {
		again = false
		for _, v := range []Variation{Faults, Interleaving, RowOrder, Twice, Late, Batches} {
			if r := t.recipe; r.vary&v != 0 {
				r.vary &^= v
				// A race may need other luck once something else has stopped varying.
				for range rerolls {
					shrunk := try(r, false)
					if again = again || shrunk; shrunk || r.vary&(Interleaving|RowOrder) == 0 {
						break
					}
					r.turn++
				}
			}
		}
		for _, kind := range []choiceKind{faultChoice, twiceChoice, lateChoice, rowChoice, cutChoice} {
			for size := len(t.taken[kind]); size > 0; size /= 2 {
				for chunk := range slices.Chunk(t.taken[kind], size) {
					again = try(t.recipe.without(chunk), kind == rowChoice) || again
				}
			}
		}
	}
	return t, plain
}

func (t *Trial) story() string {
	text := fmt.Sprintf("seed %d fails; run it again with -firn.seed=%d\nshrunk, it varies: %v", t.recipe.seed, t.recipe.seed, t.recipe.vary)
	if t.items > 0 {
		text += fmt.Sprintf(", on %d of %s", len(t.taken[rowChoice]), grid.Count(t.items, "input row"))
	}
	if late := len(t.taken[lateChoice]); late > 0 {
		text += fmt.Sprintf(", %d late", late)
	}
	if twice := len(t.taken[twiceChoice]); twice > 0 {
		text += fmt.Sprintf(", %d delivered twice", twice)
	}
	// The story is told whole, in place of the short timeline of each assertion.
	for _, problem := range t.problems {
		problem, _, _ = strings.Cut(problem, "\ntimeline, up to ")
		text += "\n" + problem
	}
	return text + "\nstory:\n  " + strings.Join(t.probe.Timeline(60), "\n  ")
}
