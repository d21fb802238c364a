// Package compile checks a model and works out its layout.
package compile

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/modelfile"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

type path = modelfile.Path

// A compiler turns a model into its layout.
type compiler struct {
	modelfile.Problems
	layout.Vault
	model model.Model
	names model.Names // the patterns, as they are stored

	sources    map[string]*source
	entities   map[string]*entity // hubs and links
	references map[string]*entity
	roles      map[string]*entity
	satellites map[string]*layout.Table
	objects    map[string]bool // the names of tables, views and streams
}

// Model returns the layout of m. lines, which may be nil, say where its parts are in a file.
//
// It works in passes, and stops after one that found a problem, so that one slip gives one error.
func Model(m model.Model, lines modelfile.Lines) (*layout.Vault, error) {
	c := &compiler{
		Problems:   modelfile.Problems{Lines: lines},
		model:      m,
		sources:    map[string]*source{},
		entities:   map[string]*entity{},
		references: map[string]*entity{},
		roles:      map[string]*entity{},
		satellites: map[string]*layout.Table{},
		objects:    map[string]bool{},
	}
	passes := []func(){
		c.resolveNames,
		func() {
			c.settings()
			each("hubs", m.Hubs, c.declareHub)
		},
		func() { each("links", m.Links, c.declareLink) },
		func() { each("sources", m.Sources, c.source) },
		func() {
			each("hubs", m.Hubs, c.hub)
			each("links", m.Links, c.link)
			each("references", m.References, c.reference)
		},
		func() { each("satellites", m.Satellites, c.satellite) },
		func() { each("satellites", m.Satellites, c.trackingSatellite) },
		func() {
			each("pits", m.PITs, c.pit)
			each("bridges", m.Bridges, c.bridge)
			each("views", m.Views, c.view)
		},
		func() {
			c.liveViews()
			c.erasure()
			c.countIgnored()
		},
	}
	for _, pass := range passes {
		pass()
		if c.Len() > 0 {
			return nil, c.Err()
		}
	}
	return &c.Vault, nil
}

func each[T any](list path, items []T, visit func(path, T)) {
	for i, item := range items {
		visit(list.Index(i), item)
	}
}

func (c *compiler) settings() {
	m := c.model
	c.Name = c.named("", m.Name)
	c.Warehouse = ident.Normalize(m.Warehouse)
	c.GhostSource = cmp.Or(m.GhostSource, "AUTOMATE_DV_SYSTEM")
	c.Hash, c.Schedule, c.Checks = m.Hash, m.Schedule, m.Checks
	c.claim("name", c.ManifestTable(), c.ChecksTable())
	if reflect.ValueOf(m.Hash).IsZero() {
		c.Hash = hashkey.AutomateDV()
	}
	c.report("hash", c.Hash.Check())
	if !m.Schedule.IsZero() && m.Schedule.Next(time.Unix(0, 0)).IsZero() {
		c.Add("schedule", "%q is no schedule that Snowflake accepts", m.Schedule)
	}
}

func (c *compiler) report(p path, err error) {
	if err != nil {
		c.Add(p, "%s", fault.From(err).Message)
	}
}

// named returns the stored name of the part at p.
func (c *compiler) named(p path, name string) string {
	if name == "" {
		c.Add(p.Key("name"), "a name is required")
	}
	return ident.Normalize(name)
}

// claim reserves the names of objects for the part at p.
func (c *compiler) claim(p path, names ...string) {
	for _, name := range names {
		if c.objects[name] {
			c.Taken(p, "table, view or stream", name)
			return
		}
		c.objects[name] = true
		c.fits(p, name)
	}
}

func isTooLong(name string) bool { return utf8.RuneCountInString(name) > ident.MaxLength }

func (c *compiler) fits(p path, name string) {
	if isTooLong(name) {
		c.Add(p, "the name %s is longer than %d characters", name, ident.MaxLength)
	}
}

// distinct checks the names of the columns of one table or view.
func (c *compiler) distinct(p path, names []string) {
	for i, name := range names {
		c.fits(p, name)
		switch {
		case name == "":
			c.Add(p, "a column has no name")
		case strings.HasPrefix(name, layout.Scratch), strings.HasPrefix(name, "METADATA$"):
			c.Add(p, "the column name %s is reserved", name)
		case slices.Contains(names[:i], name):
			c.Taken(p, "column", name)
		}
	}
}

// find returns the thing of a name, or reports that there is none.
func find[T any](c *compiler, p path, what, name string, things map[string]*T) *T {
	name = ident.Normalize(name)
	if things[name] == nil {
		c.Unknown(p, what, name, sortedKeys(things))
	}
	return things[name]
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

func normalized(names []string) []string { return sqltext.Each(names, ident.Normalize) }

func (c *compiler) view(p path, v model.View) {
	v.Name = c.named(p, v.Name)
	v.Query = strings.TrimRight(v.Query, "; \t\r\n")
	c.claim(p.Key("name"), v.Name)
	// In parentheses, a query cannot end one statement and start another.
	for _, text := range [...]string{v.Query, "(" + v.Query + "\n)"} {
		statements, err := parse.Script(text)
		if err != nil {
			c.report(p.Key("query"), err)
			return
		}
		if len(statements) != 1 || !isQuery(statements[0]) {
			c.Add(p.Key("query"), "a view is one query")
			return
		}
	}
	c.Views = append(c.Views, v)
}

func isQuery(s ast.Statement) bool {
	_, ok := s.Stmt.(*ast.Query)
	return ok
}
