package vault_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

func TestCollisionCodeOfEachSource(t *testing.T) {
	m := parse(t, `
name: m
checks: true
sources:
  - {name: eu, columns: &columns {id: NUMBER, name: VARCHAR, friend: NUMBER}, keys: {friend: friend}, collision_codes: {customer: EU, friend: US}}
  - {name: us, columns: *columns, collision_codes: {customer: US}}
hubs: {name: customer, key: id, from: [eu, us]}
links: {name: knows, hubs: [customer, {hub: customer, role: friend}], from: eu}
satellites: {name: name, parent: customer, from: [eu, us], payload: name}`)
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.step("INSERT INTO eu VALUES (100, 'east', 100); INSERT INTO us VALUES (100, 'west', NULL)")
		r.expect("SELECT collision_code, id, name FROM hub_customer JOIN sat_name USING (customer_hk)", "EU 100 east", "US 100 west")
		r.expect("SELECT knows_hk = MD5_BINARY('EU||100||US||100'), friend_hk = MD5_BINARY('US||100') FROM lnk_knows", "true true")
		require.Empty(t, r.violations())

		erasure := vault.Erasure{Hub: "customer", Key: []string{"100"}}
		require.ErrorContains(t, r.Erase(t.Context(), r.DB(), erasure), "say which collision code the key has: EU, US")
		erasure.CollisionCode = "EU"
		require.NoError(t, r.Erase(t.Context(), r.DB(), erasure))
		r.expect("SELECT name FROM sat_name", "west")
	})
	m.Hubs[0].HashKey = []string{"id"}
	require.ErrorContains(t, m.Check(), "source EU has the collision code EU for CUSTOMER, whose key the model does not hash")
}

const ownNames = `
names:
  hub: "{name}_h"
  link: "l_{name}"
  satellite: '"s {name}"'
  tracking: "x_{name}"
  pit: "p_{name}"
  bridge: "b_{name}"
  staging: "v_{name}"
  history: "{name}_all"
  current: "{name}_now"
  live: "{name}_alive"
  loader: "{table}_from_{source}"
  stream: "{name}_stm"
  task: "load_{name}"
  hash_key: "hk_{name}"
  load_time: '"load time"'
  applied_time: select
  sequence: '"seq"'
  record_source: "record\nsource"
  hash_diff: '"diff"'
  effective_time: '"effective"'
  start_time: start
  end_time: '"end"'
  status: '"status"'
  satellite_name: '"satellite"'
  as_of: '"as of"'
  valid_to: '"valid to"'
  is_current: current`

// A vault under other names, all of which need quotes, stores the same rows.
func TestOwnNames(t *testing.T) {
	for _, source := range []string{`deleted: "state IS NULL"`, "delivery: in_place", "delivery: full, load_time: at"} {
		text := strings.NewReplacer("ORDERING", "applied_time: at, sequence: n, "+source, "LATE", "correct_late: true, ghost: true").Replace(everything) + "\nchecks: true"
		text = strings.Replace(text, "\npits:", "\n  - {name: status, parent: van, from: [a, b], kind: status}\npits:", 1)
		for _, mode := range []string{native, asSQL} {
			t.Run(source+" "+mode, func(t *testing.T) {
				t.Parallel()
				plain, named := newRig(t, mode, firn.WithTick(0)), newRig(t, mode, firn.WithTick(0))
				require.NoError(t, plain.deploy(parse(t, text)))
				require.NoError(t, named.deploy(parse(t, text+ownNames)))
				for r, times := range map[*rig][]string{plain: {"pit_van", "brg_parked"}, named: {"p_van", "b_parked"}} {
					rng := rand.New(rand.NewPCG(1, 1))
					r.land(times[0]+"_as_of", storage.Row{day(3)})
					r.land(times[1]+"_as_of", storage.Row{day(3)})
					r.feed(rng, randomHistory(rng, true)[:12])
					r.step("DELETE FROM a")
					r.erase("van", "w")
					r.replay(r.Tables()[6])
					require.Empty(t, r.audit())
				}
				for i, table := range plain.Tables() {
					tracked := func(row string) string { return strings.Replace(row, " SAT_", " s ", 1) }
					require.Equal(t, sqltext.Each(plain.rows("SELECT * FROM "+table), tracked), named.rows("SELECT * FROM "+named.Tables()[i]), table)
				}
				require.Equal(t, plain.rows("SELECT van_hk, hashdiff FROM sat_van_live"), named.rows(`SELECT hk_van, "diff" FROM "s VAN_ALIVE"`))
				named.expect("SELECT * FROM van_h_from_a_stm")
				require.Contains(t, named.ofTasks("name"), "LOAD_L_PARKED_FROM_B")
			})
		}
	}
}

func TestBadNames(t *testing.T) {
	for want, names := range map[string]vault.Names{
		"names.hub: the pattern needs {name}":            {Hub: "hub"},
		"names.task: {table} means nothing here":         {Task: "{name}_{table}"},
		"names: there is already a column called LOADED": {LoadTime: "loaded", AppliedTime: "LOADED"},
		"already a table, view or stream called THING":   {Hub: "{name}", Satellite: "{name}"},
	} {
		m := plainThings(t)
		m.Names = names
		require.ErrorContains(t, m.Check(), want)
	}
}

// A table that has the name of a step in the generated SQL would be hidden by it.
func TestNamesOfStepsAreRefused(t *testing.T) {
	steps := map[string]bool{}
	for _, r := range routes {
		for _, late := range []string{"correct_late: false", "only_newer: true"} {
			script, err := parse(t, strings.NewReplacer("DELIVERY", r.source, "LATE", late).Replace(vansDelivered)+"\nchecks: true").SQL()
			require.NoError(t, err)
			for _, found := range regexp.MustCompile(`(?m)^ *(?:WITH )?(\w+) AS \($`).FindAllStringSubmatch(script, -1) {
				steps[found[1]] = true
			}
		}
	}
	require.Greater(t, len(steps), 30)
	for step := range steps {
		m := plainThings(t)
		m.Names.Satellite, m.Satellites[0].Name = "{name}", step
		require.ErrorContains(t, m.Check(), "the generated SQL needs the name "+step)
	}
}

func TestRedeployKeepsTheNamesOfWhatHoldsData(t *testing.T) {
	inBothModes(t, plainThings(t), func(t *testing.T, r *rig) {
		m := plainThings(t)
		for want, names := range map[string]vault.Names{
			"names.hub would change from HUB_{name} to H_{name}": {Hub: "h_{name}"},
			"names.hash_diff would change from HASHDIFF to HD":   {HashDiff: "hd"},
			"names.stream would change":                          {Stream: "s_{name}"},
		} {
			m.Names = names
			require.ErrorContains(t, r.deploy(m), want)
		}
		m.Names = vault.Names{Task: "t_{name}", Current: "{name}_now", Link: "l_{name}"}
		require.NoError(t, r.deploy(m))
		r.load("feed", states("k", "A@1")...)
		r.expectStates("sat_thing_now", "A@1")
	})
}

func TestNewlinesInNames(t *testing.T) {
	text := strings.NewReplacer("ORDERING", "applied_time: at", "LATE", "correct_late: true", "van", `"v\n$$an"`, "parked", `"park\n--ed"`).Replace(everything)
	inBothModes(t, parse(t, text+"\nchecks: true"), func(t *testing.T, r *rig) {
		r.load("a", storage.Row{"v", "p", "A", nil, day(1), 1}, storage.Row{"v", "q", "B", nil, day(2), 2})
		r.expect("SELECT COUNT(*) FROM sat_driven", "3")
		r.erase("v\n$$an", "v")
		require.Empty(t, r.violations())
		require.Empty(t, r.audit())
	})
}

func TestCaseSensitivityOfEachSatellite(t *testing.T) {
	for _, config := range []hashkey.Config{hashkey.AutomateDV(), hashkey.Cuba()} {
		for sensitive, want := range map[bool]string{true: "a@1 A@2", false: "a@1"} {
			m := things(t, "load_time: at", fmt.Sprint("payload: state, case_sensitive: ", sensitive))
			m.Hash = config
			inBothModes(t, m, func(t *testing.T, r *rig) {
				r.load("feed", states("k", "a@1 A@2")...)
				r.expectStates("sat_thing", want)
				other := things(t, "load_time: at", fmt.Sprint("payload: state, case_sensitive: ", !sensitive))
				other.Hash = config
				require.ErrorContains(t, r.deploy(other), "the stored hashes would be altered")
			})
		}
	}
}

func TestPlaceholdersForNullKeys(t *testing.T) {
	const log = `deleted: "op = 'd'", load_time: at`
	inBothModes(t, customers(t, log), func(t *testing.T, r *rig) {
		require.NoError(t, r.deploy(customers(t, log+", null_keys: {id: -1, town: -2}")))
		r.step("INSERT INTO crm VALUES (NULL, 'tin', 'Oban', '2020-01-01', 'c'), ('a', 'gold', ' ', '2020-01-01', 'c')")
		r.expectHomes("sat_home", "-1 Oban", "a -2")
		r.step("INSERT INTO crm VALUES (NULL, NULL, NULL, '2020-01-02', 'd'), ('a', NULL, NULL, '2020-01-02', 'd')")
		r.expectHomes("sat_home", "-1 Oban")
		require.Equal(t, 1, r.counts("SAT_STATUS")[vault.NullKeys])
		require.ErrorContains(t, r.deploy(customers(t, log+", null_keys: {id: none}")), "its placeholder for ID would change from '-1' to 'none'")
	})
	_, err := vault.ParseYAML([]byte("{name: m, sources: {name: s, columns: {id: NUMBER}, null_keys: {id: none}}}"))
	require.ErrorContains(t, err, "sources[0].null_keys.id: Numeric value 'none' is not recognized")
}

func TestReferenceSatellite(t *testing.T) {
	m := parse(t, `
name: m
checks: true
sources: {name: feed, columns: {code: VARCHAR, label: VARCHAR, at: DATE}, delivery: full, load_time: at}
references: {name: country, key: code, from: feed}
satellites:
  - {name: country, parent: country, from: feed, payload: label, ghost: true}
  - {name: listed, parent: country, from: feed, kind: status}
pits: {name: country, parent: country, satellites: country}`)
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.land("pit_country_as_of", storage.Row{day(1)})
		r.load("feed", storage.Row{"SZ", "Swaziland", day(1)}, storage.Row{"YU", "Yugoslavia", day(1)}, storage.Row{"SZ", "Eswatini", day(2)}, storage.Row{"ME", "Montenegro", day(2)})
		r.expect("SELECT code, label FROM sat_country_live", "ME Montenegro", "SZ Eswatini")
		r.expect("SELECT p.code, label FROM pit_country p JOIN sat_country s ON s.code = sat_country_code AND load_ts = sat_country_load_ts",
			"ME NULL", "SZ Swaziland", "YU Yugoslavia")
		require.Empty(t, r.violations())
	})
}

func TestLinksOnNaturalKeys(t *testing.T) {
	m := parse(t, `
name: m
checks: true
sources:
  - {name: calls, columns: {boat: VARCHAR, port: NUMBER, op: VARCHAR, at: DATE}, load_time: at, deleted: "op = 'd'"}
  - {name: tows, columns: {vessel: VARCHAR, tug: VARCHAR, line: NUMBER}, keys: {boat: vessel, tug: tug}}
hubs: [{name: boat, key: boat, hash_key: boat, from: [calls, tows]}, {name: port, key: port, hash_key: port, from: calls}]
links:
  - {name: call, hubs: [boat, port], hash_key: [boat, port], from: calls}
  - {name: tow, hubs: [boat, {hub: boat, role: tug}], child_key: line, hash_key: [boat, tug_boat, line], from: tows}
satellites:
  - {name: call, parent: call, kind: effectivity, driving: boat, ghost: true, from: calls}
  - {name: calls, parent: call, kind: effectivity, from: calls}
  - {name: tow, parent: tow, payload: tug, from: tows}
pits: {name: call, parent: call, satellites: call}
bridges: {name: call, hub: boat, path: [{link: call, effectivity: call}, {link: call, effectivity: calls}]}`)
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.land("pit_call_as_of", storage.Row{day(1)})
		r.land("brg_call_as_of", storage.Row{day(3)})
		r.land("tows", storage.Row{"wren", "ox", 1}, storage.Row{"wren", "ox", 1})
		r.load("calls", storage.Row{"wren", 1, "c", day(1)}, storage.Row{"wren", 2, "c", day(2)}, storage.Row{"skua", 2, "c", day(2)}, storage.Row{"skua", nil, "d", day(3)})
		r.expect("SELECT boat FROM hub_boat", "ox", "skua", "wren")
		r.expect("SELECT boat, tug_boat, line FROM lnk_tow JOIN sat_tow USING (boat, tug_boat, line)", "wren ox 1")
		r.expect("SELECT boat, port FROM sat_call_live", "wren 2")
		r.expect("SELECT boat, port FROM sat_calls_live", "wren 1", "wren 2")
		r.expect("SELECT boat, port, boat_2 FROM brg_call", "wren 2 wren")
		r.expect("SELECT p.boat, p.port, YEAR(s.start_ts) FROM pit_call p JOIN sat_call s ON (s.boat, s.port, s.load_ts) = (sat_call_boat, sat_call_port, sat_call_load_ts)",
			"skua 2 1900", "wren 1 2020", "wren 2 1900")
		r.erase("boat", "ox")
		r.expect("SELECT * FROM sat_tow")
		require.Empty(t, r.violations())
	})
}

func TestGhostsOfNaturalKeys(t *testing.T) {
	for typ, key := range map[string]string{
		"VARCHAR(1)": "'k'", "NUMBER(5,2)": "1.5", "FLOAT": "1.5", "DATE": "'2020-01-01'", "TIME": "'10:00'",
		"TIMESTAMP_TZ": "'2020-01-01'", "TIMESTAMP_NTZ": "'2020-01-01'", "BOOLEAN": "TRUE", "BINARY(1)": "x'01'",
	} {
		m := parse(t, `
name: m
checks: true
sources: {name: feed, columns: {id: "`+typ+`", at: DATE}, load_time: at}
hubs: {name: thing, key: id, hash_key: id, from: feed}
satellites: {name: thing, parent: thing, from: feed, payload: at, ghost: true}
pits: {name: thing, parent: thing, satellites: thing}`)
		inBothModes(t, m, func(t *testing.T, r *rig) {
			r.land("pit_thing_as_of", storage.Row{day(1)}, storage.Row{day(3)})
			r.step("INSERT INTO feed VALUES (" + key + ", '2020-01-02')")
			r.expect("SELECT as_of, at FROM pit_thing JOIN sat_thing s ON s.id = sat_thing_id AND load_ts = sat_thing_load_ts", "@1 NULL", "@3 @2")
			require.Empty(t, r.audit(), typ)
		})
	}
}

func TestDatavault4dbtKeepsNullChildKeysAndEscapes(t *testing.T) {
	m := things(t, "load_time: at", "kind: multi_active, child_key: n, payload: state")
	m.Hash, m.Checks = hashkey.Datavault4dbt(), true
	inBothModes(t, m, func(t *testing.T, r *rig) {
		for n := 1; n <= 2; n++ {
			r.load("feed", storage.Row{`a||"b`, "amber", day(n), nil}, storage.Row{`a||"b`, "teal", day(n), 1})
		}
		r.load("feed", storage.Row{`a||"b`, "plum", day(3), nil})
		r.expect("SELECT n, state, load_ts, is_current FROM sat_thing_history", "NULL amber @1 false", "1 teal @1 false", "NULL plum @3 true")
		r.expect(`SELECT thing_hk = MD5('"ADV4DBT-CONCAT-REPLACEMENTDV4DBT-QUOTE-REPLACEMENTB"') FROM hub_thing`, "true")
		require.Empty(t, r.violations())
	})
}
