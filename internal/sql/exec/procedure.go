package exec

import (
	"context"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/querylog"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/script"
	"github.com/firnlib/firn/storage"
)

// MaxNesting is how deep calls, blocks and EXECUTE IMMEDIATE may nest.
const MaxNesting = 100

// nest runs a statement that runs others.
func (s *Session) nest(fn func() (*Result, error)) (*Result, error) {
	if s.nested >= MaxNesting {
		return nil, fault.New(fault.ErrLimit, "procedures and EXECUTE IMMEDIATE nest more than %d deep", MaxNesting)
	}
	s.nested++
	defer func() { s.nested-- }()
	return fn()
}

// scriptHost runs a script's SQL in a session.
type scriptHost struct{ *Session }

func (h scriptHost) Statement(ctx context.Context, stmt *ast.Statement, frame plan.Frame) (*script.Rows, error) {
	r, err := h.Execute(ctx, stmt, frame)
	if err != nil {
		return nil, err
	}
	return &script.Rows{Columns: r.Columns, Batches: r.Batches, Affected: r.Affected, IsDML: r.IsDML, QueryID: r.QueryID}, nil
}

func (h scriptHost) Bind(ctx context.Context, frame plan.Frame, use func(*plan.Binder) error) error {
	st := h.newStatement(ctx, frame, &querylog.Query{})
	_, err := st.read(func() (*Result, error) { return nil, use(st.binder) })
	return err
}

func (st *statement) block(b *ast.Block) (*Result, error) {
	return st.session.nest(func() (*Result, error) {
		out, err := script.Run(st.ctx, scriptHost{st.session}, b, nil)
		switch {
		case err != nil:
			return nil, err
		case out.Table != nil:
			return &Result{Columns: out.Table.Columns, Batches: out.Table.Batches}, nil
		}
		return result.Single("anonymous block", out.Value.Value, out.Value.Type()), nil
	})
}

func (st *statement) executeImmediate(e *ast.ExecuteImmediate) (*Result, error) {
	var values []rel.Expr
	_, err := st.read(func() (*Result, error) {
		for _, written := range append([]ast.Expr{e.SQL}, e.Using...) {
			bound, err := st.binder.AcquireExpr(written)
			if err != nil {
				return nil, err
			}
			v, err := rel.Evaluate(st.binder.Exec(), bound)
			values = append(values, rel.NewConst(v, bound.Type()))
			if err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	text := values[0].(*rel.Const).Value
	if text.Kind() != value.Text {
		return nil, fault.Compilation("EXECUTE IMMEDIATE needs a string, not %s", text)
	}
	answer, err := st.session.RunOne(st.ctx, text.Text(), values[1:])
	return answer, inBody("", err)
}

// RunOne runs a statement that another has put together, with values for its question marks.
func (s *Session) RunOne(ctx context.Context, text string, values []rel.Expr) (*Result, error) {
	statements, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if len(statements) != 1 {
		return nil, fault.MultipleStatements.Errorf("Multiple SQL statements in a single API call are not supported, nor none; the text has %d.", len(statements))
	}
	return s.nest(func() (*Result, error) {
		return s.Execute(ctx, &statements[0], plan.Frame{Binds: func(b *ast.Bind) (rel.Expr, error) {
			if b.Index < 1 || b.Index > len(values) {
				return nil, plan.UnsetBind(b)
			}
			return values[b.Index-1], nil
		}})
	})
}

// call runs CALL. The SYSTEM$ functions can be called as if they were procedures.
func (st *statement) call(c *ast.CallProcedure) (*Result, error) {
	var r *resolved
	var args []value.Value
	answer, err := st.read(func() (*Result, error) {
		name, err := st.binder.Name(c.Name)
		if err != nil {
			return nil, err
		}
		r, err = st.resolveProcedure(name, c)
		switch {
		case err != nil:
			return nil, err
		case r == nil && len(name) == 1 && strings.HasPrefix(name[0], "SYSTEM$"):
			item := ast.Item{Alias: name[0], Expr: &ast.Call{Pos: c.Pos, Name: name[0], Args: c.Args, ArgNames: c.ArgNames}}
			return st.selectRows(&ast.Query{Body: &ast.Select{Items: []ast.Item{item}}})
		case r == nil:
			return nil, st.unknownProcedure(name)
		}
		for _, arg := range r.args {
			v, err := rel.Evaluate(st.binder.Exec(), arg)
			if err != nil {
				return nil, err
			}
			args = append(args, v)
		}
		return nil, nil
	})
	if r == nil || err != nil {
		return answer, err
	}
	undo := func() {}
	if st.session.open.tx != nil && !st.session.open.borrowed {
		undo = private.Of(st.session.open.tx).Savepoint()
	}
	answer, err = st.session.nest(func() (*Result, error) { return st.invoke(r, args) })
	if err != nil {
		undo() // in a transaction, a CALL is one statement
	}
	return answer, plan.Within(r.Name, err)
}

// resolveProcedure binds the arguments of c, and picks the overload that they fit. It returns nil if the name is unknown.
func (st *statement) resolveProcedure(name []string, c *ast.CallProcedure) (*resolved, error) {
	var args []rel.Expr
	for _, written := range c.Args {
		arg, err := st.binder.AcquireExpr(written)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	r, err := resolve(st.binder, catalog.Procedure, name, args, c.ArgNames)
	if r != nil && r.object != nil && r.object.Properties["EXECUTE AS"] != "CALLER" {
		owner := catalog.OwnerScope(st.tx, r.object)
		r.owner = &owner
	}
	return r, err
}

func (st *statement) unknownProcedure(name []string) error {
	var near []string
	if parent, err := st.binder.Scope.Parent(st.tx, catalog.Procedure, name); err == nil {
		for o := range catalog.Children(st.tx, parent.ID, catalog.Procedure) {
			if st.binder.Scope.Sees(st.tx, o) {
				near = append(near, o.Name)
			}
		}
	}
	return fault.UnknownFunction.Errorf("Unknown function or procedure %s.%s",
		strings.Join(name, "."), fault.Suggest(name[len(name)-1], near))
}

// invoke runs a procedure in a scope of its own for transactions and, unless it has its caller's rights, for names.
func (st *statement) invoke(r *resolved, args []value.Value) (answer *Result, err error) {
	s := st.session
	if r.owner != nil {
		caller, ownersRights := s.scope, s.ownersRights
		s.scope = *r.owner
		s.scope.Session = caller.Session
		s.ownersRights = true
		defer func(warehouse string) {
			s.scope = caller
			s.ownersRights = ownersRights
			s.warehouse = warehouse
		}(s.warehouse)
		// Of the parameters that change results here, this alone is not taken from the caller.
		if params := s.params; params["DEFAULT_NULL_ORDERING"] != "" {
			s.params = without(params, "DEFAULT_NULL_ORDERING")
			defer func() { s.params = params }()
		}
	}
	s.calls++
	defer func() {
		if s.open.tx != nil && s.open.level == s.calls {
			s.rollback()
			if err == nil {
				err = fault.UnfinishedTransaction.Errorf("Scoped transaction started in stored procedure is incomplete and it was rolled back.")
			}
		}
		s.calls--
	}()
	var out Returned
	switch {
	case r.skips(args):
	case r.foreign != nil:
		in := r.invocation(st.ctx, st.binder.Exec(), args)
		in.Session = s
		out, err = r.foreign(in)
	default:
		variables := map[string]*rel.Const{}
		for i, p := range r.Params {
			variables[p.Name] = rel.NewConst(args[i], p.Type)
		}
		outcome, err := script.Run(st.ctx, scriptHost{s}, r.Block, variables)
		if err != nil {
			return nil, inBody("", err)
		}
		if outcome.Table != nil {
			return r.returnedTable(outcome.Table, s.settings)
		}
		out.Value = outcome.Value.Value
	}
	switch {
	case err != nil:
		return nil, err
	case r.IsTable && r.foreign == nil && r.Block != nil:
		return nil, fault.Invalid("Procedure %s is declared to return a table, and did not.", r.Name)
	case r.IsTable:
		return r.tableOf(out.Rows, s.settings)
	}
	v, err := r.CastResult(out.Value, s.settings)
	return result.Single(r.Name, v, r.Result), err
}

func (r *resolved) returnedTable(rows *script.Rows, settings *value.Settings) (*Result, error) {
	if r.IsTable && r.Columns == nil {
		return &Result{Columns: rows.Columns, Batches: rows.Batches}, nil
	}
	if !slices.EqualFunc(rows.Columns, r.Columns, func(a, b storage.Column) bool { return a.Type.Kind == b.Type.Kind || a.Type.Kind == value.Null }) {
		return nil, fault.ReturnedTableMismatch.Errorf("Stored procedure execution error: data type of returned table does not match expected returned table type")
	}
	var all [][]value.Value
	for _, b := range rows.Batches {
		for i := range b.Len {
			all = append(all, result.ValuesAt(b.Vectors, i))
		}
	}
	return r.tableOf(all, settings)
}
