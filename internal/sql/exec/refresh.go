package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/mirror"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// A dynamic is the state of a dynamic table. Whoever changes it holds the table's lock.
type dynamic struct {
	text      string
	query     *ast.Query
	suspended bool
	failures  int // in a row

	// As of the last refresh.
	refreshed time.Time
	version   storage.Version
	sources   []store.ID // the tables and views that the query read
	meaning   []definition
	stamp     catalog.Stamp
	restless  bool // its rows can change though no table does
	// changes is a stream on the query, if one can follow it. Else each refresh computes it whole.
	changes stream.Stream
	history []refresh
}

var dynamics = store.NewSlot[store.ID, *dynamic]("exec.dynamics")

const (
	maxRefreshFailures = 5
	refreshesKept      = 100
	noData             = "NO_DATA"
)

type refresh struct {
	at              time.Time
	trigger, action string
	mirror.Counts
	err error
}

var errUpstream = errors.New("a dynamic table that it reads could not be refreshed")

func (r refresh) state() any {
	return either(r.err == nil, "SUCCEEDED", either(errors.Is(r.err, errUpstream), "UPSTREAM_FAILED", "FAILED"))
}

func editDynamic(tx *storage.Tx, id store.ID, change func(*dynamic)) error {
	if err := tx.LockTable(storage.Table(id)); err != nil {
		return err
	}
	old, _ := dynamics.Get(tx, id)
	d := *old
	change(&d)
	dynamics.Set(tx, id, &d)
	return nil
}

func (d *dynamic) record(r refresh) {
	d.history = append(slices.Clip(d.history[max(len(d.history)+1-refreshesKept, 0):]), r)
}

// A definition is what one name in a query stood for: a table, or a view or function as it was then written.
type definition struct {
	id   store.ID
	spec any
}

type dynamicSource struct {
	rel.Relation
	tables   []store.ID
	meaning  []definition
	settings *value.Settings
}

// bind plans the query beside the table o, as its owner.
func (d *dynamic) bind(tx *storage.Tx, o *catalog.Object) (source dynamicSource, err error) {
	s := &Session{scope: catalog.OwnerScope(tx, o)}
	b := s.binder(tx)
	if source.Relation, err = b.Query(d.query); err != nil {
		return source, err
	}
	source.settings = b.Settings
	for _, used := range slices.Concat(b.Named, s.functions) {
		source.meaning = append(source.meaning, definition{used.ID, either(used.Kind.HasRows(), nil, used.Spec)})
	}
	for _, read := range b.Named {
		if read.Kind == catalog.Stream || read.Kind == catalog.ExternalTable {
			return source, fault.Compilation("a dynamic table cannot read the %s %s", read.Kind, read.Name)
		}
		source.tables = append(source.tables, read.ID)
	}
	if source.tables == nil {
		err = fault.Compilation("Dynamic Tables must have at least one base table.")
	}
	return source, err
}

// isBehind reports whether a refresh could change the table o. seen guards against a cycle.
// With restless set, so does any query that gives other rows each time.
func (d *dynamic) isBehind(tx *storage.Tx, o *catalog.Object, restless bool, seen map[store.ID]bool) bool {
	return d.version == 0 || restless && d.restless || slices.ContainsFunc(d.sources, func(id store.ID) bool {
		source := catalog.Live(tx, id)
		if source == nil || private.Of(tx).LastWrite(storage.Table(id)) > d.version {
			return true
		}
		upstream, ok := dynamics.Get(tx, id)
		if !ok || seen[id] {
			return false
		}
		seen[id] = true
		return upstream.isBehind(tx, source, restless, seen)
	}) || d.isRedefined(tx, o)
}

// isRedefined reports whether the names in the query have come to mean something else, as after a SWAP.
func (d *dynamic) isRedefined(tx *storage.Tx, o *catalog.Object) bool {
	if d.stamp == catalog.StampOf(tx) {
		return false
	}
	source, err := d.bind(tx, o)
	return err != nil || !slices.Equal(source.meaning, d.meaning)
}

// refreshIn brings a dynamic table up to date with its sources as they now are.
func (e *Engine) refreshIn(tx *storage.Tx, id store.ID, trigger string) (r refresh, err error) {
	r = refresh{at: tx.Now(), trigger: trigger, action: noData}
	failed := editDynamic(tx, id, func(d *dynamic) {
		if o := catalog.Get(tx, id); d.isBehind(tx, o, true, map[store.ID]bool{}) {
			job, refusal := e.occupy(warehouseNamed(tx, o.Properties["WAREHOUSE"]), catalog.FullName(tx, o))
			defer job.End()
			if err = refusal; err == nil {
				r.action, r.Counts, err = d.catchUp(tx, o)
			}
		}
		d.refreshed, d.failures, d.stamp = r.at, 0, catalog.StampOf(tx)
		d.record(r)
	})
	return r, errors.Join(failed, err)
}

func (d *dynamic) catchUp(tx *storage.Tx, o *catalog.Object) (action string, n mirror.Counts, err error) {
	source, err := d.bind(tx, o)
	if err != nil {
		return "", n, plan.Within(catalog.FullName(tx, o), err)
	}
	// A stream is read with the store's settings, so it serves only an account that has changed none.
	standard := source.settings == private.Of(tx).Store().Settings()
	same := standard && slices.Equal(d.meaning, source.meaning)
	d.sources, d.meaning, d.restless = source.tables, source.meaning, !rel.Steady(source.Node)
	if d.changes != 0 && same {
		if changes, err := d.changes.Consume(tx); !errors.Is(err, stream.ErrStale) {
			if d.version = private.Of(tx).Start(); err == nil {
				n, err = mirror.Apply(tx, o.Table(), *private.Of(changes))
			}
			return "INCREMENTAL", n, err
		}
	}
	if d.changes != 0 {
		err, d.changes = d.changes.Drop(tx), 0
	}
	if _, untrackable := capture.Tables(source.Relation); err == nil && untrackable == nil && !d.restless && standard {
		query := dynamic{query: d.query}
		d.changes, err = stream.Create(tx, catalog.FullName(tx, o), plan.AsView(0, func(tx *storage.Tx) (rel.Relation, error) {
			source, err := query.bind(tx, catalog.Get(tx, o.ID))
			return source.Relation, err
		}), stream.Options{})
	}
	if err != nil {
		return "", n, err
	}
	rows, err := source.Rows(rel.NewExec(tx, source.settings))
	if d.version = tx.Version(); err == nil {
		n, err = mirror.Replace(tx, o.Table(), rows, groupKey(source.Relation))
	}
	return "FULL", n, err
}

// groupKey returns the positions of the keys of a query's GROUP BY, if it shows them all, and else nil.
func groupKey(r rel.Relation) (key []int) {
	n := r.Node
	for inputs := rel.Inputs(n); len(inputs) == 1; inputs = rel.Inputs(n) {
		if groups, ok := n.(*rel.Aggregate); ok {
			for _, c := range groups.KeyOut {
				key = append(key, slices.Index(r.Columns, c))
			}
			break
		}
		n = inputs[0]
	}
	if slices.Contains(key, -1) {
		return nil
	}
	return key
}

// refreshAllIn is refreshIn for a dynamic table and, before it, those that it reads, in a transaction of the Go API.
func (e *Engine) refreshAllIn(tx *storage.Tx, id store.ID, trigger string, seen map[store.ID]bool) (r refresh, err error) {
	d, ok := dynamics.Get(tx, id)
	if !ok || seen[id] || catalog.Live(tx, id) == nil {
		return r, nil
	}
	seen[id] = true
	for _, source := range d.sources {
		if _, err := e.refreshAllIn(tx, source, trigger, seen); err != nil {
			return r, err
		}
	}
	// Streams and versions know nothing of what tx has yet to commit, so this refresh and the next are whole ones.
	forget := func(d *dynamic) { d.version, d.meaning = 0, nil }
	if err = editDynamic(tx, id, forget); err == nil {
		r, err = e.refreshIn(tx, id, trigger)
	}
	return r, cmp.Or(err, editDynamic(tx, id, forget))
}

// refreshSources refreshes the dynamic tables that one reads. done has the outcome of those refreshed so far.
func (e *Engine) refreshSources(ctx context.Context, tx *storage.Tx, id store.ID, trigger string, done map[store.ID]error) error {
	d, _ := dynamics.Get(tx, id)
	for _, source := range d.sources {
		if _, ok := dynamics.Get(tx, source); !ok || catalog.Live(tx, source) == nil {
			continue
		}
		if _, err := e.refresh(ctx, source, trigger, done); err != nil {
			return fmt.Errorf("%w: %w", errUpstream, err)
		}
	}
	return nil
}

// refresh refreshes a dynamic table after those that it reads, each in a transaction of its own.
func (e *Engine) refresh(ctx context.Context, id store.ID, trigger string, done map[store.ID]error) (r refresh, err error) {
	if err, ok := done[id]; ok {
		return r, err
	}
	done[id] = nil
	err = e.Store.View(ctx, func(tx *storage.Tx) error { return e.refreshSources(ctx, tx, id, trigger, done) })
	if err == nil {
		err = e.Store.Update(ctx, func(tx *storage.Tx) error {
			return tx.Statement(ctx, func() error { r, err = e.refreshIn(tx, id, trigger); return err })
		})
	}
	if done[id] = err; err == nil || ctx.Err() != nil {
		return r, err
	}
	return r, errors.Join(err, e.Store.Update(ctx, func(tx *storage.Tx) error {
		return editDynamic(tx, id, func(d *dynamic) {
			if d.record(refresh{at: tx.Now(), trigger: trigger, err: err}); trigger == "SCHEDULED" {
				d.failures++
			}
			d.suspended = d.suspended || d.failures >= maxRefreshFailures
		})
	}))
}
