package main

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/deploy"
	"github.com/firnlib/firn/internal/grid"
	"github.com/firnlib/firn/internal/probe"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/pipe/fixture"
)

// accountFlags say what account to start with.
type accountFlags struct {
	settings     map[string]*string
	vars, mounts []string
	noLocalFiles bool
}

func (f *accountFlags) register(flags *pflag.FlagSet) {
	f.settings = map[string]*string{}
	for name, usage := range map[string]string{
		"database": "the `name` of the first database (default TEST)", "schema": "the `name` of the first schema (default PUBLIC)",
		"warehouse": "the `name` of the first warehouse (default COMPUTE_WH)", "role": "the `name` of the first role (default ACCOUNTADMIN)",
		"start": "the clock's first `time` (default 2024-01-01)", "timezone": "the account's time `zone` (default UTC)",
		"seed": "the `number` that picks interleavings and random values",
	} {
		f.settings[name] = flags.String(name, "", usage)
	}
	flags.StringArrayVar(&f.vars, "var", nil, "`name=value` for {{ name }}, <% name %>, &name and &{name}")
	flags.StringArrayVar(&f.mounts, "mount", nil, "`url=folder`: show a folder at a cloud URL such as s3://bucket/raw")
	flags.BoolVar(&f.noLocalFiles, "no-local-files", false, "refuse PUT, GET and file:// stages")
}

// pairs splits the values of a flag at their first equals sign.
func pairs(flag string, values []string) (split [][2]string, err error) {
	for _, text := range values {
		key, value, ok := strings.Cut(text, "=")
		if !ok || key == "" {
			return nil, usagef("--%s needs two things joined by =, not %q", flag, text)
		}
		split = append(split, [2]string{key, value})
	}
	return split, nil
}

func (f *accountFlags) variables() (map[string]string, error) {
	split, err := pairs("var", f.vars)
	vars := map[string]string{}
	for _, pair := range split {
		vars[pair[0]] = pair[1]
	}
	return vars, err
}

func (f *accountFlags) options() (all []firn.Option, err error) {
	for name, text := range f.settings {
		if *text != "" {
			options, err := firn.ParseDSN(url.Values{name: {*text}}.Encode())
			if err != nil {
				return nil, usagef("--%s", strings.Replace(err.Error(), " in the DSN", "", 1))
			}
			all = append(all, options...)
		}
	}
	if f.noLocalFiles {
		all = append(all, firn.WithoutLocalFiles())
	}
	return all, nil
}

func (f *accountFlags) mount(account *firn.Account) error {
	split, err := pairs("mount", f.mounts)
	for _, pair := range split {
		if _, err := os.ReadDir(pair[1]); err != nil {
			return usagef("--mount: %w", err)
		}
		if err := account.Mount(pair[0], os.DirFS(pair[1])); err != nil {
			return usagef("--mount: %w", err)
		}
	}
	return err
}

// projectFlags add what to do with the account once the files have run.
type projectFlags struct {
	accountFlags
	assume   bool
	fixtures []string
	advance  string
	queries  []string
	format   string
}

func (f *projectFlags) register(flags *pflag.FlagSet) {
	f.accountFlags.register(flags)
	flags.BoolVar(&f.assume, "create-missing", false, "create the roles, warehouses, databases and schemas that the files assume")
	flags.StringArrayVar(&f.fixtures, "fixture", nil, "`table=file`: load a CSV, TSV, JSON or Parquet file after the SQL has run")
	flags.StringVar(&f.advance, "advance", f.advance, "then move the clock by a `time` such as 90s, 2h or 7d, or until \"idle\"")
}

func (f *projectFlags) registerOutput(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.queries, "execute", "e", nil, "`SQL` to run last")
	flags.StringVarP(&f.format, "format", "f", "table", "how to print rows: table, csv or json")
}

// A project is an account that a command works on.
type project struct {
	*firn.Account
	*projectFlags
	probe *probe.Probe
	start time.Time
	files []deploy.File
	vars  map[string]string
	print func(io.Writer, *exec.Result) error // nil to print nothing
	span  time.Duration                       // of --advance
}

// open checks the flags, reads the files and makes an account, which the caller must close.
func (f *projectFlags) open(ctx context.Context, paths []string, watch probe.Options) (p *project, err error) {
	p = &project{projectFlags: f, print: grid.Formats[f.format]}
	if f.format != "" && p.print == nil {
		return nil, usagef("--format is table, csv or json, not %q", f.format)
	}
	if f.advance != "" && f.advance != "idle" {
		if p.span, err = probe.ParseDuration(f.advance); err != nil {
			return nil, usagef("--advance: %w", err)
		}
	}
	if _, err := pairs("fixture", f.fixtures); err != nil {
		return nil, err
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	if p.vars, err = f.variables(); err != nil {
		return nil, err
	}
	for _, path := range paths {
		files, problem := p.read(path)
		p.files, err = append(p.files, files...), errors.Join(err, problem)
	}
	if err != nil {
		return nil, err
	}
	p.Account = firn.New(append(options, progressOption())...)
	p.probe, p.start = probe.Attach(p.Account, watch), p.Now()
	if err = f.mount(p.Account); err == nil && f.assume {
		err = p.run(ctx, deploy.Assumed(p.files))
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *project) read(path string) ([]deploy.File, error) {
	if path != "-" {
		return deploy.ReadPath(path, p.vars)
	}
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		return nil, err
	}
	f, err := deploy.Fill(deploy.File{Name: "stdin", Text: string(text)}, p.vars)
	return []deploy.File{f}, err
}

// run runs files, and prints the rows of each statement that asks for some.
func (p *project) run(ctx context.Context, files ...deploy.File) error {
	return deploy.Run(files, func(stmt *ast.Statement) error {
		result, err := p.execute(ctx, stmt)
		if err != nil || p.print == nil || !asks(stmt) {
			return err
		}
		return p.print(os.Stdout, result)
	})
}

func (p *project) execute(ctx context.Context, stmt *ast.Statement) (result *exec.Result, err error) {
	err = p.probe.Engine.OwnSession(ctx, func(s *exec.Session) error {
		results, err := s.Run(ctx, []ast.Statement{*stmt}, nil)
		if err == nil {
			result = results[0]
		}
		return err
	})
	return result, err
}

func asks(stmt *ast.Statement) bool {
	switch n := stmt.Stmt.(type) {
	case *ast.Query, *ast.Show, *ast.Describe, *ast.Explain:
		return true
	case *ast.Files:
		return n.Verb == "LIST"
	case *ast.CallProcedure:
		return n.Name.Last() != "SYSTEM$WAIT"
	}
	return false
}

// play does what comes after the files: fixtures, the clock, and -e.
func (p *project) play(ctx context.Context) (err error) {
	fixtures, _ := pairs("fixture", p.fixtures) // checked by open
	for _, pair := range fixtures {
		if err := p.load(ctx, pair[0], pair[1]); err != nil {
			return err
		}
	}
	if p.advance == "idle" {
		err = p.probe.RunUntilIdle(ctx, func() error { return nil })
	} else if p.advance != "" {
		err = p.Advance(ctx, p.span)
	}
	for i := 0; i < len(p.queries) && err == nil; i++ {
		var f deploy.File
		if f, err = deploy.Fill(deploy.File{Name: "-e", Text: p.queries[i]}, p.vars); err == nil {
			err = p.run(ctx, f)
		}
	}
	return err
}

func (p *project) load(ctx context.Context, table, path string) error {
	data, err := os.ReadFile(path)
	if err == nil {
		defer spin("loading " + path)()
		_, err = p.LoadFixture(ctx, table, path, data, fixture.Options{})
	}
	return err
}

// deployed runs the files, plays what follows, and hands the project to use.
func (f *projectFlags) deployed(ctx context.Context, paths []string, watch probe.Options, use func(*project) error) error {
	p, err := f.open(ctx, paths, watch)
	if err != nil {
		return err
	}
	defer p.Close()
	if err = p.run(ctx, p.files...); err == nil {
		err = p.play(ctx)
	}
	if err != nil {
		return errors.Join(err, p.probe.Failures())
	}
	return use(p)
}
