package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firnlib/firn/internal/check"
	"github.com/firnlib/firn/internal/deploy"
	"github.com/firnlib/firn/internal/grid"
	"github.com/firnlib/firn/internal/hazard"
	"github.com/firnlib/firn/internal/probe"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/parse"
)

func checkCommand() *cobra.Command {
	var (
		flags   projectFlags
		ignored []string
	)
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "List all that firn cannot run, and the pipeline's hazards",
		Long: "Run the files without stopping at an error, look inside the bodies of tasks and procedures, and list every problem.\n" +
			"With --fixture and --advance, hazards that show only in a run are found too.\n\n" +
			"The hazards are " + strings.Join(hazard.Rules(), ", ") + ".\nThe comment \"-- firn:ignore RULE [NAME ...]\" silences one.",
		Example: "  firn check deploy/ --create-missing\n  firn check deploy/ --ignore append-only --ignore shared-stream=audit_changes",
		Args:    cobra.MinimumNArgs(1),
		RunE: interruptible(func(ctx context.Context, paths []string) error {
			var silenced []hazard.Silence
			for _, text := range ignored {
				words := strings.SplitN(text, "=", 2)
				s, err := hazard.NewSilence(words[0], words[1:]...)
				if silenced = append(silenced, s); err != nil {
					return usagef("--ignore: %w", err)
				}
			}
			p, err := flags.open(ctx, paths, probe.Options{})
			if err != nil {
				return err
			}
			defer p.Close()
			return p.check(ctx, silenced)
		}),
	}
	flags.register(cmd.Flags())
	cmd.Flags().StringArrayVar(&ignored, "ignore", nil, "`rule[=name]`: silence a hazard, everywhere or for one stream or task")
	return cmd
}

func (p *project) check(ctx context.Context, silenced []hazard.Silence) error {
	var problems []error
	add := func(err error) {
		if err != nil {
			problems = append(problems, err)
		}
	}
	add(p.probe.Engine.OwnSession(ctx, func(s *exec.Session) error {
		for _, err := range check.Files(ctx, p.probe.Engine, s, p.files) {
			add(err)
		}
		return nil
	}))
	add(p.play(ctx))
	add(p.probe.Failures())
	inFiles, err := hazard.Silences(p.files)
	add(err)
	for _, h := range hazard.Find(p.probe, append(silenced, inFiles...)) {
		add(locate(p.files, h))
	}
	if problems != nil {
		return errors.Join(append(problems, errors.New(grid.Count(len(problems), "problem")))...)
	}
	fmt.Printf("no problems in %s\n", grid.Count(len(p.files), "file"))
	return nil
}

// locate places a hazard at its statement or, failing that, at the last CREATE of its object.
func locate(files []deploy.File, h hazard.Hazard) error {
	err := errors.New("hazard " + h.String())
	placed := err
	name, _ := parse.Name(h.Object)
	for _, f := range files {
		statements, _ := parse.Script(f.Text) // check has reported any error
		for _, s := range statements {
			if c, ok := s.Stmt.(*ast.Create); ok && (c.Kind == "STREAM" || c.Kind == "TASK") && name != nil && c.Name.Last() == name[len(name)-1] {
				placed = &deploy.Error{File: f.Name, Pos: s.Pos, Err: err}
			}
		}
	}
	for _, f := range files {
		if i := strings.LastIndex(f.Text, h.Statement); h.Statement != "" && i >= 0 {
			placed = &deploy.Error{File: f.Name, Pos: deploy.PosAt(f.Text, i), Err: err}
		}
	}
	return placed
}
