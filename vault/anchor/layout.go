package anchor

import (
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A layout is a checked mapping, from which both the Go steps and the SQL are made.
type layout struct {
	warehouse             string
	schedule              task.Schedule
	modelField, timeField field

	models    []*model
	entities  []*entity
	snapshots []snapshot
	marts     []Mart
}

// An object is a table, view, stream or task. Only a table has columns.
type object struct {
	schema, name string
	columns      []storage.Column
}

func (o object) String() string { return o.schema + "." + ident.Quote(o.name) }

// A field is a place in an event.
type field struct {
	text string
	path value.Path
}

// A model's table in SAL has the columns of salHead, then one for each input. The first input is its key.
type model struct {
	object
	event  string // its name in events
	inputs []*input
}

// An input is a mapped field.
type input struct {
	field
	model  *model
	column int       // in the model's table
	keyOf  *entity   // if it is a key
	into   *property // unless it is the model's key
}

func (in *input) target() storage.Column { return in.model.columns[in.column] }

// problem is the reason for rejecting an event whose field does not cast.
func (in *input) problem() string {
	return "field " + in.text + " is not " + sqltext.Type(in.target().Type)
}

type entity struct {
	object
	view       object
	keys       []*input
	properties []*property
}

// A property is an attribute or a relation.
type property struct {
	object
	label   string // its column in SAL and in the wide view
	typ     storage.Type
	history History
	to      *entity // of a relation
	inputs  []*input
}

type snapshot struct {
	object
	schedule task.Schedule
	entity   *entity
	query    string
}

var schemas = []string{"SAE", "SAA", "SAA_HISTORY", "SAL", "DDS", "SNP", "DMA", "META"}

func required(name string, t storage.Type) storage.Column { return storage.Col(name, t).NotNull() }

func table(schema, name string, columns ...storage.Column) object {
	return object{schema, name, columns}
}

var (
	eventID    = required("EVENT_ID", storage.Int)
	eventTime  = required("EVENT_DT", storage.TimestampNTZ)
	launchID   = required("LAUNCH_ID", storage.Int)
	queueName  = required("QUEUE", storage.Text)
	modelName  = required("MODEL", storage.Text)
	surrogate  = required("ID", storage.Int)
	naturalKey = required("NATURAL_KEY", storage.Text)

	salHead = []storage.Column{eventID, eventTime}

	landing = table("SAE", "EVENTS", eventID.AutoIncrement(1, 1), queueName, required("QUEUED_AT", storage.TimestampNTZ),
		storage.Col("RAW", storage.Variant), storage.Col("UNPARSED", storage.Text))
	archive = table("SAA", "EVENTS", eventID, queueName, modelName, eventTime, required("RAW", storage.Variant), launchID)
	history = object{"SAA_HISTORY", archive.name, archive.columns}

	// A launch's start and end are in two tables, since an update would wake the stream on the first.
	starts  = table("META", "LAUNCH_STARTS", launchID.AutoIncrement(1, 1), required("STARTED_AT", storage.TimestampNTZ))
	ends    = table("META", "LAUNCH_ENDS", launchID, required("ENDED_AT", storage.TimestampNTZ))
	counts  = table("META", "LAUNCH_COUNTS", launchID, required("OBJECT", storage.Text), required("ROW_COUNT", storage.Int))
	rejects = table("META", "REJECTS", eventID, queueName, storage.Col("MODEL", storage.Text), required("REASON", storage.Text),
		storage.Col("EVENT", storage.Text), launchID)
	fieldTypes = table("META", "FIELD_TYPES", modelName, required("FIELD", storage.Text), required("TYPE", storage.Text),
		required("SEEN", storage.Int), storage.Col("MINIMUM", storage.Variant), storage.Col("MAXIMUM", storage.Variant))
	discoveries = table("META", "DISCOVERIES", modelName, storage.Col("FIELD", storage.Text), launchID, required("NOTIFIED", storage.Boolean))
	backfills   = table("META", "BACKFILLS", modelName)
	deployed    = table("META", "MAPPING", required("KIND", storage.Text), required("NAME", storage.Text), required("DEFINITION", storage.Text))

	// The streams are append-only, and each is consumed by one step.
	landed       = table("META", "NEW_IN_SAE")
	archived     = table("META", "NEW_IN_SAA")
	openLaunch   = table("META", "OPEN_LAUNCH")
	newBackfills = table("META", "NEW_BACKFILLS")
	streams      = []struct{ stream, on object }{{landed, landing}, {archived, archive}, {openLaunch, starts}, {newBackfills, backfills}}
)

// Where the columns are that the Go steps read.
const (
	saeID, saeQueue, saeTime, saeRaw, saeUnparsed = 0, 1, 2, 3, 4
	saaID, saaQueue, saaModel, saaTime, saaRaw    = 0, 1, 2, 3, 4
	salID, salTime, salKey                        = 0, 1, 2
	entityID, entityKey                           = 0, 1
	ddsID, ddsTime, ddsEvent                      = 0, 2, 3
)

// The reasons for a reject, besides a failed cast.
const (
	notJSON = "not JSON"
	noModel = "no model"
	badTime = "bad event time"
	noKey   = "no key"
)

// A step is one task of a launch, in its two forms.
type step struct {
	name   string
	sql    func(*layout) string
	native func(*layout, *work)
	// passes is how many transactions it takes. Emptying SAE makes its stream report
	// data, so a second pass reads the stream again; else every launch would cause another.
	passes int
}

var steps = []step{
	{"TSK_LAUNCH", (*layout).launchSQL, (*layout).launch, 1},
	{"TSK_ARCHIVE", (*layout).archiveSQL, (*layout).archive, 2},
	{"TSK_STAGE", (*layout).stageSQL, (*layout).stage, 1},
	{"TSK_ENTITIES", (*layout).entitiesSQL, (*layout).loadEntities, 1},
	{"TSK_ATTRIBUTES", (*layout).propertiesSQL, (*layout).loadProperties, 1},
}

func (s step) task() object { return table("META", s.name) }
