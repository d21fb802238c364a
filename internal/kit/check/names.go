package check

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// isNameError reports whether err is an unknown column, an unknown object, or an INSERT of the wrong width.
func isNameError(err error) bool {
	return fault.InvalidIdentifier.Matches(err) || fault.UnknownObject.Matches(err) || fault.InsertWidth.Matches(err)
}

// noteAltered remembers what a statement of a body creates or alters, which may look otherwise by the time that a task runs.
func (c *checker) noteAltered(stmt *ast.Statement) {
	switch n := stmt.Stmt.(type) {
	case *ast.Create:
		c.altered = append(c.altered, n.Name.Last())
	case *ast.Alter:
		for name := range ast.Find[ast.Name](n) {
			c.altered = append(c.altered, name.Last())
		}
	}
}

// tasks reports the names that a deployed task uses and nothing creates, which Snowflake lets pass until the task runs.
func (c *checker) tasks(files []deploy.File) {
	tx := c.engine.Store.Begin(c.ctx)
	defer tx.Rollback()
	tasks := lineage.Read(tx).Tasks
	for _, t := range tasks {
		scope := catalog.OwnerScope(tx, catalog.Get(tx, store.ID(t.Task)))
		body, when := exec.TaskSQL(t.Definition)
		if when != nil {
			if f, at, found := deploy.Locate(files, when.Text); found {
				c.report(f, deploy.Shift(c.missingStream(tx, scope, when), at))
			}
		}
		if f, at, found := deploy.Locate(files, body.Text); found {
			// What cannot be read may create anything.
			opaque := slices.ContainsFunc(tasks, func(other *lineage.Task) bool { return other.Root == t.Root && other.Opaque })
			for _, err := range c.missingNames(scope, body.Text, opaque) {
				c.report(f, deploy.Shift(err, at))
			}
		}
	}
}

func (c *checker) missingStream(tx *storage.Tx, scope catalog.Scope, when *ast.Source) error {
	for _, name := range lineage.Checked(when) {
		if _, err := scope.Find(tx, catalog.Stream, name); err != nil && !slices.Contains(c.altered, name[len(name)-1]) {
			return err
		}
	}
	return nil
}

// missingNames returns problems whose positions count in body.
func (c *checker) missingNames(scope catalog.Scope, body string, opaque bool) (problems []error) {
	statements, _ := parse.Script(body) // it has parsed as a part of its file
	known := slices.Concat(c.defined, c.altered)
	for d := range ast.Find[ast.Declare](statements) {
		if d.Kind == "PROCEDURE" {
			known = append(known, d.Name)
		}
	}
	for call := range ast.Find[ast.CallProcedure](statements) {
		name := call.Name.Last()
		if name != "" && call.With == nil && !strings.HasPrefix(name, "SYSTEM$") && !slices.Contains(known, name) {
			problems = append(problems, plan.At(call, fault.New(fault.ErrNotFound, "the files create no procedure %s.%s", call.Name, fault.Suggest(name, c.defined))))
		}
	}
	if opaque {
		return problems
	}
	fork := c.engine.Fork()
	defer fork.Store.Close()
	s := fork.SessionIn(scope)
	for stmt := range ast.Find[ast.Statement](statements) {
		if !c.hasFixedNames(stmt) {
			continue
		}
		if err := c.try(s, stmt); isNameError(err) {
			problems = append(problems, err)
		}
	}
	return problems
}

// hasFixedNames reports whether the names of a statement mean now what they will when it runs.
func (c *checker) hasFixedNames(stmt *ast.Statement) bool {
	for call := range ast.Find[ast.Call](stmt) {
		if call.Name == "RESULT_SCAN" {
			return false
		}
	}
	for name := range ast.Find[ast.Name](stmt) {
		if slices.Contains(c.altered, name.Last()) {
			return false
		}
	}
	return true
}
