package check

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/kit/deploy"
	"github.com/firnlib/firn/internal/sql/ast"
)

// maxRepairs bounds the work on a file that is not SQL at all.
const maxRepairs = 200

// openers are the words after which a statement can start.
var openers = []string{"BEGIN", "THEN", "ELSE", "DO", "LOOP", "REPEAT", "AS", "DECLARE"}

// repair returns text with each statement that does not parse blanked out, and the errors of those.
// What is left keeps its lines and columns, so that one bad statement of a block does not hide the others.
func repair(text string, parse func(string) error) (string, []error) {
	var problems []error
	for err := parse(text); err != nil && len(problems) < maxRepairs; err = parse(text) {
		problems = append(problems, err)
		tokens := slices.DeleteFunc(deploy.Tokens(text), deploy.Token.IsComment)
		if len(tokens) == 0 {
			break
		}
		bad, _ := slices.BinarySearchFunc(tokens, posOf(err), func(t deploy.Token, at ast.Pos) int { return compare(deploy.PosAt(text, t.End-1), at) })
		bad = min(bad, len(tokens)-1)
		last := bad
		for last+1 < len(tokens) && tokens[last].Text != ";" {
			last++
		}
		end := tokens[last].End
		if tokens[last].Text == ";" {
			end--
		}
		mended := text[:tokens[bad].Start] // if nothing helps, the rest is given up
	search:
		for first := bad; first >= 0; first-- {
			if first > 0 && tokens[first-1].Text != ";" && !slices.Contains(openers, strings.ToUpper(tokens[first-1].Text)) {
				continue
			}
			for _, filler := range []string{"commit", "x int"} { // a statement, or a declaration
				start := min(tokens[first].Start, end)
				candidate := text[:start] + blank(text[start:end], filler) + text[end:]
				if next := parse(candidate); next == nil || compare(posOf(next), deploy.PosAt(candidate, len(candidate)-len(text)+end)) > 0 {
					mended = candidate
					break search
				}
			}
		}
		if mended == text[:tokens[bad].Start] {
			return mended, problems
		}
		text = mended
	}
	return text, problems
}

func blank(text, filler string) string {
	spaces := strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return ' '
	}, text)
	return filler + strings.TrimPrefix(spaces, strings.Repeat(" ", len(filler)))
}

func posOf(err error) ast.Pos {
	e := fault.From(err)
	return ast.Pos{Line: e.Line, Col: e.Position}
}

func compare(a, b ast.Pos) int { return slices.Compare([]int{a.Line, a.Col}, []int{b.Line, b.Col}) }

// repair is the function of that name, and also notes the words that it blanks out.
func (c *checker) repair(text string, parse func(string) error) (string, []error) {
	mended, problems := repair(text, parse)
	if problems == nil {
		return mended, nil
	}
	kept := map[string]int{}
	for _, token := range deploy.Tokens(mended) {
		kept[token.Text]++
	}
	for _, token := range deploy.Tokens(text) {
		kept[token.Text]--
		if kept[token.Text] < 0 {
			c.unread = append(c.unread, token.Text)
		}
	}
	return mended, problems
}
