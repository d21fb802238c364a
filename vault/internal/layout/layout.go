// Package layout describes a checked model: its tables, streams and tasks, and where each
// column gets its values. Every name is resolved, and stored as Snowflake would store it.
//
// The SQL and the Go loaders are both made from a layout, which never changes once compiled.
package layout

import (
	"slices"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault/internal/model"
)

// Scratch begins the names of the columns that loaders work with. No user's column has it.
const Scratch = "DV$"

// The columns that loaders keep for themselves.
const (
	IsDeleted  = Scratch + "DELETED" // in the staging view of a change log
	SourceName = Scratch + "SOURCE"  // in what is kept of full extracts
	Version    = Scratch + "VERSION" // in the table of open links
	// IsOpen is the state of an effectivity satellite's row. It is worked out from the end time, never stored.
	IsOpen = Scratch + "OPEN"
)

// The states of a status satellite.
const (
	Inserted = "I"
	Deleted  = "D"
)

// Standard holds the names of the columns that a vault adds.
type Standard struct {
	LoadTime, AppliedTime, Sequence, RecordSource string
	CollisionCode, HashDiff                       string
	EffectiveTime, StartTime, EndTime             string
	Status, SatelliteName                         string
	AsOf, ValidTo, IsCurrent                      string
}

// A Vault is the layout of a whole model.
type Vault struct {
	*Standard
	Name, Warehouse, GhostSource string
	Hash                         hashkey.Config
	Schedule                     task.Schedule
	Checks                       bool
	Namings                      []Naming

	Stages    []*Stage
	Tables    []*Table // those that the model loads, parents first
	Snapshots []*Snapshot
	Views     []model.View

	// Erased has a row for each erased key, in the columns of that key's hub or link.
	Erased    *Companion
	Erasables []*Erasable
}

// A Naming is one entry of model.Names.
type Naming struct {
	Key              string // as in YAML
	Pattern, Default string
	Stored           bool // whether rows or offsets are kept under such names
}

// ManifestTable names the table that records what is deployed.
func (v *Vault) ManifestTable() string { return v.Name + "_MANIFEST" }

// ChecksTable names the table of the checks' results.
func (v *Vault) ChecksTable() string { return v.Name + "_CHECKS" }

// TableNames returns the names of the tables that loaders write for users.
func (v *Vault) TableNames() (names []string) {
	for _, t := range v.Tables {
		names = append(names, t.Name)
	}
	for _, s := range v.Snapshots {
		names = append(names, s.Name)
	}
	return names
}

// IndexOf returns the position of the named column, or -1.
func IndexOf(columns []storage.Column, name string) int {
	return slices.IndexFunc(columns, func(c storage.Column) bool { return c.Name == name })
}

// NamesOf returns the names of columns.
func NamesOf(columns []storage.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// Without returns a copy of names that lacks the unwanted ones.
func Without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

// Union returns the names in lists, each once, in order of appearance.
func Union(lists ...[]string) (names []string) {
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Prefixed returns each of names after a prefix and an underscore.
func Prefixed(prefix string, names []string) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = prefix + "_" + name
	}
	return out
}

// Widest returns the largest type of t's kind that keeps its scale.
func Widest(t storage.Type) storage.Type {
	wide := t.Kind.Type()
	if t.Kind == value.Number {
		wide.Scale = t.Scale
	}
	wide.Length = max(wide.Length, t.Length)
	return wide
}
