package exec

import (
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
)

// clusterKey returns the expressions of o's clustering key as the arguments of one call, or nil if it has none.
func clusterKey(o *catalog.Object) ast.Expr {
	text := o.Properties["CLUSTER BY"]
	if text == "" {
		return nil
	}
	key, _ := parse.Expr("ARRAY_CONSTRUCT" + text) // they were parsed once already
	return key
}

// clusterColumns returns the names of the columns that o's clustering key uses.
func clusterColumns(o *catalog.Object) (names []string) {
	ast.Walk(clusterKey(o), func(e ast.Expr) bool {
		if c, ok := e.(*ast.Column); ok {
			names = append(names, c.Last())
		}
		return true
	})
	return names
}

// checkClusterKey fails unless o's clustering key, if it has one, is expressions over its columns.
func (st *statement) checkClusterKey(o *catalog.Object) error {
	key := clusterKey(o)
	if key == nil {
		return nil
	}
	info, err := st.tx.Info(o.Table())
	if err == nil {
		rows, _ := rel.ScanOf(o.Table(), info.Columns)
		_, err = st.binder.ExprOver(key, plan.Source{Relation: rows})
	}
	return plan.Within("", err)
}
