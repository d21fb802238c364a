package immutable

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryVersionMatchesAPlainMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	versions, models := []Map[int, int]{{}}, []map[int]int{{}}
	for i := range 2000 {
		m, model, key := versions[i], maps.Clone(models[i]), random.IntN(200)
		if random.IntN(3) == 0 {
			m = m.Delete(key)
			delete(model, key)
		} else {
			m, model[key] = m.Set(key, i), i
		}
		versions, models = append(versions, m), append(models, model)
	}
	for i, m := range versions {
		require.Equal(t, models[i], maps.Collect(m.All()))
		require.LessOrEqual(t, m.root.depth(), int8(11))
		var tail []int
		for key := range m.From(100) {
			tail = append(tail, key)
		}
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(models[i])), func(k int) bool { return k < 100 })
		require.True(t, slices.Equal(want, tail))
	}
}
