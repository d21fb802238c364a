package anchor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/clock"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// Limits say when a queue is flushed: at whichever it reaches first.
type Limits struct {
	Count int           // events; the default is 1,000
	Age   time.Duration // of its oldest event, in virtual time; the default is a minute
}

// Queues buffer events by name and flush them to SAE. They are safe to use from many
// goroutines and own none. They belong to one account: a fork needs its own.
type Queues struct {
	store    *storage.Store
	database store.ID
	limits   Limits

	mu           sync.Mutex
	queues       map[string]*queue
	sizes        map[string]size // of each queue's last flush, to make room for as much again
	nextID, last int64           // the event ids in hand
}

// A queue is the events that wait under one name.
type queue struct {
	events rows
	timer  *clock.Timer
}

type size struct{ events, bytes int }

// NewQueues returns empty queues for the mapping that is deployed in an account's current database.
func NewQueues(account *firn.Account, limits Limits) (*Queues, error) {
	if limits.Count < 0 || limits.Age < 0 {
		return nil, fault.Invalid("the limits of a queue cannot be negative, as in %+v", limits)
	}
	t, err := account.Table(landing.String())
	if err != nil {
		return nil, err
	}
	q := &Queues{
		store: account.Store(), limits: Limits{cmp.Or(limits.Count, 1000), cmp.Or(limits.Age, time.Minute)},
		queues: map[string]*queue{}, sizes: map[string]size{},
	}
	return q, account.View(context.Background(), func(tx *storage.Tx) error {
		q.database = catalog.Get(tx, catalog.Get(tx, store.ID(t)).Parent).Parent
		return nil
	})
}

// Push adds an event to the named queue, which it makes if need be, and flushes that
// if it is full. An event that is not JSON is no error: it goes to the rejects.
//
// After an error the event has not been queued, and the others still wait. A flush by
// age that fails is tried again at the next.
func (q *Queues) Push(ctx context.Context, name string, event []byte) error {
	if name == "" || !utf8.ValidString(name) {
		return fault.Invalid("%q is not the name of a queue", name)
	}
	if err := q.usable(ctx); err != nil {
		return err
	}
	raw, unparsed := parseEvent(string(event))
	full, id, err := q.add(ctx, name, raw, unparsed)
	if full == nil {
		return err
	}
	return q.land(ctx, name, full, id)
}

// usable fails if an event could never be flushed, as when the account is closed.
func (q *Queues) usable(ctx context.Context) error {
	if q.store == nil {
		return fault.Invalid("Queues must come from NewQueues")
	}
	tx := private.Of(q.store).BeginReading(ctx)
	defer tx.Rollback()
	return tx.Query(ctx, func() error { return nil })
}

// parseEvent is the only place where an event's text is read. Text that is no JSON is kept, as far as a VARCHAR can hold it.
func parseEvent(text string) (raw, unparsed value.Value) {
	if len(text) <= value.DefaultTextLength && utf8.ValidString(text) {
		if raw, err := value.ParseJSON(text, value.JSONOptions{}); err == nil && !raw.IsNull() {
			return raw, unparsed
		}
	}
	return raw, value.NewText(strings.ToValidUTF8(text[:min(len(text), value.DefaultTextLength)], "?"))
}

// add queues an event and returns its id, with the queue's events if they must now be flushed.
func (q *Queues) add(ctx context.Context, name string, raw, unparsed value.Value) (full rows, id int64, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if id, err = q.drawID(ctx); err != nil {
		return nil, 0, err
	}
	events := q.open(name).add(value.NewInt(id), value.NewText(name), value.NewTimestamp(value.TimestampNTZ, q.store.Now()), raw, unparsed)
	if events.len() < q.limits.Count {
		return nil, id, nil
	}
	return q.take(name), id, nil
}

// drawID numbers events as they are pushed, so that their order does not depend on when queues are flushed.
func (q *Queues) drawID(ctx context.Context) (int64, error) {
	const block = 1024
	if q.nextID == q.last {
		tx := q.store.Begin(ctx)
		defer tx.Rollback()
		w := &work{tx: tx, database: q.database}
		sae := w.read(landing)
		if w.err != nil {
			return 0, w.err
		}
		identity, ok := sae.column(saeID).Default.(*store.Identity)
		if !ok {
			return 0, fault.Invalid("%s no longer numbers its events.", landing)
		}
		ids, err := identity.Values(private.Of(tx), storage.Int, block)
		if err != nil {
			return 0, err
		}
		q.nextID, q.last = ids.Int(0), ids.Int(0)+block
	}
	q.nextID++
	return q.nextID - 1, nil
}

// open returns the events of a queue, starting its timer if it was empty. The caller holds the lock.
func (q *Queues) open(name string) rows {
	waiting := q.queues[name]
	if waiting == nil {
		waiting = &queue{events: newRows(landing, q.sizes[name].events)}
		waiting.events[saeRaw].Grow(q.sizes[name].bytes)
		waiting.timer = private.Of(q.store).Clock().At(q.store.Now().Add(q.limits.Age), func() {
			_ = q.flush(context.Background(), name) // the events wait again, and Flush reports the cause
		})
		q.queues[name] = waiting
	}
	return waiting.events
}

// take empties a queue, and returns its events or nil. The caller holds the lock.
func (q *Queues) take(name string) rows {
	waiting := q.queues[name]
	if waiting == nil {
		return nil
	}
	waiting.timer.Stop()
	delete(q.queues, name)
	data, _, _ := waiting.events[saeRaw].Bytes()
	q.sizes[name] = size{waiting.events.len(), len(data) + len(data)/16}
	return waiting.events
}

func (q *Queues) flush(ctx context.Context, name string) error {
	q.mu.Lock()
	events := q.take(name)
	q.mu.Unlock()
	if events == nil {
		return nil
	}
	return q.land(ctx, name, events, 0)
}

// land writes events to SAE. If that fails it queues them again, but for the one with the id refused.
func (q *Queues) land(ctx context.Context, name string, events rows, refused int64) error {
	err := q.store.Update(ctx, func(tx *storage.Tx) error {
		w := &work{tx: tx, database: q.database}
		w.insert(landing, events)
		return w.err
	})
	if err == nil {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for i := range events.len() {
		if events[saeID].Int(i) != refused {
			for c, v := range q.open(name) {
				v.AppendRow(events[c], i)
			}
		}
	}
	return err
}

// Flush writes what waits in every queue to SAE. Events that another goroutine is
// flushing at the time are there when its call returns.
func (q *Queues) Flush(ctx context.Context) (err error) {
	q.mu.Lock()
	names := slices.Sorted(maps.Keys(q.queues))
	q.mu.Unlock()
	for _, name := range names {
		err = cmp.Or(err, q.flush(ctx, name))
	}
	return err
}

// A Source yields events, as a reader of a Redis list would.
type Source interface {
	// Next waits for an event, which need last only until the next call. It returns io.EOF at the end.
	Next(ctx context.Context) ([]byte, error)
}

// Drain pushes the events of a source to the named queue until the source ends or
// fails. If a push fails, it returns that event too, so that it need not be lost.
func (q *Queues) Drain(ctx context.Context, name string, source Source) (refused []byte, err error) {
	if source == nil {
		return nil, fault.Invalid("Drain needs a source")
	}
	for ctx.Err() == nil {
		event, err := source.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if err := q.Push(ctx, name, event); err != nil {
			return event, err
		}
	}
	return nil, context.Cause(ctx)
}
