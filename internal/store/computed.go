package store

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
)

// A ComputedKey is a key that is a function of a row's columns, such as a hash of them.
type ComputedKey struct {
	// Name is equal for keys that give the same values. Its parts are comparable;
	// [ColumnID] gives the one for a column.
	Name []any
	// Compute returns the key's columns for a batch, or nil if some row has no key.
	Compute func(*Batch) ([]*value.Vector, error)
}

// ColumnID returns a comparable value that is equal for columns whose values are the same in any one segment.
func ColumnID(c *Column) any { return [2]any{columnKey{c.slot, c.Type.Kind, c.backfill}, c.Type} }

// A computedIndex finds the rows of a segment that may have a computed key. It keeps
// no keys, only the top half of their hashes, so its reader must compare.
type computedIndex struct {
	name []any
	// The rows of bucket b are entries[starts[b]:starts[b+1]], each the top half of a hash over an address.
	starts  []uint32
	entries []uint64
	unkeyed []int // the blocks for which the key could not be computed
}

// maxComputedIndexes bounds what one-off queries can leave on a segment.
const maxComputedIndexes = 16

func (s *segment) computedIndex(key ComputedKey) (*computedIndex, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, x := range s.computed {
		if slices.Equal(x.name, key.Name) {
			return x, nil
		}
	}
	x := &computedIndex{name: key.Name}
	entries := make([]uint64, 0, s.rows)
	var hashes []uint64
	for i, b := range s.blocks {
		vectors, err := key.Compute(&Batch{block: b, n: b.n})
		if err != nil {
			return nil, err
		}
		if vectors == nil {
			x.unkeyed = append(x.unkeyed, i)
			continue
		}
		hashes = value.HashRows(vectors, b.n, hashes)
		for row, h := range hashes {
			entries = append(entries, h>>32<<32|uint64(addressOf(i, int32(row))))
		}
	}
	x.fill(entries)
	if len(s.computed) == maxComputedIndexes {
		s.computed = slices.Delete(s.computed, 0, 1)
	}
	s.computed = append(s.computed, x)
	return x, nil
}

// fill sorts entries into buckets, by counting.
func (x *computedIndex) fill(entries []uint64) {
	buckets := len(entries)/2 + 1
	x.starts = make([]uint32, buckets+1)
	x.entries = make([]uint64, len(entries))
	for _, e := range entries {
		x.starts[x.bucket(e)]++
	}
	for b := range buckets {
		x.starts[b+1] += x.starts[b]
	}
	for _, e := range entries {
		end := &x.starts[x.bucket(e)]
		*end--
		x.entries[*end] = e
	}
}

func (x *computedIndex) bucket(h uint64) uint64 { return h >> 32 * uint64(len(x.starts)-1) >> 32 }

// candidates returns, in order, the rows of the segment s that may have one of hashes.
func (x *computedIndex) candidates(s *segment, hashes []uint64) (found []address) {
	for _, h := range hashes {
		b := x.bucket(h)
		for _, e := range x.entries[x.starts[b]:x.starts[b+1]] {
			if e>>32 == h>>32 {
				found = append(found, address(e))
			}
		}
	}
	for _, block := range x.unkeyed {
		for row := range int32(s.blocks[block].n) {
			found = append(found, addressOf(block, row))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Candidates returns, in the order that they were written, the rows whose computed key is one of
// keys, and perhaps a few more. Its cost is that of [Snapshot.Lookup].
func (s *Snapshot) Candidates(key ComputedKey, keys []*value.Vector) ([]*Batch, error) {
	hashes := value.HashRows(keys, keys[0].Len(), nil)
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	found := scattered(len(hashes))
	for _, p := range s.parts {
		x, err := p.computedIndex(key)
		if err != nil {
			return nil, err
		}
		for _, a := range x.candidates(p.segment, hashes) {
			if !p.dead.has(a) {
				found.add(p.blocks[a.block()], a.row())
				found.positions = append(found.positions, p.position(a))
			}
		}
	}
	return found.split(MaxBlockRows), nil
}
