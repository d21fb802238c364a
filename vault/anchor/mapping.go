package anchor

import (
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault/internal/modelfile"
)

// A Mapping describes the anchor model of one database.
//
// A field is a path into an event as GET_PATH reads it, such as plan or address.city.
// Fields and the names of models are case-sensitive; other names follow SQL's rules.
type Mapping struct {
	// Warehouse runs the tasks. With none they are serverless.
	Warehouse string
	// Schedule says when to launch, if there is work. The default is every minute.
	Schedule task.Schedule
	// ModelField names an event's model. The default is "model".
	ModelField string
	// TimeField says when an event happened, in UTC unless it has an offset. The
	// default is "event_dt". An event without it happened when it was queued.
	TimeField string

	Models    []Model
	Snapshots []Snapshot
	Marts     []Mart
}

// A Model maps one kind of event to an entity. Several models may describe one entity.
type Model struct {
	Name   string
	Entity string // the default is Name
	// Key is the field that identifies the entity. It is read as text, so 7 and "7" are one key.
	Key        string
	Attributes []Attribute
	Relations  []Relation
}

// An Attribute is a property of an entity. An event in which its field is missing or null says nothing about it.
type Attribute struct {
	Field   string
	Name    string       // the default is Field
	Type    storage.Type // the default is VARCHAR
	History History
}

// A Relation is an attribute whose field holds the key of an entity, which need have no model of its own.
type Relation struct {
	Field   string
	Name    string // the default is Entity
	Entity  string
	History History
}

// History says which of an attribute's values are kept. Values are ordered by
// event time and then by arrival.
type History uint8

// The kinds of history.
const (
	SCD1 History = iota // the latest
	SCD0                // the earliest
	Full                // that of every event
)

var historyNames = [...]string{SCD1: "scd1", SCD0: "scd0", Full: "full"}

// A Snapshot appends the rows of an entity's wide view, or else of a query, to a table in SNP.
type Snapshot struct {
	Name     string
	Schedule task.Schedule
	Entity   string
	// Query names tables with their schemas. It cannot read a mart, and its columns must not change.
	Query string
}

// A Mart is a view in DMA. It can read every layer, and the marts before it.
type Mart struct{ Name, Query string }

// ParseYAML reads and checks a mapping. Its keys are the fields of [Mapping] in snake case. Each error names its line.
func ParseYAML(text []byte) (Mapping, error) {
	format, histories := modelfile.Format{}, map[string]History{}
	for h, name := range historyNames {
		histories[name] = History(h)
	}
	modelfile.OneOf(format, histories)
	modelfile.Via(format, task.ParseSchedule)
	modelfile.Via(format, function.ParseType)

	var m Mapping
	lines, err := format.Decode(text, &m)
	if err == nil {
		_, err = compile(m, lines)
	}
	if err != nil {
		return Mapping{}, err
	}
	return m, nil
}
