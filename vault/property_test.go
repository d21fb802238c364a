package vault_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

// everything has each kind of timeline, fed by two sources. ORDERING and LATE are filled in.
const everything = `
name: everything
sources:
  - {name: a, columns: &columns {id: VARCHAR, depot: VARCHAR, state: VARCHAR, until: DATE, at: TIMESTAMP_NTZ, n: NUMBER}, ORDERING}
  - {name: b, columns: *columns, ORDERING}
hubs: [{name: van, key: id, from: [a, b]}, {name: depot, key: depot, from: [a, b]}]
links: {name: parked, hubs: [van, depot], from: [a, b]}
satellites:
  - {name: van, parent: van, from: [a, b], payload: state, LATE}
  - {name: stops, parent: van, from: [a, b], kind: multi_active, child_key: depot, LATE}
  - {name: driven, parent: parked, from: [a, b], kind: effectivity, driving: van, effective: at, LATE}
  - {name: ended, parent: parked, from: [a, b], kind: effectivity, start: at, end: until, LATE}
  - {name: both, parent: parked, from: [a, b], kind: effectivity, driving: van, effective: at, end: until, LATE}
  - {name: seen, parent: van, from: [a, b], kind: tracking}
pits: {name: van, parent: van, satellites: [van, stops]}
bridges: {name: parked, hub: van, path: [{link: parked, effectivity: driven}, {link: parked, effectivity: ended}]}`

type event struct {
	source string
	row    storage.Row
}

// randomHistory returns events in order. Several share a day, unless each is to have its own time.
func randomHistory(rng *rand.Rand, ownTimes bool) (events []event) {
	pick := func(from ...any) any { return from[rng.IntN(len(from))] }
	for n := range 40 {
		at := day(1 + n/4)
		if ownTimes {
			at = at.Add(time.Duration(n) * time.Minute)
		}
		events = append(events, event{pick("a", "b").(string),
			storage.Row{pick("v", "v", "w", "w", "x", nil), pick("p", "p", "q", "r", nil), pick("A", "A", "B", nil), pick(nil, nil, at), at, n}})
	}
	return events
}

// feed lands events in random batches, with random waits that only some tasks fall in.
func (r *rig) feed(rng *rand.Rand, events []event) {
	for len(events) > 0 {
		n := min(len(events), 1+rng.IntN(8))
		for _, e := range events[:n] {
			r.land(e.source, e.row)
		}
		events = events[n:]
		require.NoError(r.t, r.Advance(r.t.Context(), time.Duration(rng.IntN(3))*20*time.Second))
	}
	r.settle()
}

func startRig(t *testing.T, mode string, seed uint64, m vault.Model) *rig {
	r := newRig(t, mode, firn.WithSeed(seed), firn.WithTick(0))
	require.NoError(t, r.deploy(m))
	for _, table := range []string{"pit_van_as_of", "brg_parked_as_of"} {
		r.land(table, storage.Row{day(2)}, storage.Row{day(6)}, storage.Row{day(12)})
	}
	return r
}

func TestRandomHistories(t *testing.T) {
	histories := []string{
		"SELECT van_hk FROM hub_van",
		"SELECT parked_hk FROM lnk_parked",
		"SELECT van_hk, state, TIME, valid_to, is_current FROM sat_van_history",
		"SELECT van_hk, depot, TIME, valid_to, is_current FROM sat_stops_history",
		"SELECT parked_hk, start_ts, end_ts, TIME, valid_to, is_current FROM sat_driven_history",
		"SELECT parked_hk, start_ts, end_ts, TIME, valid_to, is_current FROM sat_ended_history",
		"SELECT van_hk, satellite_name, hashdiff, TIME FROM xts_seen",
		"SELECT * FROM brg_parked",
		"SELECT p.van_hk, as_of, state FROM pit_van p JOIN sat_van s ON s.van_hk = p.van_hk AND s.TIME = sat_van_TIME AND TIEBREAK",
	}
	for seed := range uint64(9) {
		times := []string{"load_time: at, sequence: n", "applied_time: at, sequence: n", "applied_time: at"}[seed%3]
		late := []string{"correct_late: true", "correct_late: false", "only_newer: true"}[seed/3%3]
		t.Run(fmt.Sprint(seed, " ", times, " ", late), func(t *testing.T) {
			t.Parallel()
			m := parse(t, strings.NewReplacer("ORDERING", times, "LATE", late).Replace(everything))
			rng, sequenced := rand.New(rand.NewPCG(seed, 1)), m.Sources[0].Sequence != ""
			events := randomHistory(rng, !sequenced)
			whole := startRig(t, native, 0, m)
			for _, e := range events {
				whole.land(e.source, e.row)
			}
			whole.settle()
			columns := strings.NewReplacer("TIME", map[bool]string{true: "load_ts", false: "applied_ts"}[m.Sources[0].LoadTime != ""],
				"TIEBREAK", map[bool]string{true: "load_seq = sat_van_load_seq", false: "TRUE"}[sequenced])
			require.Equal(t, naiveStates(events), whole.rows(columns.Replace("SELECT id, state, s.TIME FROM sat_van s JOIN hub_van USING (van_hk)")))

			// Some rows come twice, and all out of order.
			events = append(events, events[:5]...)
			rng.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
			var rigs []*rig
			m.Checks = seed%4 == 0
			for _, mode := range []string{native, asSQL} {
				r := startRig(t, mode, seed, m)
				r.feed(rand.New(rand.NewPCG(seed, 2)), events)
				if m.Checks {
					require.Empty(t, r.violations(), mode)
				}
				require.Empty(t, r.audit(), mode)
				rigs = append(rigs, r)
			}
			for _, table := range rigs[0].Tables() {
				require.Equal(t, rigs[0].rows("SELECT * FROM "+table), rigs[1].rows("SELECT * FROM "+table), table)
			}
			for _, query := range histories {
				if query = columns.Replace(query); m.Satellites[0].CorrectLate {
					require.Equal(t, whole.rows(query), rigs[0].rows(query), query)
				}
			}
		})
	}
}

// naiveStates returns the rows that a satellite on state should hold after events in order.
func naiveStates(events []event) []string {
	lines, last := []string{}, map[any]string{}
	for _, e := range events {
		if id, state := e.row[0], cell(e.row[2]); id != nil && last[id] != state {
			last[id], lines = state, append(lines, fmt.Sprint(id, " ", state, " ", cell(e.row[4])))
		}
	}
	slices.Sort(lines)
	return lines
}

// With nothing but a day to order them, most rows tie, and the two modes must still break the ties alike.
func TestTiesBreakAlike(t *testing.T) {
	for seed, times := range []string{"load_time: at", "applied_time: at", "", "sequence: n"} {
		t.Run(times, func(t *testing.T) {
			t.Parallel()
			late := []string{"correct_late: false", "correct_late: true"}[seed%2]
			m := parse(t, strings.NewReplacer("ORDERING", times, "LATE", late).Replace(everything))
			rng := rand.New(rand.NewPCG(uint64(seed), 4))
			events := randomHistory(rng, false)
			rng.Shuffle(len(events)/2, func(i, j int) { events[i], events[j] = events[j], events[i] })
			a, b := startRig(t, native, 0, m), startRig(t, asSQL, 0, m)
			a.feed(rand.New(rand.NewPCG(uint64(seed), 5)), events)
			b.feed(rand.New(rand.NewPCG(uint64(seed), 5)), events)
			for _, table := range a.Tables() {
				require.Equal(t, a.rows("SELECT * FROM "+table), b.rows("SELECT * FROM "+table), table)
			}
		})
	}
}

func TestReplayAddsNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		m := parse(t, strings.NewReplacer("ORDERING", "applied_time: at, sequence: n", "LATE", "").Replace(everything))
		inBothModes(t, m, func(t *testing.T, r *rig) {
			rng := rand.New(rand.NewPCG(seed, 3))
			for _, e := range randomHistory(rng, false) {
				r.land(e.source, e.row)
			}
			r.settle()
			for _, table := range r.Tables()[:len(r.Tables())-2] {
				before := r.rows("SELECT * FROM " + table)
				r.replay(table)
				require.Equal(t, before, r.rows("SELECT * FROM "+table), table)
			}
		})
	}
}
