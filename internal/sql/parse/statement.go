package parse

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
)

// statement parses one statement, without its semicolon.
func (p *parser) statement() ast.Statement { return p.recorded((*parser).sqlStatement) }

// recorded runs rule and keeps the place, text and bind count of what it parsed.
// If ->> follows, the statement is the whole chain.
func (p *parser) recorded(rule func(*parser) ast.Stmt) ast.Statement {
	start := p.tok.start
	first := p.recordedAlone(rule)
	if !p.is("->>") {
		return first
	}
	chain := &ast.Block{Pos: first.Pos, Body: []ast.Statement{first}, Flow: true}
	outer := p.flowed
	for p.accept("->>") {
		p.flowed = len(chain.Body)
		chain.Body = append(chain.Body, p.recordedAlone((*parser).sqlStatement))
	}
	p.flowed = outer
	for _, s := range chain.Body {
		if s.Binds > 0 {
			fail(s.Pos, fault.Compilation("bind variables cannot be used in a chain of ->>"))
		}
	}
	return ast.Statement{Pos: first.Pos, Stmt: chain, Text: p.since(start)}
}

func (p *parser) recordedAlone(rule func(*parser) ast.Stmt) ast.Statement {
	defer p.leave(p.enter())
	s := ast.Statement{Pos: p.here()}
	start := p.tok.start
	binds := p.binds
	rows := p.rows
	p.binds = 0
	p.rows = nil
	s.Stmt = rule(p)
	s.Text = p.since(start)
	s.Binds = p.binds
	p.checkRows()
	p.binds, p.rows = binds, rows
	return s
}

func (p *parser) sqlStatement() ast.Stmt {
	at := p.here()
	key := p.tok.key
	switch {
	case p.atAnonymousProcedure():
		return p.anonymousProcedure()
	case p.atQuery(), key == "(":
		return p.query()
	case p.atBlock():
		return p.block()
	case p.blocks == 0 && (p.is("IF", "(") || slices.Contains([]string{"CASE", "FOR", "WHILE", "REPEAT", "LOOP"}, key)):
		return p.loneControlFlow()
	}
	rule := statementRule(key)
	if rule == nil {
		p.expected("a statement")
	}
	p.next()
	return rule(p, at, key)
}

// statementRule returns the rule for what follows a statement's first word.
func statementRule(key string) func(p *parser, at ast.Pos, key string) ast.Stmt {
	switch key {
	case "INSERT":
		return (*parser).insert
	case "UPDATE":
		return (*parser).update
	case "DELETE":
		return (*parser).delete
	case "MERGE":
		return (*parser).merge
	case "TRUNCATE":
		return (*parser).truncate
	case "COPY":
		return (*parser).copyInto
	case "PUT", "GET", "LIST", "LS", "REMOVE", "RM":
		return (*parser).files
	case "BEGIN", "START", "COMMIT", "ROLLBACK":
		return (*parser).transaction
	case "SET":
		return (*parser).set
	case "UNSET":
		return (*parser).unset
	case "USE":
		return (*parser).use
	case "CALL":
		return (*parser).callProcedure
	case "EXECUTE":
		return (*parser).execute
	case "EXPLAIN":
		return (*parser).explain
	case "CREATE":
		return (*parser).create
	case "ALTER":
		return (*parser).alter
	case "DROP":
		return (*parser).drop
	case "UNDROP":
		return (*parser).undrop
	case "DESCRIBE", "DESC":
		return (*parser).describe
	case "COMMENT":
		return (*parser).comment
	case "SHOW":
		return (*parser).show
	case "GRANT", "REVOKE":
		return (*parser).grant
	}
	return nil
}

func (p *parser) transaction(at ast.Pos, key string) ast.Stmt {
	t := &ast.Transaction{Pos: at, Verb: key}
	switch key {
	case "START":
		p.expect("TRANSACTION")
		t.Verb = "BEGIN"
	case "BEGIN":
		if p.acceptAny("WORK", "TRANSACTION") == "" && p.blocks > 0 && !p.is("NAME") {
			p.expected("TRANSACTION, since inside a block BEGIN alone starts another block")
		}
	default:
		p.accept("WORK")
	}
	if t.Verb == "BEGIN" && p.accept("NAME") {
		t.Name = p.ident()
	}
	return t
}

func (p *parser) set(at ast.Pos, _ string) ast.Stmt {
	s := &ast.Set{Pos: at, Names: oneOrEnclosed(p, (*parser).ident)}
	p.expect("=")
	value := p.expr()
	s.Values = p.fields(value)
	if _, query := value.(*ast.Subquery); !query && len(s.Values) != len(s.Names) {
		syntaxError(value.Position(), "unexpected %d values, expected %d", len(s.Values), len(s.Names))
	}
	return s
}

func (p *parser) unset(at ast.Pos, _ string) ast.Stmt {
	return &ast.Unset{Pos: at, Names: oneOrEnclosed(p, (*parser).ident)}
}

func (p *parser) use(at ast.Pos, _ string) ast.Stmt {
	u := &ast.Use{Pos: at, Kind: p.acceptAny("DATABASE", "SCHEMA", "WAREHOUSE", "ROLE", "SECONDARY ROLES")}
	switch {
	case u.Kind != "SECONDARY ROLES":
		u.Name = p.nameOrString()
	case p.is("ALL"), p.is("NONE"):
		u.Name = ast.Name{Pos: p.here(), Parts: []string{p.take()}}
	default:
		u.Roles = list(p, (*parser).name)
	}
	return u
}

// nameOrString parses a name where Snowflake also takes one in single quotes.
func (p *parser) nameOrString() ast.Name {
	if p.tok.kind == stringToken {
		return ast.Name{Pos: p.here(), Dynamic: p.primary()}
	}
	return p.name()
}

func (p *parser) callProcedure(at ast.Pos, _ string) ast.Stmt {
	c := &ast.CallProcedure{Pos: at, Name: p.name()}
	p.expect("(")
	c.Args, c.ArgNames = p.arguments()
	p.expect(")")
	if p.blocks > 0 && p.accept("INTO") {
		c.Into = p.variable()
	}
	return c
}

func (p *parser) atAnonymousProcedure() bool {
	return p.is("WITH") && p.peek(2).key == "AS" && p.peek(3).key == "PROCEDURE"
}

// anonymousProcedure parses WITH name AS PROCEDURE ... CALL name(...).
func (p *parser) anonymousProcedure() ast.Stmt {
	at := p.here()
	p.expect("WITH")
	c := &ast.Create{Pos: at, Object: ast.Object{Kind: "PROCEDURE", Name: p.name()}}
	p.expect("AS")
	p.expect("PROCEDURE")
	c.Params = enclosedOrEmpty(p, (*parser).param)
	for more := true; more; {
		more = p.createClause(c) || p.option(&c.Options)
	}
	p.checkComplete(c)
	if p.accept("AS") {
		c.Text = p.str()
	}
	if p.is(",") {
		p.unsupported("other common table expressions beside WITH ... AS PROCEDURE")
	}
	p.expect("CALL")
	call := p.callProcedure(at, "CALL").(*ast.CallProcedure)
	call.With = c
	return call
}

// unsupportedExecutions is what else Snowflake takes after EXECUTE.
var unsupportedExecutions = []string{"IMMEDIATE FROM", "NOTEBOOK PROJECT", "NOTEBOOK", "DBT PROJECT", "DCM PROJECT", "JOB SERVICE", "SERVICE", "STREAMLIT"}

func (p *parser) execute(at ast.Pos, _ string) ast.Stmt {
	p.refuse("EXECUTE ", unsupportedExecutions...)
	if p.accept("ALERT") {
		return &ast.ExecuteTask{Pos: at, Alert: true, Name: p.name()}
	}
	if p.expectAny("TASK", "IMMEDIATE") == "IMMEDIATE" {
		e := &ast.ExecuteImmediate{Pos: at, SQL: p.expr()}
		if p.accept("USING") {
			e.Using = enclosed(p, (*parser).expr)
		}
		return e
	}
	e := &ast.ExecuteTask{Pos: at, Name: p.name(), RetryLast: p.accept("RETRY", "LAST")}
	if at := p.here(); p.accept("RETRY", "GRAPH", "RUN", "GROUP") {
		e.Options = ast.Options{p.optionValue(ast.Option{Pos: at, Name: "RETRY GRAPH RUN GROUP"})}
	} else if at := p.here(); !e.RetryLast && p.accept("USING", "CONFIG") {
		p.expect("=")
		e.Options = ast.Options{p.optionValue(ast.Option{Pos: at, Name: "CONFIG"})}
	}
	if at := p.here(); !e.RetryLast && e.Options.Get("RETRY GRAPH RUN GROUP") == nil && p.accept("AWAIT") {
		e.Options = append(e.Options, ast.Option{Pos: at, Name: "AWAIT"})
	}
	return e
}

func (p *parser) explain(at ast.Pos, _ string) ast.Stmt {
	e := &ast.Explain{Pos: at}
	if p.accept("USING") {
		e.Format = p.expectAny("TABULAR", "JSON", "TEXT")
	}
	e.Statement = p.statement()
	p.binds = e.Statement.Binds
	return e
}
