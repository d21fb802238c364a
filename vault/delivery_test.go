package vault_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

// customers is a source of the given settings, with a satellite of each kind that change data bears on.
func customers(t testing.TB, source string) vault.Model {
	return parse(t, `
name: m
checks: true
sources: {name: crm, columns: {id: VARCHAR, tier: VARCHAR, town: VARCHAR, at: TIMESTAMP_NTZ, op: VARCHAR}, `+source+`}
hubs: [{name: customer, key: id, from: crm}, {name: town, key: town, from: crm}]
links: {name: home, hubs: [customer, town], from: crm}
satellites:
  - {name: tier, parent: customer, from: crm, payload: tier}
  - {name: status, parent: customer, from: crm, kind: status}
  - {name: home, parent: home, from: crm, kind: effectivity, driving: customer}
  - {name: homes, parent: home, from: crm, kind: effectivity}`)
}

// step runs each of some statements, and lets the loaders run after it.
func (r *rig) step(statements ...string) {
	r.t.Helper()
	for _, text := range statements {
		r.exec(text)
		r.settle()
	}
}

// expectStory checks the values that a column of a satellite has had for each customer.
func (r *rig) expectStory(column, satellite, time string, want ...string) {
	r.t.Helper()
	r.expect(fmt.Sprintf("SELECT id, LISTAGG(%s, ' ') WITHIN GROUP (ORDER BY s.%s) FROM %s s JOIN hub_customer USING (customer_hk) GROUP BY id", column, time, satellite), want...)
}

func (r *rig) expectHomes(satellite string, want ...string) {
	r.t.Helper()
	r.expect("SELECT id, town FROM "+satellite+"_live JOIN hub_customer USING (customer_hk) JOIN hub_town USING (town_hk)", want...)
}

func (r *rig) counts(table string) map[vault.Check]int {
	r.t.Helper()
	counts, err := r.Counts(r.t.Context(), r.DB())
	require.NoError(r.t, err)
	totals := map[vault.Check]int{}
	for _, c := range counts {
		if c.Table == table {
			totals[c.Check] = c.Rows
		}
	}
	return totals
}

func TestReplicaKeepsItsOrderWhateverItsTimesSay(t *testing.T) {
	for source, time := range map[string]string{"": "load_ts", "load_time: at": "load_ts", "applied_time: at": "applied_ts"} {
		inBothModes(t, customers(t, "delivery: in_place, "+source), func(t *testing.T, r *rig) {
			r.step("INSERT INTO crm VALUES ('1', 'gold', 'Oban', '2030-01-05', NULL)",
				"UPDATE crm SET tier = 'plat'",
				"UPDATE crm SET tier = 'gold', town = 'Wick', at = '2020-01-01'",
				"DELETE FROM crm",
				"INSERT INTO crm VALUES ('1', 'gold', 'Oban', '2020-01-01', NULL)",
				"UPDATE crm SET id = '2'")
			r.expectStory("tier", "sat_tier", time, "1 gold plat gold", "2 gold")
			r.expectStory("status", "sat_status", time, "1 I D I D", "2 I")
			r.expectHomes("sat_home", "2 Oban")
			r.expectHomes("sat_homes", "2 Oban")
			r.expect("SELECT COUNT(*) FROM sat_homes WHERE end_ts < start_ts", "0")
			require.Empty(t, r.violations())
		})
	}
}

func TestReplicaWithASequence(t *testing.T) {
	m := things(t, "delivery: in_place, sequence: n", "payload: state")
	m.Satellites = append(m.Satellites, vault.Satellite{Name: "seen", Parent: "thing", From: []string{"feed"}, Kind: vault.Status})
	inBothModes(t, m, func(_ *testing.T, r *rig) {
		r.step("INSERT INTO feed VALUES ('k', 'B', NULL, 1), ('k', 'A', NULL, 2)", "DELETE FROM feed WHERE n = 1")
		r.expect("SELECT state FROM sat_thing_live", "A")
		r.step("DELETE FROM feed")
		r.expect("SELECT state FROM sat_thing_live")
	})
}

func TestReplicaBehindAView(t *testing.T) {
	m := customers(t, `from: people, delivery: in_place, deleted: "op = 'gone'"`)
	for _, mode := range []string{native, asSQL} {
		r := newRig(t, mode)
		r.exec(`CREATE TABLE person (id INT, tier VARCHAR, town INT, op VARCHAR); CREATE TABLE towns (town INT, name VARCHAR);
			CREATE VIEW people AS SELECT id, tier, name AS town, NULL AS at, op FROM person JOIN towns USING (town);
			INSERT INTO towns VALUES (1, 'Oban'), (2, 'Wick'); INSERT INTO person VALUES (1, 'gold', 1, NULL), (2, 'gold', 2, NULL), (3, 'tin', 2, NULL)`)
		require.NoError(t, r.deploy(m))
		r.step("UPDATE towns SET name = 'Tain' WHERE town = 2", "DELETE FROM towns WHERE town = 1", "UPDATE person SET op = 'gone' WHERE id = 3")
		r.expectStory("status", "sat_status", "load_ts", "1 I D", "2 I", "3 I D")
		r.expectHomes("sat_homes", "2 Tain")
		require.Empty(t, r.violations())
	}
}

func TestSourcesThatCannotDeliverAreRefused(t *testing.T) {
	_, err := vault.ParseYAML([]byte("name: m\nsources:\n  - name: s\n    columns: {id: NUMBER}\n    delivery: full"))
	require.EqualError(t, err, "line 5: sources[0].delivery: full extracts are told apart by their load_time, which source S does not declare")
	_, err = vault.ParseYAML([]byte(`{name: m, sources: {name: s, columns: {op: VARCHAR}, deleted: "opp = 'd'"}}`))
	require.ErrorContains(t, err, "sources[0].deleted: there is no column of source S called OPP. Did you mean OP?")
	_, err = vault.ParseYAML([]byte(`{name: m, sources: {name: s, columns: {op: VARCHAR}, deleted: "TRUE) OR (op = 'x'"}}`))
	require.ErrorContains(t, err, "sources[0].deleted: ")
	m := customers(t, "")
	m.Sources[0].Delivery = "inplace"
	require.ErrorContains(t, m.Check(), "Did you mean in_place?")

	for _, mode := range []string{native, asSQL} {
		r := newRig(t, mode)
		r.exec("CREATE TABLE raw (id INT, tier VARCHAR, town VARCHAR, at DATE, op VARCHAR); CREATE VIEW once AS SELECT DISTINCT * FROM raw")
		require.ErrorContains(t, r.deploy(customers(t, "from: once, delivery: in_place")), "source CRM cannot be read by a stream: ")
		r.expect("SELECT table_name FROM information_schema.tables WHERE table_schema = 'PUBLIC'", "ONCE", "RAW")
		r.expect("SHOW STREAMS")
	}
}

func TestDebeziumLog(t *testing.T) {
	m := parse(t, `
name: m
checks: true
sources:
  - name: crm
    columns: {doc: VARIANT}
    derived:
      - {name: id, sql: "COALESCE(doc:after.id, doc:before.id)", type: VARCHAR}
      - {name: town, sql: "doc:after.town", type: VARCHAR}
      - {name: lsn, sql: "doc:lsn", type: NUMBER}
    deleted: "doc:op = 'd'"
    sequence: lsn
hubs: [{name: customer, key: id, from: crm}, {name: town, key: town, from: crm}]
links: {name: home, hubs: [customer, town], from: crm}
satellites:
  - {name: town, parent: customer, from: crm, payload: town}
  - {name: status, parent: customer, from: crm, kind: status}
  - {name: homes, parent: home, from: crm, kind: effectivity}`)
	event := func(lsn int, id, town string) storage.Row {
		if town == "" {
			return storage.Row{map[string]any{"lsn": lsn, "op": "d", "before": map[string]any{"id": id}, "after": nil}}
		}
		return storage.Row{map[string]any{"lsn": lsn, "op": "c", "after": map[string]any{"id": id, "town": town}}}
	}
	// These presets hash a NULL key, which a delete's NULLs must not become.
	for _, config := range []hashkey.Config{hashkey.AutomateDV(), hashkey.Datavault4dbt(), hashkey.Cuba()} {
		m.Hash = config
		inBothModes(t, m, func(t *testing.T, r *rig) {
			r.load("crm", event(1, "a", "Oban"), event(2, "b", "Oban"), event(6, "late", ""))
			r.load("crm", event(3, "a", ""), event(3, "a", ""))
			r.load("crm", event(5, "late", "Wick"))
			r.expectHomes("sat_homes", "b Oban")
			r.load("crm", event(7, "a", "Oban"))
			r.replay("sat_status")
			r.replay("sat_homes")
			r.expectHomes("sat_homes", "a Oban", "b Oban")
			r.expectStory("town", "sat_town", "load_seq", "a Oban", "b Oban", "late Wick")
			r.expectStory("status", "sat_status", "load_seq", "a I D I", "b I", "late I D")
			r.expect("SELECT town FROM hub_town", "Oban", "Wick")
			r.expect("SELECT COUNT(*) FROM lnk_home", "3")
			require.Equal(t, map[vault.Check]int{vault.StagedRows: 7, vault.Deletes: 3, vault.NewRows: 3, vault.NewKeys: 3}, r.counts("SAT_TOWN"))
			require.Empty(t, r.violations())
		})
	}
}

func TestAnInsertAndADeleteThatNothingOrdersAreTied(t *testing.T) {
	inBothModes(t, customers(t, `deleted: "op = 'd'"`), func(t *testing.T, r *rig) {
		r.step("INSERT INTO crm (id, op) VALUES ('1', 'c'), ('1', 'd')")
		require.Equal(t, []string{"SAT_STATUS: tied: C4CA4238A0B923820DCC509A6F75849B"}, r.violations())
	})
}

func TestExtractsCanBePurgedAndSplit(t *testing.T) {
	extract := func(n int, ids ...string) (rows []storage.Row) {
		for _, id := range ids {
			rows = append(rows, storage.Row{id, "gold", "Oban", day(n), nil})
		}
		return rows
	}
	inBothModes(t, customers(t, "delivery: full, load_time: at"), func(t *testing.T, r *rig) {
		r.load("crm", extract(1, "a", "b", "c")...)
		r.step("TRUNCATE crm")
		r.load("crm", extract(3, "a")...)
		r.load("crm", extract(3, "b")...)
		r.expectHomes("sat_home", "a Oban", "b Oban")
		r.load("crm", extract(2, "b", "c")...)
		r.replay("sat_status")
		r.expect("SELECT id, status, s.load_ts FROM sat_status s JOIN hub_customer USING (customer_hk)",
			"a I @1", "a D @2", "a I @3", "b I @1", "b D @3", "b I @3", "c I @1", "c D @3")
		r.expectHomes("sat_homes", "a Oban", "b Oban")
		require.Empty(t, r.violations())
	})
}

func TestExtractWithTheRowsOwnTimes(t *testing.T) {
	m := customers(t, "delivery: full, load_time: at, applied_time: changed, derived: {name: changed, sql: op, type: DATE}")
	inBothModes(t, m, func(_ *testing.T, r *rig) {
		r.step("INSERT INTO crm VALUES ('a', 'gold', 'Oban', '2020-01-05', '2020-01-02')",
			"INSERT INTO crm VALUES ('b', 'gold', 'Oban', '2020-01-07', '2020-01-06')",
			"INSERT INTO crm VALUES ('a', 'gold', 'Oban', '2020-01-09', '2020-01-02')")
		r.expect("SELECT id, status, applied_ts, s.load_ts FROM sat_status s JOIN hub_customer USING (customer_hk)",
			"a I @2 @5", "a D @7 @7", "a I @7 @9", "b I @6 @7", "b D @9 @9")
		r.expectHomes("sat_home", "a Oban")
	})
}

func TestReplayOfAReplicaFindsWhatItMissed(t *testing.T) {
	inBothModes(t, customers(t, "delivery: in_place, applied_time: at"), func(t *testing.T, r *rig) {
		r.step("INSERT INTO crm VALUES ('a', 'gold', 'Oban', '2020-01-01', NULL), ('b', 'gold', 'Oban', '2020-01-01', NULL)")
		r.exec("DELETE FROM crm WHERE id = 'a'; UPDATE crm SET tier = 'tin', town = 'Wick', at = '2020-01-02'")
		for range 2 {
			for _, table := range r.Tables() {
				require.NoError(t, r.Replay(t.Context(), r.DB(), table, r.Now()))
			}
			r.settle()
		}
		r.expectStory("tier", "sat_tier", "applied_ts", "a gold", "b gold tin")
		r.expectStory("status", "sat_status", "applied_ts", "a I D", "b I")
		r.expectHomes("sat_home", "b Wick")
		r.expectHomes("sat_homes", "b Wick")
		require.Empty(t, r.audit())
	})
}

func TestASourceCanBecomeAReplica(t *testing.T) {
	inBothModes(t, customers(t, ""), func(t *testing.T, r *rig) {
		r.step("INSERT INTO crm (id, tier, town) VALUES ('a', 'gold', 'Oban'), ('b', 'gold', 'Oban')", "UPDATE crm SET tier = 'plat'", "DELETE FROM crm WHERE id = 'a'")
		require.NoError(t, r.deploy(customers(t, "delivery: in_place")))
		r.step("UPDATE crm SET tier = 'tin'")
		r.expectStory("tier", "sat_tier", "load_ts", "a gold", "b gold plat tin")
		r.expectStory("status", "sat_status", "load_ts", "a I D", "b I")
		r.expectHomes("sat_home", "b Oban")
		require.Empty(t, r.violations())
	})
	inBothModes(t, customers(t, "load_time: at"), func(t *testing.T, r *rig) {
		require.ErrorContains(t, r.deploy(customers(t, "load_time: at, delivery: full")), "its load times would change from the clock's to the source's")
	})
}

func TestNothingVanishesUnsaid(t *testing.T) {
	m := customers(t, "")
	m.Satellites = append(m.Satellites, vault.Satellite{Name: "ops", Parent: "customer", From: []string{"crm"}, Kind: vault.MultiActive, ChildKey: []string{"op"}})
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.step("INSERT INTO crm (id, tier, op) VALUES ('a', 'gold', 'x'), ('b', 'gold', NULL), (NULL, 'gold', 'x')")
		require.Equal(t, map[vault.Check]int{vault.StagedRows: 3, vault.NullKeys: 1, vault.NewRows: 2, vault.NewKeys: 2}, r.counts("SAT_TIER"))
		require.Equal(t, 2, r.counts("SAT_OPS")[vault.NullKeys])
		require.Empty(t, r.counts("CRM"))

		r.step("UPDATE crm SET tier = 'plat' WHERE id = 'a'",
			"INSERT INTO crm (id) VALUES ('c'), ('d'), ('e'); UPDATE crm SET tier = 'tin' WHERE id = 'c'; DELETE FROM crm WHERE id = 'd'")
		require.Equal(t, map[vault.Check]int{vault.IgnoredUpdates: 2, vault.IgnoredDeletes: 1}, r.counts("CRM"))
		r.step("TRUNCATE crm")
		require.Equal(t, 6, r.counts("CRM")[vault.IgnoredDeletes])
		require.Empty(t, r.violations())
	})
}
