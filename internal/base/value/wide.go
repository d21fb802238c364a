package value

import (
	"encoding/binary"
	"math/big"
	"math/bits"
)

// A wide is the magnitude of a NUMBER. Reading, printing and checking one
// allocate nothing; only arithmetic beyond 64 bits goes through math/big.
type wide struct{ hi, lo uint64 }

var pow10 = func() (powers [19]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

var widePow10 = func() (powers [MaxPrecision + 1]wide) {
	powers[0].lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].mulAdd(10, 0)
	}
	return powers
}()

// mulAdd returns w*factor + term, which must fit.
func (w wide) mulAdd(factor, term uint64) wide {
	hi, lo := bits.Mul64(w.lo, factor)
	lo, carry := bits.Add64(lo, term, 0)
	return wide{w.hi*factor + hi + carry, lo}
}

func (w wide) divMod(divisor uint64) (wide, uint64) {
	lo, rest := bits.Div64(w.hi%divisor, w.lo, divisor)
	return wide{w.hi / divisor, lo}, rest
}

func (w wide) less(x wide) bool { return w.hi < x.hi || w.hi == x.hi && w.lo < x.lo }

func (w wide) negated() wide {
	lo, borrow := bits.Sub64(0, w.lo, 0)
	return wide{-w.hi - borrow, lo}
}

func (w wide) digits() int {
	n := 1
	for n <= MaxPrecision && !w.less(widePow10[n]) {
		n++
	}
	return n
}

func (v Value) magnitude() (negative bool, m wide) {
	m = wide{uint64(v.hi + v.lo>>63), uint64(v.lo)}
	if int64(m.hi) < 0 {
		return true, m.negated()
	}
	return false, m
}

func fromMagnitude(negative bool, m wide, scale int) Value {
	if negative {
		m = m.negated()
	}
	lo := int64(m.lo)
	return Value{kind: Number, scale: uint8(scale), lo: lo, hi: int64(m.hi) - lo>>63}
}

// Big returns a NUMBER times 10^scale.
func (v Value) Big() *big.Int {
	n := big.NewInt(v.hi)
	return n.Add(n.Lsh(n, 64), big.NewInt(v.lo))
}

// FromBig returns the NUMBER n / 10^scale, or an error if n has more than 38 digits.
func FromBig(n *big.Int, scale int) (Value, error) {
	if n.BitLen() < 128 {
		var b [16]byte
		n.FillBytes(b[:])
		if m := (wide{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}); m.less(widePow10[MaxPrecision]) {
			return fromMagnitude(n.Sign() < 0, m, scale), nil
		}
	}
	shown := new(big.Rat).SetFrac(n, bigPow10(scale)).FloatString(scale)
	return Value{}, outOfRange(NumberType(MaxPrecision, scale), shown)
}

func bigPow10(n int) *big.Int {
	if n < len(pow10) {
		return big.NewInt(pow10[n])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// bigShift returns n * 10^places, rounded half away from zero. It may change n.
func bigShift(n *big.Int, places int) *big.Int {
	if places >= 0 {
		return n.Mul(n, bigPow10(places))
	}
	return bigDivide(n, bigPow10(-places))
}

// bigDivide returns n / d, rounded half away from zero.
func bigDivide(n, d *big.Int) *big.Int {
	q, r := new(big.Int).QuoRem(n, d, new(big.Int))
	if r.Lsh(r, 1).CmpAbs(d) >= 0 {
		q.Add(q, big.NewInt(int64(n.Sign()*d.Sign())))
	}
	return q
}
