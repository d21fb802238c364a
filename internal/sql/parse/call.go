package parse

import "github.com/firnlib/firn/internal/sql/ast"

// call parses the arguments of a function and the clauses after them.
func (p *parser) call(at ast.Pos, parts []string) *ast.Call {
	last := len(parts) - 1
	c := &ast.Call{Pos: at, Name: parts[last]}
	if last > 0 {
		c.Qualifier = parts[:last]
	}
	p.expect("(")
	switch {
	case last == 0 && c.Name == "EXTRACT":
		c.Name = "DATE_PART"
		c.Args = []ast.Expr{p.primary()}
		p.expectAny("FROM", ",")
		c.Args = append(c.Args, p.expr())
	case last == 0 && c.Name == "POSITION":
		c.Args = []ast.Expr{p.binary(addLevel)}
		p.expectAny("IN", ",")
		c.Args = append(c.Args, list(p, (*parser).expr)...)
	default:
		c.Distinct = p.acceptAny("DISTINCT", "ALL") == "DISTINCT"
		c.Args, c.ArgNames = p.arguments()
		p.nullTreatment(c)
		p.refuse("a table function's argument with ", "PARTITION BY")
	}
	p.expect(")")
	if last == 0 {
		quoteDatePart(c)
	}
	if p.accept("WITHIN", "GROUP") {
		p.expect("(", "ORDER", "BY")
		c.WithinGroup = p.orderKeys()
		p.expect(")")
	}
	if c.Name == "NTH_VALUE" {
		c.FromLast = p.acceptAny("FROM FIRST", "FROM LAST") == "FROM LAST"
	}
	p.nullTreatment(c)
	if p.accept("OVER") {
		c.Over = p.window()
	}
	return c
}

func (p *parser) nullTreatment(c *ast.Call) {
	if p.accept("IGNORE", "NULLS") {
		c.Nulls = "IGNORE"
	} else if p.accept("RESPECT", "NULLS") {
		c.Nulls = "RESPECT"
	}
}

// quoteDatePart turns the bare word in DATEADD(day, ...) and its like into a string.
func quoteDatePart(c *ast.Call) {
	i := 0
	switch c.Name {
	case "DATE_PART", "DATE_TRUNC", "DATEADD", "DATEDIFF", "TIMEADD", "TIMEDIFF", "TIMESTAMPADD", "TIMESTAMPDIFF":
	case "LAST_DAY":
		i = 1
	default:
		return
	}
	if i < len(c.Args) {
		if column, ok := c.Args[i].(*ast.Column); ok && len(column.Parts) == 1 {
			c.Args[i] = text(column.Pos, column.Parts[0])
		}
	}
}

// arguments parses up to the closing parenthesis, which it leaves.
func (p *parser) arguments() (args []ast.Expr, names []string) {
	for more := !p.is(")"); more; more = p.accept(",") {
		name := ""
		if p.tok.isWord() && p.peek(1).key == "=>" {
			name = p.take()
			p.next()
			if names == nil {
				names = make([]string, len(args))
			}
		}
		args = append(args, p.argument(name))
		if names != nil {
			names = append(names, name)
		}
	}
	return args, names
}

func (p *parser) argument(name string) ast.Expr {
	at := p.here()
	switch {
	case p.tok.kind == locationToken:
		return text(at, p.take())
	case p.atStar():
		return p.star()
	case p.atQuery():
		return &ast.Subquery{Pos: at, Query: p.query()}
	case p.is("TABLE"):
		p.unsupported("TABLE(...) as an argument")
	case name == "FILES" && p.is("("):
		return operator(at, "ARRAY_CONSTRUCT", enclosed(p, (*parser).expr)...)
	case p.atLambda():
		params := oneOrEnclosed(p, func(p *parser) ast.Param {
			param := ast.Param{Name: p.ident()}
			if p.tok.kind == wordToken {
				param.Type = p.dataType()
			}
			return param
		})
		p.expect("->")
		return &ast.Lambda{Pos: at, Params: params, Body: p.expr()}
	}
	return p.expr()
}

// atLambda looks for an arrow after tokens that could be one or two typed parameters.
func (p *parser) atLambda() bool {
	const longest = 24
	open := 0
	for i := range longest {
		switch t := p.peek(i); {
		case t.key == "->":
			return open == 0
		case t.key == "(":
			open++
		case t.key == ")" && open > 0:
			open--
		case t.isIdent(), open > 0 && (t.key == "," || t.kind == numberToken):
		default:
			return false
		}
	}
	return false
}

func (p *parser) window() *ast.Window {
	if p.tok.isIdent() {
		p.unsupported("named windows")
	}
	w := &ast.Window{}
	p.expect("(")
	if p.accept("PARTITION", "BY") {
		for _, key := range list(p, (*parser).expr) {
			w.PartitionBy = append(w.PartitionBy, p.fields(key)...)
		}
	}
	if p.accept("ORDER", "BY") {
		w.OrderBy = p.orderKeys()
	}
	if unit := p.acceptAny("ROWS", "RANGE"); unit != "" {
		w.Frame = p.frame(unit == "RANGE")
	}
	p.expect(")")
	return w
}

func (p *parser) frame(ranged bool) *ast.Frame {
	at := p.here()
	between := p.accept("BETWEEN")
	f := &ast.Frame{Range: ranged, Start: p.bound(), End: ast.Bound{Kind: ast.CurrentRow}}
	if between {
		p.expect("AND")
		f.End = p.bound()
	}
	if f.Start.Kind > f.End.Kind || f.Start.Kind == ast.UnboundedFollowing || f.End.Kind == ast.UnboundedPreceding {
		syntaxError(at, "invalid window frame, expected its start to come before its end")
	}
	return f
}

func (p *parser) bound() ast.Bound {
	switch {
	case p.accept("UNBOUNDED", "PRECEDING"):
		return ast.Bound{Kind: ast.UnboundedPreceding}
	case p.accept("UNBOUNDED", "FOLLOWING"):
		return ast.Bound{Kind: ast.UnboundedFollowing}
	case p.accept("CURRENT", "ROW"):
		return ast.Bound{Kind: ast.CurrentRow}
	}
	b := ast.Bound{Kind: ast.Following, Offset: p.binary(signLevel)}
	if p.expectAny("PRECEDING", "FOLLOWING") == "PRECEDING" {
		b.Kind = ast.Preceding
	}
	return b
}

func (p *parser) orderKeys() []ast.Order {
	var keys []ast.Order
	for more := true; more; more = p.accept(",") {
		var e ast.Expr
		if at := p.here(); p.accept("ALL") {
			e = &ast.Star{Pos: at}
		} else {
			e = p.expr()
		}
		key := ast.Order{Desc: p.acceptAny("ASC", "DESC") == "DESC"}
		if p.accept("NULLS") {
			key.Nulls = p.expectAny("FIRST", "LAST")
		}
		for _, key.Expr = range p.fields(e) {
			keys = append(keys, key)
		}
	}
	return keys
}
