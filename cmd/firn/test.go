package main

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/parallel"
	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/slt"
)

type tester struct {
	accountFlags
	junit           string
	update, verbose bool
	timeout         time.Duration
}

// A testCase is the outcome of one file, as JUnit has it.
type testCase struct {
	Name    string  `xml:"name,attr"`
	Class   string  `xml:"classname,attr"`
	Seconds string  `xml:"time,attr"`
	Failure *string `xml:"failure"`
	updated int
}

func testCommand() *cobra.Command {
	var t tester
	cmd := &cobra.Command{
		Use:     "test PATH...",
		Short:   "Play .slt case files, each on a fresh account",
		Long:    "Play case files, or every .slt file below a folder. docs/testing.md has the format.",
		Example: "  firn test tests/\n  firn test tests/ --junit results.xml\n  firn test tests/orders.slt --update",
		Args:    cobra.MinimumNArgs(1),
		RunE:    interruptible(t.run),
	}
	t.register(cmd.Flags())
	cmd.Flags().StringVar(&t.junit, "junit", "", "write JUnit XML to a `file`")
	cmd.Flags().BoolVar(&t.update, "update", false, "rewrite the rows that queries want with the rows that they give")
	cmd.Flags().BoolVarP(&t.verbose, "verbose", "v", false, "list the files that pass too")
	cmd.Flags().DurationVar(&t.timeout, "timeout", time.Minute, "the real time that one file may take")
	return cmd
}

func caseFiles(paths []string) (files []string, err error) {
	for _, root := range paths {
		if err := present(root); err != nil {
			return nil, err
		}
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			files = append(files, root)
			continue
		}
		before := len(files)
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() && filepath.Ext(path) == ".slt" {
				files = append(files, filepath.Join(root, path))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", root, err)
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s holds no .slt file", root)
		}
	}
	return files, nil
}

func (t *tester) run(ctx context.Context, paths []string) (err error) {
	if t.timeout <= 0 {
		return usagef("--timeout must be more than zero")
	}
	player := slt.Player{Prepare: t.prepare, Watch: true}
	player.Options, err = t.options()
	if err != nil {
		return err
	}
	player.Vars, err = t.variables()
	if err != nil {
		return err
	}
	trial := firn.New()
	if err := errors.Join(t.prepare(trial), trial.Close()); err != nil {
		return err
	}
	files, err := caseFiles(paths)
	if err != nil {
		return err
	}
	cases := make([]testCase, len(files))
	failed := 0
	// A failure is kept with its case, so that the others still run.
	_ = parallel.Do(len(files), func(i int) error {
		began := time.Now()
		c := &cases[i]
		if err := t.play(ctx, player, files[i], c); err != nil {
			text := err.Error()
			c.Failure = &text
		}
		c.Name = filepath.Base(files[i])
		c.Class = filepath.ToSlash(filepath.Dir(files[i]))
		c.Seconds = fmt.Sprintf("%.3f", time.Since(began).Seconds())
		return nil
	})
	for i, c := range cases {
		switch {
		case c.Failure != nil:
			failed++
			fmt.Fprintln(stderr, *c.Failure)
			fmt.Fprintln(stdout, "FAIL", files[i])
		case c.updated > 0:
			fmt.Fprintf(stdout, "updated %s in %s\n", grid.Count(c.updated, "result"), files[i])
		case t.verbose:
			fmt.Fprintln(stdout, "ok", files[i])
		}
	}
	fmt.Fprintf(stdout, "%d of %s passed\n", len(cases)-failed, grid.Count(len(cases), "file"))
	if t.junit != "" {
		err = writeJUnit(t.junit, cases, failed)
	}
	if failed > 0 {
		err = errors.Join(err, errors.New(grid.Count(failed, "file")+" failed"))
	}
	return err
}

func (t *tester) play(ctx context.Context, player slt.Player, path string, c *testCase) (err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	records := slt.Parse(string(text))
	if len(records) == 0 {
		return fmt.Errorf("%s: the file has no records", path)
	}
	player.Dir, err = os.MkdirTemp("", "firn")
	if err != nil {
		return err
	}
	defer os.RemoveAll(player.Dir)
	var edits []slt.Edit
	player.Base = filepath.Dir(path)
	if t.update {
		player.Updated = func(r slt.Record, rows []string) { edits = append(edits, slt.Edit{Record: r, Rows: rows}) }
	}
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	var failure *slt.Failure
	switch err := player.Play(ctx, records); {
	case errors.As(err, &failure) && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s:%d:1: the file took more than the --timeout of %s", path, failure.Line, t.timeout)
	case failure != nil:
		return fmt.Errorf("%s:%d:1: %w", path, failure.Line, failure.Err)
	case err != nil || edits == nil:
		return err
	}
	c.updated = len(edits)
	return os.WriteFile(path, []byte(slt.Rewrite(string(text), edits)), 0o644)
}

func writeJUnit(path string, cases []testCase, failed int) error {
	text, err := xml.MarshalIndent(struct {
		XMLName  xml.Name   `xml:"testsuite"`
		Name     string     `xml:"name,attr"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Cases    []testCase `xml:"testcase"`
	}{Name: "firn", Tests: len(cases), Failures: failed, Cases: cases}, "", "  ")
	if err != nil {
		return err
	}
	return emit(path, fmt.Appendf(nil, "%s%s\n", xml.Header, text))
}
