package slt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/deploy"
	"github.com/firnlib/firn/internal/hazard"
	"github.com/firnlib/firn/internal/probe"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/pipe/fixture"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// kit is the state of the records that test a user's pipeline. A file that has
// any is strict: a task that fails unexpectedly fails it.
type kit struct {
	probe    *probe.Probe
	strict   bool
	silenced []hazard.Silence
}

func (p *player) failures() error {
	if !p.strict {
		return nil
	}
	return p.probe.Failures()
}

func (p *player) unmet() error {
	if !p.strict {
		return nil
	}
	return p.probe.Unmet()
}

// directives are the records of one line, by their first word.
var directives = map[string]func(ctx context.Context, p *player, words []string) error{
	"include": include, "fixture": loadFixture, "mount": mount, "advance": advance, "fail": fail, "expect": expect, "hazards": hazards,
}

func (p *player) path(name string) string {
	if name = strings.ReplaceAll(name, "$DIR", p.Dir); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Base, name)
}

func include(ctx context.Context, p *player, words []string) error {
	usage := errors.New("the record is: include PATH [NAME=VALUE ...]")
	if len(words) == 0 {
		return usage
	}
	vars := map[string]string{}
	maps.Copy(vars, p.Vars)
	for _, pair := range words[1:] {
		name, text, ok := strings.Cut(pair, "=")
		if vars[name] = text; !ok {
			return usage
		}
	}
	files, err := deploy.ReadPath(p.path(words[0]), vars)
	if err != nil {
		return err
	}
	silenced, err := hazard.Silences(files)
	if p.silenced = append(p.silenced, silenced...); err != nil {
		return err
	}
	conn, err := p.conn(ctx)
	if err != nil {
		return err
	}
	return deploy.Run(files, func(stmt *ast.Statement) error {
		_, err := conn.ExecContext(ctx, stmt.Text)
		return deploy.Shift(err, stmt.Pos)
	})
}

// find looks a name up as the current connection would.
func (p *player) find(ctx context.Context, kind catalog.Kind, text string) (o *catalog.Object, err error) {
	name, err := parse.Name(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a name", text)
	}
	conn, err := p.conn(ctx)
	if err != nil {
		return nil, err
	}
	err = conn.Raw(func(c any) error {
		scope := exec.ScopeOf(c.(interface{ Session() *exec.Session }).Session())
		return p.account.View(ctx, func(tx *storage.Tx) (err error) {
			o, err = scope.Find(tx, kind, name)
			return err
		})
	})
	return o, err
}

func loadFixture(ctx context.Context, p *player, words []string) error {
	if len(words) != 2 {
		return errors.New("the record is: fixture TABLE PATH")
	}
	table, err := p.find(ctx, catalog.Table, words[0])
	if err != nil {
		return err
	}
	data, err := os.ReadFile(p.path(words[1]))
	if err != nil {
		return err
	}
	return p.account.Update(ctx, func(tx *storage.Tx) error {
		_, err := fixture.Load(tx, table.Table(), words[1], data, fixture.Options{})
		return err
	})
}

func mount(_ context.Context, p *player, words []string) error {
	if len(words) != 2 {
		return errors.New("the record is: mount URL FOLDER")
	}
	if _, err := os.ReadDir(p.path(words[1])); err != nil {
		return err
	}
	return p.account.Mount(words[0], os.DirFS(p.path(words[1])))
}

func advance(ctx context.Context, p *player, words []string) error {
	if slices.Equal(words, []string{"idle"}) {
		return p.probe.RunUntilIdle(ctx, p.probe.Failures)
	}
	d, err := probe.ParseDuration(strings.Join(words, " "))
	if err != nil {
		return fmt.Errorf("the record is: advance idle, or advance DURATION: %w", err)
	}
	return p.account.Advance(ctx, d)
}

var points = map[string]probe.Kind{"run": probe.AtRun, "statement": probe.AtStatement, "commit": probe.AtCommit}

func fail(ctx context.Context, p *player, words []string) error {
	words = append(words, "", "", "")
	kind, known := points[words[1]]
	n, _ := strconv.Atoi(words[2])
	if !known || n < 1 || len(words) != 6 {
		return errors.New("the record is: fail TASK run|statement|commit N")
	}
	o, err := p.find(ctx, catalog.Task, words[0])
	if err == nil {
		p.probe.Arm(probe.Rule{Kind: kind, Task: task.Task(o.ID), Nth: n, Blow: probe.Blow{Fail: true}})
	}
	return err
}

func expect(ctx context.Context, p *player, words []string) error {
	if len(words) < 2 || words[0] != "failure" {
		return errors.New("the record is: expect failure TASK [WORDS]")
	}
	o, err := p.find(ctx, catalog.Task, words[1])
	if err == nil {
		p.probe.ExpectFailure(o.Task(), strings.Join(words[2:], " "))
	}
	return err
}

func hazards(_ context.Context, p *player, words []string) (err error) {
	if !slices.Equal(words, []string{"none"}) {
		return errors.New("the record is: hazards none")
	}
	for _, h := range hazard.Find(p.probe, p.silenced) {
		err = errors.Join(err, errors.New("hazard "+h.String()))
	}
	return err
}
