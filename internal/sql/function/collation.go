package function

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var collationFunctions = []entry{
	custom("COLLATE", "text, text", func(c *call) rel.Expr {
		collation, err := value.ParseCollation(c.constant(1).Text())
		if err != nil {
			return c.note(err)
		}
		return c.vectorized(value.Collated(c.args[0].Type(), collation), func(t value.Type, args []*value.Vector, _ int) (*value.Vector, error) {
			return args[0].As(t), nil
		})
	}),
	custom("COLLATION", "text", func(c *call) rel.Expr {
		spec := null
		if collation := value.CollationOf(c.args[0].Type()); collation != nil {
			spec = value.NewText(collation.String())
		}
		return rel.NewConst(spec, value.Text.Type())
	}),
}

// What functions of text do with a collated argument. Comparisons are in [call.comparable]. The rest pay it no heed.
var (
	// keepsCollation are those whose result has the collation.
	keepsCollation = wordSet(`|| CONCAT CONCAT_WS INITCAP INSERT LEFT LOWER LPAD LTRIM REPEAT REPLACE REVERSE RIGHT RPAD RTRIM
		SPLIT_PART SUBSTR SUBSTRING TO_CHAR TO_VARCHAR TRIM UPPER`)
	// matchesFolded are those that look for one text in another, and say only whether they found it.
	matchesFolded = wordSet(`CONTAINS ENDSWITH ILIKE LIKE STARTSWITH`, "LIKE ANY", "LIKE ALL", "ILIKE ANY")
	// matchesExactly are those that look for text, and that firn can run only where the collation ignores no difference.
	matchesExactly = wordSet(`CHARINDEX EDITDISTANCE JAROWINKLER_SIMILARITY POSITION REGEXP REGEXP_COUNT REGEXP_EXTRACT_ALL REGEXP_INSTR
		REGEXP_LIKE REGEXP_REPLACE REGEXP_SUBSTR REGEXP_SUBSTR_ALL REPLACE RLIKE SPLIT SPLIT_PART STRTOK STRTOK_TO_ARRAY TRANSLATE`)
)

// collated binds a scalar function under the collation of its arguments.
func (c *call) collated(bind func(*call) rel.Expr) rel.Expr {
	if !slices.ContainsFunc(c.args, hasCollation) || !keepsCollation[c.name] && !matchesFolded[c.name] && !matchesExactly[c.name] {
		return bind(c)
	}
	collation := c.collation(c.args)
	switch {
	case collation.IsExact():
	case matchesFolded[c.name] && collation.CanFold():
		for i, arg := range c.args {
			c.args[i] = c.folded(arg, collation)
		}
	case matchesFolded[c.name], matchesExactly[c.name]:
		c.refuseCollation()
	}
	e := bind(c)
	if keepsCollation[c.name] && e.Type().Kind == value.Text {
		return rel.Cast(e, value.Collated(e.Type(), collation))
	}
	return e
}

func (c *call) refuseCollation() {
	if collation := c.collation(c.args); !collation.IsExact() {
		c.note(fault.Unsupported("%s of text with the collation '%s'; drop it with COLLATE(x, '')", c.name, collation))
	}
}

func hasCollation(e rel.Expr) bool { return value.CollationOf(e.Type()) != nil }

// collation returns the collation that exprs share. One from the function COLLATE beats a column's.
func (c *call) collation(exprs []rel.Expr) (chosen *value.Collation) {
	explicit := slices.ContainsFunc(exprs, isCollatedExplicitly)
	for _, e := range exprs {
		switch own := value.CollationOf(e.Type()); {
		case own == nil || explicit && !isCollatedExplicitly(e):
		case chosen != nil && chosen != own:
			c.invalid("Incompatible collations: '%s' and '%s'", chosen, own)
		default:
			chosen = own
		}
	}
	return chosen
}

func isCollatedExplicitly(e rel.Expr) bool {
	made, ok := e.(*rel.Call)
	return ok && hasCollation(e) && (made.Name == "COLLATE" || slices.ContainsFunc(made.Args, isCollatedExplicitly))
}

// sortKey returns bytes that compare as e does under a collation.
func (c *call) sortKey(e rel.Expr, collation *value.Collation) rel.Expr {
	made := c.with("SORT KEY", e).vectorized(value.Binary.Type(), func(_ value.Type, args []*value.Vector, _ int) (*value.Vector, error) {
		return value.SortKeys(args[0], collation), nil
	})
	made.Detail = collation
	return c.fold(made)
}

// folded returns e without the differences that a collation ignores.
func (c *call) folded(e rel.Expr, collation *value.Collation) rel.Expr {
	made := c.with("FOLD", e).strict(value.Text.Type(), func(r *row) value.Value { return value.NewText(collation.Fold(r.text(0))) })
	made.Detail = collation
	return c.fold(made)
}
