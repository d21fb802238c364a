package value

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func randomNumber(r *rand.Rand) (Value, *big.Rat) {
	n := new(big.Int)
	if r.IntN(8) == 0 {
		n.SetInt64([]int64{math.MinInt64, math.MaxInt64, -1, 0}[r.IntN(4)])
	} else {
		for range 1 + r.IntN(1+r.IntN(MaxPrecision)) {
			n.Add(n.Mul(n, big.NewInt(10)), big.NewInt(r.Int64N(10)))
		}
		if r.IntN(2) == 0 {
			n.Neg(n)
		}
	}
	scale := r.IntN(1 + r.IntN(MaxScale+1))
	return must(FromBig(n, scale)), new(big.Rat).SetFrac(n, bigPow10(scale))
}

func TestArithmeticAgreesWithFractions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		a, x := randomNumber(r)
		b, y := randomNumber(r)
		scale := r.IntN(1 + r.IntN(MaxScale+1))
		agrees := func(exact *big.Rat) func(Value, error) {
			return func(got Value, err error) {
				want := exact.FloatString(scale) // rounds half away from zero
				digits := strings.TrimLeft(strings.Replace(want, ".", "", 1), "-0")
				if digits == "" {
					want = strings.TrimPrefix(want, "-")
				}
				if len(digits) > MaxPrecision {
					require.ErrorContains(t, err, "out of", "%v %v", a, b)
					return
				}
				require.NoError(t, err)
				require.Equal(t, want, got.String(), "%v %v", a, b)
			}
		}
		agrees(x)(Rescale(a, scale))
		agrees(x)(parseNumberAs(a.String(), NumberType(MaxPrecision, scale)))
		agrees(new(big.Rat).Add(x, y))(Add(a, b, scale))
		agrees(new(big.Rat).Sub(x, y))(Sub(a, b, scale))
		agrees(new(big.Rat).Mul(x, y))(Mul(a, b, scale))
		require.Equal(t, x.Cmp(y), Compare(a, b))
		require.Zero(t, Compare(a, number(a.String())))
		f, _ := x.Float64()
		require.Equal(t, f, a.ToFloat())
		if y.Sign() == 0 {
			_, err := Div(a, b, scale)
			require.ErrorContains(t, err, "Division by zero")
			continue
		}
		q := new(big.Rat).Quo(x, y)
		agrees(q)(Div(a, b, scale))
		q.SetInt(new(big.Int).Quo(q.Num(), q.Denom()))
		agrees(q.Sub(x, q.Mul(q, y)))(Mod(a, b, scale))
	}
}

func FuzzNumberFormat(f *testing.F) {
	for _, model := range []string{`$9,999.00`, `S0XXX`, `FM9D9EEEE`, `TM9%|999MI`, `">"B9-9"<"`} {
		f.Add(model, "-12.5")
	}
	f.Fuzz(func(t *testing.T, model, text string) {
		format, err := ParseNumberFormat(model)
		if err != nil {
			return
		}
		if v, err := format.Read(text, NumberType(20, 4)); err == nil {
			require.True(t, v.Fits(20))
		}
		if v, err := ParseFloat(text); err == nil {
			require.Less(t, len(format.Print(v)), len(model)+1000)
		}
	})
}
