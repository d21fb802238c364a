package task

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Task is the id of a task, valid in its store and in every later fork of it.
type Task uint64

// A Definition is a task at one moment. It is shared, and must not be changed.
type Definition struct {
	Task Task
	Name string // for display; it may be qualified, as in DB.SCHEMA.NAME
	Spec

	Children  []Task // in order of creation
	Finalizer Task

	Started       bool
	SuspendReason SuspendReason // for the last suspension; empty if there was none

	Created   time.Time
	Committed time.Time // when it was last resumed
	Suspended time.Time

	revision uint64 // counts the changes that make a new version of its graph
}

// A SuspendReason says why a task was suspended.
type SuspendReason string

// The reasons, as SHOW TASKS gives them.
const (
	UserSuspended           SuspendReason = "USER_SUSPENDED"
	SuspendedDueToErrors    SuspendReason = "SUSPENDED_DUE_TO_ERRORS"
	ChildBecameRoot         SuspendReason = "CHILD_BECAME_ROOT"
	FinalizerBecameRoot     SuspendReason = "FINALIZER_BECAME_ROOT"
	GrantOwnership          SuspendReason = "GRANT_OWNERSHIP"
	SchemaOrDatabaseDeleted SuspendReason = "SCHEMA_OR_DATABASE_DELETED"
)

var definitions = store.NewSlot[Task, *Definition]("task.definitions")

// get returns the definition of a task that is known to exist, or else nil.
func (t Task) get(tx *storage.Tx) *Definition {
	d, _ := definitions.Get(tx, t)
	return d
}

// Definition returns t as tx sees it.
func (t Task) Definition(tx *storage.Tx) (*Definition, error) {
	if d := t.get(tx); d != nil {
		return d, nil
	}
	return nil, fault.New(fault.ErrNotFound, "Task %d does not exist.", t)
}

// All yields every task in order of creation.
func All(tx *storage.Tx) iter.Seq2[Task, *Definition] { return definitions.All(tx) }

// Dependents returns t and then its children and finalizer; if recursive, all the tasks below those too.
func (t Task) Dependents(tx *storage.Tx, recursive bool) (found []*Definition, err error) {
	err = tx.Query(tx.Context(), func() error {
		d, err := t.Definition(tx)
		if err == nil {
			found = walk(tx, d, func(from *Definition) []Task {
				if !recursive && from != d {
					return nil
				}
				return from.below()
			})
		}
		return err
	})
	return found, err
}

// walk returns start and every task that links lead to, nearest first.
func walk(tx *storage.Tx, start *Definition, links func(*Definition) []Task) []*Definition {
	found := []*Definition{start}
	seen := map[Task]bool{start.Task: true}
	for i := 0; i < len(found); i++ {
		for _, t := range links(found[i]) {
			if !seen[t] {
				seen[t] = true
				found = append(found, t.get(tx))
			}
		}
	}
	return found
}

func (d *Definition) below() []Task {
	if d.Finalizer == 0 {
		return d.Children
	}
	return append(slices.Clip(d.Children), d.Finalizer)
}

func (s *Spec) above() []Task {
	if s.Finalize == 0 {
		return s.After
	}
	return []Task{s.Finalize}
}

// BareName returns the name without its database, schema and quotes.
func (d *Definition) BareName() string {
	start, quoted := 0, false
	for i, c := range []byte(d.Name) {
		if c == '"' {
			quoted = !quoted
		} else if c == '.' && !quoted {
			start = i + 1
		}
	}
	name := d.Name[start:]
	if len(name) > 2 && name[0] == '"' && name[len(name)-1] == '"' {
		return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
	}
	return name
}

// UUID returns the id that Snowflake's views show for t.
func (t Task) UUID() string { return uuid(t, 0) }

// uuid returns an id that is the same on every run: that of t, or of its nth graph run.
func uuid(t Task, n uint64) string {
	high := value.Mix(uint64(t), n)
	low := value.Mix(high, n)
	return fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", high>>32, uint16(high>>16), high&0xfff, low>>52, low<<16>>16)
}
