package rel

import (
	"math/rand/v2"
	"slices"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/store"
)

// shuffleSeed returns the seed by which to vary the order of rows and ties, or zero to leave it alone.
func (x *Exec) shuffleSeed() uint64 {
	if x.Tx == nil {
		return 0
	}
	return private.Of(x.Tx).Store().Disorder()
}

func shuffle[T any](seed uint64, list []T) []T {
	rand.New(rand.NewPCG(seed, uint64(len(list)))).Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

// shuffleBatches returns batches in another order, and an emit that does the same to the rows of each.
func shuffleBatches(seed uint64, batches []*store.Batch, emit Emit) ([]*store.Batch, Emit) {
	return shuffle(seed, slices.Clone(batches)), func(b *Batch) error { return emit(b.Gather(shuffle(seed, Sequence(b.Len)))) }
}
