package probe

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// A Loss is changes that a transaction consumed and none of its statements let through.
type Loss struct {
	Task      task.Task
	Stream    store.ID
	Statement string
	Lost, Of  int
}

// A reading is the changes that an open transaction has let through so far, by stream and row id.
type reading struct{ streams map[store.ID]*passed }

type passed struct {
	statement string
	all       bool
	rows      map[string]bool
	of        int
}

// trackFilters works out which changes get past step's filters, and notes at the commit those that never did.
func (p *Probe) trackFilters(r *run, step *lineage.Step, b *plan.Binder) {
	if step.Consumes == nil {
		return
	}
	p.mu.Lock()
	read := p.open[b.Tx]
	if read == nil {
		for tx := range p.open {
			if private.Of(tx).Start()+1000 < private.Of(b.Tx).Start() { // rolled back long ago
				delete(p.open, tx)
			}
		}
		read = &reading{map[store.ID]*passed{}}
		p.open[b.Tx] = read
		tx := b.Tx
		tx.OnCommit(func() { p.recordLosses(r.id(), tx, read) })
	}
	p.mu.Unlock()
	for _, id := range step.Consumes {
		if read.streams[id] == nil {
			read.streams[id] = &passed{statement: step.Text(), rows: map[string]bool{}}
		}
		if s := read.streams[id]; !s.all {
			s.all = !s.add(b, step, id)
		}
	}
}

func (p *Probe) recordLosses(t task.Task, tx *storage.Tx, read *reading) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, tx)
	for id, s := range read.streams {
		known := slices.ContainsFunc(p.seen.Losses, func(l Loss) bool { return l.Task == t && l.Stream == id && l.Statement == s.statement })
		if !s.all && len(s.rows) < s.of && !known {
			p.seen.Losses = append(p.seen.Losses, Loss{t, id, s.statement, s.of - len(s.rows), s.of})
		}
	}
}

// add runs the FROM and WHERE of each SELECT that reads the stream. It reports false
// if the statement takes every change, or reads the stream in a way that it cannot judge.
func (s *passed) add(b *plan.Binder, step *lineage.Step, id store.ID) bool {
	is := func(t *ast.Table) bool {
		o := lineage.Find(b.Tx, b.Scope, t.Name)
		return o != nil && o.ID == id
	}
	uses := 0
	for t := range ast.Find[ast.Table](step.Statement) {
		if is(t) {
			uses++
		}
	}
	judged := 0
	for sel := range ast.Find[ast.Select](step.Statement) {
		sources, plain := leaves(sel.From)
		i := slices.IndexFunc(sources, func(l leaf) bool { return is(l.Table) })
		if i < 0 {
			continue
		}
		// A join with the target is how a load finds out what it already has.
		if !plain || slices.ContainsFunc(sources, func(l leaf) bool {
			o := lineage.Find(b.Tx, b.Scope, l.Name)
			return o == nil || slices.Contains(step.Writes, o.ID)
		}) {
			return false
		}
		where := dataFilter(sel.Where)
		if where == nil && len(sources) == 1 {
			return false
		}
		every, ok := rowIDs(b, sources[i].alias, &ast.Alias{Source: sources[i].Table, Name: sources[i].alias}, nil)
		kept, keptOK := rowIDs(b, sources[i].alias, sel.From, where)
		if !ok || !keptOK {
			return false
		}
		for id := range kept {
			s.rows[id] = true
		}
		s.of = len(every)
		judged++
	}
	return judged > 0 && judged == uses
}

type leaf struct {
	*ast.Table
	alias string
}

// leaves returns the tables that from joins, and whether it holds nothing else.
func leaves(from ast.From) (found []leaf, plain bool) {
	switch n := from.(type) {
	case *ast.Table:
		return []leaf{{n, n.Last()}}, true
	case *ast.Alias:
		if t, ok := n.Source.(*ast.Table); ok {
			return []leaf{{t, n.Name}}, true
		}
	case *ast.Join:
		left, leftPlain := leaves(n.Left)
		right, rightPlain := leaves(n.Right)
		return append(left, right...), leftPlain && rightPlain
	}
	return nil, false
}

// dataFilter returns where without the conditions that drop rows on purpose (a plain FALSE, those on
// METADATA$ columns, tests for NULL, and subqueries) and those that cannot be run twice.
func dataFilter(where ast.Expr) ast.Expr {
	if constant, ok := where.(*ast.Literal); ok && constant.Kind == ast.Boolean {
		return nil
	}
	if and, ok := where.(*ast.Call); ok && and.Name == "AND" {
		var kept []ast.Expr
		for _, arg := range and.Args {
			if e := dataFilter(arg); e != nil {
				kept = append(kept, e)
			}
		}
		switch len(kept) {
		case 0:
			return nil
		case 1:
			return kept[0]
		}
		return &ast.Call{Pos: and.Pos, Name: "AND", Args: kept}
	}
	ast.Walk(where, func(e ast.Expr) bool {
		switch e := e.(type) {
		case *ast.Subquery, *ast.Quantified:
			where = nil
		case *ast.Column:
			if strings.HasPrefix(e.Last(), "METADATA$") || e.Last() == "NEXTVAL" {
				where = nil
			}
		case *ast.Call:
			if slices.Contains([]string{"IS NULL", "RANDOM", "UUID_STRING"}, e.Name) || strings.HasPrefix(e.Name, "SYSTEM$") {
				where = nil
			}
		}
		return true
	})
	return where
}

func rowIDs(b *plan.Binder, alias string, from ast.From, where ast.Expr) (ids map[string]bool, ok bool) {
	id := ast.Item{Alias: "ID", Expr: &ast.Column{Name: ast.Name{Parts: []string{alias, "METADATA$ROW_ID"}}}}
	r, err := b.Query(&ast.Query{Body: &ast.Select{Items: []ast.Item{id}, From: from, Where: where}})
	if err != nil {
		return nil, false
	}
	batches, err := r.Rows(b.Exec())
	ids = map[string]bool{}
	for _, batch := range batches {
		for i := range batch.Len {
			if v := batch.Vectors[0]; !v.IsNull(i) {
				ids[v.Text(i)] = true
			}
		}
	}
	return ids, err == nil
}
