//go:build !purego

package digest

import (
	"crypto/md5"
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

const (
	lanes = 16
	// Fewer messages than this are quicker one at a time.
	fewestLanes = 4
	// A longer message is hashed alone, so that it does not hold up fifteen others.
	longestInLane = 8 * md5.BlockSize
)

var md5Start = func() (state [4][lanes]uint32) {
	for i := range lanes {
		state[0][i] = 0x67452301
		state[1][i] = 0xefcdab89
		state[2][i] = 0x98badcfe
		state[3][i] = 0x10325476
	}
	return state
}()

// appendMD5Lanes appends the digests of as many messages as it can hash side
// by side, and returns the ends of the rest. dst must have room for them.
func appendMD5Lanes(dst, data []byte, ends []uint32) ([]byte, []uint32) {
	for cpu.X86.HasAVX2 && len(ends) > fewestLanes {
		n := min(len(ends)-1, lanes)
		md5Lanes(dst[len(dst):len(dst)+n*md5.Size], data, ends[:n+1])
		dst, ends = dst[:len(dst)+n*md5.Size], ends[n:]
	}
	return dst, ends
}

func md5Lanes(sums, data []byte, ends []uint32) {
	state := md5Start
	for at, more := 0, true; more; at += md5.BlockSize {
		var blocks [lanes][md5.BlockSize]byte
		var last [lanes]bool // whether this is the lane's final block
		more = false
		for i := range len(ends) - 1 {
			message := data[ends[i]:ends[i+1]]
			rest := len(message) - at
			switch {
			case len(message) > longestInLane:
				if at == 0 {
					MD5.Append(sums[:i*md5.Size], message)
				}
				continue
			case rest < -8:
				continue
			case rest >= 0:
				if n := copy(blocks[i][:], message[at:]); n < md5.BlockSize {
					blocks[i][n] = 0x80
				}
			}
			last[i] = rest < md5.BlockSize-8
			if last[i] {
				binary.LittleEndian.PutUint64(blocks[i][md5.BlockSize-8:], 8*uint64(len(message)))
			} else {
				more = true
			}
		}
		md5Blocks(&state, &blocks)
		for i := range last {
			if last[i] {
				sum := (*[md5.Size]byte)(sums[i*md5.Size:])
				binary.LittleEndian.PutUint32(sum[0:], state[0][i])
				binary.LittleEndian.PutUint32(sum[4:], state[1][i])
				binary.LittleEndian.PutUint32(sum[8:], state[2][i])
				binary.LittleEndian.PutUint32(sum[12:], state[3][i])
			}
		}
	}
}
