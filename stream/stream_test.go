package stream_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

type fixture struct {
	*testing.T
	store *storage.Store
	table storage.Table
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, store: storage.New()}
	f.do(func(tx *storage.Tx) (err error) {
		f.table, err = tx.CreateTable("MEMBERS", storage.Col("id", storage.Int), storage.Col("name", storage.Text), storage.Col("fee", storage.Int))
		return err
	})
	return f
}

func (f *fixture) do(fn func(*storage.Tx) error) {
	f.Helper()
	require.NoError(f, f.store.Update(f.Context(), fn))
}

func (f *fixture) stream(options stream.Options) (s stream.Stream) {
	f.do(func(tx *storage.Tx) (err error) {
		s, err = stream.Create(tx, "S", stream.From(f.table), options)
		return err
	})
	return s
}

func (f *fixture) add(from, to int) {
	f.do(func(tx *storage.Tx) (err error) {
		for id := from; id <= to; id++ {
			err = errors.Join(err, tx.Insert(f.table, storage.Row{id, "m", 0}))
		}
		return err
	})
}

func (f *fixture) set(id, column int, x any) {
	f.do(func(tx *storage.Tx) error {
		_, err := tx.Update(f.table, storage.Equal("id", id), func(r storage.Row) { r[column] = x })
		return err
	})
}

func (f *fixture) read(how func(*storage.Tx) (*stream.Changes, error)) (lines []string) {
	f.Helper()
	f.do(func(tx *storage.Tx) error {
		changes, err := how(tx)
		require.NoError(f, err)
		for c := range changes.All() {
			lines = append(lines, fmt.Sprintf("%v %s %t", c.Row, c.Action, c.IsUpdate))
		}
		return nil
	})
	return lines
}

func TestStandardAndAppendOnlySideBySide(t *testing.T) {
	f := newFixture(t)
	standard, appended := f.stream(stream.Options{}), f.stream(stream.Options{Mode: stream.AppendOnly})
	f.add(1, 5)
	assert.Len(t, f.read(standard.Peek), 5)
	assert.Equal(t, f.read(standard.Peek), f.read(appended.Consume))
	assert.Empty(t, f.read(appended.Peek))
	assert.Len(t, f.read(standard.Peek), 5, "reading in a committed transaction consumes nothing")
	f.do(standard.Skip)
	assert.Empty(t, f.read(standard.Peek))

	f.add(6, 6)
	f.do(func(tx *storage.Tx) error { _, err := tx.Delete(f.table, storage.Equal("id", 6)); return err })
	assert.Empty(t, f.read(standard.Peek))
	assert.Equal(t, []string{"[6 m 0] INSERT false"}, f.read(appended.Peek))

	f.set(3, 2, 0)
	assert.Empty(t, f.read(standard.Peek))
	f.set(3, 2, 10)
	assert.Equal(t, []string{"[3 m 0] DELETE true", "[3 m 10] INSERT true"}, f.read(standard.Peek))
	f.set(3, 2, 20)
	f.set(3, 2, 30)
	f.set(3, 1, "n")
	assert.Equal(t, []string{"[3 m 0] DELETE true", "[3 n 30] INSERT true"}, f.read(standard.Peek))
	assert.Empty(t, f.read(f.stream(stream.Options{}).Peek), "a new stream starts now")
}

func TestANewColumnShowsInPendingRows(t *testing.T) {
	f := newFixture(t)
	s := f.stream(stream.Options{})
	f.add(1, 2)
	f.do(func(tx *storage.Tx) error {
		return tx.AddColumn(f.table, storage.Col("level", storage.Int).WithDefault(10).NotNull())
	})
	assert.Equal(t, []string{"[1 m 0 10] INSERT false", "[2 m 0 10] INSERT false"}, f.read(s.Peek))
}

func TestAStreamIsABookmark(t *testing.T) {
	f := newFixture(t)
	counts := func(s stream.Stream) (n [2]int) {
		f.do(func(tx *storage.Tx) error {
			rows, err := tx.Read(f.table)
			n = [2]int{rows.Len(), len(f.read(s.Peek))}
			return err
		})
		return n
	}
	f.add(1, 100)
	first, second := f.stream(stream.Options{}), f.stream(stream.Options{})
	assert.Equal(t, [2]int{100, 0}, counts(first))
	f.add(101, 150)
	assert.Equal(t, [2]int{150, 50}, counts(first))
	assert.Len(t, f.read(second.Consume), 50)
	f.add(151, 200)
	assert.Equal(t, [2]int{200, 100}, counts(first))
	assert.Len(t, f.read(first.Consume), 100)
	assert.Equal(t, [2]int{200, 0}, counts(first))
	f.add(201, 210)
	assert.Len(t, f.read(second.Consume), 60)
	assert.Len(t, f.read(first.Consume), 10)
}

func TestStartingPoints(t *testing.T) {
	f := newFixture(t)
	f.add(1, 1)
	untracked, first := f.store.Version(), f.stream(stream.Options{})
	f.add(2, 2)
	version, moment := f.store.Version(), f.store.Now()
	initial := f.stream(stream.Options{InitialRows: true})
	f.add(3, 3)

	assert.Len(t, f.read(f.stream(stream.Options{At: storage.AtVersion(version)}).Peek), 1)
	assert.Len(t, f.read(f.stream(stream.Options{At: storage.AtTime(moment)}).Peek), 1)
	assert.Len(t, f.read(initial.Consume), 2)
	assert.Equal(t, []string{"[3 m 0] INSERT false"}, f.read(initial.Peek))
	assert.Equal(t, []string{"[2 m 0] INSERT false"}, f.read(func(tx *storage.Tx) (*stream.Changes, error) {
		offset, err := first.Offset(tx)
		require.NoError(t, err)
		return stream.Between(tx, stream.From(f.table), stream.Standard, offset, storage.AtVersion(version))
	}))
	assert.ErrorIs(t, f.store.Update(t.Context(), func(tx *storage.Tx) error {
		_, err := stream.Create(tx, "S", stream.From(f.table), stream.Options{At: storage.AtVersion(untracked - 1)})
		return err
	}), storage.ErrNoHistory)
}

func TestAStreamExtendsRetentionAndThenGoesStale(t *testing.T) {
	f := newFixture(t)
	s := f.stream(stream.Options{})
	f.add(1, 1)
	require.NoError(t, f.store.Advance(t.Context(), 13*24*time.Hour))
	assert.Len(t, f.read(s.Peek), 1)
	require.NoError(t, f.store.Advance(t.Context(), 2*24*time.Hour))
	assert.ErrorIs(t, f.store.Update(t.Context(), s.Skip), stream.ErrStale)
}

func TestConcurrentConsumersNeverShareAChange(t *testing.T) {
	f := newFixture(t)
	s := f.stream(stream.Options{})
	var workers sync.WaitGroup
	got := make([][]string, 8)
	for w := range got {
		workers.Go(func() {
			for i := range 50 {
				f.add(w*50+i, w*50+i)
				got[w] = append(got[w], f.read(s.Consume)...)
			}
		})
	}
	workers.Wait()
	seen := map[string]int{}
	for _, line := range slices.Concat(got...) {
		seen[line]++
	}
	assert.Len(t, seen, 400)
	assert.Len(t, slices.Concat(got...), 400)
}

func TestABadViewIsRefusedByName(t *testing.T) {
	f := newFixture(t)
	members := stream.From(f.table)
	for want, view := range map[string]stream.View{
		"Did you mean NAME": members.Select("nme"),
		"ambiguous":         members.Join(members).Select("id"),
		"does not go with":  members.Join(members, stream.On{Left: "id", Right: "name"}),
		"3 columns with 1":  members.UnionAll(members.Select("id")),
		"empty":             {},
	} {
		assert.ErrorContains(t, f.store.Update(t.Context(), func(tx *storage.Tx) error {
			_, err := stream.Create(tx, "S", view, stream.Options{})
			return err
		}), want)
	}
}
