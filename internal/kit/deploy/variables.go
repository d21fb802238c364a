package deploy

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
)

var (
	// placeholder matches each way to write a variable. && is SnowSQL's way to write one ampersand.
	placeholder = regexp.MustCompile(`\{\{\s*[A-Za-z_]\w*\s*\}\}|<%\s*[\w.]+\s*%>|&\{\s*[\w.]+\s*\}|&&|&[A-Za-z_]\w*|\$\{[\w.:-]+\}|<[A-Za-z_][\w. -]*>`)
	// jinjaLogic matches the start of a tag, a comment, or an expression that is more than a name.
	jinjaLogic = regexp.MustCompile(`\{%[-+]?\s*(\w*)|\{#|\{\{-?\s*([A-Za-z_]\w*)\s*[^\w\s}]`)
	jinjaTags  = strings.Fields("if for set raw macro include import from with filter")
)

// Fill replaces {{ k }}, <% k %>, &{k}, &k, ${k} and <k> by their values, as plain text, and renders Jinja's logic.
// A name with no value is an error, unless it may well be something else: 'R&D', a<b>c, or code in another language.
func Fill(f File, vars map[string]string) (File, error) { return fill(f, vars, nil) }

func fill(f File, vars map[string]string, folder fs.FS) (File, error) {
	start := firstJinjaLogic(f.Text, vars)
	if start < 0 {
		return fillNames(f, vars, false)
	}
	at := PosAt(f.Text, start)
	if codec.RenderJinja == nil {
		return f, &Error{f.Name, at, fault.Unsupported(`Jinja beyond a plain {{ name }} without import _ "github.com/firnlib/firn/ext/jinja"`)}
	}
	text, err := codec.RenderJinja(f.Text, vars, folder)
	if err != nil {
		return f, &Error{f.Name, at, fault.Invalid("the file's Jinja cannot be rendered: %v", err)}
	}
	return fillNames(File{f.Name, text}, vars, true)
}

// firstJinjaLogic returns the offset of what only a template engine can read, or -1.
func firstJinjaLogic(text string, vars map[string]string) int {
	matches := jinjaLogic.FindAllStringSubmatchIndex(text, -1)
	if matches == nil {
		return -1
	}
	tokens := Tokens(text)
	for _, m := range matches {
		token := tokens[tokenAt(tokens, m[0])]
		tag := text[max(m[2], 0):max(m[3], 0)]
		name := text[max(m[4], 0):max(m[5], 0)]
		_, isVariable := vars[name]
		// In quotes, the same signs are as likely to be JSON, a pattern or an f-string.
		certain := slices.Contains(jinjaTags, tag) || isVariable || name == "env_var"
		if !token.IsComment() && (certain || !token.isQuoted()) {
			return m[0]
		}
	}
	return -1
}

// fillNames replaces placeholders. In a text that Jinja has rendered, it leaves those in Jinja's form.
func fillNames(f File, vars map[string]string, rendered bool) (File, error) {
	matches := placeholder.FindAllStringIndex(f.Text, -1)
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
		written := f.Text[m[0]:m[1]]
		i := tokenAt(tokens, m[0])
		if tokens[i].IsComment() || written == "&&" || rendered && strings.HasPrefix(written, "{{") {
			continue
		}
		name := strings.Trim(written, "{}<>%&$ \t\r\n")
		text, known := lookup(vars, name, written)
		if known {
			out.WriteString(f.Text[done:m[0]] + text)
			done = m[1]
		} else if needsValue(written, tokens, i) {
			problems = append(problems, &Error{f.Name, PosAt(f.Text, m[0]), fault.New(fault.ErrNotFound, "the variable %s has no value", name)})
		}
	}
	return File{f.Name, out.String() + f.Text[done:]}, errors.Join(problems...)
}

// needsValue reports whether what was written in tokens[i] can only be a variable.
func needsValue(written string, tokens []Token, i int) bool {
	switch {
	case isAngled(written):
		return false
	case !tokens[i].isQuoted():
		return true
	case strings.HasPrefix(written, "{{"):
		return !isPythonBody(tokens, i)
	}
	return strings.HasPrefix(written, "<%") || strings.HasPrefix(written, "&{")
}

func isAngled(written string) bool { return written[0] == '<' && written[1] != '%' }

// isPythonBody reports whether the statement that tokens[i] is in has said LANGUAGE PYTHON.
func isPythonBody(tokens []Token, i int) bool {
	for ; i > 0 && tokens[i].Text != ";"; i-- {
		if strings.EqualFold(tokens[i].Text, "PYTHON") && strings.EqualFold(tokens[i-1].Text, "LANGUAGE") {
			return true
		}
	}
	return false
}

// lookup prefers a name as it is written, and then takes it in upper or lower case, as SnowSQL would.
// ${k} and <k> must match exactly, since JavaScript and SQL have other uses for them.
func lookup(vars map[string]string, name, written string) (text string, known bool) {
	spellings := []string{name, strings.ToLower(name), strings.ToUpper(name)}
	if written[0] == '$' || isAngled(written) {
		spellings = spellings[:1]
	}
	for _, spelling := range spellings {
		text, known = vars[spelling]
		if known {
			return text, true
		}
	}
	return "", false
}
