package vault

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A selection maps the columns of a staging view to those of a table.
type selection struct {
	c      *compiler
	stage  *stage
	names  []string
	inputs []input
}

func (c *compiler) selection(s *stage) *selection { return &selection{c: c, stage: s} }

func (s *selection) set(name string, in input) {
	s.names, s.inputs = append(s.names, name), append(s.inputs, in)
}

// setTime is set for one of the times that the vault adds.
func (s *selection) setTime(name string, in input) {
	in.isTime = true
	s.set(name, in)
}

// staged returns the column of the staging view that a user named.
func (s *selection) staged(p path, written string) input {
	return input{Column: s.c.column(p, s.stage, s.stage.columns(), written)}
}

// copy takes the columns that a user listed at p.
func (s *selection) copy(p path, written []string) {
	for _, column := range s.c.columns(p, s.stage, s.stage.columns(), written) {
		s.set(column.Name, input{Column: column})
	}
}

// take fills the named columns from those of the staging view.
func (s *selection) take(p path, names, from []string) {
	for i, written := range sqltext.Quoted(from) {
		s.set(names[i], s.staged(p, written))
	}
}

func (s *selection) keep(p path, names ...string) { s.take(p, names, names) }

// feeders returns the sources that the table at p names.
func (c *compiler) feeders(p path, from []string) (stages []*stage) {
	if len(from) == 0 {
		c.Add(p.Key("from"), "name at least one source")
	}
	each(p.Key("from"), from, func(p path, name string) {
		if s := find(c, p, "source", name, c.sources); slices.Contains(stages, s) {
			c.Add(p, "source %s is listed twice", s.name)
		} else if s != nil {
			stages = append(stages, s)
		}
	})
	return stages
}

// feed gives t a loader, which is named after the staged key that it reads.
func (c *compiler) feed(p path, t *table, key []string, selections ...*selection) {
	s := selections[0].stage
	f := &feed{name: s.name + "_TO_" + t.name + "_" + strings.Join(key, "_"), stage: s}
	for _, one := range selections {
		if c.Len() > 0 {
			return
		}
		for i, in := range one.inputs {
			if i == len(t.columns) {
				t.columns = append(t.columns, storage.Column{Name: one.names[i], Type: c.storedType(in)})
			}
			c.admit(p, t, &t.columns[i], s, in)
		}
		f.selections = append(f.selections, one.inputs)
	}
	c.claim(p.Key("name"), f.stream(), f.checkStream())
	t.feeds = append(t.feeds, f)
}

// storedType returns the type of a vault's column that in fills. It
// leaves room, so that a new source seldom changes it.
func (c *compiler) storedType(in input) storage.Type {
	switch {
	case in.isTime:
		return storage.TimestampNTZ
	case in.Type == c.hash.Type():
		return in.Type
	}
	return widest(in.Type)
}

func widest(t storage.Type) storage.Type {
	wide := t.Kind.Type()
	if t.Kind == value.Number {
		wide.Scale = t.Scale
	}
	wide.Length = max(wide.Length, t.Length)
	return wide
}

// admit makes a column fit what one more source gives it.
func (c *compiler) admit(p path, t *table, column *storage.Column, s *stage, in input) {
	have, get := column.Type, c.storedType(in)
	switch {
	case !value.CanCast(in.Type.Kind, get.Kind):
		c.Add(p, "%s of source %s is %s, which cannot be stored in %s", in.Name, s.name, in.Type, column.Name)
	case have == get:
	case have.Kind == get.Kind:
		column.Type.Scale, column.Type.Length = max(have.Scale, get.Scale), max(have.Length, get.Length)
	case t.kind == "" && !slices.Contains(t.required, column.Name) && (have.Kind == value.Text || get.Kind == value.Text):
		column.Type = storage.Text
	default:
		c.Add(p, "%s is %s, but source %s gives %s; derive a column of the same type", column.Name, have, s.name, in.Type)
	}
}

// finish adds a table that has all its feeds to the layout.
func (c *compiler) finish(p path, t *table) {
	c.claim(p.Key("name"), t.name, t.checkStream())
	c.distinct(p, t.names())
	for i, column := range t.columns {
		t.columns[i].Required = column.Name == loadTime || slices.Contains(t.order, column.Name)
	}
	c.tables = append(c.tables, t)
}

func (c *compiler) reference(p path, m Reference) {
	key := normalized(m.Key)
	t := &table{name: "REF_" + c.named(p, m.Name), key: key, required: key, identity: key, replayable: true}
	if len(key) == 0 {
		c.Add(p.Key("key"), "a reference table needs a key")
	}
	for _, s := range c.feeders(p, m.From) {
		row := c.selection(s)
		row.copy(p.Key("key"), m.Key)
		row.copy(p.Key("payload"), m.Payload)
		row.keep(p, loadTime, recordSource)
		c.feed(p, t, key, row)
	}
	c.finish(p, t)
}
