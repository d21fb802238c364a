// Package zstd lets firn load and unload files that are compressed with Zstandard. Import it for its effect:
//
//	import _ "github.com/firnlib/firn/ext/zstd"
package zstd

import (
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/firnlib/firn/internal/base/codec"
)

// With a concurrency of one the library starts no goroutine, and so a reader needs no Close.
func init() {
	codec.Compressors["ZSTD"] = codec.Compressor{
		NewReader: func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) },
	}
}
