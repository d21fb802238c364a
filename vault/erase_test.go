package vault_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

const personal = `
name: m
checks: true
sources:
  - {name: crm, columns: {id: NUMBER, email: VARCHAR, town: VARCHAR, size: NUMBER, note: VARCHAR, at: TIMESTAMP_NTZ}, load_time: at, DELIVERY}
  - name: web
    columns: {doc: VARIANT}
    derived: [{name: id, sql: "doc:id", type: VARCHAR}, {name: alias, sql: "doc:alias", type: VARCHAR}]
hubs: [{name: person, key: id, from: [crm, web]}, {name: town, key: town, from: crm}, {name: login, key: id, from: crm, extra: email}]
links: {name: home, hubs: [person, town], from: crm, payload: email}
satellites:
  - {name: email, parent: person, from: crm, payload: email, correct_late: true, ghost: true}
  - {name: emails, parent: person, from: crm, kind: multi_active, child_key: email}
  - {name: alias, parent: person, from: web, payload: alias}
  - {name: seen, parent: person, from: crm, kind: tracking}
  - {name: status, parent: person, from: crm, kind: status}
  - {name: letters, parent: home, from: crm, payload: email}
  - {name: home, parent: home, from: crm, kind: effectivity, driving: person, extra: email}
  - {name: town, parent: town, from: crm, payload: size}
pits: {name: person, parent: person, satellites: [email, status]}`

// holding returns the tables of the schema that have some text in a row.
func (r *rig) holding(text string) (tables []string) {
	for _, table := range r.rows("SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE'") {
		if strings.Contains(strings.Join(r.rows(`SELECT * FROM "`+table+`"`), "\n"), text) {
			tables = append(tables, table)
		}
	}
	return tables
}

func (r *rig) erase(hub string, key ...string) {
	r.t.Helper()
	require.NoError(r.t, r.Erase(r.t.Context(), r.DB(), vault.Erasure{Hub: hub, Key: key}))
}

func TestErasureIsWholeAndLasts(t *testing.T) {
	ann := func(email string, n int) storage.Row {
		return storage.Row{1, email, "Oban", 8, "ann@ in a note", day(n)}
	}
	bob := func(n int) storage.Row { return storage.Row{2, "bob@x", "Oban", 8, nil, day(n)} }
	for _, delivery := range []string{"", "delivery: full", "delivery: in_place", `deleted: "size = 0"`} {
		inBothModes(t, parse(t, strings.Replace(personal, "DELIVERY", delivery, 1)), func(t *testing.T, r *rig) {
			r.land("pit_person_as_of", storage.Row{day(4)})
			r.land("web", storage.Row{map[string]any{"id": "1", "alias": "ann@web"}}, storage.Row{map[string]any{"id": "2", "alias": "bob@web"}})
			r.load("crm", ann("ann@x", 1), bob(1))
			r.load("crm", ann("ann@x", 3), bob(3))
			r.land("crm", ann("ann@unread", 4), bob(4))
			require.Contains(t, r.holding("ann@"), "SAT_EMAIL_REPEATS")
			bobs := r.holding("bob@")

			r.erase("person", "1")
			require.Equal(t, []string{"CRM", "HUB_LOGIN"}, r.holding("ann@"), "another hub keeps it too")
			r.erase("login", "1")
			r.erase("login", "1")
			r.expect("SELECT COUNT(*) FROM m$erased", "3")
			r.expect("SELECT id, email, size, note FROM crm WHERE id = 1 LIMIT 1", "1 ann@x 8 NULL")
			r.expect("SELECT sat_email_load_ts FROM pit_person", "@1", "1900-01-01 00:00:00")
			r.exec("DELETE FROM crm WHERE id = 1")

			r.load("crm", ann("ann@late", 2), bob(2), storage.Row{1, "ann@new", "Wick", 1, nil, day(5)}, bob(5))
			for _, table := range slices.DeleteFunc(r.Tables(), func(name string) bool { return name == "SAT_ALIAS" }) {
				r.replay(table)
			}
			require.Equal(t, []string{"CRM"}, r.holding("ann@"))
			require.Equal(t, bobs, r.holding("bob@"))
			r.expect("SELECT DISTINCT id FROM xts_seen JOIN hub_person USING (person_hk)", "2")
			r.expect("SELECT town FROM sat_town JOIN hub_town USING (town_hk)", "Oban", "Wick")
			require.GreaterOrEqual(t, r.counts("SAT_EMAIL")[vault.ErasedRows], 2)
			require.Empty(t, r.violations())
			require.Empty(t, r.audit())
		})
	}
}

func TestErasureAsAScript(t *testing.T) {
	m := things(t, "load_time: at", "payload: state, correct_late: true")
	const key = `it's $$ -- "k"`
	script, err := m.EraseSQL(vault.Erasure{Hub: "thing", Key: []string{" " + strings.ToUpper(key)}})
	require.NoError(t, err)
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.load("feed", states(key, "ann@1 ann@3")...)
		r.exec(script)
		require.Empty(t, r.holding("ann"))
		r.load("feed", states(key, "other@2")...)
		r.expect("SELECT * FROM sat_thing_current")

		r.exec("DELETE FROM things$erased")
		r.load("feed", states(key, "back@4")...)
		r.expectStates("sat_thing", "back@4")
	})
}

func TestErasureIsAllOrNothing(t *testing.T) {
	inBothModes(t, things(t, "load_time: at", "payload: state, correct_late: true"), func(t *testing.T, r *rig) {
		r.load("feed", states("k", "ann@1")...)
		r.exec("DROP TABLE sat_thing_repeats")
		require.ErrorIs(t, r.Erase(t.Context(), r.DB(), vault.Erasure{Hub: "thing", Key: []string{"k"}}), firn.ErrNotFound)
		r.expectStates("sat_thing", "ann@1")
		r.expect("SELECT * FROM things$erased")
	})
}

func TestErasureOfOtherKeys(t *testing.T) {
	m := parse(t, `
name: m
sources: {name: feed, columns: {id: NUMBER, given_hk: BINARY(16), code: NUMBER, day: DATE, email: VARCHAR}}
hubs: [{name: given, key: id, from: feed}, {name: plain, key: [code, day], hash_key: [code, day], from: feed}]
references: {name: code, key: code, payload: email, from: feed}
satellites:
  - {name: given, parent: given, from: feed, payload: email}
  - {name: plain, parent: plain, from: feed, payload: email}
  - {name: code, parent: code, from: feed, payload: email}`)
	inBothModes(t, m, func(t *testing.T, r *rig) {
		r.step("INSERT INTO feed SELECT 7, MD5_BINARY('elsewhere'), 2, '2020-01-01', 'ann@x'")
		for want, e := range map[string]vault.Erasure{
			"no hub or reference table GIVN. Did you mean GIVEN?": {Hub: "givn", Key: []string{"7"}},
			"the key is CODE, DAY, so it takes 2 values, not 1":   {Hub: "plain", Key: []string{"2"}},
			"1.5 is no value of CODE":                             {Hub: "code", Key: []string{"1.5"}},
			"no source has the collision code EU":                 {Hub: "code", Key: []string{"2"}, CollisionCode: "EU"},
			"HUB_GIVEN has no such key":                           {Hub: "given", Key: []string{"8"}},
		} {
			require.ErrorContains(t, r.Erase(t.Context(), r.DB(), e), want)
		}
		r.erase("given", "7")
		r.erase("plain", "2", "2020-01-01")
		r.erase("code", "2")
		require.Equal(t, []string{"FEED"}, r.holding("ann@"), "each time, another table needed the column")
	})
}
