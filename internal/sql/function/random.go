package function

import (
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

var randomFunctions = []entry{
	custom("RANDOM", "int? -> number(19)", func(c *call) rel.Expr {
		if len(c.args) == 0 {
			return c.drawing(func(source *rand.Rand) value.Value { return value.NewInt(int64(source.Uint64())) })
		}
		seed := uint64(c.count(0))
		return c.volatile(func(_ *row, n int64) value.Value {
			return value.NewInt(int64(value.Mix(value.Mix(0, seed), uint64(n))))
		})
	}),
	custom("UUID_STRING", "text?, text? -> text(36)", func(c *call) rel.Expr {
		switch len(c.args) {
		case 1:
			return c.badTypes()
		case 2:
			return c.strict(c.result, namedUUID)
		}
		return c.drawing(func(source *rand.Rand) value.Value {
			return uuid(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, source.Uint64()), source.Uint64()), 4)
		})
	}),
	sequence("SEQ1", 8), sequence("SEQ2", 16), sequence("SEQ4", 32), sequence("SEQ8", 64),
	custom("UNIFORM", "numeric, numeric, int", uniform),
	strict("NORMAL", "float, float, int -> float", func(r *row) value.Value {
		return value.NewFloat(r.float(0) + r.float(1)*r.generator(2).NormFloat64())
	}),
	strict("RANDSTR", "int, int -> text", func(r *row) value.Value {
		const pool = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
		text := []byte(r.repeat(" ", r.int(0)))
		source := r.generator(1)
		for i := range text {
			text[i] = pool[source.IntN(len(pool))]
		}
		return value.NewText(string(text))
	}),
}

// volatile returns a call that runs for each row, and is told how many came before in the statement.
func (c *call) volatile(b func(r *row, n int64) value.Value) rel.Expr {
	identity := new(byte)
	made := c.lenient(c.result, func(r *row) value.Value {
		n, _ := rel.Remember(r.exec, identity, func() (*int64, error) { return new(int64), nil })
		*n++
		return b(r, *n-1)
	})
	made.Volatility = rel.Volatile
	made.Detail = identity
	return made
}

// drawing returns a call with random numbers of its own. Calls take turns a
// block at a time, so if they shared them, the size of a block would show.
func (c *call) drawing(b func(*rand.Rand) value.Value) rel.Expr {
	identity := new(byte)
	return c.volatile(func(r *row, _ int64) value.Value {
		source, _ := rel.Remember(r.exec, identity, func() (*rand.Rand, error) {
			return rand.New(rand.NewPCG(r.exec.Random().Uint64(), r.exec.Random().Uint64())), nil
		})
		return b(source)
	})
}

// generator returns the random numbers that argument i alone decides.
func (r *row) generator(i int) *rand.Rand {
	return rand.New(rand.NewPCG(value.Mix(0, value.Hash(r.args[i])), value.Mix(1, value.Hash(r.args[i]))))
}

// sequence counts rows, and wraps around within an integer of so many bits: to 0, or if asked to the least.
func sequence(name string, bits int) entry {
	return custom(name, "int? -> number(19)", func(c *call) rel.Expr {
		signed := len(c.args) == 1 && c.count(0) != 0
		if signed && c.count(0) != 1 {
			return c.invalid("the argument of %s must be 0 or 1", c.name)
		}
		return c.volatile(func(_ *row, n int64) value.Value {
			if signed {
				return value.NewInt(n << (64 - bits) >> (64 - bits))
			}
			return value.NewInt(n & int64(uint64(1)<<(bits-1)-1))
		})
	})
}

func uniform(c *call) rel.Expr {
	t := c.unify(c.args[:2])
	low := c.constant(0)
	high := c.constant(1)
	if value.Compare(low, high) > 0 {
		return c.invalid("the minimum of UNIFORM is greater than its maximum")
	}
	span := new(big.Int).Sub(high.Big(), low.Big())
	span.Add(span, big.NewInt(1))
	return c.strict(t, func(r *row) value.Value {
		source := r.generator(2)
		if t.Kind == value.Float {
			return value.NewFloat(low.Float() + source.Float64()*(high.Float()-low.Float()))
		}
		n := new(big.Int).SetUint64(source.Uint64())
		return r.check(value.FromBig(n.Mul(n, span).Rsh(n, 64).Add(n, low.Big()), t.Scale))
	})
}

func uuid(b []byte, version byte) value.Value {
	b[6], b[8] = b[6]&0x0f|version<<4, b[8]&0x3f|0x80
	return value.NewText(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16]))
}

func namedUUID(r *row) value.Value {
	namespace, err := hex.DecodeString(strings.ReplaceAll(r.text(0), "-", ""))
	if err != nil || len(namespace) != 16 {
		return r.invalid(0, "the namespace must be a UUID")
	}
	sum := sha1.Sum(slices.Concat(namespace, bytesOf(r.text(1))))
	return uuid(sum[:], 5)
}
