package function

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

// A Class says how a function is called.
type Class uint8

// The classes. An Aggregate can be used with OVER too.
const (
	Unknown Class = iota
	Scalar
	Aggregate
	Window
	Table
)

// An entry defines a function. It has one of the four binders.
type entry struct {
	names      []string
	signature  signature
	parameters []string // the names by which arguments may be given
	unlisted   bool     // an operator, which no user calls by name

	scalar    func(*call) rel.Expr
	aggregate func(*call) *rel.Aggregator
	window    func(*call) *rel.WindowFunc
	table     func(*call) *rel.Expand
	clauses   clauses
}

func define(names, signature string) entry {
	return entry{names: strings.Fields(names), signature: parseSignature(signature)}
}

func custom(names, signature string, bind func(*call) rel.Expr) entry {
	e := define(names, signature)
	e.scalar = bind
	return e
}

func operator(name, signature string, bind func(*call) rel.Expr) entry {
	return entry{names: []string{name}, signature: parseSignature(signature), scalar: bind, unlisted: true}
}

func strict(names, signature string, b body) entry {
	return custom(names, signature, func(c *call) rel.Expr { return c.strict(c.result, b) })
}

func lenient(names, signature string, b body) entry {
	return custom(names, signature, func(c *call) rel.Expr { return c.lenient(c.result, b) })
}

func vectorized(names, signature string, k kernel) entry {
	return custom(names, signature, func(c *call) rel.Expr { return c.vectorized(c.result, k) })
}

func (e entry) named(parameters ...string) entry {
	e.parameters = parameters
	return e
}

// withTry returns e and its TRY_ twin, which gives NULL where e fails on a value.
func withTry(e entry) []entry {
	twin := e
	twin.names = nil
	for _, name := range e.names {
		twin.names = append(twin.names, "TRY_"+name)
	}
	twin.scalar = func(c *call) rel.Expr {
		c.try = true
		return e.scalar(c)
	}
	return []entry{e, twin}
}

// A Family is a group of related functions.
type Family struct {
	Name      string
	Functions []string // sorted
}

type family struct {
	name    string
	entries [][]entry
}

// families is set by init, since binders refer to the registry that lists them.
var families []family

func init() {
	families = []family{
		{"Conditional", [][]entry{comparisonOperators, conditionalFunctions}},
		{"Conversion", [][]entry{conversionFunctions}},
		{"Numeric", [][]entry{arithmeticOperators, numericFunctions}},
		{"Bitwise", [][]entry{bitwiseFunctions}},
		{"String and binary", [][]entry{stringFunctions, collationFunctions, likeFunctions, encodingFunctions}},
		{"Regular expression", [][]entry{regexpFunctions}},
		{"Hash", [][]entry{hashFunctions}},
		{"Date and time", [][]entry{dateFunctions}},
		{"Semi-structured", [][]entry{variantFunctions, arrayFunctions, objectFunctions}},
		{"Metadata", [][]entry{metadataFunctions}},
		{"Data generation", [][]entry{randomFunctions}},
		{"Aggregate", [][]entry{aggregateFunctions, collectingFunctions, statisticalFunctions}},
		{"Window", [][]entry{windowFunctions}},
		{"Table", [][]entry{tableFunctions}},
	}
}

var registry = sync.OnceValue(func() map[string]*entry {
	byName := make(map[string]*entry, 512)
	for _, f := range families {
		for _, entries := range f.entries {
			for i := range entries {
				for _, name := range entries[i].names {
					byName[name] = &entries[i]
				}
			}
		}
	}
	return byName
})

// Families lists every function that can be called by name.
func Families() []Family {
	list := make([]Family, len(families))
	for i, f := range families {
		list[i].Name = f.name
		for _, e := range slices.Concat(f.entries...) {
			if !e.unlisted {
				list[i].Functions = append(list[i].Functions, e.names...)
			}
		}
		slices.Sort(list[i].Functions)
	}
	return list
}

// ClassOf returns the class of the function or operator with a name in upper case.
func ClassOf(name string) Class {
	switch e := registry()[name]; {
	case e == nil:
		return Unknown
	case e.aggregate != nil:
		return Aggregate
	case e.window != nil:
		return Window
	case e.table != nil:
		return Table
	}
	return Scalar
}

// NotFound returns the error for a name that no function has: unsupported if
// Snowflake has one, else unknown, with the nearest of the built-in and other names.
func NotFound(name string, others ...string) error {
	if name == "**" {
		return fault.Unsupported("the spread operator ** here; it may stand in a list of IN, or of a function's arguments")
	}
	if InSnowflake(name) {
		return fault.Unsupported("the function %s", name)
	}
	hint := fault.Suggest(name, append(slices.Sorted(maps.Keys(registry())), others...))
	return fault.UnknownFunction.Errorf("Unknown function %s.%s", name, hint)
}

// An Env is what binding needs to know of the session.
type Env struct {
	Settings *value.Settings // nil for the defaults
}

// Bind applies a scalar function, or an operator by its canonical name in package ast.
func Bind(env Env, name string, args []rel.Expr) (rel.Expr, error) {
	return BindNamed(env, name, args, nil)
}

// BindNamed is [Bind] for a call with names, as in ast.Call.ArgNames.
func BindNamed(env Env, name string, args []rel.Expr, names []string) (rel.Expr, error) {
	c, e := begin(env, name, Scalar, args, names)
	if c.err != nil {
		return nil, c.err
	}
	if name == "COLLATE" { // never folded, so that it keeps its precedence
		return c.finish(e.scalar(c))
	}
	return c.finish(c.fold(c.collated(e.scalar)))
}

// begin finds a function of the given class, and converts the arguments to its signature.
func begin(env Env, name string, class Class, args []rel.Expr, names []string) (*call, *entry) {
	c := newCall(env, name)
	e := registry()[name]
	c.args = slices.Clone(args)
	switch found := ClassOf(name); {
	case found == Unknown:
		c.note(NotFound(name))
	case found == class, found == Aggregate && class == Window:
		c.arrange(e, names)
		c.checkIntervals()
		c.coerce(e.signature)
	case found == Window:
		c.invalid("Missing window specification for function [%s]", name)
	case found == Table:
		c.invalid("%s is a table function: use it in FROM, as TABLE(%[1]s(...))", name)
	case class == Window:
		c.invalid("Invalid function type [%s] for window function", name)
	default:
		c.invalid("function %s cannot be used here", name)
	}
	return c, e
}

// arrange puts named arguments in their places, with NULL for those that a table function is not given.
func (c *call) arrange(e *entry, names []string) {
	if names == nil {
		return
	}
	parameters := e.parameters
	placed := make([]rel.Expr, max(len(parameters), len(names)))
	count := 0
	for i, name := range names {
		place := i
		if name != "" {
			place = slices.Index(parameters, name)
		}
		if name == "" && i > 0 && names[i-1] != "" {
			c.invalid("function %s has a positional argument after a named one", c.name)
			return
		}
		if place < 0 || placed[place] != nil {
			c.invalid("invalid or repeated argument %s for function %s", name, c.name)
			return
		}
		placed[place] = c.args[i]
		count = max(count, place+1)
	}
	c.args = placed[:count]
	for i, arg := range c.args {
		switch {
		case arg != nil:
		case i < e.signature.required || e.table == nil:
			c.invalid("missing required argument [%s] for function [%s]", parameters[i], c.name)
		default:
			c.args[i] = nullLiteral
		}
	}
}
