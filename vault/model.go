package vault

import (
	"github.com/firnlib/firn/vault/internal/compile"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
)

// A Model describes a vault. Its names follow Snowflake: id and ID are one name,
// `"id"` is another. Its objects go in the current schema.
//
// The fields of a Model and of its parts are described by
//
//	go doc -all github.com/firnlib/firn/vault/internal/model
type Model model.Model

// The parts of a model.
type (
	// A Source is where rows land. Its staging view is STG_name.
	Source = model.Source
	// A Delivery is how changes reach a source.
	Delivery = model.Delivery
	// A Derived column is computed from those that land.
	Derived = model.Derived
	// A Hash is a staged hash that is spelled out, to match a vault that another tool built.
	Hash = model.Hash
	// A Hub is the table HUB_name, with the earliest row of each business key.
	Hub = model.Hub
	// A Link is the table LNK_name, with the earliest row of each combination of keys.
	Link = model.Link
	// An End is one hub of a link.
	End = model.End
	// A Satellite is the table SAT_name, with the history of its parent's keys.
	Satellite = model.Satellite
	// A Kind is a kind of satellite.
	Kind = model.Kind
	// A Track is two columns of a source: a satellite's name and its hashdiff.
	Track = model.Track
	// A Reference is the table REF_name, with the earliest row of each code.
	Reference = model.Reference
	// A PIT is the table PIT_name, which points at the rows of satellites that held at given times.
	PIT = model.PIT
	// A Bridge is the table BRG_name, with the paths from a hub that were open at given times.
	Bridge = model.Bridge
	// A Step of a bridge crosses one link.
	Step = model.Step
	// A View is a query to deploy with the vault, such as an information mart.
	View = model.View
	// Names are a team's own names for tables, views, streams, tasks and standard columns.
	Names = model.Names
)

// The deliveries.
const (
	// Appended sources only gain rows. Updates and deletes in them are ignored. It is the default.
	Appended = model.Appended
	// InPlace sources are replicas that UPDATE, DELETE and MERGE change.
	InPlace = model.InPlace
	// Full sources gain complete extracts, told apart by their load time.
	Full = model.Full
)

// The kinds of satellite.
const (
	// Standard stores a row for each change of the payload. It is the default.
	Standard = model.Standard
	// MultiActive stores a key's whole set of rows when the set changes.
	MultiActive = model.MultiActive
	// Effectivity stores a row each time that a link opens or closes.
	Effectivity = model.Effectivity
	// Status stores I when a key appears in its sources, and D when it is deleted there.
	Status = model.Status
	// Tracking is extended record tracking: a row for each staged row and satellite, changed or not.
	Tracking = model.Tracking
)

// Check reports everything that is wrong with m, one problem a line.
func (m Model) Check() error {
	_, err := m.compile()
	return err
}

func (m Model) compile() (*layout.Vault, error) { return compile.Model(model.Model(m), nil) }

// ParseYAML reads and checks a model. Its keys are the fields of [Model] in snake
// case, as schema.json beside this file describes. Each error names its line.
func ParseYAML(text []byte) (Model, error) {
	var m model.Model
	lines, err := model.FileFormat().Decode(text, &m)
	if err != nil {
		return Model{}, err
	}
	if _, err := compile.Model(m, lines); err != nil {
		return Model{}, err
	}
	return Model(m), nil
}
