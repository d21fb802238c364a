package sqlgen

import (
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A Table is one that a model creates.
type Table struct {
	Name    string
	Columns []storage.Column
}

// A Stream is one that a model creates.
type Stream struct {
	Name, On string
	OnKind   catalog.Kind
	Standard bool
	Stage    *layout.Stage // if it is on a staging view
	Reader   *Job          // if it must start with the rows that are there
}

// A Job is what one or more tasks do.
type Job struct {
	SQL   string
	Loads *layout.Table // if it has a native form
}

// A Task is one that a model creates.
type Task struct {
	Name string
	*Job
	When  []string // streams, for a root
	After string   // otherwise
}

// Objects is all that a model creates besides its views, in order.
type Objects struct {
	Tables  []Table
	Streams []Stream
	Tasks   []Task
}

// ObjectsOf returns those of a whole vault.
func ObjectsOf(v *layout.Vault) (o Objects) {
	for _, s := range v.Stages {
		if s.From == "" {
			o.Tables = append(o.Tables, Table{s.Name, s.Landed})
		}
	}
	for _, t := range v.Tables {
		o.addTable(v, t)
	}
	for _, s := range v.Snapshots {
		o.addSnapshot(v, s)
	}
	if len(v.Erasables) > 0 {
		o.Tables = append(o.Tables, Table(*v.Erased))
	}
	if v.Checks {
		o.Tables = append(o.Tables, Table{v.ChecksTable(), ResultColumns})
	}
	return o
}

func (o *Objects) addSnapshot(v *layout.Vault, s *layout.Snapshot) {
	refresh := &Job{SQL: Refresh(v, s)}
	asOf := storage.Column{Name: s.AsOf, Type: storage.TimestampNTZ, Required: true}
	o.Tables = append(o.Tables, Table{s.Name, s.Columns}, Table{s.Times(), []storage.Column{asOf}})
	o.Streams = append(o.Streams, Stream{Name: s.Streams[s.Times()], On: s.Times(), OnKind: catalog.Table, Standard: true, Reader: refresh})
	for _, t := range s.Watched() {
		o.Streams = append(o.Streams, Stream{Name: s.Streams[t.Name], On: t.Name, OnKind: catalog.Table})
	}
	o.Tasks = append(o.Tasks, Task{Name: s.Task, Job: refresh, When: s.StreamNames()})
}

func (o *Objects) addTable(v *layout.Vault, t *layout.Table) {
	o.Tables = append(o.Tables, Table{t.Name, t.Columns})
	for _, c := range t.Companions() {
		o.Tables = append(o.Tables, Table(*c))
	}
	load := &Job{SQL: Load(v, t), Loads: t}
	var check *Job
	if v.Checks {
		check = &Job{SQL: Check(v, t)}
		o.Streams = append(o.Streams, Stream{Name: t.CheckStream, On: t.Name, OnKind: catalog.Table})
	}
	for i, f := range t.Feeds {
		var when []string
		addStream := func(name string, standard bool, reader *Job) {
			o.Streams = append(o.Streams, Stream{Name: name, On: f.Stage.View, OnKind: catalog.View, Standard: standard, Stage: f.Stage, Reader: reader})
			when = append(when, name)
		}
		addStream(f.Stream, f.Delivery == layout.InPlace, load)
		if !v.Checks {
			o.Tasks = append(o.Tasks, Task{Name: f.Task, Job: load, When: when})
			continue
		}
		// Asking about the checks' streams too keeps them from going stale while nothing lands.
		// Only one loader asks about the table's, or each would keep waking the others.
		addStream(f.CheckStream, f.Stage.Delivery == layout.InPlace, nil)
		if i == 0 {
			when = append(when, t.CheckStream)
		}
		if f.CountsIgnored {
			addStream(f.Stage.IgnoredStream, true, nil)
		}
		o.Tasks = append(o.Tasks, Task{Name: f.Task, Job: load, When: when}, Task{Name: f.CheckTask, Job: check, After: f.Task})
	}
}

// Columns spells the definitions of a table's columns, in parentheses.
func Columns(columns []storage.Column) string {
	return sqltext.Block(strings.Join(sqltext.Each(columns, Column), ",\n"))
}

// Column spells the definition of a column.
func Column(c storage.Column) string {
	return quote(c.Name) + " " + sqltext.Type(c.Type) + Constraints(c)
}

// Constraints spells what follows a column's type, each part after a blank.
func Constraints(c storage.Column) (text string) {
	if identity, ok := c.Default.(*store.Identity); ok {
		text = " " + identity.String()
	} else if c.Default != nil {
		text = " DEFAULT " + c.Default.String()
	}
	if c.Required {
		text += " NOT NULL"
	}
	return text
}

// Create is the statement that makes t.
func (t Table) Create() string { return "CREATE TABLE " + quote(t.Name) + " " + Columns(t.Columns) }

// Create is the statement that makes s. verb is CREATE or CREATE OR REPLACE, and at a clause that says where it starts, or "".
func (s Stream) Create(verb, at string, initialRows bool) string {
	words := []string{verb, "STREAM", quote(s.Name), "ON", string(s.OnKind), quote(s.On), at}
	if !s.Standard {
		words = append(words, "APPEND_ONLY = TRUE")
	}
	if initialRows {
		words = append(words, "SHOW_INITIAL_ROWS = TRUE")
	}
	return strings.Join(layout.Without(words, ""), " ")
}

// Move is the statement that puts s on a view, and keeps its offset.
func (s Stream) Move(view string) string {
	s.On = view
	return s.Create("CREATE OR REPLACE", atStream(s.Name), false)
}

// Create is the statement that makes t, as a task of v.
func (t Task) Create(v *layout.Vault) string {
	lines := []string{"CREATE TASK " + quote(t.Name)}
	if v.Warehouse != "" {
		lines = append(lines, "WAREHOUSE = "+quote(v.Warehouse))
	}
	switch {
	case t.After != "":
		lines = append(lines, "AFTER "+quote(t.After))
	case !v.Schedule.IsZero():
		lines = append(lines, "SCHEDULE = "+ident.Literal(v.Schedule.String()))
	case v.Warehouse == "":
		lines = append(lines, "TARGET_COMPLETION_INTERVAL = '1 MINUTE'")
	}
	if t.When != nil {
		hasData := func(stream string) string { return "SYSTEM$STREAM_HAS_DATA(" + ident.Literal(quote(stream)) + ")" }
		lines = append(lines, "WHEN "+strings.Join(sqltext.Each(t.When, hasData), "\n    OR "))
	}
	return strings.Join(lines, "\n  ") + "\nAS\n" + t.SQL
}
