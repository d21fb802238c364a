package probe

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/task"
)

// A Failure is a run that failed of its own accord.
type Failure struct {
	task.Record
	Statement string // that failed, if it was SQL
}

func (f Failure) Error() string {
	text := fmt.Sprintf("task %s failed at %s: %v", f.Definition.Name, Stamp(f.Completed), f.Err)
	if f.Statement != "" {
		text += "\n  in: " + Brief(f.Statement)
	}
	return text
}

// Failures returns the first failure of each task since the last call, but for those that were expected or injected.
func (p *Probe) Failures() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.failures {
		err = errors.Join(err, f)
	}
	p.failures = nil
	return err
}

type expectation struct {
	task  task.Task
	words string
	met   bool
}

// ExpectFailure excuses the failures of a task that have words in their error, in any case.
func (p *Probe) ExpectFailure(t task.Task, words string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expected = append(p.expected, expectation{task: t, words: words})
}

func (p *Probe) excused(r task.Record) (excused bool) {
	for i, e := range p.expected {
		if e.task == r.Definition.Task && strings.Contains(strings.ToLower(fmt.Sprint(r.Err)), strings.ToLower(e.words)) {
			p.expected[i].met, excused = true, true
		}
	}
	return excused
}

// Unmet returns an error for each expected failure that has not happened.
func (p *Probe) Unmet() (err error) {
	p.mu.Lock()
	expected := slices.Clone(p.expected)
	p.mu.Unlock()
	for _, e := range expected {
		if !e.met {
			err = errors.Join(err, fmt.Errorf("a failure with %q was expected, and did not happen\n%s", e.words, p.Explain(e.task)))
		}
	}
	return err
}
