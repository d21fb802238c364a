package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/vault"
)

func vaultCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "vault", Short: "Print the SQL of a Data Vault model, or load files into it",
		Example: "  firn vault sql shop.yaml\n  firn vault load shop.yaml orders=orders.csv",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return usagef("give sql, load or erase") },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "sql MODEL", Short: "Print the Snowflake script that deploys a YAML model",
		Example: "  firn vault sql shop.yaml > deploy/V1__vault.sql",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			model, err := readModel(args[0])
			if err != nil {
				return err
			}
			script, err := model.SQL()
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return emit("", []byte(script))
		},
	}, vaultLoadCommand(), vaultEraseCommand())
	return cmd
}

func vaultEraseCommand() *cobra.Command {
	var code string
	cmd := &cobra.Command{
		Use:     "erase MODEL HUB KEY...",
		Short:   "Print the Snowflake script that erases a business key's descriptive data",
		Example: "  firn vault erase shop.yaml customer c1 > erase.sql",
		Args:    cobra.MinimumNArgs(3),
		RunE: func(_ *cobra.Command, args []string) error {
			model, err := readModel(args[0])
			if err != nil {
				return err
			}
			script, err := model.EraseSQL(vault.Erasure{Hub: args[1], Key: args[2:], CollisionCode: code})
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return emit("", []byte(script))
		},
	}
	cmd.Flags().StringVar(&code, "collision-code", "", "the key's collision `code`, where the hub's sources have several")
	return cmd
}

var modelLine = regexp.MustCompile(`^line (\d+): `)

func readModel(path string) (vault.Model, error) {
	if err := present(path); err != nil {
		return vault.Model{}, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return vault.Model{}, err
	}
	model, err := vault.ParseYAML(text)
	if err == nil {
		return model, nil
	}
	var problems []error
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if m := modelLine.FindStringSubmatch(line); m != nil {
			problems = append(problems, fmt.Errorf("%s:%s:1: %s", path, m[1], line[len(m[0]):]))
		} else {
			problems = append(problems, fmt.Errorf("%s: %s", path, line))
		}
	}
	return model, errors.Join(problems...)
}

func vaultLoadCommand() *cobra.Command {
	var (
		flags  projectFlags
		before []string
		asSQL  bool
	)
	cmd := &cobra.Command{
		Use:   "load MODEL SOURCE=FILE...",
		Short: "Deploy a model, load each file as one batch, and print the tables' sizes",
		Long:  "Deploy a YAML model, and load the files in turn, each to its end. Then print each table's rows, or what -e selects.\nA violation of the model's checks makes the command fail.",
		Example: "  firn vault load shop.yaml orders=monday.csv orders=tuesday.csv\n" +
			"  firn vault load shop.yaml orders=orders.parquet -e 'select * from hub_order' -f csv",
		Args: cobra.MinimumNArgs(2),
		RunE: interruptible(func(ctx context.Context, args []string) error {
			batches, err := fixturePairs("each file is given as SOURCE=FILE", args[1:])
			if err != nil {
				return err
			}
			model, err := readModel(args[0])
			if err != nil {
				return err
			}
			p, err := flags.open(ctx, before, probe.Options{})
			if err != nil {
				return err
			}
			defer p.Close()
			return p.loadVault(ctx, model, batches, asSQL)
		}),
	}
	flags.accountFlags.register(cmd.Flags())
	flags.registerFixtureOptions(cmd.Flags())
	flags.registerOutput(cmd.Flags())
	cmd.Flags().StringArrayVar(&before, "before", nil, "a SQL file or folder to run first, by its `path`")
	cmd.Flags().BoolVar(&asSQL, "sql", false, "run the model's Snowflake SQL in place of the native loaders")
	return cmd
}

func (p *project) loadVault(ctx context.Context, model vault.Model, batches [][2]string, asSQL bool) error {
	err := p.run(ctx, p.files...)
	if err != nil {
		return err
	}
	var v *vault.Vault
	if asSQL {
		v, err = vault.DeploySQL(ctx, p.DB(), model)
	} else {
		v, err = vault.Deploy(ctx, p.Account, model)
	}
	for i := 0; i < len(batches) && err == nil; i++ {
		if err = p.load(ctx, batches[i][0], batches[i][1]); err == nil {
			stop := spin("running the loaders")
			err = p.probe.RunUntilIdle(ctx, p.probe.Failures)
			stop()
		}
	}
	if err != nil {
		return err
	}
	if p.queries == nil {
		var counts []string
		for _, table := range v.Tables() {
			counts = append(counts, fmt.Sprintf(`SELECT %s AS "table", COUNT(*) AS "rows" FROM %s`, ident.Literal(table), table))
		}
		err = p.run(ctx, deploy.File{Name: "(sizes)", Text: strings.Join(counts, " UNION ALL ")})
	}
	if err = errors.Join(err, p.play(ctx), p.probe.Failures()); err != nil || !model.Checks {
		return err
	}
	if err := noteLosses(ctx, v, p.DB()); err != nil {
		return err
	}
	violations, err := v.Violations(ctx, p.DB())
	for _, violation := range violations {
		err = errors.Join(err, errors.New("violation: "+violation.String()))
	}
	return err
}

// noteLosses tells of the rows and changes that a vault has not loaded.
func noteLosses(ctx context.Context, v *vault.Vault, db vault.DB) error {
	counts, err := v.Counts(ctx, db)
	for _, c := range counts {
		switch c.Check {
		case vault.NullKeys, vault.ErasedRows, vault.IgnoredUpdates, vault.IgnoredDeletes:
			fmt.Fprintf(stderr, "note: %s: %s: %d\n", c.Table, c.Check, c.Rows)
		}
	}
	return err
}
