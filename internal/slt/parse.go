// Package slt plays case files: SQL with the results that it must give, in a
// dialect of sqllogictest. docs/testing.md has the format.
package slt

import "strings"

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

// Parse splits a case file into records. Blank lines separate them, and # starts a comment between them.
func Parse(text string) (records []Record) {
	var (
		open     *Record
		inResult bool
		number   int
	)
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		switch number++; {
		case line == "" || open == nil && (strings.TrimSpace(line) == "" || line[0] == '#'):
			open = nil
		case open == nil:
			records = append(records, Record{Line: number, Head: strings.Fields(line)})
			open, inResult = &records[len(records)-1], false
		case inResult:
			open.Want = append(open.Want, line)
		case line == "----":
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
