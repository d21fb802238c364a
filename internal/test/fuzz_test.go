package test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/kit/slt"
)

// caseFiles returns the text of the case files in the folders that match a pattern.
func closedAtEnd(t testing.TB, a *firn.Account) *firn.Account {
	t.Cleanup(func() { require.NoError(t, a.Close()) })
	return a
}

func caseFiles(f *testing.F, folders string) (texts []string) {
	paths, err := filepath.Glob("testdata/cases/" + folders + "/*.slt")
	require.NoError(f, err)
	require.NotEmpty(f, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(f, err)
		texts = append(texts, string(text))
	}
	return texts
}

// survives checks that run neither panics inside nor outlasts its context for long.
func survives(t *testing.T, text string, run func(context.Context) error) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	hung := time.AfterFunc(9*time.Second, func() { panic("it does not stop: " + text) })
	defer hung.Stop()
	if err := run(ctx); err != nil {
		require.NotContains(t, err.Error(), "internal error", text)
		require.NotContains(t, err.Error(), "runtime error", text)
	}
}

var (
	sqlToken = regexp.MustCompile(`\$\$|'[^']*'|"[^"]*"|[\w$.@]+|->|<>|::|\|\||=>|:=|[<>!]=|\S`)
	extremes = []string{"", "null", "0", "-1", "''", "1e308", "'nan'::float", "2147483648", "-9223372036854775808", strings.Repeat("9", 38),
		"0.0000000000000000000000000000000000001", "'é😀'", "[]", "{}", "[null]", "parse_json('null')", "x''", "true", "*", "(select 1)",
		"'0001-01-01'::date", "'9999-12-31 23:59:59.999999999'::timestamp_tz", "'23:59:59'::time", "count(*)", "row_number() over (order by 1)"}
)

func isLiteral(token string) bool { return strings.IndexAny(token, "'0123456789") == 0 }

// edit changes the tokens of text, one for each four bytes. Changing bytes would seldom give SQL that parses.
func edit(text string, edits []byte, words []string) string {
	tokens := sqlToken.FindAllString(text, -1)
	for ; len(edits) >= 4 && len(tokens) > 0; edits = edits[4:] {
		at, n := int(edits[0])%len(tokens), int(edits[1])<<8|int(edits[2])
		switch edits[3] % 8 {
		case 0, 1:
			if i := slices.IndexFunc(tokens[at:], isLiteral); i >= 0 {
				at += i
			}
			fallthrough
		case 2:
			tokens[at] = extremes[n%len(extremes)]
		case 3, 4:
			tokens[at] = words[n%len(words)]
		case 5:
			tokens[at] += " " + words[n%len(words)]
		case 6:
			tokens[at] = tokens[n%len(tokens)]
		default:
			tokens = slices.Delete(tokens, at, min(len(tokens), at+1+n%6))
		}
	}
	return strings.Join(tokens, " ")
}

// fuzzStatements runs an edited statement of a case file, on the account that the statements before it leave.
func fuzzStatements(f *testing.F, folders string) {
	type sample struct {
		before *firn.Account
		text   string
	}
	var samples []sample
	seen := map[string]bool{}
	for _, text := range caseFiles(f, folders) {
		acct := closedAtEnd(f, firn.New(firn.WithoutLocalFiles()))
		for _, r := range slt.Parse(text) {
			if r.SQL == "" {
				continue
			}
			samples = append(samples, sample{closedAtEnd(f, acct.Fork()), r.SQL})
			for _, word := range sqlToken.FindAllString(r.SQL, -1) {
				seen[word] = true
			}
			if r.Word(1) == "ok" {
				_, _ = acct.Exec(f.Context(), r.SQL) // those that need files or a second session do
			}
		}
	}
	words := slices.Sorted(maps.Keys(seen))
	for i := range 200 {
		f.Add(uint16(i*37), []byte{byte(i * 7), byte(i), byte(i * 13), byte(i)})
	}
	f.Fuzz(func(t *testing.T, n uint16, edits []byte) {
		s := samples[int(n)%len(samples)]
		text, acct := edit(s.text, edits[:min(len(edits), 12)], words), s.before.Fork()
		survives(t, text, func(ctx context.Context) error {
			defer acct.Close()
			_, err := acct.Query(ctx, text)
			return err
		})
	})
}

func FuzzStatement(f *testing.F) { fuzzStatements(f, "*") }

func FuzzScripting(f *testing.F) { fuzzStatements(f, "scripting") }

func FuzzCaseFile(f *testing.F) {
	for _, text := range caseFiles(f, "[st]*") {
		f.Add(text[:min(len(text), 1500)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		survives(t, text, func(ctx context.Context) error {
			return slt.Play(ctx, slt.Parse(text), t.TempDir(), firn.WithoutLocalFiles())
		})
	})
}
