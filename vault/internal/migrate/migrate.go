// Package migrate works out the statements that turn what is deployed, which may be nothing, into
// a layout. It knows what is deployed from a [Manifest], and refuses what would alter stored rows.
package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqlgen"
)

// A Step is one statement of a deployment.
type Step struct {
	SQL string
	// Undo takes it back if a later one fails. A step that has none can be repeated.
	Undo string
	// Purpose, if set, says what its failure means.
	Purpose string

	// One of these is set if a native deployment does it in Go.
	Stage *layout.Stage // to create its view under Name
	Name  string
	Task  *sqlgen.Task
	Loads *layout.Table
}

// Failed returns the error of s, with its place.
func (s Step) Failed(err error) error {
	line, _, _ := strings.Cut(s.SQL, "\n")
	line = strings.TrimSuffix(strings.TrimSuffix(line, " ("), " AS")
	return fmt.Errorf("%s: %w", cmp.Or(s.Purpose, line), err)
}

// A migration is the steps from what is deployed to a layout.
type migration struct {
	*layout.Vault
	objects   sqlgen.Objects
	old, next Manifest
	steps     []Step
}

// Steps returns those that turn the vault described by old into v, with native loaders or without.
func Steps(v *layout.Vault, old Manifest, native bool) ([]Step, error) {
	m := migration{Vault: v, objects: sqlgen.ObjectsOf(v), old: maps.Clone(old)}
	m.next = manifestOf(v, m.objects, native)
	if err := old.admits(v, m.next); err != nil {
		return nil, err
	}
	for e, definition := range old {
		if !m.next.has(e) && slices.Contains(lasting, e.Kind) {
			m.next[e] = definition
		}
	}
	if len(m.next) > 0 {
		m.next[Entry{Kind: versionEntry}] = strconv.Itoa(version)
	}
	if maps.Equal(old, m.next) {
		return nil, nil
	}
	m.probeSources()
	m.retire()
	m.createTables()
	m.keyGhosts()
	m.createStages()
	backfills := m.createStreams()
	for _, view := range sqlgen.Views(v) {
		m.createView(view)
	}
	// A stream's initial rows are a batch of their own, so they are loaded before anything else can wait behind them.
	for _, job := range backfills {
		m.backfill(job)
	}
	m.createTasks()
	m.run(m.next.write(v.ManifestTable()))
	return m.steps, nil
}

func (m *migration) run(sql string) { m.steps = append(m.steps, Step{SQL: sql}) }

func (m *migration) undoable(sql, undo string) { m.steps = append(m.steps, Step{SQL: sql, Undo: undo}) }

func (m *migration) create(sql, kind, name string) { m.undoable(sql, dropSQL(kind, name)) }

func dropSQL(kind, name string) string { return "DROP " + kind + " IF EXISTS " + ident.Quote(name) }

func (m *migration) had(kind, object string) bool {
	return m.old.has(Entry{Kind: kind, Object: object})
}

func (m *migration) changed(kind, object string) bool {
	e := Entry{Kind: kind, Object: object}
	return m.old[e] != m.next[e]
}

// probeSources tries a stream on each new source of change data that is not the model's own table,
// so that one which allows none is refused before anything is created or stopped.
func (m *migration) probeSources() {
	const view, stream = layout.Scratch + "PROBE", layout.Scratch + "PROBE_STREAM"
	for _, s := range m.Stages {
		if s.From == "" || s.Delivery == layout.Appended || !m.changed(stageEntry, s.View) {
			continue
		}
		purpose := "source " + s.Name + " cannot be read by a stream"
		probe := sqlgen.Stream{Name: stream, On: view, OnKind: catalog.View, Standard: s.Delivery == layout.InPlace}
		m.steps = append(m.steps,
			Step{SQL: sqlgen.CreateView("CREATE", view, sqlgen.InputsQuery(s)), Undo: dropSQL("VIEW", view), Purpose: purpose},
			Step{SQL: probe.Create("CREATE", "", false), Undo: dropSQL("STREAM", stream), Purpose: purpose})
		m.run(dropSQL("STREAM", stream))
		m.run(dropSQL("VIEW", view))
	}
}

// retire drops every task, and what else the model no longer has or must rebuild. It drops no
// loaded or landed row. Then it records what is left, so that any model can follow a failure.
func (m *migration) retire() {
	if len(m.old) == 0 {
		return
	}
	entries := m.old.entries()
	drop := func(object string, e Entry) {
		m.run(dropSQL(object, e.Object))
		delete(m.old, e)
	}
	dropEach := func(object, kind string, isDue func(Entry) bool) {
		for _, e := range entries {
			if e.Kind == kind && isDue(e) {
				drop(object, e)
			}
		}
	}
	always := func(Entry) bool { return true }
	isGone := func(e Entry) bool { return !m.next.has(e) }
	isChanged := func(e Entry) bool { return m.changed(e.Kind, e.Object) }

	for _, e := range entries {
		if e.Kind == rootEntry {
			m.run("ALTER TASK IF EXISTS " + ident.Quote(e.Object) + " SUSPEND")
		}
	}
	dropEach("TASK", childEntry, always)
	dropEach("TASK", rootEntry, always)
	dropEach("STREAM", streamEntry, isChanged)
	dropEach("VIEW", viewEntry, isGone)
	dropEach("VIEW", stageEntry, isGone)
	dropEach("TABLE", shapeEntry, isGone)
	for _, s := range m.Snapshots {
		if m.had(shapeEntry, s.Name) && m.changed(shapeEntry, s.Name) {
			drop("TABLE", Entry{Kind: shapeEntry, Object: s.Name})
			drop("STREAM", Entry{Kind: streamEntry, Object: s.Streams[s.Times()]})
		}
	}
	for e := range m.old {
		if (e.Kind == stageEntry || e.Kind == viewEntry) && isChanged(e) {
			m.old[e] = "being replaced"
		}
	}
	m.run(m.old.write(m.ManifestTable()))
}

func (m *migration) createTables() {
	for _, t := range m.objects.Tables {
		switch {
		case m.had(shapeEntry, t.Name):
		case m.old.hasTable(t.Name):
			m.alterTable(t)
		default:
			m.create(t.Create(), "TABLE", t.Name)
		}
	}
	for _, t := range m.Tables {
		if t.Ghost && !m.had(ghostEntry, t.Name) {
			m.run(sqlgen.InsertGhost(m.Vault, t))
		}
	}
}

func (m *migration) alterTable(t sqlgen.Table) {
	alter := "ALTER TABLE " + ident.Quote(t.Name)
	for _, c := range t.Columns {
		e := Entry{columnEntry, t.Name, c.Name}
		switch was, known := m.old[e]; {
		case !known && c.Default != nil: // Snowflake takes no IF NOT EXISTS with a default
			m.undoable(alter+" ADD COLUMN "+sqlgen.Column(c), alter+" DROP COLUMN "+ident.Quote(c.Name))
		case !known:
			m.run(alter + " ADD COLUMN IF NOT EXISTS " + sqlgen.Column(c))
		case was != m.next[e]:
			m.run(alter + " ALTER COLUMN " + ident.Quote(c.Name) + " SET DATA TYPE " + m.next[e])
		}
	}
}

func (m *migration) createStages() {
	create := func(s *layout.Stage, name string) {
		m.steps = append(m.steps, Step{SQL: sqlgen.CreateView("CREATE", name, sqlgen.StageQuery(s)), Undo: dropSQL("VIEW", name), Stage: s, Name: name})
	}
	for _, s := range m.Stages {
		switch view, fresh := s.View, layout.Scratch+"NEXT"; {
		case !m.had(stageEntry, view):
			create(s, view)
		case m.changed(stageEntry, view):
			// Replacing a view breaks its streams, so they move to the new one, with their offsets, first.
			create(s, fresh)
			for _, stream := range m.objects.Streams {
				if stream.On == view && m.had(streamEntry, stream.Name) {
					m.undoable(stream.Move(fresh), stream.Move(view))
				}
			}
			rename := fresh + " RENAME TO " + ident.Quote(view)
			m.undoable("DROP VIEW "+ident.Quote(view), "ALTER VIEW IF EXISTS "+rename)
			m.run("ALTER VIEW " + rename)
		}
	}
}

// createStreams returns the jobs that have rows from before their streams to read.
func (m *migration) createStreams() (backfills []*sqlgen.Job) {
	for _, s := range m.objects.Streams {
		if m.had(streamEntry, s.Name) {
			continue
		}
		backfill := s.Reader != nil && m.mayHaveRows(s)
		m.create(s.Create("CREATE", "", backfill), "STREAM", s.Name)
		if backfill && !slices.Contains(backfills, s.Reader) {
			backfills = append(backfills, s.Reader)
		}
	}
	return backfills
}

func (m *migration) mayHaveRows(s sqlgen.Stream) bool {
	if s.Stage == nil {
		return m.old.hasTable(s.On)
	}
	return s.Stage.From != "" || m.old.hasTable(s.Stage.Name)
}

// backfill runs a job on the initial rows of its new streams. A table that a replica starts to
// feed also gets the deletes that it has missed.
func (m *migration) backfill(job *sqlgen.Job) {
	m.steps = append(m.steps, Step{SQL: job.SQL, Loads: job.Loads})
	if t := job.Loads; t != nil && !t.ByClock && m.old.hasTable(t.Name) {
		for _, sql := range sqlgen.CatchUp(m.Vault, t) {
			m.run(sql)
		}
	}
}

func (m *migration) createView(v model.View) {
	switch {
	case !m.had(viewEntry, v.Name):
		m.create(sqlgen.CreateView("CREATE", v.Name, v.Query), "VIEW", v.Name)
	case m.changed(viewEntry, v.Name):
		m.run(sqlgen.CreateView("CREATE OR REPLACE", v.Name, v.Query))
	}
}

func (m *migration) createTasks() {
	for _, t := range m.objects.Tasks {
		s := Step{SQL: t.Create(m.Vault), Undo: dropSQL("TASK", t.Name)}
		if t.Loads != nil {
			s.Task = &t
		}
		m.steps = append(m.steps, s)
	}
	for _, t := range slices.Backward(m.objects.Tasks) { // children before their roots
		alter := "ALTER TASK " + ident.Quote(t.Name)
		m.undoable(alter+" RESUME", alter+" SUSPEND")
	}
}
