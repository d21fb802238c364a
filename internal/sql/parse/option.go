package parse

import (
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/sql/ast"
)

func (p *parser) options() ast.Options {
	var options ast.Options
	for more := true; more; {
		more = p.option(&options)
	}
	return options
}

func (p *parser) someOptions() ast.Options {
	options := p.options()
	if options == nil {
		p.expected("an option, as NAME = value")
	}
	return options
}

// option adds the option that comes next, and reports whether there was one.
func (p *parser) option(options *ast.Options) bool {
	if len(*options) > 0 && p.is(",") && p.peek(1).isWord() && (p.peek(2).key == "=" || p.peek(2).key == "WHERE" || p.peek(2).key == "AS") {
		p.next()
	}
	if p.is("WITH") && (p.peek(2).key == "=" || p.peek(1).key == "TAG") {
		p.next()
	}
	o := ast.Option{Pos: p.here()}
	if p.tok.isWord() && p.peek(1).key == "=" {
		o.Name = p.take()
		p.next()
		o = p.optionValue(o)
	} else {
		o = p.keywordOption(o)
		if o.Name == "" {
			return false
		}
	}
	*options = append(*options, o)
	return true
}

// keywordOption parses an option that has no equals sign. It leaves o unnamed if none comes next.
func (p *parser) keywordOption(o ast.Option) ast.Option {
	o.Name = p.acceptAny("IMMUTABLE WHERE", "FROZEN WHERE", "USE SECONDARY ROLES", "COPY GRANTS", "COPY TAGS", "ORDER", "NOORDER", "HEADER", "WITH MANAGED ACCESS", "STRICT", "RETURNS NULL ON NULL INPUT",
		"CALLED ON NULL INPUT", "IMMUTABLE", "VOLATILE", "MEMOIZABLE", "REQUIRE USER", "FORCE",
		"COMMENT", "LANGUAGE", "EXECUTE AS USER", "EXECUTE AS", "START", "INCREMENT", "CLUSTER BY", "PARTITION BY", "TAG", "TRIGGERS")
	switch o.Name {
	case "IMMUTABLE WHERE", "FROZEN WHERE":
		p.expect("(")
		o.Name = "IMMUTABLE WHERE"
		o.Kind = ast.StringOption
		o.Text = p.source().Text
		p.expect(")")
	case "USE SECONDARY ROLES":
		o.Kind = ast.ListOption
		o.List = p.plainValues()
	case "WITH MANAGED ACCESS":
		o.Name = "MANAGED ACCESS"
	case "RETURNS NULL ON NULL INPUT":
		o.Name = "STRICT"
	case "START", "INCREMENT":
		p.acceptAny("WITH", "BY")
		p.accept("=")
		return p.optionValue(o)
	case "EXECUTE AS":
		p.refuse("EXECUTE AS ", "RESTRICTED CALLER")
		o.Kind = ast.WordOption
		o.Text = p.expectAny("CALLER", "OWNER")
	case "COMMENT", "LANGUAGE", "EXECUTE AS USER":
		return p.optionValue(o)
	case "CLUSTER BY", "PARTITION BY":
		p.accept("LINEAR")
		o.Kind = ast.ListOption
		o.List = enclosed(p, func(p *parser) ast.Option {
			at, key := p.here(), p.source()
			return ast.Option{Pos: at, Kind: ast.ExprOption, Expr: key.Expr, Text: key.Text}
		})
	case "TAG":
		o.Kind, o.List = ast.ListOption, p.tags()
	case "TRIGGERS":
		start := p.tok.start
		for more := true; more; more = p.is("ON") {
			p.expect("ON")
			p.integer()
			p.expect("PERCENT", "DO")
			p.expectAny("SUSPEND", "SUSPEND_IMMEDIATE", "NOTIFY")
		}
		o.Kind, o.Text = ast.StringOption, p.since(start)
	}
	return o
}

func (p *parser) tags() ast.Options {
	tag := func(p *parser) ast.Option {
		name := p.name()
		p.expect("=")
		return p.optionValue(ast.Option{Pos: name.Pos, Name: ident.Spell(name.Parts)})
	}
	if p.is("(") {
		return enclosed(p, tag)
	}
	return list(p, tag)
}

// optionValue fills in the value of o.
func (p *parser) optionValue(o ast.Option) ast.Option {
	defer p.leave(p.enter())
	start := p.tok.start
	switch {
	case p.tok.kind == stringToken:
		o.Kind, o.Text = ast.StringOption, p.take()
	case p.tok.kind == quotedToken && o.Name == "COMMENT":
		o.Kind, o.Text = ast.StringOption, p.commentText()
	case p.tok.kind == numberToken:
		o.Kind, o.Text = ast.NumberOption, p.take()
	case p.is("-") && p.peek(1).kind == numberToken:
		p.next()
		o.Kind, o.Text = ast.NumberOption, "-"+p.take()
	case p.tok.kind == locationToken:
		loc := p.stageLocation()
		o.Kind = ast.StageOption
		o.Location = &loc
		o.Text = p.since(start)
	case p.atConstant():
		o.Kind, o.Expr = ast.ExprOption, p.primary()
		o.Text = p.since(start)
	case p.is("IDENTIFIER", "("):
		o.Kind, o.Ref = ast.ExprOption, p.name()
		o.Expr, o.Text = o.Ref.Dynamic, p.since(start)
	case p.tok.isWord():
		o.Kind = ast.WordOption
		o.Ref = ast.Name{Pos: p.here(), Parts: p.parts(p.take())}
		o.Text = strings.Join(o.Ref.Parts, ".")
	case p.accept("("):
		o.Kind = ast.ListOption
		for ; !p.accept(")"); p.accept(",") {
			item := ast.Option{Pos: p.here()}
			if (p.tok.isWord() || p.tok.kind == stringToken) && p.peek(1).key == "=" {
				item.Name = p.take()
				p.next()
			}
			o.List = append(o.List, p.optionValue(item))
		}
	default:
		p.expected("a value")
	}
	return o
}

// unsetOptions parses the names after UNSET.
func (p *parser) unsetOptions() ast.Options {
	p.refuse("UNSET ", "CONTACT", "DCM PROJECT", "AGGREGATION POLICY", "JOIN POLICY")
	flag := func(p *parser) ast.Option {
		if at := p.here(); p.accept("EXECUTE", "AS", "USER") {
			return ast.Option{Pos: at, Name: "EXECUTE AS USER"}
		}
		if at := p.here(); p.acceptAny("IMMUTABLE WHERE", "FROZEN WHERE") != "" {
			return ast.Option{Pos: at, Name: "IMMUTABLE WHERE"}
		}
		name := p.name()
		return ast.Option{Pos: name.Pos, Name: ident.Spell(name.Parts)}
	}
	if at := p.here(); p.accept("TAG") {
		return ast.Options{{Pos: at, Name: "TAG", Kind: ast.ListOption, List: list(p, flag)}}
	}
	return list(p, flag)
}
