package parse

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/ast"
)

func (p *parser) atQuery() bool { return p.is("SELECT") || p.is("WITH") }

func (p *parser) enclosedQuery() *ast.Query {
	p.expect("(")
	var q *ast.Query
	if p.is("VALUES") {
		q = p.values((*parser).expr)
	} else {
		q = p.query()
	}
	p.expect(")")
	return q
}

func (p *parser) query() *ast.Query {
	defer p.leave(p.enter())
	q := &ast.Query{Pos: p.here()}
	if p.accept("WITH") {
		defer func() {
			for i, cte := range q.With {
				q.With[i].Uses = p.tables[cte.Name]
			}
		}()
		if p.tables == nil {
			p.tables = map[string]int{}
		}
		into := p.into
		p.into = nil
		q.With = list(p, func(p *parser) ast.CTE {
			q.Recursive = p.peek(1).isIdent() && p.accept("RECURSIVE") || q.Recursive
			cte := ast.CTE{Pos: p.here(), Name: p.ident(), Columns: p.optionalIdents()}
			p.expect("AS")
			p.refuse("other common table expressions beside WITH ... AS ", "PROCEDURE")
			cte.Query = p.enclosedQuery()
			return cte
		})
		p.into = into
	}
	return p.finishQuery(q, p.queryTerm())
}

// continueQuery parses what may follow a query that was in parentheses.
func (p *parser) continueQuery(first *ast.Query) *ast.Query {
	return p.finishQuery(&ast.Query{Pos: first.Pos}, first)
}

func (p *parser) finishQuery(q *ast.Query, first ast.Body) *ast.Query {
	intersection := func(first ast.Body) ast.Body { return p.setOps(first, p.queryTerm, "INTERSECT") }
	q.Body = p.setOps(intersection(first), func() ast.Body { return intersection(p.queryTerm()) }, "UNION", "EXCEPT", "MINUS")
	if p.accept("ORDER", "BY") {
		q.OrderBy = p.orderKeys()
	}
	p.limit(q)
	p.refuse("SELECT ... ", "FOR UPDATE")
	if inner, ok := q.Body.(*ast.Query); ok && q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Offset == nil {
		return inner
	}
	return q
}

// setOps parses a chain of operators of one strength.
func (p *parser) setOps(left ast.Body, operand func() ast.Body, ops ...string) ast.Body {
	var chain *ast.SetOp
	for {
		at := p.here()
		op := p.acceptAny(ops...)
		switch op {
		case "":
			return left
		case "MINUS":
			op = "EXCEPT"
		}
		all := p.acceptAny("ALL", "DISTINCT") == "ALL"
		if all && op != "UNION" {
			syntaxError(at, "unexpected ALL after %s, which Snowflake has only for UNION", op)
		}
		byName := op == "UNION" && p.accept("BY", "NAME")
		if chain == nil || chain.Op != op || chain.All != all || chain.ByName != byName {
			p.link()
			chain = &ast.SetOp{Pos: at, Op: op, All: all, ByName: byName, Inputs: []ast.Body{left}}
			left = chain
		}
		chain.Inputs = append(chain.Inputs, operand())
	}
}

func (p *parser) queryTerm() ast.Body {
	if p.is("(") {
		p.into = nil
		return p.enclosedQuery()
	}
	return p.selectBody()
}

func (p *parser) limit(q *ast.Query) {
	if p.accept("LIMIT") {
		q.Limit = p.rowCount()
		if p.accept("OFFSET") {
			q.Offset = p.rowCount()
		}
		return
	}
	if p.accept("OFFSET") {
		q.Offset = p.rowCount()
		p.acceptAny("ROW", "ROWS")
	}
	if p.accept("FETCH") {
		p.acceptAny("FIRST", "NEXT")
		q.Limit = p.rowCount()
		p.acceptAny("ROW", "ROWS")
		p.accept("ONLY")
	}
}

func (p *parser) rowCount() ast.Expr {
	if p.is("NULL") || p.tok.kind == stringToken && p.tok.text == "" {
		p.next()
		return nil
	}
	if p.tok.kind != numberToken && !p.atConstant() {
		p.expected("a number of rows")
	}
	return p.primary()
}

func (p *parser) selectBody() *ast.Select {
	s := &ast.Select{Pos: p.here()}
	into := p.into
	p.into = nil
	p.expect("SELECT")
	s.Distinct = p.acceptAny("DISTINCT", "ALL") == "DISTINCT"
	if p.is("TOP") && p.peek(1).kind == numberToken {
		p.next()
		s.Top = p.primary()
	}
	s.Items = []ast.Item{p.selectItem()}
	for p.accept(",") && !p.is("FROM") && !p.is(")") && !p.atEnd() { // a trailing comma is allowed
		s.Items = append(s.Items, p.selectItem())
	}
	if into != nil && p.accept("INTO") {
		*into = list(p, (*parser).variable)
	}
	if p.accept("FROM") {
		s.From = p.from()
	}
	p.hierarchy(s)
	s.Where = p.clause("WHERE")
	p.hierarchy(s)
	if p.accept("GROUP", "BY") {
		s.GroupAll = p.accept("ALL")
		if !s.GroupAll {
			s.GroupBy = p.groupBy()
		}
	}
	s.Having = p.clause("HAVING")
	s.Qualify = p.clause("QUALIFY")
	return s
}

// hierarchy parses START WITH and CONNECT BY, in either order, if they come next.
func (p *parser) hierarchy(s *ast.Select) {
	if s.From == nil || s.ConnectBy != nil || !p.is("START", "WITH") && !p.is("CONNECT", "BY") {
		return
	}
	if p.accept("START", "WITH") {
		s.StartWith = p.expr()
	}
	p.expect("CONNECT", "BY")
	outer := p.inConnectBy
	p.inConnectBy = true
	at := p.here()
	conditions := list(p, (*parser).expr)
	p.inConnectBy = outer
	s.ConnectBy = conditions[0]
	if len(conditions) > 1 {
		s.ConnectBy = operator(at, "AND", conditions...)
	}
	if s.StartWith == nil && p.accept("START", "WITH") {
		s.StartWith = p.expr()
	}
}

func (p *parser) selectItem() ast.Item {
	start := p.tok.start
	if p.atStar() {
		star := p.star()
		return ast.Item{Expr: star, Text: p.since(start)}
	}
	item := ast.Item{Expr: p.expr()}
	item.Text = p.since(start)
	item.Alias = p.alias()
	return item
}

// alias parses [AS] name, or returns "". A word that is not reserved is an
// alias unless what follows shows it to start a clause.
func (p *parser) alias() string {
	if p.accept("AS") {
		return p.ident()
	}
	if !p.tok.isIdent() {
		return ""
	}
	switch p.tok.key {
	case "WHEN", "EXCEPT":
		return ""
	case "LIMIT", "OFFSET", "FETCH":
		next := p.peek(1)
		switch next.key {
		case "NULL", "?", ":", "-", "FIRST", "NEXT":
			return ""
		}
		if next.kind == numberToken || next.kind == stringToken || next.kind == dollarToken {
			return ""
		}
	}
	return p.take()
}

func (p *parser) groupBy() []ast.Group {
	var groups []ast.Group
	total := 1
	for more := true; more; more = p.accept(",") {
		sets := p.groupingSets()
		if sets == nil {
			for _, key := range p.groupingKeys() {
				groups = append(groups, ast.Group{Expr: key})
			}
			continue
		}
		total *= len(sets)
		p.countSets(total)
		groups = append(groups, ast.Group{Sets: sets})
	}
	if groups == nil { // GROUP BY ()
		groups = []ast.Group{{Sets: [][]ast.Expr{nil}}}
	}
	return groups
}

func (p *parser) countSets(n int) {
	if n > MaxGroupingSets {
		fail(p.here(), fault.New(fault.ErrLimit, "GROUP BY has more than %d grouping sets", MaxGroupingSets))
	}
}

// groupingKeys parses a key, or none or several in parentheses.
func (p *parser) groupingKeys() []ast.Expr {
	if p.accept("(", ")") {
		return nil
	}
	return p.fields(p.expr())
}

// groupingSets expands a ROLLUP, CUBE or GROUPING SETS. It returns nil if none comes next.
func (p *parser) groupingSets() [][]ast.Expr {
	defer p.leave(p.enter())
	var sets [][]ast.Expr
	switch {
	case p.accept("GROUPING", "SETS"):
		p.expect("(")
		for more := true; more; more = p.accept(",") {
			if inner := p.groupingSets(); inner != nil {
				sets = append(sets, inner...)
			} else {
				sets = append(sets, p.groupingKeys())
			}
			p.countSets(len(sets))
		}
		p.expect(")")
	case p.is("ROLLUP", "("), p.is("CUBE", "("):
		cube := p.take() == "CUBE"
		sets = [][]ast.Expr{nil}
		for _, keys := range enclosed(p, (*parser).groupingKeys) {
			extended := sets[len(sets)-1:]
			if cube {
				extended = sets
			}
			for _, set := range extended {
				sets = append(sets, append(set[:len(set):len(set)], keys...))
			}
			p.countSets(len(sets))
		}
	}
	return sets
}

// values parses VALUES and its rows.
func (p *parser) values(item func(*parser) ast.Expr) *ast.Query {
	v := &ast.Values{Pos: p.here()}
	p.expect("VALUES")
	for width := 0; ; p.next() {
		at := p.here()
		p.expect("(")
		row := make([]ast.Expr, 0, width)
		for more := true; more; more = p.accept(",") {
			row = append(row, item(p))
		}
		p.expect(")")
		if width > 0 && len(row) != width {
			fail(at, fault.InsertWidth.Errorf("Insert value list does not match column list expecting %d but got %d", width, len(row)))
		}
		width = len(row)
		v.Rows = append(v.Rows, row)
		if !p.is(",", "(") {
			return &ast.Query{Pos: v.Pos, Body: v}
		}
	}
}
