package firntest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/sql/parse"
)

// An invariant is a target, and the query that it must equal.
type invariant struct{ target, query string }

// A batch is one write of the test.
type batch struct {
	number int
	what   string
	serial int      // of the last write before it
	after  *Account // a copy of the account just after it
}

// A watch is the state of [Account.Always].
type watch struct {
	invariants []invariant
	batches    int     // how many there have been
	unchecked  []batch // those since the invariants last held
	checkedAt  int     // the serial of the last write before that
}

// Always asserts that target, a table or a query, has the rows of query in any order, whenever the
// pipeline is idle: after RunUntilIdle, after an Advance that leaves nothing to do, and when the test or
// trial ends. A failure ends the test, and names the first batch and the task after which they differ.
// A batch is one call that writes, such as Exec, Load or a Table's Insert. Forks keep the assertion.
func (a *Account) Always(target, query string) {
	a.t.Helper()
	added := invariant{asQuery(target), asQuery(query)}
	twin := a.twin()
	defer twin.Close()
	_, _, err := twin.compare(a.t.Context(), added) // a mistake in the SQL shows now
	a.must(err)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watch.invariants = append(a.watch.invariants, added)
	a.watch.checkedAt = -1
}

// asQuery returns the query that reads source, which is a name or a query.
func asQuery(source string) string {
	if _, err := parse.Name(source); err == nil {
		return "SELECT * FROM " + source
	}
	return source
}

// twin returns a copy of a that asserts nothing, and in which time can pass unnoticed. The caller closes it.
func (a *Account) twin() *Account {
	account := a.Account.Fork()
	return &Account{Account: account, t: a.t, probe: a.probe.Fork(account, probe.Options{})}
}

// land runs a call of the test, and notes it as a batch if it writes.
func (a *Account) land(what string, write func() error) {
	a.t.Helper()
	before := a.probe.Serial()
	a.must(write())
	a.mu.Lock()
	defer a.mu.Unlock()
	w := &a.watch
	if w.invariants != nil && a.probe.Serial() != before {
		w.batches++
		w.unchecked = append(w.unchecked, batch{w.batches, probe.Brief(what), before, a.twin()})
	}
}

// checkInvariants returns an error if, once the pipeline is idle, a target differs from its query.
// It leaves the account as it is.
func (a *Account) checkInvariants(ctx context.Context) error {
	a.mu.Lock()
	w := a.watch
	a.watch.unchecked = nil
	a.watch.checkedAt = a.probe.Serial()
	a.mu.Unlock()
	defer func() {
		for _, b := range w.unchecked {
			_ = b.after.Close() // a twin's failures belong to no test
		}
	}()
	if w.invariants == nil || w.checkedAt == a.probe.Serial() {
		return nil
	}
	now := a.twin()
	defer now.Close()
	if err := now.settle(ctx); err != nil {
		return err
	}
	for _, inv := range w.invariants {
		_, diff, err := now.compare(ctx, inv)
		if err != nil {
			return err
		}
		if diff != "" {
			return blame(ctx, inv, w.unchecked, now)
		}
	}
	return nil
}

// checkIfIdle checks the invariants unless the pipeline has work left.
func (a *Account) checkIfIdle() {
	a.t.Helper()
	if a.isWatched() && a.probe.IsIdle() {
		a.must(a.checkInvariants(a.t.Context()))
	}
}

func (a *Account) isWatched() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.watch.invariants != nil
}

func (a *Account) settle(ctx context.Context) error {
	return a.probe.RunUntilIdle(ctx, a.probe.Failures)
}

// compare returns the rows of an invariant's target, and how they differ from its query's.
func (a *Account) compare(ctx context.Context, inv invariant) (got Rows, diff string, err error) {
	got, err = a.query(ctx, inv.target)
	if err != nil {
		return got, "", err
	}
	want, err := a.query(ctx, inv.query)
	if err != nil {
		return got, "", err
	}
	if len(got.grid.Columns) != len(want.grid.Columns) {
		return got, "", fmt.Errorf("%s has %s, and %s has %d", got.what, grid.Count(len(got.grid.Columns), "column"), want.what, len(want.grid.Columns))
	}
	return got, grid.Diff(got.Lines(), want.Lines(), false), nil
}

// blame returns the failure of an invariant that does not hold in the idle account last.
// It lets each earlier batch run to its end alone, to find the first that is enough to break it.
func blame(ctx context.Context, inv invariant, batches []batch, last *Account) error {
	culprit := batch{}
	broken := last
	for i, b := range batches {
		culprit = b
		if i == len(batches)-1 || b.after.settle(ctx) != nil {
			continue
		}
		if _, diff, _ := b.after.compare(ctx, inv); diff != "" {
			broken = b.after
			break
		}
	}
	got, diff, err := broken.compare(ctx, inv)
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("%s (%s) does not equal %s: %s", got.what, strings.Join(got.grid.Columns, "|"), probe.Brief(inv.query), diff)}
	if culprit.number > 0 {
		lines = append(lines, fmt.Sprintf("they first differ after batch %d: %s", culprit.number, culprit.what))
	}
	if writer := broken.probe.LastWriter(got.about); writer.Serial > culprit.serial {
		lines = append(lines, "and after "+writer.Run)
	} else {
		lines = append(lines, "no task has written the target since")
	}
	return errors.New(strings.Join(append(lines, broken.probe.Diagnose(got.about...)), "\n"))
}
