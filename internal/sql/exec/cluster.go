package exec

import (
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
)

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
