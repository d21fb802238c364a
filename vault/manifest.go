package vault

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// A manifest is what a deployment recorded of itself, in a table beside the vault.
// The next one compares itself with that, wherever it runs.
type manifest map[entry]string

type entry struct{ kind, object, part string }

// The kinds of entry. Those about tables are kept when the model drops them, as the tables are.
const (
	columnEntry = "column"  // its type
	hashEntry   = "hash"    // what goes into it
	rulesEntry  = "rules"   // a table's key, order and hash configuration
	ghostEntry  = "ghost"   // that the row was added
	shapeEntry  = "derived" // a fingerprint, as for the kinds below, of a table that can be rebuilt
	stageEntry  = "staging view"
	viewEntry   = "view"
	streamEntry = "stream"
	rootEntry   = "root task"
	childEntry  = "child task"
)

var manifestColumns = []storage.Column{
	storage.Col("KIND", storage.Text), storage.Col("OBJECT_NAME", storage.Text), storage.Col("PART", storage.Text), storage.Col("DEFINITION", storage.Text),
}

func fingerprint(parts ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", fmt.Sprint(parts...))))
}

func (m manifest) entries() []entry {
	return slices.SortedFunc(maps.Keys(m), func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.object, b.object), cmp.Compare(a.part, b.part))
	})
}

func (m manifest) hasTable(name string) bool {
	for e := range m {
		if e.kind == columnEntry && e.object == name {
			return true
		}
	}
	return false
}

func (m manifest) sql(table string) string {
	if len(m) == 0 {
		return "DELETE FROM " + ident.Quote(table)
	}
	rows := sqltext.Each(m.entries(), func(e entry) string {
		return "(" + strings.Join(sqltext.Each([]string{e.kind, e.object, e.part, m[e]}, ident.Literal), ", ") + ")"
	})
	return "INSERT OVERWRITE INTO " + ident.Quote(table) + " VALUES\n" + sqltext.Indent(strings.Join(rows, ",\n"))
}

// manifest describes l as deployed with native loaders or without.
func (l *layout) manifest(o objects, native bool) manifest {
	m := manifest{}
	for _, t := range o.tables {
		for _, c := range t.columns {
			m[entry{columnEntry, t.name, c.Name}] = sqltext.Type(c.Type)
		}
	}
	for _, t := range l.tables {
		l.describe(m, t)
	}
	for _, s := range l.snapshots {
		m[entry{kind: shapeEntry, object: s.name}] = fingerprint(l.refreshSQL(s))
		for _, c := range s.columns {
			delete(m, entry{columnEntry, s.name, c.Name})
		}
	}
	for _, s := range l.stages {
		if s.from == "" {
			m.constrain(s)
		}
		m[entry{kind: stageEntry, object: s.view()}] = fingerprint(s.querySQL(), native)
	}
	for _, v := range l.readViews() {
		m[entry{kind: viewEntry, object: v.Name}] = fingerprint(v.Query)
	}
	for _, s := range o.streams {
		m[entry{kind: streamEntry, object: s.name}] = s.on
	}
	for _, t := range o.tasks {
		kind := rootEntry
		if t.after != "" {
			kind = childEntry
		}
		m[entry{kind: kind, object: t.name}] = fingerprint(l.taskSQL(t))
	}
	return m
}

// constrain records the defaults and NOT NULLs of a source's table, which no deployment alters.
func (m manifest) constrain(s *stage) {
	for _, c := range s.landed {
		m[entry{rulesEntry, s.name, "column " + c.Name}] = cmp.Or(strings.TrimSpace(constraintsSQL(c)), "no constraint")
	}
}

// describe records what must stay as it is for t's stored rows to keep their meaning.
func (l *layout) describe(m manifest, t *table) {
	m[entry{rulesEntry, t.name, "hash configuration"}] = fingerprint(l.hash)
	m[entry{rulesEntry, t.name, "identity"}] = strings.Join(t.identity, ", ")
	if t.hasTimeline() {
		m[entry{rulesEntry, t.name, "kind"}] = string(t.kind)
		m[entry{rulesEntry, t.name, "order"}] = strings.Join(t.order, ", ")
	}
	if t.ghost {
		m[entry{kind: ghostEntry, object: t.name}] = l.ghostSource
	}
	for _, f := range t.feeds {
		m[entry{rulesEntry, f.stage.view(), "rows"}] = cmp.Or(f.stage.from, ident.Quote(f.stage.name))
		for i, c := range t.columns {
			if in := f.selections[0][i]; t.kind != Tracking && c.Name == hashDiff || slices.Contains(t.required, c.Name) && !slices.Contains(t.state, c.Name) {
				m[entry{hashEntry, t.name, c.Name + " from " + f.stage.name + as(in.Name, c.Name)}] = f.stage.recipe(in.Column)
			}
		}
	}
}

// as tells the roles in which one source feeds a column apart.
func as(staged, column string) string {
	if staged == column || column == hashDiff {
		return ""
	}
	return " as " + staged
}

// appended joins, in a recipe, the inputs that can be added without changing a hash.
const appended = " + "

// recipe says what a staged column is made of, down to the landed ones.
func (s *stage) recipe(c storage.Column) string {
	h := s.hash(c.Name)
	if h == nil {
		text := ident.Quote(c.Name)
		if d := s.derivation(c.Name); d != nil {
			uses := sqltext.Each(d.uses, func(name string) string { return sqltext.Type(widest(s.landed[indexOf(s.landed, name)].Type)) })
			text = "(" + strings.Join(strings.Fields(d.SQL), " ") + " of " + strings.Join(uses, ", ") + ") AS"
		}
		return text + " " + sqltext.Type(widest(c.Type))
	}
	var text strings.Builder
	first := private.Of(h.plans[0])
	for i, part := range private.Of(h.plans[len(h.plans)-1]).Parts {
		switch {
		case i == 0:
		case i >= len(first.Parts) || first.TrimEnd:
			text.WriteString(appended)
		default:
			text.WriteString(", ")
		}
		if part.Column < 0 {
			text.WriteString(ident.Literal(part.Text))
		} else {
			text.WriteString(s.recipe(h.inputs[part.Column]))
		}
	}
	return text.String()
}

// admits returns the reasons why a vault deployed as m cannot become next.
func (m manifest) admits(next manifest) error {
	var refusals []error
	refuse := func(e entry, format string, args ...any) {
		refusals = append(refusals, fault.In(fault.Invalid("cannot redeploy: "+format, args...), e.object, "", 0))
	}
	for _, e := range next.entries() {
		was, known := m[e]
		switch now := next[e]; {
		case !known || was == now:
		case e.kind == rulesEntry && e.part == "hash configuration":
			return fault.In(fault.Invalid("cannot redeploy: the hash configuration has changed, which would alter the stored hashes"), e.object, "", 0)
		case e.kind == rulesEntry:
			refuse(e, "its %s would change from %s to %s", e.part, was, now)
		case e.kind == hashEntry && !strings.HasPrefix(now, was+appended):
			hint := ""
			if strings.HasPrefix(e.part, hashDiff) {
				hint = "; to add a column, list it under added"
			}
			refuse(e, "the stored hashes would be altered, as %s is made of %s and would be made of %s%s", e.part, was, now, hint)
		case e.kind == columnEntry && !lengthens(was, now):
			refuse(e, "column %s would change from %s to %s", e.part, was, now)
		}
	}
	return errors.Join(refusals...)
}

// lengthens reports whether ALTER COLUMN can take a column from one type to another, and keep its values.
func lengthens(from, to string) bool {
	a, errA := function.ParseType(from)
	b, errB := function.ParseType(to)
	return errA == nil && errB == nil && a.Kind == b.Kind && (a.Kind == value.Text || a.Kind == value.Number) &&
		a.Scale == b.Scale && a.Precision <= b.Precision && a.Length <= b.Length
}
