package native

import (
	"math/bits"
	"sync/atomic"

	"github.com/firnlib/firn/internal/base/value"
)

// leaders returns for each of n rows the first row with the same keys.
func leaders(keys []*value.Vector, n int) []int32 {
	first := leadersByHash(value.HashRows(keys, n, nil))
	var collided atomic.Bool
	inShares(n, func(from, to int) {
		for i := from; i < to; i++ {
			if j := int(first[i]); j != i && !value.EqualRows(keys, j, keys, i) {
				collided.Store(true)
			}
		}
	})
	if collided.Load() {
		return leadersByKey(keys, n)
	}
	return first
}

// leadersByKey is leaders the plain way.
func leadersByKey(keys []*value.Vector, n int) []int32 {
	first, firstOf := value.NewKeySet(n).Add(keys, n, nil), []int32(nil)
	for i, number := range first {
		if int(number) == len(firstOf) {
			firstOf = append(firstOf, int32(i))
		}
		first[i] = firstOf[number]
	}
	return first
}

// bucketRows is about how many rows have a hash table that fits in a core's cache.
const bucketRows = 8 << 10

// leadersByHash returns for each row the first with the same hash. One table for a
// million rows would miss the cache at each, so it deals them into buckets first.
func leadersByHash(hashes []uint64) []int32 {
	n := len(hashes)
	buckets := 1 << bits.Len(uint(n/bucketRows))
	shift, starts := 64-bits.Len(uint(buckets-1)), make([]int32, buckets+2)
	for _, h := range hashes {
		starts[h>>shift+2]++
	}
	for b := range buckets {
		starts[b+2] += starts[b+1]
	}
	dealt, rows, first := make([]uint64, n), make([]int32, n), make([]int32, n)
	for i, h := range hashes {
		at := &starts[h>>shift+1]
		dealt[*at], rows[*at], first[i] = h, int32(i), int32(i)
		*at++
	}
	across(buckets, n, func(b int) {
		dealt, rows := dealt[starts[b]:starts[b+1]], rows[starts[b]:starts[b+1]]
		slots := make([]int32, 2<<bits.Len(uint(len(rows)))) // a place in the bucket, plus one
		mask := uint64(len(slots) - 1)
		for i, h := range dealt {
			at := h >> 8 & mask
			for slots[at] != 0 && dealt[slots[at]-1] != h {
				at = (at + 1) & mask
			}
			if slots[at] == 0 {
				slots[at] = int32(i + 1)
			} else {
				first[rows[i]] = rows[slots[at]-1]
			}
		}
	})
	return first
}
