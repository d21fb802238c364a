package parse

import "github.com/firnlib/firn/internal/sql/ast"

// columnDef parses a column, and adds the keys written in it to constraints.
func (p *parser) columnDef(constraints *[]ast.Constraint) ast.ColumnDef {
	c := ast.ColumnDef{Pos: p.here()}
	switch p.tok.key {
	case "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER", "LOCALTIME", "LOCALTIMESTAMP":
		p.expected("a column's name (" + p.tok.key + " is a reserved word: put it in double quotes)")
	}
	c.Name = p.ident()
	if p.tok.kind == wordToken && p.tok.isIdent() && !p.is("COMMENT") && !p.is("MASKING") && !p.is("TAG") {
		c.Type = p.dataType()
	}
	for more := true; more; {
		if p.atConstraint() || p.is("REFERENCES") {
			*constraints = append(*constraints, p.constraint(c.Name))
		} else {
			more = p.columnClause(&c)
		}
	}
	return c
}

func (p *parser) columnClause(c *ast.ColumnDef) bool {
	at := p.here()
	p.refuse("", "WITH PROJECTION POLICY", "PROJECTION POLICY")
	switch filled := c.Default != nil || c.Identity || c.Computed != nil; {
	case filled && (p.is("DEFAULT") || p.is("AS") || p.is("AUTOINCREMENT") || p.is("IDENTITY")):
		syntaxError(at, "column %s can have only one of DEFAULT, AUTOINCREMENT and AS", c.Name)
	case p.accept("NOT", "NULL"):
		c.NotNull = true
	case p.accept("NULL"):
	case p.accept("DEFAULT"):
		c.Default = p.source()
	case p.accept("AS"):
		c.Computed = p.source()
	case p.acceptAny("AUTOINCREMENT", "IDENTITY") != "":
		c.Identity = true
		if p.accept("(") {
			c.Options = append(c.Options, p.optionValue(ast.Option{Pos: at, Name: "START"}))
			p.expect(",")
			c.Options = append(c.Options, p.optionValue(ast.Option{Pos: at, Name: "INCREMENT"}))
			p.expect(")")
		}
	case c.Mask == nil && p.acceptAny("WITH MASKING POLICY", "MASKING POLICY") != "":
		c.Mask = p.maskingPolicy()
	case p.accept("COLLATE"):
		c.Options = append(c.Options, p.optionValue(ast.Option{Pos: at, Name: "COLLATE"}))
	case p.is("COMMENT"), p.is("TAG"), p.is("WITH", "TAG"),
		c.Identity && (p.is("START") || p.is("INCREMENT") || p.is("ORDER") || p.is("NOORDER")):
		p.accept("WITH")
		c.Options = append(c.Options, p.keywordOption(ast.Option{Pos: at}))
	default:
		return false
	}
	return true
}

func (p *parser) maskingPolicy() *ast.Policy {
	policy := &ast.Policy{Name: p.name()}
	if p.accept("USING") {
		policy.Columns = enclosed(p, (*parser).ident)
	}
	return policy
}

func (p *parser) rowPolicy() *ast.Policy {
	name := p.name()
	p.expect("ON")
	return &ast.Policy{Name: name, Columns: enclosed(p, (*parser).ident)}
}

func (p *parser) atConstraint() bool {
	return p.is("CONSTRAINT") || p.is("UNIQUE") || p.is("CHECK") || p.is("PRIMARY", "KEY") || p.is("FOREIGN", "KEY")
}

// constraint parses a key or check of the table or, if one is given, of that column.
func (p *parser) constraint(column string) ast.Constraint {
	c := ast.Constraint{Pos: p.here(), Kind: "FOREIGN KEY", Columns: []string{column}}
	if p.accept("CONSTRAINT") {
		c.Name = p.ident()
	}
	if p.accept("CHECK", "(") {
		c.Kind = "CHECK"
		c.Columns = nil
		c.Check = p.source()
		p.expect(")")
		c.Options = p.constraintOptions(column == "")
		return c
	}
	if column == "" || !p.is("REFERENCES") {
		c.Kind = p.expectAny("PRIMARY KEY", "UNIQUE", "FOREIGN KEY")
	}
	if column == "" {
		c.Columns = enclosed(p, (*parser).ident)
	}
	if c.Kind == "FOREIGN KEY" {
		p.expect("REFERENCES")
		c.References = p.name()
		c.RefColumns = p.optionalIdents()
	}
	c.Options = p.constraintOptions(column == "")
	return c
}

// constraintOptions parses the flags after a constraint. Inside a column's definition, a comment is the column's.
func (p *parser) constraintOptions(withComment bool) (options ast.Options) {
	for {
		o := ast.Option{Pos: p.here()}
		o.Name = p.acceptAny("ENFORCED", "NOT ENFORCED", "DEFERRABLE", "NOT DEFERRABLE", "INITIALLY DEFERRED", "INITIALLY IMMEDIATE",
			"ENABLE", "DISABLE", "VALIDATE", "NOVALIDATE", "RELY", "NORELY", "MATCH FULL", "MATCH SIMPLE", "MATCH PARTIAL", "ON UPDATE", "ON DELETE")
		switch {
		case o.Name == "ON UPDATE", o.Name == "ON DELETE":
			o.Kind = ast.WordOption
			o.Text = p.expectAny("CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT", "NO ACTION")
		case o.Name == "" && withComment && p.is("COMMENT"):
			o = p.keywordOption(o)
		case o.Name == "":
			return options
		}
		options = append(options, o)
	}
}
