package ast

// A Statement is one statement of a script or block, with its source.
type Statement struct {
	Pos
	Stmt  Stmt
	Text  string // without the final semicolon and the comments around it
	Binds int    // the number of question marks, or the highest :n
	Async bool   // in a script: it was written ASYNC (...)
}

// A Stmt is a *Query or one of the statement nodes of this package.
type Stmt interface {
	Node
	stmt()
}

// Insert is INSERT [OVERWRITE] INTO. A VALUES clause is a Query whose Body is *Values.
type Insert struct {
	Pos
	Overwrite bool
	Table     Name
	Columns   []Name
	Query     *Query

	// Deleting limits OVERWRITE to some rows. It may name the table by Alias, and both it and Query may read Using.
	Deleting Expr
	Alias    string
	Using    *CTE
}

// MultiInsert is INSERT ALL or INSERT FIRST.
type MultiInsert struct {
	Pos
	Overwrite bool
	First     bool
	Branches  []Branch // the unconditional form has one, with no When
	Else      []Into
	Query     *Query
}

// A Branch is WHEN ... THEN INTO ... INTO ...
type Branch struct {
	When Expr
	Into []Into
}

// An Into is one target of a MultiInsert.
type Into struct {
	Table   Name
	Columns []Name
	Values  []Expr // nil for the query's columns
}

// A Target is the table that a statement changes.
type Target struct {
	Name
	Alias string
}

// An Assignment is column = value. The column may be qualified.
type Assignment struct {
	Column Name
	Value  Expr
}

// Update is UPDATE ... SET ... [FROM ...].
type Update struct {
	Pos
	Table Target
	Set   []Assignment
	From  From
	Where Expr
}

// Delete is DELETE FROM ... [USING ...].
type Delete struct {
	Pos
	Table Target
	Using From
	Where Expr
}

// Merge is MERGE INTO.
type Merge struct {
	Pos
	Table   Target
	Using   From
	On      Expr
	Clauses []MergeClause
}

// A MergeClause is WHEN [NOT] MATCHED [AND Condition] THEN Action.
type MergeClause struct {
	Pos
	Action    string // "UPDATE" or "DELETE" when matched, "INSERT" when not
	Condition Expr
	ByName    bool // ALL BY NAME
	Set       []Assignment
	Columns   []Name
	Values    []Expr
}

// Truncate is TRUNCATE [TABLE].
type Truncate struct {
	Pos
	Table    Name
	IfExists bool
}

// Load is COPY INTO a table.
type Load struct {
	Pos
	Table   Name
	Columns []Name
	From    Location // the table's own stage when there is no FROM
	Select  *Select  // the transformation; its From is a *StageScan of the same Location, perhaps in an *Alias
	Options Options
}

// Unload is COPY INTO a location. FROM t is given as SELECT * FROM t.
type Unload struct {
	Pos
	To          Location
	Query       *Query
	PartitionBy Expr
	Options     Options
}

// CopyFiles is COPY FILES. It has a From or a Query.
type CopyFiles struct {
	Pos
	To, From Location
	Query    *Query // of each file's location and, perhaps, its new name
	Options  Options
}

// Files is PUT, GET, LIST or REMOVE.
type Files struct {
	Pos
	Verb    string
	Local   string // the file:// URL of PUT and GET
	Stage   Location
	Options Options
}

// Transaction is BEGIN, COMMIT or ROLLBACK.
type Transaction struct {
	Pos
	Verb string
	Name string
}

// Set is SET a = x or SET (a, b) = (x, y). SET (a, b) = (SELECT ...) has one value, a *Subquery.
type Set struct {
	Pos
	Names  []string
	Values []Expr
}

// Unset drops session variables.
type Unset struct {
	Pos
	Names []string
}

// Use is USE. Its Kind is "DATABASE", "SCHEMA", "WAREHOUSE", "ROLE",
// "SECONDARY ROLES", or "" when none was written.
type Use struct {
	Pos
	Kind  string
	Name  Name
	Roles []Name // of SECONDARY ROLES, unless Name is ALL or NONE
}

// CallProcedure is CALL.
type CallProcedure struct {
	Pos
	Name     Name
	Args     []Expr
	ArgNames []string // as in Call
	Into     string   // INTO :variable
	With     *Create  // WITH name AS PROCEDURE, which lasts for this call
}

// ExecuteTask is EXECUTE TASK or EXECUTE ALERT.
type ExecuteTask struct {
	Pos
	Alert     bool
	Name      Name
	RetryLast bool
	Options   Options // USING CONFIG = ...; AWAIT and RETRY GRAPH RUN GROUP 'id' are options of those names
}

// ExecuteImmediate is EXECUTE IMMEDIATE.
type ExecuteImmediate struct {
	Pos
	SQL   Expr
	Using []Expr
}

// Explain is EXPLAIN.
type Explain struct {
	Pos
	Format    string // "", "TABULAR", "JSON" or "TEXT"
	Statement Statement
}

func (*Query) stmt()            {}
func (*Insert) stmt()           {}
func (*MultiInsert) stmt()      {}
func (*Update) stmt()           {}
func (*Delete) stmt()           {}
func (*Merge) stmt()            {}
func (*Truncate) stmt()         {}
func (*Load) stmt()             {}
func (*Unload) stmt()           {}
func (*CopyFiles) stmt()        {}
func (*Files) stmt()            {}
func (*Transaction) stmt()      {}
func (*Set) stmt()              {}
func (*Unset) stmt()            {}
func (*Use) stmt()              {}
func (*CallProcedure) stmt()    {}
func (*ExecuteTask) stmt()      {}
func (*ExecuteImmediate) stmt() {}
func (*Explain) stmt()          {}
