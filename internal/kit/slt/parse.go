// Package slt plays case files: SQL with the results that it must give, in a
// dialect of sqllogictest. docs/testing.md has the format.
package slt

import (
	"fmt"
	"regexp"
	"strings"
)

// A Record is one block of a case file: a head line, SQL, and after "----" the expected lines.
type Record struct {
	Line int // of the head, from 1
	Head []string
	SQL  string
	Want []string
	// Rule and End are the lines of the "----", if there is one, and of the record's last line.
	Rule, End int
}

// Word returns the ith word of the head, or "".
func (r Record) Word(i int) string {
	if i < len(r.Head) {
		return r.Head[i]
	}
	return ""
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// Parse splits a case file into records. Blank lines separate them, and # starts a comment between them.
func Parse(text string) (records []Record) {
	var (
		open     *Record
		inResult bool
		number   int
	)
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		number++
		switch {
		case isBlank(line) || open == nil && line[0] == '#':
			open = nil
		case open == nil:
			records = append(records, Record{Line: number, Head: strings.Fields(line)})
			open, inResult = &records[len(records)-1], false
		case inResult:
			open.Want = append(open.Want, line)
		case strings.TrimRight(line, " \t") == "----":
			inResult, open.Rule = true, number
		case open.SQL == "":
			open.SQL = line
		default:
			open.SQL += "\n" + line
		}
		if open != nil {
			open.End = number
		}
	}
	return records
}

// A form is what one kind of record must look like.
type form struct {
	usage string
	head  *regexp.Regexp // for the words after the first, each with a space before it
	sql   bool           // whether it needs SQL; if not, it takes none
	lines bool           // whether it may have "----" and lines
}

func words(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }

const pairs = `( [^ =]+=\S*)*`

var forms = map[string]form{
	"statement":  {usage: "statement ok|count N|error [WORDS], with SQL on the next lines", head: words(` ok| count \d+| error.*`), sql: true},
	"query":      {usage: "query [rowsort], with SQL, ---- and rows on the next lines", head: words(`| rowsort`), sql: true, lines: true},
	"file":       {usage: "file PATH, with ---- and the contents on the next lines", head: words(` \S+`), lines: true},
	"connection": {usage: "connection NAME", head: words(` \S+`)},
	"clock":      {usage: "clock still", head: words(` still`)},
	"include":    {usage: "include PATH [NAME=VALUE ...]", head: words(` \S+` + pairs)},
	"fixture":    {usage: "fixture TABLE PATH [OPTION=VALUE ...]", head: words(` \S+ \S+` + pairs)},
	"mount":      {usage: "mount URL FOLDER", head: words(` \S+ \S+`)},
	"advance":    {usage: "advance TIME|idle", head: words(` \S+`)},
	"fail":       {usage: "fail TASK run|statement|commit N", head: words(` \S+ (run|statement|commit) [1-9]\d{0,8}`)},
	"expect":     {usage: "expect failure TASK [WORDS]", head: words(` failure \S.*`)},
	"hazards":    {usage: "hazards none", head: words(` none`)},
}

// validate refuses a record of which some part would be passed over, since that part may be the test.
func (r Record) validate() error {
	switch f, known := forms[r.Word(0)]; {
	case !known:
		return fmt.Errorf("unknown record %q", r.Word(0))
	case !f.head.MatchString(strings.TrimPrefix(strings.Join(r.Head, " "), r.Word(0))), f.sql != (r.SQL != "") && (f.sql || f.lines):
		return fmt.Errorf("the record is: %s", f.usage)
	case !f.sql && !f.lines && r.End > r.Line:
		return fmt.Errorf("%s is a record of one line, so a blank line must follow it", r.Word(0))
	case !f.lines && r.Rule != 0:
		return fmt.Errorf("a %s has no rows; use a query to check them", r.Word(0))
	}
	return nil
}
