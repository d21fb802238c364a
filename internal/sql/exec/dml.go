package exec

import (
	"errors"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
)

func (st *statement) selectRows(q *ast.Query) (*Result, error) {
	r, err := st.AcquireQuery(q)
	if err != nil {
		return nil, err
	}
	return st.rowsOf(r, footprintOf(st.Tx, r.Node).data)
}

func (st *statement) rowsOf(r rel.Relation, onWarehouse bool) (*Result, error) {
	if onWarehouse {
		if err := st.compute(); err != nil {
			return nil, err
		}
	}
	x := st.Exec()
	defer st.query.count(x)
	batches, err := r.Rows(x)
	return &Result{Columns: plan.Columns(r), Batches: batches}, err
}

func (st *statement) perform(w *plan.Write) (plan.Counts, error) {
	if err := st.compute(); err != nil {
		return plan.Counts{}, err
	}
	x := st.Exec()
	defer st.query.count(x)
	return w.Run(x)
}

// change runs DML, and answers with Snowflake's columns of counts.
func (st *statement) change(node ast.Stmt) (*Result, error) {
	var w *plan.Write
	err := st.Acquire(func() (err error) {
		w, err = st.planWrite(node)
		return err
	})
	if err != nil {
		return nil, err
	}
	n, err := st.perform(w)
	if err != nil {
		return nil, err
	}
	result := &Result{IsDML: true, Affected: int64(n.Inserted + n.Updated + n.Deleted), Batches: []store.Columns{{Len: 1}}}
	if _, many := node.(*ast.MultiInsert); many {
		for i, o := range w.Targets() {
			result.addCount("number of rows inserted into "+o.Name, n.ByTable[i])
		}
		return result, nil
	}
	if w.Has("INSERT") {
		result.addCount("number of rows inserted", n.Inserted)
	}
	if w.Has("UPDATE") {
		result.addCount("number of rows updated", n.Updated)
	}
	if w.Has("DELETE") {
		result.addCount("number of rows deleted", n.Deleted)
	}
	if _, update := node.(*ast.Update); update {
		result.addCount("number of multi-joined rows updated", n.MultiJoined)
	}
	return result, nil
}

func (st *statement) planWrite(node ast.Stmt) (*plan.Write, error) {
	options := plan.WriteOptions{
		StrictMerge:  st.param("ERROR_ON_NONDETERMINISTIC_MERGE") == "TRUE",
		StrictUpdate: st.param("ERROR_ON_NONDETERMINISTIC_UPDATE") == "TRUE",
	}
	if len(st.temporaries) > 0 {
		options.Temporaries = st.Scope.Session
	}
	return st.Write(node, options, st.engine.plans)
}

func (st *statement) truncate(t *ast.Truncate) (*Result, error) {
	var o *catalog.Object
	err := st.Acquire(func() (err error) {
		o, err = st.Writable(t.Table, "TRUNCATE")
		return err
	})
	if t.IfExists && errors.Is(err, fault.ErrNotFound) {
		return executed(), nil
	}
	if err != nil {
		return nil, err
	}
	return executed(), pipe.Truncate(st.Tx, o.Table())
}
