package value

import (
	"cmp"
	"math"
	"math/bits"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Compare orders two values of one kind; NUMBERs may differ in scale.
// NULL comes after everything else and equals itself, and so does NaN among FLOATs.
func Compare(a, b Value) int {
	switch k := a.kind; {
	case k == Null || b.kind == Null:
		return compareNulls(k == Null, b.kind == Null)
	case k.IsSemiStructured():
		return compareVariants(a.bytes, b.bytes)
	case k.IsBytes():
		return strings.Compare(a.bytes, b.bytes)
	case k == Float:
		if x, y := a.Float(), b.Float(); !math.IsNaN(x) && !math.IsNaN(y) {
			return cmp.Compare(x, y)
		}
		return compareNulls(math.IsNaN(a.Float()), math.IsNaN(b.Float()))
	case k == Number && a.scale != b.scale:
		return compareScaled(a, b)
	case k == Number:
		return cmp.Or(cmp.Compare(a.hi, b.hi), cmp.Compare(a.lo, b.lo))
	default:
		return cmp.Or(cmp.Compare(a.lo, b.lo), cmp.Compare(a.hi>>16, b.hi>>16))
	}
}

func compareNulls(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// CompareRows orders row i of v and row j of w, of alike types, as Compare does.
func CompareRows(v *Vector, i int, w *Vector, j int) int {
	switch k := v.typ.Kind; {
	case v.IsNull(i) || w.IsNull(j):
		return compareNulls(v.IsNull(i), w.IsNull(j))
	case k == Text || k == Binary:
		return strings.Compare(v.Text(i), w.Text(j))
	case k != Float && v.IsNarrow() && w.hi == nil:
		return cmp.Compare(v.Int(i), w.Int(j))
	}
	return Compare(v.Get(i), w.Get(j))
}

// EqualRows reports whether row i of the columns a equals row j of the columns b.
// NULL equals NULL.
func EqualRows(a []*Vector, i int, b []*Vector, j int) bool {
	for c, v := range a {
		w := b[c]
		if k := v.typ.Kind; (k == Text || k == Binary) && v.nulls == nil && w.nulls == nil {
			if v.Text(i) != w.Text(j) {
				return false
			}
		} else if CompareRows(v, i, w, j) != 0 {
			return false
		}
	}
	return true
}

// AnyNull reports whether row i is NULL in any of the columns.
func AnyNull(columns []*Vector, i int) bool {
	for _, v := range columns {
		if v.IsNull(i) {
			return true
		}
	}
	return false
}

// Mix folds word into the hash h.
func Mix(h, word uint64) uint64 {
	hi, lo := bits.Mul64(bits.RotateLeft64(h, 29)^word^0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
	hi, lo = bits.Mul64(hi^lo, 0xa0761d6478bd642f)
	return hi ^ lo
}

// Hash returns a hash that equal values of alike types share.
func Hash(v Value) uint64 {
	switch k := v.kind; {
	case k == Null:
		return 0x5bd1e995
	case k.IsSemiStructured():
		return hashVariant(v.bytes)
	case k.IsBytes():
		return xxhash.Sum64String(v.bytes)
	case k == Float && v.Float() == 0:
		return 0
	case k == Float && math.IsNaN(v.Float()):
		return 1
	case k == Number:
		return uint64(v.lo) + 31*uint64(v.hi)
	default:
		return uint64(v.lo) + 31*uint64(v.hi>>16)
	}
}

// HashRows returns a hash for each of the n rows of columns, reusing buffer.
// Rows that EqualRows finds equal get the same hash.
func HashRows(columns []*Vector, n int, buffer []uint64) []uint64 {
	hashes := append(buffer[:0], make([]uint64, n)...)
	for _, v := range columns {
		switch k := v.typ.Kind; {
		case v.nulls == nil && (k == Text || k == Binary):
			for i, h := range hashes {
				hashes[i] = Mix(h, xxhash.Sum64String(v.Text(i)))
			}
		case v.nulls == nil && k != Float && v.IsNarrow():
			for i, h := range hashes {
				hashes[i] = Mix(h, uint64(v.Int(i)))
			}
		default:
			for i, h := range hashes {
				hashes[i] = Mix(h, Hash(v.Get(i)))
			}
		}
	}
	return hashes
}
