package parse

import (
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
)

// Reserved reports whether a word in upper case must be quoted to be an identifier.
func Reserved(word string) bool {
	switch word {
	case "ALL", "ALTER", "AND", "ANY", "AS", "BETWEEN", "BY", "CHECK", "COLUMN", "CONNECT", "CREATE", "CURRENT",
		"DELETE", "DISTINCT", "DROP", "ELSE", "EXISTS", "FOLLOWING", "FOR", "FROM", "GRANT", "GROUP", "HAVING",
		"ILIKE", "IN", "INCREMENT", "INSERT", "INTERSECT", "INTO", "IS", "LIKE", "MINUS", "NOT", "NULL", "OF",
		"ON", "OR", "ORDER", "QUALIFY", "REGEXP", "REVOKE", "RLIKE", "ROW", "ROWS", "SAMPLE", "SELECT", "SET",
		"SOME", "START", "TABLE", "TABLESAMPLE", "THEN", "TO", "TRIGGER", "UNION", "UNIQUE", "UPDATE", "VALUES",
		"WHENEVER", "WHERE", "WITH":
		return true
	}
	return false
}

func (t *token) isWord() bool { return t.kind == wordToken || t.kind == quotedToken }

func (t *token) isIdent() bool { return t.isWord() && !Reserved(t.key) }

// word parses an identifier where even a reserved word is one.
func (p *parser) word() string {
	if !p.tok.isWord() {
		p.expected("a name")
	}
	return p.take()
}

func (p *parser) ident() string {
	if p.tok.isWord() && Reserved(p.tok.key) {
		p.expected("a name (" + p.tok.key + " is a reserved word: put it in double quotes)")
	}
	return p.word()
}

// optionalIdents parses (a, b) if a parenthesis comes next.
func (p *parser) optionalIdents() []string {
	if p.is("(") {
		return enclosed(p, (*parser).ident)
	}
	return nil
}

// parts parses the rest of a dotted name. It stops before .* and .$1.
func (p *parser) parts(first string) []string {
	parts := []string{first}
	for p.is(".") && p.peek(1).key != "*" && p.peek(1).kind != dollarToken {
		p.next()
		if len(parts) == 1 && p.accept(".") {
			parts = append(parts, "")
		}
		parts = append(parts, p.word())
	}
	return parts
}

func (p *parser) name() ast.Name {
	at := p.here()
	if p.accept("IDENTIFIER", "(") {
		return p.dynamicName(at)
	}
	return ast.Name{Pos: at, Parts: p.parts(p.ident())}
}

func (p *parser) atConstant() bool {
	return p.tok.kind == stringToken || p.tok.kind == dollarToken || p.is("?") || p.is(":")
}

// dynamicName parses what follows the parenthesis of IDENTIFIER( or TABLE(.
func (p *parser) dynamicName(at ast.Pos) ast.Name {
	if !p.atConstant() {
		p.expected("a string, a session variable or a bind variable")
	}
	name := ast.Name{Pos: at, Dynamic: p.primary()}
	p.expect(")")
	return name
}

func (p *parser) atLocation() bool { return p.tok.kind == locationToken || p.tok.kind == stringToken }

func (p *parser) stageLocation() ast.Location {
	if !p.atLocation() {
		p.expected("a stage, such as @name/path")
	}
	loc, err := location(p.tok.text, p.here())
	if err != nil {
		fail(p.here(), fault.From(err))
	}
	p.next()
	return loc
}

func location(text string, at ast.Pos) (ast.Location, error) {
	loc := ast.Location{Pos: at}
	rest, staged := strings.CutPrefix(text, "@")
	if !staged && strings.Contains(text, "://") {
		loc.URL = text
		return loc, nil
	}
	var name []byte
	quoted := false
	for i := 0; i < len(rest); i++ {
		c := rest[i]
		if c == '/' && !quoted {
			loc.Path = rest[i+1:]
			break
		}
		quoted = quoted != (c == '"')
		if c == '%' && !quoted && !loc.Table && (i == 0 || rest[i-1] == '.') {
			loc.Table = true
		} else {
			name = append(name, c)
		}
	}
	loc.User = staged && !loc.Table && string(name) == "~"
	if loc.User {
		return loc, nil
	}
	parts, err := Name(string(name))
	if err != nil || !staged {
		return loc, fault.Syntax.Errorf("'%.80s' is not a location, expected @stage/path or a URL", text)
	}
	loc.Stage = ast.Name{Pos: at, Parts: parts}
	return loc, nil
}

func (p *parser) dataType() ast.Type {
	if p.tok.kind != wordToken || Reserved(p.tok.key) {
		p.expected("a data type")
	}
	t := ast.Type{Pos: p.here(), Name: p.take()}
	switch t.Name {
	case "DOUBLE":
		p.accept("PRECISION")
	case "CHAR", "CHARACTER", "NCHAR":
		if p.accept("VARYING") {
			t.Name = "VARCHAR"
		}
	case "ARRAY", "OBJECT", "MAP", "VECTOR":
		if p.is("(") {
			p.unsupported("the structured type " + t.Name + "(...)")
		}
	case "INTERVAL":
		return p.intervalType(t.Pos)
	}
	if p.is("(") {
		t.Args = enclosedOrEmpty(p, (*parser).integer)
	}
	if t.Name == "TIMESTAMP" {
		switch {
		case p.accept("WITH", "LOCAL", "TIME", "ZONE"):
			t.Name = "TIMESTAMP_LTZ"
		case p.accept("WITH", "TIME", "ZONE"):
			t.Name = "TIMESTAMP_TZ"
		case p.accept("WITHOUT", "TIME", "ZONE"):
			t.Name = "TIMESTAMP_NTZ"
		}
	}
	return t
}

// intervalField consumes a field of an interval, which may be in the plural, and returns the singular or "".
func (p *parser) intervalField() string {
	field := p.acceptAny("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "YEARS", "MONTHS", "DAYS", "HOURS", "MINUTES", "SECONDS")
	return strings.TrimSuffix(field, "S")
}

// intervalType parses a qualifier such as DAY(2) TO SECOND(3).
func (p *parser) intervalType(at ast.Pos) ast.Type {
	const defaultDigits = 9
	first := p.intervalField()
	if first == "" {
		p.expected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND")
	}
	t := ast.Type{Pos: at, Name: "INTERVAL " + first, Args: []int{defaultDigits, defaultDigits}}
	if p.accept("(") {
		t.Args[0] = p.integer()
		if first == "SECOND" && p.accept(",") {
			t.Args[1] = p.integer()
		}
		p.expect(")")
	}
	if !p.accept("TO") {
		return t
	}
	last := p.intervalField()
	if last == "" {
		p.expected("MONTH, HOUR, MINUTE or SECOND")
	}
	t.Name += " TO " + last
	if last == "SECOND" && p.accept("(") {
		t.Args[1] = p.integer()
		p.expect(")")
	}
	return t
}
