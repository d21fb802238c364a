package hazard

import (
	"slices"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// This file has the rules about how a MERGE reads a stream's metadata.

const (
	actionColumn   = "METADATA$ACTION"
	isUpdateColumn = "METADATA$ISUPDATE"
)

// A merge is a MERGE from a standard stream that may hold updates and deletes.
type merge struct {
	*ast.Merge
	step   *lineage.Step
	owner  string
	stream *lineage.Stream
	source []any // the USING clause, and the queries of the views under it
}

func (s *survey) merges(visit func(merge)) {
	s.steps(func(owner string, step *lineage.Step) {
		if step.Statement == nil {
			return
		}
		n, isMerge := step.Statement.Stmt.(*ast.Merge)
		if !isMerge {
			return
		}
		source := []any{n.Using}
		for _, id := range step.Reads {
			if o := catalog.Live(s.Tx, id); o != nil && o.Kind == catalog.View {
				source = append(source, lineage.Query(s.Tx, o))
			}
		}
		for _, id := range step.Consumes {
			st := s.Stream(id)
			if st == nil || st.Info.Mode != stream.Standard || s.isOnlyLoaded(st) {
				continue
			}
			// One that reads the source too uses the stream only to learn what to compute afresh.
			if !slices.Contains(step.Reads, st.Source) {
				visit(merge{n, step, owner, st, source})
			}
		}
	})
}

// isOnlyLoaded reports whether each table of a stream has known writers, and they only insert.
func (s *survey) isOnlyLoaded(st *lineage.Stream) bool {
	var writers []*lineage.Step
	s.steps(func(_ string, step *lineage.Step) { writers = append(writers, step) })
	for o := range s.All(catalog.Pipe) {
		writers = append(writers, lineage.PipeStep(s.Tx, o))
	}
	mayChange := func(table storage.Table) bool {
		known := false
		for _, step := range writers {
			if slices.Contains(step.Writes, store.ID(table)) {
				if !step.OnlyInserts() {
					return true
				}
				known = true
			}
		}
		return !known
	}
	return !slices.ContainsFunc(st.Info.Tables, mayChange)
}

func (s *survey) ignoredActions() {
	s.merges(func(m merge) {
		if !m.names([]any{m.Merge, m.source}, actionColumn) {
			s.report(m.stream.Info.Name, m.owner, m.step.Text(),
				"a MERGE reads stream %s without looking at METADATA$ACTION, so it takes a deleted row for a new one, and an update for two", m.stream.Info.Name)
		}
	})
}

func (s *survey) deletedUpdates() {
	s.merges(func(m merge) {
		if m.deletesOldHalves() && !m.combinesRows() && !s.matchesWholeRows(m) && !s.insertsAgain(m) {
			s.report(m.stream.Info.Name, m.owner, m.step.Text(),
				"a MERGE deletes on the DELETE rows of stream %s without looking at METADATA$ISUPDATE, so it deletes each row that was updated", m.stream.Info.Name)
		}
	})
}

// names reports whether anything under node names a column, or an alias of something computed from it.
func (m merge) names(node any, column string) bool {
	spellings := []string{column}
	for known := 0; known < len(spellings); {
		known = len(spellings)
		for item := range ast.Find[ast.Item](m.source) {
			if item.Alias != "" && !slices.Contains(spellings, item.Alias) && hasColumn(item, spellings...) {
				spellings = append(spellings, item.Alias)
			}
		}
	}
	return hasColumn(node, spellings...)
}

func hasColumn(node any, names ...string) bool {
	for column := range ast.Find[ast.Column](node) {
		if slices.Contains(names, column.Last()) {
			return true
		}
	}
	return false
}

func hasLiteral(node any, text string) bool {
	for literal := range ast.Find[ast.Literal](node) {
		if literal.Text == text {
			return true
		}
	}
	return false
}

// deletesOldHalves reports whether the DELETE row of an update reaches a clause that deletes by the action.
func (m merge) deletesOldHalves() bool {
	filters := []any{m.On}
	for query := range ast.Find[ast.Select](m.source) {
		filters = append(filters, query.Where)
	}
	if m.names(filters, isUpdateColumn) {
		return false
	}
	for _, clause := range m.Clauses {
		testsUpdate := m.names(clause.Condition, isUpdateColumn)
		switch clause.Action {
		case "UPDATE":
			if testsUpdate && !hasLiteral(clause.Condition, "INSERT") {
				return false // it takes both halves
			}
		case "DELETE":
			picks := []any{clause.Condition, filters}
			return !testsUpdate && m.names(picks, actionColumn) && hasLiteral([]any{picks, m.source}, "DELETE")
		}
	}
	return false
}

// combinesRows reports whether the source looks at several of the stream's rows at once, and so may drop the old halves.
func (m merge) combinesRows() bool {
	for query := range ast.Find[ast.Select](m.source) {
		if query.GroupBy != nil {
			return true
		}
	}
	for call := range ast.Find[ast.Call](m.source) {
		if call.Over != nil {
			return true
		}
	}
	reads := 0
	for table := range ast.Find[ast.Table](m.source) {
		if table.Last() == m.stream.Name {
			reads++
		}
	}
	return reads > 1
}

// matchesWholeRows reports whether ON compares every column, so that an update's new half is inserted as another row.
func (s *survey) matchesWholeRows(m merge) bool {
	for _, table := range m.stream.Info.Tables {
		info, _ := s.Tx.Info(table)
		for _, column := range info.Columns {
			if !m.names(m.On, column.Name) {
				return false
			}
		}
	}
	return true
}

// insertsAgain reports whether a later statement of the same body loads the target from the stream.
func (s *survey) insertsAgain(m merge) (found bool) {
	passed := false
	s.steps(func(owner string, step *lineage.Step) {
		isOther := step.Text() != m.step.Text()
		if passed && isOther && owner == m.owner {
			found = found || slices.Equal(step.Writes, m.step.Writes) && slices.Contains(step.Consumes, m.stream.ID)
		}
		passed = passed || !isOther
	})
	return found
}
