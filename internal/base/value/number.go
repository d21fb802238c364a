package value

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/firnlib/firn/internal/base/fault"
)

// The arithmetic here takes NUMBERs that are not NULL, of any scales. It rounds
// half away from zero, and fails when a result needs more than 38 digits.

func outOfRange(t Type, shown string) error {
	bytes := 16
	for i, digits := range [...]int{18, 9, 4, 2} {
		if t.Precision <= digits {
			bytes = 8 >> i
		}
	}
	return fault.Overflow.Errorf("Number out of representable range: type FIXED[SB%d](%d,%d){nullable}, value %s",
		bytes, t.Precision, t.Scale, shown)
}

// DivisionByZero returns the error of that name.
func DivisionByZero() error { return fault.DivisionByZero.Errorf("Division by zero") }

// IsNarrow reports whether Int returns all the digits of a NUMBER.
func (v Value) IsNarrow() bool { return v.hi == 0 }

// Sign returns -1, 0 or 1 for a NUMBER.
func (v Value) Sign() int { return cmp.Or(cmp.Compare(v.hi, 0), cmp.Compare(v.lo, 0)) }

// Fits reports whether a NUMBER has at most the given number of digits, those after the point included.
func (v Value) Fits(precision int) bool {
	_, m := v.magnitude()
	return m.less(widePow10[precision])
}

func abs64(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func multiply64(a, b int64) (product int64, ok bool) {
	hi, lo := bits.Mul64(abs64(a), abs64(b))
	return a * b, hi == 0 && lo <= math.MaxInt64
}

// divide64 returns n / d rounded; the quotient must fit.
func divide64(n, d int64) int64 {
	q := n / d
	r := abs64(n % d)
	switch {
	case r < abs64(d)-r:
		return q
	case (n < 0) != (d < 0):
		return q - 1
	}
	return q + 1
}

// narrowAt returns v * 10^scale, rounded, if 64 bits are enough to work it out.
func (v Value) narrowAt(scale int) (n int64, ok bool) {
	switch places := scale - v.Scale(); {
	case v.hi != 0 || places >= len(pow10) || -places >= len(pow10):
		return 0, false
	case places == 0:
		return v.lo, true
	case places > 0:
		return multiply64(v.lo, pow10[places])
	default:
		return divide64(v.lo, pow10[-places]), true
	}
}

func (v Value) bigAt(scale int) *big.Int { return bigShift(v.Big(), scale-v.Scale()) }

// Rescale returns v with the given number of digits after the point.
func Rescale(v Value, scale int) (Value, error) {
	if scale == v.Scale() {
		return v, nil
	}
	if n, ok := v.narrowAt(scale); ok {
		return NewScaled(n, scale), nil
	}
	return FromBig(v.bigAt(scale), scale)
}

// Reduce returns v at the least scale that loses nothing.
func Reduce(v Value) Value {
	negative, m := v.magnitude()
	scale := v.Scale()
	for ; scale > 0; scale-- {
		q, rest := m.divMod(10)
		if rest != 0 {
			break
		}
		m = q
	}
	return fromMagnitude(negative, m, scale)
}

// narrowPair returns a and b at the larger of their scales, if both then fit 64 bits.
func narrowPair(a, b Value) (x, y int64, scale int, ok bool) {
	scale = max(a.Scale(), b.Scale())
	x, okA := a.narrowAt(scale)
	y, okB := b.narrowAt(scale)
	return x, y, scale, okA && okB
}

func compareScaled(a, b Value) int {
	x, y, scale, ok := narrowPair(a, b)
	if ok {
		return cmp.Compare(x, y)
	}
	return a.bigAt(scale).Cmp(b.bigAt(scale))
}

// Neg returns -v.
func Neg(v Value) Value {
	negative, m := v.magnitude()
	return fromMagnitude(!negative, m, v.Scale())
}

// Add returns a + b at the given scale.
func Add(a, b Value, scale int) (Value, error) {
	x, y, common, ok := narrowPair(a, b)
	if sum := x + y; ok && (sum > x) == (y > 0) {
		return Rescale(NewScaled(sum, common), scale)
	}
	n := a.bigAt(common)
	return FromBig(bigShift(n.Add(n, b.bigAt(common)), scale-common), scale)
}

// Sub returns a - b at the given scale.
func Sub(a, b Value, scale int) (Value, error) { return Add(a, Neg(b), scale) }

// Mul returns a * b at the given scale.
func Mul(a, b Value, scale int) (Value, error) {
	exact := a.Scale() + b.Scale()
	if product, ok := multiply64(a.lo, b.lo); ok && a.hi == 0 && b.hi == 0 {
		return Rescale(NewScaled(product, exact), scale)
	}
	n := a.Big()
	return FromBig(bigShift(n.Mul(n, b.Big()), scale-exact), scale)
}

// Div returns a / b at the given scale.
func Div(a, b Value, scale int) (Value, error) {
	if b.Sign() == 0 {
		return Value{}, DivisionByZero()
	}
	places := scale + b.Scale() - a.Scale()
	if places < 0 {
		return FromBig(bigDivide(a.Big(), bigShift(b.Big(), -places)), scale)
	}
	if n, ok := a.narrowAt(scale + b.Scale()); ok && b.hi == 0 && n != math.MinInt64 {
		return NewScaled(divide64(n, b.lo), scale), nil
	}
	return FromBig(bigDivide(bigShift(a.Big(), places), b.Big()), scale)
}

// Mod returns the remainder of a / b, which has a's sign, at the given scale.
func Mod(a, b Value, scale int) (Value, error) {
	if b.Sign() == 0 {
		return Value{}, DivisionByZero()
	}
	x, y, common, ok := narrowPair(a, b)
	if ok {
		return Rescale(NewScaled(x%y, common), scale)
	}
	n := a.bigAt(common)
	return FromBig(bigShift(n.Rem(n, b.bigAt(common)), scale-common), scale)
}

// ToFloat returns the float nearest to a NUMBER, or the value of a FLOAT.
func (v Value) ToFloat() float64 {
	if v.kind == Float {
		return v.Float()
	}
	// Both operands are exact, so the quotient is rounded once.
	if v.hi == 0 && abs64(v.lo) <= 1<<53 && v.Scale() < len(pow10) {
		return float64(v.lo) / float64(pow10[v.scale])
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(string(appendNumber(buffer[:0], v)), 64) // any NUMBER is in range
	return f
}

// FromFloat returns f as a NUMBER of the given scale.
func FromFloat(f float64, scale int) (Value, error) {
	if !(math.Abs(f) < 1e39) {
		return Value{}, outOfRange(NumberType(MaxPrecision, scale), string(appendFloat(nil, f)))
	}
	// While the result has fewer digits than a float, the binary error of f
	// must not decide a tie: 2.675 is a little less than it reads.
	if scale < len(pow10) {
		if scaled := f * float64(pow10[scale]); math.Abs(scaled) < 1<<52 {
			return NewScaled(int64(math.Round(scaled)), scale), nil
		}
	}
	exact := new(big.Rat).SetFloat64(f)
	return FromBig(bigDivide(bigShift(new(big.Int).Set(exact.Num()), scale), exact.Denom()), scale)
}
