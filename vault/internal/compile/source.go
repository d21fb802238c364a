package compile

import (
	"maps"
	"reflect"
	"slices"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
)

// A source is a stage, with what it says of each hub or role by name.
type source struct {
	*layout.Stage
	keys  map[string][]string // the columns of the business key
	codes map[string]string   // the collision code
}

func (c *compiler) source(p path, m model.Source) {
	name := c.named(p, m.Name)
	if c.sources[name] != nil {
		c.Taken(p.Key("name"), "source", name)
		return
	}
	s := &source{Stage: &layout.Stage{
		Standard: c.Standard,
		Name:     name,
		View:     expand(c.names.Staging, name),
		Landed:   slices.Clone(m.Columns),
	}}
	c.sources[name] = s
	c.Stages = append(c.Stages, s.Stage)
	c.claimRead(p.Key("name"), s.View)
	if m.From == "" {
		c.claim(p.Key("name"), name)
	} else {
		from, err := parse.Name(m.From)
		c.report(p.Key("from"), err)
		s.From = ident.Spell(from)
	}
	c.inputs(p, s, m)
	c.delivery(p, s, m)
	c.businessKeys(p.Key("keys"), s, m.Keys)
	c.collisionCodes(p.Key("collision_codes"), s, m.CollisionCodes)
	c.nullKeys(p.Key("null_keys"), s, m.NullKeys)
	each(p.Key("hashes"), m.Hashes, func(p path, h model.Hash) { c.spelledHash(p, s, h) })
	c.metadata(p, s, m)
}

func (c *compiler) inputs(p path, s *source, m model.Source) {
	if len(s.Landed) == 0 {
		c.Add(p.Key("columns"), "a source needs its columns")
	}
	c.distinct(p.Key("columns"), layout.NamesOf(s.Landed))
	each(p.Key("columns"), s.Landed, func(p path, column storage.Column) { c.checkType(p, column.Type) })
	var computed []storage.Column
	each(p.Key("derived"), m.Derived, func(p path, d model.Derived) {
		d.Name = c.named(p, d.Name)
		c.checkType(p.Key("type"), d.Type)
		s.Derived = append(s.Derived, c.expression(p.Key("sql"), s, s.Landed, d))
		computed = append(computed, storage.Column{Name: d.Name, Type: d.Type})
	})
	c.distinct(p.Key("derived"), layout.NamesOf(computed))
	for _, column := range s.Landed {
		if layout.IndexOf(computed, column.Name) < 0 {
			s.Inputs = append(s.Inputs, storage.Column{Name: column.Name, Type: column.Type})
		}
	}
	s.Inputs = append(s.Inputs, computed...)
}

func (c *compiler) checkType(p path, t storage.Type) {
	if t.Kind == value.Null {
		c.Add(p, "a type is required")
	} else {
		c.report(p, t.Check())
	}
}

// expression checks a user's SQL, which may name the columns in scope.
func (c *compiler) expression(p path, s *source, scope []storage.Column, d model.Derived) layout.Derived {
	e, err := parse.Expr(d.SQL)
	c.report(p, err)
	uses := columnsIn(reflect.ValueOf(e))
	for _, name := range uses {
		c.column(p, s, scope, ident.Quote(name))
	}
	return layout.Derived{Derived: d, Uses: uses}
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

func (c *compiler) delivery(p path, s *source, m model.Source) {
	if m.Deleted != "" {
		condition := c.expression(p.Key("deleted"), s, s.Inputs, model.Derived{Name: layout.IsDeleted, SQL: m.Deleted, Type: storage.Boolean})
		s.Deleted = &condition
	}
	switch m.Delivery {
	case "", model.Appended:
		if s.Deleted != nil {
			s.Delivery = layout.Log
		}
	case model.InPlace:
		s.Delivery = layout.InPlace
	case model.Full:
		s.Delivery = layout.Full
		if m.LoadTime == "" {
			c.Add(p.Key("delivery"), "full extracts are told apart by their load_time, which source %s does not declare", s.Name)
		}
	default:
		c.Unknown(p.Key("delivery"), "delivery", string(m.Delivery), []string{string(model.Appended), string(model.InPlace), string(model.Full)})
	}
}

// metadata records which inputs give the times, the sequence and the record source.
func (c *compiler) metadata(p path, s *source, m model.Source) {
	isTime := func(t storage.Type) bool { return t.Kind == value.Date || t.Kind.IsTimestamp() }
	isWhole := func(t storage.Type) bool { return t.Kind == value.Number && t.Scale == 0 }
	isText := func(t storage.Type) bool { return t.Kind == value.Text }
	keyOf := map[string]string{}
	s.Declared = map[string]string{}
	declare := func(key, column, written, want string, fits func(storage.Type) bool) {
		keyOf[column] = key
		if written == "" {
			return
		}
		in := c.column(p.Key(key), s, s.Inputs, written)
		s.Declared[column] = in.Name
		if in.Type.Kind != value.Null && !fits(in.Type) {
			c.Add(p.Key(key), "%s is %s, not %s; derive a column that is", in.Name, in.Type, want)
		}
	}
	declare("load_time", s.LoadTime, m.LoadTime, "a date or timestamp", isTime)
	declare("applied_time", s.AppliedTime, m.AppliedTime, "a date or timestamp", isTime)
	declare("sequence", s.Sequence, m.Sequence, "a whole number", isWhole)
	declare("record_source", s.RecordSource, m.RecordSource, "text", isText)

	declared := slices.Collect(maps.Values(s.Declared))
	for _, own := range s.Metadata() {
		if layout.IndexOf(s.Inputs, own.Name) >= 0 && !slices.Contains(declared, own.Name) {
			c.Add(p.Key("columns"), "%s would be hidden by the column of that name that %s adds; declare it as %s, or rename it", own.Name, s.View, keyOf[own.Name])
		}
	}
}

// hubOrRole returns the hub that a source's entry is about, or nil after a problem.
func (c *compiler) hubOrRole(p path, name string) *entity {
	hubs := maps.Clone(c.roles)
	maps.Copy(hubs, c.hubs())
	return find(c, p, "hub or role", name, hubs)
}

func (c *compiler) businessKeys(p path, s *source, keys map[string][]string) {
	s.keys = map[string][]string{}
	for _, name := range sortedKeys(keys) {
		columns := c.columns(p.Key(name), s, s.Inputs, keys[name])
		hub := c.hubOrRole(p.Key(name), name)
		switch stored := ident.Normalize(name); {
		case hub == nil:
		case s.keys[stored] != nil:
			c.Taken(p.Key(name), "key", stored)
		case len(columns) != len(hub.business):
			c.Add(p.Key(name), "the key of hub %s has %d columns, not %d", hub.name, len(hub.business), len(columns))
		default:
			s.keys[stored] = layout.NamesOf(columns)
		}
	}
}

func (c *compiler) collisionCodes(p path, s *source, codes map[string]string) {
	s.codes = map[string]string{}
	for _, name := range sortedKeys(codes) {
		hub := c.hubOrRole(p.Key(name), name)
		switch stored := ident.Normalize(name); {
		case hub == nil:
		case s.codes[stored] != "":
			c.Taken(p.Key(name), "collision code", stored)
		case codes[name] == "":
			c.Add(p.Key(name), "a collision code cannot be empty")
		default:
			s.codes[stored] = codes[name]
			hub.hasSourceCodes = true
		}
	}
}

func (c *compiler) nullKeys(p path, s *source, placeholders map[string]string) {
	s.NullKeys = map[string]layout.NullKey{}
	rules := c.Hash.Keys
	for _, name := range sortedKeys(placeholders) {
		column := c.column(p.Key(name), s, s.Inputs, name)
		if column.Type.Kind == value.Null {
			continue
		}
		_, err := value.Cast(value.NewText(placeholders[name]), column.Type, nil)
		c.report(p.Key(name), err)
		s.NullKeys[column.Name] = layout.NullKey{
			Text:     placeholders[name],
			ForBlank: column.Type.Kind == value.Text && rules.Trim && rules.EmptyIsNull,
		}
	}
}

// column returns one of a source's columns by the name that a user wrote. It has no type if there is none.
func (c *compiler) column(p path, s *source, among []storage.Column, written string) storage.Column {
	name := ident.Normalize(written)
	if i := layout.IndexOf(among, name); i >= 0 {
		return among[i]
	}
	c.Unknown(p, "column of source "+s.Name, name, layout.NamesOf(among))
	return storage.Column{Name: name}
}

func (c *compiler) columns(p path, s *source, among []storage.Column, written []string) (columns []storage.Column) {
	each(p, written, func(p path, name string) { columns = append(columns, c.column(p, s, among, name)) })
	return columns
}

// countIgnored has one check of each source count the updates and deletes that its loaders do not read.
func (c *compiler) countIgnored() {
	for _, t := range c.Tables {
		for _, f := range t.Feeds {
			if c.Checks && f.Delivery != layout.InPlace && f.Stage.IgnoredStream == "" {
				f.CountsIgnored = true
				f.Stage.IgnoredStream = c.streamName(f.Stage.Name + "$IGNORED")
				c.claim("checks", f.Stage.IgnoredStream)
			}
		}
	}
}
