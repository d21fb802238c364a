//go:build !amd64 || purego

package digest

// appendMD5Lanes leaves every message to be hashed one at a time.
func appendMD5Lanes(dst, _ []byte, ends []uint32) ([]byte, []uint32) { return dst, ends }
