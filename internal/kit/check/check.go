// Package check deploys SQL files without stopping at an error, to list at once all
// that firn would refuse: in the scripts, and in the bodies of their tasks and procedures.
//
// A body's statements are tried one by one on a fork, with NULL for their variables.
// Of those it reports what is unsupported, unknown functions and, in tasks, names that
// nothing creates. Any other error may come from trying them out of turn.
package check

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
)

type checker struct {
	ctx      context.Context
	engine   *exec.Engine
	session  *exec.Session
	problems []*deploy.Error
	bodies   []body
	defined  []string // the names of the routines that the files create
	altered  []string // the names of the objects that bodies create or alter
	skipped  bool     // whether a PUT was passed over
	unread   []string
}

// A body is SQL that runs later, and where it stands in a file.
type body struct {
	file   deploy.File
	origin origin // of the text that the tree's positions count in
	tree   any
	scope  catalog.Scope
	path   []string // of the task or procedure
}

// Files runs files in s, and returns their problems in the order of the text,
// and the words of the statements that did not parse.
// The account should have local files turned off: PUT and GET are then checked as far as that allows.
func Files(ctx context.Context, e *exec.Engine, s *exec.Session, files []deploy.File) (problems []*deploy.Error, unread []string) {
	c := &checker{ctx: ctx, engine: e, session: s}
	for _, f := range files {
		text, problems := c.repair(f.Text, func(text string) error {
			_, err := parse.Script(text)
			return err
		})
		c.report(f, problems...)
		statements, _ := parse.Script(text) // those before an error that repair has reported
		for _, stmt := range statements {
			c.statement(f, stmt)
		}
	}
	for i := 0; i < len(c.bodies); i++ { // a body can queue others
		c.body(c.bodies[i])
	}
	c.tasks(files)
	place := func(e *deploy.Error) int {
		return slices.IndexFunc(files, func(f deploy.File) bool { return f.Name == e.File })
	}
	slices.SortStableFunc(c.problems, func(a, b *deploy.Error) int {
		return slices.Compare([]int{place(a), a.Line, a.Col}, []int{place(b), b.Line, b.Col})
	})
	return slices.CompactFunc(c.problems, func(a, b *deploy.Error) bool { return a.File == b.File && a.Pos == b.Pos }), c.unread
}

func (c *checker) report(f deploy.File, problems ...error) {
	for _, err := range problems {
		if err != nil {
			c.problems = append(c.problems, f.Place(err))
		}
	}
}

func (c *checker) statement(f deploy.File, stmt ast.Statement) {
	b := body{file: f, origin: wholeFile, tree: &stmt, scope: exec.ScopeOf(c.session)}
	create, _ := stmt.Stmt.(*ast.Create)
	routine := create != nil && (create.Kind == "PROCEDURE" || strings.HasSuffix(create.Kind, "FUNCTION"))
	if create != nil {
		b.path = create.Name.Parts
	}
	if routine {
		c.defined = append(c.defined, create.Name.Last())
		language := create.Options.Get("LANGUAGE")
		switch {
		case c.hasStandIn(create):
		case create.Kind == "EXTERNAL FUNCTION" || language != nil && !exec.HasLanguage(strings.ToUpper(language.Text)):
			name := "external"
			if language != nil {
				name = strings.ToUpper(language.Text)
			}
			c.report(f, plan.At(create, fault.Unsupported("the %s body of %s; it needs a stand-in, such as --stand-in gives", name, create.Name)))
		case create.Kind == "PROCEDURE" && create.Body == nil && (language == nil || strings.EqualFold(language.Text, "SQL")):
			stmt.Stmt = c.quotedBody(b, stmt, *create)
		case language != nil && strings.EqualFold(language.Text, "JAVASCRIPT"):
			c.embedded(b, stmt, create.Text)
		}
	}
	if text, ok := immediateText(&stmt); ok {
		if _, sound := c.parseImmediate(f, b.origin.quoted(stmt, text), text); !sound {
			return
		}
	}
	c.bodies = append(c.bodies, b)
	_, err := c.session.Run(c.ctx, []ast.Statement{stmt}, nil)
	if !c.excused(stmt, err) {
		c.report(f, err)
	}
}

// excused reports whether a statement failed only because PUT and GET do not run.
func (c *checker) excused(stmt ast.Statement, err error) bool {
	if err == nil {
		return false
	}
	if f, ok := stmt.Stmt.(*ast.Files); ok && f.Local != "" && errors.Is(err, fault.ErrLocalFilesOff) {
		c.skipped = c.skipped || f.Verb == "PUT"
		return true
	}
	return c.skipped && fault.RemoteFileMissing.Matches(err)
}

func (c *checker) hasStandIn(routine *ast.Create) bool {
	kind := catalog.Function
	if routine.Kind == "PROCEDURE" {
		kind = catalog.Procedure
	}
	scope := exec.ScopeOf(c.session)
	path := routine.Name.Parts
	if len(path) == 1 {
		path = slices.Insert(slices.Clip(path), 0, scope.Schema)
	}
	if len(path) == 2 {
		path = slices.Insert(slices.Clip(path), 0, scope.Database)
	}
	return c.engine.HasStandIn(kind, path)
}

// immediateText returns what stmt runs, if it is EXECUTE IMMEDIATE of a literal.
func immediateText(stmt *ast.Statement) (string, bool) {
	if e, ok := stmt.Stmt.(*ast.ExecuteImmediate); ok {
		if literal, ok := e.SQL.(*ast.Literal); ok {
			return literal.Text, true
		}
	}
	return "", false
}

// parseImmediate reports each syntax error in the text of an EXECUTE IMMEDIATE, and returns what is left of it.
func (c *checker) parseImmediate(f deploy.File, o origin, text string) (statements []ast.Statement, sound bool) {
	text, problems := c.repair(text, func(text string) error {
		_, err := parse.Script(text)
		return err
	})
	for _, err := range problems {
		c.report(f, o.place(err))
	}
	statements, _ = parse.Script(text) // those before an error that repair has reported
	return statements, problems == nil
}

// queue has statements checked later, as part of the body b.
func (c *checker) queue(b body, o origin, statements []ast.Statement) {
	b.origin = o
	b.tree = &ast.Statement{Stmt: &ast.Block{Body: statements}}
	c.bodies = append(c.bodies, b)
}

// quotedBody queues the body of a procedure, and returns its CREATE with a body that parses.
func (c *checker) quotedBody(b body, stmt ast.Statement, create ast.Create) *ast.Create {
	b.origin = b.origin.quoted(stmt, create.Text)
	text, problems := c.repair(create.Text, func(text string) error {
		_, err := parse.Block(text)
		return err
	})
	for _, err := range problems {
		c.report(b.file, b.origin.place(err))
	}
	create.Text = "BEGIN NULL; END"
	if block, err := parse.Block(text); err == nil {
		b.tree = &ast.Statement{Stmt: block}
		create.Text = text
		c.bodies = append(c.bodies, b)
	}
	return &create
}

var jsString = regexp.MustCompile("`[^`]*`" + `|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`)

// embedded queues each string of a JavaScript body that is a whole SQL statement.
func (c *checker) embedded(b body, stmt ast.Statement, code string) {
	inCode := b.origin.quoted(stmt, code)
	for _, m := range jsString.FindAllStringIndex(code, -1) {
		text := code[m[0]+1 : m[1]-1]
		o := inCode.from(deploy.PosAt(code, m[0]+1))
		statements, err := parse.Script(text)
		if err == nil {
			c.queue(b, o, statements)
		} else if errors.Is(err, fault.ErrUnsupported) && len(strings.Fields(text)) > 2 {
			c.report(b.file, o.place(err))
		}
	}
}

func (c *checker) body(b body) {
	report := func(err error) { c.report(b.file, b.origin.place(err)) }
	for call := range ast.Find[ast.Call](b.tree) {
		known := call.Qualifier != nil || call.Name == "**" || function.ClassOf(call.Name) != function.Unknown || exec.IsSystemFunction(call.Name) || slices.Contains(c.defined, call.Name)
		if err := function.NotFound(call.Name); !known && errors.Is(err, fault.ErrUnsupported) {
			report(plan.At(call, err))
		}
	}
	for t := range ast.Find[ast.Type](b.tree) {
		if _, err := function.Type(function.Env{}, *t); t.Name != "" && errors.Is(err, fault.ErrUnsupported) {
			report(plan.At(t, err))
		}
	}
	inner := slices.Collect(ast.Find[ast.Statement](b.tree))[1:]
	if len(inner) == 0 {
		return
	}
	fork := c.engine.Fork()
	defer fork.Store.Close()
	if len(b.path) > 1 {
		b.scope.Schema = b.path[len(b.path)-2]
	}
	if len(b.path) > 2 {
		b.scope.Database = b.path[0]
	}
	s := fork.SessionIn(b.scope)
	for _, stmt := range inner {
		c.noteAltered(stmt)
		if text, ok := immediateText(stmt); ok {
			o := b.origin.quoted(*stmt, text)
			statements, _ := c.parseImmediate(b.file, o, text)
			c.queue(b, o, statements)
		}
		if err := c.try(s, stmt); errors.Is(err, fault.ErrUnsupported) || fault.UnknownFunction.Matches(err) {
			report(err)
		}
	}
}

// try runs a statement of a body by itself, with NULL for its variables, if it is of a kind that can be.
func (c *checker) try(s *exec.Session, stmt *ast.Statement) error {
	for call := range ast.Find[ast.Call](stmt) {
		if call.Name == "SYSTEM$WAIT" {
			return nil
		}
	}
	switch n := stmt.Stmt.(type) {
	case *ast.SelectInto:
		stmt = &ast.Statement{Pos: stmt.Pos, Stmt: n.Query, Text: stmt.Text}
	case *ast.Query, *ast.Insert, *ast.MultiInsert, *ast.Update, *ast.Delete, *ast.Merge, *ast.Truncate, *ast.Load, *ast.Unload, *ast.CopyFiles,
		*ast.Create, *ast.Alter, *ast.Show, *ast.Describe, *ast.Grant, *ast.Comment, *ast.Use, *ast.Set, *ast.Explain:
	default:
		return nil
	}
	_, err := s.Execute(c.ctx, stmt, plan.Frame{Binds: func(*ast.Bind) (rel.Expr, error) { return rel.Literal(value.Value{}), nil }})
	return err
}
