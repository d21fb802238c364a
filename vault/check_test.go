package vault_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/vault"
)

func described(violations []vault.Violation) (lines []string) {
	for _, v := range violations {
		lines = append(lines, v.String())
	}
	return lines
}

func (r *rig) violations() []string {
	r.t.Helper()
	found, err := r.Violations(r.t.Context(), r.DB())
	require.NoError(r.t, err)
	return described(found)
}

func (r *rig) audit() []string {
	r.t.Helper()
	found, err := r.Audit(r.t.Context(), r.DB())
	require.NoError(r.t, err)
	return described(found)
}

func checkedVans(t *testing.T) vault.Model {
	m := parse(t, vans)
	m.Checks = true
	m.Satellites = append(m.Satellites, vault.Satellite{Name: "van", Parent: "van", From: []string{"feed"}, Payload: []string{"state"}, Ghost: true})
	return m
}

func TestChecksFire(t *testing.T) {
	const v, w, vx = "5206560A306A2E085A437FD258EB57CE", "61E9C06EA9A85A5088A499DF6458D276", "(SELECT MD5_BINARY('V||X'))"
	const lose = "; CREATE TEMPORARY TABLE lost AS SELECT * FROM "
	for damage, want := range map[string][]string{
		"INSERT INTO hub_van SELECT * FROM hub_van":                                         {"HUB_VAN: duplicate: " + v},
		"INSERT INTO lnk_parked SELECT * FROM lnk_parked":                                   {"LNK_PARKED: duplicate: VX"},
		"INSERT INTO sat_van SELECT * FROM sat_van WHERE state = 'X'":                       {"SAT_VAN: duplicate: " + v},
		"INSERT INTO sat_parked SELECT * FROM sat_parked":                                   {"SAT_PARKED: duplicate: VX"},
		"INSERT INTO sat_van (van_hk, load_ts) SELECT MD5_BINARY('W'), '2020-01-01'":        {"SAT_VAN: orphan: " + w},
		"INSERT INTO lnk_parked SELECT x'00', x'01', depot_hk, load_ts, '' FROM lnk_parked": {"LNK_PARKED: orphan: 01"},
		"INSERT INTO feed VALUES ('V', 'Y', '2020-01-01', 1)":                               {"SAT_VAN: tied: " + v},

		"INSERT INTO feed VALUES ('V', 'Y', '2020-01-02', 1)" + lose + "str_feed_to_sat_van_van_hk": {"SAT_VAN: not loaded: " + v},
		"INSERT INTO feed VALUES ('W', 'X', '2020-01-02', 1)" + lose + "str_feed_to_hub_van_van_hk": {
			"HUB_VAN: not loaded: " + w, "LNK_PARKED: orphan: " + w, "SAT_VAN: orphan: " + w,
		},
	} {
		inBothModes(t, checkedVans(t), func(t *testing.T, r *rig) {
			r.load("feed", states("V", "X@1")...)
			require.Empty(t, r.violations())
			_, err := r.Exec(t.Context(), damage)
			require.NoError(t, err)
			r.settle()
			var expected []string
			for _, line := range want {
				expected = append(expected, strings.Replace(line, "VX", r.rows("SELECT " + vx)[0], 1))
			}
			require.ElementsMatch(t, expected, r.violations(), damage)
			require.ElementsMatch(t, expected, r.audit(), damage)
		})
	}
}

func TestAuditFindsDeletedRows(t *testing.T) {
	inBothModes(t, checkedVans(t), func(t *testing.T, r *rig) {
		r.load("feed", states("V", "X@1")...)
		r.exec("DELETE FROM hub_depot")
		const x = "02129BB861061D1A052C592E2DC6B383"
		require.Equal(t, []string{"HUB_DEPOT: not loaded: " + x, "LNK_PARKED: orphan: " + x}, r.audit())
		r.replay("hub_depot")
		require.Empty(t, r.audit())
	})
}

func TestWaitingRowsAreNoViolation(t *testing.T) {
	inBothModes(t, checkedVans(t), func(t *testing.T, r *rig) {
		r.exec("ALTER TASK tsk_feed_to_hub_van_van_hk SUSPEND")
		r.load("feed", states("V", "X@1")...)
		r.expect("SELECT COUNT(*) FROM hub_van", "0")
		require.Empty(t, r.violations())
		require.Empty(t, r.audit())
	})
}

func TestChecksCountEachLoad(t *testing.T) {
	inBothModes(t, checkedVans(t), func(_ *testing.T, r *rig) {
		r.load("feed", states("V", "X@1")...)
		r.exec("DELETE FROM vans_checks")
		r.load("feed", append(states("V", "X@2 Y@3"), states("W", "X@1 Y@2")...)...)
		r.expect("SELECT table_name, check_name, row_count FROM vans_checks WHERE table_name LIKE '%_VAN'",
			"HUB_VAN staged rows 4", "HUB_VAN new rows 1", "HUB_VAN new keys 1",
			"SAT_VAN staged rows 4", "SAT_VAN new rows 3", "SAT_VAN new keys 1")
	})
}

func TestChecksOfANaturalKey(t *testing.T) {
	m := things(t, "load_time: at", "payload: state, ghost: true")
	m.Checks, m.Hubs[0].HashKey = true, []string{"id"}
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.load("feed", states("k", "A@1")...)
		require.Empty(t, r.audit(), "the ghost is no orphan")
	})
}

func TestANullKeyIsAnOrphan(t *testing.T) {
	m := plainThings(t)
	m.Checks = true
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.exec("INSERT INTO sat_thing (load_ts) VALUES ('2020-01-01')")
		r.settle()
		require.Equal(t, []string{"SAT_THING: orphan: NULL"}, r.violations())
		require.Equal(t, r.violations(), r.audit())
	})
}
