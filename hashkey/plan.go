package hashkey

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
)

// A Plan is a Config applied to the columns of one hash key or hashdiff. [Config.KeyPlan]
// and [Config.DiffPlan] make one. It is safe to use from many goroutines.
type Plan struct{ hidden[recipe] }

type hidden[T any] = private.Part[T]

// A recipe is the private part of a [Plan]. Package vault reads it, to spell the same hash in SQL.
type recipe struct {
	Config  Config // never the zero Config, and with no Tokens
	Columns int    // how many columns it takes
	Parts   []part // joined by Config.Separator
	AllNull AllNull
	TrimEnd bool // separators at the end of the text are cut
}

// A part is one piece of the hashed text: a column, or a constant.
type part struct {
	Column int    // which of the plan's columns, or -1 for a constant
	Rules  Rules  // for a column
	Text   string // for a constant, already standardised
}

// A Group is a run of columns in a hash key. A hub's key has one; a link's has one for each hub.
type Group struct {
	Columns       int
	CollisionCode string // replaces that of the Config
	Dependent     bool   // the columns are a link's dependent child keys, which take no tenant or collision code
}

// KeyPlan returns the plan for a hash key whose columns fall into the given groups.
func (c Config) KeyPlan(groups ...Group) (*Plan, error) {
	c = c.resolved()
	p := &recipe{Config: c, AllNull: c.Keys.AllNull}
	for _, g := range groups {
		if g.Columns < 1 {
			return nil, fault.Invalid("a business key needs at least one column")
		}
		for _, prefix := range [...]string{c.Tenant, cmp.Or(g.CollisionCode, c.CollisionCode)} {
			if prefix == "" || g.Dependent {
				continue
			}
			text, _, err := c.appendPart(nil, prefix, &c.Keys)
			if err != nil {
				return nil, cmp.Or(c.Check(), err)
			}
			p.Parts = append(p.Parts, part{Column: -1, Text: string(text)})
		}
		for range g.Columns {
			p.Parts = append(p.Parts, part{Column: p.Columns, Rules: c.Keys})
			p.Columns++
		}
	}
	return p.checked()
}

// DiffPlan returns the plan for a hashdiff. Its columns are the given number of
// business keys, which count only under KeysInDiff, and then the named attributes.
func (c Config) DiffPlan(keys int, attributes ...string) (*Plan, error) {
	if keys < 0 {
		return nil, fault.Invalid("a hashdiff cannot have %d business keys", keys)
	}
	c = c.resolved()
	p := &recipe{Config: c, Columns: keys + len(attributes), AllNull: c.Diffs.AllNull, TrimEnd: c.TrimDiffEnd}
	for i := 0; c.KeysInDiff && i < keys; i++ {
		p.Parts = append(p.Parts, part{Column: i, Rules: c.Keys})
	}
	first := len(p.Parts)
	for i := range attributes {
		p.Parts = append(p.Parts, part{Column: keys + i, Rules: c.Diffs})
	}
	if c.SortDiff {
		// The tools sort lower-cased names, which puts an underscore before every letter.
		name := func(a part) string { return value.Lower(attributes[a.Column-keys]) }
		slices.SortStableFunc(p.Parts[first:], func(a, b part) int { return strings.Compare(name(a), name(b)) })
	}
	return p.checked()
}

func (p *recipe) checked() (*Plan, error) {
	if len(p.Parts) == 0 {
		return nil, fault.Invalid("a hash needs at least one column")
	}
	if err := p.Config.Check(); err != nil {
		return nil, err
	}
	return p.plan(), nil
}

func (p *recipe) plan() *Plan {
	plan := &Plan{}
	*private.Of(&plan.hidden) = *p
	return plan
}

// Longer returns the plan of a hashdiff with one more attribute at its end.
func (p *recipe) Longer() *Plan {
	longer := *p
	longer.Columns, longer.Parts = p.Columns+1, append(slices.Clip(p.Parts), part{Column: p.Columns, Rules: p.Config.Diffs})
	return longer.plan()
}
