package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"
	"github.com/spf13/cobra"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
)

const shellHelp = `End a statement with a semicolon. These take a line each:
  .advance TIME|idle                       move the clock, by 90s, 2h or 7d
  .explain TASK                            say why a task did or did not run
  .fixture TABLE PATH [OPTION=VALUE ...]   load a CSV, TSV, JSON or Parquet file
  .hazards                                 list hazards
  .include PATH                            run a SQL file or folder
  .quit                                    leave, as Ctrl-D does`

func shellCommand() *cobra.Command {
	var flags projectFlags
	cmd := &cobra.Command{
		Use:     "shell [PATH...]",
		Short:   "Type SQL at a prompt",
		Long:    "Run the files, then read statements. History is kept in $FIRN_HISTORY, or else ~/.firn_history.\n\n" + shellHelp,
		Example: "  firn shell\n  firn shell deploy/ --fixture orders=orders.csv",
		RunE: func(cmd *cobra.Command, paths []string) error {
			return flags.deployed(cmd.Context(), paths, probe.Options{}, func(p *project) error {
				if isTerminal(os.Stdin) && isTerminal(os.Stdout) {
					return p.interactive(cmd.Context())
				}
				in := bufio.NewReader(os.Stdin)
				return p.readLoop(cmd.Context(), func(string) (string, error) {
					line, err := in.ReadString('\n')
					if line != "" {
						return strings.TrimRight(line, "\r\n"), nil
					}
					return "", err
				}, func(string) {})
			})
		},
	}
	flags.register(cmd.Flags())
	flags.registerIgnore(cmd.Flags())
	flags.registerOutput(cmd.Flags())
	return cmd
}

var errStatements = errors.New("some statements failed")

func (p *project) interactive(ctx context.Context) error {
	path := os.Getenv("FIRN_HISTORY")
	if home, err := os.UserHomeDir(); path == "" && err == nil {
		path = filepath.Join(home, ".firn_history")
	}
	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	if f, err := os.Open(path); err == nil {
		_, _ = editor.ReadHistory(f) // the shell works without it
		f.Close()
	}
	fmt.Fprintln(stdout, "firn "+version()+". Type .help for help.")
	if err := p.readLoop(ctx, editor.Prompt, editor.AppendHistory); err != nil && !errors.Is(err, errStatements) {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		_, err = editor.WriteHistory(f)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		fmt.Fprintln(stderr, "firn: the history was not saved:", err)
	}
	return nil
}

// readLoop runs what read gives it until the input ends, going on after errors.
func (p *project) readLoop(ctx context.Context, read func(prompt string) (string, error), remember func(string)) (outcome error) {
	var entry strings.Builder
	for lines, first := 0, 1; ; {
		prompt := "  ...> "
		fresh := entry.Len() == 0
		if fresh {
			prompt = "firn> "
			first = lines + 1
		}
		line, err := read(prompt)
		lines++
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			entry.Reset()
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case fresh && (err != nil || strings.TrimSpace(line) == ".quit"):
			return outcome
		}
		entry.WriteString(line + "\n")
		if !fresh && err == nil && !strings.Contains(line, ";") && !strings.Contains(line, "*/") {
			continue // it cannot have ended, and looking at each line would take quadratic time
		}
		text := entry.String()
		tokens := slices.DeleteFunc(deploy.Tokens(text), deploy.Token.IsComment)
		if len(tokens) > 0 && err == nil && tokens[0].Text != "." && !complete(text, tokens) {
			continue
		}
		if len(tokens) > 0 {
			remember(oneLine(text, tokens))
			if problem := errors.Join(p.runEntry(ctx, text, first), p.probe.Failures()); problem != nil {
				fmt.Fprintln(stderr, problem)
				outcome = errStatements
			}
		}
		entry.Reset()
		if err != nil {
			return outcome
		}
	}
}

// complete reports whether text ends in a semicolon that is not inside a block or a string.
func complete(text string, tokens []deploy.Token) bool {
	if tokens[len(tokens)-1].Text != ";" {
		return false
	}
	_, err := parse.Script(text)
	return !errors.Is(err, fault.ErrIncomplete)
}

// oneLine returns a statement for the history, without the comments that would swallow the rest of it.
func oneLine(text string, tokens []deploy.Token) string {
	var line strings.Builder
	for i, t := range tokens {
		if i > 0 && tokens[i-1].End < t.Start {
			line.WriteByte(' ')
		}
		line.WriteString(strings.ReplaceAll(text[t.Start:t.End], "\n", " "))
	}
	return line.String()
}

// runEntry runs one entry, which started on a line of the input. Ctrl-C stops only the entry.
func (p *project) runEntry(ctx context.Context, text string, line int) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if words := strings.Fields(text); words[0][0] == '.' {
		return p.command(ctx, words[0], words[1:])
	}
	f, err := deploy.Fill(deploy.File{Name: "stdin", Text: strings.Repeat("\n", line-1) + text}, p.vars)
	if err != nil {
		return err
	}
	return deploy.Run([]deploy.File{f}, func(stmt *ast.Statement) error {
		result, err := p.execute(ctx, stmt)
		if err != nil {
			return err
		}
		return p.print(stdout, result)
	})
}

func (p *project) command(ctx context.Context, name string, args []string) error {
	switch n := len(args); {
	case name == ".help":
		fmt.Fprintln(stdout, shellHelp)
	case name == ".advance" && n == 1:
		if err := p.move(ctx, args[0]); err != nil {
			return err
		}
		fmt.Fprintln(stdout, "it is "+probe.Stamp(p.Now()))
	case name == ".explain" && n == 1:
		return p.explain(args[0])
	case name == ".hazards" && n == 0:
		hazards, err := p.hazards()
		for _, h := range hazards {
			fmt.Fprintln(stdout, h)
		}
		if len(hazards) == 0 {
			fmt.Fprintln(stdout, "no hazards")
		}
		return err
	case name == ".fixture" && n >= 2:
		return p.load(ctx, args[0], args[1], args[2:]...)
	case name == ".include" && n == 1:
		files, err := deploy.ReadPath(args[0], p.vars)
		if err != nil {
			return err
		}
		p.files = append(p.files, files...)
		return p.run(ctx, files...)
	default:
		return fmt.Errorf("%s is not a command, or not with those arguments; type .help", name)
	}
	return nil
}
