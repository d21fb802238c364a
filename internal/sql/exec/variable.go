package exec

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

func init() {
	shows["VARIABLE"] = (*statement).showVariables
	systemFunctions["GETVARIABLE"] = systemFunction{params: texts(1), result: storage.Text, call: func(s *Session, _ *plan.Binder, x *rel.Exec, args []value.Value) (value.Value, error) {
		e, err := s.Variable(args[0].Text())
		if errors.Is(err, fault.ErrNotFound) {
			return value.Value{}, nil
		} else if err != nil {
			return value.Value{}, err
		}
		return rel.Evaluate(x, rel.Cast(e, storage.Text))
	}}
}

// maxVariable is the most bytes that Snowflake lets a session variable hold.
const maxVariable = 16 << 10

func (st *statement) set(set *ast.Set) (*Result, error) {
	if st.confined {
		return nil, errConfined("SET")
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
	variables, values := map[string]*rel.Const{}, row.first()
	maps.Copy(variables, st.variables)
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
	st.variables = variables
	return executed(), nil
}

func (st *statement) unset(u *ast.Unset) (*Result, error) {
	for _, name := range u.Names {
		if _, err := st.Variable(name); err != nil {
			return nil, err
		}
	}
	st.variables = maps.Clone(st.variables)
	maps.DeleteFunc(st.variables, func(name string, _ *rel.Const) bool { return slices.Contains(u.Names, name) })
	return executed(), nil
}

// Variable implements [plan.Host].
func (s *Session) Variable(name string) (rel.Expr, error) {
	if s.confined {
		return nil, errConfined("the session variable $" + name)
	}
	if v, ok := s.variables[name]; ok {
		return v, nil
	}
	return nil, fault.UnknownSessionVariable.Errorf("Session variable '$%s' does not exist.%s",
		name, fault.Suggest(name, slices.Sorted(maps.Keys(s.variables))))
}

func (st *statement) showVariables(show *ast.Show) (*Result, error) {
	if st.confined {
		return nil, errConfined("SHOW VARIABLES")
	}
	list := newListing("session_id created_on:time updated_on:time name value type comment")
	for _, name := range slices.Sorted(maps.Keys(st.variables)) {
		if v := st.variables[name]; wanted(show, name) {
			list.add(st.scope.Session, nil, nil, name, textOf(v.Value), strings.ToLower(TypeName(v.Type())), "")
		}
	}
	return list, nil
}
