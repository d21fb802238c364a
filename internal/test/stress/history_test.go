package stress

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
)

type verb uint8

const (
	wrote    verb = iota // a commit added rows to a stream's table
	consumed             // a commit moved the stream's offset past rows
	saw                  // a fork's stream held rows
)

type event struct {
	verb verb
	rows []int64 // sorted
}

// A history is what happened to one stream, timed by a counter.
type history struct {
	clock atomic.Int64
	mu    sync.Mutex
	ops   []porcupine.Operation
}

func (h *history) now() int64 { return h.clock.Add(1) }

func (h *history) add(began, ended int64, v verb, rows []int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ops = append(h.ops, porcupine.Operation{Call: began, Return: ended, Input: event{v, slices.Sorted(slices.Values(rows))}})
}

func (h *history) rows(v verb) (rows []int64) {
	for _, op := range h.ops {
		if e := op.Input.(event); e.verb == v {
			rows = append(rows, e.rows...)
		}
	}
	slices.Sort(rows)
	return rows
}

// A consumer acts at two moments, so there are two models of the rows that a stream holds.
// As it begins, it claims all that no one else has. As it commits, they leave the stream,
// which is when a fork stops seeing them.
var (
	atBegin = model(func(held []int64, e event) (bool, []int64) {
		if e.verb == saw {
			return true, held
		}
		return slices.Equal(held, e.rows), nil
	})
	atCommit = model(func(held []int64, e event) (bool, []int64) {
		if e.verb == saw {
			return slices.Equal(held, e.rows), held
		}
		left := slices.DeleteFunc(slices.Clone(held), func(id int64) bool { return slices.Contains(e.rows, id) })
		return len(left)+len(e.rows) == len(held), left
	})
)

func model(read func(held []int64, e event) (bool, []int64)) porcupine.Model {
	return porcupine.Model{
		Init:  func() any { return []int64(nil) },
		Equal: func(a, b any) bool { return slices.Equal(a.([]int64), b.([]int64)) },
		Step: func(state, input, _ any) (bool, any) {
			held, e := state.([]int64), input.(event)
			if e.verb != wrote {
				return read(held, e)
			}
			held = slices.Concat(held, e.rows)
			slices.Sort(held)
			return true, held
		},
	}
}

func (h *history) check() porcupine.CheckResult {
	if result := porcupine.CheckOperationsTimeout(atBegin, h.ops, time.Minute); result != porcupine.Ok {
		return result
	}
	return porcupine.CheckOperationsTimeout(atCommit, h.ops, time.Minute)
}

func TestModelsRefuseWrongHistories(t *testing.T) {
	one := []int64{1}
	for name, events := range map[string][]event{
		"delivered twice":         {{wrote, one}, {consumed, one}, {consumed, one}},
		"delivered late":          {{wrote, one}, {consumed, nil}, {consumed, one}},
		"delivered early":         {{consumed, one}, {wrote, one}},
		"a fork misses a commit":  {{wrote, one}, {saw, nil}},
		"a fork misses an offset": {{wrote, one}, {consumed, one}, {saw, one}},
	} {
		var h history
		for _, e := range events {
			h.add(h.now(), h.now(), e.verb, e.rows)
		}
		assert.Equal(t, porcupine.Illegal, h.check(), name)
	}
}
