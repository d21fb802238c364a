package ast

// A Block is Snowflake Scripting's [DECLARE ...] BEGIN ... [EXCEPTION ...] END.
// The other statements of this file occur only inside one.
type Block struct {
	Pos
	Declare  []*Declare
	Body     []Statement
	Handlers []Handler
	Label    string
	// Flow marks a chain of SQL statements joined by ->>, which has only a Body. In it, FROM $n
	// is given as RESULT_SCAN of a [Bind] whose Name is "$n".
	Flow bool
}

// A Handler is WHEN a OR b THEN ... The names include OTHER, STATEMENT_ERROR and EXPRESSION_ERROR.
type Handler struct {
	Pos
	Exceptions []string
	Continue   bool // a CONTINUE handler
	Body       []Statement
}

// Declare is one entry of DECLARE, or a LET.
type Declare struct {
	Pos
	Name    string
	Kind    string     // "VARIABLE", "CURSOR", "RESULTSET", "EXCEPTION" or "PROCEDURE"
	Type    Type       // its Name is "" when it is to be inferred
	Value   Expr       // a variable's value; the *Column naming a cursor's RESULTSET
	Query   *Statement // of a cursor or RESULTSET; for a variable, a statement such as CALL that gives its value
	Code    int        // of an exception; 0 when left out
	Message string

	// Of a procedure.
	Params  []Param
	Returns *Returns
	Body    *Block
}

// Assign is name := value. A statement in parentheses is in Query, and if it
// is a query it is in Value too: the variable's kind decides which is meant.
type Assign struct {
	Pos
	Name  string
	Value Expr
	Query *Statement
}

// SelectInto is SELECT ... INTO :a, :b.
type SelectInto struct {
	Pos
	Query *Query
	Into  []string
}

// If is IF or CASE. With an Operand, each arm's When is a value to compare it with.
type If struct {
	Pos
	Operand Expr
	Arms    []Arm
	Else    []Statement
}

// An Arm is one branch of an If.
type Arm struct {
	When Expr
	Body []Statement
}

// Loop is any loop. Plain LOOP has no clause set.
type Loop struct {
	Pos
	While, Until Expr
	Variable     string     // of FOR
	Cursor       string     // FOR row IN cursor, or RESULTSET
	Query        *Statement // FOR row IN (query)
	From, To     Expr       // FOR i IN [REVERSE] From TO To
	Reverse      bool
	Body         []Statement
	Label        string
}

// Jump is BREAK (EXIT) or CONTINUE (ITERATE).
type Jump struct {
	Pos
	Continue bool
	Label    string
}

// Return is RETURN. For RETURN TABLE(x), Value is x: a *Column, or a *Call of RESULTSET_FROM_CURSOR.
type Return struct {
	Pos
	Value Expr // nil for a bare RETURN
	Table bool
}

// Raise is RAISE. With no Name it raises the exception being handled.
type Raise struct {
	Pos
	Name string
}

// Cursor is OPEN, FETCH or CLOSE.
type Cursor struct {
	Pos
	Verb  string
	Name  string
	Using []Expr
	Into  []string
}

// Await is AWAIT or CANCEL, of the child job that fills a RESULTSET.
type Await struct {
	Pos
	Name   string // "" for AWAIT ALL
	Cancel bool
}

// Nothing is the statement NULL.
type Nothing struct{ Pos }

func (*Block) stmt()      {}
func (*Declare) stmt()    {}
func (*Assign) stmt()     {}
func (*SelectInto) stmt() {}
func (*If) stmt()         {}
func (*Loop) stmt()       {}
func (*Jump) stmt()       {}
func (*Return) stmt()     {}
func (*Raise) stmt()      {}
func (*Cursor) stmt()     {}
func (*Await) stmt()      {}
func (*Nothing) stmt()    {}
