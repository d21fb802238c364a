package script

import (
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// maxDepth is how deep calls of nested procedures may go.
const maxDepth = 100

// A procedure is one that a block declares.
type procedure struct {
	*ast.Declare
	home    *scope
	visible map[string]any // what its block had declared before it
}

// callScope returns a scope for p's arguments. Around it are what p can see and the block's other procedures.
func (p *procedure) callScope() *scope {
	around := &scope{outer: p.home.outer, names: maps.Clone(p.visible)}
	for name, thing := range p.home.names {
		if _, ok := thing.(*procedure); ok {
			around.declare(name, thing)
		}
	}
	return &scope{outer: around, isCall: true}
}

// call runs a nested procedure. An exception that it does not handle goes on to the caller's handlers.
func (in *interpreter) call(p *procedure, c *ast.CallProcedure) (*Rows, error) {
	if len(c.Args) != len(p.Params) || c.ArgNames != nil {
		return nil, compileError{fault.Compilation("the nested procedure %s takes %d argument(s), by position", p.Name, len(p.Params))}
	}
	if in.depth >= maxDepth {
		return nil, fault.New(fault.ErrLimit, "nested procedures call each other more than %d deep", maxDepth)
	}
	arguments := p.callScope()
	for i, param := range p.Params {
		v, err := in.evaluate(c.Args[i], nil)
		if err == nil {
			v, err = in.castTo(v, param.Type)
		}
		if err != nil {
			return nil, err
		}
		arguments.declare(param.Name, &variable{v})
	}
	caller := in.scope
	in.scope = arguments
	in.depth++
	out, err := in.routine(p.Body)
	in.depth--
	in.scope = caller
	if err != nil {
		return nil, err
	}
	return in.resultOf(p, out)
}

// resultOf returns what p returned as the rows of its CALL.
func (in *interpreter) resultOf(p *procedure, out Outcome) (*Rows, error) {
	if p.Returns.Table != (out.Table != nil) {
		return nil, fault.Invalid("Procedure %s did not return what its RETURNS declares.", p.Name)
	}
	if out.Table != nil {
		return namedAs(out.Table, p.Returns.Columns)
	}
	v, err := in.castTo(out.Value, p.Returns.Type)
	if err != nil {
		return nil, err
	}
	return &Rows{
		Columns: []storage.Column{{Name: p.Name, Type: v.Type()}},
		Batches: []store.Columns{{Len: 1, Vectors: []*value.Vector{value.VectorOf(v.Type(), v.Value)}}},
	}, nil
}

// namedAs returns rows under the names that RETURNS TABLE gives, if it gives any.
func namedAs(rows *Rows, declared []ast.Param) (*Rows, error) {
	if len(declared) > 0 && len(declared) != len(rows.Columns) {
		return nil, fault.ReturnedTableMismatch.Errorf("Stored procedure execution error: data type of returned table does not match expected returned table type")
	}
	named := &Rows{Columns: slices.Clone(rows.Columns), Batches: rows.Batches}
	for i, column := range declared {
		named.Columns[i].Name = column.Name
	}
	return named, nil
}

func (in *interpreter) castTo(v *rel.Const, written ast.Type) (cast *rel.Const, err error) {
	err = in.host.Bind(in.ctx, plan.Frame{}, func(b *plan.Binder) error {
		t, err := b.Type(written)
		if err == nil {
			cast, err = convert(b, v, &t)
		}
		return err
	})
	return cast, err
}
