package vault

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A tableObject is a table that a model creates.
type tableObject struct {
	name    string
	columns []storage.Column
}

// A streamObject is a stream that a model creates.
type streamObject struct {
	name, on string
	onKind   catalog.Kind
	standard bool
	reader   *job // if it must start with the rows that are there
}

// A job is what one or more tasks do.
type job struct {
	sql   string
	loads *table // if it has a native form
}

// A taskObject is a task that a model creates.
type taskObject struct {
	name string
	*job
	when  []string // streams, for a root
	after string   // otherwise
}

// objects is all that a model creates besides its views, in order.
type objects struct {
	tables  []tableObject
	streams []streamObject
	tasks   []taskObject
}

func (l *layout) objects() (o objects) {
	for _, s := range l.stages {
		if s.from == "" {
			o.tables = append(o.tables, tableObject{s.name, s.landed})
		}
	}
	for _, t := range l.tables {
		l.addTable(&o, t)
	}
	for _, s := range l.snapshots {
		l.addSnapshot(&o, s)
	}
	if l.checks {
		o.tables = append(o.tables, tableObject{l.checksTable(), resultColumns})
	}
	return o
}

func (l *layout) addSnapshot(o *objects, s *snapshot) {
	refresh := &job{sql: l.refreshSQL(s)}
	o.tables = append(o.tables, tableObject{s.name, s.columns}, tableObject{s.times(), []storage.Column{storage.Col(asOf, storage.TimestampNTZ).NotNull()}})
	o.streams = append(o.streams, streamObject{name: s.stream(s.times()), on: s.times(), onKind: catalog.Table, standard: true, reader: refresh})
	for _, t := range s.watched() {
		o.streams = append(o.streams, streamObject{name: s.stream(t.name), on: t.name, onKind: catalog.Table})
	}
	o.tasks = append(o.tasks, taskObject{name: "TSK_" + s.name, job: refresh, when: s.streams()})
}

func (l *layout) addTable(o *objects, t *table) {
	o.tables = append(o.tables, tableObject{t.name, t.columns})
	if t.correctLate {
		o.tables = append(o.tables, tableObject{t.repeats(), t.columns})
	}
	load := &job{sql: t.loadSQL(), loads: t}
	var check *job
	if l.checks {
		check = &job{sql: l.checkSQL(t)}
		o.streams = append(o.streams, streamObject{name: t.checkStream(), on: t.name, onKind: catalog.Table})
	}
	for i, f := range t.feeds {
		o.streams = append(o.streams, streamObject{name: f.stream(), on: f.stage.view(), onKind: catalog.View, standard: t.kind == Status, reader: load})
		if !l.checks {
			o.tasks = append(o.tasks, taskObject{name: f.task(), job: load, when: []string{f.stream()}})
			continue
		}
		// Asking about the checks' streams too keeps them from going stale while nothing lands.
		// Only one loader asks about the table's, or each would keep waking the others.
		when := []string{f.stream(), f.checkStream()}
		if i == 0 {
			when = append(when, t.checkStream())
		}
		o.streams = append(o.streams, streamObject{name: f.checkStream(), on: f.stage.view(), onKind: catalog.View})
		o.tasks = append(o.tasks,
			taskObject{name: f.task(), job: load, when: when},
			taskObject{name: f.task() + "_CHECK", job: check, after: f.task()})
	}
}

// readViews returns the views that no stream of the model is on.
func (l *layout) readViews() (views []View) {
	for _, t := range l.tables {
		if t.hasTimeline() {
			views = append(views, View{t.historyView(), t.historySQL()}, View{t.currentView(), t.currentSQL()})
		}
	}
	return append(views, l.views...)
}

func columnsSQL(columns []storage.Column) string {
	return sqltext.Block(strings.Join(sqltext.Each(columns, columnSQL), ",\n"))
}

func columnSQL(c storage.Column) string {
	return ident.Quote(c.Name) + " " + sqltext.Type(c.Type) + constraintsSQL(c)
}

// constraintsSQL spells what follows a column's type, each part after a blank.
func constraintsSQL(c storage.Column) (text string) {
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

func (t tableObject) sql() string {
	return "CREATE TABLE " + ident.Quote(t.name) + " " + columnsSQL(t.columns)
}

// sql creates s. at is a clause that says where it starts, or "".
func (s streamObject) sql(verb, at string, initialRows bool) string {
	words := []string{verb, "STREAM", ident.Quote(s.name), "ON", string(s.onKind), ident.Quote(s.on), at}
	if !s.standard {
		words = append(words, "APPEND_ONLY = TRUE")
	}
	if initialRows {
		words = append(words, "SHOW_INITIAL_ROWS = TRUE")
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// moveSQL puts s on a view, and keeps its offset.
func (s streamObject) moveSQL(view string) string {
	s.on = view
	return s.sql("CREATE OR REPLACE", "AT (STREAM => "+ident.Literal(ident.Quote(s.name))+")", false)
}

func (l *layout) taskSQL(t taskObject) string {
	lines := []string{"CREATE TASK " + ident.Quote(t.name)}
	if l.warehouse != "" {
		lines = append(lines, "WAREHOUSE = "+ident.Quote(l.warehouse))
	}
	switch {
	case t.after != "":
		lines = append(lines, "AFTER "+ident.Quote(t.after))
	case !l.schedule.IsZero():
		lines = append(lines, "SCHEDULE = "+ident.Literal(l.schedule.String()))
	case l.warehouse == "":
		lines = append(lines, "TARGET_COMPLETION_INTERVAL = '1 MINUTE'")
	}
	if t.when != nil {
		lines = append(lines, "WHEN "+strings.Join(sqltext.Each(t.when, func(name string) string {
			return "SYSTEM$STREAM_HAS_DATA(" + ident.Literal(ident.Quote(name)) + ")"
		}), "\n    OR "))
	}
	return strings.Join(lines, "\n  ") + "\nAS\n" + t.sql
}

func viewSQL(verb, name, query string) string {
	return verb + " VIEW " + ident.Quote(name) + " AS\n" + sqltext.Embed(query)
}
