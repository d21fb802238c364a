package compile

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A selection maps the columns of a staging view to those of a table.
type selection struct {
	c      *compiler
	source *source
	names  []string
	inputs []layout.Input
	guards []layout.Guard
}

func (c *compiler) selection(s *source) *selection { return &selection{c: c, source: s} }

func (s *selection) set(name string, in layout.Input) {
	s.names = append(s.names, name)
	s.inputs = append(s.inputs, in)
}

// setTime is set for one of the times that the vault adds.
func (s *selection) setTime(name string, in layout.Input) {
	in.IsTime = true
	s.set(name, in)
}

// staged returns the column of the staging view that a user named.
func (s *selection) staged(p path, written string) layout.Input {
	return layout.Input{Column: s.c.column(p, s.source, s.source.Columns(), written)}
}

// copy takes the columns that a user listed at p.
func (s *selection) copy(p path, written []string) {
	for _, column := range s.c.columns(p, s.source, s.source.Columns(), written) {
		s.set(column.Name, layout.Input{Column: column})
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
func (c *compiler) feeders(p path, from []string) (sources []*source) {
	if len(from) == 0 {
		c.Add(p.Key("from"), "name at least one source")
	}
	each(p.Key("from"), from, func(p path, name string) {
		if s := find(c, p, "source", name, c.sources); slices.Contains(sources, s) {
			c.Add(p, "source %s is listed twice", s.Name)
		} else if s != nil {
			sources = append(sources, s)
		}
	})
	return sources
}

// feed gives t a loader, which is named after the staged key that it reads.
func (c *compiler) feed(p path, t *layout.Table, key []string, selections ...*selection) {
	s := selections[0].source
	name := c.loaderName(s.Name, t.Name, key)
	f := &layout.Feed{
		Stream:      c.streamName(name),
		Task:        c.taskName(name),
		CheckStream: c.streamName(name + "_CHECK"),
		CheckTask:   c.taskName(name + "_CHECK"),
		Stage:       s.Stage,
		Delivery:    deliveryFor(t, s),
	}
	if t.Descriptive || len(t.Blanked) > 0 {
		f.Guards = selections[0].guards
	}
	for _, one := range selections {
		if c.Len() > 0 {
			return
		}
		for i, in := range one.inputs {
			if i == len(t.Columns) {
				t.Columns = append(t.Columns, storage.Column{Name: one.names[i], Type: c.storedType(in)})
			}
			c.admit(p, t, &t.Columns[i], s, in)
		}
		f.Selections = append(f.Selections, one.inputs)
	}
	c.claim(p.Key("name"), f.Stream, f.CheckStream)
	t.Feeds = append(t.Feeds, f)
}

// deliveryFor returns how t reads a source.
func deliveryFor(t *layout.Table, s *source) layout.Delivery {
	if t.Kind == model.Status && s.Delivery == layout.Appended {
		return layout.InPlace
	}
	return s.Delivery
}

// storedType returns the type of a vault's column that in fills. It
// leaves room, so that a new source seldom changes it.
func (c *compiler) storedType(in layout.Input) storage.Type {
	switch {
	case in.IsTime:
		return storage.TimestampNTZ
	case in.Type == c.Hash.Type():
		return in.Type
	}
	return layout.Widest(in.Type)
}

// admit makes a column fit what one more source gives it.
func (c *compiler) admit(p path, t *layout.Table, column *storage.Column, s *source, in layout.Input) {
	have, get := column.Type, c.storedType(in)
	switch {
	case !value.CanCast(in.Type.Kind, get.Kind):
		c.Add(p, "%s of source %s is %s, which cannot be stored in %s", in.Name, s.Name, in.Type, column.Name)
	case have.Kind == get.Kind:
		column.Type = wider(have, get)
	case t.Kind == "" && !slices.Contains(t.Required, column.Name) && (have.Kind == value.Text || get.Kind == value.Text):
		column.Type = storage.Text
	default:
		c.Add(p, "%s is %s, but source %s gives %s; derive a column of the same type", column.Name, have, s.Name, in.Type)
	}
}

// wider returns the type that holds the values of two stored types of one kind.
func wider(a, b storage.Type) storage.Type {
	a.Scale = max(a.Scale, b.Scale)
	a.Length = max(a.Length, b.Length)
	return a
}

// finish adds a table that has all its feeds to the layout.
func (c *compiler) finish(p path, t *layout.Table) {
	t.CheckStream = c.streamName(t.Name + "_CHECK")
	c.claimRead(p.Key("name"), t.Name)
	c.claim(p.Key("name"), t.CheckStream)
	c.distinct(p, t.Names())
	for i, column := range t.Columns {
		t.Columns[i].Required = column.Name == t.LoadTime || slices.Contains(t.Order, column.Name)
	}
	c.Tables = append(c.Tables, t)
}
