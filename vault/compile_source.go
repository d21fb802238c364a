package vault

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// declaredBy has the key of a source that says where each metadata column comes from.
var declaredBy = map[string]string{loadTime: "load_time", appliedTime: "applied_time", sequence: "sequence", recordSource: "record_source"}

func (c *compiler) source(p path, m Source) {
	s := &stage{name: c.named(p, m.Name), landed: slices.Clone(m.Columns), keys: map[string][]string{}, declared: map[string]string{}}
	if c.sources[s.name] != nil {
		c.Taken(p.Key("name"), "source", s.name)
		return
	}
	c.sources[s.name], c.stages = s, append(c.stages, s)
	c.claim(p.Key("name"), s.view())
	if m.From == "" {
		c.claim(p.Key("name"), s.name)
	} else {
		name, err := parse.Name(m.From)
		c.report(p.Key("from"), err)
		s.from = strings.Join(sqltext.Quoted(name), ".")
	}
	c.inputs(p, s, m)
	c.businessKeys(p.Key("keys"), s, m.Keys)
	each(p.Key("hashes"), m.Hashes, func(p path, h Hash) { c.spelledHash(p, s, h) })

	isTime := func(t storage.Type) bool { return t.Kind == value.Date || t.Kind.IsTimestamp() }
	isWhole := func(t storage.Type) bool { return t.Kind == value.Number && t.Scale == 0 }
	declare := func(column, name, want string, fits func(storage.Type) bool) {
		if name == "" {
			return
		}
		key := declaredBy[column]
		in := c.column(p.Key(key), s, s.inputs, name)
		if s.declared[column] = in.Name; in.Type.Kind != value.Null && !fits(in.Type) {
			c.Add(p.Key(key), "%s is %s, not %s; derive a column that is", in.Name, in.Type, want)
		}
	}
	declare(loadTime, m.LoadTime, "a date or timestamp", isTime)
	declare(appliedTime, m.AppliedTime, "a date or timestamp", isTime)
	declare(sequence, m.Sequence, "a whole number", isWhole)
	declare(recordSource, m.RecordSource, "text", func(t storage.Type) bool { return t.Kind == value.Text })
	roles := slices.Collect(maps.Values(s.declared))
	for _, own := range s.metadata() {
		if indexOf(s.inputs, own.Name) >= 0 && !slices.Contains(roles, own.Name) {
			c.Add(p.Key("columns"), "%s would be hidden by the column of that name that %s adds; declare it as %s, or rename it", own.Name, s.view(), declaredBy[own.Name])
		}
	}
}

func (c *compiler) inputs(p path, s *stage, m Source) {
	if len(s.landed) == 0 {
		c.Add(p.Key("columns"), "a source needs its columns")
	}
	c.distinct(p.Key("columns"), namesOf(s.landed))
	each(p.Key("columns"), s.landed, func(p path, column storage.Column) { c.checkType(p, column.Type) })
	var computed []storage.Column
	each(p.Key("derived"), m.Derived, func(p path, d Derived) {
		d.Name = c.named(p, d.Name)
		c.checkType(p.Key("type"), d.Type)
		e, err := parse.Expr(d.SQL)
		c.report(p.Key("sql"), err)
		uses := columnsIn(reflect.ValueOf(e))
		for _, name := range uses {
			c.column(p.Key("sql"), s, s.landed, ident.Quote(name))
		}
		s.derived, computed = append(s.derived, derived{d, uses}), append(computed, storage.Column{Name: d.Name, Type: d.Type})
	})
	c.distinct(p.Key("derived"), namesOf(computed))
	for _, column := range s.landed {
		if indexOf(computed, column.Name) < 0 {
			s.inputs = append(s.inputs, storage.Column{Name: column.Name, Type: column.Type})
		}
	}
	s.inputs = append(s.inputs, computed...)
}

func (c *compiler) checkType(p path, t storage.Type) {
	if t.Kind == value.Null {
		c.Add(p, "a type is required")
	} else {
		c.report(p, t.Check())
	}
}

// columnsIn returns the columns that a part of an expression names, outside lambdas and subqueries.
func columnsIn(v reflect.Value) (names []string) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		switch node := v.Interface().(type) {
		case *ast.Column:
			if len(node.Parts) == 1 {
				return node.Parts
			}
		case *ast.Lambda, *ast.Query:
		default:
			return columnsIn(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			names = append(names, columnsIn(v.Index(i))...)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			names = append(names, columnsIn(v.Field(i))...)
		}
	}
	return names
}

func (c *compiler) businessKeys(p path, s *stage, keys map[string][]string) {
	hubs := maps.Clone(c.roles)
	maps.Copy(hubs, c.hubs())
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		columns := c.columns(p.Key(name), s, s.inputs, keys[name])
		hub := find(c, p.Key(name), "hub or role", name, hubs)
		switch stored := ident.Normalize(name); {
		case hub == nil:
		case s.keys[stored] != nil:
			c.Taken(p.Key(name), "key", stored)
		case len(columns) != len(hub.business):
			c.Add(p.Key(name), "the key of hub %s has %d columns, not %d", hub.name, len(hub.business), len(columns))
		default:
			s.keys[stored] = namesOf(columns)
		}
	}
}

func (c *compiler) spelledHash(p path, s *stage, m Hash) {
	h := &hash{name: c.named(p, m.Name), inputs: c.columns(p.Key("columns"), s, s.inputs, m.Columns)}
	plan, err := c.hash.KeyPlan(hashkey.Group{Columns: len(h.inputs)})
	if m.Diff {
		plan, err = c.hash.DiffPlan(0, namesOf(h.inputs)...)
	}
	c.addHash(p, s, h, plan, err)
}

// addHash gives a stage the hash h, unless it has it for the same owner.
func (c *compiler) addHash(p path, s *stage, h *hash, plan *hashkey.Plan, err error) {
	if other := s.hash(h.name); other != nil && h.owner != "" && other.owner == h.owner {
		return
	}
	if c.report(p, err); err != nil {
		return
	}
	if indexOf(s.columns(), h.name) >= 0 {
		c.Taken(p, "column of "+s.view(), h.name)
		return
	}
	c.distinct(p, []string{h.name})
	h.plans = []*hashkey.Plan{plan}
	for range len(h.inputs) - private.Of(plan).Columns {
		plan = private.Of(plan).Longer()
		h.plans = append(h.plans, plan)
	}
	s.hashes = append(s.hashes, h)
}

// provides reports whether a source has all the named columns without the model making them.
func (s *stage) provides(names []string) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		h := s.hash(name)
		return indexOf(s.inputs, name) < 0 && (h == nil || h.owner != "")
	})
}

// column returns one of a stage's columns by the name that a user wrote. It has no type if there is none.
func (c *compiler) column(p path, s *stage, among []storage.Column, written string) storage.Column {
	name := ident.Normalize(written)
	if i := indexOf(among, name); i >= 0 {
		return among[i]
	}
	c.Unknown(p, "column of source "+s.name, name, namesOf(among))
	return storage.Column{Name: name}
}

func (c *compiler) columns(p path, s *stage, among []storage.Column, written []string) (columns []storage.Column) {
	each(p, written, func(p path, name string) { columns = append(columns, c.column(p, s, among, name)) })
	return columns
}
