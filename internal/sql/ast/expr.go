package ast

// An Expr is a *Literal, *Column, *Positional, *Variable, *Bind, *Call, *Cast,
// *Subquery, *Quantified, *Star or *Lambda. Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

// A LiteralKind says how a literal was written.
type LiteralKind uint8

// The kinds of literal.
const (
	Null    LiteralKind = iota
	Boolean             // Text is TRUE or FALSE
	Number              // Text is as written; a minus sign before a number is part of it
	String              // Text has its escapes resolved
	Binary              // x'...': Text is the hex digits
	Default             // the word DEFAULT, in VALUES or SET
)

// A Literal is a constant. DATE '...' and its like are a Cast of a String.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// A Column is a bare name: a column, a select alias, seq.NEXTVAL or, in a
// script's own expressions, a variable or a field of a loop's row.
type Column struct{ Name }

// A Positional is $1 or t.$1.
type Positional struct {
	Pos
	Table []string
	Index int // from 1
}

// A Variable is the session variable $name.
type Variable struct {
	Pos
	Name string
}

// A Bind is ? or :1, which have an Index, or :name, which has a Name.
type Bind struct {
	Pos
	Index int    // from 1; question marks are numbered within their Statement
	Name  string // folded like an identifier
}

// A Call is a function call, an operator or a special form. The canonical names:
//
//	AND, OR, ||                       two or more arguments
//	NOT, NEGATE, UNARY PLUS           one
//	+ - * / % = <> < <= > >=          two
//	IS NULL                           x
//	IS DISTINCT FROM                  x, y
//	BETWEEN                           x, low, high
//	IN                                x, item...
//	LIKE, ILIKE                       x, pattern[, escape]
//	LIKE ANY, LIKE ALL, ILIKE ANY     x, escape or NULL, pattern...
//	RLIKE                             x, pattern (REGEXP too)
//	CASE                              condition, result, ...[, else]
//	CASE OF                           x, value, result, ...[, else]
//	ROW                               a tuple; only under a comparison, IN or Quantified
//	GET                               x:key, x.key and x[index]
//	INTERVAL                          a string such as '1 day, 2 hours'
//	ARRAY_CONSTRUCT, OBJECT_CONSTRUCT [...] and {...}
//	COLLATE                           x, specification
//	PRIOR, CONNECT_BY_ROOT            x, in a query with CONNECT BY
//
// Negated forms (NOT IN, IS NOT NULL ...) are NOT around the plain form. EXTRACT
// is DATE_PART, and POSITION(a IN b) is POSITION(a, b). A bare date part, as in
// DATEADD(day, ...), is a String. CURRENT_DATE and its kin are calls even without
// parentheses. All of these mean what package function says, so a planner binds
// the arguments and passes them on.
type Call struct {
	Pos
	Name      string
	Qualifier []string // the database and schema before Name
	Args      []Expr
	ArgNames  []string // nil, or for each argument the name before =>, or ""

	Distinct    bool
	WithinGroup []Order
	Nulls       string // "", "IGNORE" or "RESPECT"
	FromLast    bool   // NTH_VALUE(...) FROM LAST
	Over        *Window
}

// A Window is an OVER clause.
type Window struct {
	PartitionBy []Expr
	OrderBy     []Order
	Frame       *Frame
}

// A Frame is ROWS or RANGE BETWEEN Start AND End.
type Frame struct {
	Range      bool
	Start, End Bound
}

// A BoundKind is one end of a frame. The kinds are in the order of the rows.
type BoundKind uint8

// The kinds of bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// A Bound has an Offset when it is Preceding or Following.
type Bound struct {
	Kind   BoundKind
	Offset Expr
}

// An Order is one sort key. ORDER BY ALL has a *Star.
type Order struct {
	Expr  Expr
	Desc  bool
	Nulls string // "", "FIRST" or "LAST"
}

// A Cast is x::type, CAST or TRY_CAST.
type Cast struct {
	Pos
	Expr Expr
	Type Type
	Try  bool
}

// A Subquery is a scalar subquery, or EXISTS.
type Subquery struct {
	Pos
	Query  *Query
	Exists bool
}

// A Quantified is Left Op ANY|ALL (Query). IN (query) is = ANY, and NOT IN is NOT around it.
type Quantified struct {
	Pos
	Left  []Expr // several for a tuple
	Op    string
	All   bool
	Query *Query
}

// A Star is * or t.*, in a select list or as an argument: COUNT(*), HASH(*), {*}.
type Star struct {
	Pos
	Table   []string
	ILike   *string
	Exclude []string
	Replace []Item
	Rename  []Rename
}

// A Rename is From AS To.
type Rename struct{ From, To string }

// A Lambda is an argument of FILTER, TRANSFORM or REDUCE.
type Lambda struct {
	Pos
	Params []Param // a Type with no Name was left out
	Body   Expr
}

// A Source is an expression with the text that it was parsed from.
type Source struct {
	Expr Expr
	Text string
}

func (*Literal) expr()    {}
func (*Column) expr()     {}
func (*Positional) expr() {}
func (*Variable) expr()   {}
func (*Bind) expr()       {}
func (*Call) expr()       {}
func (*Cast) expr()       {}
func (*Subquery) expr()   {}
func (*Quantified) expr() {}
func (*Star) expr()       {}
func (*Lambda) expr()     {}

// Walk calls visit for e and, where visit returns true, for the expressions
// inside it, window clauses included. It does not enter a subquery's Query.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	switch e := e.(type) {
	case *Call:
		walkAll(e.Args, visit)
		walkOrder(e.WithinGroup, visit)
		if w := e.Over; w != nil {
			walkAll(w.PartitionBy, visit)
			walkOrder(w.OrderBy, visit)
			if w.Frame != nil {
				Walk(w.Frame.Start.Offset, visit)
				Walk(w.Frame.End.Offset, visit)
			}
		}
	case *Column:
		Walk(e.Dynamic, visit)
	case *Cast:
		Walk(e.Expr, visit)
	case *Quantified:
		walkAll(e.Left, visit)
	case *Star:
		for _, item := range e.Replace {
			Walk(item.Expr, visit)
		}
	case *Lambda:
		Walk(e.Body, visit)
	}
}

func walkAll(list []Expr, visit func(Expr) bool) {
	for _, e := range list {
		Walk(e, visit)
	}
}

func walkOrder(keys []Order, visit func(Expr) bool) {
	for _, k := range keys {
		Walk(k.Expr, visit)
	}
}
