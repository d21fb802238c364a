package function

import (
	"math/big"
	"strings"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var bitwiseFunctions = []entry{
	custom("BITAND BIT_AND", "any, any, text?", bitwise((*big.Int).And)),
	custom("BITOR BIT_OR", "any, any, text?", bitwise((*big.Int).Or)),
	custom("BITXOR BIT_XOR", "any, any, text?", bitwise((*big.Int).Xor)),
	custom("BITNOT BIT_NOT", "any", bitwise(func(z, x, _ *big.Int) *big.Int { return z.Not(x) })),
	custom("BITSHIFTLEFT BIT_SHIFTLEFT", "any, int", shift((*big.Int).Lsh)),
	custom("BITSHIFTRIGHT BIT_SHIFTRIGHT", "any, int", shift((*big.Int).Rsh)),
	strict("GETBIT", "int, int -> number(1)", func(r *row) value.Value {
		if r.int(1) < 0 || r.int(1) > 127 {
			return r.invalid(1, "the position must be from 0 to 127")
		}
		return integer(int(r.args[0].Big().Bit(r.int(1))))
	}),
}

var (
	binaryOperands  = parseSignature("binary, binary?, text?")
	integerOperands = parseSignature("int, int?")
)

func bitwise(op func(z, x, y *big.Int) *big.Int) func(*call) rel.Expr {
	return func(c *call) rel.Expr {
		if c.kind(0) != value.Binary && c.optional(1).Type().Kind != value.Binary {
			c.coerce(integerOperands)
			return c.strict(value.Number.Type(), func(r *row) value.Value {
				return r.check(value.FromBig(op(new(big.Int), r.args[0].Big(), r.args[len(r.args)-1].Big()), 0))
			})
		}
		c.coerce(binaryOperands)
		return c.strict(value.Binary.Type(), func(r *row) value.Value {
			a := r.text(0)
			b := r.textOr(1, r.text(0))
			size := max(len(a), len(b))
			switch side := strings.ToUpper(r.textOr(2, "")); {
			case side == "RIGHT":
				a = a + strings.Repeat("\x00", size-len(a))
				b = b + strings.Repeat("\x00", size-len(b))
			case side != "LEFT" && (side != "" || len(a) != len(b)):
				return r.invalid(1, "binary values of different lengths need the padding side LEFT or RIGHT")
			}
			return lowBytes(op(new(big.Int), bitsOf(a), bitsOf(b)), size)
		})
	}
}

func bitsOf(bytes string) *big.Int { return new(big.Int).SetBytes([]byte(bytes)) }

func lowBytes(n *big.Int, size int) value.Value {
	mask := new(big.Int).Lsh(big.NewInt(1), uint(8*size))
	return value.NewBinary(string(n.And(n, mask.Sub(mask, big.NewInt(1))).FillBytes(make([]byte, size))))
}

func shift(op func(z, x *big.Int, n uint) *big.Int) func(*call) rel.Expr {
	return func(c *call) rel.Expr {
		t := value.Binary.Type()
		if c.kind(0) != value.Binary {
			c.coerce(integerOperands)
			t = value.Number.Type()
		}
		return c.strict(t, func(r *row) value.Value {
			switch size := len(r.text(0)); {
			case r.int(1) < 0:
				return r.invalid(1, "the shift must not be negative")
			case t.Kind == value.Binary:
				return lowBytes(op(new(big.Int), bitsOf(r.text(0)), uint(min(r.int(1), 8*size))), size)
			}
			return r.check(value.FromBig(signed128(op(new(big.Int), r.args[0].Big(), uint(min(r.int(1), 128)))), 0))
		})
	}
}

// signed128 keeps the low 128 bits of n, of which the highest is the sign.
func signed128(n *big.Int) *big.Int {
	half := new(big.Int).Lsh(big.NewInt(1), 127)
	return n.Add(n, half).Mod(n, new(big.Int).Lsh(half, 1)).Sub(n, half)
}
