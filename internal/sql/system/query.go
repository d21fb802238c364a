package system

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/querylog"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
)

// A query is a row about one statement that has ended.
type query struct{ *querylog.Query }

func (q query) succeeded() bool { return q.Err == nil }

func (q query) errorCode() int {
	var e *fault.Error
	if errors.As(q.Err, &e) {
		return e.Number
	}
	return 0
}

// queryColumns returns the columns of a query history. failed is how it spells that status.
func queryColumns(failed string) result.Table[query] {
	return result.Table[query]{
		result.Text("QUERY_ID", query.ID),
		result.Text("QUERY_TEXT", func(r query) string { return r.Text }),
		result.TextOrNull("DATABASE_NAME", func(r query) string { return r.Database }),
		result.TextOrNull("SCHEMA_NAME", func(r query) string { return r.Schema }),
		result.Text("QUERY_TYPE", func(r query) result.Kind { return r.Kind }),
		result.Int("SESSION_ID", func(r query) store.ID { return r.Session }),
		result.Text("ROLE_NAME", func(r query) string { return r.Role }),
		result.TextOrNull("WAREHOUSE_NAME", func(r query) string { return r.Warehouse }),
		result.Text("WAREHOUSE_SIZE", func(r query) string { return spec.WarehouseOf(r.RanOn).Size }).If(func(r query) bool { return r.RanOn != nil }),
		result.Text("QUERY_TAG", func(r query) string { return r.Tag }),
		result.Choice("EXECUTION_STATUS", "SUCCESS", failed, query.succeeded),
		result.IntOrNull("ERROR_CODE", query.errorCode),
		result.Text("ERROR_MESSAGE", func(r query) string { return r.Err.Error() }).If(func(r query) bool { return !r.succeeded() }),
		result.Time("START_TIME", func(r query) time.Time { return r.Start }),
		result.Time("END_TIME", func(r query) time.Time { return r.End }),
		result.Int("TOTAL_ELAPSED_TIME", func(r query) int64 { return r.End.Sub(r.Start).Milliseconds() }),
		result.Int("ROWS_PRODUCED", func(r query) int64 { return r.Rows }),
	}
}

var queryUsage = Listing[query]{
	Columns: slices.Concat(queryColumns("FAIL"), result.Table[query]{
		result.Int("PARTITIONS_SCANNED", func(r query) int { return r.Scanned }),
		result.Int("PARTITIONS_TOTAL", func(r query) int { return r.Scanned + r.Pruned }),
	}),
	Rows: func(r *Request) (rows []query, _ error) {
		for _, q := range r.Account.Log.Ended(r.Binder.Tx.Now().Add(-querylog.QueryAge), time.Time{}) {
			rows = append(rows, query{q})
		}
		return rows, nil
	},
}

var queryHistory = queryFunction(nil, func(r *Request) ([]query, error) {
	return recentQueries(r, func(query) bool { return true })
})

var queryHistoryBySession = queryFunction([]string{"SESSION_ID"}, func(r *Request) ([]query, error) {
	id := store.ID(r.args.int("SESSION_ID", int(r.Session.ID)))
	return recentQueries(r, func(q query) bool { return q.Session == id })
})

var queryHistoryByWarehouse = queryFunction([]string{"WAREHOUSE_NAME"}, func(r *Request) ([]query, error) {
	b := r.Binder
	o, err := b.Scope.FindText(b.Tx, catalog.Warehouse, cmp.Or(r.args.text("WAREHOUSE_NAME"), ident.Quote(b.Warehouse)))
	if err != nil {
		return nil, err
	}
	return recentQueries(r, func(q query) bool { return q.Warehouse == o.Name })
})

func queryFunction(firstParams []string, rows func(*Request) ([]query, error)) tableFunction {
	return tableFunction{
		params: append(firstParams, "END_TIME_RANGE_START", "END_TIME_RANGE_END", "RESULT_LIMIT"),
		source: Listing[query]{Columns: queryColumns("FAILED_WITH_ERROR"), Rows: rows},
	}
}

// recentQueries returns the last week's statements that pass test, newest first. All sessions are one user's, so all are shown.
func recentQueries(r *Request, test func(query) bool) (rows []query, err error) {
	from := r.args.time("END_TIME_RANGE_START")
	to := r.args.time("END_TIME_RANGE_END")
	limit := r.args.int("RESULT_LIMIT", 100)
	oldest := r.Binder.Tx.Now().AddDate(0, 0, -7)
	switch {
	case r.args.err != nil:
		return nil, r.args.err
	case limit < 1 || limit > 10_000:
		return nil, fault.Invalid("RESULT_LIMIT must be from 1 to 10000, not %d", limit)
	case !from.IsZero() && from.Before(oldest):
		return nil, fault.Invalid("Cannot retrieve data from more than 7 days ago.")
	}
	for _, q := range slices.Backward(r.Account.Log.Ended(cmp.Or(from, oldest), to)) {
		if test(query{q}) {
			rows = append(rows, query{q})
		}
		if len(rows) == limit {
			break
		}
	}
	return rows, nil
}

var resultScan = tableFunction{params: []string{"QUERY_ID"}, bare: true, source: loggedResult{}}

// A loggedResult is the source of RESULT_SCAN, whose columns are those of an earlier statement.
type loggedResult struct{}

func (loggedResult) relation(r *Request, name string) (rel.Relation, error) {
	id := r.args.text("QUERY_ID")
	if n := r.args.values["QUERY_ID"]; n.Kind().IsNumeric() {
		id = r.Session.Queries.ID(n.Int())
	}
	logged, err := r.Account.Log.Result(id)
	if err != nil {
		return rel.Relation{}, err
	}
	// Columns of one name are told apart by a number.
	unique := &result.Result{Batches: logged.Batches}
	seen := map[string]int{}
	for _, c := range logged.Columns {
		earlier := seen[c.Name]
		seen[c.Name]++
		if earlier > 0 {
			c.Name = fmt.Sprint(c.Name, "_", earlier)
		}
		unique.Columns = append(unique.Columns, c)
	}
	return unique.Relation(name), nil
}
