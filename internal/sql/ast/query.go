package ast

// A Query is a whole query. It is a Stmt, and in parentheses it is a Body.
type Query struct {
	Pos
	With          []CTE
	Recursive     bool // the word was written; a CTE may refer to itself without it
	Body          Body
	OrderBy       []Order
	Limit, Offset Expr // nil when absent or unlimited (NULL, ''); FETCH is a Limit
}

// A CTE is one named query of WITH.
type CTE struct {
	Pos
	Name    string
	Columns []string
	Query   *Query
	Uses    int // about how often the rest of its query names it
}

// A Body is a *Select, *SetOp, *Values or *Query.
type Body interface {
	Node
	body()
}

// A Select is one SELECT, without ORDER BY and LIMIT.
type Select struct {
	Pos
	Distinct bool
	Top      Expr
	Items    []Item
	From     From // nil when there is none; commas are CROSS joins
	// StartWith and ConnectBy make the rows of From a hierarchy. See PRIOR in [Call].
	StartWith, ConnectBy Expr
	Where                Expr
	GroupBy              []Group
	GroupAll             bool // GROUP BY ALL
	Having               Expr
	Qualify              Expr
}

// An Item is one entry of a select list.
type Item struct {
	Expr  Expr
	Alias string
	Text  string // the expression as written
}

// A Group is one element of GROUP BY: a plain key, or the grouping sets that a
// ROLLUP, CUBE or GROUPING SETS stands for. The query's sets are the cross
// product of its elements' sets. One key is the same Expr in all its sets.
type Group struct {
	Expr Expr     // a plain key, or nil
	Sets [][]Expr // when Expr is nil
}

// A SetOp combines two or more inputs, from left to right.
type SetOp struct {
	Pos
	Op     string // "UNION", "INTERSECT" or "EXCEPT" (MINUS too)
	All    bool
	ByName bool
	Inputs []Body
}

// Values is VALUES (...), (...). The rows have the same length.
type Values struct {
	Pos
	Rows [][]Expr
}

// A From is a *Table, *Derived, *TableFunc, *StageScan, *Directory, *Alias, *Join,
// *Pivot, *Unpivot or *Sample.
type From interface {
	Node
	from()
}

// A Table is a table, view, stream or CTE.
type Table struct {
	Name
	Changes  string  // CHANGES(INFORMATION => ...): "", "DEFAULT" or "APPEND_ONLY"
	At       *Travel // AT or BEFORE
	End      *Travel
	Boundary bool // it is inside DYNAMIC_TABLE_REFRESH_BOUNDARY()
}

// A Travel is AT(Kind => Value) or BEFORE(Kind => Value).
type Travel struct {
	Pos
	Before bool
	Kind   string // "TIMESTAMP", "OFFSET", "STATEMENT" or "STREAM"
	Value  Expr
}

// A Derived is a subquery, or VALUES, in FROM.
type Derived struct {
	Pos
	Query   *Query
	Lateral bool
}

// A TableFunc is TABLE(f(...)) or LATERAL f(...). Either may refer to the tables on its left.
type TableFunc struct{ *Call }

// A StageScan reads staged files: @stage/path (FILE_FORMAT => ..., PATTERN => ...).
type StageScan struct {
	Location
	Options Options
}

// A Directory is DIRECTORY(@stage).
type Directory struct{ Location }

// An Alias names its source, and perhaps the source's columns.
type Alias struct {
	Pos
	Source  From
	Name    string
	Columns []string
}

// A Join joins two sources.
type Join struct {
	Pos
	Kind        string // "INNER", "LEFT", "RIGHT", "FULL", "CROSS" or "ASOF"
	Natural     bool
	Left, Right From
	On          Expr // Snowflake lets any join leave it out
	Using       []string
	Match       Expr // MATCH_CONDITION of an ASOF join
}

// A Pivot is Source PIVOT(Aggregate FOR Column IN (...)). With neither Values nor Query it is IN (ANY).
type Pivot struct {
	Pos
	Source    From
	Aggregate *Call
	Suffix    string // the aggregate's alias
	Column    Name
	Values    []Item
	Query     *Query
	OrderBy   []Order // of ANY
	Default   Expr    // DEFAULT ON NULL
}

// An Unpivot is Source UNPIVOT(Value FOR Label IN (Columns)).
type Unpivot struct {
	Pos
	Source       From
	IncludeNulls bool
	Value, Label string
	Columns      []Rename // To is From unless it has an alias
}

// A Sample is Source SAMPLE (Size [ROWS]) [SEED (Seed)].
type Sample struct {
	Pos
	Source     From
	Block      bool // SYSTEM or BLOCK
	Rows       bool // Size is a count, not a percentage
	Size, Seed Expr
}

func (*Select) body() {}
func (*SetOp) body()  {}
func (*Values) body() {}
func (*Query) body()  {}

func (*Table) from()     {}
func (*Derived) from()   {}
func (*TableFunc) from() {}
func (*StageScan) from() {}
func (*Directory) from() {}
func (*Alias) from()     {}
func (*Join) from()      {}
func (*Pivot) from()     {}
func (*Unpivot) from()   {}
func (*Sample) from()    {}
