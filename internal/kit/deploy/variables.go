package deploy

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
)

var placeholder = regexp.MustCompile(`\{\{\s*([A-Za-z_]\w*)\s*\}\}|<%\s*([\w.]+)\s*%>|&\{\s*([\w.]+)\s*\}|&&|&([A-Za-z_]\w*)|\{%|\{#|\{\{\s*[A-Za-z_]`)

// Fill replaces {{ k }}, <% k %>, &{k} and &k by their values, as plain text. A
// name with no value is an error, but for a bare &k in quotes, as in 'R&D'. So is Jinja's logic.
func Fill(f File, vars map[string]string) (File, error) {
	matches := placeholder.FindAllStringSubmatchIndex(f.Text, -1)
	if matches == nil {
		return f, nil
	}
	var (
		out      strings.Builder
		problems []error
		done     int
		tokens   = Tokens(f.Text)
	)
	for _, m := range matches {
		for tokens[0].End <= m[0] {
			tokens = tokens[1:]
		}
		group := func(i int) string { return f.Text[max(m[2*i], 0):max(m[2*i+1], 0)] }
		name := cmp.Or(group(1), group(2), group(3), group(4))
		quoted := len(tokens[0].Text) > 1
		refuse := func(err error) { problems = append(problems, &Error{f.Name, PosAt(f.Text, m[0]), err}) }
		switch text, known := lookup(vars, name); {
		case tokens[0].IsComment() || group(0) == "&&":
		case known:
			out.WriteString(f.Text[done:m[0]] + text)
			done = m[1]
		case quoted && (group(4) != "" || name == "" && !strings.HasPrefix(group(0), "{{")):
		case name != "":
			refuse(fault.New(fault.ErrNotFound, "the variable %s has no value", name))
		default:
			refuse(fault.Unsupported("Jinja beyond a plain {{ name }}; render the file first"))
		}
	}
	return File{f.Name, out.String() + f.Text[done:]}, errors.Join(problems...)
}

// lookup prefers a name as it is written, and then takes it in upper or lower case, as SnowSQL would.
func lookup(vars map[string]string, name string) (text string, known bool) {
	for _, spelling := range []string{name, strings.ToLower(name), strings.ToUpper(name)} {
		text, known = vars[spelling]
		if known && name != "" {
			return text, true
		}
	}
	return "", false
}
