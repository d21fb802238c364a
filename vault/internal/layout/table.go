package layout

import (
	"slices"

	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/model"
)

// A Table is a hub, link, satellite or reference table.
type Table struct {
	*Standard
	Name        string
	Kind        model.Kind // empty unless it is a satellite
	Columns     []storage.Column
	Feeds       []*Feed
	Parents     []Parent
	CheckStream string

	Key      []string
	Required []string // a staged row with a NULL in one of these is dropped
	Identity []string // no two rows agree in all of these

	// TakesDeletes says that a change log's deletes are staged for it like other rows.
	TakesDeletes bool
	Replayable   bool

	// An erased key loses its rows in a table that is Descriptive, and elsewhere its Blanked columns.
	Descriptive bool
	Blanked     []string

	Satellite
}

// Satellite is the part of a table that only a satellite has.
type Satellite struct {
	Order    []string // of a key's states
	Position []string // the start of Order that a replay leaves the same; all of it if none does
	State    []string // what makes one state differ from the next
	Nullable []string // the columns of State in which NULL is a value like any other

	Ghost, OnlyNewer bool
	// ByClock says that it is a status satellite of appended sources only, whose rows bear the time of their load.
	ByClock bool

	HistoryView, CurrentView string
	LiveView                 string   // if there is one
	Liveness                 []*Table // the status or effectivity satellites that say which keys are live

	// The rest is for effectivity satellites.
	Driving []string
	// DeleteKeys are the sets of columns by which a log's delete can name links. The first is
	// the [Table.Subject]. Any others are single ends, for a delete that lacks the rest.
	DeleteKeys [][]string
	// Timed are the start and effective times, where they are just the row's own time.
	Timed []string

	// The companions that it needs. The others are nil.
	Repeats  *Companion // the unchanged states, to correct for late ones
	Open     *Companion // for each subject, versions of the list of its open links' rows
	Deletes  *Companion // a log's deletes, which also close links that arrive late
	Extracts *Companion // the time of each full extract
	Members  *Companion // the keys in each full extract
}

// A Companion is a table that loaders keep for themselves. They only add rows to it.
type Companion struct {
	Name    string
	Columns []storage.Column
}

// Companions returns those that t has.
func (t *Table) Companions() []*Companion {
	all := []*Companion{t.Repeats, t.Open, t.Deletes, t.Extracts, t.Members}
	return slices.DeleteFunc(all, func(c *Companion) bool { return c == nil })
}

// HasTimeline reports whether t stores changes of state, not just the first row of each identity.
func (t *Table) HasTimeline() bool { return t.Kind != "" && t.Kind != model.Tracking }

// RecordsDeletes reports whether a delete in a source gives t a row.
func (t *Table) RecordsDeletes() bool { return t.Kind == model.Status || t.Kind == model.Effectivity }

// HasNullState reports whether t's hashdiff can be NULL.
func (t *Table) HasNullState() bool { return slices.Contains(t.Nullable, t.HashDiff) }

// Names returns those of the columns.
func (t *Table) Names() []string { return NamesOf(t.Columns) }

// Column returns the named column, which t must have.
func (t *Table) Column(name string) storage.Column { return t.Columns[IndexOf(t.Columns, name)] }

// Time returns the column that says since when a satellite's row has held.
func (t *Table) Time() string {
	if slices.Contains(t.Order, t.AppliedTime) {
		return t.AppliedTime
	}
	return t.LoadTime
}

// Times returns the applied time, if t is ordered by one, and the load time.
func (t *Table) Times() []string { return Union([]string{t.Time(), t.LoadTime}) }

// Subject returns the columns whose rows a load of a satellite considers together.
func (t *Table) Subject() []string {
	if len(t.Driving) > 0 {
		return t.Driving
	}
	return t.Key
}

// Precedence returns the order in which rows of one identity compete to be stored.
func (t *Table) Precedence() []string {
	first := []string{t.LoadTime, t.RecordSource}
	return Without(Union(first, Without(t.Names(), t.Required...)), t.Identity...)
}

// SortKeys returns those of a timeline. Ties between states break alike everywhere.
func (t *Table) SortKeys() []string {
	if t.Kind == model.MultiActive {
		return t.Order
	}
	return slices.Concat(t.Order, t.State)
}

// Inherited returns the columns that the row which closes a link takes from the one that opened it.
func (t *Table) Inherited() []string {
	if len(t.Driving) > 0 || len(t.FeedsOf(Appended)) < len(t.Feeds) {
		return []string{t.StartTime, t.RecordSource}
	}
	return []string{t.RecordSource}
}

// Pointer returns the columns of a satellite that a PIT stores.
func (t *Table) Pointer() []string { return slices.Concat(t.Key, t.Order) }

// Moment returns the columns in which a satellite's row equals a second delivery of itself.
func (t *Table) Moment() []string { return slices.Concat(t.Key, t.Position) }

// FeedsOf returns the feeds that t reads in one of the given ways.
func (t *Table) FeedsOf(deliveries ...Delivery) []*Feed {
	return slices.DeleteFunc(slices.Clone(t.Feeds), func(f *Feed) bool { return !slices.Contains(deliveries, f.Delivery) })
}

// A Parent is a table in which some columns of another must be found.
type Parent struct {
	Table   *Table
	Columns []string
}

// A Feed is one loader: a stream on a staging view, and a task.
type Feed struct {
	Stream, Task           string
	CheckStream, CheckTask string
	Stage                  *Stage
	// Delivery is that of the stage, except that a status satellite reads an appended source as [InPlace].
	Delivery Delivery
	// Selections has an input for each column of the table, once for each row that a staged row gives.
	Selections [][]Input
	// Guards are the keys of a staged row whose erasure bears on it.
	Guards []Guard
	// CountsIgnored says that its check reads the stage's IgnoredStream. One feed of a stage does.
	CountsIgnored bool
}

// Input returns where f gets the values of a column of t.
func (f *Feed) Input(t *Table, column string) Input {
	return f.Selections[0][IndexOf(t.Columns, column)]
}

// An Origin says where a row that a satellite's loader considers came from. Of two equal rows, the lower counts.
type Origin uint8

// The origins.
const (
	Stored     Origin = iota // the satellite
	Remembered               // its table of repeats
	Staged                   // a feed
	Implied                  // the closing of a link by a delete, or by another link
)
