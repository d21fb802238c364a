package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/kit/report"
)

var diagrams = map[string]func(report.Graph) string{"mermaid": report.Graph.Mermaid, "dot": report.Graph.DOT}

func graphCommand() *cobra.Command {
	var (
		flags     projectFlags
		format    string
		tasksOnly bool
	)
	cmd := &cobra.Command{
		Use:     "graph PATH...",
		Short:   "Print lineage and the task graph as Mermaid or DOT",
		Long:    "Run the files and print what reads and writes what. JavaScript and dynamic SQL show once they have run: see --advance.",
		Example: "  firn graph deploy/\n  firn graph deploy/ --tasks-only -f dot | dot -Tsvg > tasks.svg",
		Args:    cobra.MinimumNArgs(1),
		RunE: interruptible(func(ctx context.Context, paths []string) error {
			if diagrams[format] == nil {
				return usagef("--format is mermaid or dot, not %q", format)
			}
			return flags.deployed(ctx, paths, probe.Options{}, func(p *project) error {
				p.probe.Inspect(func(pl *lineage.Pipeline, _ probe.Seen) {
					fmt.Fprint(stdout, diagrams[format](report.GraphOf(pl, tasksOnly)))
				})
				return p.probe.Failures()
			})
		}),
	}
	flags.register(cmd.Flags())
	cmd.Flags().StringVarP(&format, "format", "f", "mermaid", "mermaid or dot")
	cmd.Flags().BoolVar(&tasksOnly, "tasks-only", false, "draw only the tasks")
	return cmd
}

func reportCommand() *cobra.Command {
	var (
		flags  = projectFlags{advance: "1h"}
		output string
	)
	cmd := &cobra.Command{
		Use:     "report PATH...",
		Short:   "Write one HTML page: failures, the graph, rows, runs, backlogs and credits",
		Long:    "Run the files, move the clock, and write a page that needs no other file. Tasks that fail are shown, and do not fail the command.",
		Example: "  firn report deploy/ --fixture orders=orders.csv --advance 1d -o report.html",
		Args:    cobra.MinimumNArgs(1),
		RunE: interruptible(func(ctx context.Context, paths []string) error {
			return flags.deployed(ctx, paths, probe.Options{Backlog: true}, func(p *project) error {
				hazards, err := p.hazards()
				if err != nil {
					return err
				}
				credits, err := p.Credits()
				if err != nil {
					return err
				}
				title := strings.Join(paths, " ")
				if title == "-" {
					title = "Pipeline"
				}
				page := report.Page{Title: title, Start: p.start, Credits: creditTables(credits)}
				for _, h := range hazards {
					page.Hazards = append(page.Hazards, h.String())
				}
				var text bytes.Buffer
				err = report.HTML(&text, p.probe, page)
				if err == nil {
					err = emit(output, text.Bytes())
				}
				if err == nil && output != "-" {
					fmt.Fprintln(stderr, "wrote", output)
				}
				return err
			})
		}),
	}
	flags.register(cmd.Flags())
	flags.registerIgnore(cmd.Flags())
	cmd.Flags().StringVarP(&output, "output", "o", "report.html", "the `file` to write, or - for standard output")
	return cmd
}

func creditTables(c firn.Credits) []report.Table {
	spell := func(credits float64) string { return fmt.Sprintf("%.4f", credits) }
	warehouses := grid.Grid{Columns: []string{"Warehouse", "Size", "Resumes", "Credits"}}
	for _, w := range c.Warehouses {
		warehouses.Rows = append(warehouses.Rows, []string{w.Name, w.Size, fmt.Sprint(w.Resumes), spell(w.Credits)})
	}
	warehouses.Rows = append(warehouses.Rows, []string{"(serverless)", "", "", spell(c.Serverless)}, []string{"Total", "", "", spell(c.Total)})
	tasks := grid.Grid{Columns: []string{"Task", "Warehouse", "Runs", "Credits", "Of them idle"}}
	for _, t := range c.Tasks {
		tasks.Rows = append(tasks.Rows, []string{cmp.Or(t.Name, "(other statements)"), cmp.Or(t.Warehouse, "(serverless)"), fmt.Sprint(t.Runs), spell(t.Credits), spell(t.Idle)})
	}
	return []report.Table{{Heading: "By warehouse", Grid: warehouses}, {Heading: "By task", Grid: tasks}}
}
