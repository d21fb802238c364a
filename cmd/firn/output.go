package main

import (
	"io"
	"os"

	"github.com/firnlib/firn/internal/kit/grid"
)

// Where the commands print. Messages are always for people; results are exact unless they go to a terminal.
var (
	stdout           = results(os.Stdout, isTerminal(os.Stdout))
	stderr io.Writer = printable{os.Stderr}
)

func results(w io.Writer, toTerminal bool) io.Writer {
	if toTerminal {
		return printable{w}
	}
	return w
}

// A printable writer spells out control characters. Each write must hold whole characters.
type printable struct{ io.Writer }

func (p printable) Write(text []byte) (int, error) {
	if _, err := io.WriteString(p.Writer, grid.Printable(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}
