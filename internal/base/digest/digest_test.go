package digest

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/value"
)

func TestBatchesEqualSingleMessages(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for round := range 700 {
		data, ends := []byte("skipped"), []uint32{7}
		for i := range r.IntN(50) {
			// Every length is met, so every way in which padding can fall.
			for range []int{round, r.IntN(130)}[i%2] {
				data = append(data, byte(r.Uint32()))
			}
			ends = append(ends, uint32(len(data)))
		}
		for _, a := range []Algorithm{MD5, SHA1, SHA256} {
			want := []byte("kept")
			for i := range len(ends) - 1 {
				want = a.Append(want, data[ends[i]:ends[i+1]])
			}
			require.Equal(t, want, a.AppendAll([]byte("kept"), data, ends))
		}
	}
}

func TestColumn(t *testing.T) {
	const abc = "900150983CD24FB0D6963F7D28E17F72" // RFC 1321
	text := value.Text.Type()
	sums := MD5.Column(value.VectorOf(text, value.NewText("x"), value.Value{}, value.NewText("abc")).Slice(1, 3))
	assert.Equal(t, []string{"NULL", abc}, []string{sums.Get(0).String(), sums.Get(1).String()})
	assert.Equal(t, abc, MD5.Column(value.Constant(text, value.NewText("abc"), 9)).Get(8).String())
	assert.True(t, MD5.Column(value.Constant(text, value.Value{}, 9)).IsNull(8))
}

func BenchmarkMD5(b *testing.B) {
	var data, sums []byte
	ends := []uint32{0}
	for i := range 1024 {
		data = fmt.Appendf(data, "ORDER-%d", i*7919)
		ends = append(ends, uint32(len(data)))
	}
	b.Run("batch", func(b *testing.B) {
		for b.Loop() {
			sums = MD5.AppendAll(sums[:0], data, ends)
		}
	})
	b.Run("single", func(b *testing.B) {
		for b.Loop() {
			for i := range 1024 {
				sums = MD5.Append(sums[:0], data[ends[i]:ends[i+1]])
			}
		}
	})
}
