package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/hazard"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/storage"
)

// accountFlags say what account to start with.
type accountFlags struct {
	settings     map[string]*string
	vars, mounts []string
	standIns     []string
	noLocalFiles bool
}

func (f *accountFlags) register(flags *pflag.FlagSet) {
	f.settings = map[string]*string{}
	for name, usage := range map[string]string{
		"database": "the `name` of the first database (default TEST)", "schema": "the `name` of the first schema (default PUBLIC)",
		"warehouse": "the `name` of the first warehouse (default COMPUTE_WH)", "role": "the `name` of the first role (default ACCOUNTADMIN)",
		"start": "the clock's first `time`, in UTC unless it has an offset (default 2024-01-01)", "timezone": "the account's time `zone` (default UTC)",
		"seed": "the `number` that picks interleavings and random values",
	} {
		f.settings[name] = flags.String(name, "", usage)
	}
	flags.StringArrayVar(&f.vars, "var", nil, "`name=value` for {{ name }}, <% name %>, &name, &{name}, ${name}, <name> and Jinja")
	flags.StringArrayVar(&f.standIns, "stand-in", nil, "`name=SQL`: run this in place of the body of a procedure or function, such as one in Python")
	flags.StringArrayVar(&f.mounts, "mount", nil, "`url=folder`: show a folder at a cloud URL such as s3://bucket/raw")
	if !f.noLocalFiles { // a command that starts with it set offers no choice
		flags.BoolVar(&f.noLocalFiles, "no-local-files", false, "refuse PUT, GET and file:// stages")
	}
}

// pairs splits values at their first equals sign.
func pairs(usage string, values []string) (split [][2]string, err error) {
	for _, text := range values {
		key, value, ok := strings.Cut(text, "=")
		if !ok || key == "" {
			return nil, usagef("%s, not %q", usage, text)
		}
		split = append(split, [2]string{key, value})
	}
	return split, nil
}

// fixturePairs splits values into a table and a file, which must be there.
func fixturePairs(usage string, values []string) ([][2]string, error) {
	split, err := pairs(usage, values)
	for _, pair := range split {
		err = errors.Join(err, present(pair[1]))
	}
	return split, err
}

func (f *accountFlags) variables() (map[string]string, error) {
	split, err := pairs("--var takes NAME=VALUE", f.vars)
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
				return nil, usagef("--%s: %v", name, fault.Cause(err))
			}
			all = append(all, options...)
		}
	}
	if f.noLocalFiles {
		all = append(all, firn.WithoutLocalFiles())
	}
	return all, nil
}

// prepare gives a new account its mounts and stand-ins.
func (f *accountFlags) prepare(account *firn.Account) error {
	return cmp.Or(f.mount(account), f.registerStandIns(account))
}

func (f *accountFlags) registerStandIns(account *firn.Account) error {
	split, err := pairs("--stand-in takes NAME=SQL", f.standIns)
	if split == nil {
		return err
	}
	return account.Store().Update(context.Background(), func(tx *storage.Tx) error {
		for _, pair := range split {
			name, body := pair[0], pair[1]
			asProcedure := exec.StandIn{Result: storage.Text, SQL: cmp.Or(body, "BEGIN NULL; END")}
			asFunction := exec.StandIn{Result: storage.Text, SQL: cmp.Or(body, "NULL")}
			if err := exec.Register(tx, catalog.Procedure, name, asProcedure); err != nil {
				return usagef("--stand-in: %w", err)
			}
			// This fails only for a built-in function, whose name a procedure may have.
			_ = exec.Register(tx, catalog.Function, name, asFunction)
		}
		return nil
	})
}

func (f *accountFlags) mount(account *firn.Account) error {
	split, err := pairs("--mount takes URL=FOLDER", f.mounts)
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
	assume                   bool
	lenient                  bool // go on without the files that cannot be read
	fixtures, fixtureOptions []string
	advance                  string
	ignored                  []string
	queries                  []string
	format                   string
}

func (f *projectFlags) register(flags *pflag.FlagSet) {
	f.accountFlags.register(flags)
	flags.BoolVar(&f.assume, "create-missing", false, "create the roles, warehouses, integrations, databases and schemas that the files assume")
	flags.StringArrayVar(&f.fixtures, "fixture", nil, "`table=file`: load a CSV, TSV, JSON or Parquet file after the SQL has run")
	f.registerFixtureOptions(flags)
	flags.StringVar(&f.advance, "advance", f.advance, "then move the clock by a `time` such as 90s, 2h or 7d, or until \"idle\"")
}

func (f *projectFlags) registerFixtureOptions(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.fixtureOptions, "fixture-option", nil, "`name=value`: settle what the files leave open, with "+deploy.FixtureUsage)
}

func (f *projectFlags) registerIgnore(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.ignored, "ignore", nil, "`rule[=name]`: silence a hazard, everywhere or for one stream or task")
}

func (f *projectFlags) silences() (all []hazard.Silence, err error) {
	for _, text := range f.ignored {
		words := strings.SplitN(text, "=", 2)
		s, err := hazard.NewSilence(words[0], words[1:]...)
		if err != nil {
			return nil, usagef("--ignore: %w", err)
		}
		all = append(all, s)
	}
	return all, nil
}

func (f *projectFlags) registerOutput(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.queries, "execute", "e", nil, "`SQL` to run last")
	flags.StringVarP(&f.format, "format", "f", "table", "how to print rows: table, csv (for spreadsheets), raw-csv (exact) or json")
}

// present refuses a path of the command line at which there is nothing.
func present(path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return usagef("there is no file or folder %s", path)
	}
	return nil
}
