package vault_test

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault"
)

func TestFailedLoadKeepsTableAndOffset(t *testing.T) {
	m := plainThings(t)
	m.Hash = hashkey.Datavault4dbt()
	m.Hash.Tokens = nil
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.load("feed", states("k", "A@1")...)
		r.land("feed", states("k", "B@2 x||y@3")...)
		failures := r.failures()
		require.NotEmpty(t, failures)
		require.ErrorIs(t, failures[0], firn.ErrValue)
		require.ErrorContains(t, failures[0], "x||y")
		r.expectStates("sat_thing", "A@1")
		r.expect("SELECT state FROM str_feed_to_sat_thing_thing_hk", "B", "x||y")
	})
}

func TestNullTimeFailsTheLoad(t *testing.T) {
	inBothModes(t, plainThings(t), func(t *testing.T, r *rig) {
		r.land("feed", storage.Row{"k", "A", nil, 1})
		require.ErrorContains(t, r.failures()[0], "LOAD_TS")
		r.expectStates("sat_thing", "")
	})
}

func TestFailedDeployChangesNothing(t *testing.T) {
	r := newRig(t, native)
	r.exec("CREATE TABLE sat_thing (x INT)")
	require.ErrorIs(t, r.deploy(plainThings(t)), firn.ErrExists)
	r.expect("SELECT table_name FROM information_schema.tables WHERE table_schema = 'PUBLIC'", "SAT_THING")
}

func TestDeployCanFollowAFailedOne(t *testing.T) {
	plain, grown := plainThings(t), things(t, "load_time: at", "payload: state, added: n, ghost: true")
	broken := func(m vault.Model) vault.Model {
		m.Checks, m.Views = true, []vault.View{{Name: "mart", Query: "SELECT * FROM nowhere"}}
		return m
	}
	for _, mode := range []string{native, asSQL} {
		for _, next := range []vault.Model{plain, grown} {
			r := newRig(t, mode)
			require.ErrorContains(t, r.deploy(broken(plain)), "CREATE VIEW MART: ")
			require.NoError(t, r.deploy(plain))
			r.land("feed", states("k", "A@1")...)
			require.ErrorIs(t, r.deploy(broken(grown)), firn.ErrNotFound)
			require.NoError(t, r.deploy(next))
			r.load("feed", states("k", "B@2")...)
			r.expectStates("sat_thing WHERE state IS NOT NULL", "A@1 B@2")
			if next.Satellites[0].Ghost {
				r.expect("SELECT COUNT(*) FROM sat_thing WHERE state IS NULL", "1")
			}
		}
	}
}

func TestForksLoadApart(t *testing.T) {
	inBothModes(t, plainThings(t), func(t *testing.T, r *rig) {
		r.land("feed", states("k", "A@1")...)
		fork := &rig{t, r.mode, r.Fork(), r.Vault}
		defer fork.Close()
		fork.load("feed", states("k", "B@2")...)
		r.load("feed", states("k", "C@2")...)
		fork.expectStates("sat_thing", "A@1 B@2")
		r.expectStates("sat_thing", "A@1 C@2")
	})
}

func TestReplaySince(t *testing.T) {
	inBothModes(t, plainThings(t), func(t *testing.T, r *rig) {
		r.load("feed", states("k", "A@1")...)
		since := r.Now()
		r.load("feed", states("k", "B@2 C@3")...)
		r.exec("DELETE FROM sat_thing WHERE state <> 'B'")
		require.NoError(t, r.Replay(t.Context(), r.DB(), "sat_thing", since))
		r.settle()
		r.expectStates("sat_thing", "B@2 C@3")
		require.ErrorContains(t, r.Replay(t.Context(), r.DB(), "sat_things", since), "Did you mean SAT_THING?")
	})
}

func TestSharedHubUnderRaces(t *testing.T) {
	m := parse(t, `
name: m
sources: [{name: a, columns: {id: NUMBER}}, {name: b, columns: {id: NUMBER}}, {name: c, columns: {id: NUMBER}}]
hubs: {name: thing, key: id, from: [a, b, c]}`)
	for _, mode := range []string{native, asSQL} {
		for seed := range uint64(4) {
			r := newRig(t, mode, firn.WithSeed(seed))
			require.NoError(t, r.deploy(m))
			var writers sync.WaitGroup
			for _, source := range []string{"a", "b", "c"} {
				writers.Go(func() {
					for id := range 20 {
						_, err := r.DB().ExecContext(t.Context(), "INSERT INTO "+source+" VALUES (?)", id)
						assert.NoError(t, err)
						assert.NoError(t, r.Advance(t.Context(), 7*time.Second))
					}
				})
			}
			writers.Wait()
			r.settle()
			r.expect("SELECT COUNT(*), COUNT(DISTINCT id) FROM hub_thing", "20 20")
		}
	}
}

func TestLoaderWaitsForAnotherWriterOfItsHub(t *testing.T) {
	inBothModes(t, plainThings(t), func(t *testing.T, r *rig) {
		r.land("feed", states("k", "A@1")...)
		_, err := r.Exec(t.Context(), `BEGIN;
			MERGE INTO hub_thing h USING (SELECT MD5_BINARY('K') AS hk) s ON h.thing_hk = s.hk
			WHEN NOT MATCHED THEN INSERT VALUES (hk, 'k', SYSDATE(), 'elsewhere');
			CALL SYSTEM$WAIT(60);
			COMMIT`)
		require.NoError(t, err)
		r.settle()
		r.expect("SELECT record_source FROM hub_thing", "elsewhere")
	})
}

func TestRedeployKeepsRowsAndOffsets(t *testing.T) {
	before := parse(t, `
name: m
checks: true
sources: {name: feed, columns: {id: VARCHAR, state: VARCHAR(1), at: TIMESTAMP_NTZ, n: NUMBER}, load_time: at}
hubs: {name: thing, key: id, from: feed}
satellites: [{name: thing, parent: thing, from: feed, payload: state}, {name: old, parent: thing, from: feed, payload: n}]
pits: {name: thing, parent: thing, satellites: thing}`)
	after := parse(t, `
name: m
checks: true
schedule: 1 MINUTE
warehouse: compute_wh
sources:
  - {name: feed, columns: {id: VARCHAR, state: VARCHAR(9), at: TIMESTAMP_NTZ, n: NUMBER, colour: VARCHAR}, load_time: at}
  - {name: more, columns: {id: VARCHAR}}
hubs: {name: thing, key: id, from: [feed, more], extra: []}
satellites:
  - {name: thing, parent: thing, from: feed, payload: state, added: colour, extra: n, ghost: true}
  - {name: new, parent: thing, from: feed, payload: at}
pits: {name: thing, parent: thing, satellites: [thing, new]}`)
	for _, modes := range [][2]string{{native, native}, {asSQL, asSQL}, {native, asSQL}, {asSQL, native}} {
		r := newRig(t, modes[0])
		require.NoError(t, r.deploy(before))
		r.land("pit_thing_as_of", storage.Row{day(2)})
		r.load("feed", states("k", "A@1")...)
		r.land("feed", states("k", "B@2")...)

		r.mode = modes[1]
		require.NoError(t, r.deploy(after))
		r.expect("SELECT state FROM str_feed_to_sat_thing_thing_hk", "B")
		r.land("more", storage.Row{"other"})
		r.load("feed", storage.Row{"k", "B", day(3), 0, nil}, storage.Row{"k", "B", day(4), 0, "red"}, storage.Row{"k", "longer", day(5), 0, nil})
		r.expectStates("sat_thing WHERE state IS NOT NULL", "A@1 B@2 B@4 longer@5")
		r.expect("SELECT COUNT(*) FROM sat_new UNION ALL SELECT COUNT(*) FROM sat_old", "5", "1")
		r.expect("SELECT id FROM hub_thing", "k", "other")
		r.expect("SELECT sat_thing_load_ts, sat_new_load_ts FROM pit_thing", "@2 @2", "1900-01-01 00:00:00 1900-01-01 00:00:00")
		require.Empty(t, r.violations())

		made := r.rows("SHOW TASKS")
		require.NoError(t, r.deploy(after))
		require.Equal(t, made, r.rows("SHOW TASKS"), "an unchanged model touches nothing")
	}
}

func TestRedeployRefusesToAlterHashes(t *testing.T) {
	for reason, change := range map[string]func(*vault.Model){
		"hash configuration has changed": func(m *vault.Model) { m.Hash = hashkey.Cuba() },
		"list it under added":            func(m *vault.Model) { m.Satellites[0].Payload = []string{"state", "n"} },
		"would be made of 'CRM', ID":     func(m *vault.Model) { m.Hubs[0].CollisionCode = "crm" },
		"would be made of STATE VARCHAR": func(m *vault.Model) { m.Sources[0].Keys = map[string][]string{"thing": {"state"}} },
		"would be made of ID NUMBER":     func(m *vault.Model) { m.Sources[0].Columns[0].Type = storage.Int },
		"would be made of (LTRIM(id, '0')": func(m *vault.Model) {
			m.Sources[0].Derived = []vault.Derived{{Name: "id", SQL: "LTRIM(id, '0')", Type: storage.Text}}
		},
		"column N would change from no constraint to NOT NULL": func(m *vault.Model) { m.Sources[0].Columns[3].Required = true },
		"column AT would change from TIMESTAMP_NTZ":            func(m *vault.Model) { m.Sources[0].Columns[2].Type = storage.Date },
		"its order would change":                               func(m *vault.Model) { m.Sources[0].Sequence = "n" },
	} {
		inBothModes(t, plainThings(t), func(t *testing.T, r *rig) {
			m := plainThings(t)
			change(&m)
			err := r.deploy(m)
			require.ErrorIs(t, err, firn.ErrInvalid)
			require.ErrorContains(t, err, reason)
			r.load("feed", states("k", "A@1")...)
			r.expectStates("sat_thing", "A@1")
		})
	}
}

func TestPayloadCanGrowUnderDiepvries(t *testing.T) {
	m := plainThings(t)
	m.Hash = hashkey.Diepvries()
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.load("feed", states("k", "A@1")...)
		grown := m
		grown.Satellites = slices.Clone(m.Satellites)
		grown.Satellites[0].Payload = []string{"state", "n"}
		require.NoError(t, r.deploy(grown))
		r.load("feed", storage.Row{"k", "A", day(2), nil}, storage.Row{"k", "A", day(3), 1})
		r.expectStates("sat_thing", "A@1 A@3")
	})
}

func TestIdleVaultStaysFresh(t *testing.T) {
	for _, schedule := range []task.Schedule{{}, task.Every(24 * time.Hour)} {
		m := checkedVans(t)
		m.Schedule = schedule
		inBothModes(t, m, func(t *testing.T, r *rig) {
			require.NoError(t, r.Advance(t.Context(), 40*24*time.Hour))
			r.land("feed", states("V", "X@1")...)
			require.NoError(t, r.Advance(t.Context(), 24*time.Hour))
			r.settle()
			r.expect("SELECT id FROM hub_van", "V")
		})
	}
}

// A flaky database fails one statement, and keeps those that it is sent.
type flaky struct {
	vault.DB
	failAt int
	sent   []string
}

var errFlaky = errors.New("connection lost")

func (f *flaky) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if f.sent = append(f.sent, query); len(f.sent) == f.failAt {
		return nil, errFlaky
	}
	return f.DB.ExecContext(ctx, query, args...)
}

func TestRedeployCanFailAtAnyStatement(t *testing.T) {
	before, after := plainThings(t), things(t, "load_time: at", "payload: state, added: n, ghost: true")
	after.Sources[0].Columns = append(after.Sources[0].Columns, storage.Col("colour", storage.Text).WithDefault("red"))
	deployed := newRig(t, asSQL)
	require.NoError(t, deployed.deploy(before))
	deployed.load("feed", states("k", "A@1")...)
	deployed.land("feed", states("k", "B@2")...)
	for n, failed := 1, true; failed; n++ {
		r := &rig{t, asSQL, deployed.Fork(), nil}
		db := &flaky{DB: r.DB(), failAt: n}
		_, err := vault.DeploySQL(t.Context(), db, after)
		if failed = err != nil; failed {
			require.ErrorIs(t, err, errFlaky)
		} else {
			require.Contains(t, db.sent, "ALTER TABLE FEED ADD COLUMN COLOUR VARCHAR DEFAULT 'red'", "Snowflake takes no IF NOT EXISTS here")
		}
		require.NoError(t, r.deploy(after), "after a failure of %s", db.sent[min(n, len(db.sent))-1])
		r.settle()
		r.expectStates("sat_thing WHERE state IS NOT NULL", "A@1 B@2")
		r.expect("SELECT colour FROM feed", "red", "red")
		require.NoError(t, r.Close())
	}
}

func TestRedeployRefusesToLengthenBinary(t *testing.T) {
	model := func(length string) vault.Model {
		return parse(t, "{name: m, sources: {name: s, columns: {b: BINARY("+length+")}}}")
	}
	inBothModes(t, model("1"), func(t *testing.T, r *rig) {
		require.ErrorContains(t, r.deploy(model("2")), "cannot redeploy: column B would change from BINARY(1) to BINARY(2)")
	})
}

func TestRedeployToNothing(t *testing.T) {
	inBothModes(t, parse(t, "{name: m, views: {name: v, query: SELECT 1 AS one}}"), func(t *testing.T, r *rig) {
		require.NoError(t, r.deploy(vault.Model{Name: "m"}))
		r.expect("SHOW VIEWS")
		r.expect("SELECT * FROM m_manifest")
	})
}

// A manifest outlives the firn that wrote it. If this fails, as it will when hashkey.Config
// gains a field, every deployed vault would refuse its own model: keep the old fingerprint.
func TestManifestOfTheFirstReleaseStillFits(t *testing.T) {
	inBothModes(t, plainThings(t), func(_ *testing.T, r *rig) {
		const config = "{0 false || {true true true ^^ 1} {true true true ^^ 0}    [] []  true false false    }"
		r.expect(`SELECT DISTINCT definition = LEFT(SHA2('"`+config+`"'), 16) FROM things_manifest WHERE part = 'hash configuration'`, "true")
	})
}

// ofTasks returns one column of SHOW TASKS.
func (r *rig) ofTasks(column string) (cells []string) {
	result, err := r.Query(r.t.Context(), `SHOW TASKS; SELECT "`+column+`" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))`)
	require.NoError(r.t, err)
	for _, row := range result.Rows {
		cells = append(cells, cell(row[0]))
	}
	return cells
}

func TestLoadersRunWhereTheModelSays(t *testing.T) {
	for _, mode := range []string{native, asSQL} {
		for warehouse, want := range map[string]string{"": "NULL", "elt": "ELT"} {
			r, m := newRig(t, mode), plainThings(t)
			if m.Warehouse = warehouse; warehouse != "" {
				require.ErrorIs(t, r.deploy(m), firn.ErrNotFound)
				r.exec("CREATE WAREHOUSE elt", "USE WAREHOUSE compute_wh")
			}
			require.NoError(t, r.deploy(m))
			require.Equal(t, []string{want}, slices.Compact(r.ofTasks("warehouse")))
		}
	}
}

func TestReplayRevivesAStaleVault(t *testing.T) {
	m := checkedVans(t)
	m.Satellites = append(m.Satellites, vault.Satellite{Name: "seen", Parent: "van", From: []string{"feed"}, Kind: vault.Status})
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.land("brg_parked_as_of", storage.Row{day(2)}, storage.Row{day(3)})
		r.load("feed", states("V", "X@1")...)
		roots := slices.DeleteFunc(r.ofTasks("name"), func(name string) bool { return strings.HasSuffix(name, "_CHECK") })
		alter := func(how string) { r.exec("ALTER TASK " + strings.Join(roots, how+"; ALTER TASK ") + how) }
		alter(" SUSPEND")
		r.exec("DELETE FROM feed", "DELETE FROM brg_parked_as_of WHERE DAY(as_of) = 3")
		r.land("feed", states("W", "Y@2")...)
		require.NoError(t, r.Advance(t.Context(), 20*24*time.Hour))

		for _, table := range r.Tables() {
			require.NoError(t, r.Replay(t.Context(), r.DB(), table, time.Time{}))
		}
		alter(" RESUME")
		r.settle()
		r.expect("SELECT id, status FROM sat_seen_current JOIN hub_van USING (van_hk)", "V D", "W I")
		r.expect("SELECT id, as_of FROM brg_parked JOIN hub_van USING (van_hk)", "V @2", "W @2")
		require.Empty(t, r.violations())
	})
}

func TestAlteredObjectsFailTheLoad(t *testing.T) {
	for damage, want := range map[string]string{
		"DROP TABLE sat_thing":                    "SAT_THING' does not exist",
		"ALTER TABLE sat_thing DROP COLUMN state": "STATE",
		"ALTER TABLE feed DROP COLUMN state":      "STATE",
	} {
		inBothModes(t, plainThings(t), func(t *testing.T, r *rig) {
			r.land("feed", states("k", "A@1")...)
			r.exec(damage)
			require.ErrorContains(t, errors.Join(r.failures()...), want)
		})
	}
}

func TestMisuse(t *testing.T) {
	ctx, r := t.Context(), newRig(t, native)
	require.NoError(t, r.deploy(plainThings(t)))
	_, err := r.Violations(ctx, r.DB())
	require.ErrorContains(t, err, "has no checks")

	var none vault.Vault
	require.Empty(t, none.Tables())
	require.ErrorIs(t, none.Replay(ctx, r.DB(), "t", time.Time{}), firn.ErrInvalid)
	_, err = none.Audit(ctx, r.DB())
	require.ErrorIs(t, err, firn.ErrInvalid)
	_, err = none.Violations(ctx, r.DB())
	require.ErrorIs(t, err, firn.ErrInvalid)

	require.NoError(t, r.Close())
	require.ErrorIs(t, r.deploy(plainThings(t)), firn.ErrClosed)
}

func TestReplayFollowsAReplacedSource(t *testing.T) {
	for _, change := range []string{"CREATE OR REPLACE TABLE feed LIKE feed", "CREATE TABLE next LIKE feed; ALTER TABLE next SWAP WITH feed"} {
		inBothModes(t, plainThings(t), func(t *testing.T, r *rig) {
			r.load("feed", states("k", "A@1")...)
			r.exec(change)
			r.land("feed", states("k", "B@2")...)
			require.NoError(t, r.Replay(t.Context(), r.DB(), "hub_thing", time.Time{}))
			r.replay("sat_thing")
			r.load("feed", states("k", "C@3")...)
			r.expectStates("sat_thing", "A@1 B@2 C@3")
		})
	}
}

func TestLoadersFollowTheirSchema(t *testing.T) {
	inBothModes(t, plainThings(t), func(_ *testing.T, r *rig) {
		r.load("feed", states("k", "A@1")...)
		r.exec("CREATE SCHEMA twin CLONE public; USE SCHEMA public; ALTER TASK twin.tsk_feed_to_sat_thing_thing_hk RESUME")
		r.land("public.feed", states("k", "B@2")...)
		r.load("twin.feed", states("k", "C@2")...)
		r.expectStates("public.sat_thing", "A@1 B@2")
		r.expectStates("twin.sat_thing", "A@1 C@2")

		r.exec("ALTER SCHEMA public RENAME TO raw", "ALTER DATABASE test RENAME TO prod")
		r.load("prod.raw.feed", states("k", "D@3")...)
		r.expectStates("prod.raw.sat_thing", "A@1 B@2 D@3")
	})
}
