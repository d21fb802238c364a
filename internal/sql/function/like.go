package function

import (
	"strings"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var likeFunctions = []entry{
	custom("LIKE", "text, text, text?", func(c *call) rel.Expr { return c.like(c.args[0], c.args[1], c.optional(2), false) }),
	custom("ILIKE", "text, text, text?", func(c *call) rel.Expr { return c.like(c.args[0], c.args[1], c.optional(2), true) }),
	operator("LIKE ANY", "text, text, text...", likeEach("OR", false)),
	operator("LIKE ALL", "text, text, text...", likeEach("AND", false)),
	operator("ILIKE ANY", "text, text, text...", likeEach("OR", true)),
}

func likeEach(connective string, fold bool) func(*call) rel.Expr {
	return func(c *call) rel.Expr {
		return c.once(c.args[0], func(subject rel.Expr) rel.Expr {
			var tests []rel.Expr
			for _, pattern := range c.args[2:] {
				tests = append(tests, c.like(subject, pattern, c.args[1], fold))
			}
			return c.bind(connective, tests...)
		})
	}
}

func (c *call) like(subject, pattern, escape rel.Expr, fold bool) rel.Expr {
	if fold {
		subject = c.bind("LOWER", subject)
		pattern = c.bind("LOWER", pattern)
		escape = c.bind("LOWER", escape)
	}
	return c.with("LIKE", subject, pattern, escape).lenient(booleanType, func(r *row) value.Value {
		if r.args[0].IsNull() || r.args[1].IsNull() || !r.productFits(r.text(0), r.text(1), maxRareComparisons) {
			return null
		}
		if length(r.args[2]) > 1 {
			return r.invalid(2, "the escape must be one character")
		}
		return value.NewBool(Like(r.text(0), r.text(1), r.text(2)))
	})
}

// Like reports whether all of s matches a LIKE pattern. The escape character may be "".
func Like(s, pattern, escape string) bool {
	var retry struct {
		s, pattern string // where to go on if the last % must take one more character
		set        bool
	}
	for pattern != "" || s != "" {
		escaped := escape != "" && len(pattern) > len(escape) && strings.HasPrefix(pattern, escape)
		if escaped {
			pattern = pattern[len(escape):]
		}
		want, width := utf8.DecodeRuneInString(pattern)
		got, size := utf8.DecodeRuneInString(s)
		switch {
		case want == '%' && !escaped:
			pattern = pattern[1:]
			if pattern == "" {
				return true
			}
			retry.s = s
			retry.pattern = pattern
			retry.set = true
		case width > 0 && size > 0 && (want == got || want == '_' && !escaped):
			s, pattern = s[size:], pattern[width:]
		case retry.set && retry.s != "":
			_, size = utf8.DecodeRuneInString(retry.s)
			retry.s = retry.s[size:]
			s, pattern = retry.s, retry.pattern
		default:
			return false
		}
	}
	return true
}
