package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/hazard"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
)

// A project is an account that a command works on.
type project struct {
	*firn.Account
	*projectFlags
	probe    *probe.Probe
	start    time.Time
	files    []deploy.File
	unread   []error // why some files are not among them
	vars     map[string]string
	loads    [][2]string                         // of --fixture
	silenced []hazard.Silence                    // by --ignore
	print    func(io.Writer, *exec.Result) error // nil to print nothing
}

// open checks the flags, reads the files and makes an account, which the caller must close.
func (f *projectFlags) open(ctx context.Context, paths []string, watch probe.Options) (p *project, err error) {
	p = &project{projectFlags: f, print: grid.Formats[f.format]}
	if f.format != "" && p.print == nil {
		return nil, usagef("--format is table, csv, raw-csv or json, not %q", f.format)
	}
	if f.advance != "" && f.advance != "idle" {
		if _, err = probe.ParseDuration(f.advance); err != nil {
			return nil, usagef("--advance: %w", err)
		}
	}
	p.loads, err = fixturePairs("--fixture takes TABLE=FILE", f.fixtures)
	if err != nil {
		return nil, err
	}
	if _, err = deploy.FixtureOptions(f.fixtureOptions); err != nil {
		return nil, usagef("--fixture-option: %w", err)
	}
	p.silenced, err = f.silences()
	if err != nil {
		return nil, err
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	p.vars, err = f.variables()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		files, problem := p.read(path)
		p.files = append(p.files, files...)
		var inFile *deploy.Error
		if f.lenient && errors.As(problem, &inFile) {
			p.unread = append(p.unread, problem)
		} else {
			err = errors.Join(err, problem)
		}
	}
	if err != nil {
		return nil, err
	}
	p.Account = firn.New(append(options, progressOption())...)
	p.probe = probe.Attach(p.Account, watch)
	p.start = p.Now()
	err = f.prepare(p.Account)
	if err == nil && f.assume {
		err = p.run(ctx, deploy.Assumed(p.files))
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *project) read(path string) ([]deploy.File, error) {
	if path != "-" {
		if err := present(path); err != nil {
			return nil, err
		}
		return deploy.ReadPath(path, p.vars)
	}
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		return nil, err
	}
	f, err := deploy.Fill(deploy.File{Name: "stdin", Text: string(text)}, p.vars)
	if err != nil {
		return nil, err
	}
	return []deploy.File{f}, nil
}

// run runs files, and prints the rows of each statement that asks for some.
func (p *project) run(ctx context.Context, files ...deploy.File) error {
	return deploy.Run(files, func(stmt *ast.Statement) error {
		result, err := p.execute(ctx, stmt)
		if err != nil || p.print == nil || !asks(stmt, result) {
			return err
		}
		return p.print(stdout, result)
	})
}

func (p *project) execute(ctx context.Context, stmt *ast.Statement) (result *exec.Result, err error) {
	err = p.probe.OwnSession(ctx, func(s *exec.Session) error {
		results, err := s.Run(ctx, []ast.Statement{*stmt}, nil)
		if err == nil {
			result = results[0]
		}
		return err
	})
	return result, err
}

// asks reports whether a statement is run for its result.
func asks(stmt *ast.Statement, result *exec.Result) bool {
	switch n := stmt.Stmt.(type) {
	case *ast.Query, *ast.Show, *ast.Describe, *ast.Explain:
		return true
	case *ast.Files:
		return n.Verb == "LIST"
	case *ast.Load:
		return n.Options.Get("VALIDATION_MODE") != nil
	case *ast.Block, *ast.ExecuteImmediate:
		if result.Len() != 1 {
			return len(result.Columns) > 0
		}
		// A block that returns nothing gives NULL, and DDL gives a status.
		first := result.Columns[0].Name
		return !result.IsDML && first != "status" && (first != "anonymous block" || !result.Batches[0].Vectors[0].IsNull(0))
	case *ast.CallProcedure:
		return n.Name.Last() != "SYSTEM$WAIT"
	}
	return false
}

// play does what comes after the files: fixtures, the clock, and -e.
func (p *project) play(ctx context.Context) (err error) {
	for _, pair := range p.loads {
		if err := p.load(ctx, pair[0], pair[1]); err != nil {
			return err
		}
	}
	if p.advance != "" {
		err = p.move(ctx, p.advance)
	}
	for i := 0; i < len(p.queries) && err == nil; i++ {
		var f deploy.File
		f, err = deploy.Fill(deploy.File{Name: "-e", Text: p.queries[i]}, p.vars)
		if err == nil {
			err = p.run(ctx, f)
		}
	}
	return err
}

// move advances the clock by a length of time, or until "idle". A task that fails does not stop it.
func (p *project) move(ctx context.Context, by string) error {
	if by == "idle" {
		return p.probe.RunUntilIdle(ctx, func() error { return nil })
	}
	d, err := probe.ParseDuration(by)
	if err != nil {
		return err
	}
	return p.Advance(ctx, d)
}

// load loads a fixture, with more options after those of the command line.
func (p *project) load(ctx context.Context, table, path string, more ...string) error {
	options, err := deploy.FixtureOptions(slices.Concat(p.fixtureOptions, more))
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err == nil {
		defer spin("loading " + path)()
		_, err = p.LoadFixture(ctx, table, path, data, options)
	}
	return fault.ForScript(err)
}

// deployed runs the files, plays what follows, and hands the project to use.
func (f *projectFlags) deployed(ctx context.Context, paths []string, watch probe.Options, use func(*project) error) error {
	p, err := f.open(ctx, paths, watch)
	if err != nil {
		return err
	}
	defer p.Close()
	err = p.run(ctx, p.files...)
	if err == nil {
		err = p.play(ctx)
	}
	if err != nil {
		return errors.Join(err, p.probe.Failures())
	}
	return use(p)
}
