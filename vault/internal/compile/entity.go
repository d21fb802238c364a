package compile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// An entity is a hub, link or reference table: something that can have satellites.
type entity struct {
	name     string
	table    *layout.Table
	business []string // its business key, or a link's dependent child keys
	ends     []end    // nil unless it is a link
	// natural says that it has no hash key: its business key, or a link's ends, identify a row.
	natural bool

	code           string // a hub's collision code
	hasSourceCodes bool   // whether a source has its own
	spellings      []layout.Spelling
	erasable       *layout.Erasable
}

// An end is a hub under its own name or in a role.
type end struct {
	name string
	hub  *entity
	key  []string // the columns that hold the hub's key in a link
}

func (e *entity) isLink() bool { return e.ends != nil }
func (e *entity) self() end    { return end{e.name, e, e.table.Key} }
func (e end) isRole() bool     { return e.name != e.hub.name }

// endColumns returns the columns of a link that hold the keys of its ends.
func (e *entity) endColumns() (names []string) {
	for _, at := range e.ends {
		names = append(names, at.key...)
	}
	return names
}

func (c *compiler) hubs() map[string]*entity {
	hubs := maps.Clone(c.entities)
	maps.DeleteFunc(hubs, func(_ string, e *entity) bool { return e.isLink() })
	return hubs
}

// parent returns the entity that a satellite or PIT names. A hub or link hides a reference table of its name.
func (c *compiler) parent(p path, name string) *entity {
	all := maps.Clone(c.references)
	maps.Copy(all, c.entities)
	return find(c, p, "hub or link", name, all)
}

// anySourceHas reports whether some source has all the named columns, or spells them out as hashes.
func (c *compiler) anySourceHas(names []string) bool {
	return slices.ContainsFunc(c.model.Sources, func(s model.Source) bool {
		have := layout.NamesOf(s.Columns)
		for _, d := range s.Derived {
			have = append(have, ident.Normalize(d.Name))
		}
		for _, h := range s.Hashes {
			have = append(have, ident.Normalize(h.Name))
		}
		return len(layout.Without(names, have...)) == 0
	})
}

func (c *compiler) newEntity(name, pattern string, key []string) *entity {
	return &entity{name: name, table: &layout.Table{
		Standard:   c.Standard,
		Name:       expand(pattern, name),
		Key:        key,
		Required:   key,
		Identity:   key,
		Replayable: true,
	}}
}

func (c *compiler) declare(p path, pattern, name string, hashKey []string) *entity {
	name = c.named(p, name)
	key := normalized(hashKey)
	if len(key) == 0 {
		key = []string{expand(c.names.HashKey, name)}
	}
	if c.entities[name] != nil || c.roles[name] != nil {
		c.Taken(p.Key("name"), "hub, link or role", name)
	}
	c.entities[name] = c.newEntity(name, pattern, key)
	return c.entities[name]
}

func (c *compiler) declareHub(p path, m model.Hub) {
	e := c.declare(p, c.names.Hub, m.Name, m.HashKey)
	e.business = normalized(m.Key)
	e.code = m.CollisionCode
	// A lone hash_key that no source has names a hash to be made, even if the business key has that name.
	e.natural = slices.Equal(e.business, e.table.Key) && (len(e.business) > 1 || c.anySourceHas(e.business))
	if len(m.Key) == 0 && len(m.From) > 0 {
		c.Add(p.Key("key"), "a hub needs a business key")
	}
}

// endAs returns a hub in a role, or under its own name.
func (c *compiler) endAs(name string, hub *entity) end {
	hashed := []string{expand(c.names.HashKey, name)}
	switch {
	case name == hub.name:
		return hub.self()
	case hub.natural && !c.anySourceHas(hashed):
		return end{name, hub, layout.Prefixed(name, hub.business)}
	}
	return end{name, hub, hashed}
}

func (c *compiler) declareLink(p path, m model.Link) {
	hubs := c.hubs()
	e := c.declare(p, c.names.Link, m.Name, m.HashKey)
	e.business = normalized(m.ChildKey)
	e.ends = []end{}
	if len(m.Hubs) == 0 || len(m.Hubs)+len(m.ChildKey) < 2 {
		c.Add(p.Key("hubs"), "a link needs two hubs, or one and a child key")
	}
	each(p.Key("hubs"), m.Hubs, func(p path, m model.End) {
		hub := find(c, p.Key("hub"), "hub", m.Hub, hubs)
		if hub == nil {
			return
		}
		at := c.endAs(cmp.Or(ident.Normalize(m.Role), hub.name), hub)
		owner := cmp.Or(c.entities[at.name], c.roles[at.name], hub)
		switch {
		case owner != hub:
			c.Taken(p.Key("role"), "hub, link or role", at.name)
		case slices.ContainsFunc(e.ends, func(other end) bool { return other.name == at.name }):
			c.Add(p, "the link has %s twice; give each end a role", at.name)
		case len(at.key) != len(hub.table.Key):
			c.Add(p.Key("role"), "hub %s has a hash key of several columns, so it cannot take a role", hub.name)
		case at.isRole():
			c.roles[at.name] = hub
		}
		e.ends = append(e.ends, at)
		e.table.Parents = append(e.table.Parents, layout.Parent{Table: hub.table, Columns: at.key})
	})
	e.table.Required = layout.Union(e.table.Key, e.endColumns())
	e.natural = len(layout.Without(e.table.Key, slices.Concat(e.endColumns(), e.business)...)) == 0
}

// appearances returns each way in which a source holds a hub's key.
func (c *compiler) appearances(hub *entity, s *source) (ends []end) {
	for _, role := range sortedKeys(c.roles) {
		at := c.endAs(role, hub)
		if c.roles[role] == hub && (s.keys[role] != nil || s.provides(at.key)) {
			ends = append(ends, at)
		}
	}
	if ends == nil || s.keys[hub.name] != nil || s.provides(hub.business) {
		return append([]end{hub.self()}, ends...)
	}
	return ends
}

func (c *compiler) hub(p path, m model.Hub) {
	e := c.entities[ident.Normalize(m.Name)]
	if len(m.From) == 0 {
		return
	}
	t := e.table
	t.TakesDeletes = true
	t.Blanked = normalized(m.Extra)
	for _, s := range c.feeders(p, m.From) {
		for _, at := range c.appearances(e, s) {
			row, before := c.selection(s), c.Len()
			business := c.businessKey(p.Key("key"), s, at)
			if c.Len() > before {
				continue
			}
			key := c.stageKey(p.Key("key"), s, at)
			row.take(p, t.Key, key)
			for i, column := range business {
				if !slices.Contains(t.Key, e.business[i]) {
					row.set(e.business[i], layout.Input{Column: column})
				}
			}
			if e.hasSourceCodes {
				row.set(c.CollisionCode, c.codeInput(s, at))
			}
			row.copy(p.Key("extra"), m.Extra)
			row.keep(p, c.LoadTime, c.RecordSource)
			row.guard(p, e, key)
			c.feed(p, t, key, row)
		}
	}
	c.finish(p, t)
}

// codeInput returns the collision code that a source's keys of an end are hashed with, or NULL.
func (c *compiler) codeInput(s *source, e end) layout.Input {
	if code := cmp.Or(s.code(e), c.Hash.CollisionCode); code != "" {
		return layout.Constant(value.NewText(code))
	}
	return layout.Input{Column: storage.Column{Type: storage.Text}}
}

// identify starts a selection with the key of an entity and, if asked, those of a link's ends.
func (c *compiler) identify(p path, s *source, e *entity, withEnds bool) *selection {
	row, before := c.selection(s), c.Len()
	var ends, stagedEnds []string
	if withEnds {
		ends = slices.DeleteFunc(e.endColumns(), func(name string) bool { return e.natural && slices.Contains(e.table.Key, name) })
		stagedEnds = c.stageLinkColumns(p, s, e, ends)
	}
	key := c.stageKey(p, s, e.self())
	if c.Len() > before {
		return row
	}
	row.take(p, e.table.Key, key)
	row.take(p, ends, stagedEnds)
	row.guard(p, e, key)
	for _, at := range e.ends {
		if s.holdsKey(at) {
			row.guard(p, at.hub, c.stageKey(p, s, at))
		}
	}
	return row
}

func (c *compiler) link(p path, m model.Link) {
	e := c.entities[ident.Normalize(m.Name)]
	if len(m.From) == 0 {
		return
	}
	t := e.table
	t.TakesDeletes = len(m.Payload) == 0
	t.Blanked = normalized(m.Payload)
	childKey := slices.DeleteFunc(slices.Clone(m.ChildKey), func(name string) bool {
		return e.natural && slices.Contains(t.Key, ident.Normalize(name))
	})
	for _, s := range c.feeders(p, m.From) {
		row := c.identify(p, s, e, true)
		row.copy(p.Key("child_key"), childKey)
		row.copy(p.Key("payload"), m.Payload)
		row.keep(p, c.LoadTime, c.RecordSource)
		c.feed(p, t, t.Key, row)
	}
	c.finish(p, t)
}

func (c *compiler) reference(p path, m model.Reference) {
	e := c.newEntity(c.named(p, m.Name), c.names.Reference, normalized(m.Key))
	t := e.table
	e.business, e.natural = t.Key, true
	c.references[e.name] = e
	t.TakesDeletes = len(m.Payload) == 0
	t.Blanked = normalized(m.Payload)
	if len(t.Key) == 0 {
		c.Add(p.Key("key"), "a reference table needs a key")
	}
	for _, s := range c.feeders(p, m.From) {
		row, before := c.selection(s), c.Len()
		row.copy(p.Key("key"), m.Key)
		if c.Len() == before {
			row.guard(p, e, t.Key)
		}
		row.copy(p.Key("payload"), m.Payload)
		row.keep(p, c.LoadTime, c.RecordSource)
		c.feed(p, t, t.Key, row)
	}
	c.finish(p, t)
}

// endOf returns the end of a link that a user named.
func (c *compiler) endOf(p path, link *entity, written string) (end, bool) {
	names := sqltext.Each(link.ends, func(e end) string { return e.name })
	i := slices.Index(names, ident.Normalize(written))
	if i < 0 {
		c.Unknown(p, "end of link "+link.name, ident.Normalize(written), names)
		return end{}, false
	}
	return link.ends[i], true
}
