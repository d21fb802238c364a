package pipe

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
)

// A csvParser cuts text into records and fields. It is shared by all the chunks of a file.
type csvParser struct {
	*Format
	field, record             string // "" for none
	quote, escape, unenclosed int    // a byte, or -1 for none
	nulls                     []string
	// special marks the bytes at which an unquoted field may end, or be escaped.
	special [256]bool
	stops   [256]bool // see parsePlain
}

func newCSVParser(f *Format) *csvParser {
	char := func(text string) int {
		if text == "" {
			return -1
		}
		return int(text[0])
	}
	p := &csvParser{
		Format: f, field: orNone(f.FieldDelimiter, ","), record: orNone(f.RecordDelimiter, "\n"), nulls: f.nullIf(),
		quote: char(orNone(f.Quote, "")), escape: char(orNone(f.Escape, "")), unenclosed: char(orNone(f.EscapeUnenclosed, `\`)),
	}
	for _, c := range []int{char(p.field), char(p.record), p.unenclosed} {
		if c >= 0 {
			p.special[c] = true
		}
	}
	p.special['\r'] = p.special['\r'] || p.record == "\n"
	p.stops = p.special
	if p.quote >= 0 {
		p.stops[p.quote] = true
	}
	return p
}

func (p *csvParser) terminator() string { return p.record }

// recordEnd returns the length of the record delimiter that text starts with, or 0.
func (p *csvParser) recordEnd(text string) int {
	switch {
	case strings.HasPrefix(text, p.record):
		return len(p.record)
	case p.record == "\n" && strings.HasPrefix(text, "\r\n"):
		return 2
	}
	return 0
}

func (p *csvParser) fieldEnd(text string) bool {
	if len(p.field) == 1 {
		return text != "" && text[0] == p.field[0]
	}
	return p.field != "" && strings.HasPrefix(text, p.field)
}

// parse implements parser.
func (p *csvParser) parse(r *Rows, last bool) (used int) {
	valid := utf8.ValidString(r.text)
	for used < len(r.text) {
		if p.SkipBlankLines {
			if n := p.recordEnd(r.text[used:]); n > 0 {
				used += n
				continue
			}
		}
		next, whole := p.parsePlain(r, used)
		if !whole {
			next, whole = p.parseRecord(r, used, last)
		}
		if !whole {
			break
		}
		used = next
		if !valid {
			p.checkEncoding(r)
		}
	}
	return used
}

// parseRecord adds the record that starts at offset i, unless the text ends inside it and more is to come.
func (p *csvParser) parseRecord(r *Rows, i int, last bool) (next int, whole bool) {
	text := r.text
	row := len(r.records)
	first := len(r.spans)
	r.records = append(r.records, record{at: int32(i), first: int32(first), number: int32(row)})
	for {
		if p.TrimSpace {
			i = p.skipSpace(text, i)
		}
		if i < len(text) && int(text[i]) == p.quote {
			i = p.quoted(r, i)
		} else {
			i = p.unquoted(r, i)
		}
		if !p.fieldEnd(text[i:]) {
			break
		}
		i += len(p.field)
	}
	r.records[row].fields = int32(len(r.spans) - first)
	if i == len(text) && !last {
		if r.records[row].reject != nil {
			r.bad--
		}
		r.records, r.spans = r.records[:row], r.spans[:first]
		return 0, false
	}
	return i + p.recordEnd(text[i:]), true
}

func (p *csvParser) skipSpace(text string, i int) int {
	for i < len(text) && (text[i] == ' ' || text[i] == '\t') && !p.fieldEnd(text[i:]) {
		i++
	}
	return i
}

// scan returns where the unquoted text at i ends, and whether it holds an escape.
func (p *csvParser) scan(text string, i int) (end int, escaped bool) {
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case !p.special[c]:
		case p.fieldEnd(text[i:]) || p.recordEnd(text[i:]) > 0:
			return i, escaped
		case int(c) == p.unenclosed && i+1 < len(text):
			i = i + max(1, p.recordEnd(text[i+1:]))
			escaped = true
		}
	}
	return len(text), escaped
}

func (p *csvParser) unquoted(r *Rows, from int) (end int) {
	end, escaped := p.scan(r.text, from)
	raw := r.text[from:end]
	if p.TrimSpace {
		raw = strings.TrimRight(raw, " \t")
	}
	s := span{from: uint32(from), to: uint32(from + len(raw))}
	switch {
	case raw == "" && !p.KeepEmpty || slices.Contains(p.nulls, raw):
		s.flags = spanNull
	case escaped:
		s = r.unescape(raw, p.unenclosed, -1)
	}
	r.spans = append(r.spans, s)
	return end
}

func (p *csvParser) quoted(r *Rows, open int) (end int) {
	text := r.text
	row := len(r.records) - 1
	escaped := false
	end = open + 1
	for ; end < len(text); end++ {
		c := int(text[end])
		if c != p.quote && c != p.escape {
			continue
		}
		if c == p.quote && (end+1 == len(text) || int(text[end+1]) != p.quote) {
			break
		}
		end++
		escaped = true
	}
	if end >= len(text) {
		r.refuse(row, open, fault.UnclosedField.Errorf("matching enclosing character '%c' not found before end of file", p.quote), "",
			"set FIELD_OPTIONALLY_ENCLOSED_BY = NONE if quotes are data")
		return len(text)
	}
	raw := text[open+1 : end]
	s := span{from: uint32(open + 1), to: uint32(end)}
	switch {
	case slices.Contains(p.nulls, raw):
		s.flags = spanNull
	case escaped:
		s = r.unescape(raw, p.escape, p.quote)
	}
	r.spans = append(r.spans, s)
	if p.SingleLine && p.record != "" && strings.Contains(raw, p.record) {
		r.refuse(row, open, fault.Value("Found a record delimiter inside an enclosed field"), "", "set MULTI_LINE = TRUE")
	}
	end++
	if p.TrimSpace {
		end = p.skipSpace(text, end)
	}
	if rest := text[end:]; rest != "" && !p.fieldEnd(rest) && p.recordEnd(rest) == 0 {
		found, _ := utf8.DecodeRuneInString(rest)
		hint := `double a quote that is data, or name its escape character with ESCAPE`
		if found == ' ' {
			hint = "set TRIM_SPACE = TRUE"
		}
		r.refuse(row, end, fault.MissingDelimiter.Errorf("Found character '%c' instead of field delimiter '%s'", found, cmp.Or(p.field, None)), "", hint)
		end, _ = p.scan(text, end)
	}
	return end
}

// unescape keeps a copy of raw in which each of two characters, or -1, gives way to the one after it.
func (r *Rows) unescape(raw string, escape, quote int) span {
	from := len(r.unescaped)
	for i := 0; i < len(raw); i++ {
		if c := int(raw[i]); (c == escape || c == quote) && i+1 < len(raw) {
			i++
		}
		r.unescaped = append(r.unescaped, raw[i])
	}
	return span{uint32(from), uint32(len(r.unescaped)), spanUnescaped}
}

// checkEncoding mends or rejects the last record if it is not UTF-8.
func (p *csvParser) checkEncoding(r *Rows) {
	row := len(r.records) - 1
	for n := range int(r.records[row].fields) {
		text, ok := r.field(&r.records[row], n)
		switch {
		case !ok || utf8.ValidString(text):
		case p.ReplaceInvalid:
			r.spans[int(r.records[row].first)+n] = r.unescape(string([]rune(text)), -1, -1)
		default:
			r.refuse(row, r.offset(row, n), errInvalidUTF8(text), "", "name the file's ENCODING, or set REPLACE_INVALID_CHARACTERS = TRUE")
		}
	}
}

func errInvalidUTF8(text string) error {
	return fault.InvalidUTF8.Errorf("Invalid UTF8 detected in string %.100q", text)
}

// start implements parser. SKIP_HEADER counts lines, whatever the quotes and the record delimiter.
func (p *csvParser) start(file *reading, text string, last bool) (used int, whole bool) {
	for range p.SkipHeader {
		end := "\n"
		if !strings.Contains(text[used:], end) && p.record != "" && last {
			end = p.record
		}
		n := strings.Index(text[used:], end)
		if n < 0 {
			return len(text), last
		}
		used += n + len(end)
	}
	if !p.ParseHeader || text == "" {
		return used, true
	}
	r := &Rows{text: text}
	used, whole = p.parseRecord(r, 0, last)
	if whole {
		for _, s := range r.spans {
			file.header = append(file.header, strings.Clone(r.spanText(&s)))
		}
	}
	return used, whole
}
