package lineage

import (
	"slices"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Step is one statement, or one transaction of Go code, and what it touches.
type Step struct {
	Statement *ast.Statement // nil for Go

	Names    []store.ID // the tables, views, streams and stages that it names as sources
	Reads    []store.ID // those, and all that lies under the views
	Consumes []store.ID // the streams whose offsets it moves
	Peeks    []store.ID // the streams that Go code read and left as they were
	Writes   []store.ID
	Rewrites bool     // it updates or deletes chosen rows
	Updates  bool     // Go code was seen to update some
	Replaces store.ID // the table or view that it drops or replaces
}

// Text returns the statement's text.
func (s *Step) Text() string {
	if s.Statement == nil {
		return ""
	}
	return s.Statement.Text
}

// OnlyInserts reports whether s leaves the rows of its targets as they are.
func (s *Step) OnlyInserts() bool {
	if s.Statement == nil {
		return !s.Rewrites
	}
	switch n := s.Statement.Stmt.(type) {
	case *ast.Insert:
		return !n.Overwrite
	case *ast.MultiInsert:
		return !n.Overwrite
	case *ast.Delete, *ast.Truncate:
		return false
	}
	return !s.Rewrites
}

// Describe returns what stmt would touch if it ran in scope. Names that do not exist are left out.
func Describe(tx *storage.Tx, scope catalog.Scope, stmt *ast.Statement) *Step {
	s := &Step{Statement: stmt}
	var targets []ast.Name
	switch n := stmt.Stmt.(type) {
	case *ast.Insert:
		targets = append(targets, n.Table)
	case *ast.MultiInsert:
		for into := range ast.Find[ast.Into](n) {
			targets = append(targets, into.Table)
		}
	case *ast.Update:
		targets = append(targets, n.Table.Name)
		s.Rewrites = true
	case *ast.Delete:
		targets = append(targets, n.Table.Name)
		s.Rewrites = n.Where != nil
	case *ast.Merge:
		targets = append(targets, n.Table.Name)
		s.Rewrites = slices.ContainsFunc(n.Clauses, func(c ast.MergeClause) bool { return c.Action != "INSERT" })
	case *ast.Truncate:
		targets = append(targets, n.Table)
	case *ast.Load:
		targets = append(targets, n.Table)
		if !n.From.Table {
			s.Names = add(s.Names, find(tx, scope, catalog.Stage, n.From.Stage))
		}
	case *ast.Unload:
		s.Writes = add(s.Writes, find(tx, scope, catalog.Stage, n.To.Stage))
		targets = []ast.Name{}
	case *ast.Drop:
		s.replaces(tx, scope, n.Object)
		return s
	case *ast.Create:
		if n.OrReplace && !n.Temporary {
			s.replaces(tx, scope, n.Object)
		}
		if n.Kind != "TABLE" || n.Query == nil {
			return s
		}
		targets = append(targets, n.Name)
	case *ast.Alter:
		return s
	}
	for _, name := range targets {
		s.Writes = add(s.Writes, find(tx, scope, catalog.Table, name))
	}
	s.Names = append(s.Names, named(tx, scope, stmt.Stmt)...)
	s.Reads = slices.Clone(s.Names)
	for i := 0; i < len(s.Reads); i++ {
		switch o := catalog.Get(tx, s.Reads[i]); {
		case o == nil:
		case o.Kind == catalog.View:
			for _, id := range Sources(tx, o) {
				s.Reads = add(s.Reads, catalog.Get(tx, id))
			}
		case o.Kind == catalog.Stream && targets != nil:
			s.Consumes = append(s.Consumes, o.ID)
		}
	}
	return s
}

func (s *Step) replaces(tx *storage.Tx, scope catalog.Scope, object ast.Object) {
	if object.Kind == "TABLE" || object.Kind == "VIEW" {
		if o := find(tx, scope, catalog.Table, object.Name); o != nil {
			s.Replaces = o.ID
		}
	}
}

func add(ids []store.ID, o *catalog.Object) []store.ID {
	if o == nil || slices.Contains(ids, o.ID) {
		return ids
	}
	return append(ids, o.ID)
}

// Find returns the table, view or stream that a query means by name, or nil.
func Find(tx *storage.Tx, scope catalog.Scope, name ast.Name) *catalog.Object {
	if o := find(tx, scope, catalog.Table, name); o != nil || len(name.Parts) != 1 {
		return o
	}
	return find(tx, scope, catalog.Table, ast.Name{Parts: []string{catalog.PublicSchema, name.Last()}})
}

// partsOf returns the parts of a name, or nil if they are known only at run time.
func partsOf(name ast.Name) []string {
	if literal, ok := name.Dynamic.(*ast.Literal); ok {
		parts, _ := parse.Name(literal.Text)
		return parts
	}
	return name.Parts
}

// find looks a name up in kind's namespace, whatever the role may see.
func find(tx *storage.Tx, scope catalog.Scope, kind catalog.Kind, name ast.Name) *catalog.Object {
	parts := partsOf(name)
	if len(parts) == 0 {
		return nil
	}
	scope.Principal = catalog.Principal{}
	o, _ := scope.FindAny(tx, kind, parts, "")
	return o
}

// named returns what the FROM clauses under node name.
func named(tx *storage.Tx, scope catalog.Scope, node any) (ids []store.ID) {
	ctes := map[string]bool{}
	for cte := range ast.Find[ast.CTE](node) {
		// A CTE that takes the name of what it reads does not hide it.
		ctes[cte.Name] = !slices.ContainsFunc(slices.Collect(ast.Find[ast.Table](cte)), func(t *ast.Table) bool { return t.String() == cte.Name })
	}
	for t := range ast.Find[ast.Table](node) {
		if len(t.Parts) != 1 || !ctes[t.Last()] {
			ids = add(ids, Find(tx, scope, t.Name))
		}
	}
	for l := range ast.Find[ast.StageScan](node) {
		ids = add(ids, find(tx, scope, catalog.Stage, l.Stage))
	}
	return ids
}
