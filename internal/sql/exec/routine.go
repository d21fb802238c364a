package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Routine is the Spec of a function or procedure.
type Routine struct {
	Name     string
	Params   []storage.Column
	Result   value.Type
	IsTable  bool
	Columns  []storage.Column // of a table; nil if it does not say
	Language string
	Text     string

	defaults []*ast.Source // by parameter
	notNull  bool
	// One of these is the body, unless the language is not known.
	block   *ast.Block
	expr    ast.Expr
	query   *ast.Query
	foreign Body
}

// A Body runs a routine that is not written in SQL.
type Body func(*Invocation) (Returned, error)

// An Invocation is one call of a [Body].
type Invocation struct {
	*Routine
	Context context.Context
	Store   *storage.Store
	// Random returns a number that follows the account's seed.
	Random   func() uint64
	Args     []value.Value
	Settings *value.Settings
	Session  *Session // nil in a function, which cannot run SQL
}

// invocation prepares a call of r's body as part of the run x.
func (r *Routine) invocation(ctx context.Context, x *rel.Exec, args []value.Value) *Invocation {
	return &Invocation{Routine: r, Context: ctx, Store: (*storage.Store)(private.Of(x.Tx).Store()), Args: args, Settings: x.Settings, Random: func() uint64 { return x.Random().Uint64() }}
}

// Returned is a body's value, which is then cast to the routine's type, or the rows of its table.
type Returned struct {
	Value value.Value
	Rows  [][]value.Value
}

var languages = map[string]func(*Routine) (Body, error){}

// RegisterLanguage has compile make the bodies of routines in a language. Call it from an init function.
func RegisterLanguage(name string, compile func(*Routine) (Body, error)) { languages[name] = compile }

func init() {
	allowed := merged(commonOptions, logOptions, recorded("COPY~GRANTS LANGUAGE STRICT CALLED~ON~NULL~INPUT IMMUTABLE VOLATILE MEMOIZABLE "+
		"RUNTIME_VERSION PACKAGES IMPORTS HANDLER TARGET_PATH SECRETS EXTERNAL_ACCESS_INTEGRATIONS ARTIFACT_REPOSITORY "+
		"API_INTEGRATION HEADERS CONTEXT_HEADERS MAX_BATCH_ROWS COMPRESSION REQUEST_TRANSLATOR RESPONSE_TRANSLATOR"))
	for kind, own := range map[catalog.Kind]options{catalog.Function: nil, catalog.Procedure: {"EXECUTE AS": oneOf("OWNER", "CALLER")}} {
		kinds[kind] = &objectKind{
			options: merged(allowed, own), modifiers: "TEMPORARY SECURE", renames: true,
			permanent: "LANGUAGE STRICT CALLED~ON~NULL~INPUT IMMUTABLE VOLATILE MEMOIZABLE RUNTIME_VERSION PACKAGES IMPORTS HANDLER TARGET_PATH",
			signature: signatureOf, create: createRoutine, alter: alterRoutine, clone: cloneWithContainer,
			reconcile: func(st *statement, c *ast.Create, o *catalog.Object) (err error) {
				catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) { err = createRoutine(st, c, o, nil) })
				return err
			},
			header: "created_on:time name schema_name is_builtin is_aggregate is_ansi min_num_arguments:int max_num_arguments:int arguments " +
				"description catalog_name is_table_function valid_for_clustering is_secure language",
			row: routineRow, describe: describeRoutine,
		}
		shows["USER "+string(kind)] = func(st *statement, show *ast.Show) (*Result, error) { return st.list(show, kinds[kind], kind) }
		prefix := string(kind) + "_"
		systemViews[string(kind)+"S"] = systemView{
			header: strings.ReplaceAll("*CATALOG *SCHEMA *NAME *OWNER ARGUMENT_SIGNATURE DATA_TYPE *LANGUAGE *DEFINITION CREATED:time COMMENT", "*", prefix),
			kinds:  []catalog.Kind{kind},
			add: func(b *plan.Binder, list *Result, o *catalog.Object) {
				database, schema := place(b.Tx, o)
				r := o.Spec.(*Routine)
				list.add(database, schema, o.Name, o.Owner, spellParams(r.Params), r.returns(), r.Language, routineText(b, o), o.Created, orNull(o.Comment()))
			},
		}
	}
}

func signatureOf(st *statement, types []ast.Type) (string, error) {
	names := make([]string, len(types))
	for i, written := range types {
		t, err := st.Type(written)
		if names[i] = t.Kind.String(); err != nil {
			return "", err
		}
	}
	return "(" + strings.Join(names, ", ") + ")", nil
}

func (st *statement) parameters(written []ast.Param) (columns []storage.Column, err error) {
	for _, p := range written {
		if p.Out {
			return nil, fault.Unsupported("OUT arguments")
		}
		t, err := st.Type(p.Type)
		if err != nil {
			return nil, err
		}
		columns = append(columns, storage.Column{Name: p.Name, Type: t})
	}
	return columns, store.CheckNames(columns)
}

func createRoutine(st *statement, c *ast.Create, o, _ *catalog.Object) (err error) {
	r := &Routine{Name: o.Name, Language: strings.ToUpper(cmp.Or(o.Properties["LANGUAGE"], "SQL")), Text: c.Text, IsTable: c.Returns.Table, notNull: c.Returns.NotNull}
	if o.Spec = r; c.Kind == "EXTERNAL FUNCTION" {
		r.Language = "EXTERNAL"
	}
	for i, p := range c.Params {
		if i > 0 && p.Default == nil && r.defaults[i-1] != nil {
			return fault.Compilation("required argument %s cannot come after one that has a default", p.Name)
		}
		r.defaults = append(r.defaults, p.Default)
	}
	if r.Params, err = st.parameters(c.Params); err != nil {
		return err
	}
	if r.IsTable {
		r.Columns, err = st.parameters(c.Returns.Columns)
	} else {
		r.Result, err = st.Type(c.Returns.Type)
	}
	switch compile := languages[r.Language]; {
	case err != nil:
	case compile != nil:
		r.foreign, err = compile(r)
	case !slices.Contains([]string{"SQL", "JAVASCRIPT", "PYTHON", "JAVA", "SCALA", "EXTERNAL"}, r.Language):
		err = fault.Compilation("Unknown function language: %s.", r.Language)
	case r.Language == "SQL" && o.Kind == catalog.Procedure:
		r.block, err = parse.Block(r.Text)
	case r.Language == "SQL":
		err = st.checkFunction(o, r)
	}
	return inBody(o.Name, err)
}

// alterRoutine has a routine that is renamed answer under its new name.
func alterRoutine(st *statement, o *catalog.Object, a ast.Action) error {
	if a.Verb != "RENAME TO" {
		return errUnknownAction
	}
	err := st.rename(o, a.Names[0])
	catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) {
		r := *o.Spec.(*Routine)
		r.Name, o.Spec = o.Name, &r
	})
	return err
}

// inBody reports an error in a routine's body, whose lines count from the start of that body.
func inBody(name string, err error) error {
	if err == nil {
		return nil
	}
	e := fault.From(err)
	// A routine that calls itself would otherwise repeat one place for each call.
	if place := fmt.Sprintf(" [line %d at position %d of the body]", e.Line, e.Position); e.Line != 0 && !strings.HasSuffix(e.Message, place) {
		e.Message += place
	}
	return plan.Within(name, e)
}

// result casts what a body returned to the routine's type.
func (r *Routine) result(v value.Value, settings *value.Settings) (value.Value, error) {
	if v.IsNull() && r.notNull {
		return v, fault.NullInColumn.Errorf("NULL result in a non-nullable column")
	}
	return value.Cast(v, r.Result, settings)
}

func (r *Routine) returns() string {
	if r.IsTable {
		return "TABLE " + spellParams(r.Columns)
	}
	return r.Result.String()
}

func routineText(b *plan.Binder, o *catalog.Object) any {
	return either(o.Secure && !b.Scope.Has(b.Tx, o.Owner), nil, o.Spec.(*Routine).Text)
}

func routineRow(st *statement, o *catalog.Object) ([]any, error) {
	database, schema := place(st.Tx, o)
	r := o.Spec.(*Routine)
	required := len(slices.DeleteFunc(slices.Clone(r.defaults), func(d *ast.Source) bool { return d != nil }))
	returns, _, _ := strings.Cut(r.returns(), "(")
	return []any{o.Created, o.Name, schema, "N", "N", "N", required, len(r.Params), o.Name + o.Signature + " RETURN " + returns,
		cmp.Or(o.Comment(), "user-defined "+strings.ToLower(string(o.Kind))), database, either(r.IsTable, "Y", "N"), "N", either(o.Secure, "Y", "N"), r.Language}, nil
}

func describeRoutine(st *statement, o *catalog.Object) (*Result, error) {
	r := o.Spec.(*Routine)
	list := newListing("property value").add("signature", spellParams(r.Params)).add("returns", r.returns()).add("language", r.Language)
	if o.Kind == catalog.Procedure {
		list.add("execute as", cmp.Or(o.Properties["EXECUTE AS"], "OWNER"))
	}
	return list.add("body", routineText(st.Binder, o)), nil
}

// tableOf returns rows, cast to the routine's columns.
func (r *Routine) tableOf(rows [][]value.Value, settings *value.Settings) (*Result, error) {
	batch := store.Columns{Len: len(rows)}
	for c, column := range r.Columns {
		v := value.NewVector(column.Type, len(rows))
		for i, row := range rows {
			if len(row) != len(r.Columns) {
				return nil, fault.In(errors.New("the row has not the columns that RETURNS TABLE declares"), r.Name, "", i+1)
			}
			cell, err := value.Cast(row[c], column.Type, settings)
			if err != nil {
				return nil, fault.In(err, r.Name, column.Name, i+1)
			}
			v.Append(cell)
		}
		batch.Vectors = append(batch.Vectors, v)
	}
	return &Result{Columns: r.Columns, Batches: []store.Columns{batch}}, nil
}
