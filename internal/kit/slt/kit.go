package slt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/hazard"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/pipe/fixture"
	"github.com/firnlib/firn/storage"
)

// kit is the state of the records that test a user's pipeline. A file that has
// any is strict: a task that fails unexpectedly fails it.
type kit struct {
	probe    *probe.Probe
	strict   bool
	silenced []hazard.Silence
	armed    []armed
	expected Record // the last expect record
}

// An armed is a fail record, and the fault that it made.
type armed struct {
	Record
	*probe.Fault
}

func (p *player) failures() error {
	if !p.strict {
		return nil
	}
	return p.probe.Failures()
}

// unmet returns a *Failure if a file has ended without a failure that it asked for.
func (p *player) unmet() error {
	if !p.strict {
		return nil
	}
	for _, a := range p.armed {
		if a.Struck.Load() == 0 {
			return &Failure{a.Record, fmt.Errorf("the fault never struck: task %s did not get to %s %s", a.Word(1), a.Word(2), a.Word(3))}
		}
	}
	if err := p.probe.Unmet(); err != nil {
		return &Failure{p.expected, err}
	}
	return nil
}

// directives are the records of the test kit, by their first word.
var directives = map[string]func(*player, context.Context, Record) error{
	"include": (*player).include, "fixture": (*player).fixture, "mount": (*player).mount, "advance": (*player).advance,
	"fail": (*player).fail, "expect": (*player).expect, "hazards": (*player).hazards,
}

func (p *player) path(name string) string {
	name = strings.ReplaceAll(name, "$DIR", p.Dir)
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Base, name)
}

func (p *player) include(ctx context.Context, r Record) error {
	vars := map[string]string{}
	maps.Copy(vars, p.Vars)
	for _, pair := range r.Head[2:] {
		name, text, _ := strings.Cut(pair, "=")
		vars[name] = text
	}
	files, err := deploy.ReadPath(p.path(r.Word(1)), vars)
	if err != nil {
		return err
	}
	silenced, err := hazard.Silences(files)
	p.silenced = append(p.silenced, silenced...)
	if err != nil {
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

func (p *player) fixture(ctx context.Context, r Record) error {
	options, err := deploy.FixtureOptions(r.Head[3:])
	if err != nil {
		return err
	}
	table, err := p.find(ctx, catalog.Table, r.Word(1))
	if err != nil {
		return err
	}
	data, err := os.ReadFile(p.path(r.Word(2)))
	if err != nil {
		return err
	}
	return p.account.Update(ctx, func(tx *storage.Tx) error {
		_, err := fixture.Load(tx, table.Table(), r.Word(2), data, options)
		return fault.ForScript(err)
	})
}

func (p *player) mount(_ context.Context, r Record) error {
	folder := p.path(r.Word(2))
	if _, err := os.ReadDir(folder); err != nil {
		return err
	}
	return p.account.Mount(r.Word(1), os.DirFS(folder))
}

func (p *player) advance(ctx context.Context, r Record) error {
	if r.Word(1) == "idle" {
		return p.probe.RunUntilIdle(ctx, p.probe.Failures)
	}
	d, err := probe.ParseDuration(r.Word(1))
	if err != nil {
		return err
	}
	return p.account.Advance(ctx, d)
}

var points = map[string]probe.Kind{"run": probe.AtRun, "statement": probe.AtStatement, "commit": probe.AtCommit}

func (p *player) fail(ctx context.Context, r Record) error {
	o, err := p.find(ctx, catalog.Task, r.Word(1))
	if err == nil {
		n, _ := strconv.Atoi(r.Word(3)) // validate has passed it
		rule := probe.Rule{Kind: points[r.Word(2)], Task: o.Task(), Nth: n, Blow: probe.Blow{Fail: true}}
		p.armed = append(p.armed, armed{r, p.probe.Arm(rule)})
	}
	return err
}

func (p *player) expect(ctx context.Context, r Record) error {
	o, err := p.find(ctx, catalog.Task, r.Word(2))
	if err == nil {
		p.expected = r
		p.probe.ExpectFailure(o.Task(), strings.Join(r.Head[3:], " "))
	}
	return err
}

func (p *player) hazards(context.Context, Record) (err error) {
	for _, h := range hazard.Find(p.probe, p.silenced) {
		err = errors.Join(err, errors.New("hazard "+h.String()))
	}
	return err
}
