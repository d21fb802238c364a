package firntest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/hazard"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/pipe/fixture"
	"github.com/firnlib/firn/task"
)

// TB is the part of [testing.TB] that the kit uses.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// An Account is a [firn.Account] that belongs to one test. The embedded account has
// the Go API, and the forms of Exec, Query and Advance that return an error.
type Account struct {
	*firn.Account
	t        TB
	probe    *probe.Probe
	start    time.Time
	failures *failureLog // t, with what has been reported through it

	mu       sync.Mutex
	silenced []hazard.Silence
	watch    watch
}

// New returns an empty account, which is closed when the test ends. If the test has failed, it
// leaves a report then, in the folder that -firn.reports or FIRN_REPORTS names, and logs the path.
func New(t TB, options ...firn.Option) *Account {
	account := firn.New(options...)
	return adopt(t, account, probe.Attach(account, probe.Options{}))
}

func adopt(t TB, account *firn.Account, p *probe.Probe) *Account {
	failures := &failureLog{TB: t}
	a := &Account{Account: account, t: failures, failures: failures, probe: p, start: account.Now()}
	t.Cleanup(func() {
		t.Helper()
		ctx := context.WithoutCancel(t.Context()) // a test's context ends before its cleanups run
		if err := errors.Join(a.probe.Failures(), a.probe.Unmet(), a.checkInvariants(ctx)); err != nil {
			a.t.Errorf("%v", err)
		}
		if test, isNamed := t.(namedTest); isNamed && test.Failed() {
			a.keepReport(test)
		}
		if err := account.Close(); err != nil {
			t.Errorf("%v", err)
		}
	})
	return a
}

// Fork returns an independent copy of a for another test, which may be parallel. Silenced
// hazards, [Account.Always] and expected failures carry over, though the fork need not meet
// those failures. Faults do not carry over.
func (a *Account) Fork(t TB) *Account { return a.fork(t, probe.Options{}) }

func (a *Account) fork(t TB, options probe.Options) *Account {
	account := a.Account.Fork()
	fork := adopt(t, account, a.probe.Fork(account, options))
	a.mu.Lock()
	defer a.mu.Unlock()
	fork.silenced = slices.Clone(a.silenced)
	fork.start = a.start
	fork.watch = watch{invariants: slices.Clone(a.watch.invariants), checkedAt: a.watch.checkedAt}
	return fork
}

// must ends the test if err is set, or if a task has failed that was not expected to.
func (a *Account) must(err error) {
	a.t.Helper()
	if err := errors.Join(err, a.probe.Failures()); err != nil {
		a.t.Fatalf("%v", err)
	}
}

func (a *Account) session(fn func(context.Context, *exec.Session) error) error {
	ctx := a.t.Context()
	return a.probe.OwnSession(ctx, func(s *exec.Session) error { return fn(ctx, s) })
}

// Exec runs one or more statements, and returns how many rows they changed. See [firn.Account.Exec].
func (a *Account) Exec(text string, args ...any) int64 {
	a.t.Helper()
	var n int64
	a.land(text, func() (err error) {
		n, err = a.Account.Exec(a.t.Context(), text, args...)
		return err
	})
	return n
}

// Vars are the values of {{ name }}, <% name %>, &name and &{name} in SQL files.
type Vars map[string]string

// Deploy runs a SQL file of fsys or, if path is a folder, the .sql files below it: those with
// no prefix by name, then V1__x.sql by version, then R__x.sql, then A__x.sql. vars may be nil.
// A nil fsys is the disk.
func (a *Account) Deploy(fsys fs.FS, path string, vars Vars) {
	a.t.Helper()
	var (
		files []deploy.File
		err   error
	)
	if fsys == nil {
		files, err = deploy.ReadPath(path, vars)
	} else {
		files, err = deploy.Read(fsys, path, vars)
	}
	a.must(err)
	silenced, err := hazard.Silences(files)
	a.must(err)
	a.silence(silenced...)
	a.must(a.session(func(ctx context.Context, s *exec.Session) error {
		return deploy.Run(files, func(stmt *ast.Statement) error {
			_, err := s.Run(ctx, []ast.Statement{*stmt}, nil)
			return err
		})
	}))
}

// Load adds the rows of a CSV, TSV, JSON or Parquet file to a table, by its header. A nil fsys
// is the disk. For [fixture.Options], use [firn.Account.LoadFixture].
func (a *Account) Load(table string, fsys fs.FS, path string) {
	a.t.Helper()
	read := os.ReadFile
	if fsys != nil {
		read = func(path string) ([]byte, error) { return fs.ReadFile(fsys, path) }
	}
	data, err := read(path)
	a.must(err)
	a.land("load "+path, func() error {
		_, err := a.LoadFixture(a.t.Context(), table, path, data, fixture.Options{})
		return err
	})
}

// PutFile lands a file at a URL such as s3://bucket/raw/a.csv, and notifies the pipes that listen there.
func (a *Account) PutFile(url string, data []byte) {
	a.t.Helper()
	a.PutFileLate(url, data, 0)
}

// PutFileLate is [Account.PutFile] with the notification held up by delay.
func (a *Account) PutFileLate(url string, data []byte, delay time.Duration) {
	a.t.Helper()
	a.land("file "+url, func() error {
		err := a.Files().PutLate(url, data, delay)
		if err == nil {
			a.probe.Expect(delay)
		}
		return err
	})
	a.probe.Note("%s lands, to be announced after %v", url, delay)
}

// Redeliver announces a file a second time, as a cloud queue may.
func (a *Account) Redeliver(url string) {
	a.t.Helper()
	a.must(a.Files().Notify(url))
	a.probe.Expect(0)
	a.probe.Note("%s is announced again", url)
}

// Advance moves the clock on by d, and runs what falls due.
func (a *Account) Advance(d time.Duration) {
	a.t.Helper()
	a.must(a.Account.Advance(a.t.Context(), d))
	a.checkIfIdle()
}

// RunUntilIdle moves the clock until no run is in flight, no file waits for a pipe, no
// dynamic table is behind, and each started graph has run since its input last changed.
// It fails the test if the pipeline keeps itself busy.
func (a *Account) RunUntilIdle() {
	a.t.Helper()
	a.must(a.settle(a.t.Context()))
	a.must(a.checkInvariants(a.t.Context()))
}

// RunTask runs the graph of a root now, even if the root is suspended, and waits for its end.
func (a *Account) RunTask(name string) {
	a.t.Helper()
	_, group, err := a.Scheduler().Await(a.t.Context(), a.task(name), "", 0)
	if group.Run != 0 {
		err = a.t.Context().Err() // the graph ran, and must judges its failures
	}
	a.must(err)
}

func (a *Account) task(name string) task.Task {
	a.t.Helper()
	t, err := a.Task(name)
	if err != nil {
		a.t.Fatalf("%v", err)
	}
	return t
}

// Explain says what a task last did, what holds it back, and when it runs next.
func (a *Account) Explain(taskName string) string {
	a.t.Helper()
	return a.probe.Explain(a.task(taskName))
}

// Timeline returns the last hundred writes, failures and faults, a line each.
func (a *Account) Timeline() string { return strings.Join(a.probe.Timeline(100), "\n") }

// ExpectFailure lets a task fail from now on, with words in its error. The test
// fails if it never does. A failure that a [Fault] causes needs no such call.
func (a *Account) ExpectFailure(taskName, words string) {
	a.t.Helper()
	a.probe.ExpectFailure(a.task(taskName), words)
}

// name checks that text is a name, so that it can be written into SQL.
func (a *Account) name(text string) string {
	a.t.Helper()
	if _, err := parse.Name(text); err != nil {
		a.t.Fatalf("%q is not the name of an object", text)
	}
	return text
}
