package spec

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/mirror"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// A DynamicTable is the options of a dynamic table.
type DynamicTable struct {
	Lag         string // as it was written, or Downstream
	Warehouse   string
	FullRefresh bool
}

// DynamicTableOf reads the dynamic table o.
func DynamicTableOf(o *catalog.Object) DynamicTable {
	return DynamicTable{
		Lag:         cmp.Or(o.Properties["TARGET_LAG"], o.Properties["LAG"]),
		Warehouse:   o.Properties["WAREHOUSE"],
		FullRefresh: o.Properties["REFRESH_MODE"] == "FULL",
	}
}

// Downstream is the lag of a table that is refreshed only when one that reads it is.
const Downstream = "DOWNSTREAM"

var lagUnits = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}

// ParseLag reads a lag such as "5 minutes". It is zero for DOWNSTREAM, and for what is no lag.
func ParseLag(text string) time.Duration {
	unit := strings.TrimLeft(text, "0123456789")
	n, _ := strconv.ParseUint(text[:len(text)-len(unit)], 10, 16)
	return time.Duration(n) * lagUnits[strings.TrimSuffix(strings.ToLower(strings.TrimSpace(unit)), "s")]
}

// A Dynamic is the query of a dynamic table, and how far it has been refreshed. Whoever changes it holds the table's lock.
type Dynamic struct {
	Text      string // the CREATE statement
	Query     *ast.Query
	Suspended bool
	Failures  int // in a row

	// As of the last refresh.
	Refreshed    time.Time
	Version      storage.Version
	Sources      []store.ID // the tables and views that the query read
	Dependencies []Dependency
	Volatile     bool // its rows can change though no table does
	// Stamp is a shortcut: while the catalog has it, the dependencies cannot have changed.
	Stamp catalog.Stamp
	// Changes is a stream on the query, if one can follow it. Otherwise each refresh computes the query whole.
	Changes stream.Stream
	History []Refresh
}

// Dynamics has an entry for each dynamic table, by its id.
var Dynamics = store.NewSlot[store.ID, *Dynamic]("spec.dynamics")

// A Dependency is what one name in a query stood for: a table, or one revision of a view or function.
type Dependency struct {
	ID       store.ID
	Revision int
}

// A Refresh is one row of a dynamic table's history.
type Refresh struct {
	At              time.Time
	Trigger, Action string
	mirror.Counts
	Err error
}

// NoData is the Action of a refresh that had nothing to do.
const NoData = "NO_DATA"

// ErrUpstream is the cause of a refresh that was not tried.
var ErrUpstream = errors.New("a dynamic table that it reads could not be refreshed")

// Record adds r to the history, which keeps the last hundred.
func (d *Dynamic) Record(r Refresh) {
	const kept = 100
	recent := d.History[max(len(d.History)+1-kept, 0):]
	d.History = append(slices.Clip(recent), r)
}
