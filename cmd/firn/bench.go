package main

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firnlib/firn/bench"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/vault"
)

var benchFormats = map[string]func(*bench.Report, io.Writer) error{
	"table":     (*bench.Report).WriteTable,
	"json":      (*bench.Report).WriteJSON,
	"benchstat": (*bench.Report).WriteBenchstat,
}

const defaultRows = 100_000

// benchFlags describe a workload.
type benchFlags struct {
	project                              projectFlags
	feed                                 bench.Feed
	targets, sequences, columns, replays []string
	interval, format                     string
}

func benchCommand() *cobra.Command {
	var f benchFlags
	cmd := &cobra.Command{
		Use:   "bench PATH...",
		Short: "Measure SQL files or a vault model under a feed of changes",
		Long: "Run SQL files, and deploy a vault model if a PATH ends in .yaml or .yml. Then land a feed in batches, and report what the pipeline did.\n" +
			"A model's sources are fed unless the flags name tables. The command fails if the pipeline does not take up all that was landed.",
		Example: "  firn bench deploy/ --target orders=id --updates 0.3\n" +
			"  firn bench deploy/ --column 'raw.doc={\"id\": {key}, \"day\": \"{time:DD/MM/YYYY}\"}'\n" +
			"  firn bench shop.yaml --replay orders=orders.csv",
		Args: cobra.MinimumNArgs(1),
		RunE: interruptible(f.run),
	}
	flags := cmd.Flags()
	f.project.register(flags)
	flags.StringArrayVar(&f.targets, "target", nil, "`table[=key,...]`: feed a table; updates and deletes need its key")
	flags.StringArrayVar(&f.sequences, "sequence", nil, "`table.column`: a column that counts up from change to change")
	flags.StringArrayVar(&f.columns, "column", nil, "`table.column=template`: text or JSON with {key}, {n}, {random} and {time:FORMAT}")
	flags.StringArrayVar(&f.replays, "replay", nil, "`table=file`: feed a table the rows of a file")
	flags.IntVar(&f.feed.Rows, "rows", 0, "the `number` of changes for each table (default 100000, or all of a file)")
	flags.IntVar(&f.feed.Batch, "batch", 1000, "the `number` of changes that land together")
	flags.Float64Var(&f.feed.Updates, "updates", 0, "the `share` of the changes that are updates, from 0 to 1")
	flags.Float64Var(&f.feed.Deletes, "deletes", 0, "the `share` of the changes that are deletes, from 0 to 1")
	flags.Float64Var(&f.feed.States, "states", 1, "the mean `number` of rows that are inserted for a key")
	flags.Float64Var(&f.feed.Skew, "skew", 0, "how hot some keys are: a `number` from 0 to under 1")
	flags.Uint64Var(&f.feed.Seed, "feed-seed", 0, "the `number` that picks the changes")
	flags.StringVar(&f.interval, "interval", "", "the virtual `time` between batches (default 1m, or a model's schedule)")
	flags.StringVarP(&f.format, "format", "f", "table", "table, json or benchstat")
	return cmd
}

func isModel(path string) bool { return filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml" }

func (f *benchFlags) run(ctx context.Context, paths []string) error {
	write := benchFormats[f.format]
	if write == nil {
		return usagef("--format is table, json or benchstat, not %q", f.format)
	}
	scripts := slices.DeleteFunc(slices.Clone(paths), isModel)
	if len(paths)-len(scripts) > 1 {
		return usagef("give one model at most")
	}
	p, err := f.project.open(ctx, scripts, probe.Options{})
	if err != nil {
		return err
	}
	defer p.Close()
	if err := p.run(ctx, p.files...); err != nil {
		return err
	}
	w := bench.Workload{Feed: f.feed}
	if i := slices.IndexFunc(paths, isModel); i >= 0 {
		model, err := readModel(paths[i])
		if err != nil {
			return err
		}
		if _, err := vault.Deploy(ctx, p.Account, model); err != nil {
			return err
		}
		w = bench.VaultWorkload(p.Account, model, f.feed)
	}
	if err := f.complete(&w); err != nil {
		return err
	}
	if err := p.play(ctx); err != nil {
		return err
	}
	if err := p.probe.Failures(); err != nil {
		return err
	}
	progress, stop := rowProgress("landing")
	w.Progress = progress
	report, err := bench.Run(ctx, p.Account, w)
	stop()
	if err != nil {
		return err
	}
	return write(report, stdout)
}

// complete gives w what the flags say.
func (f *benchFlags) complete(w *bench.Workload) (err error) {
	if f.interval != "" {
		w.Interval, err = probe.ParseDuration(f.interval)
		if err != nil || w.Interval == 0 {
			return usagef("--interval is a length of time such as 90s, 2h or 1d, not %q", f.interval)
		}
	}
	named, err := f.namedTargets(w.Targets)
	if err != nil {
		return err
	}
	if named != nil {
		w.Targets = named
	}
	if w.Targets == nil {
		return usagef("name a table to feed, with --target, --column or --replay")
	}
	synthetic := slices.ContainsFunc(w.Targets, func(t bench.Target) bool { return t.File == "" })
	if w.Rows == 0 && synthetic {
		if len(f.replays) > 0 {
			return usagef("give --rows, since only some of the tables are fed from files")
		}
		w.Rows = defaultRows
	}
	return nil
}

// namedTargets returns a target for each table that the flags name. It starts as the model has it, if it does.
func (f *benchFlags) namedTargets(ofModel []bench.Target) (targets []bench.Target, err error) {
	target := func(table string) *bench.Target {
		same := func(t bench.Target) bool { return ident.Normalize(t.Table) == ident.Normalize(table) }
		if i := slices.IndexFunc(targets, same); i >= 0 {
			return &targets[i]
		}
		t := bench.Target{Table: table}
		if i := slices.IndexFunc(ofModel, same); i >= 0 {
			t = ofModel[i]
		}
		t.Columns = map[string]bench.Generator{}
		targets = append(targets, t)
		return &targets[len(targets)-1]
	}
	for _, text := range f.targets {
		table, key, hasKey := strings.Cut(text, "=")
		t := target(table)
		if hasKey {
			t.Key = strings.Split(key, ",")
		}
	}
	for _, text := range f.sequences {
		table, column, err := splitColumn("--sequence", text)
		if err != nil {
			return nil, err
		}
		t := target(table)
		t.Sequence = append(t.Sequence, column)
	}
	templates, err := pairs("--column takes TABLE.COLUMN=TEMPLATE", f.columns)
	if err != nil {
		return nil, err
	}
	for _, pair := range templates {
		table, column, err := splitColumn("--column", pair[0])
		if err != nil {
			return nil, err
		}
		target(table).Columns[column] = bench.Template(pair[1])
	}
	files, err := fixturePairs("--replay takes TABLE=FILE", f.replays)
	if err != nil {
		return nil, err
	}
	options, err := deploy.FixtureOptions(f.project.fixtureOptions)
	for _, pair := range files {
		t := target(pair[0])
		if t.File != "" {
			return nil, usagef("--replay takes one file for %s", pair[0])
		}
		t.File = pair[1]
		t.FileOptions = options
	}
	return targets, err
}

func splitColumn(flag, text string) (table, column string, err error) {
	dot := strings.LastIndex(text, ".")
	if dot < 1 {
		return "", "", usagef("%s names a column as TABLE.COLUMN, not %q", flag, text)
	}
	return text[:dot], text[dot+1:], nil
}
