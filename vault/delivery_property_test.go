package vault_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

// vansDelivered has each kind of satellite on a table with a row for each stop of a van. DELIVERY and LATE are filled in.
const vansDelivered = `
name: m
sources:
  - {name: feed, columns: {id: VARCHAR, depot: VARCHAR, state: VARCHAR, stop: VARCHAR, at: TIMESTAMP_NTZ, op: VARCHAR}, DELIVERY}
hubs: [{name: van, key: id, from: feed}, {name: depot, key: depot, from: feed}]
links: {name: parked, hubs: [van, depot], from: feed}
satellites:
  - {name: van, parent: van, from: feed, payload: state, LATE}
  - {name: stops, parent: van, from: feed, kind: multi_active, child_key: stop, LATE}
  - {name: status, parent: van, from: feed, kind: status, LATE}
  - {name: parked, parent: parked, from: feed, kind: effectivity, driving: van, LATE}
pits: {name: van, parent: van, satellites: [van, status]}`

// A van is the rows of one key. An empty depot or state is NULL.
type van struct{ depot, state, stops string }

// A fleet is the source table on one day.
type fleet map[string]van

func (v van) rows(id string, at time.Time, op any) (rows []storage.Row) {
	orNull := func(text string) any { return map[bool]any{true: text}[text != ""] }
	for _, stop := range v.stops {
		rows = append(rows, storage.Row{id, orNull(v.depot), orNull(v.state), string(stop), at, op})
	}
	return rows
}

// today returns the time of a history's day n, which is after the clock's start.
func today(n int) time.Time { return time.Date(2024, 2, n+1, 0, 0, 0, 0, time.UTC) }

var vanIDs = []string{"u", "v", "w", "x", "y"}

// randomFleets returns a history that starts with an empty table.
func randomFleets(rng *rand.Rand, days int) []fleet {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	history := []fleet{{}}
	for range days {
		next := maps.Clone(history[len(history)-1])
		for range 1 + rng.IntN(4) {
			id, other := pick(vanIDs...), pick(vanIDs...)
			v, exists := next[id]
			switch n := rng.IntN(6); {
			case !exists:
				v = van{pick("p", "q"), pick("A", "B"), pick("1", "12")}
			case n == 0:
				v.depot = pick("p", "q", "r", "")
			case n == 1:
				v.state = pick("A", "B", "")
			case n == 2:
				v.stops = pick("1", "2", "12")
			case n == 3: // its key changes
				delete(next, id)
				id = other
			default:
				delete(next, id)
				continue
			}
			next[id] = v
		}
		history = append(history, next)
	}
	return history
}

// naiveVault returns the rows that each of some queries should give after a history.
func naiveVault(history []fleet) map[string][]string {
	const (
		hub    = "SELECT id FROM hub_van"
		link   = "SELECT id, depot FROM lnk_parked JOIN hub_van USING (van_hk) JOIN hub_depot USING (depot_hk)"
		states = "SELECT id, IFNULL(state, ''), DAY(s.TIME) FROM sat_van_history s JOIN hub_van USING (van_hk)"
		stops  = "SELECT id, LISTAGG(stop) WITHIN GROUP (ORDER BY stop), DAY(s.SET) FROM sat_stops_history s JOIN hub_van USING (van_hk) GROUP BY id, s.SET"
		status = "SELECT id, status, DAY(s.TIME) FROM sat_status_history s JOIN hub_van USING (van_hk)"
		parked = "SELECT id, depot, DAY(start_ts), IFF(YEAR(end_ts) = 9999, 0, DAY(end_ts)) FROM sat_parked_history JOIN hub_van USING (van_hk) JOIN hub_depot USING (depot_hk)"
		live   = "SELECT id, IFNULL(state, '') FROM sat_van_live JOIN hub_van USING (van_hk)"
		open   = "SELECT id, depot FROM sat_parked_live JOIN hub_van USING (van_hk) JOIN hub_depot USING (depot_hk)"
		pit    = `SELECT id, DAY(as_of), IFNULL(state, '') FROM pit_van p JOIN hub_van USING (van_hk)
			JOIN sat_van s ON s.van_hk = p.van_hk AND s.TIME = sat_van_TIME
			JOIN sat_status d ON d.van_hk = p.van_hk AND d.TIME = sat_status_TIME WHERE status = 'I'`
	)
	want := map[string][]string{hub: nil, link: nil, states: nil, stops: nil, status: nil, parked: nil, live: nil, open: nil, pit: nil}
	add := func(query string, cells ...any) {
		if line := strings.TrimSuffix(fmt.Sprintln(cells...), "\n"); !slices.Contains(want[query], line) {
			want[query] = append(want[query], line)
		}
	}
	for _, id := range vanIDs {
		var stored *van
		parkedOn := 0
		for n := 1; n < len(history); n++ {
			before, was := history[n-1][id]
			now, is := history[n][id]
			date := today(n).Day()
			if was != is {
				add(status, id, map[bool]string{true: "I", false: "D"}[is], date)
			}
			if before.depot != now.depot && before.depot != "" {
				add(parked, id, before.depot, parkedOn, date)
			}
			if before.depot != now.depot && now.depot != "" {
				parkedOn = date
				add(link, id, now.depot)
				add(parked, id, now.depot, date, 0)
			}
			if !is {
				continue
			}
			add(hub, id)
			add(pit, id, date, now.state)
			if stored == nil || stored.state != now.state {
				add(states, id, now.state, date)
			}
			if stored == nil || stored.stops != now.stops {
				add(stops, id, now.stops, date)
			}
			stored = &now
		}
	}
	for id, v := range history[len(history)-1] {
		add(live, id, v.state)
		if v.depot != "" {
			add(open, id, v.depot)
		}
	}
	return want
}

// A courier delivers a history to a vault.
type courier struct {
	*firntest.Account
	t   *testing.T
	rng *rand.Rand
}

func (c courier) land(rows ...storage.Row) {
	for _, row := range rows {
		c.Exec("INSERT INTO feed VALUES (?, ?, ?, ?, ?::TIMESTAMP_NTZ, ?)", row[0], row[1], row[2], row[3], row[4].(time.Time).Format(time.DateTime), row[5])
	}
}

// pause sometimes lets the loaders run.
func (c courier) pause() {
	if c.rng.IntN(3) == 0 {
		c.Advance(time.Minute)
	}
}

// landEach lands each of some batches, in a random order if they may come late and twice.
func (c courier) landEach(batches [][]storage.Row, late bool) {
	if late {
		batches = append(batches, batches[:len(batches)/3]...)
		c.rng.Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })
	}
	for _, batch := range batches {
		c.Exec("BEGIN")
		c.land(batch...)
		c.Exec("COMMIT")
		c.pause()
	}
}

func (c courier) asLog(history []fleet, late bool) {
	var events [][]storage.Row
	for n := 1; n < len(history); n++ {
		for _, id := range vanIDs {
			before, was := history[n-1][id]
			switch now, is := history[n][id]; {
			case is && now != before:
				events = append(events, now.rows(id, today(n), "u"))
			case was && !is:
				events = append(events, []storage.Row{{id, nil, nil, nil, today(n), "d"}})
			}
		}
	}
	c.landEach(events, late)
}

func (c courier) inFull(history []fleet, late bool) {
	var extracts [][]storage.Row
	for n := 1; n < len(history); n++ {
		extract := []storage.Row{{nil, nil, nil, nil, today(n), nil}} // so that an empty table has one too
		for _, id := range vanIDs {
			extract = append(extract, history[n][id].rows(id, today(n), nil)...)
		}
		extracts = append(extracts, extract)
	}
	c.landEach(extracts, late)
}

func (c courier) inPlace(history []fleet, _ bool) {
	for n := 1; n < len(history); n++ {
		c.Advance(today(n).Sub(c.Now()))
		table := maps.Clone(history[n-1])
		for _, i := range c.rng.Perm(len(vanIDs)) {
			c.Exec("BEGIN")
			c.change(table, history[n], vanIDs[i], today(n))
			c.Exec("COMMIT")
			c.pause()
		}
		c.RunUntilIdle()
	}
}

// change makes the rows of one key in the table what they are in next.
func (c courier) change(table, next fleet, id string, at time.Time) {
	stamp := at.Format(time.DateTime)
	before, now := table[id], next[id]
	if before == now {
		return
	}
	table[id] = now
	for _, other := range vanIDs {
		if now == (van{}) && table[other] == (van{}) && next[other] == before {
			table[other] = before
			c.Exec("UPDATE feed SET id = ?, at = ? WHERE id = ?", other, stamp, id)
			return
		}
	}
	c.Exec("DELETE FROM feed WHERE id = ? AND NOT CONTAINS(?, stop)", id, now.stops)
	for _, row := range now.rows(id, at, nil) {
		c.Exec(`MERGE INTO feed USING (SELECT ? AS id, ?::VARCHAR AS depot, ?::VARCHAR AS state, ? AS stop, ?::TIMESTAMP_NTZ AS at) s
			ON feed.id = s.id AND feed.stop = s.stop
			WHEN MATCHED THEN UPDATE SET depot = s.depot, state = s.state, at = s.at
			WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.depot, s.state, s.stop, s.at, NULL)`, row[0], row[1], row[2], row[3], stamp)
	}
}

// A route is one way to deliver a history.
type route struct {
	source  string
	time    string // the column that orders its states
	deliver func(courier, []fleet, bool)
}

var routes = []route{
	{"delivery: in_place, applied_time: at", "applied_ts", courier.inPlace},
	{`deleted: "op = 'd'", load_time: at`, "load_ts", courier.asLog},
	{"delivery: full, load_time: at", "load_ts", courier.inFull},
	{"delivery: in_place", "load_ts", courier.inPlace},
	{`deleted: "op = 'd'", applied_time: at`, "applied_ts", courier.asLog},
	{"delivery: full, load_time: at, applied_time: at", "applied_ts", courier.inFull},
}

// A trip is a vault that is ready for one route.
type trip struct {
	route
	account      *firntest.Account
	vault        *vault.Vault
	late, checks bool
}

func newTrip(t *testing.T, r route, mode, late string, checks bool) trip {
	m := parse(t, strings.NewReplacer("DELIVERY", r.source, "LATE", late).Replace(vansDelivered))
	m.Checks = checks
	a := firntest.New(t)
	deployed := &rig{t: t, mode: mode, Account: a.Account}
	require.NoError(t, deployed.deploy(m))
	return trip{r, a, deployed.Vault, m.Satellites[0].CorrectLate, checks}
}

// take delivers a history to a fork of the vault, and compares that with the naive model. It returns whether a fault struck.
func (tr trip) take(t *testing.T, seed uint64, history []fleet, fault *firntest.Fault) bool {
	a := tr.account.Fork(t)
	for n := 1; n < len(history); n++ {
		a.Exec("INSERT INTO pit_van_as_of VALUES (?)", today(n).Add(23*time.Hour).Format(time.DateTime))
	}
	var injected *firntest.Injection
	if fault != nil {
		injected = a.Inject(*fault)
	}
	tr.deliver(courier{a, t, rand.New(rand.NewPCG(seed, 7))}, history, tr.late)
	a.RunUntilIdle()

	r := &rig{t: t, Account: a.Account, Vault: tr.vault}
	set := tr.time
	if strings.Contains(tr.source, "full") {
		set = "load_ts"
	}
	for query, want := range naiveVault(history) {
		r.expect(strings.NewReplacer("TIME", tr.time, "SET", set).Replace(query), want...)
	}
	if tr.checks {
		require.Empty(t, r.violations())
		require.Empty(t, r.audit())
	}
	return injected != nil && injected.Struck() > 0
}

var isLong = os.Getenv("FIRN_LONG") != ""

// times is n, or more under FIRN_LONG.
func times(n uint64) uint64 {
	if isLong {
		return 25 * n
	}
	return n
}

// Under correct_late, logs and extracts also come out of order and twice.
func TestDeliveriesGiveOneVault(t *testing.T) {
	for _, r := range routes {
		for _, mode := range []string{native, asSQL} {
			for i, late := range []string{"correct_late: false", "correct_late: true", "only_newer: true"} {
				t.Run(r.source+" "+mode+" "+late, func(t *testing.T) {
					t.Parallel()
					tr := newTrip(t, r, mode, late, i == 1 || isLong)
					for n := range times(1) {
						seed := 3*n + uint64(i)
						tr.take(t, seed, randomFleets(rand.New(rand.NewPCG(seed, 6)), 10), nil)
					}
				})
			}
		}
	}
}

func TestDeliveriesSurviveAFaultAtEachStatement(t *testing.T) {
	history := randomFleets(rand.New(rand.NewPCG(4, 6)), map[bool]int{false: 3, true: 6}[isLong])
	isDeleted := func(id string) bool { return history[2][id] != van{} && history[3][id] == van{} }
	require.True(t, slices.ContainsFunc(vanIDs, isDeleted), "the history needs a delete")
	for _, r := range routes[:3] {
		for _, mode := range []string{native, asSQL} {
			t.Run(r.source+" "+mode, func(t *testing.T) {
				t.Parallel()
				tr := newTrip(t, r, mode, "correct_late: false", isLong)
				fault := firntest.Fault{At: firntest.AtStatement, Nth: 1}
				for tr.take(t, 1, history, &fault) {
					fault.Nth++
				}
				require.Greater(t, fault.Nth, len(tr.vault.Tables()))
			})
		}
	}
}

// With late and repeated rows in a log, ties and all kinds of effectivity, the loaders must still agree.
// So must a vault whose lists of open links are always lost, and which reads whole histories instead.
func TestLoadersAgreeOnDisorderlyLogs(t *testing.T) {
	seeds := []uint64{111, 139} // a delete comes again after its link has reopened at the same applied time
	for seed := range times(6) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		ordering := []string{"load_time: at, sequence: n", "applied_time: at"}[seed%2] + []string{"", `, deleted: "state IS NULL"`}[min(seed%6, 1)]
		late := []string{"correct_late: false", "correct_late: true", "only_newer: true"}[seed/2%3]
		t.Run(fmt.Sprint(seed, " ", ordering, " ", late), func(t *testing.T) {
			t.Parallel()
			m := parse(t, strings.NewReplacer("ORDERING", ordering, "LATE", late).Replace(everything))
			rng := rand.New(rand.NewPCG(seed, 8))
			events := randomHistory(rng, seed%4 == 1)
			for range 4 {
				i, j := rng.IntN(len(events)), rng.IntN(len(events))
				events = slices.Insert(events, i, events[j])
			}
			rigs := []*rig{startRig(t, native, 0, m), startRig(t, asSQL, 0, m), startRig(t, native, 0, m)}
			for batch := range slices.Chunk(events, 1+int(seed%3)) {
				rigs[2].exec("DELETE FROM sat_driven$open; DELETE FROM sat_ended$open; DELETE FROM sat_both$open")
				for _, r := range rigs {
					for _, e := range batch {
						r.land(e.source, e.row)
					}
					r.settle()
				}
			}
			for _, table := range rigs[0].Tables() {
				for i, r := range rigs[1:] {
					require.Equal(t, rigs[0].rows("SELECT * FROM "+table), r.rows("SELECT * FROM "+table), "%s of vault %d", table, i+1)
				}
			}
		})
	}
}
