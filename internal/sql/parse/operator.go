package parse

import (
	"github.com/firnlib/firn/internal/sql/ast"
)

// The binding strengths of operators, weakest first.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	compareLevel
	addLevel // and ||
	multiplyLevel
	signLevel
)

func operator(at ast.Pos, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Pos: at, Name: name, Args: args}
}

func text(at ast.Pos, s string) *ast.Literal { return &ast.Literal{Pos: at, Kind: ast.String, Text: s} }

func (p *parser) expr() ast.Expr { return p.binary(orLevel) }

func (p *parser) source() *ast.Source {
	start := p.tok.start
	e := p.expr()
	return &ast.Source{Expr: e, Text: p.since(start)}
}

// clause parses the expression after a keyword, if the keyword comes next.
func (p *parser) clause(key string) ast.Expr {
	if p.accept(key) {
		return p.expr()
	}
	return nil
}

// level returns the strength of the infix operator that comes next, or 0.
func (p *parser) level() int {
	switch p.tok.key {
	case "OR":
		return orLevel
	case "AND":
		return andLevel
	case "=", "<>", "!=", "<", "<=", ">", ">=", "IS", "IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP":
		return compareLevel
	case "NOT":
		switch p.peek(1).key {
		case "IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP":
			return compareLevel
		}
	case "+", "-", "||":
		return addLevel
	case "*", "/", "%":
		return multiplyLevel
	}
	return 0
}

// binary parses an expression whose operators are at least as strong as weakest.
func (p *parser) binary(weakest int) ast.Expr {
	defer p.leave(p.enter())
	left := p.prefix()
	var chain *ast.Call // the last operator, which a like one may join
	for level := p.level(); level >= weakest; level = p.level() {
		if level == compareLevel {
			p.link()
			left = p.predicate(left)
			chain = nil
			continue
		}
		at := p.here()
		op := p.tok.key
		p.next()
		right := p.binary(level + 1)
		if chain != nil && chain.Name == op && (level <= andLevel || op == "||") {
			chain.Args = append(chain.Args, right)
			continue
		}
		p.link()
		chain = operator(at, op, left, right)
		left = chain
	}
	return left
}

func (p *parser) prefix() ast.Expr {
	at := p.here()
	switch {
	case p.accept("NOT"):
		return operator(at, "NOT", p.binary(notLevel))
	case p.accept("-"):
		if p.tok.kind == numberToken && p.peek(1).key != "::" {
			return &ast.Literal{Pos: at, Kind: ast.Number, Text: "-" + p.take()}
		}
		return operator(at, "NEGATE", p.binary(signLevel))
	case p.accept("+"):
		return operator(at, "UNARY PLUS", p.binary(signLevel))
	}
	return p.postfix(p.primary())
}

func (p *parser) postfix(e ast.Expr) ast.Expr {
	for {
		at := p.here()
		switch {
		case p.accept("::"):
			e = &ast.Cast{Pos: at, Expr: e, Type: p.dataType()}
		case p.accept(":"), p.accept("."):
			key := p.tok.text
			if p.tok.kind == wordToken {
				key = p.src[p.tok.start:p.tok.end] // keys keep their case
			}
			p.word()
			e = operator(at, "GET", e, text(at, key))
		case p.accept("["):
			e = operator(at, "GET", e, p.expr())
			p.expect("]")
		case p.is("COLLATE") && p.peek(1).kind == stringToken:
			p.next()
			e = operator(at, "COLLATE", e, text(at, p.take()))
		default:
			return e
		}
		p.link()
	}
}

// predicate parses a comparison, or one of the keyword operators of the same strength.
func (p *parser) predicate(left ast.Expr) ast.Expr {
	at := p.here()
	negated := p.accept("NOT")
	op := p.tok.key
	p.next()
	var e ast.Expr
	switch op {
	case "IS":
		negated = p.accept("NOT")
		if p.expectAny("NULL", "DISTINCT FROM") == "NULL" {
			e = operator(at, "IS NULL", left)
		} else {
			e = operator(at, "IS DISTINCT FROM", left, p.binary(addLevel))
		}
	case "BETWEEN":
		low := p.binary(addLevel)
		p.expect("AND")
		e = operator(at, op, left, low, p.binary(addLevel))
	case "IN":
		e = p.in(at, left)
	case "LIKE", "ILIKE":
		if negated && (p.is("ANY") || p.is("ALL")) || op == "ILIKE" && p.is("ALL") {
			p.expected("a pattern (the only lists are LIKE ANY, LIKE ALL and ILIKE ANY)")
		}
		e = p.like(at, op, left)
	case "RLIKE", "REGEXP":
		e = operator(at, "RLIKE", left, p.binary(addLevel))
	default:
		e = p.comparison(at, op, left)
	}
	if negated {
		return operator(at, "NOT", e)
	}
	return e
}

func (p *parser) comparison(at ast.Pos, op string, left ast.Expr) ast.Expr {
	if op == "!=" {
		op = "<>"
	}
	if word := p.acceptAny("ANY", "SOME", "ALL"); word != "" {
		return &ast.Quantified{Pos: at, Left: p.fields(left), Op: op, All: word == "ALL", Query: p.enclosedQuery()}
	}
	right := p.binary(addLevel)
	if _, ok := right.(*ast.Subquery); ok && len(p.fields(left)) > 1 {
		p.unsupported("comparing a tuple with a subquery other than by IN, ANY or ALL")
	}
	p.fields(left)
	p.fields(right)
	return operator(at, op, left, right)
}

func (p *parser) in(at ast.Pos, left ast.Expr) ast.Expr {
	fields := p.fields(left)
	items, query := p.listOrQuery()
	if query != nil {
		return &ast.Quantified{Pos: at, Left: fields, Op: "=", Query: query}
	}
	if len(fields) > 1 {
		for _, item := range items {
			p.fields(item)
		}
	}
	return operator(at, "IN", append([]ast.Expr{left}, items...)...)
}

// listOrQuery parses parentheses that hold expressions or a query. In
// ((SELECT 1) UNION ...) only the word after the inner query tells which.
func (p *parser) listOrQuery() ([]ast.Expr, *ast.Query) {
	p.expect("(")
	var query *ast.Query
	var items []ast.Expr
	if p.atQuery() {
		query = p.query()
	} else {
		items = list(p, (*parser).expr)
		if sub, ok := items[0].(*ast.Subquery); ok && len(items) == 1 && !sub.Exists {
			items = nil
			query = p.continueQuery(sub.Query)
		}
	}
	p.expect(")")
	return items, query
}

func (p *parser) like(at ast.Pos, op string, left ast.Expr) ast.Expr {
	quantifier := p.acceptAny("ANY", "ALL")
	if quantifier == "" {
		call := operator(at, op, left, p.binary(addLevel))
		if p.accept("ESCAPE") {
			call.Args = append(call.Args, p.primary())
		}
		return call
	}
	var patterns []ast.Expr
	if p.is("(") {
		var query *ast.Query
		patterns, query = p.listOrQuery()
		if query != nil {
			p.unsupported(op + " " + quantifier + " with a subquery")
		}
	} else {
		patterns = []ast.Expr{p.binary(addLevel)}
	}
	var escape ast.Expr = &ast.Literal{Pos: at}
	if p.accept("ESCAPE") {
		escape = p.primary()
	}
	return operator(at, op+" "+quantifier, append([]ast.Expr{left, escape}, patterns...)...)
}

// fields returns the parts of a tuple, or e alone, and notes that a tuple is allowed here.
func (p *parser) fields(e ast.Expr) []ast.Expr {
	if row, ok := e.(*ast.Call); ok && row.Name == "ROW" {
		delete(p.rows, row)
		return row.Args
	}
	return []ast.Expr{e}
}

// checkRows fails at the first tuple that stands where only a single value can.
func (p *parser) checkRows() {
	var first *ast.Call
	for row := range p.rows {
		if first == nil || row.Line < first.Line || row.Line == first.Line && row.Col < first.Col {
			first = row
		}
	}
	if first != nil {
		syntaxError(first.Pos, "unexpected list in parentheses, expected a single value")
	}
}
