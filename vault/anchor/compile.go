package anchor

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault/internal/modelfile"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// Check reports everything that is wrong with m, one problem a line.
func (m Mapping) Check() error {
	_, err := compile(m, nil)
	return err
}

type path = modelfile.Path

type compiler struct {
	modelfile.Problems
	layout
	taken map[string]bool
}

// reserved are the columns that stand beside an attribute's in SAL, DMA or SNP.
var reserved = []string{eventID.Name, eventTime.Name, surrogate.Name, naturalKey.Name, "TAKEN_AT"}

func compile(m Mapping, lines modelfile.Lines) (*layout, error) {
	c := &compiler{Problems: modelfile.Problems{Lines: lines}, taken: map[string]bool{}}
	if c.warehouse, c.schedule = ident.Normalize(m.Warehouse), m.Schedule; m.Schedule.IsZero() {
		c.schedule = task.Every(time.Minute)
	}
	c.checkSchedule("schedule", c.schedule)
	c.modelField = c.field("model_field", cmp.Or(m.ModelField, "model"))
	c.timeField = c.field("time_field", cmp.Or(m.TimeField, "event_dt"))
	for i, model := range m.Models {
		c.addModel(path("models").Index(i), model)
	}
	for i, s := range m.Snapshots {
		c.addSnapshot(path("snapshots").Index(i), s)
	}
	for i, mart := range m.Marts {
		p := path("marts").Index(i)
		view := c.claim(p, table("DMA", c.name(p.Key("name"), mart.Name)))
		c.marts = append(c.marts, Mart{view.String(), c.query(p.Key("query"), mart.Query)})
	}
	return &c.layout, c.Err()
}

// embeddable checks text that will stand inside a dollar-quoted script.
func (c *compiler) embeddable(p path, text string) string {
	if text == "" {
		c.Add(p, "this is required")
	} else if strings.Contains(text, "$$") || !utf8.ValidString(text) {
		c.Add(p, "%q must be UTF-8, and cannot hold $$", text)
	}
	return text
}

func (c *compiler) name(p path, text string) string { return ident.Normalize(c.embeddable(p, text)) }

func (c *compiler) field(p path, text string) field {
	parsed, err := value.ParsePath(c.embeddable(p, text))
	if err != nil && text != "" {
		c.Add(p, "%s", fault.From(err).Message)
	}
	return field{text, parsed}
}

func (c *compiler) checkSchedule(p path, s task.Schedule) {
	if s.Next(time.Unix(0, 0)).IsZero() {
		c.Add(p, "a schedule that Snowflake accepts is required, not %q", s)
	}
}

// query returns the one query that text holds, without a semicolon.
func (c *compiler) query(p path, text string) string {
	statements, err := parse.Script(text)
	if err != nil {
		c.Add(p, "%s", err)
		return ""
	}
	if len(statements) == 1 {
		if _, ok := statements[0].Stmt.(*ast.Query); ok {
			return sqltext.Embed(statements[0].Text)
		}
	}
	c.Add(p, "expected one query")
	return ""
}

func (c *compiler) claim(p path, o object) object {
	if c.taken[o.String()] {
		c.Taken(p, "table or view", o.String())
	}
	if c.taken[o.String()] = true; utf8.RuneCountInString(o.name) > ident.MaxLength {
		c.Add(p, "the name %s has more than %d characters", o.name, ident.MaxLength)
	}
	return o
}

func (c *compiler) findEntity(name string) *entity {
	if i := slices.IndexFunc(c.entities, func(e *entity) bool { return e.view.name == name }); i >= 0 {
		return c.entities[i]
	}
	return nil
}

func (c *compiler) entity(p path, written string) *entity {
	name := c.name(p, written)
	e := c.findEntity(name)
	if e == nil {
		e = &entity{object: c.claim(p, table("DDS", "E_"+name, surrogate, naturalKey, launchID)), view: c.claim(p, table("DMA", name))}
		c.entities = append(c.entities, e)
	}
	return e
}

func (c *compiler) addModel(p path, written Model) {
	m := &model{event: written.Name, object: c.claim(p, table("SAL", c.name(p.Key("name"), written.Name), slices.Clone(salHead)...))}
	c.models = append(c.models, m)
	e := c.entity(p.Key("entity"), cmp.Or(written.Entity, written.Name))
	m.add(c.field(p.Key("key"), written.Key), naturalKey, e)
	for i, a := range written.Attributes {
		p := p.Key("attributes").Index(i)
		t := cmp.Or(a.Type, storage.Text)
		if err := t.Check(); err != nil {
			c.Add(p.Key("type"), "%s", fault.From(err).Message)
		}
		c.addProperty(p, m, a.Field, property{label: c.name(p.Key("name"), cmp.Or(a.Name, a.Field)), typ: t, history: a.History})
	}
	for i, r := range written.Relations {
		p := p.Key("relations").Index(i)
		to := c.entity(p.Key("entity"), r.Entity)
		c.addProperty(p, m, r.Field, property{label: c.name(p.Key("name"), cmp.Or(r.Name, r.Entity)), typ: storage.Text, history: r.History, to: to})
	}
}

func (m *model) add(f field, column storage.Column, keyOf *entity) *input {
	in := &input{field: f, model: m, column: len(m.columns), keyOf: keyOf}
	m.columns, m.inputs = append(m.columns, column), append(m.inputs, in)
	if keyOf != nil {
		keyOf.keys = append(keyOf.keys, in)
	}
	return in
}

func (c *compiler) addProperty(p path, m *model, from string, want property) {
	e := m.inputs[0].keyOf
	switch {
	case int(want.history) >= len(historyNames):
		c.Add(p.Key("history"), "expected SCD0, SCD1 or Full")
	case slices.Contains(reserved, want.label):
		c.Add(p, "the column %s is taken; give the field another name", want.label)
	case slices.ContainsFunc(m.columns, func(other storage.Column) bool { return other.Name == want.label }):
		c.Taken(p, "mapped column", want.label)
	}
	i := slices.IndexFunc(e.properties, func(other *property) bool { return other.label == want.label })
	if i < 0 {
		prefix, column := "A_", required("VALUE", want.typ)
		if want.to != nil {
			prefix, column = "R_", required("TARGET_ID", storage.Int)
		}
		want.object = c.claim(p, table("DDS", prefix+e.view.name+"_"+want.label, surrogate, column, eventTime, eventID, launchID))
		i, e.properties = len(e.properties), append(e.properties, &want)
	}
	into := e.properties[i]
	if into.typ != want.typ || into.history != want.history || into.to != want.to {
		c.Add(p, "%s of %s has another type, entity or history in model %s", want.label, e.view.name, into.inputs[0].model.event)
	}
	in := m.add(c.field(p.Key("field"), from), storage.Column{Name: want.label, Type: want.typ}, want.to)
	in.into, into.inputs = into, append(into.inputs, in)
}

func (c *compiler) addSnapshot(p path, written Snapshot) {
	s := snapshot{object: c.claim(p, table("SNP", c.name(p.Key("name"), written.Name))), schedule: written.Schedule}
	c.claim(p, s.task())
	c.checkSchedule(p.Key("schedule"), s.schedule)
	switch name := ident.Normalize(written.Entity); {
	case (name == "") == (written.Query == ""):
		c.Add(p, "give either an entity or a query")
	case name == "":
		s.query = c.query(p.Key("query"), written.Query)
	default:
		if s.entity = c.findEntity(name); s.entity == nil {
			c.Unknown(p.Key("entity"), "mapped entity", name, sqltext.Each(c.entities, func(e *entity) string { return e.view.name }))
		}
	}
	c.snapshots = append(c.snapshots, s)
}

func (s snapshot) task() object { return table("META", "TSK_SNP_"+s.name) }
