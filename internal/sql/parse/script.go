package parse

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
)

// atBlock tells a scripting block from the BEGIN of a transaction.
func (p *parser) atBlock() bool {
	if !p.is("BEGIN") {
		return p.is("DECLARE")
	}
	switch next := p.peek(1); next.key {
	case "WORK", "TRANSACTION", "NAME":
		return p.peek(2).key == ":="
	default:
		return next.key != ";" && next.kind != endToken
	}
}

func (p *parser) block() ast.Stmt {
	b := &ast.Block{Pos: p.here()}
	p.blocks++
	if p.accept("DECLARE") {
		for !p.is("BEGIN") {
			b.Declare = append(b.Declare, p.declaration(false))
			p.expect(";")
		}
	}
	p.expect("BEGIN")
	b.Body = p.statements()
	if p.accept("EXCEPTION") {
		for more := true; more; more = p.is("WHEN") {
			b.Handlers = append(b.Handlers, p.handler())
		}
	}
	p.expect("END")
	b.Label = p.label()
	p.blocks--
	return b
}

// loneControlFlow parses a branch or a loop that stands in no block, and gives it one.
func (p *parser) loneControlFlow() ast.Stmt {
	p.blocks++
	s := p.recorded((*parser).scriptStatement)
	p.blocks--
	return &ast.Block{Pos: s.Pos, Body: []ast.Statement{s}}
}

func (p *parser) handler() ast.Handler {
	h := ast.Handler{Pos: p.here()}
	p.expect("WHEN")
	for more := true; more; more = p.accept("OR") {
		h.Exceptions = append(h.Exceptions, p.ident())
	}
	h.Continue = p.acceptAny("EXIT", "CONTINUE") == "CONTINUE"
	p.expect("THEN")
	h.Body = p.statements()
	return h
}

func (p *parser) label() string {
	if p.tok.isIdent() {
		return p.take()
	}
	return ""
}

// variable parses the name of a variable, with or without its colon.
func (p *parser) variable() string {
	p.accept(":")
	return p.ident()
}

// statements parses one or more statements, up to the word that ends their part of a block.
func (p *parser) statements() []ast.Statement {
	var body []ast.Statement
	for {
		if p.is("ASYNC", "(") {
			body = append(body, *p.enclosedStatement())
		} else {
			body = append(body, p.recorded((*parser).scriptStatement))
		}
		p.expect(";")
		p.skipSemicolons()
		switch p.tok.key {
		case "END", "EXCEPTION", "WHEN", "ELSE", "ELSEIF", "UNTIL":
			return body
		}
		if p.tok.kind == endToken {
			p.expected("END")
		}
	}
}

func (p *parser) scriptStatement() ast.Stmt {
	at := p.here()
	if p.is("SET") && p.peek(2).key == ":=" { // undocumented, but found in what GET_DDL has printed
		p.next()
	}
	if p.tok.isIdent() && p.peek(1).key == ":=" {
		return p.assign()
	}
	switch p.tok.key {
	case "SELECT", "WITH":
		if p.atAnonymousProcedure() {
			break
		}
		var into []string
		p.into = &into
		q := p.query()
		if into == nil {
			return q
		}
		return &ast.SelectInto{Pos: at, Query: q, Into: into}
	case "LET":
		p.next()
		return p.declaration(true)
	case "IF":
		return p.ifStatement()
	case "CASE":
		return p.caseStatement()
	case "FOR", "WHILE", "REPEAT", "LOOP":
		return p.loop()
	case "BREAK", "EXIT", "CONTINUE", "ITERATE":
		word := p.take()
		return &ast.Jump{Pos: at, Continue: word == "CONTINUE" || word == "ITERATE", Label: p.label()}
	case "RETURN":
		return p.returnStatement()
	case "RAISE":
		p.next()
		return &ast.Raise{Pos: at, Name: p.label()}
	case "OPEN", "FETCH", "CLOSE":
		return p.cursorStatement()
	case "NULL":
		p.next()
		return &ast.Nothing{Pos: at}
	case "AWAIT", "CANCEL":
		wait := &ast.Await{Pos: at, Cancel: p.take() == "CANCEL"}
		if wait.Cancel || !p.accept("ALL") {
			wait.Name = p.ident()
		}
		return wait
	}
	return p.sqlStatement()
}

func (p *parser) declaration(let bool) *ast.Declare {
	d := &ast.Declare{Pos: p.here(), Name: p.ident(), Kind: p.acceptAny("CURSOR", "RESULTSET", "EXCEPTION")}
	if !let && p.is("PROCEDURE", "(") {
		d.Kind = p.take()
	}
	switch d.Kind {
	case "PROCEDURE":
		p.nestedProcedure(d)
	case "CURSOR":
		p.expect("FOR")
		if p.tok.isIdent() && p.peek(1).key == ";" {
			d.Value = p.reference()
		} else {
			query := p.statement()
			d.Query = &query
		}
	case "RESULTSET":
		if p.acceptAny("DEFAULT", ":=") != "" {
			d.Query = p.enclosedStatement()
		}
	case "EXCEPTION":
		if p.accept("(") {
			d.Code = p.integer()
			p.expect(",")
			d.Message = p.str()
			p.expect(")")
		}
	default:
		d.Kind = "VARIABLE"
		if !p.is("DEFAULT") && !p.is(":=") {
			d.Type = p.dataType()
		}
		switch {
		case p.acceptAny("DEFAULT", ":=") == "":
			if let && !p.atEnd() {
				p.expected("':=' or DEFAULT")
			}
		case p.atEnclosedStatement():
			d.Query = p.enclosedStatement()
		default:
			d.Value = p.variableValue().Expr
		}
	}
	return d
}

func (p *parser) nestedProcedure(d *ast.Declare) {
	d.Params = enclosedOrEmpty(p, (*parser).param)
	for _, param := range d.Params {
		if param.Out || param.Default != nil {
			syntaxError(d.Pos, "argument %s of a nested procedure can be neither OUT nor optional", param.Name)
		}
	}
	p.expect("RETURNS")
	d.Returns = p.returns()
	p.expect("AS")
	d.Body = p.block().(*ast.Block)
}

// atEnclosedStatement tells (CALL p()) from an expression such as (get(a, 0)) or (comment IS NULL).
func (p *parser) atEnclosedStatement() bool {
	if !p.is("(") || statementRule(p.peek(1).key) == nil {
		return p.is("ASYNC", "(")
	}
	switch p.peek(2).key {
	case "AND", "OR", "NOT", "IS", "IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP":
		return false
	}
	return p.peek(2).isWord()
}

// atEnclosedFlow tells (SELECT ... ->> ...) from a subquery.
func (p *parser) atEnclosedFlow() bool {
	if !p.is("(") || !strings.Contains(p.src[p.tok.start:], "->>") {
		return false
	}
	for i, depth := 1, 1; depth > 0 && p.peek(i).kind != endToken; i++ {
		switch p.peek(i).key {
		case "(":
			depth++
		case ")":
			depth--
		case "->>":
			return true
		}
	}
	return false
}

func (p *parser) enclosedStatement() *ast.Statement {
	async := p.accept("ASYNC")
	p.expect("(")
	s := p.statement()
	s.Async = async
	p.expect(")")
	return &s
}

func (p *parser) assign() ast.Stmt {
	a := &ast.Assign{Pos: p.here(), Name: p.take()}
	p.expect(":=")
	if p.atEnclosedStatement() || p.atEnclosedFlow() {
		a.Query = p.enclosedStatement()
		return a
	}
	value := p.variableValue()
	a.Value = value.Expr
	if sub, ok := a.Value.(*ast.Subquery); ok && !sub.Exists {
		a.Query = &ast.Statement{Pos: sub.Query.Pos, Stmt: sub.Query, Text: value.Text[1 : len(value.Text)-1], Binds: p.binds}
	}
	return a
}

// variableValue parses what a variable is set to. There, outside a subquery, Snowflake takes CURRENT_DATE for a variable's name.
func (p *parser) variableValue() *ast.Source {
	p.bare = nil
	value := p.source()
	ast.Walk(value.Expr, func(e ast.Expr) bool {
		if call, ok := e.(*ast.Call); ok && call.Args == nil && slices.Contains(p.bare, call) {
			fail(call.Pos, fault.InvalidIdentifier.Errorf("invalid identifier '%s': in the value of a variable, write %[1]s()", call.Name))
		}
		return true
	})
	return value
}

// condition parses the condition of IF, WHILE or UNTIL, which Snowflake wants in parentheses.
func (p *parser) condition() ast.Expr {
	if !p.is("(") {
		p.expected("'(' around the condition")
	}
	return p.expr()
}

func (p *parser) ifStatement() ast.Stmt {
	s := &ast.If{Pos: p.here()}
	p.next()
	return p.arms(s, (*parser).condition, "ELSEIF", func() { p.expect("IF") })
}

func (p *parser) caseStatement() ast.Stmt {
	s := &ast.If{Pos: p.here()}
	p.next()
	if !p.is("WHEN") {
		s.Operand = p.expr()
	}
	p.expect("WHEN")
	return p.arms(s, (*parser).expr, "WHEN", func() { p.accept("CASE") })
}

func (p *parser) arms(s *ast.If, when func(*parser) ast.Expr, separator string, afterEnd func()) ast.Stmt {
	for more := true; more; more = p.accept(separator) {
		test := when(p)
		p.expect("THEN")
		s.Arms = append(s.Arms, ast.Arm{When: test, Body: p.statements()})
	}
	if p.accept("ELSE") {
		s.Else = p.statements()
	}
	p.expect("END")
	afterEnd()
	return s
}

func (p *parser) loop() ast.Stmt {
	s := &ast.Loop{Pos: p.here()}
	kind := p.take()
	switch kind {
	case "FOR":
		p.forRange(s)
		p.expectAny("DO", "LOOP")
	case "WHILE":
		s.While = p.condition()
		p.expectAny("DO", "LOOP")
	}
	s.Body = p.statements()
	if kind == "REPEAT" {
		p.expect("UNTIL")
		s.Until = p.condition()
	}
	p.expect("END")
	if kind == "REPEAT" || !p.accept("LOOP") {
		p.expect(kind)
	}
	s.Label = p.label()
	return s
}

func (p *parser) forRange(s *ast.Loop) {
	s.Variable = p.ident()
	p.expect("IN")
	if p.tok.isIdent() && (p.peek(1).key == "DO" || p.peek(1).key == "LOOP") {
		s.Cursor = p.take()
		return
	}
	s.Reverse = p.accept("REVERSE")
	first := p.source()
	if sub, ok := first.Expr.(*ast.Subquery); ok && !sub.Exists && !s.Reverse && !p.is("TO") {
		s.Query = &ast.Statement{Pos: sub.Query.Pos, Stmt: sub.Query, Text: first.Text[1 : len(first.Text)-1]}
		return
	}
	p.expect("TO")
	s.From = first.Expr
	s.To = p.expr()
}

func (p *parser) returnStatement() ast.Stmt {
	r := &ast.Return{Pos: p.here()}
	p.next()
	r.Table = p.accept("TABLE", "(")
	if r.Table {
		r.Value = p.expr()
		p.expect(")")
	} else if !p.atEnd() {
		r.Value = p.expr()
	}
	return r
}

func (p *parser) cursorStatement() ast.Stmt {
	c := &ast.Cursor{Pos: p.here(), Verb: p.take(), Name: p.ident()}
	if c.Verb == "OPEN" && p.accept("USING") {
		c.Using = enclosed(p, (*parser).expr)
	} else if c.Verb == "FETCH" {
		p.expect("INTO")
		c.Into = list(p, (*parser).variable)
	}
	return c
}
