package exec

import (
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
)

// clusterColumns returns the names of the columns that o's clustering key uses.
func clusterColumns(o *catalog.Object) (names []string) {
	ast.Walk(spec.ClusterKey(o), func(e ast.Expr) bool {
		if c, ok := e.(*ast.Column); ok {
			names = append(names, c.Last())
		}
		return true
	})
	return names
}

// checkClusterKey fails unless o's clustering key, if it has one, is expressions over its columns.
func (st *statement) checkClusterKey(o *catalog.Object) error {
	key := spec.ClusterKey(o)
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
