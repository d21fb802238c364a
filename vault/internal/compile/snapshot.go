package compile

import (
	"slices"
	"strconv"

	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
)

// startSnapshot returns a PIT or bridge with its first columns.
func (c *compiler) startSnapshot(p path, pattern, name string, root *entity) *layout.Snapshot {
	s := &layout.Snapshot{Standard: c.Standard, Name: expand(pattern, c.named(p, name)), Root: root.table}
	s.Task = c.taskName(s.Name)
	c.include(s, root.table, root.table.Key, root.table.Key)
	s.Columns = append(s.Columns, storage.Column{Name: c.AsOf, Type: storage.TimestampNTZ})
	c.claimRead(p.Key("name"), s.Name)
	c.claim(p.Key("name"), s.Times())
	return s
}

// include gives s some columns of t, under other names. A table of another model has hashes like this one's.
func (c *compiler) include(s *layout.Snapshot, t *layout.Table, columns, as []string) {
	for i, name := range columns {
		column := storage.Column{Name: as[i], Type: c.Hash.Type()}
		if at := layout.IndexOf(t.Columns, name); at >= 0 {
			column.Type = t.Columns[at].Type
		}
		s.Columns = append(s.Columns, column)
	}
}

func (c *compiler) finishSnapshot(p path, s *layout.Snapshot) {
	c.distinct(p, layout.NamesOf(s.Columns))
	s.Streams = map[string]string{s.Times(): c.streamName(s.Times() + "_TO_" + s.Name)}
	for _, t := range s.Watched() {
		s.Streams[t.Name] = c.streamName(t.Name + "_TO_" + s.Name)
	}
	if c.Len() == 0 {
		c.claim(p.Key("name"), s.StreamNames()...)
	}
	c.Snapshots = append(c.Snapshots, s)
}

// satelliteOf returns the named satellite, if it belongs to e and is of one of kinds.
func (c *compiler) satelliteOf(p path, e *entity, name string, kinds ...model.Kind) *layout.Table {
	switch t := find(c, p, "satellite", name, c.satellites); {
	case t == nil:
	case t.Parents[0].Table != e.table:
		c.Add(p, "%s is no satellite of %s", t.Name, e.name)
	case !slices.Contains(kinds, t.Kind):
		c.Add(p, "%s is of kind %s, which does not fit here", t.Name, t.Kind)
	default:
		return t
	}
	return nil
}

func (c *compiler) pit(p path, m model.PIT) {
	e := c.parent(p.Key("parent"), m.Parent)
	if e == nil {
		return
	}
	s := c.startSnapshot(p, c.names.PIT, m.Name, e)
	if len(m.Satellites) == 0 {
		c.Add(p.Key("satellites"), "name at least one satellite")
	}
	each(p.Key("satellites"), m.Satellites, func(p path, name string) {
		if t := c.satelliteOf(p, e, name, model.Standard, model.MultiActive, model.Effectivity, model.Status); t != nil {
			s.Satellites = append(s.Satellites, t)
			c.include(s, t, t.Pointer(), layout.Prefixed(t.Name, t.Pointer()))
		}
	})
	c.finishSnapshot(p, s)
}

func (c *compiler) bridge(p path, m model.Bridge) {
	hub := find(c, p.Key("hub"), "hub", m.Hub, c.hubs())
	if hub == nil {
		return
	}
	s := c.startSnapshot(p, c.names.Bridge, m.Name, hub)
	if len(m.Path) == 0 {
		c.Add(p.Key("path"), "a bridge crosses at least one link")
	}
	for i, step := range m.Path {
		hub = c.cross(p.Key("path").Index(i), s, hub, step)
		if hub == nil {
			return
		}
	}
	c.finishSnapshot(p, s)
}

// cross adds a step from a hub to a bridge, and returns the hub that it reaches.
func (c *compiler) cross(p path, s *layout.Snapshot, from *entity, m model.Step) *entity {
	link := find(c, p.Key("link"), "link", m.Link, c.entities)
	if link == nil {
		return nil
	}
	choose := func(key, written string, fits func(end) bool) (end, bool) {
		if written != "" {
			at, ok := c.endOf(p.Key(key), link, written)
			if ok && !fits(at) {
				c.Add(p.Key(key), "a path that has reached hub %s cannot %s link %s by %s", from.name, key, link.name, at.name)
			}
			return at, ok
		}
		ends := slices.DeleteFunc(slices.Clone(link.ends), func(e end) bool { return !fits(e) })
		if len(ends) != 1 {
			c.Add(p.Key(key), "a path that has reached hub %s has %d ways to %s %s", from.name, len(ends), key, link.name)
			return end{}, false
		}
		return ends[0], true
	}
	enter, ok := choose("enter", m.Enter, func(e end) bool { return e.hub == from })
	if !ok {
		return nil
	}
	leave, ok := choose("leave", m.Leave, func(e end) bool { return e.name != enter.name })
	if !ok {
		return nil
	}
	step := layout.Crossing{Link: link.table, Enter: enter.key, Leave: leave.key, Kept: layout.Union(link.table.Key, leave.key)}
	if m.Effectivity != "" {
		step.Effectivity = c.satelliteOf(p.Key("effectivity"), link, m.Effectivity, model.Effectivity)
	}
	// A column keeps its name unless the path has been there before.
	for _, name := range step.Kept {
		if layout.IndexOf(s.Columns, name) >= 0 {
			name += "_" + strconv.Itoa(len(s.Path)+1)
		}
		step.Stored = append(step.Stored, name)
	}
	c.include(s, link.table, step.Kept, step.Stored)
	s.Path = append(s.Path, step)
	return leave.hub
}
