// Command generate writes the AVX2 code that hashes sixteen MD5 blocks at once.
// It is a module of its own so that users of firn do not depend on avo.
package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Each step of MD5 waits for the last, so two sets of eight lanes take turns to keep the vector units busy.
const (
	sets       = 2
	vectorSize = 32
	blockSize  = 64
)

// rounds gives, for each round of RFC 1321, the order of its words and its rotations.
var rounds = [4]struct {
	first, stride int
	rotations     [4]uint8
}{
	{0, 1, [4]uint8{7, 12, 17, 22}},
	{1, 5, [4]uint8{5, 9, 14, 20}},
	{5, 3, [4]uint8{4, 11, 16, 23}},
	{0, 7, [4]uint8{6, 10, 15, 21}},
}

func main() {
	build.ConstraintExpr("!purego")
	sines := build.GLOBL("sines", build.RODATA|build.NOPTR)
	for i := range 64 {
		build.DATA(4*i, operand.U32(math.Abs(math.Sin(float64(i+1)))*(1<<32)))
	}

	build.TEXT("md5Blocks", 0, "func(state *[4][16]uint32, blocks *[16][64]byte)")
	build.Pragma("noescape")
	build.Doc("md5Blocks folds blocks[i] into state[0..3][i], for every lane i.")
	state := operand.Mem{Base: build.Load(build.Param("state"), build.GP64())}
	blocks := operand.Mem{Base: build.Load(build.Param("blocks"), build.GP64())}
	words := build.AllocLocal(16 * sets * vectorSize)

	var registers [sets][4]reg.VecVirtual
	for set := range sets {
		transpose(blocks.Offset(set*8*blockSize), words, set)
	}
	for set := range sets {
		for i := range 4 {
			registers[set][i] = build.YMM()
			build.VMOVDQU(vector(state, i, set), registers[set][i])
		}
	}
	ones := build.YMM()
	build.VPCMPEQD(ones, ones, ones)
	for i := range 64 {
		round := rounds[i/16]
		sine := build.YMM()
		build.VPBROADCASTD(sines.Offset(4*i), sine)
		for set, r := range registers {
			a, b, c, d := r[0], r[1], r[2], r[3]
			build.VPADDD(vector(words, (round.first+round.stride*i)%16, set), a, a)
			build.VPADDD(sine, a, a)
			t := mix(i/16, b, c, d, ones)
			build.VPADDD(t, a, a)
			build.VPSLLD(operand.U8(round.rotations[i%4]), a, t)
			build.VPSRLD(operand.U8(32-round.rotations[i%4]), a, a)
			build.VPOR(t, a, a)
			build.VPADDD(b, a, a)
			registers[set] = [4]reg.VecVirtual{d, a, b, c}
		}
	}
	for set := range sets {
		for i, r := range registers[set] {
			build.VPADDD(vector(state, i, set), r, r)
			build.VMOVDQU(r, vector(state, i, set))
		}
	}
	build.VZEROUPPER()
	build.RET()
	build.Generate()
}

// vector addresses word i of one set's lanes.
func vector(base operand.Mem, i, set int) operand.Mem {
	return base.Offset((i*sets + set) * vectorSize)
}

// mix returns the round's function of b, c and d. It reads b, the newest, as late as it can.
func mix(round int, b, c, d, ones reg.VecVirtual) reg.VecVirtual {
	t := build.YMM()
	switch round {
	case 0:
		build.VPXOR(c, d, t)
		build.VPAND(b, t, t)
		build.VPXOR(d, t, t)
	case 1:
		u := build.YMM()
		build.VPANDN(c, d, u)
		build.VPAND(b, d, t)
		build.VPOR(u, t, t)
	case 2:
		build.VPXOR(c, d, t)
		build.VPXOR(b, t, t)
	case 3:
		build.VPXOR(ones, d, t)
		build.VPOR(b, t, t)
		build.VPXOR(c, t, t)
	}
	return t
}

// transpose turns eight blocks into sixteen vectors, each with one word of every block.
func transpose(blocks, words operand.Mem, set int) {
	for first := 0; first < 16; first += 4 {
		var rows, pairs [4]reg.VecVirtual
		for i := range rows {
			rows[i], pairs[i] = build.YMM(), build.YMM()
			build.VBROADCASTI128(blocks.Offset(i*blockSize+4*first), rows[i])
			build.VINSERTI128(operand.U8(1), blocks.Offset((i+4)*blockSize+4*first), rows[i], rows[i])
		}
		for i := range 2 {
			build.VPUNPCKLDQ(rows[2*i+1], rows[2*i], pairs[i])
			build.VPUNPCKHDQ(rows[2*i+1], rows[2*i], pairs[i+2])
		}
		for i := 0; i < 4; i += 2 {
			low, high := build.YMM(), build.YMM()
			build.VPUNPCKLQDQ(pairs[i+1], pairs[i], low)
			build.VPUNPCKHQDQ(pairs[i+1], pairs[i], high)
			build.VMOVDQU(low, vector(words, first+i, set))
			build.VMOVDQU(high, vector(words, first+i+1, set))
		}
	}
}
