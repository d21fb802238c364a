// Package model has the description of a vault that users write, in Go or in YAML.
// Package vault exports its types under the same names.
package model

import (
	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// A Model describes a vault. Its names follow Snowflake: id and ID are one name,
// `"id"` is another. Its objects go in the current schema.
type Model struct {
	// Name tells the model from others in its schema. Deploying one of the same name changes it.
	Name string
	// Hash says how hash keys and hashdiffs are made. The zero value is AutomateDV's way.
	Hash hashkey.Config
	// Schedule is when the tasks look for work. With none, new rows trigger them.
	Schedule task.Schedule
	// Warehouse runs the tasks. With none they are serverless.
	Warehouse string
	// Checks chains a task after each loader that tests the load.
	Checks bool
	// GhostSource is the record source of ghost rows: AUTOMATE_DV_SYSTEM by default.
	GhostSource string
	// Names replaces the names that the model gives its objects and standard columns.
	Names Names

	Sources    []Source
	Hubs       []Hub
	Links      []Link
	Satellites []Satellite
	References []Reference
	PITs       []PIT
	Bridges    []Bridge
	Views      []View
}

// A Source is where rows land. Its staging view is STG_name.
type Source struct {
	Name string
	// From names a table or view that exists already. Without it, the model creates a table called Name.
	From string
	// Columns are those that the rows land with.
	Columns []storage.Column
	Derived []Derived
	// Keys gives, by the name of a hub or role, the columns that hold its business
	// key. A hub that is not listed is found under the names in its Key.
	Keys   map[string][]string
	Hashes []Hash
	// CollisionCodes gives, by the name of a hub or role, the code that sets this source's
	// keys apart from equal ones elsewhere. It replaces that of the hub.
	CollisionCodes map[string]string
	// NullKeys gives, by the name of a column, the value that is staged where it is NULL, such as -1.
	NullKeys map[string]string

	// Delivery says how changes reach the source.
	Delivery Delivery
	// Deleted is a SQL condition on the landed and derived columns, such as op = 'd'. It makes an
	// appended source a change log, whose rows are deletes where it holds. Under another
	// delivery it marks soft deletes: rows that count as absent.
	Deleted string

	// LoadTime is the column that says when a row entered the platform. Without it, the clock does.
	LoadTime string
	// AppliedTime is the column that says when the source system had the row.
	AppliedTime string
	// Sequence is a column of whole numbers that orders rows of one time. If the
	// source has neither time, it orders them all, and must grow from load to load.
	Sequence string
	// RecordSource is the column that says where a row came from. Without it, Name does.
	RecordSource string
}

// A Delivery is how changes reach a source.
type Delivery string

// The deliveries.
const (
	// Appended sources only gain rows. Updates and deletes in them are ignored. It is the default.
	Appended Delivery = "appended"
	// InPlace sources are replicas that UPDATE, DELETE and MERGE change. A key is deleted when its last row goes.
	InPlace Delivery = "in_place"
	// Full sources gain complete extracts, each with one LoadTime. A key is deleted when an extract lacks it.
	Full Delivery = "full"
)

// A Derived column is computed from those that land. It hides one of the same name.
type Derived struct {
	Name string
	// SQL is an expression, such as UPPER(code) or the path doc:customer.id.
	SQL string
	// Type is what the result is cast to.
	Type storage.Type
}

// A Hash is a staged hash that is spelled out. A model works out its own, so this
// is for matching a vault that another tool built: a table whose hash key is
// already a column or Hash of the source takes it as it is.
type Hash struct {
	Name    string
	Columns []string
	// Diff applies the rules of a hashdiff, not of a key.
	Diff bool
}

// A Hub is the table HUB_name, with the earliest row of each business key.
type Hub struct {
	Name string
	// Key names the columns of the business key.
	Key []string
	// From names the sources. With none, the hub belongs to another model and is only referred to.
	From []string
	// HashKey names the columns that identify a row: name_HK by default, or those of Key for a natural key.
	HashKey []string
	// CollisionCode replaces that of the model's Hash.
	CollisionCode string
	// Extra columns are copied.
	Extra []string
}

// A Link is the table LNK_name, with the earliest row of each combination of keys.
// A same-as or hierarchical link has one hub in two roles, and a non-historised link has a Payload.
type Link struct {
	Name string
	Hubs []End
	// From names the sources. With none, the link belongs to another model and is only referred to.
	From []string
	// ChildKey names dependent child keys, such as a line number. They are part of the hash key.
	ChildKey []string
	// Payload columns are copied.
	Payload []string
	// HashKey names the columns that identify a row: name_HK by default, or the keys of its ends for no hash.
	HashKey []string
}

// An End is one hub of a link.
type End struct {
	Hub string
	// Role, if set, names the end in place of the hub. Its column is role_HK, its
	// business key is in [Source.Keys], and a source that feeds the hub loads it too.
	Role string
}

// A Kind is a kind of satellite.
type Kind string

// The kinds of satellite.
const (
	// Standard stores a row for each change of the payload. It is the default.
	Standard Kind = "standard"
	// MultiActive stores a key's whole set of rows when the set changes. A set is the rows of one time.
	MultiActive Kind = "multi_active"
	// Effectivity stores a row each time that a link opens or closes.
	Effectivity Kind = "effectivity"
	// Status stores I when a key appears in its sources, and D when it is deleted there.
	Status Kind = "status"
	// Tracking is extended record tracking: a row for each staged row and satellite, changed or not.
	Tracking Kind = "tracking"
)

// A Satellite is the table SAT_name, with the views SAT_name_HISTORY and SAT_name_CURRENT.
// SAT_name_LIVE leaves out deleted keys, if its parent has a status or effectivity satellite.
// One of kind [Tracking] is the table XTS_name alone.
type Satellite struct {
	Name string
	// Parent names a hub, link or reference table.
	Parent string
	From   []string
	Kind   Kind

	// Payload columns are stored, and make up the hashdiff.
	Payload []string
	// Added is payload that came after the first deployment, oldest first. It enters
	// a hashdiff only where it is not NULL, so the stored hashdiffs stay right.
	Added []string
	// Extra columns are copied, and a change in them alone is no change.
	Extra []string
	// HashDiff names a column or [Hash] of the source to use as the hashdiff.
	HashDiff string
	// CaseSensitive, if set, says whether a change of case is a change, whatever the model's Hash says.
	CaseSensitive *bool
	// Effective is a column that is stored as EFFECTIVE_TS. It plays no part in the order.
	Effective string
	// ChildKey tells apart the rows of a multi-active set.
	ChildKey []string

	// Driving names ends of an effectivity satellite's link. The links that open for a
	// driving key close its other ones. With none, only End or a delete closes a link.
	Driving []string
	// Start and End are columns that bound a link's validity. It is open if End is
	// NULL or on 9999-12-31. By default it starts at the applied time and has no end.
	Start, End string

	// Tracks spells out what a tracking satellite records. By default that is each
	// satellite with a hashdiff that has the same parent and source.
	Tracks []Track

	// Ghost adds a row with a zero key, for PIT tables to point at.
	Ghost bool
	// OnlyNewer drops a row that is not later than its key's latest stored one.
	OnlyNewer bool
	// CorrectLate keeps the unchanged states in SAT_name_REPEATS, and stores one if a
	// late state makes it a change. The history is then the same however rows are batched.
	CorrectLate bool
}

// A Track is two columns of a source: a satellite's name and its hashdiff.
type Track struct {
	Name     string
	HashDiff string
}

// A Reference is the table REF_name, with the earliest row of each code. It has no hash key.
type Reference struct {
	Name    string
	Key     []string
	Payload []string
	From    []string
}

// A PIT is the table PIT_name. For each key of Parent and each time that you insert
// into PIT_name_AS_OF, it points at the row that then held in each satellite.
type PIT struct {
	Name       string
	Parent     string
	Satellites []string
}

// A Bridge is the table BRG_name. For each time that you insert into BRG_name_AS_OF,
// it has a row for each path from Hub whose links were all open then.
type Bridge struct {
	Name string
	Hub  string
	Path []Step
}

// A Step crosses one link.
type Step struct {
	Link string
	// Enter and Leave name ends of the link. Each may be left out where only one end fits.
	Enter, Leave string
	// Effectivity names the satellite that says when the link is open. Without it, a link is open from its load time.
	Effectivity string
}

// A View is a query to deploy with the vault, such as an information mart or the source of a business vault.
type View struct {
	Name  string
	Query string
}
