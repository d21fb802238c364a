package dynamic

import (
	"cmp"
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/mirror"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// This file has the tables whose refresh is the user's own DML: REFRESH USING.

func checkCustom(o *catalog.Object, c *ast.Create) error {
	var target ast.Name
	switch dml := c.Body.Stmt.(type) {
	case *ast.Insert:
		target = dml.Table
	case *ast.Merge:
		target = dml.Table.Name
	}
	switch asked := spec.DynamicTableOf(o).Mode; {
	case !slices.Equal(target.Parts, []string{"SELF"}):
		return fault.Compilation("REFRESH USING takes MERGE INTO SELF or INSERT INTO SELF")
	case asked != spec.Auto && asked != spec.Custom:
		return fault.Compilation("REFRESH USING cannot go with REFRESH_MODE = %s", asked)
	case c.Columns == nil || slices.ContainsFunc(c.Columns, func(def ast.ColumnDef) bool { return def.Type.Name == "" }):
		return fault.Compilation("REFRESH USING needs a list of columns, with their types")
	}
	return nil
}

// A feeder plans the changes of one feed, given all the rows of its source.
type feeder func(feed spec.Feed, rows rel.Relation) (rel.Relation, error)

// bindCustom plans the DML of o, and notes in d what it reads.
func (l *Language) bindCustom(tx *storage.Tx, o *catalog.Object, d *spec.Dynamic, changes feeder) (*plan.Write, *plan.Binder, error) {
	b, called := l.Binder(tx, scopeOf(tx, o))
	b.Refresh = &plan.Refresh{Self: o, Changes: func(source *catalog.Object, appendOnly bool, rows rel.Relation) (rel.Relation, error) {
		return changes(spec.Feed{Source: source.ID, AppendOnly: appendOnly}, rows)
	}}
	w, err := b.Write(d.DML, plan.WriteOptions{StrictMerge: true}, new(plan.Cache))
	if err != nil {
		return nil, nil, err
	}
	d.Lineage, err = lineageOf(tx, b.Refresh.Reads, called())
	return w, b, err
}

// openFeeds gives d a stream, made with options, for each CHANGES in its DML that has none yet.
func (l *Language) openFeeds(tx *storage.Tx, o *catalog.Object, d *spec.Dynamic, options stream.Options) error {
	feeds := map[spec.Feed]stream.Stream{}
	_, _, err := l.bindCustom(tx, o, d, func(feed spec.Feed, rows rel.Relation) (_ rel.Relation, err error) {
		feeds[feed] = cmp.Or(feeds[feed], d.Feeds[feed])
		if feeds[feed] == 0 {
			feeds[feed], err = l.newFeed(tx, o, feed, rows, options)
		}
		if err != nil {
			return rows, err
		}
		return capture.Stream(feeds[feed]).Plan(private.Of(tx), rows)
	})
	for feed, s := range d.Feeds {
		if err == nil && feeds[feed] == 0 {
			err = s.Drop(tx)
		}
	}
	d.Feeds = feeds
	return err
}

func (l *Language) newFeed(tx *storage.Tx, o *catalog.Object, feed spec.Feed, rows rel.Relation, options stream.Options) (stream.Stream, error) {
	tables, err := capture.Tables(rows)
	for _, t := range tables {
		err = cmp.Or(err, track(tx, o, []store.ID{store.ID(t)}))
	}
	if err != nil {
		return 0, err
	}
	if feed.AppendOnly {
		options.Mode = stream.AppendOnly
	}
	return stream.Create(tx, catalog.FullName(tx, o), l.View(catalog.Get(tx, feed.Source)), options)
}

// runCustom runs the DML of o on the changes since its last refresh.
func (l *Language) runCustom(tx *storage.Tx, o *catalog.Object, d *spec.Dynamic) (mirror.Counts, error) {
	if err := skipFeeds(tx, d); err != nil {
		return mirror.Counts{}, err
	}
	w, b, err := l.bindCustom(tx, o, d, func(feed spec.Feed, rows rel.Relation) (rel.Relation, error) {
		if d.Feeds[feed] == 0 {
			return rows, errReplaced(o)
		}
		return capture.Stream(d.Feeds[feed]).Plan(private.Of(tx), rows)
	})
	if err != nil {
		return mirror.Counts{}, err
	}
	n, err := w.Run(b.Exec())
	d.Version = private.Of(tx).Start()
	return mirror.Counts{Inserted: n.Inserted + n.Updated, Deleted: n.Deleted + n.Updated}, err
}

func errReplaced(o *catalog.Object) error {
	return fault.RefreshUntracked.Errorf("Change tracking is not enabled or has been missing for the time range requested: a source of %s was replaced. Create it again.", o.Name)
}

// skipFeeds moves the streams of d on, once tx commits.
func skipFeeds(tx *storage.Tx, d *spec.Dynamic) error {
	for _, s := range slices.Sorted(maps.Values(d.Feeds)) {
		if err := s.Skip(tx); err != nil {
			return err
		}
	}
	return nil
}
