package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/billing"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/mirror"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// maxRefreshFailures is how many scheduled refreshes may fail in a row before the table is suspended.
const maxRefreshFailures = 5

func editDynamic(tx *storage.Tx, id store.ID, change func(*spec.Dynamic)) error {
	if err := tx.LockTable(storage.Table(id)); err != nil {
		return err
	}
	old, _ := spec.Dynamics.Get(tx, id)
	d := *old
	change(&d)
	spec.Dynamics.Set(tx, id, &d)
	return nil
}

// A dynamicSource is the query of a dynamic table, bound, with what it depends on.
type dynamicSource struct {
	rel.Relation
	tables       []store.ID
	dependencies []spec.Dependency
	settings     *value.Settings
}

// A dynamicQuery plans the query of the dynamic table with that id, for the stream that follows it.
type dynamicQuery store.ID

func (id dynamicQuery) Plan(tx *storage.Tx) (rel.Relation, error) {
	d, _ := spec.Dynamics.Get(tx, store.ID(id))
	source, err := bindDynamic(tx, d, catalog.Get(tx, store.ID(id)))
	return source.Relation, err
}

// bindDynamic plans the query beside the table o, as its owner.
func bindDynamic(tx *storage.Tx, d *spec.Dynamic, o *catalog.Object) (source dynamicSource, err error) {
	s := &Session{scope: catalog.OwnerScope(tx, o)}
	b := s.binder(tx)
	source.Relation, err = b.Query(d.Query)
	if err != nil {
		return source, err
	}
	source.settings = b.Settings
	for _, used := range slices.Concat(b.Named, s.functions) {
		dependency := spec.Dependency{ID: used.ID}
		if !used.Kind.HasRows() { // a table's Spec is only its rules
			dependency.Revision = used.Revision
		}
		source.dependencies = append(source.dependencies, dependency)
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
// With countVolatile set, a query that gives other rows each time is always behind.
func isBehind(tx *storage.Tx, d *spec.Dynamic, o *catalog.Object, countVolatile bool, seen map[store.ID]bool) bool {
	if d.Version == 0 || countVolatile && d.Volatile {
		return true
	}
	for _, id := range d.Sources {
		source := catalog.Live(tx, id)
		if source == nil || private.Of(tx).LastWrite(storage.Table(id)) > d.Version {
			return true
		}
		upstream, isDynamic := spec.Dynamics.Get(tx, id)
		if !isDynamic || seen[id] {
			continue
		}
		seen[id] = true
		if isBehind(tx, upstream, source, countVolatile, seen) {
			return true
		}
	}
	return isRedefined(tx, d, o)
}

// isRedefined reports whether the names in the query have come to mean something else, as after a SWAP.
func isRedefined(tx *storage.Tx, d *spec.Dynamic, o *catalog.Object) bool {
	if d.Stamp == catalog.StampOf(tx) {
		return false
	}
	source, err := bindDynamic(tx, d, o)
	return err != nil || !slices.Equal(source.dependencies, d.Dependencies)
}

// refreshIn brings a dynamic table up to date with its sources as they now are.
func (e *Engine) refreshIn(tx *storage.Tx, id store.ID, trigger string) (r spec.Refresh, err error) {
	r = spec.Refresh{At: tx.Now(), Trigger: trigger, Action: spec.NoData}
	failed := editDynamic(tx, id, func(d *spec.Dynamic) {
		if o := catalog.Get(tx, id); isBehind(tx, d, o, true, map[store.ID]bool{}) {
			var job billing.Job
			job, err = e.occupy(warehouseNamed(tx, spec.DynamicTableOf(o).Warehouse), catalog.FullName(tx, o))
			defer job.End()
			if err == nil {
				r.Action, r.Counts, err = catchUp(tx, d, o)
			}
		}
		d.Refreshed = r.At
		d.Failures = 0
		d.Stamp = catalog.StampOf(tx)
		d.Record(r)
	})
	return r, errors.Join(failed, err)
}

// catchUp writes the rows of o: from the changes of its stream if that still follows the same query, and else whole.
func catchUp(tx *storage.Tx, d *spec.Dynamic, o *catalog.Object) (action string, n mirror.Counts, err error) {
	source, err := bindDynamic(tx, d, o)
	if err != nil {
		return "", n, plan.Within(catalog.FullName(tx, o), err)
	}
	// A stream is read with the store's settings, so it serves only an account that has changed none.
	standard := source.settings == private.Of(tx).Store().Settings()
	same := standard && slices.Equal(d.Dependencies, source.dependencies)
	d.Sources = source.tables
	d.Dependencies = source.dependencies
	d.Volatile = !rel.Steady(source.Node)
	if d.Changes != 0 && same {
		if changes, err := d.Changes.Consume(tx); !errors.Is(err, stream.ErrStale) {
			d.Version = private.Of(tx).Start()
			if err == nil {
				n, err = mirror.Apply(tx, o.Table(), *private.Of(changes))
			}
			return "INCREMENTAL", n, err
		}
	}
	if d.Changes != 0 {
		err = d.Changes.Drop(tx)
		d.Changes = 0
	}
	_, untrackable := capture.Tables(source.Relation)
	if err == nil && untrackable == nil && !d.Volatile && standard {
		d.Changes, err = stream.Create(tx, catalog.FullName(tx, o), plan.ViewOf(0, dynamicQuery(o.ID)), stream.Options{})
	}
	if err != nil {
		return "", n, err
	}
	rows, err := source.Rows(rel.NewExec(tx, source.settings))
	d.Version = tx.Version()
	if err == nil {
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
func (e *Engine) refreshAllIn(tx *storage.Tx, id store.ID, trigger string, seen map[store.ID]bool) (r spec.Refresh, err error) {
	d, ok := spec.Dynamics.Get(tx, id)
	if !ok || seen[id] || catalog.Live(tx, id) == nil {
		return r, nil
	}
	seen[id] = true
	for _, source := range d.Sources {
		if _, err := e.refreshAllIn(tx, source, trigger, seen); err != nil {
			return r, err
		}
	}
	// Streams and versions know nothing of what tx has yet to commit, so this refresh and the next are whole ones.
	forget := func(d *spec.Dynamic) { d.Version, d.Dependencies = 0, nil }
	err = editDynamic(tx, id, forget)
	if err == nil {
		r, err = e.refreshIn(tx, id, trigger)
	}
	return r, cmp.Or(err, editDynamic(tx, id, forget))
}

// refreshSources refreshes the dynamic tables that one reads. done has the outcome of those refreshed so far.
func (e *Engine) refreshSources(ctx context.Context, tx *storage.Tx, id store.ID, trigger string, done map[store.ID]error) error {
	d, _ := spec.Dynamics.Get(tx, id)
	for _, source := range d.Sources {
		if _, ok := spec.Dynamics.Get(tx, source); !ok || catalog.Live(tx, source) == nil {
			continue
		}
		if _, err := e.refresh(ctx, source, trigger, done); err != nil {
			return fmt.Errorf("%w: %w", spec.ErrUpstream, err)
		}
	}
	return nil
}

// refresh refreshes a dynamic table after those that it reads, each in a transaction of its own.
func (e *Engine) refresh(ctx context.Context, id store.ID, trigger string, done map[store.ID]error) (r spec.Refresh, err error) {
	if err, ok := done[id]; ok {
		return r, err
	}
	done[id] = nil
	err = e.Store.View(ctx, func(tx *storage.Tx) error { return e.refreshSources(ctx, tx, id, trigger, done) })
	if err == nil {
		err = e.Store.Update(ctx, func(tx *storage.Tx) error {
			return tx.Statement(ctx, func() error {
				r, err = e.refreshIn(tx, id, trigger)
				return err
			})
		})
	}
	done[id] = err
	if err == nil || ctx.Err() != nil {
		return r, err
	}
	return r, errors.Join(err, e.Store.Update(ctx, func(tx *storage.Tx) error {
		return editDynamic(tx, id, func(d *spec.Dynamic) {
			d.Record(spec.Refresh{At: tx.Now(), Trigger: trigger, Err: err})
			if trigger == "SCHEDULED" {
				d.Failures++
			}
			d.Suspended = d.Suspended || d.Failures >= maxRefreshFailures
		})
	}))
}
