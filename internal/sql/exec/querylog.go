package exec

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/immutable"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// How long statements and their results are kept: Snowflake's times, and counts that bound memory.
const (
	queryAge    = 14 * 24 * time.Hour
	queryCount  = 100_000
	resultAge   = 24 * time.Hour
	resultCount = 1000
)

// A query is the record of one statement. Once logged, only its commit changes.
type query struct {
	serial          uint64
	text            string
	session         store.ID
	role, warehouse string
	start, end      time.Time
	err             error
	scanned, pruned int

	database, schema, tag string
	rows                  int64
	ranOn                 *catalog.Object // the warehouse, if it needed one

	version storage.Version // that it read
	commit  atomic.Pointer[commit]
}

type commit struct {
	version storage.Version
	time    time.Time
}

const queryIDPrefix = "01f14000-0000-0000-0000-"

func queryID(serial uint64) string {
	digits := strconv.FormatUint(serial, 16)
	return queryIDPrefix + "000000000000"[len(digits):] + digits
}

func (q *query) id() string { return queryID(q.serial) }

func (q *query) count(x *rel.Exec) { q.scanned, q.pruned = q.scanned+x.Scanned, q.pruned+x.Pruned }

type queryLog struct {
	mu      sync.Mutex
	serial  uint64
	queries immutable.Map[uint64, *query]
	results immutable.Map[uint64, *Result]
}

func (l *queryLog) copyFrom(from *queryLog) {
	from.mu.Lock()
	defer from.mu.Unlock()
	l.serial, l.queries, l.results = from.serial, from.queries, from.results
}

func (s *Session) startQuery(text string) *query {
	l := &s.engine.log
	l.mu.Lock()
	l.serial++
	q := &query{serial: l.serial, text: text, session: s.scope.Session, role: s.scope.Role, warehouse: s.warehouse, start: s.engine.Store.Now()}
	l.mu.Unlock()
	q.database, q.schema, q.tag = s.scope.Database, s.scope.Schema, s.params["QUERY_TAG"]
	if s.run != nil && s.run.Record().QueryID == "" {
		private.Of(s.engine.Tasks).SetQueryID(s.run, q.id())
	}
	return q
}

func (s *Session) endQuery(q *query, result *Result, err error) {
	q.end, q.err = s.engine.Store.Now(), err
	if result != nil {
		if q.rows = result.Affected; !result.IsDML {
			q.rows = int64(result.Len())
		}
	}
	if s.queries = append(s.queries, q.serial); len(s.queries) > 2*queryCount {
		s.queries = append([]uint64(nil), s.queries[queryCount:]...)
	}
	l := &s.engine.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queries = l.queries.Set(q.serial, q); result != nil {
		logged := *result // which an outer statement may pass on as its own
		result.QueryID, result.Settings = q.id(), s.settings
		l.results = l.results.Set(q.serial, &logged)
	}
	for serial := range l.results.All() {
		if old, ok := l.queries.Get(serial); ok && serial+resultCount > l.serial && q.end.Sub(old.end) <= resultAge {
			break
		}
		l.results = l.results.Delete(serial)
	}
	for serial, old := range l.queries.All() {
		if serial+queryCount > l.serial && q.end.Sub(old.end) <= queryAge {
			break
		}
		l.queries = l.queries.Delete(serial)
	}
}

// find returns a logged statement, and its result if that is still kept.
func (e *Engine) find(id string) (*query, *Result, error) {
	serial, _ := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(id), queryIDPrefix), 16, 64)
	e.log.mu.Lock()
	defer e.log.mu.Unlock()
	q, ok := e.log.queries.Get(serial)
	if !ok || !strings.EqualFold(q.id(), id) || e.Store.Now().Sub(q.end) > queryAge {
		return nil, nil, fault.UnknownStatement.Errorf("Statement %s not found", id)
	}
	result, _ := e.log.results.Get(serial)
	if e.Store.Now().Sub(q.end) > resultAge {
		result = nil
	}
	return q, result, nil
}

// StatementPoint implements [plan.Host]. A write took effect when its transaction committed.
func (s *Session) StatementPoint(id string, before bool) (storage.Point, error) {
	if s.engine == nil {
		return storage.Point{}, errDetached("AT (STATEMENT)")
	}
	q, _, err := s.engine.find(id)
	if err != nil {
		return storage.Point{}, err
	}
	c := q.commit.Load()
	switch {
	case c == nil:
		return store.AtCommit(q.version, q.end), nil
	case before && c.version > q.version:
		return store.AtCommit(c.version-1, c.time), nil
	}
	return store.AtCommit(c.version, c.time), nil
}

func (s *Session) resultOf(id string) (*Result, error) {
	q, result, err := s.engine.find(id)
	switch {
	case err != nil:
		return nil, err
	case q.err != nil:
		return nil, fault.FailedResult.Errorf("Query %s has no result because it failed.", id)
	case result == nil:
		return nil, fault.ExpiredResult.Errorf("Result for query %s has expired: results are kept for 24 hours, and for the last %d statements.", id, resultCount)
	}
	return result, nil
}

// lastQueryID returns the id of the session's nth statement, counted from the end if n is negative, or "".
func (s *Session) lastQueryID(n int64) string {
	if n < 0 {
		n += int64(len(s.queries)) + 1
	}
	if n < 1 || n > int64(len(s.queries)) {
		return ""
	}
	return queryID(s.queries[n-1])
}

func init() {
	tableFunctions["RESULT_SCAN"] = tableFunction{params: "QUERY_ID", bare: true, rows: func(s *Session, _ *plan.Binder, args arguments) (*Result, error) {
		id := args.text("QUERY_ID")
		if v := args["QUERY_ID"]; v.Kind().IsNumeric() {
			id = s.lastQueryID(v.Int())
		}
		result, err := s.resultOf(id)
		if err != nil {
			return nil, err
		}
		// Columns of one name are told apart by a number.
		unique, seen := &Result{Batches: result.Batches}, map[string]int{}
		for _, c := range result.Columns {
			if seen[c.Name]++; seen[c.Name] > 1 {
				c.Name = fmt.Sprint(c.Name, "_", seen[c.Name]-1)
			}
			unique.Columns = append(unique.Columns, c)
		}
		return unique, nil
	}}
}
