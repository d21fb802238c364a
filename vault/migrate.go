package vault

import (
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/catalog"
)

// A step is one statement of a deployment.
type step struct {
	sql string
	// undo takes it back if a later one fails. A step that has none can be repeated.
	undo string

	// One of these is set if a native deployment does it in Go.
	stage *stage // to create its view under name
	name  string
	task  *taskObject
	loads *table
}

// A migration is the steps from what is deployed to a layout.
type migration struct {
	*layout
	objects   objects
	old, next manifest
	steps     []step
}

// migrate returns the steps that turn the vault described by old, which may be empty, into l.
func (l *layout) migrate(old manifest, native bool) ([]step, error) {
	m := migration{layout: l, objects: l.objects(), old: old}
	m.next = l.manifest(m.objects, native)
	if err := old.admits(m.next); err != nil {
		return nil, err
	}
	for e, definition := range old {
		if _, kept := m.next[e]; !kept && slices.Contains([]string{columnEntry, hashEntry, rulesEntry, ghostEntry}, e.kind) {
			m.next[e] = definition
		}
	}
	if maps.Equal(old, m.next) {
		return nil, nil
	}
	m.retire()
	m.createTables()
	m.createStages()
	backfills := m.createStreams()
	for _, v := range l.readViews() {
		m.createView(v)
	}
	// A stream's initial rows are a batch of their own, so they are loaded before anything else can wait behind them.
	for _, j := range backfills {
		m.steps = append(m.steps, step{sql: j.sql, loads: j.loads})
	}
	for i, t := range m.objects.tasks {
		s := step{sql: l.taskSQL(t), undo: dropSQL("TASK", t.name)}
		if t.loads != nil {
			s.task = &m.objects.tasks[i]
		}
		m.steps = append(m.steps, s)
	}
	for _, t := range slices.Backward(m.objects.tasks) { // children before their roots
		alter := "ALTER TASK " + ident.Quote(t.name)
		m.undoable(alter+" RESUME", alter+" SUSPEND")
	}
	m.run(m.next.sql(l.manifestTable()))
	return m.steps, nil
}

func (m *migration) run(sql string) { m.steps = append(m.steps, step{sql: sql}) }

func (m *migration) undoable(sql, undo string) { m.steps = append(m.steps, step{sql: sql, undo: undo}) }

func (m *migration) create(sql, kind, name string) { m.undoable(sql, dropSQL(kind, name)) }

func dropSQL(kind, name string) string { return "DROP " + kind + " IF EXISTS " + ident.Quote(name) }

func (m *migration) had(kind, object string) bool {
	_, ok := m.old[entry{kind: kind, object: object}]
	return ok
}

func (m *migration) changed(kind, object string) bool {
	e := entry{kind: kind, object: object}
	return m.old[e] != m.next[e]
}

// retire drops every task, and what else the model no longer has or must rebuild. It drops no
// loaded or landed row. Then it records what is left, so that any model can follow a failure.
func (m *migration) retire() {
	if len(m.old) == 0 {
		return
	}
	gone := func(kind, object, name string) {
		m.run(dropSQL(object, name))
		delete(m.old, entry{kind: kind, object: name})
	}
	entries := m.old.entries()
	for _, e := range entries {
		if e.kind == rootEntry {
			m.run("ALTER TASK IF EXISTS " + ident.Quote(e.object) + " SUSPEND")
		}
	}
	for _, drop := range [...]struct{ kind, object string }{
		{childEntry, "TASK"}, {rootEntry, "TASK"}, {streamEntry, "STREAM"}, {viewEntry, "VIEW"}, {stageEntry, "VIEW"}, {shapeEntry, "TABLE"},
	} {
		for _, e := range entries {
			if _, kept := m.next[e]; e.kind == drop.kind && (!kept || drop.object == "TASK") {
				gone(e.kind, drop.object, e.object)
			}
		}
	}
	for _, s := range m.snapshots {
		if m.had(shapeEntry, s.name) && m.changed(shapeEntry, s.name) {
			gone(shapeEntry, "TABLE", s.name)
			gone(streamEntry, "STREAM", s.stream(s.times()))
		}
	}
	for e := range m.old {
		if (e.kind == stageEntry || e.kind == viewEntry) && m.changed(e.kind, e.object) {
			m.old[e] = "being replaced"
		}
	}
	m.run(m.old.sql(m.manifestTable()))
}

func (m *migration) createTables() {
	for _, t := range m.objects.tables {
		if m.had(shapeEntry, t.name) {
			continue
		}
		if !m.old.hasTable(t.name) {
			m.create(t.sql(), "TABLE", t.name)
			continue
		}
		for _, c := range t.columns {
			e, alter := entry{columnEntry, t.name, c.Name}, "ALTER TABLE "+ident.Quote(t.name)
			switch was, known := m.old[e]; {
			case !known && c.Default != nil: // Snowflake takes no IF NOT EXISTS with a default
				m.undoable(alter+" ADD COLUMN "+columnSQL(c), alter+" DROP COLUMN "+ident.Quote(c.Name))
			case !known:
				m.run(alter + " ADD COLUMN IF NOT EXISTS " + columnSQL(c))
			case was != m.next[e]:
				m.run(alter + " ALTER COLUMN " + ident.Quote(c.Name) + " SET DATA TYPE " + m.next[e])
			}
		}
	}
	for _, t := range m.tables {
		if t.ghost && !m.had(ghostEntry, t.name) {
			m.run(m.ghostSQL(t))
		}
	}
}

func (m *migration) createStages() {
	create := func(s *stage, name string) {
		m.steps = append(m.steps, step{sql: viewSQL("CREATE", name, s.querySQL()), undo: dropSQL("VIEW", name), stage: s, name: name})
	}
	for _, s := range m.stages {
		switch view, fresh := s.view(), scratch+"NEXT"; {
		case !m.had(stageEntry, view):
			create(s, view)
		case m.changed(stageEntry, view):
			// Replacing a view breaks its streams, so they move to the new one, with their offsets, first.
			create(s, fresh)
			for _, s := range m.objects.streams {
				if s.on == view && m.had(streamEntry, s.name) {
					m.undoable(s.moveSQL(fresh), s.moveSQL(view))
				}
			}
			rename := fresh + " RENAME TO " + ident.Quote(view)
			m.undoable("DROP VIEW "+ident.Quote(view), "ALTER VIEW IF EXISTS "+rename)
			m.run("ALTER VIEW " + rename)
		}
	}
}

// createStreams returns the jobs that have rows from before their streams to read.
func (m *migration) createStreams() (backfills []*job) {
	for _, s := range m.objects.streams {
		if m.had(streamEntry, s.name) {
			continue
		}
		backfill := s.reader != nil && m.mayHaveRows(s)
		if m.create(s.sql("CREATE", "", backfill), "STREAM", s.name); backfill && !slices.Contains(backfills, s.reader) {
			backfills = append(backfills, s.reader)
		}
	}
	return backfills
}

func (m *migration) mayHaveRows(s streamObject) bool {
	if s.onKind == catalog.Table {
		return m.old.hasTable(s.on)
	}
	source := m.stages[slices.IndexFunc(m.stages, func(source *stage) bool { return source.view() == s.on })]
	return source.from != "" || m.old.hasTable(source.name)
}

func (m *migration) createView(v View) {
	switch {
	case !m.had(viewEntry, v.Name):
		m.create(viewSQL("CREATE", v.Name, v.Query), "VIEW", v.Name)
	case m.changed(viewEntry, v.Name):
		m.run(viewSQL("CREATE OR REPLACE", v.Name, v.Query))
	}
}

func (l *layout) manifestSQL() string {
	return "CREATE TABLE IF NOT EXISTS " + ident.Quote(l.manifestTable()) + " " + columnsSQL(manifestColumns)
}
