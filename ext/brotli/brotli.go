// Package brotli lets firn load and unload files that are compressed with Brotli. Import it for its effect:
//
//	import _ "github.com/firnlib/firn/ext/brotli"
//
// As on Snowflake, such a file is not detected: its format needs COMPRESSION = BROTLI.
package brotli

import (
	"io"

	"github.com/andybalholm/brotli"

	"github.com/firnlib/firn/internal/base/codec"
)

func init() {
	codec.Compressors["BROTLI"] = codec.Compressor{
		NewReader: func(r io.Reader) (io.Reader, error) { return brotli.NewReader(r), nil },
		NewWriter: func(w io.Writer) (io.WriteCloser, error) { return brotli.NewWriter(w), nil },
	}
}
