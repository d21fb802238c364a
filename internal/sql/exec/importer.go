package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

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

// Link lets e make databases from the shares of provider. A fork has no links.
func (e *Engine) Link(provider *Engine) { e.providers.Store(provider.Config.Name, provider) }

// An importer keeps a consumer's database equal to a share. Accounts have separate
// stores, so each commit of the provider is played onto read-only copies, in order.
type importer struct {
	provider, consumer *Engine
	share              string
	database           store.ID

	mu     sync.Mutex
	copies map[store.ID]*sharedCopy // by the id of the provider's table or view
}

type sharedCopy struct {
	object   store.ID
	table    storage.Table
	path     []string
	columns  []storage.Column
	revision int             // of the source's definition; -1 until the first rows are copied
	version  storage.Version // of the provider
}

// importShare fills the new database o from a share, and keeps it up to date.
func (st *statement) importShare(written ast.Name, o *catalog.Object) error {
	name, err := st.binder.Name(written)
	if err == nil {
		err = st.binder.Scope.Require(st.tx, catalog.Root(st.tx), "IMPORT SHARE")
	}
	if err != nil {
		return err
	}
	provider, ok := st.engine.providers.Load(name[max(len(name)-2, 0)])
	if !ok || len(name) < 2 {
		return fault.New(fault.ErrNotFound, "Share '%s' does not exist or not authorized. Name it as account.share, and link the two accounts with firn.Link.", strings.Join(name, "."))
	}
	im := &importer{provider: provider.(*Engine), consumer: st.engine, share: name[len(name)-1], database: o.ID, copies: map[store.ID]*sharedCopy{}}
	catalog.Edit(st.tx, o.ID, func(o *catalog.Object) { o.Imported = true })
	if found, err := im.sync(st.tx); err != nil || !found {
		return cmp.Or(err, error(fault.UnknownObject.Errorf("Share '%s' does not exist or not authorized.", strings.Join(name, "."))))
	}
	private.Of(im.provider.Store).Watch(func([]storage.Table) { im.follow() })
	return nil
}

func (im *importer) follow() {
	im.mu.Lock()
	defer im.mu.Unlock()
	// It fails only if the consumer is closed, and then no one is left to tell.
	_ = im.consumer.Store.Update(context.Background(), func(tx *storage.Tx) error {
		if catalog.Live(tx, im.database) == nil {
			return nil
		}
		_, err := im.sync(tx)
		return err
	})
}

// offered returns the tables and views of the share, and whether the consumer may have it.
func (im *importer) offered(from *storage.Tx) (objects []*catalog.Object, ok bool) {
	account := catalog.Root(from)
	if share := catalog.Child(from, account.ID, catalog.Share, im.share); share == nil || !slices.Contains(spec.Consumers(share), im.consumer.Config.Name) {
		return nil, false
	}
	for database := range catalog.Children(from, account.ID, catalog.Database) {
		if !isShared(database, im.share, catalog.Usage) {
			continue
		}
		for o := range catalog.Within(from, database, "") {
			if isShared(o, im.share, "SELECT") && isShared(catalog.Get(from, o.Parent), im.share, catalog.Usage) {
				objects = append(objects, o)
			}
		}
	}
	return objects, true
}

func (im *importer) sync(tx *storage.Tx) (found bool, err error) {
	from := im.provider.Store.Begin(tx.Context())
	defer from.Rollback()
	err = from.Query(tx.Context(), func() error {
		var objects []*catalog.Object
		objects, found = im.offered(from)
		kept := map[store.ID]*sharedCopy{}
		for _, o := range objects {
			// What can no longer be read is taken away, so that the consumer gets an error and not old rows.
			if c, err := im.update(tx, from, o); err == nil {
				kept[o.ID] = c
			} else if errors.Is(err, fault.ErrClosed) {
				return err
			}
		}
		for id, c := range im.copies {
			if kept[id] == nil {
				if err := c.drop(tx); err != nil {
					return err
				}
			}
		}
		im.copies = kept
		return nil
	})
	return found, err
}

func (c *sharedCopy) drop(tx *storage.Tx) error {
	if o := catalog.Live(tx, c.object); o != nil {
		return cmp.Or(catalog.Drop(tx, o), tx.DropTable(c.table))
	}
	return nil
}

// update brings the copy of o up to the version that from reads.
func (im *importer) update(tx, from *storage.Tx, o *catalog.Object) (c *sharedCopy, err error) {
	b := (&Session{guest: im.consumer.Config.Name}).binder(from)
	source, err := b.Tracked(o.ID)
	if err != nil {
		return nil, err
	}
	c = im.copies[o.ID]
	path := catalog.Path(from, o)[1:]
	fits := c != nil && slices.Equal(c.path, path) && slices.Equal(c.columns, source.Schema())
	isWritten := func(read *catalog.Object) bool { return private.Of(from).LastWrite(read.Table()) > c.version }
	if fits && c.revision == o.Revision && rel.Steady(source.Node) && !slices.ContainsFunc(append(b.Named, o), isWritten) {
		return c, im.track(tx, c, from, source)
	}
	err = tx.Statement(tx.Context(), func() error {
		if !fits {
			c, err = im.create(tx, c, o, path, source.Schema())
			if err != nil {
				return err
			}
		}
		changes, err := capture.Between(private.Of(from), source, false, storage.AtVersion(c.version), storage.Point{})
		if err != nil || c.revision != o.Revision {
			rows, err := source.Rows(b.Exec())
			if err == nil {
				_, err = mirror.Replace(tx, c.table, rows, nil)
			}
			return err
		}
		rows, err := changes.Rows(b.Exec())
		if err == nil {
			_, err = mirror.Apply(tx, c.table, rows)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c.revision = o.Revision
	c.version = from.Version()
	return c, im.track(tx, c, from, source)
}

// track gives the copy the change tracking of its source, which only the provider can turn on.
func (im *importer) track(tx *storage.Tx, c *sharedCopy, from *storage.Tx, source rel.Relation) error {
	tables, untrackable := capture.Tables(source)
	tracked := untrackable == nil && !slices.ContainsFunc(tables, func(t storage.Table) bool {
		info, _ := from.Info(t)
		return !info.Tracked
	})
	if info, err := tx.Info(c.table); err != nil || info.Tracked == tracked {
		return err
	}
	return tx.TrackChanges(c.table, tracked)
}

// create makes an empty copy of o, in the place of old if there is one.
func (im *importer) create(tx *storage.Tx, old *sharedCopy, o *catalog.Object, path []string, columns []storage.Column) (c *sharedCopy, err error) {
	if old != nil {
		if err := old.drop(tx); err != nil {
			return nil, err
		}
	}
	for _, other := range im.copies { // a table that was replaced under the same name
		if slices.Equal(other.path, path) {
			if err := other.drop(tx); err != nil {
				return nil, err
			}
		}
	}
	owner := catalog.Get(tx, im.database).Owner
	schema := catalog.Child(tx, im.database, catalog.Schema, path[0])
	if schema == nil {
		schema = &catalog.Object{Kind: catalog.Schema, Name: path[0], Parent: im.database, Owner: owner, Imported: true}
		if err := catalog.Add(tx, schema); err != nil {
			return nil, err
		}
	}
	twin := &catalog.Object{Kind: catalog.Table, Name: path[1], Parent: schema.ID, Owner: owner, Imported: true, Secure: o.Secure}
	c = &sharedCopy{path: path, columns: columns, revision: -1}
	c.table, err = tx.CreateTable(catalog.FullName(tx, twin), columns...)
	if err != nil {
		return nil, err
	}
	twin.ID = store.ID(c.table)
	if o.Kind == catalog.View {
		twin.ID, twin.Kind = 0, catalog.View
		twin.Spec, err = plan.NativeView(tx, stream.From(c.table))
		if err != nil {
			return nil, err
		}
	}
	err = catalog.Add(tx, twin)
	c.object = twin.ID
	return c, err
}
