package vault_test

import (
	"os"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

// version1 returns a vault that the first release deployed, and its model. The scripts
// in testdata/v1 are what that release printed, manifest included. Never rewrite them.
func version1(t *testing.T, name, mode string) (*rig, vault.Model) {
	script, err := os.ReadFile("testdata/v1/" + name + ".sql")
	require.NoError(t, err)
	text, err := os.ReadFile("testdata/v1/" + name + ".yaml")
	require.NoError(t, err)
	r := newRig(t, mode)
	r.exec(string(script))
	return r, parse(t, string(text))
}

func TestVaultOfVersion1IsTakenOverWhole(t *testing.T) {
	parked := func(id, depot string, n int) storage.Row { return storage.Row{id, depot, "High St", "Oban", day(n)} }
	for _, mode := range []string{native, asSQL} {
		r, m := version1(t, "fleet", mode)
		r.land("pit_depot_as_of", storage.Row{day(1)})
		r.load("feed", parked("v", "p", 1), parked("w", "p", 1), parked("v", "q", 2), parked("v", "q", 4))
		r.land("feed", parked("v", "p", 5))
		r.exec("DELETE FROM feed WHERE id = 'w'")
		before := map[string][]string{}
		for _, table := range []string{"hub_van", "hub_depot", "lnk_parked", "sat_van", "sat_van_repeats", "sat_parked", "sat_seen", "sat_depot WHERE address IS NOT NULL"} {
			before[table] = r.rows("SELECT * FROM " + table)
		}

		require.NoError(t, r.deploy(m))
		for table, rows := range before {
			r.expect("SELECT * FROM "+table, rows...)
		}
		r.expect("SELECT definition FROM fleet_manifest WHERE kind = 'version'", "2")
		r.expect("SELECT p.depot, address IS NULL FROM pit_depot p JOIN sat_depot s ON s.depot = sat_depot_depot AND load_ts = sat_depot_load_ts", "p false", "q true")

		r.load("feed", parked("v", "r", 3))
		r.expect("SELECT depot, s.load_ts FROM sat_van s JOIN hub_van USING (van_hk) WHERE id = 'v'", "p @1", "q @2", "r @3", "q @4", "p @5")
		r.expect("SELECT id, depot FROM sat_parked_live JOIN hub_van USING (van_hk)", "v p", "w p")
		r.expect("SELECT id FROM sat_van_live JOIN hub_van USING (van_hk)", "v")
		r.expect("SELECT COUNT(*) FROM sat_depot", "4")
		require.Empty(t, r.violations())
		require.Empty(t, r.audit())

		tasks := r.rows("SHOW TASKS")
		require.NoError(t, r.deploy(m))
		require.Equal(t, tasks, r.rows("SHOW TASKS"))
	}
}

func TestDatavault4dbtOfVersion1GainsItsTokens(t *testing.T) {
	for _, mode := range []string{native, asSQL} {
		r, m := version1(t, "quoted", mode)
		r.load("feed", states("k", `a\b@1`)...)
		require.NoError(t, r.deploy(m))
		r.load("feed", states("k", `a\b@2 x||y@3`)...)
		r.expectStates("sat_thing", `a\b@1 x||y@3`)

		m.Hash.Tokens = []hashkey.Escape{{Old: "||", New: "bars"}}
		require.ErrorContains(t, r.deploy(m), "its hash tokens would change")
	}
}

func TestBlanksInsideAStringAlterAHash(t *testing.T) {
	for _, mode := range []string{native, asSQL} {
		r, m := version1(t, "fleet", mode)
		withAddress := func(sql string) vault.Model {
			m.Sources[0].Derived[0].SQL = sql
			return m
		}
		for range 2 { // first under the manifest of version 1
			require.ErrorContains(t, r.deploy(withAddress("street || ' ' || town")), "the stored hashes would be altered, as ADDRESS from FEED is made of")
			require.NoError(t, r.deploy(withAddress("street\n  || '\n'  ||  town")))
		}
	}
}

func TestManifestOfALaterVersionIsRefused(t *testing.T) {
	inBothModes(t, plainThings(t), func(t *testing.T, r *rig) {
		r.exec("UPDATE things_manifest SET definition = '3' WHERE kind = 'version'")
		require.ErrorContains(t, r.deploy(plainThings(t)), "the manifest is of version 3, and this firn knows up to 2")
	})
}

// A setting that the manifest does not record could change under a deployed vault.
func TestManifestKnowsEverySettingOfAHash(t *testing.T) {
	require.Equal(t, 21, reflect.TypeFor[hashkey.Config]().NumField())
	require.Equal(t, 5, reflect.TypeFor[hashkey.Rules]().NumField())
}
