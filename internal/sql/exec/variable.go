package exec

import (
	"errors"
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/system"
	"github.com/firnlib/firn/storage"
)

// maxVariable is the most bytes that Snowflake lets a session variable hold.
const maxVariable = 16 << 10

func (st *statement) set(set *ast.Set) (*Result, error) {
	if st.session.ownersRights {
		return nil, system.NeedsCallersRights("SET")
	}
	q := &ast.Query{Body: &ast.Values{Rows: [][]ast.Expr{set.Values}}}
	if sub, ok := set.Values[0].(*ast.Subquery); ok && len(set.Values) < len(set.Names) {
		q = sub.Query
	}
	row, err := st.selectRows(q)
	if err != nil {
		return nil, err
	}
	if len(row.Columns) != len(set.Names) || row.Len() != 1 {
		return nil, fault.Compilation("SET needs one row of %d value(s), and got %d of %d", len(set.Names), row.Len(), len(row.Columns))
	}
	variables := map[string]*rel.Const{}
	values := row.First()
	maps.Copy(variables, st.session.variables)
	for i, name := range set.Names {
		v := values[i]
		if v.Kind().IsSemiStructured() {
			return nil, fault.Compilation("Unsupported feature 'assignment from non-constant source expression': variable '%s' cannot hold %s.", name, v.Kind())
		}
		if len(v.Text()) > maxVariable {
			return nil, fault.New(fault.ErrLimit, "Assignment to '%s' not done because value exceeds size limit for variables. Its size is %d; the limit is %d.", name, len(v.Text()), maxVariable)
		}
		variables[name] = rel.NewConst(v, row.Columns[i].Type)
	}
	st.session.variables = variables
	return result.Executed(), nil
}

func (st *statement) unset(u *ast.Unset) (*Result, error) {
	for _, name := range u.Names {
		if _, err := st.session.Variable(name); err != nil {
			return nil, err
		}
	}
	st.session.variables = maps.Clone(st.session.variables)
	maps.DeleteFunc(st.session.variables, func(name string, _ *rel.Const) bool { return slices.Contains(u.Names, name) })
	return result.Executed(), nil
}

// Variable implements [plan.Host].
func (s *Session) Variable(name string) (rel.Expr, error) {
	if s.ownersRights {
		return nil, system.NeedsCallersRights("the session variable $" + name)
	}
	if v, ok := s.variables[name]; ok {
		return v, nil
	}
	return nil, fault.UnknownSessionVariable.Errorf("Session variable '$%s' does not exist.%s",
		name, fault.Suggest(name, slices.Sorted(maps.Keys(s.variables))))
}

func getVariable(c systemCall) (value.Value, error) {
	e, err := c.session.Variable(c.args[0].Text())
	if errors.Is(err, fault.ErrNotFound) {
		return value.Value{}, nil
	}
	if err != nil {
		return value.Value{}, err
	}
	return rel.Evaluate(c.run, rel.Cast(e, storage.Text))
}
