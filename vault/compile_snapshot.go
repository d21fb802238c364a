package vault

import (
	"slices"
	"strconv"

	"github.com/firnlib/firn/storage"
)

// startSnapshot returns a PIT or bridge with its first columns.
func (c *compiler) startSnapshot(p path, name string, root *entity) *snapshot {
	s := &snapshot{name: name, root: root.table}
	c.include(s, root.table, root.table.key, root.table.key)
	s.columns = append(s.columns, storage.Column{Name: asOf, Type: storage.TimestampNTZ})
	c.claim(p.Key("name"), s.name, s.times())
	return s
}

// include gives s some columns of t, under other names. A table of another model has hashes like this one's.
func (c *compiler) include(s *snapshot, t *table, columns, as []string) {
	for i, name := range columns {
		column := storage.Column{Name: as[i], Type: c.hash.Type()}
		if at := indexOf(t.columns, name); at >= 0 {
			column.Type = t.columns[at].Type
		}
		s.columns = append(s.columns, column)
	}
}

func (c *compiler) finishSnapshot(p path, s *snapshot) {
	c.distinct(p, namesOf(s.columns))
	if c.Len() == 0 {
		c.claim(p.Key("name"), s.streams()...)
	}
	c.snapshots = append(c.snapshots, s)
}

func (s *snapshot) streams() []string {
	names := []string{s.stream(s.times())}
	for _, t := range s.watched() {
		names = append(names, s.stream(t.name))
	}
	return names
}

// satelliteOf returns the named satellite, if it belongs to e and is of one of kinds.
func (c *compiler) satelliteOf(p path, e *entity, name string, kinds ...Kind) *table {
	switch t := find(c, p, "satellite", name, c.satellites); {
	case t == nil:
	case t.parents[0].table != e.table:
		c.Add(p, "%s is no satellite of %s", t.name, e.name)
	case !slices.Contains(kinds, t.kind):
		c.Add(p, "%s is of kind %s, which does not fit here", t.name, t.kind)
	default:
		return t
	}
	return nil
}

func (c *compiler) pit(p path, m PIT) {
	e := find(c, p.Key("parent"), "hub or link", m.Parent, c.entities)
	if e == nil {
		return
	}
	s := c.startSnapshot(p, "PIT_"+c.named(p, m.Name), e)
	if len(m.Satellites) == 0 {
		c.Add(p.Key("satellites"), "name at least one satellite")
	}
	each(p.Key("satellites"), m.Satellites, func(p path, name string) {
		if t := c.satelliteOf(p, e, name, Standard, MultiActive, Effectivity, Status); t != nil {
			s.satellites = append(s.satellites, t)
			c.include(s, t, t.pointer(), prefixed(t.name, t.pointer()))
		}
	})
	c.finishSnapshot(p, s)
}

func (c *compiler) bridge(p path, m Bridge) {
	hub := find(c, p.Key("hub"), "hub", m.Hub, c.hubs())
	if hub == nil {
		return
	}
	s := c.startSnapshot(p, "BRG_"+c.named(p, m.Name), hub)
	if len(m.Path) == 0 {
		c.Add(p.Key("path"), "a bridge crosses at least one link")
	}
	for i, step := range m.Path {
		if hub = c.cross(p.Key("path").Index(i), s, hub, step); hub == nil {
			return
		}
	}
	c.finishSnapshot(p, s)
}

// cross adds a step from a hub to a bridge, and returns the hub that it reaches.
func (c *compiler) cross(p path, s *snapshot, from *entity, m Step) *entity {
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
	leave, ok := choose("leave", m.Leave, func(e end) bool { return e != enter })
	if !ok {
		return nil
	}
	step := crossing{link: link.table, enter: enter.key(), leave: leave.key()}
	if m.Effectivity != "" {
		step.effectivity = c.satelliteOf(p.Key("effectivity"), link, m.Effectivity, Effectivity)
	}
	// A column keeps its name unless the path has been there before.
	kept := slices.Concat(link.table.key, step.leave)
	for _, name := range kept {
		if indexOf(s.columns, name) >= 0 {
			name += "_" + strconv.Itoa(len(s.path)+1)
		}
		step.stored = append(step.stored, name)
	}
	c.include(s, link.table, kept, step.stored)
	s.path = append(s.path, step)
	return leave.hub
}
