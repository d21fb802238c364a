package migrate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqlgen"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A Manifest is what a deployment recorded of itself, in a table beside the vault.
// The next one compares itself with that, wherever it runs.
type Manifest map[Entry]string

// An Entry names one row of a manifest.
type Entry struct{ Kind, Object, Part string }

// version is that of the manifests that this package writes. One with no versionEntry is of version 1.
const version = 2

// The kinds of entry. Those about tables are kept when the model drops them, as the tables are.
const (
	versionEntry    = "version"
	nameEntry       = "name"       // a pattern of the model's names, unless it is the default
	columnEntry     = "column"     // its type
	hashEntry       = "hash"       // what goes into it
	expressionEntry = "expression" // the SQL of a derived column that goes into a hash, with its strings as they are
	rulesEntry      = "rules"      // a table's key, order and hash configuration
	ghostEntry      = "ghost"      // that the row was added
	streamEntry     = "stream"     // what it is on, and how that delivers
	shapeEntry      = "derived"    // a fingerprint, as for the kinds below, of a table that can be rebuilt
	stageEntry      = "staging view"
	viewEntry       = "view"
	rootEntry       = "root task"
	childEntry      = "child task"
)

var lasting = []string{columnEntry, hashEntry, expressionEntry, rulesEntry, ghostEntry}

const hashConfiguration = "hash configuration"

var manifestColumns = []storage.Column{
	storage.Col("KIND", storage.Text),
	storage.Col("OBJECT_NAME", storage.Text),
	storage.Col("PART", storage.Text),
	storage.Col("DEFINITION", storage.Text),
}

// CreateManifest is the statement that makes a vault's manifest table, unless it is there.
func CreateManifest(v *layout.Vault) string {
	return "CREATE TABLE IF NOT EXISTS " + ident.Quote(v.ManifestTable()) + " " + sqlgen.Columns(manifestColumns)
}

// DropManifest is the statement that takes CreateManifest back.
func DropManifest(v *layout.Vault) string { return dropSQL("TABLE", v.ManifestTable()) }

// A Querier returns the rows of a query whose columns are all text.
type Querier func(query string) ([][]string, error)

// Read returns what is deployed under v's name, in the terms of the present version.
func Read(v *layout.Vault, query Querier) (Manifest, error) {
	rows, err := query(sqltext.Select(layout.NamesOf(manifestColumns), ident.Quote(v.ManifestTable())))
	if err != nil {
		return nil, err
	}
	m := Manifest{}
	for _, row := range rows {
		m[Entry{row[0], row[1], row[2]}] = row[3]
	}
	switch written := m[Entry{Kind: versionEntry}]; {
	case len(m) == 0, written == strconv.Itoa(version):
		return m, nil
	case written == "":
		return m, m.upgrade(v, query)
	default:
		return nil, fault.In(fault.Invalid("cannot redeploy: the manifest is of version %s, and this firn knows up to %d", written, version), v.ManifestTable(), "", 0)
	}
}

func fingerprint(text string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strconv.Quote(text))))
}

func (m Manifest) entries() []Entry {
	return slices.SortedFunc(maps.Keys(m), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Part, b.Part))
	})
}

func (m Manifest) has(e Entry) bool {
	_, ok := m[e]
	return ok
}

func (m Manifest) hasTable(name string) bool {
	for e := range m {
		if e.Kind == columnEntry && e.Object == name {
			return true
		}
	}
	return false
}

// write is the statement that stores m in a table.
func (m Manifest) write(table string) string {
	if len(m) == 0 {
		return "DELETE FROM " + ident.Quote(table)
	}
	rows := sqltext.Each(m.entries(), func(e Entry) string {
		return "(" + strings.Join(sqltext.Each([]string{e.Kind, e.Object, e.Part, m[e]}, ident.Literal), ", ") + ")"
	})
	return "INSERT OVERWRITE INTO " + ident.Quote(table) + " VALUES\n" + sqltext.Indent(strings.Join(rows, ",\n"))
}

// manifestOf describes v as deployed with native loaders or without.
func manifestOf(v *layout.Vault, o sqlgen.Objects, native bool) Manifest {
	m := Manifest{}
	for _, n := range v.Namings {
		if n.Stored && n.Pattern != n.Default {
			m[Entry{Kind: nameEntry, Part: n.Key}] = n.Pattern
		}
	}
	for _, t := range o.Tables {
		for _, c := range t.Columns {
			m[Entry{columnEntry, t.Name, c.Name}] = sqltext.Type(c.Type)
		}
	}
	for _, t := range v.Tables {
		m.describe(v, t)
	}
	for _, s := range v.Snapshots {
		m[Entry{Kind: shapeEntry, Object: s.Name}] = fingerprint(sqlgen.Refresh(v, s))
		for _, c := range s.Columns {
			delete(m, Entry{columnEntry, s.Name, c.Name})
		}
	}
	for _, s := range v.Stages {
		if s.From == "" {
			m.constrain(s)
		}
		m[Entry{Kind: stageEntry, Object: s.View}] = fingerprint(sqlgen.StageQuery(s) + strconv.FormatBool(native))
	}
	for _, view := range sqlgen.Views(v) {
		m[Entry{Kind: viewEntry, Object: view.Name}] = fingerprint(view.Query)
	}
	for _, s := range o.Streams {
		m[Entry{Kind: streamEntry, Object: s.Name}] = s.On + deliveryOf(s)
	}
	for _, t := range o.Tasks {
		kind := rootEntry
		if t.After != "" {
			kind = childEntry
		}
		m[Entry{Kind: kind, Object: t.Name}] = fingerprint(t.Create(v))
	}
	return m
}

// deliveryOf names a stream's delivery, if a change to or from it needs the source to be read afresh.
func deliveryOf(s sqlgen.Stream) string {
	switch {
	case s.Stage == nil:
	case s.Stage.Delivery == layout.InPlace:
		return ", in place"
	case s.Stage.Delivery == layout.Full:
		return ", in full"
	case s.Stage.Delivery == layout.Log && s.Reader != nil && s.Reader.Loads.RecordsDeletes():
		return ", with deletes"
	}
	return ""
}

// constrain records the defaults and NOT NULLs of a source's table, which no deployment alters.
func (m Manifest) constrain(s *layout.Stage) {
	for _, c := range s.Landed {
		m[Entry{rulesEntry, s.Name, "column " + c.Name}] = cmp.Or(strings.TrimSpace(sqlgen.Constraints(c)), "no constraint")
	}
}

// describe records what must stay as it is for t's stored rows to keep their meaning.
func (m Manifest) describe(v *layout.Vault, t *layout.Table) {
	m[Entry{rulesEntry, t.Name, hashConfiguration}] = configFingerprint(v.Hash)
	if len(v.Hash.Tokens) > 0 {
		m[Entry{rulesEntry, t.Name, "hash tokens"}] = strings.Join(sqltext.Each(v.Hash.Tokens, escapeText), " ")
	}
	m[Entry{rulesEntry, t.Name, "identity"}] = strings.Join(t.Identity, ", ")
	if t.HasTimeline() {
		m[Entry{rulesEntry, t.Name, "kind"}] = string(t.Kind)
		m[Entry{rulesEntry, t.Name, "order"}] = strings.Join(t.Order, ", ")
	}
	if t.Kind == model.Status {
		m[loadTimesOf(t.Name)] = loadTimes(t)
	}
	if t.Ghost {
		m[Entry{Kind: ghostEntry, Object: t.Name}] = v.GhostSource
	}
	for _, f := range t.Feeds {
		s := f.Stage
		m[Entry{rulesEntry, s.View, "rows"}] = cmp.Or(s.From, ident.Quote(s.Name))
		for name, placeholder := range s.NullKeys {
			m[Entry{rulesEntry, s.View, "placeholder for " + name}] = ident.Literal(placeholder.Text)
		}
		for _, h := range hashedColumns(t, f) {
			m[h.entry] = recipe(v, s, h.staged)
			for _, d := range h.derived() {
				m[h.expression(d)] = sqltext.Squeeze(d.SQL)
			}
		}
	}
}

const byClock = "the clock's"

func loadTimesOf(table string) Entry { return Entry{rulesEntry, table, "load times"} }

// loadTimes says whose load times a status satellite stores.
func loadTimes(t *layout.Table) string {
	if !t.ByClock && t.Feeds[0].Stage.Declares(t.LoadTime) {
		return "the source's"
	}
	return byClock
}
