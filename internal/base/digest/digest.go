// Package digest hashes many short messages in one call.
//
// A message of a few bytes leaves most of a core idle, since each step of a
// hash waits for the last. Where the processor has AVX2, MD5 therefore takes
// sixteen messages at a time. The build tag purego turns that off.
package digest

//go:generate go run -C generate . -out ../md5blocks_amd64.s -stubs ../md5blocks_amd64.go -pkg digest

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"slices"
	"unsafe"

	"github.com/firnlib/firn/internal/base/value"
)

// An Algorithm is a hash function.
type Algorithm uint8

// The algorithms.
const (
	MD5 Algorithm = iota
	SHA1
	SHA256
)

// Size returns the length of a digest in bytes.
func (a Algorithm) Size() int { return [...]int{md5.Size, sha1.Size, sha256.Size}[a] }

// Append appends the digest of one message.
func (a Algorithm) Append(dst, message []byte) []byte {
	switch a {
	case MD5:
		sum := md5.Sum(message)
		return append(dst, sum[:]...)
	case SHA1:
		sum := sha1.Sum(message)
		return append(dst, sum[:]...)
	}
	sum := sha256.Sum256(message)
	return append(dst, sum[:]...)
}

// AppendAll appends the digest of each message in turn; message i is data[ends[i]:ends[i+1]].
func (a Algorithm) AppendAll(dst, data []byte, ends []uint32) []byte {
	dst = slices.Grow(dst, max(len(ends)-1, 0)*a.Size())
	if a == MD5 {
		dst, ends = appendMD5Lanes(dst, data, ends)
	}
	for ; len(ends) > 1; ends = ends[1:] {
		dst = a.Append(dst, data[ends[0]:ends[1]])
	}
	return dst
}

// Column returns the BINARY digest of each row of a VARCHAR or BINARY vector. NULL stays NULL.
func (a Algorithm) Column(v *value.Vector) *value.Vector {
	t := value.Type{Kind: value.Binary, Length: a.Size()}
	switch {
	case v.Len() == 0 || v.IsConstant() && v.IsNull(0) || v.Type().Kind == value.Null:
		return value.Constant(t, value.Value{}, v.Len())
	case v.IsConstant():
		text := v.Text(0)
		sum := a.Append(nil, unsafe.Slice(unsafe.StringData(text), len(text)))
		return value.Constant(t, value.NewBinary(string(sum)), v.Len())
	}
	data, ends, nulls := v.Bytes()
	return value.FromFixed(t, a.AppendAll(nil, data, ends), nulls)
}
