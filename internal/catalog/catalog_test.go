package catalog_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A world is a catalog with the schema D.PUBLIC, inside one transaction.
type world struct {
	t     *testing.T
	tx    *storage.Tx
	scope catalog.Scope
}

func newWorld(t *testing.T) world {
	s := storage.New()
	t.Cleanup(s.Close)
	require.NoError(t, s.Update(t.Context(), func(tx *storage.Tx) error {
		catalog.Bootstrap(tx, "A", catalog.AccountAdmin, "W", "D", catalog.PublicSchema)
		return nil
	}))
	tx := s.Begin(t.Context())
	t.Cleanup(tx.Rollback)
	return world{t, tx, catalog.Scope{Database: "D", Schema: catalog.PublicSchema}}
}

func (w world) draft(kind catalog.Kind, name ...string) *catalog.Object {
	o, err := w.scope.Draft(w.tx, kind, name)
	require.NoError(w.t, err)
	return o
}

func (w world) add(o *catalog.Object) *catalog.Object {
	if o.Kind.HasRows() {
		table, err := w.tx.CreateTable(catalog.FullName(w.tx, o), storage.Column{Name: "N", Type: storage.Int})
		require.NoError(w.t, err)
		o.ID = store.ID(table)
	}
	require.NoError(w.t, catalog.Add(w.tx, o))
	return o
}

func (w world) create(kind catalog.Kind, name ...string) *catalog.Object {
	return w.add(w.draft(kind, name...))
}

// TestNamesFollowAModel creates, drops, undrops, renames and swaps tables at random.
func TestNamesFollowAModel(t *testing.T) {
	w := newWorld(t)
	random := rand.New(rand.NewPCG(1, 2))
	live := map[string]store.ID{}
	dropped := map[string][]store.ID{}
	pick := func() (string, *catalog.Object) {
		name := string(rune('A' + random.IntN(5)))
		return name, catalog.Get(w.tx, live[name])
	}
	for range 500 {
		name, o := pick()
		otherName, other := pick()
		switch {
		case o == nil && len(dropped[name]) > 0 && random.IntN(2) == 0:
			require.NoError(t, w.scope.Undrop(w.tx, w.draft(catalog.Table, name)))
			last := len(dropped[name]) - 1
			live[name] = dropped[name][last]
			dropped[name] = dropped[name][:last]
		case o == nil:
			live[name] = w.create(catalog.Table, name).ID
		case random.IntN(3) == 0:
			require.NoError(t, catalog.Drop(w.tx, o))
			dropped[name] = append(dropped[name], o.ID)
			delete(live, name)
		case other == nil:
			require.NoError(t, catalog.Rename(w.tx, o, o.Parent, otherName))
			live[otherName] = o.ID
			delete(live, name)
		case other != o:
			require.ErrorIs(t, catalog.Rename(w.tx, o, o.Parent, otherName), fault.ErrExists)
			require.NoError(t, catalog.Swap(w.tx, o, other))
			live[name], live[otherName] = other.ID, o.ID
		}

		var listed []string
		for o := range catalog.Within(w.tx, catalog.Root(w.tx), catalog.Table) {
			listed = append(listed, o.Name)
			require.Equal(t, live[o.Name], o.ID)
			info, err := w.tx.Info(o.Table())
			require.NoError(t, err)
			require.Equal(t, "D.PUBLIC."+o.Name, info.Name, "the handle knows its name")
		}
		require.Equal(t, slices.Sorted(maps.Keys(live)), listed)
	}
}

func TestRelationsShareANamespace(t *testing.T) {
	w := newWorld(t)
	w.create(catalog.Table, "X")
	w.create(catalog.Sequence, "X")
	require.ErrorIs(t, catalog.Add(w.tx, w.draft(catalog.View, "X")), fault.ErrExists)
	_, err := w.scope.Find(w.tx, catalog.View, []string{"X"})
	assert.ErrorContains(t, err, "Object found is of type 'TABLE'")
}

func TestATemporaryTableHidesAPermanentOneFromItsSessionAlone(t *testing.T) {
	w := newWorld(t)
	permanent := w.create(catalog.Table, "X")
	temporary := w.draft(catalog.Table, "X")
	temporary.Session = 77
	w.add(temporary)
	for session, want := range map[store.ID]*catalog.Object{77: temporary, 78: permanent} {
		w.scope.Session = session
		found, err := w.scope.Find(w.tx, catalog.Table, []string{"X"})
		require.NoError(t, err)
		assert.Same(t, want, found)
	}
}

func TestAnObjectLivesAsLongAsItsContainerAndItsHandle(t *testing.T) {
	w := newWorld(t)
	schema := w.create(catalog.Schema, "S")
	table := w.create(catalog.Table, "S", "X")
	require.NoError(t, catalog.Drop(w.tx, schema))
	assert.Nil(t, catalog.Live(w.tx, table.ID))
	require.NoError(t, w.scope.Undrop(w.tx, w.draft(catalog.Schema, "S")))
	assert.NotNil(t, catalog.Live(w.tx, table.ID))

	require.NoError(t, w.tx.DropTable(table.Table())) // as Go code can, behind the catalog's back
	assert.Nil(t, catalog.Live(w.tx, table.ID))
	assert.NoError(t, catalog.CheckNameFree(w.tx, w.draft(catalog.Table, "S", "X")))
}

func TestEditLeavesTheOldObjectAndChangesTheStamp(t *testing.T) {
	w := newWorld(t)
	first := w.draft(catalog.Sequence, "Q")
	first.Set("COMMENT", "first")
	w.add(first)
	stamp := catalog.StampOf(w.tx)
	assert.True(t, stamp == catalog.StampOf(w.tx))

	second := catalog.Edit(w.tx, first.ID, func(o *catalog.Object) { o.Set("COMMENT", "second") })
	third := catalog.Edit(w.tx, first.ID, func(o *catalog.Object) { o.Spec = &spec.Sequence{Step: 2} })
	assert.Equal(t, "first", first.Comment())
	assert.False(t, stamp == catalog.StampOf(w.tx))
	assert.Equal(t, []int{0, 1}, []int{second.Revision, third.Revision})
}

func TestTheNearestRetentionReachesTheStore(t *testing.T) {
	w := newWorld(t)
	table := w.create(catalog.Table, "X")
	schema := catalog.Get(w.tx, table.Parent)
	keptAfter := func(id store.ID, days string) time.Duration {
		o := catalog.Edit(w.tx, id, func(o *catalog.Object) { o.Set(catalog.RetentionDays, days) })
		require.NoError(t, catalog.Sync(w.tx, o))
		info, err := w.tx.Info(table.Table())
		require.NoError(t, err)
		return info.Retention.Keep
	}
	const day = 24 * time.Hour
	assert.Equal(t, 5*day, keptAfter(schema.Parent, "5"))
	assert.Equal(t, 3*day, keptAfter(schema.ID, "3"))
	assert.Equal(t, 3*day, keptAfter(schema.Parent, "9"))
}

func TestPrivilegesPassUpTheRolesAndToFutureObjects(t *testing.T) {
	w := newWorld(t)
	grant := func(id store.ID, g catalog.Grant) {
		catalog.Edit(w.tx, id, func(o *catalog.Object) { o.Grants = append(slices.Clip(o.Grants), g) })
	}
	reader := w.create(catalog.Role, "READER")
	w.create(catalog.Role, "ANALYST")
	w.create(catalog.Role, "STRANGER")
	grant(reader.ID, catalog.Grant{Privilege: catalog.Usage, To: "ANALYST"})
	earlier := w.create(catalog.Table, "EARLIER")
	grant(earlier.Parent, catalog.Grant{Privilege: "SELECT", To: "READER", Future: catalog.Table})
	later := w.create(catalog.Table, "LATER")

	analyst, stranger := catalog.Principal{Role: "ANALYST"}, catalog.Principal{Role: "STRANGER"}
	assert.True(t, analyst.Can(w.tx, later, "SELECT"))
	assert.False(t, analyst.Can(w.tx, later, "INSERT"))
	assert.False(t, analyst.Sees(w.tx, earlier))
	assert.False(t, stranger.Sees(w.tx, later))
	stranger.Secondary = []string{"ANALYST"}
	assert.True(t, stranger.Can(w.tx, later, "SELECT"))
	assert.False(t, stranger.Primary().Can(w.tx, later, "SELECT"))
}
