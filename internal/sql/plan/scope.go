package plan

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
)

// A Source is what FROM can read: a relation, with columns that * leaves out.
type Source struct {
	rel.Relation
	Hidden      []*rel.Column
	HiddenNames []string
	// Positional, if set, gives $n in place of the nth column, as for the fields of a file.
	Positional func(n int) rel.Expr
}

func (s Source) fields(table []string) []field {
	fields := make([]field, 0, len(s.Columns)+len(s.Hidden))
	for i, c := range s.Columns {
		fields = append(fields, field{table: table, name: s.Names[i], expr: c})
	}
	for i, c := range s.Hidden {
		fields = append(fields, field{table: table, name: s.HiddenNames[i], expr: c, hidden: true})
	}
	if s.Positional != nil {
		fields = append(fields, field{table: table, hidden: true, positional: s.Positional})
	}
	return fields
}

// A field is a name that an expression can use.
type field struct {
	table []string // the alias, or the table's full name
	name  string
	expr  rel.Expr

	hidden     bool // * leaves it out
	shadowed   bool // a USING column, which only a qualified name reaches
	positional func(int) rel.Expr
	call       *ast.Call // the call that it stands for, in a query with CONNECT BY
}

func (f *field) in(table []string) bool {
	return len(table) <= len(f.table) && slices.EqualFunc(table, f.table[len(f.table)-len(table):], func(a, b string) bool {
		return a == b || a == "" && b == "PUBLIC"
	})
}

// A scope is the names that one clause can use.
type scope struct {
	parent *scope
	fields []field
	ctes   *cte
	block  *block // the SELECT being bound, if any
	clause clause

	byName map[string][]int // the places of the fields, once a wide scope has been searched
}

// A clause says what an expression may contain, and how it treats select aliases.
type clause struct {
	name                string
	aggregates, windows bool
	over                *ast.Window // the window of a LAG or LEAD that has none of its own
	aliasFirst          bool        // an alias hides a column of the same name
}

// nested returns the scope of a query inside s.
func (s *scope) nested() *scope { return &scope{parent: s, ctes: s.ctes} }

// with returns s for another clause.
func (s *scope) with(c clause) *scope {
	inner := *s
	inner.clause = c
	return &inner
}

// wideScope is how many columns it takes for a map of their names to pay.
const wideScope = 32

// lookup returns the field of s itself that has a name, or nil.
func (s *scope) lookup(table []string, name string) (found rel.Expr, err error) {
	for f := range s.named(name) {
		if f.expr == nil || !f.in(table) || f.shadowed && len(table) == 0 {
			continue
		}
		if found != nil {
			return nil, errAmbiguous(name)
		}
		found = f.expr
	}
	return found, nil
}

func (s *scope) named(name string) iter.Seq[*field] {
	if s.byName == nil && len(s.fields) >= wideScope {
		s.byName = make(map[string][]int, len(s.fields))
		for i, f := range s.fields {
			s.byName[f.name] = append(s.byName[f.name], i)
		}
	}
	return func(yield func(*field) bool) {
		for _, i := range s.byName[name] {
			if !yield(&s.fields[i]) {
				return
			}
		}
		for i := 0; s.byName == nil && i < len(s.fields); i++ {
			if s.fields[i].name == name && !yield(&s.fields[i]) {
				return
			}
		}
	}
}

func errAmbiguous(name string) error {
	return fault.AmbiguousColumn.Errorf("ambiguous column name '%s'", name)
}

// column resolves a name: in the nearest scope that has it, as a column and then as a select alias.
func (b *Binder) column(name ast.Name, s *scope) (rel.Expr, error) {
	parts, err := b.Name(name)
	if err != nil {
		return nil, err
	}
	table := parts[:len(parts)-1]
	last := parts[len(parts)-1]
	for level := s; level != nil; level = level.parent {
		e, err := level.lookup(table, last)
		if len(table) == 0 && level.block != nil {
			if it := level.block.alias(last, e != nil || err != nil, level.clause); it != nil {
				return b.useAlias(it, level, level != s)
			}
		}
		if e != nil || err != nil {
			return e, err
		}
	}
	if b.Names != nil {
		if e := b.Names(parts, s.block != nil); e != nil {
			b.preventReuse()
			return e, nil
		}
	}
	if last == "NEXTVAL" && len(table) > 0 {
		return b.nextValue(table)
	}
	if listing, lacks := b.lacking[last]; lacks {
		return nil, fault.Unsupported("the column %s of %s", last, listing)
	}
	if last == "METADATA$ROW_LAST_COMMIT_TIME" {
		return nil, fault.Unsupported("row timestamps: %s", last)
	}
	var names []string
	for level := s; level != nil; level = level.parent {
		for _, f := range level.fields {
			names = append(names, f.name)
		}
	}
	return nil, errIdentifier(strings.Join(parts, "."), fault.Suggest(last, names))
}

func errIdentifier(name, hint string) error {
	return fault.InvalidIdentifier.Errorf("invalid identifier '%s'.%s", name, hint)
}

// positional resolves $n: the nth column of the table named, or of the only one.
func (s *scope) positional(p *ast.Positional) (rel.Expr, error) {
	for level := s; level != nil; level = level.parent {
		var found rel.Expr
		var table []string
		n := 0
		for i := range level.fields {
			f := &level.fields[i]
			if !slices.Equal(f.table, table) {
				table, n = f.table, 0
			}
			if !f.hidden {
				n++
			}
			switch {
			case !f.in(p.Table) || f.positional == nil && (f.hidden || n != p.Index):
			case found != nil:
				return nil, errAmbiguous(fmt.Sprint("$", p.Index))
			case f.positional != nil:
				found = f.positional(p.Index)
			default:
				found = f.expr
			}
		}
		if found != nil {
			return found, nil
		}
	}
	return nil, errIdentifier(fmt.Sprint("$", p.Index), "")
}
