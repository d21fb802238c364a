package compile

import (
	"slices"

	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// guard notes that the erasure of a key of e, found in the given staged columns, bears on the selection's rows.
func (s *selection) guard(p path, e *entity, staged []string) {
	g := layout.Guard{Erasable: e.asErasable()}
	for _, name := range sqltext.Quoted(staged) {
		g.Staged = append(g.Staged, s.staged(p, name))
	}
	s.guards = append(s.guards, g)
}

func (e *entity) asErasable() *layout.Erasable {
	if e.erasable == nil {
		e.erasable = &layout.Erasable{Name: e.name, Table: e.table, Natural: e.natural}
	}
	return e.erasable
}

// erasure lays out the table of erased keys. It has columns for every hub and reference table,
// and for each link that has data to erase.
func (c *compiler) erasure() {
	c.Erased = &layout.Companion{Name: c.Name + "$ERASED"}
	for _, entities := range []map[string]*entity{c.entities, c.references} {
		for _, name := range sortedKeys(entities) {
			c.addErasable(entities[name])
		}
	}
	if len(c.Erasables) > 0 {
		c.claim("name", c.Erased.Name)
		c.distinct("name", layout.NamesOf(c.Erased.Columns))
	}
}

func (c *compiler) addErasable(e *entity) {
	erasable := e.asErasable()
	guards := c.guardsOf(erasable)
	if e.isLink() && len(guards) == 0 {
		return
	}
	if !e.isLink() {
		erasable.Business, erasable.Spellings = e.business, e.spellings
	}
	for _, at := range e.ends {
		erasable.Ends = append(erasable.Ends, layout.ErasableEnd{Hub: at.hub.asErasable(), Columns: at.key})
	}
	for i, name := range layout.Prefixed(e.table.Name, e.table.Key) {
		var types []storage.Type
		if len(e.table.Columns) > 0 {
			types = append(types, e.table.Columns[i].Type)
		}
		for _, g := range guards {
			types = append(types, c.storedType(g.Staged[i]))
		}
		erasable.Columns = append(erasable.Columns, storage.Column{Name: name, Type: c.commonType(types)})
	}
	c.Erased.Columns = append(c.Erased.Columns, erasable.Columns...)
	c.Erasables = append(c.Erasables, erasable)
}

func (c *compiler) guardsOf(e *layout.Erasable) (guards []layout.Guard) {
	for _, t := range c.Tables {
		for _, f := range t.Feeds {
			guards = append(guards, f.Guards...)
		}
	}
	return slices.DeleteFunc(guards, func(g layout.Guard) bool { return g.Erasable != e })
}

// commonType returns the type in which keys of several types are compared. With none to go by, they are hashes.
func (c *compiler) commonType(types []storage.Type) storage.Type {
	if len(types) == 0 {
		return c.Hash.Type()
	}
	common := types[0]
	for _, t := range types {
		if t.Kind != common.Kind {
			return storage.Text
		}
		common = wider(common, t)
	}
	return common
}
