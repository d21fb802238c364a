package parse

import (
	"strconv"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
)

// from parses sources joined by commas and JOIN. As on Snowflake the two are of
// one strength, so an ON clause sees every source to its left.
func (p *parser) from() ast.From {
	defer p.leave(p.enter())
	left := p.tableSource()
	for {
		j := &ast.Join{Pos: p.here(), Left: left, Kind: "CROSS"}
		if p.accept(",") {
			j.Right = p.tableSource()
		} else if !p.join(j) {
			return left
		}
		p.link()
		left = j
	}
}

// join fills j if a JOIN comes next.
func (p *parser) join(j *ast.Join) bool {
	j.Natural = p.accept("NATURAL")
	j.Kind = p.acceptAny("INNER", "LEFT", "RIGHT", "FULL", "CROSS", "ASOF")
	switch j.Kind {
	case "":
		if !j.Natural && !p.is("JOIN") {
			return false
		}
		j.Kind = "INNER"
	case "LEFT", "RIGHT", "FULL":
		p.accept("OUTER")
	case "CROSS", "ASOF":
		if j.Natural {
			syntaxError(j.Pos, "unexpected NATURAL before %s JOIN", j.Kind)
		}
	}
	p.accept("DIRECTED")
	p.expect("JOIN")
	j.Right = p.tableSource()
	if j.Kind == "ASOF" {
		p.expect("MATCH_CONDITION", "(")
		j.Match = p.expr()
		p.expect(")")
	}
	if j.Natural || j.Kind == "CROSS" {
		return true
	}
	j.On = p.clause("ON")
	if j.On == nil && p.accept("USING") {
		j.Using = enclosed(p, (*parser).ident)
	}
	return true
}

// tableSource parses one source with its alias and the clauses that wrap it.
func (p *parser) tableSource() ast.From {
	defer p.leave(p.enter())
	source := p.tablePrimary()
	table, _ := source.(*ast.Table)
	for ; ; p.link() {
		if table != nil && table.At == nil {
			p.tableHistory(table)
		}
		source = p.aliased(source)
		if table != nil && table.At == nil {
			p.tableHistory(table)
		}
		p.refuse("", "MATCH_RECOGNIZE (", "RESAMPLE (")
		table = nil
		switch {
		case p.is("PIVOT", "("):
			source = p.pivot(source)
		case p.is("UNPIVOT"):
			source = p.unpivot(source)
		case p.is("SAMPLE"), p.is("TABLESAMPLE"):
			source = p.sample(source)
		default:
			return source
		}
	}
}

func (p *parser) tablePrimary() ast.From {
	lateral := p.accept("LATERAL")
	at := p.here()
	switch {
	case p.is("("):
		return p.enclosedSource(lateral)
	case p.is("VALUES"):
		return &ast.Derived{Pos: at, Query: p.values((*parser).expr)}
	case p.flowed > 0 && p.tok.kind == dollarToken:
		return p.earlierResult()
	case p.accept("TABLE", "("):
		if p.atConstant() {
			return &ast.Table{Name: p.dynamicName(at)}
		}
		f := p.tableFunc()
		p.expect(")")
		return f
	case lateral:
		return p.tableFunc()
	case p.accept("DIRECTORY", "("):
		d := &ast.Directory{Location: p.stageLocation()}
		p.expect(")")
		return d
	case p.atLocation():
		scan := &ast.StageScan{Location: p.stageLocation()}
		if p.is("(") {
			scan.Options = enclosed(p, func(p *parser) ast.Option {
				o := ast.Option{Pos: p.here(), Name: p.word()}
				p.expect("=>")
				return p.optionValue(o)
			})
		}
		return scan
	}
	p.refuse("", "SEMANTIC_VIEW (")
	table := &ast.Table{Boundary: p.accept("DYNAMIC_TABLE_REFRESH_BOUNDARY", "("), Name: p.name()}
	if table.Boundary {
		p.expect(")")
	}
	if p.tables != nil {
		p.tables[table.Last()]++
	}
	return table
}

// earlierResult parses $n in a chain of ->>.
func (p *parser) earlierResult() ast.From {
	at := p.here()
	n, err := strconv.Atoi(p.take())
	if err != nil || n < 1 || n > p.flowed {
		fail(at, fault.Compilation("invalid pipe reference: $1 to $%d are the statements before this one", p.flowed))
	}
	id := &ast.Bind{Pos: at, Name: "$" + strconv.Itoa(n)}
	return &ast.TableFunc{Call: &ast.Call{Pos: at, Name: "RESULT_SCAN", Args: []ast.Expr{id}}}
}

func (p *parser) tableFunc() ast.From {
	at := p.here()
	return &ast.TableFunc{Call: p.call(at, p.parts(p.ident()))}
}

// enclosedSource parses parentheses that hold a query, VALUES or joins.
func (p *parser) enclosedSource(lateral bool) ast.From {
	at := p.here()
	p.expect("(")
	var source ast.From
	if p.atQuery() {
		source = &ast.Derived{Pos: at, Query: p.query(), Lateral: lateral}
	} else {
		source = p.from()
		if d, ok := source.(*ast.Derived); ok {
			d.Query = p.continueQuery(d.Query)
			d.Lateral = d.Lateral || lateral
		}
	}
	p.expect(")")
	return source
}

func (p *parser) aliased(source ast.From) ast.From {
	at := p.here()
	if name := p.tableAlias(); name != "" {
		return &ast.Alias{Pos: at, Source: source, Name: name, Columns: p.optionalIdents()}
	}
	return source
}

func (p *parser) tableAlias() string {
	switch p.tok.key {
	case "JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "ASOF", "LATERAL", "USING", "MATCH_CONDITION", "UNPIVOT":
		return ""
	case "PIVOT", "MATCH_RECOGNIZE", "RESAMPLE":
		if p.peek(1).key == "(" {
			return ""
		}
	}
	return p.alias()
}

func (p *parser) tableHistory(t *ast.Table) {
	if p.inRefresh && p.accept("CHANGES", "(", ")") {
		t.Changes = "DEFAULT"
	} else if p.accept("CHANGES", "(") {
		p.expect("INFORMATION", "=>")
		t.Changes = p.expectAny("DEFAULT", "APPEND_ONLY")
		p.expect(")")
	}
	t.At = p.travel()
	if t.Changes == "" {
		return
	}
	if t.At == nil && !p.inRefresh {
		p.expected("AT or BEFORE after CHANGES")
	}
	if p.is("END", "(") {
		t.End = p.travelPoint()
	}
}

// travel parses AT(...) or BEFORE(...), or returns nil.
func (p *parser) travel() *ast.Travel {
	if p.is("AT", "(") || p.is("BEFORE", "(") {
		return p.travelPoint()
	}
	return nil
}

func (p *parser) travelPoint() *ast.Travel {
	t := &ast.Travel{Pos: p.here(), Before: p.take() == "BEFORE"}
	p.expect("(")
	t.Kind = p.expectAny("TIMESTAMP", "OFFSET", "STATEMENT", "STREAM")
	p.expect("=>")
	t.Value = p.expr()
	p.expect(")")
	return t
}

func (p *parser) pivot(source ast.From) ast.From {
	v := &ast.Pivot{Pos: p.here(), Source: source}
	p.expect("PIVOT", "(")
	at := p.here()
	v.Aggregate = p.call(at, p.parts(p.ident()))
	v.Suffix = p.alias()
	p.expect("FOR")
	v.Column = p.name()
	p.expect("IN", "(")
	switch {
	case p.accept("ANY"):
		if p.accept("ORDER", "BY") {
			v.OrderBy = p.orderKeys()
		}
	case p.atQuery():
		v.Query = p.query()
	default:
		v.Values = list(p, (*parser).selectItem)
	}
	p.expect(")")
	if p.accept("DEFAULT") {
		p.expect("ON", "NULL", "(")
		v.Default = p.expr()
		p.expect(")")
	}
	p.expect(")")
	return v
}

func (p *parser) unpivot(source ast.From) ast.From {
	u := &ast.Unpivot{Pos: p.here(), Source: source}
	p.next()
	u.IncludeNulls = p.acceptAny("INCLUDE NULLS", "EXCLUDE NULLS") == "INCLUDE NULLS"
	p.expect("(")
	u.Value = p.ident()
	p.expect("FOR")
	u.Label = p.ident()
	p.expect("IN")
	u.Columns = enclosed(p, func(p *parser) ast.Rename {
		r := ast.Rename{From: p.ident()}
		r.To = p.alias()
		if r.To == "" {
			r.To = r.From
		}
		return r
	})
	p.expect(")")
	return u
}

func (p *parser) sample(source ast.From) ast.From {
	s := &ast.Sample{Pos: p.here(), Source: source}
	p.next()
	method := p.acceptAny("BERNOULLI", "ROW", "SYSTEM", "BLOCK")
	s.Block = method == "SYSTEM" || method == "BLOCK"
	p.expect("(")
	s.Size, s.Rows = p.expr(), p.accept("ROWS")
	p.expect(")")
	if p.acceptAny("SEED (", "REPEATABLE (") != "" {
		s.Seed = p.expr()
		p.expect(")")
	}
	return s
}
