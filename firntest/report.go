package firntest

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/kit/report"
)

var reportFolder = flag.String("firn.reports", "", "the folder in which failed firntest tests leave their reports")

// WriteReport writes the account's report as one HTML page: failures, hazards, the graph, runs, tables and streams.
func (a *Account) WriteReport(w io.Writer) {
	a.t.Helper()
	a.must(a.writeReport(w, "Pipeline"))
}

func (a *Account) writeReport(w io.Writer, title string) error {
	page := report.Page{Title: title, Start: a.start, Failures: a.failures.all()}
	for _, h := range a.Hazards() {
		page.Hazards = append(page.Hazards, h.String())
	}
	return report.HTML(w, a.probe, page)
}

// Mermaid returns the graph of the account's tables, streams and tasks, as a Mermaid flowchart.
func (a *Account) Mermaid() string { return a.graph().Mermaid() }

// DOT returns the same graph for Graphviz.
func (a *Account) DOT() string { return a.graph().DOT() }

func (a *Account) graph() (g report.Graph) {
	a.probe.Inspect(func(pl *lineage.Pipeline, _ probe.Seen) { g = report.GraphOf(pl, false) })
	return g
}

// A namedTest is a TB that can say whether it has failed, as [testing.T] can.
type namedTest interface {
	Name() string
	Failed() bool
	Logf(format string, args ...any)
}

var unfitForFileName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// keepReport writes the account's report to a new file, and logs its path.
func (a *Account) keepReport(t namedTest) {
	var page bytes.Buffer
	err := a.writeReport(&page, t.Name())
	path := ""
	if err == nil {
		name := unfitForFileName.ReplaceAllString(t.Name(), "-")
		path, err = writeNew(folderFor(t), name[:min(len(name), 100)]+"-*.html", page.Bytes())
	}
	if err != nil {
		t.Logf("the pipeline's report could not be kept: %v", err)
		return
	}
	t.Logf("the pipeline's report is in %s", path)
}

func folderFor(t namedTest) string {
	given := cmp.Or(*reportFolder, os.Getenv("FIRN_REPORTS"))
	keeper, hasArtifacts := t.(interface{ ArtifactDir() string })
	artifacts := flag.Lookup("test.artifacts")
	if given == "" && hasArtifacts && artifacts != nil && artifacts.Value.String() == "true" {
		return keeper.ArtifactDir()
	}
	return cmp.Or(given, filepath.Join(os.TempDir(), "firn-reports"))
}

func writeNew(folder, pattern string, data []byte) (path string, err error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(folder, pattern)
	if err != nil {
		return "", err
	}
	_, err = f.Write(data)
	return f.Name(), errors.Join(err, f.Close())
}

// A failureLog is a TB that keeps the failures that it passes on, for the report.
type failureLog struct {
	TB
	mu       sync.Mutex
	messages []string
}

func (l *failureLog) Errorf(format string, args ...any) {
	l.Helper()
	l.add(fmt.Sprintf(format, args...))
	l.TB.Errorf(format, args...)
}

func (l *failureLog) Fatalf(format string, args ...any) {
	l.Helper()
	l.add(fmt.Sprintf(format, args...))
	l.TB.Fatalf(format, args...)
}

func (l *failureLog) add(message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.messages = append(l.messages, message)
}

func (l *failureLog) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.messages)
}
