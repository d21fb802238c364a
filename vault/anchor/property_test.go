package anchor_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/anchor"
)

// people has two models of one entity, every kind of history, and a relation of the entity to itself.
func people(withLate bool) anchor.Mapping {
	attributes := []anchor.Attribute{{Field: "last"}, {Field: "first", History: anchor.SCD0}, {Field: "n", Type: storage.Int, History: anchor.Full}}
	m := anchor.Mapping{Warehouse: "compute_wh", Models: []anchor.Model{
		{Name: "person", Key: "id", Attributes: attributes, Relations: []anchor.Relation{{Field: "boss", Name: "boss", Entity: "person"}}},
		{Name: "edit", Entity: "person", Key: "id", Attributes: attributes, Relations: []anchor.Relation{{Field: "team", Entity: "team", History: anchor.Full}}},
	}}
	if withLate {
		m.Models[0].Attributes = append(attributes, anchor.Attribute{Field: "late"})
	}
	return m
}

type event struct {
	at     time.Time
	fields map[string]any // nil if it is no JSON
}

// The story crosses the end of a month, so that the archive moves.
var storyStart = time.Date(2024, 1, 31, 23, 50, 0, 0, time.UTC)

func randomEvent(rng *rand.Rand, now time.Time) (e event, text []byte) {
	if rng.IntN(30) == 0 {
		return e, []byte(`{"model": `)
	}
	e = event{now, map[string]any{"model": []string{"person", "person", "edit", "other"}[rng.IntN(4)]}}
	if rng.IntN(4) > 0 { // out of order, and often tied
		e.at = storyStart.Add(time.Duration(rng.IntN(20)) * time.Minute)
		e.fields["event_dt"] = e.at.In(time.FixedZone("", 3600*rng.IntN(3))).Format(time.RFC3339)
	}
	for _, name := range []string{"id", "last", "first", "n", "boss", "team", "late", "odd key"} {
		switch n := rng.IntN(25); {
		case n == 0:
			e.fields[name] = nil
		case n == 1:
			e.fields[name] = "x"
		case n == 2 && name == "odd key":
			e.fields[name] = map[string]any{"a": []int{n}, "b": rng.Float64() < 0.5, "c d": 1.5}
		case n < 6:
			e.fields[name] = fmt.Sprint(n)
		case n < 18 || name == "id":
			e.fields[name] = n
		}
	}
	return e, must(json.Marshal(e.fields))
}

// tell plays a seed's story: events in queues of a random size, a field mapped midway and, if asked, failures.
func tell(t *testing.T, seed uint64, sql, failing bool) (r *rig, events []event, failures int) {
	rng, dice := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	limits := anchor.Limits{Count: 1 + rng.IntN(1<<rng.IntN(7)), Age: time.Duration(1+rng.IntN(200)) * time.Second}
	start := storyStart.Add(time.Second / 2) // so that no launch races the monthly move
	r = newRig(t, sql, people(false), limits, firn.WithStart(start), firn.WithSeed(seed), firn.WithStore(storage.WithBlockRows(4<<rng.IntN(8))))
	must(r.Exec(t.Context(), "alter account set suspend_task_after_num_failures = 0"))
	fail := func(odds int) error {
		if !failing || dice.IntN(odds) > 0 {
			return nil
		}
		failures++
		return errors.New("injected")
	}
	hooks := store.Hooks{
		Statement: func(*store.Tx) error { return fail(40) },
		Commit:    func(*store.Tx, []storage.Table, []store.Bookmark) error { return fail(7) },
	}
	for round := range 24 {
		if round == 16 {
			require.NoError(t, r.deploy(people(true)))
		}
		private.Of(r.Store()).SetHooks(hooks)
		for range rng.IntN(25) {
			e, text := randomEvent(rng, r.Now())
			if r.queues.Push(t.Context(), fmt.Sprint("q", rng.IntN(3)), text) == nil {
				events = append(events, e)
			}
		}
		r.advance(time.Duration(rng.IntN(120)) * time.Second)
		private.Of(r.Store()).SetHooks(store.Hooks{})
	}
	r.advance(10 * time.Minute)
	return r, events, failures
}

// fold is the naive model: it returns each person's row, the two full histories, and the number of rejects.
func fold(events []event) (persons, numbers, teams []string, rejects int) {
	state := map[string]map[string]string{}
	person := func(key string) map[string]string {
		if state[key] == nil {
			state[key] = map[string]string{}
		}
		return state[key]
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	for _, e := range events {
		model := e.fields["model"]
		if model == "other" {
			continue
		}
		if e.fields["id"] == nil || e.fields["n"] == "x" {
			rejects++
			continue
		}
		key := fmt.Sprint(e.fields["id"])
		p := person(key)
		for name, v := range e.fields {
			text := fmt.Sprint(v)
			switch seen := key + "|" + text + "|" + e.at.Format(time.DateTime); {
			case v == nil, name == "first" && p[name] != "", name == "team" && model != "edit", (name == "boss" || name == "late") && model != "person":
				continue
			case name == "n":
				numbers = append(numbers, seen)
			case name == "team":
				teams = append(teams, seen)
			case name == "boss":
				person(text)
			}
			p[name] = text
		}
	}
	for key, p := range state {
		persons = append(persons, strings.Join([]string{key, p["last"], p["first"], p["n"], p["late"], p["boss"], p["team"]}, "|"))
	}
	return persons, numbers, teams, rejects
}

func TestEntitiesEqualAFoldOfTheEvents(t *testing.T) {
	for _, sql := range []bool{false, true} {
		injected := 0
		for seed := range uint64(15) {
			t.Run(fmt.Sprint("sql=", sql, ",seed=", seed), func(t *testing.T) {
				r, events, failures := tell(t, seed, sql, true)
				injected += failures
				persons, numbers, teams, rejects := fold(events)
				r.expect("select natural_key, last, first, n, late, boss, team from dma.person", persons...)
				r.expect("select natural_key, value, event_dt from dds.a_person_n join dds.e_person using (id)", numbers...)
				r.expect(`select p.natural_key, t.natural_key, event_dt from dds.r_person_team r
					join dds.e_person p on p.id = r.id join dds.e_team t on t.id = r.target_id`, teams...)
				r.expect("select count(*) from meta.rejects", fmt.Sprint(rejects))

				parsed := len(slices.DeleteFunc(events, func(e event) bool { return e.fields == nil }))
				r.expect("select count(*), count(distinct event_id) from (select * from saa.events union all select * from saa_history.events)", fmt.Sprint(parsed, "|", parsed))
				r.expect("select sum(non_null) from meta.fields where field = 'model'", fmt.Sprint(parsed))
				r.expect("select sum(counts['SAA.EVENTS']::int), count_if(ended_at is null) from meta.launches", fmt.Sprint(parsed, "|0"))
				r.expect("select model, field from meta.discoveries group by all having count(*) > 1")
				r.expect("select * from sae.events")
			})
		}
		t.Logf("sql=%v: %d failures injected", sql, injected)
		require.Greater(t, injected, 100)
	}
}

func TestSQLGivesTheSameTables(t *testing.T) {
	for seed := range uint64(10) {
		native, _, _ := tell(t, seed, false, false)
		generated, _, _ := tell(t, seed, true, false)
		const tables = "select table_schema || '.' || table_name from information_schema.tables"
		names := native.rows(tables)
		require.Len(t, names, 25)
		generated.expect(tables, names...)
		for _, name := range names {
			generated.expect("select * from "+name, native.rows("select * from "+name)...)
		}
	}
}
