package vault

import (
	"cmp"
	"maps"
	"slices"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// An entity is a hub or a link.
type entity struct {
	name     string
	table    *table
	business []string // a hub's key, or a link's dependent child keys
	code     string
	ends     []end // none for a hub
}

// An end is a hub under its own name or in a role.
type end struct {
	name string
	hub  *entity
}

func (e *entity) self() end { return end{e.name, e} }

// key returns the columns that hold an end's hash key, in a staging view and in a link.
func (e end) key() []string {
	if e.name == e.hub.name {
		return e.hub.table.key
	}
	return []string{e.name + "_HK"}
}

func (c *compiler) hubs() map[string]*entity {
	hubs := maps.Clone(c.entities)
	maps.DeleteFunc(hubs, func(_ string, e *entity) bool { return e.ends != nil })
	return hubs
}

func (c *compiler) declare(p path, prefix, name string, hashKey []string) *entity {
	name = c.named(p, name)
	key := normalized(hashKey)
	if len(key) == 0 {
		key = []string{name + "_HK"}
	}
	e := &entity{name: name, table: &table{name: prefix + name, key: key, required: key, identity: key, replayable: true}}
	if c.entities[name] != nil || c.roles[name] != nil {
		c.Taken(p.Key("name"), "hub, link or role", name)
	}
	c.entities[name] = e
	return e
}

func (c *compiler) declareHub(p path, m Hub) {
	e := c.declare(p, "HUB_", m.Name, m.HashKey)
	e.business, e.code = normalized(m.Key), m.CollisionCode
	if len(m.Key) == 0 && len(m.From) > 0 {
		c.Add(p.Key("key"), "a hub needs a business key")
	}
}

func (c *compiler) declareLink(p path, m Link) {
	hubs := c.hubs()
	e := c.declare(p, "LNK_", m.Name, m.HashKey)
	e.business, e.ends = normalized(m.ChildKey), []end{}
	if len(m.Hubs) == 0 || len(m.Hubs)+len(m.ChildKey) < 2 {
		c.Add(p.Key("hubs"), "a link needs two hubs, or one and a child key")
	}
	each(p.Key("hubs"), m.Hubs, func(p path, m End) {
		hub := find(c, p.Key("hub"), "hub", m.Hub, hubs)
		if hub == nil {
			return
		}
		at := end{cmp.Or(ident.Normalize(m.Role), hub.name), hub}
		switch owner := cmp.Or(c.entities[at.name], c.roles[at.name], hub); {
		case owner != hub:
			c.Taken(p.Key("role"), "hub, link or role", at.name)
		case slices.Contains(e.ends, at):
			c.Add(p, "the link has %s twice; give each end a role", at.name)
		case len(at.key()) != len(hub.table.key):
			c.Add(p.Key("role"), "hub %s has a hash key of several columns, so it cannot take a role", hub.name)
		case at.name != hub.name:
			c.roles[at.name] = hub
		}
		e.ends = append(e.ends, at)
		e.table.required = slices.Concat(e.table.required, at.key())
		e.table.parents = append(e.table.parents, parent{hub.table, at.key()})
	})
}

// businessKey returns the columns of a source that hold an end's business key.
func (c *compiler) businessKey(p path, s *stage, e end) (columns []storage.Column) {
	names := s.keys[e.name]
	if names == nil && e.name == e.hub.name {
		names = e.hub.business
	}
	if len(names) == 0 {
		c.Add(p, "source %s does not say which columns hold the key of %s; add it to its keys", s.name, e.name)
	}
	for _, name := range sqltext.Quoted(names) {
		columns = append(columns, c.column(p, s, s.inputs, name))
	}
	return columns
}

// keyInputs returns what the hash key of a hub, role or link is made of.
func (c *compiler) keyInputs(p path, s *stage, e end) (columns []storage.Column, groups []hashkey.Group) {
	if e.hub.ends == nil {
		return c.businessKey(p, s, e), []hashkey.Group{{Columns: len(e.hub.business), CollisionCode: e.hub.code}}
	}
	for _, at := range e.hub.ends {
		own, group := c.keyInputs(p, s, at)
		columns, groups = append(columns, own...), append(groups, group...)
	}
	if child := e.hub.business; len(child) > 0 {
		columns = append(columns, c.businessKey(p, s, e)...)
		groups = append(groups, hashkey.Group{Columns: len(child), Dependent: true})
	}
	return columns, groups
}

// stageKey makes sure that a staging view has the hash key of a hub, role or link, and returns its columns.
func (c *compiler) stageKey(p path, s *stage, e end) []string {
	key, before := e.key(), c.Len()
	if s.provides(key) || len(key) > 1 {
		return key
	}
	if columns, groups := c.keyInputs(p, s, e); c.Len() == before {
		plan, err := c.hash.KeyPlan(groups...)
		c.addHash(p, s, &hash{name: key[0], inputs: columns, owner: e.name}, plan, err)
	}
	return key
}

// appearances returns each way in which a source holds a hub's key.
func (c *compiler) appearances(hub *entity, s *stage) (ends []end) {
	for _, role := range slices.Sorted(maps.Keys(c.roles)) {
		if at := (end{role, hub}); c.roles[role] == hub && (s.keys[role] != nil || s.provides(at.key())) {
			ends = append(ends, at)
		}
	}
	if ends == nil || s.keys[hub.name] != nil || s.provides(hub.business) {
		return append([]end{hub.self()}, ends...)
	}
	return ends
}

func (c *compiler) hub(p path, m Hub) {
	e := c.entities[ident.Normalize(m.Name)]
	if len(m.From) == 0 {
		return
	}
	for _, s := range c.feeders(p, m.From) {
		for _, at := range c.appearances(e, s) {
			row, before := c.selection(s), c.Len()
			business := c.businessKey(p.Key("key"), s, at)
			if c.Len() > before {
				continue
			}
			key := c.stageKey(p.Key("key"), s, at)
			row.take(p, e.table.key, key)
			for i, column := range business {
				if !slices.Contains(e.table.key, e.business[i]) {
					row.set(e.business[i], input{Column: column})
				}
			}
			row.copy(p.Key("extra"), m.Extra)
			row.keep(p, loadTime, recordSource)
			c.feed(p, e.table, key, row)
		}
	}
	c.finish(p, e.table)
}

// identify starts a selection with the hash key of a hub or link and, if asked, those of the link's ends.
func (c *compiler) identify(p path, s *stage, e *entity, withEnds bool) *selection {
	row, before := c.selection(s), c.Len()
	var keys []string
	if withEnds {
		for _, at := range e.ends {
			keys = append(keys, c.stageKey(p, s, at)...)
		}
	}
	if keys = slices.Concat(c.stageKey(p, s, e.self()), keys); c.Len() == before {
		row.keep(p, keys...)
	}
	return row
}

func (c *compiler) link(p path, m Link) {
	e := c.entities[ident.Normalize(m.Name)]
	if len(m.From) == 0 {
		return
	}
	for _, s := range c.feeders(p, m.From) {
		row := c.identify(p, s, e, true)
		row.copy(p.Key("child_key"), m.ChildKey)
		row.copy(p.Key("payload"), m.Payload)
		row.keep(p, loadTime, recordSource)
		c.feed(p, e.table, e.table.key, row)
	}
	c.finish(p, e.table)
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
