package parse

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"

	"github.com/firnlib/firn/internal/sql/ast"
)

func (p *parser) primary() ast.Expr {
	at := p.here()
	switch p.tok.kind {
	case numberToken:
		return &ast.Literal{Pos: at, Kind: ast.Number, Text: p.take()}
	case stringToken:
		return text(at, p.take())
	case binaryToken:
		if _, err := hex.DecodeString(p.tok.text); err != nil {
			p.expected("pairs of hexadecimal digits")
		}
		return &ast.Literal{Pos: at, Kind: ast.Binary, Text: p.take()}
	case dollarToken:
		if isDigit(p.tok.text[0]) {
			return p.positional(at, nil)
		}
		return &ast.Variable{Pos: at, Name: p.take()}
	case symbolToken:
		return p.symbolic()
	case wordToken:
		if e := p.special(); e != nil {
			return e
		}
	}
	if !p.tok.isIdent() {
		p.expected("an expression")
	}
	return p.reference()
}

func (p *parser) positional(at ast.Pos, table []string) ast.Expr {
	n, err := strconv.Atoi(p.tok.text)
	if err != nil || n < 1 {
		p.expected("a column number from $1")
	}
	p.next()
	return &ast.Positional{Pos: at, Table: table, Index: n}
}

// symbolic parses the expressions that start with a symbol.
func (p *parser) symbolic() ast.Expr {
	at := p.here()
	switch {
	case p.is("("):
		items, query := p.listOrQuery()
		if query != nil {
			return &ast.Subquery{Pos: at, Query: query}
		}
		if len(items) == 1 {
			return items[0]
		}
		row := operator(at, "ROW", items...)
		if p.rows == nil {
			p.rows = map[*ast.Call]bool{}
		}
		p.rows[row] = true
		return row
	case p.accept("?"):
		p.binds++
		return &ast.Bind{Pos: at, Index: p.binds}
	case p.accept(":"):
		if p.tok.kind != numberToken {
			return &ast.Bind{Pos: at, Name: p.word()}
		}
		n := p.integer()
		if n < 1 {
			syntaxError(at, "unexpected ':%d', expected a bind number from 1", n)
		}
		p.binds = max(p.binds, n)
		return &ast.Bind{Pos: at, Index: n}
	case p.accept("["):
		array := operator(at, "ARRAY_CONSTRUCT")
		if !p.is("]") {
			array.Args = list(p, (*parser).expr)
		}
		p.expect("]")
		return array
	case p.is("{"):
		return p.objectLiteral()
	case p.is("**"):
		at := p.here()
		p.next()
		return operator(at, "**", p.expr())
	}
	p.expected("an expression")
	return nil
}

func (p *parser) objectLiteral() ast.Expr {
	object := operator(p.here(), "OBJECT_CONSTRUCT")
	p.next()
	if p.is("{") {
		p.expected("a key (fill in {{ template }} variables before running the SQL)")
	}
	for more := !p.is("}"); more; more = p.accept(",") {
		if p.atStar() {
			object.Args = append(object.Args, p.star())
			continue
		}
		key := text(p.here(), p.str())
		p.expect(":")
		object.Args = append(object.Args, key, p.expr())
	}
	p.expect("}")
	return object
}

// special parses the expressions that start with a keyword. It returns nil for any other word.
func (p *parser) special() ast.Expr {
	at := p.here()
	key := p.tok.key
	switch key {
	case "NULL":
		p.next()
		return &ast.Literal{Pos: at}
	case "TRUE", "FALSE":
		return &ast.Literal{Pos: at, Kind: ast.Boolean, Text: p.take()}
	case "CASE":
		return p.caseExpr()
	case "CONNECT_BY_ROOT", "PRIOR":
		if p.atHierarchicalOperator() {
			p.next()
			return operator(at, key, p.binary(signLevel))
		}
	case "WHEN":
		p.expected("an expression")
	case "EXISTS":
		p.next()
		return &ast.Subquery{Pos: at, Query: p.enclosedQuery(), Exists: true}
	case "CAST", "TRY_CAST":
		p.expect(key, "(")
		cast := &ast.Cast{Pos: at, Expr: p.expr(), Try: key == "TRY_CAST"}
		p.expect("AS")
		cast.Type = p.dataType()
		p.expect(")")
		return cast
	case "DATE", "TIME", "TIMESTAMP", "DATETIME", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ":
		if p.peek(1).kind == stringToken {
			p.next()
			return &ast.Cast{Pos: at, Expr: p.primary(), Type: ast.Type{Pos: at, Name: key}}
		}
	case "INTERVAL":
		if p.peek(1).kind == stringToken {
			return p.interval()
		}
	case "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER", "LOCALTIME", "LOCALTIMESTAMP":
		if p.peek(1).key != "(" {
			call := operator(at, p.take())
			p.bare = append(p.bare, call)
			return call
		}
	case "INSERT", "LIKE", "ILIKE", "RLIKE", "REGEXP":
		if p.peek(1).key == "(" {
			return p.call(at, []string{p.take()})
		}
	}
	return nil
}

// atHierarchicalOperator tells PRIOR x and CONNECT_BY_ROOT x from a column of that name with an alias.
// Outside CONNECT BY itself, PRIOR is the operator only if its operand is in turn followed by AS.
func (p *parser) atHierarchicalOperator() bool {
	next := p.peek(1)
	if !next.isIdent() && next.key != "(" {
		return false
	}
	return p.is("CONNECT_BY_ROOT") || p.inConnectBy || next.key == "(" || p.peek(2).key == "AS" || p.peek(2).key == "."
}

// interval parses a constant, whose units are inside its quotes, or a literal of an interval type, whose units follow them.
func (p *parser) interval() ast.Expr {
	at := p.here()
	p.next()
	amount := p.take()
	if !strings.ContainsFunc(amount, unicode.IsLetter) {
		// Such a word would become an alias, and the number a count of seconds.
		p.refuse("an INTERVAL whose unit is outside its quotes and is ", "QUARTER", "QUARTERS", "WEEK", "WEEKS")
		switch strings.TrimSuffix(p.tok.key, "S") {
		case "YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND":
			return &ast.Cast{Pos: at, Expr: text(at, amount), Type: p.intervalType(at)}
		}
	}
	return operator(at, "INTERVAL", text(at, amount))
}

func (p *parser) caseExpr() ast.Expr {
	c := operator(p.here(), "CASE")
	p.next()
	if !p.is("WHEN") {
		c.Name = "CASE OF"
		c.Args = []ast.Expr{p.expr()}
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		when := p.expr()
		p.expect("THEN")
		c.Args = append(c.Args, when, p.expr())
	}
	if p.accept("ELSE") {
		c.Args = append(c.Args, p.expr())
	}
	p.expect("END")
	return c
}

// reference parses a column or a call.
func (p *parser) reference() ast.Expr {
	name := p.name()
	switch {
	case p.is("(", "+", ")"):
		p.unsupported("the outer join operator (+)")
	case name.Dynamic != nil && p.is("("):
		p.unsupported("IDENTIFIER() as the name of a function")
	case p.is("("):
		return p.call(name.Pos, name.Parts)
	case p.is(".") && p.peek(1).kind == dollarToken:
		p.next()
		return p.positional(name.Pos, name.Parts)
	}
	return &ast.Column{Name: name}
}

// atStar reports whether * or a qualified * comes next.
func (p *parser) atStar() bool {
	for i := 0; i <= 6; i += 2 {
		if t := p.peek(i); !t.isWord() {
			return t.key == "*"
		}
		if p.peek(i+1).key != "." {
			break
		}
	}
	return false
}

func (p *parser) star() *ast.Star {
	s := &ast.Star{Pos: p.here()}
	if !p.is("*") {
		s.Table = p.parts(p.ident())
		p.expect(".")
	}
	p.expect("*")
	if p.accept("ILIKE") {
		pattern := p.str()
		s.ILike = &pattern
	} else if p.accept("EXCLUDE") {
		s.Exclude = oneOrEnclosed(p, (*parser).ident)
	}
	if p.accept("REPLACE") {
		s.Replace = enclosed(p, func(p *parser) ast.Item {
			value := p.source()
			p.expect("AS")
			return ast.Item{Expr: value.Expr, Text: value.Text, Alias: p.ident()}
		})
	}
	if p.accept("RENAME") {
		s.Rename = oneOrEnclosed(p, func(p *parser) ast.Rename {
			from := p.ident()
			p.accept("AS")
			return ast.Rename{From: from, To: p.ident()}
		})
	}
	return s
}
