package exec

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

const queryHeader = "QUERY_ID QUERY_TEXT DATABASE_NAME SCHEMA_NAME QUERY_TYPE SESSION_ID:int ROLE_NAME WAREHOUSE_NAME WAREHOUSE_SIZE QUERY_TAG " +
	"EXECUTION_STATUS ERROR_CODE:int ERROR_MESSAGE START_TIME:time END_TIME:time TOTAL_ELAPSED_TIME:int ROWS_PRODUCED:int"

// queryType names the kind of a statement from its text, so that running one need not.
func queryType(text string) string {
	statements, err := parse.Script(text)
	if err != nil || len(statements) != 1 {
		return "UNKNOWN"
	}
	kind := "UNKNOWN"
	switch n := statements[0].Stmt.(type) {
	case *ast.Query:
		kind = "SELECT"
	case *ast.MultiInsert:
		kind = "MULTI_TABLE_INSERT"
	case *ast.Truncate:
		kind = "TRUNCATE_TABLE"
	case *ast.Unload:
		kind = "UNLOAD"
	case *ast.ExecuteTask:
		kind = "EXECUTE_TASK"
	case *ast.Transaction:
		kind = strings.Replace(n.Verb, "BEGIN", "BEGIN_TRANSACTION", 1)
	case *ast.Create:
		kind = "CREATE_" + n.Kind + onlyIf(n.Kind == "TABLE" && n.Query != nil, "_AS_SELECT")
	case *ast.Alter:
		kind = "ALTER_" + n.Kind
	case *ast.Describe:
		kind = "DESCRIBE"
	case *ast.Insert, *ast.Update, *ast.Delete, *ast.Merge, *ast.Load, *ast.Drop, *ast.Grant, *ast.Show, *ast.Use, *ast.Set, *ast.CallProcedure:
		kind = strings.ToUpper(strings.Fields(text)[0])
	}
	return strings.ReplaceAll(kind, " ", "_")
}

// row returns the cells of queryHeader. failed is how the reader spells that status.
func (q *query) row(failed string) []any {
	var size, code, message any
	if q.ranOn != nil {
		size = sizeOf(q.ranOn)
	}
	if q.err != nil {
		message = q.err.Error()
	}
	if e := (*fault.Error)(nil); errors.As(q.err, &e) && e.Number != 0 {
		code = e.Number
	}
	return []any{q.id(), q.text, orNull(q.database), orNull(q.schema), queryType(q.text), int64(q.session), q.role, orNull(q.warehouse), size, q.tag,
		either(q.err == nil, "SUCCESS", failed), code, message, q.start, q.end, q.end.Sub(q.start).Milliseconds(), q.rows}
}

// ended returns the statements that ended in a range, whose end may be zero, in the order that they started.
func (l *queryLog) ended(from, to time.Time) (found []*query) {
	l.mu.Lock()
	queries := l.queries
	l.mu.Unlock()
	for _, q := range queries.All() {
		if !q.end.Before(from) && (to.IsZero() || !q.end.After(to)) {
			found = append(found, q)
		}
	}
	return found
}

// queryHistory lists the last week's statements that pass test, newest first. All sessions are one user's, so all are shown.
func queryHistory(s *Session, b *plan.Binder, args arguments, test func(*query) bool) (*Result, error) {
	from, badStart := args.time(b, "END_TIME_RANGE_START")
	to, badEnd := args.time(b, "END_TIME_RANGE_END")
	limit, badLimit := args.as(b, "RESULT_LIMIT", storage.Int, value.NewInt(100))
	oldest := b.Tx.Now().AddDate(0, 0, -7)
	switch err := cmp.Or(badStart, badEnd, badLimit); {
	case err != nil:
		return nil, err
	case limit.Int() < 1 || limit.Int() > 10_000:
		return nil, fault.Invalid("RESULT_LIMIT must be from 1 to 10000, not %s", limit)
	case !from.IsZero() && from.Before(oldest):
		return nil, fault.Invalid("Cannot retrieve data from more than 7 days ago.")
	}
	list := newListing(queryHeader)
	for _, q := range slices.Backward(s.engine.log.ended(cmp.Or(from, oldest), to)) {
		if test(q) && int64(list.add(q.row("FAILED_WITH_ERROR")...).Len()) == limit.Int() {
			break
		}
	}
	return list, nil
}

func init() {
	const params = "END_TIME_RANGE_START END_TIME_RANGE_END RESULT_LIMIT"
	tableFunctions["QUERY_HISTORY"] = tableFunction{params: params, rows: func(s *Session, b *plan.Binder, args arguments) (*Result, error) {
		return queryHistory(s, b, args, func(*query) bool { return true })
	}}
	tableFunctions["QUERY_HISTORY_BY_SESSION"] = tableFunction{params: "SESSION_ID " + params, rows: func(s *Session, b *plan.Binder, args arguments) (*Result, error) {
		id, err := args.as(b, "SESSION_ID", storage.Int, value.NewInt(int64(s.scope.Session)))
		if err != nil {
			return nil, err
		}
		return queryHistory(s, b, args, func(q *query) bool { return int64(q.session) == id.Int() })
	}}
	tableFunctions["QUERY_HISTORY_BY_WAREHOUSE"] = tableFunction{params: "WAREHOUSE_NAME " + params, rows: func(s *Session, b *plan.Binder, args arguments) (*Result, error) {
		o, err := named(b.Scope, b.Tx, catalog.Warehouse, cmp.Or(args.text("WAREHOUSE_NAME"), ident.Quote(s.warehouse)))
		if err != nil {
			return nil, err
		}
		return queryHistory(s, b, args, func(q *query) bool { return q.warehouse == o.Name })
	}}
	accountUsage["QUERY_HISTORY"] = func(s *Session, b *plan.Binder) (*Result, error) {
		list := newListing(queryHeader + " PARTITIONS_SCANNED:int PARTITIONS_TOTAL:int")
		for _, q := range s.engine.log.ended(b.Tx.Now().Add(-queryAge), time.Time{}) {
			list.add(append(q.row("FAIL"), q.scanned, q.scanned+q.pruned)...)
		}
		return list, nil
	}
}
