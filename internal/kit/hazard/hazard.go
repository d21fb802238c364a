// Package hazard finds the ways in which a pipeline that raises no error loses or
// doubles changes. Each rule looks at what the SQL says and at what was seen to run.
package hazard

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/kit/probe"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/task"
)

// A Hazard is one finding.
type Hazard struct {
	Rule      string
	Object    string // the full name of the stream, or of a suspended child
	Task      string // the task or procedure concerned, if there is one
	Statement string
	Problem   string
	Remedy    string
}

func (h Hazard) String() string {
	text := h.Rule + ": " + h.Problem
	if h.Statement != "" {
		text += "\n  in: " + probe.Brief(h.Statement)
	}
	return text + "\n  remedy: " + h.Remedy
}

type rule struct {
	find   func(*survey)
	remedy string
}

var rules = map[string]rule{
	"shared-stream":    {(*survey).sharedStreams, "give each consumer a stream of its own"},
	"split-read":       {(*survey).splitReads, "put the statements between BEGIN TRANSACTION and COMMIT"},
	"filtered-changes": {(*survey).filteredChanges, "take the other rows in the same transaction, or put the stream on a view that has the filter"},
	"never-consumed":   {(*survey).neverConsumed, "read the stream in a DML statement or with Consume, or the task runs every time and the stream goes stale"},
	"ignored-action":   {(*survey).ignoredActions, "test METADATA$ACTION and METADATA$ISUPDATE, or make the stream APPEND_ONLY"},
	"deleted-update":   {(*survey).deletedUpdates, "add AND NOT METADATA$ISUPDATE to the clause that deletes"},
	"append-only":      {(*survey).appendOnly, "use a standard stream, or only insert into the table"},
	"stale-stream":     {(*survey).staleStreams, "run the consumer more often, or raise the table's MAX_DATA_EXTENSION_TIME_IN_DAYS"},
	"replaced-source":  {(*survey).replacedSources, "use CREATE OR ALTER, INSERT OVERWRITE or TRUNCATE, or recreate the stream with its source"},
	"suspended-child":  {(*survey).suspendedChildren, "resume the children before the root, as SYSTEM$TASK_DEPENDENTS_ENABLE does"},
}

// Rules returns the names of the rules.
func Rules() []string { return slices.Sorted(maps.Keys(rules)) }

// A survey is one look at a pipeline.
type survey struct {
	*lineage.Pipeline
	seen         probe.Seen
	next         func(task.Task) task.Status
	rule, remedy string
	found        []Hazard
}

// report adds a finding, unless the rule has one for that object and statement.
func (s *survey) report(object, task, statement, format string, args ...any) {
	if !slices.ContainsFunc(s.found, func(h Hazard) bool { return h.Rule == s.rule && h.Object == object && h.Statement == statement }) {
		s.found = append(s.found, Hazard{s.rule, object, task, statement, fmt.Sprintf(format, args...), s.remedy})
	}
}

// Find returns the hazards of the account that p watches, but for those that are silenced.
func Find(p *probe.Probe, silenced []Silence) []Hazard {
	s := &survey{}
	p.Inspect(func(pl *lineage.Pipeline, seen probe.Seen) {
		s.Pipeline = pl
		s.seen = seen
		s.next = p.Engine.Tasks.Status
		for _, s.rule = range Rules() {
			s.remedy = rules[s.rule].remedy
			rules[s.rule].find(s)
		}
	})
	slices.SortStableFunc(s.found, func(a, b Hazard) int { return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Object, b.Object)) })
	return slices.DeleteFunc(s.found, func(h Hazard) bool {
		return slices.ContainsFunc(silenced, func(s Silence) bool { return s.covers(h) })
	})
}

// A Silence turns a rule off, everywhere or for some objects.
type Silence struct {
	rule  string
	names []string
}

// NewSilence checks the name of a rule, and those of the streams, tasks or procedures that it is not to report.
func NewSilence(rule string, objects ...string) (Silence, error) {
	s := Silence{rule: rule}
	if _, ok := rules[rule]; !ok {
		return s, fault.Invalid("there is no hazard %q; the rules are %s", rule, strings.Join(Rules(), ", "))
	}
	for _, text := range objects {
		parts, err := parse.Name(text)
		if err != nil {
			return s, fault.Invalid("%q is not the name of an object", text)
		}
		name := ""
		for _, part := range parts {
			name += "." + ident.Quote(part)
		}
		s.names = append(s.names, name)
	}
	return s, nil
}

func (s Silence) covers(h Hazard) bool {
	return s.rule == h.Rule && (s.names == nil || slices.ContainsFunc(s.names, func(name string) bool {
		return strings.HasSuffix("."+h.Object, name) || strings.HasSuffix("."+h.Task, name)
	}))
}

// Unread returns the silences that are due when statements with these words could not be read:
// they may consume any stream that they name, or any at all if they run other SQL.
func Unread(words []string) (all []Silence) {
	const rule = "never-consumed"
	for _, word := range words {
		if strings.EqualFold(word, "CALL") || strings.EqualFold(word, "EXECUTE") {
			return []Silence{{rule: rule}}
		}
		if s, err := NewSilence(rule, word); err == nil {
			all = append(all, s)
		}
	}
	return all
}

var directive = regexp.MustCompile(`(?m)(?:--|//)[ \t]*firn:ignore\b(.*)$`)

// silencedIn reports whether a comment inside a statement turns a rule off for it.
func silencedIn(statement, rule string) bool {
	return slices.ContainsFunc(directive.FindAllStringSubmatch(statement, -1), func(m []string) bool {
		return strings.TrimSpace(m[1]) == rule
	})
}

// Silences returns those that files ask for, in comments such as "-- firn:ignore shared-stream orders_changes".
func Silences(files []deploy.File) (all []Silence, err error) {
	for _, f := range files {
		for _, m := range directive.FindAllStringSubmatchIndex(f.Text, -1) {
			words := strings.Fields(f.Text[m[2]:m[3]])
			if len(words) == 0 {
				words = []string{""}
			}
			s, err := NewSilence(words[0], words[1:]...)
			if err != nil {
				return nil, &deploy.Error{File: f.Name, Pos: deploy.PosAt(f.Text, m[0]), Err: err}
			}
			all = append(all, s)
		}
	}
	return all, nil
}
