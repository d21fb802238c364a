package vault_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault"
)

// A scenario is one of AutomateDV's loader tests, as FORMAT.md beside the files describes it.
type scenario struct {
	Ordered bool
	Hash    struct {
		Algorithm string
		Upper     bool
	}
	Sources map[string]struct {
		Columns, Types []string
		Derived        map[string]struct{ Column, Value string }
		Hashing        map[string]struct {
			Columns  []string
			Hashdiff bool
		}
	}
	Tables []*scenarioTable
	Loads  []struct {
		Sources map[string][]storage.Row
		AsOf    []string `json:"as_of"`
		Expect  map[string][]storage.Row
	}
}

type scenarioTable struct {
	Name, Kind           string
	From, Columns, Types []string
	Initial              []storage.Row
	Roles                struct {
		PK, NK, FK, CDK, Extra, Payload, Driving, Secondary []string
		LDTS, Source, Eff, Start, End, Hashdiff, Satellite  string

		HashdiffFrom string `json:"hashdiff_from"`
		AsOf         string `json:"as_of"`
		Tracked      []vault.Track
		Satellites   []struct{ Table, PK, LDTS string }
		Walk         []struct {
			Link, Enter, Leave, PK string
			EffSat                 string `json:"eff_sat"`
		}
	}
	Options struct {
		OnlyNewer   bool   `json:"only_newer"`
		AutoEndDate bool   `json:"auto_end_date"`
		GhostSource string `json:"ghost_source"`
		MissingKey  string `json:"missing_key"`
	}

	stored  string            // the vault's name for the table
	renamed map[string]string // and for its columns
}

func TestScenarios(t *testing.T) {
	folder := cmp.Or(os.Getenv("FIRN_SCENARIOS"), "../../shared/outside/vault")
	files, err := filepath.Glob(filepath.Join(folder, "*.json"))
	require.NoError(t, err)
	if len(files) == 0 {
		require.Empty(t, os.Getenv("FIRN_SCENARIOS"), "the folder holds no scenario")
		t.Skipf("AutomateDV's scenarios are not in %s; set FIRN_SCENARIOS to their folder", folder)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".json"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			var s scenario
			require.NoError(t, json.Unmarshal(text, &s))
			inBothModes(t, s.model(t), s.play)
		})
	}
}

func (s *scenario) play(t *testing.T, r *rig) {
	for _, table := range s.Tables {
		for i, row := range table.Initial {
			columns := table.storedColumns()
			if s.Ordered {
				columns, row = append(columns, "LOAD_SEQ"), append(slices.Clip(row), i-len(table.Initial))
			}
			if key, _ := row[0].(string); table.Options.GhostSource != "" && strings.Trim(key, "0") == "" {
				r.exec("DELETE FROM " + table.stored + " WHERE load_ts = '1900-01-01'") // the scenario starts with its own ghost row
			}
			r.exec("INSERT INTO " + table.stored + " (" + strings.Join(columns, ", ") + ") SELECT " + table.literals(row))
		}
	}
	arrivals := 0
	for _, load := range s.Loads {
		for name, rows := range load.Sources {
			rows = slices.Clone(rows)
			for i := 0; s.Ordered && i < len(rows); i++ {
				arrivals++
				rows[i] = append(slices.Clip(rows[i]), arrivals)
			}
			r.land(name, rows...)
		}
		for _, table := range s.Tables {
			if table.Roles.AsOf != "" {
				table.setTimes(r, load.AsOf)
			}
		}
		r.settle()
		for name, want := range load.Expect {
			s.table(name).compare(t, r, want)
		}
	}
}

// setTimes changes only the as-of times that differ, so that later loads refresh the table in part.
func (table *scenarioTable) setTimes(r *rig, times []string) {
	name, wanted := table.stored+"_AS_OF", "SELECT column1::TIMESTAMP_NTZ FROM VALUES ('"+strings.Join(times, "'), ('")+"')"
	r.exec("DELETE FROM "+name+" WHERE as_of NOT IN ("+wanted+")", "INSERT INTO "+name+" "+wanted+" EXCEPT SELECT as_of FROM "+name)
}

func (table *scenarioTable) compare(t *testing.T, r *rig, want []storage.Row) {
	columns := table.storedColumns()
	for i, typ := range table.Types {
		columns[i] += "::" + typ
	}
	var expected []string
	for _, row := range want {
		row = slices.Clone(row)
		for i := range row {
			if row[i] == table.Options.MissingKey && table.Kind == "pit" {
				row[i] = strings.Repeat("0", len(row[0].(string)))
			}
		}
		expected = append(expected, r.rows("SELECT "+table.literals(row))...)
	}
	require.ElementsMatch(t, expected, r.rows("SELECT "+strings.Join(columns, ", ")+" FROM "+table.stored))
}

func (table *scenarioTable) storedColumns() (names []string) {
	for _, name := range table.Columns {
		names = append(names, cmp.Or(table.renamed[name], name))
	}
	return names
}

func (table *scenarioTable) literals(row storage.Row) string {
	texts := make([]string, len(row))
	for i, v := range row {
		if text, ok := v.(string); ok {
			texts[i] = ident.Literal(text) + "::" + table.Types[i]
		} else {
			texts[i] = cell(v)
		}
	}
	return strings.Join(texts, ", ")
}

func (s *scenario) table(name string) *scenarioTable {
	return s.Tables[slices.IndexFunc(s.Tables, func(t *scenarioTable) bool { return t.Name == name })]
}

// A translation is a scenario as a model. A scenario has only the tables under
// test, so the hubs and links that they refer to are declared as another model's.
type translation struct {
	vault.Model
	*scenario
	t *testing.T
}

func (s *scenario) model(t *testing.T) vault.Model {
	m := translation{vault.Model{Name: "scenario", Hash: hashkey.AutomateDV()}, s, t}
	c := &m.Model.Hash
	c.Algorithm = map[string]hashkey.Algorithm{"md5": hashkey.MD5, "sha1": hashkey.SHA1, "sha256": hashkey.SHA256}[s.Hash.Algorithm]
	c.Keys.Upper, c.Diffs.Upper = s.Hash.Upper, s.Hash.Upper
	for _, name := range slices.Sorted(maps.Keys(s.Sources)) {
		m.addSource(name)
	}
	for _, table := range s.Tables {
		m.addTable(table)
	}
	return m.Model
}

func (m *translation) addSource(name string) {
	from := m.scenario.Sources[name]
	text := "{name: types, sources: {name: s, columns: {"
	for i, column := range from.Columns {
		text += column + `: "` + from.Types[i] + `", `
	}
	source := vault.Source{Name: name, Columns: parse(m.t, text+"}}}").Sources[0].Columns}
	for column, d := range from.Derived {
		derived := vault.Derived{Name: column, SQL: ident.Literal(d.Value), Type: storage.Text}
		if d.Column != "" {
			derived.SQL, derived.Type = d.Column, source.Columns[slices.Index(from.Columns, d.Column)].Type
		}
		source.Derived = append(source.Derived, derived)
	}
	for column, h := range from.Hashing {
		source.Hashes = append(source.Hashes, vault.Hash{Name: column, Columns: h.Columns, Diff: h.Hashdiff})
	}
	for _, table := range m.Tables {
		if slices.Contains(table.From, name) {
			source.LoadTime, source.RecordSource = table.Roles.LDTS, table.Roles.Source
		}
	}
	if m.Ordered {
		source.Columns, source.Sequence = append(source.Columns, storage.Col("arrival", storage.Int)), "arrival"
	}
	m.Model.Sources = append(m.Model.Sources, source)
}

// hub returns the name of the hub with a hash key, declaring it if need be.
func (m *translation) hub(key ...string) string {
	if i := slices.IndexFunc(m.Hubs, func(h vault.Hub) bool { return slices.Equal(h.HashKey, key) }); i >= 0 {
		return m.Hubs[i].Name
	}
	m.Hubs = append(m.Hubs, vault.Hub{Name: "BY_" + strings.Join(key, "_"), HashKey: key})
	return m.hub(key...)
}

func (m *translation) ends(keys []string) (ends []vault.End) {
	for _, key := range keys {
		ends = append(ends, vault.End{Hub: m.hub(key)})
	}
	return ends
}

// parent returns the name of the hub or link of a satellite.
func (m *translation) parent(table *scenarioTable) string {
	roles := table.Roles
	if i := slices.IndexFunc(m.Links, func(l vault.Link) bool { return slices.Equal(l.HashKey, roles.PK) }); i >= 0 {
		return m.Links[i].Name
	}
	if table.Kind != "eff_sat" {
		return m.hub(roles.PK...)
	}
	m.Links = append(m.Links, vault.Link{Name: "OF_" + table.Name, HashKey: roles.PK, Hubs: m.ends(slices.Concat(roles.Driving, roles.Secondary))})
	return m.parent(table)
}

func (m *translation) addTable(table *scenarioTable) {
	roles := table.Roles
	table.renamed = map[string]string{roles.LDTS: "LOAD_TS", roles.Source: "RECORD_SOURCE", roles.AsOf: "AS_OF"}
	switch table.Kind {
	case "hub":
		table.stored = "HUB_" + table.Name
		m.Hubs = append(m.Hubs, vault.Hub{Name: table.Name, HashKey: roles.PK, Key: roles.NK, Extra: roles.Extra, From: table.From})
	case "link", "nh_link":
		table.stored = "LNK_" + table.Name
		payload := slices.DeleteFunc(slices.Concat(roles.Payload, roles.Extra, []string{roles.Eff}), func(name string) bool { return name == "" })
		m.Links = append(m.Links, vault.Link{Name: table.Name, HashKey: roles.PK, Hubs: m.ends(roles.FK), Payload: payload, From: table.From})
	case "pit":
		m.addPIT(table)
	case "bridge":
		m.addBridge(table)
	default:
		m.addSatellite(table)
	}
}

func (m *translation) addSatellite(table *scenarioTable) {
	roles := table.Roles
	s := vault.Satellite{
		Name: table.Name, Parent: m.parent(table), From: table.From, Payload: roles.Payload, ChildKey: roles.CDK, Extra: roles.Extra,
		Effective: roles.Eff, Start: roles.Start, End: roles.End, Tracks: roles.Tracked,
		OnlyNewer: table.Options.OnlyNewer, Ghost: table.Options.GhostSource != "",
	}
	table.stored, m.GhostSource = "SAT_"+table.Name, cmp.Or(table.Options.GhostSource, m.GhostSource)
	maps.Copy(table.renamed, map[string]string{
		roles.Hashdiff: "HASHDIFF", roles.Eff: "EFFECTIVE_TS", roles.Start: "START_TS", roles.End: "END_TS", roles.Satellite: "SATELLITE_NAME",
	})
	switch table.Kind {
	case "sat":
		s.HashDiff = cmp.Or(roles.HashdiffFrom, roles.Hashdiff)
	case "ma_sat":
		s.Kind, s.HashDiff = vault.MultiActive, cmp.Or(roles.HashdiffFrom, roles.Hashdiff)
	case "xts":
		s.Kind, table.stored = vault.Tracking, "XTS_"+table.Name
	case "eff_sat":
		s.Kind = vault.Effectivity
		for i := 0; table.Options.AutoEndDate && i < len(roles.Driving); i++ {
			s.Driving = append(s.Driving, m.hub(roles.Driving[i]))
		}
	default:
		m.t.Fatalf("unknown kind of table %q", table.Kind)
	}
	// A few scenarios list a column in a role and leave it out of the table, or list it in two.
	s.Payload = slices.DeleteFunc(slices.Clone(s.Payload), func(name string) bool {
		return slices.Contains(roles.PK, name) || slices.Contains(roles.CDK, name)
	})
	m.Satellites = append(m.Satellites, s)
}

func (m *translation) addPIT(table *scenarioTable) {
	pit := vault.PIT{Name: table.Name, Parent: table.From[0]}
	columns := []string{table.Roles.PK[0], table.Roles.AsOf}
	for _, s := range table.Roles.Satellites {
		pit.Satellites, columns = append(pit.Satellites, s.Table), append(columns, s.PK, s.LDTS)
		table.renamed[s.PK], table.renamed[s.LDTS] = "SAT_"+s.Table+"_"+table.Roles.PK[0], "SAT_"+s.Table+"_LOAD_TS"
	}
	table.stored, m.PITs = "PIT_"+table.Name, append(m.PITs, pit)
	table.defaultColumns(columns)
}

func (m *translation) addBridge(table *scenarioTable) {
	bridge := vault.Bridge{Name: table.Name, Hub: table.From[0]}
	columns := []string{table.Roles.PK[0], table.Roles.AsOf}
	for _, step := range table.Roles.Walk {
		bridge.Path = append(bridge.Path, vault.Step{Link: step.Link, Enter: m.hub(step.Enter), Leave: m.hub(step.Leave), Effectivity: step.EffSat})
		columns, table.renamed[step.PK] = append(columns, step.PK), m.table(step.Link).Roles.PK[0]
	}
	table.stored, m.Bridges = "BRG_"+table.Name, append(m.Bridges, bridge)
	table.defaultColumns(columns)
}

// defaultColumns serves a scenario that expects no row, and so lists no column.
func (table *scenarioTable) defaultColumns(columns []string) {
	if table.Columns == nil {
		table.Columns = columns
	}
}
