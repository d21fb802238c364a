package vault

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/vault/internal/model"
)

var update = flag.Bool("update", false, "rewrite schema.json")

func TestSchemaIsCurrent(t *testing.T) {
	want, err := model.FileFormat().Schema("A Data Vault model for firn", Model{})
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile("schema.json", want, 0o644))
	}
	got, err := os.ReadFile("schema.json")
	require.NoError(t, err)
	require.Equal(t, string(want), string(got), "run go test ./vault -run Schema -update")
}

const sound = `name: shop
hash: automatedv
sources:
  - name: orders
    columns: {id: NUMBER, customer_id: NUMBER, status: VARCHAR, at: DATE}
    load_time: at
hubs:
  - {name: order, key: id, from: orders}
  - {name: customer, key: customer_id, from: orders}
links:
  - {name: sale, hubs: [order, customer], from: orders}
satellites:
  - name: order
    parent: order
    from: orders
    payload:
      - status
pits: {name: order, parent: order, satellites: order}
bridges: {name: sales, hub: customer, path: sale}
views: {name: mart, query: SELECT 1 AS one}
`

func TestBadModels(t *testing.T) {
	for _, c := range [][3]string{
		{"payload:", "paylaod:", "line 16: satellites[0].paylaod: there is no key called paylaod. Did you mean payload?"},
		{"- status", "- statsu", "line 17: satellites[0].payload[0]: there is no column of source ORDERS called STATSU. Did you mean STATUS?"},
		{"parent: order\n", "parent: ordre\n", "line 14: satellites[0].parent: there is no hub or link called ORDRE. Did you mean ORDER?"},
		{"id, from: orders", "id, from: order", "line 8: hubs[0].from[0]: there is no source called ORDER. Did you mean ORDERS?"},
		{"key: id", "key: idd", "line 8: hubs[0].key: there is no column of source ORDERS called IDD. Did you mean ID?"},
		{"key: id, ", "", "line 8: hubs[0].key: a hub needs a business key"},
		{"[order, customer]", "[order, order]", "line 11: links[0].hubs[1]: the link has ORDER twice; give each end a role"},
		{"[order, customer]", "[order, {hub: order, role: old}]", "source ORDERS does not say which columns hold the key of OLD"},
		{"name: customer", "name: ORDER", "line 9: hubs[1].name: there is already a hub, link or role called ORDER"},
		{"at: DATE", "at: VARCHAR", "line 6: sources[0].load_time: AT is VARCHAR(16777216), not a date or timestamp"},
		{"at: DATE", "at: DAET", "line 5: sources[0].columns.at: "},
		{"at: DATE", "at: DATE, ID: DATE", "line 5: sources[0].columns: there is already a column called ID"},
		{"load_time: at", "derived: {name: x, sql: '1); DROP TABLE t; --', type: NUMBER}", "line 6: sources[0].derived[0].sql: "},
		{"load_time: at", "derived: {name: x, sql: UPPER(stats), type: VARCHAR}", "called STATS. Did you mean STATUS?"},
		{"load_time: at", "derived: {name: x, sql: id}", "sources[0].derived[0].type: a type is required"},
		{"load_time: at", "keys: {order: [id, at]}", "line 6: sources[0].keys.order: the key of hub ORDER has 1 columns, not 2"},
		{"automatedv", "automatdv", "line 2: hash.preset: automatdv is not one of automatedv, cuba, datavault4dbt, diepvries. Did you mean automatedv?"},
		{"hash: automatedv", "checks: maybe", `line 2: checks: expected a bool, not "maybe"`},
		{"hash: automatedv", "schedule: 1 SECOND", "line 2: schedule: "},
		{"hash: automatedv", "name: again", "line 2: name: there is already a key called name"},
		{"hash: automatedv", "hash: [", "line "},
		{"name: shop", "", "name: a name is required"},
		{"- status", "- status\n    driving: order", "line 18: satellites[0].driving: this does not apply to a satellite of kind standard"},
		{"- status", "- status\n      - STATUS", "there is already a column called STATUS"},
		{"payload:\n      - status", "kind: effectivity", "belongs to a link, and ORDER is a hub"},
		{"parent: order, sat", "parent: customer, sat", "line 18: pits[0].satellites[0]: SAT_ORDER is no satellite of CUSTOMER"},
		{"path: sale", "path: {link: sale, enter: order}", "cannot enter link SALE by ORDER"},
		{"SELECT 1 AS one", "SELECT 1; DROP TABLE t", "line 20: views[0].query: a view is one query"},
		{"name: mart", "name: hub_order", "there is already a table, view or stream called HUB_ORDER"},
		{"at: DATE", "at: DATE, record_source: VARCHAR", "line 5: sources[0].columns: RECORD_SOURCE would be hidden by the column of that name that STG_ORDERS adds; declare it as record_source"},
		{"at: DATE", "at: DATE, DV$X: DATE", "the column name DV$X is reserved"},
		{"at: DATE", "at: DATE, sale_hk: DATE, sat_order_hashdiff: DATE", "already a column of STG_ORDERS called SAT_ORDER_HASHDIFF"},
		{"name: mart", "name: " + strings.Repeat("m", 256), "is longer than 255 characters"},
		{"sources:", "sources:\n  - {name: orders, columns: {id: NUMBER}}", "already a source called ORDERS"},
		{"sources:", "sources:\n  - {name: bare}", "a source needs its columns"},
		{"load_time: at", "keys: {order: id, ORDER: id}", "already a key called ORDER"},
		{"id, from: orders", "id, from: [orders, orders]", "source ORDERS is listed twice"},
		{"[order, customer]", "[order]", "a link needs two hubs"},
		{"[order, customer]", "[order, client]", "no hub called CLIENT"},
		{"[order, customer]", "[order, {hub: order, role: customer}]", "already a hub, link or role called CUSTOMER"},
		{"    from: orders\n", "", "name at least one source"},
		{"    payload:\n      - status\n", "", "a satellite needs a payload"},
		{"- status", "- status\n    kind: multi_active", "needs a child key"},
		{"- status", "- status\n    only_newer: true\n    correct_late: true", "cannot both drop late rows"},
		{"- status", "- status\n    hash_diff: id\n    added: at", "when the source gives the hashdiff"},
		{"- status", "- status\n    effective: id\n  - {name: order, parent: order, from: orders, kind: status}", "already a satellite called ORDER"},
		{"- status", "- status\n  - {name: e, parent: sale, from: orders, kind: effectivity, driving: [order, customer]}", "the driving key is the whole link"},
		{"- status", "- status\n  - {name: e, parent: sale, from: orders, kind: effectivity, driving: van}", "no end of link SALE called VAN"},
		{"- status", "- status\n  - {name: x, parent: sale, from: orders, kind: tracking}", "feeds no satellite of SALE to track"},
		{", satellites: order}", "}", "name at least one satellite"},
		{", path: sale", "", "a bridge crosses at least one link"},
		{"path: sale", "path: order", "has 0 ways to enter ORDER"},
		{"views:", "references: {name: r, from: orders}\nviews:", "a reference table needs a key"},
		{sound, "{name: m, sources: [{name: a, columns: {id: DATE}, load_time: id}, {name: b, columns: {id: DATE}}], hubs: {name: h, key: id}, " +
			"satellites: {name: s, parent: h, from: [a, b], payload: id}}", "source A declares LOAD_TS and B does not"},
		{sound, "{name: m, sources: [{name: a, columns: {id: DATE}}, {name: b, columns: {id: NUMBER}}], references: {name: r, key: id, from: [a, b]}}", "ID is DATE, but source B gives NUMBER"},
		{sound, "", "holds no model"},
	} {
		require.Contains(t, sound, c[0])
		_, err := ParseYAML([]byte(strings.Replace(sound, c[0], c[1], 1)))
		require.ErrorContains(t, err, c[2])
	}
}

func TestErrorsHaveKindsAndPlaces(t *testing.T) {
	_, err := ParseYAML([]byte(strings.Replace(sound, "- status", "- statsu", 1)))
	require.ErrorIs(t, err, firn.ErrNotFound)
	var details *firn.Error
	require.ErrorAs(t, err, &details)
	require.Equal(t, 17, details.Line)
	require.Equal(t, "satellites[0].payload[0]", details.Object)
	require.EqualError(t, Model{Name: "m", Hubs: []Hub{{Name: "h", Key: []string{"id"}, From: []string{"s"}}}}.Check(),
		"hubs[0].from[0]: there is no source called S.")
}

func TestHashSettings(t *testing.T) {
	m, err := ParseYAML([]byte("{name: m, hash: {preset: cuba, algorithm: sha256, tenant: eu, keys: {upper: false, null_text: '?'}}}"))
	require.NoError(t, err)
	want := hashkey.Cuba()
	want.Algorithm, want.Tenant, want.Keys.Upper, want.Keys.NullText = hashkey.SHA256, "eu", false, "?"
	require.Equal(t, want, m.Hash)
}

// Whatever a file holds, it is refused, or else its SQL can be printed.
func FuzzParseYAML(f *testing.F) {
	f.Add(sound)
	words := strings.FieldsFunc(sound, func(r rune) bool { return strings.ContainsRune(" \n,:{}[]-", r) })
	for i, word := range words {
		f.Add(strings.Replace(sound, word, words[(i*7+3)%len(words)], 1))
		f.Add(strings.ReplaceAll(sound, " "+word, " ~"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := ParseYAML([]byte(text)); err == nil {
			_, err = m.SQL()
			require.NoError(t, err)
		}
	})
}
