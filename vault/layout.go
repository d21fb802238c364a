package vault

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// The columns that a vault adds.
const (
	loadTime      = "LOAD_TS"
	appliedTime   = "APPLIED_TS"
	sequence      = "LOAD_SEQ"
	recordSource  = "RECORD_SOURCE"
	hashDiff      = "HASHDIFF"
	effectiveTime = "EFFECTIVE_TS"
	startTime     = "START_TS"
	endTime       = "END_TS"
	status        = "STATUS"
	trackedName   = "SATELLITE_NAME"
	asOf          = "AS_OF"
	validTo       = "VALID_TO"
	isCurrent     = "IS_CURRENT"

	// scratch begins the names of the columns that generated SQL works with.
	scratch = "DV$"
)

var (
	beginningOfTime = value.NewTimestamp(value.TimestampNTZ, time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC))
	endOfTime       = value.NewTimestamp(value.TimestampNTZ, time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC))
)

// A layout is a checked model with every name resolved and stored as Snowflake
// would. The SQL and the native loaders are both made from it, and it never changes.
type layout struct {
	name, warehouse, ghostSource string
	hash                         hashkey.Config
	schedule                     task.Schedule
	checks                       bool

	stages    []*stage
	tables    []*table // those that the model loads, parents first
	snapshots []*snapshot
	views     []View
}

func (l *layout) manifestTable() string { return l.name + "_MANIFEST" }
func (l *layout) checksTable() string   { return l.name + "_CHECKS" }

func (l *layout) tableNames() []string {
	return append(sqltext.Each(l.tables, func(t *table) string { return t.name }), sqltext.Each(l.snapshots, func(s *snapshot) string { return s.name })...)
}

// A stage is a source and its staging view.
type stage struct {
	name    string
	from    string // the SQL name of a table or view that the model does not own
	landed  []storage.Column
	derived []derived
	inputs  []storage.Column // the landed columns that are not hidden, then the derived ones
	hashes  []*hash
	keys    map[string][]string
	// declared holds the input for each of loadTime, appliedTime, sequence and recordSource that has one.
	declared map[string]string
}

type derived struct {
	Derived
	uses []string
}

func (s *stage) view() string { return "STG_" + s.name }

// isTable reports whether the inputs are just the columns of the model's own table.
func (s *stage) isTable() bool { return s.from == "" && len(s.derived) == 0 }

func (s *stage) declares(column string) bool { return s.declared[column] != "" }

// metadata returns the columns that end the staging view.
func (s *stage) metadata() []storage.Column {
	columns := []storage.Column{
		{Name: loadTime, Type: storage.TimestampNTZ}, {Name: appliedTime, Type: storage.TimestampNTZ}, {Name: recordSource, Type: storage.Text},
	}
	if s.declares(sequence) {
		columns = append(columns, storage.Column{Name: sequence, Type: storage.Int})
	}
	return columns
}

// metadataInput returns what a metadata column is made from.
func (s *stage) metadataInput(column string) input {
	switch {
	case s.declares(column):
		return input{Column: s.inputs[indexOf(s.inputs, s.declared[column])]}
	case column == appliedTime:
		return s.metadataInput(loadTime)
	case column == recordSource:
		return constant(value.NewText(s.name))
	}
	return input{special: fromClock}
}

// passed returns the inputs that the staging view shows as they are.
func (s *stage) passed() []storage.Column {
	metadata := s.metadata()
	return slices.DeleteFunc(slices.Clone(s.inputs), func(c storage.Column) bool { return indexOf(metadata, c.Name) >= 0 })
}

// columns returns those of the staging view.
func (s *stage) columns() []storage.Column {
	columns := s.passed()
	for _, h := range s.hashes {
		columns = append(columns, storage.Column{Name: h.name, Type: private.Of(h.plans[0]).Config.Type()})
	}
	return append(columns, s.metadata()...)
}

func (s *stage) hash(name string) *hash {
	if i := slices.IndexFunc(s.hashes, func(h *hash) bool { return h.name == name }); i >= 0 {
		return s.hashes[i]
	}
	return nil
}

// A hash is a hashed column of a staging view.
type hash struct {
	name   string
	inputs []storage.Column
	// plans[i] takes i more inputs than plans[0]. A row gets the last plan whose last input is not NULL, or else the first.
	plans []*hashkey.Plan
	// owner says what the model made it for. It is empty if the source spells it out.
	owner string
}

// A table is a hub, link, satellite or reference table.
type table struct {
	name    string
	kind    Kind // empty unless it is a satellite
	columns []storage.Column
	feeds   []*feed
	parents []parent

	key      []string
	required []string // a staged row with a NULL in one of these is dropped
	identity []string // no two rows agree in all of these

	// The rest is for satellites.
	order       []string // of a key's states
	position    []string // the start of order that a replay leaves the same; all of it if none does
	state       []string // what makes one state differ from the next
	driving     []string
	nullState   bool // whether its hashdiff can be NULL, which is then a state like any other
	replayable  bool
	ghost       bool
	onlyNewer   bool
	correctLate bool
}

// hasTimeline reports whether t stores changes of state, not just the first row of each identity.
func (t *table) hasTimeline() bool { return t.kind != "" && t.kind != Tracking }

func (t *table) names() []string { return namesOf(t.columns) }

func (t *table) repeats() string { return t.name + "_REPEATS" }

// time returns the column that says since when a satellite's row has held.
func (t *table) time() string {
	if indexOf(t.columns, appliedTime) >= 0 {
		return appliedTime
	}
	return loadTime
}

// subject returns the columns whose rows a load of a satellite considers together.
func (t *table) subject() []string {
	if len(t.driving) > 0 {
		return t.driving
	}
	return t.key
}

// precedence returns the order in which rows of one identity compete to be stored.
func (t *table) precedence() []string {
	rest := without(without(t.names(), t.required...), loadTime, recordSource)
	return without(append([]string{loadTime, recordSource}, rest...), t.identity...)
}

// A parent is a table in which some columns of another must be found.
type parent struct {
	*table
	columns []string
}

// A feed is one loader: a stream on a staging view, and a task.
type feed struct {
	name  string // as in source_TO_table_key
	stage *stage
	// selections has an input for each column of the table, once for each row that a staged row gives.
	selections [][]input
	kept       atomic.Pointer[keptPlan]
}

func (f *feed) stream() string      { return "STR_" + f.name }
func (f *feed) task() string        { return "TSK_" + f.name }
func (f *feed) checkStream() string { return f.stream() + "_CHECK" }

func (t *table) checkStream() string { return "STR_" + t.name + "_CHECK" }

// An input is where a column of a table gets its values.
type input struct {
	storage.Column             // of the staging view, unless its name is empty
	constant       value.Value // otherwise
	special        special
	isTime         bool // it is stored as TIMESTAMP_NTZ, whatever its type
}

type special uint8

const (
	fromClock  special = iota + 1
	fromAction         // the first letter of METADATA$ACTION
)

func constant(v value.Value) input { return input{Column: storage.Column{Type: v.Type()}, constant: v} }

// A snapshot is a PIT or bridge table.
type snapshot struct {
	name       string
	root       *table
	columns    []storage.Column // the root's key, asOf, then the others
	satellites []*table         // of a PIT
	path       []crossing       // of a bridge
}

type crossing struct {
	link, effectivity *table
	enter, leave      []string // columns of the link
	stored            []string // what the bridge calls the link's key and then leave
}

func (s *snapshot) times() string { return s.name + "_" + asOf }

func (s *snapshot) stream(on string) string { return "STR_" + on + "_TO_" + s.name }

// watched returns the tables whose new rows change s.
func (s *snapshot) watched() []*table {
	tables := append([]*table{s.root}, s.satellites...)
	for _, c := range s.path {
		for _, t := range [...]*table{c.link, c.effectivity} {
			if t != nil && !slices.Contains(tables, t) {
				tables = append(tables, t)
			}
		}
	}
	return tables
}

// pointer returns the columns of a satellite that a PIT stores.
func (t *table) pointer() []string { return slices.Concat(t.key, t.order) }

// ghostValue returns what a satellite's ghost row holds in a column.
func (l *layout) ghostValue(t *table, column string) value.Value {
	switch i := indexOf(t.columns, column); {
	case column == loadTime, column == appliedTime, t.feeds[0].selections[0][i].isTime:
		return beginningOfTime
	case column == sequence && slices.Contains(t.order, column):
		return value.NewInt(0)
	case column == recordSource:
		return value.NewText(l.ghostSource)
	case t.columns[i].Type == l.hash.Type() && (column == hashDiff || slices.Contains(t.required, column)):
		return zeroHash(l.hash)
	}
	return value.Value{}
}

func zeroHash(c hashkey.Config) value.Value {
	if c.Hex {
		return value.NewText(strings.Repeat("0", c.Type().Length))
	}
	return value.NewBinary(strings.Repeat("\x00", c.Type().Length))
}

func indexOf(columns []storage.Column, name string) int {
	return slices.IndexFunc(columns, func(c storage.Column) bool { return c.Name == name })
}

func namesOf(columns []storage.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

func prefixed(prefix string, names []string) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = prefix + "_" + name
	}
	return out
}
