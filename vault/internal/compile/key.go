package compile

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// This file finds the key of a hub, role or link among a source's columns, or adds it as a hash.

func (c *compiler) spelledHash(p path, s *source, m model.Hash) {
	h := &layout.Hash{Name: c.named(p, m.Name), Inputs: c.columns(p.Key("columns"), s, s.Inputs, m.Columns)}
	if m.Diff {
		plan, err := c.Hash.DiffPlan(0, layout.NamesOf(h.Inputs)...)
		c.addHash(p, s, h, plan, err)
		return
	}
	h.Groups = [][]storage.Column{h.Inputs}
	plan, err := c.Hash.KeyPlan(hashkey.Group{Columns: len(h.Inputs)})
	c.addHash(p, s, h, plan, err)
}

// addHash gives a source the hash h, unless it has it for the same owner. err is that of making the plan.
func (c *compiler) addHash(p path, s *source, h *layout.Hash, plan *hashkey.Plan, err error) {
	if other := s.Hash(h.Name); other != nil && h.Owner != "" && other.Owner == h.Owner {
		return
	}
	if err != nil {
		c.report(p, err)
		return
	}
	if layout.IndexOf(s.Columns(), h.Name) >= 0 {
		c.Taken(p, "column of "+s.View, h.Name)
		return
	}
	c.distinct(p, []string{h.Name})
	h.Plans = []*hashkey.Plan{plan}
	for range len(h.Inputs) - private.Of(plan).Columns {
		plan = private.Of(plan).Longer()
		h.Plans = append(h.Plans, plan)
	}
	s.Hashes = append(s.Hashes, h)
}

// provides reports whether a source has all the named columns without the model making them.
func (s *source) provides(names []string) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		h := s.Hash(name)
		return layout.IndexOf(s.Inputs, name) < 0 && (h == nil || h.Owner != "")
	})
}

// businessNames returns the names under which a source should have an end's business key.
func (s *source) businessNames(e end) []string {
	if s.keys[e.name] == nil && !e.isRole() {
		return e.hub.business
	}
	return s.keys[e.name]
}

// code returns the collision code of an end's keys in a source, or "" for that of the model.
func (s *source) code(e end) string { return cmp.Or(s.codes[e.name], s.codes[e.hub.name], e.hub.code) }

// businessKey returns the columns of a source that hold an end's business key.
func (c *compiler) businessKey(p path, s *source, e end) (columns []storage.Column) {
	names := s.businessNames(e)
	if len(names) == 0 {
		c.Add(p, "source %s does not say which columns hold the key of %s; add it to its keys", s.Name, e.name)
	}
	for _, name := range sqltext.Quoted(names) {
		columns = append(columns, c.column(p, s, s.Inputs, name))
	}
	return columns
}

// keyInputs returns what the hash key of a hub, role or link is made of.
func (c *compiler) keyInputs(p path, s *source, e end) (columns []storage.Column, groups []hashkey.Group) {
	if !e.hub.isLink() {
		return c.businessKey(p, s, e), []hashkey.Group{{Columns: len(e.hub.business), CollisionCode: s.code(e)}}
	}
	for _, at := range e.hub.ends {
		own, group := c.keyInputs(p, s, at)
		columns = append(columns, own...)
		groups = append(groups, group...)
	}
	if child := e.hub.business; len(child) > 0 {
		columns = append(columns, c.businessKey(p, s, e)...)
		groups = append(groups, hashkey.Group{Columns: len(child), Dependent: true})
	}
	return columns, groups
}

// stageKey makes sure that a staging view has the key of a hub, role or link, and returns the columns that hold it there.
func (c *compiler) stageKey(p path, s *source, e end) []string {
	isHashed := !s.provides(e.key) && len(e.key) == 1 && !e.hub.natural
	if code := cmp.Or(s.codes[e.name], s.codes[e.hub.name]); code != "" && !isHashed {
		c.Add(p, "source %s has the collision code %s for %s, whose key the model does not hash", s.Name, code, e.name)
	}
	switch {
	case isHashed:
		c.stageHashKey(p, s, e)
	case e.hub.natural && e.hub.isLink():
		return c.stageLinkColumns(p, s, e.hub, e.key)
	case e.hub.natural && !s.provides(e.key):
		return layout.NamesOf(c.businessKey(p, s, e))
	}
	return e.key
}

func (c *compiler) stageHashKey(p path, s *source, e end) {
	before := c.Len()
	columns, groups := c.keyInputs(p, s, e)
	if c.Len() > before {
		return
	}
	plan, err := c.Hash.KeyPlan(groups...)
	h := &layout.Hash{Name: e.key[0], Inputs: columns, Owner: e.name}
	if err == nil {
		for _, g := range groups {
			h.Groups = append(h.Groups, columns[:g.Columns])
			columns = columns[g.Columns:]
		}
	}
	c.addHash(p, s, h, plan, err)
	if c.Len() == before && !e.hub.isLink() {
		code := cmp.Or(s.code(e), c.Hash.CollisionCode)
		e.hub.spellings = append(e.hub.spellings, layout.Spelling{Hash: s.Hash(h.Name), CollisionCode: code})
	}
}

// stageLinkColumns returns the staged column for each of the named columns of a link, staging the keys of its ends.
func (c *compiler) stageLinkColumns(p path, s *source, link *entity, names []string) []string {
	staged := slices.Clone(names)
	for _, at := range link.ends {
		for i, name := range c.stageKey(p, s, at) {
			if j := slices.Index(names, at.key[i]); j >= 0 {
				staged[j] = name
			}
		}
	}
	return staged
}

// holdsKey reports whether stageKey would find or make the key of a hub or role in a source.
func (s *source) holdsKey(e end) bool {
	if s.provides(e.key) {
		return true
	}
	return (len(e.key) == 1 || e.hub.natural) && s.provides(s.businessNames(e))
}
