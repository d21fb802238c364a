package pipe

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"

	"github.com/firnlib/firn/internal/base/fault"
)

// A Compression is how a whole file is packed. The zero value is AUTO.
type Compression string

// The kinds of compression.
const (
	Uncompressed Compression = "NONE"
	Gzip         Compression = "GZIP"
	Bzip2        Compression = "BZ2"
	Deflate      Compression = "DEFLATE"
	RawDeflate   Compression = "RAW_DEFLATE"
)

func (c Compression) check(t Type) error {
	switch c {
	case "", Uncompressed:
		return nil
	case Gzip, Bzip2, Deflate, RawDeflate:
		if t != Parquet {
			return nil
		}
	case "SNAPPY":
		if t == Parquet {
			return nil
		}
	case "ZSTD", "BROTLI", "LZO":
		return fault.Unsupported("COMPRESSION = %s", c)
	}
	return fault.Invalid("invalid value [%s] for parameter 'COMPRESSION'", c)
}

func detectCompression(head []byte) Compression {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b"):
		return Gzip
	case starts("BZh") && len(head) >= 10 && (string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17rE8P\x90"):
		return Bzip2
	case starts("\x78\x01"), starts("\x78\x9c"), starts("\x78\xda"):
		return Deflate
	case starts("\x28\xb5\x2f\xfd"):
		return "ZSTD"
	}
	return Uncompressed
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	// A buffer takes every write.
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func decompress(stored io.Reader, c Compression) (io.Reader, error) {
	r := bufio.NewReaderSize(stored, 16)
	if c == "" {
		head, _ := r.Peek(10) // the first read meets any error again
		c = detectCompression(head)
	}
	switch c {
	case Gzip:
		return gzip.NewReader(bufio.NewReader(r))
	case Bzip2:
		return bzip2.NewReader(bufio.NewReader(r)), nil
	case Deflate:
		return zlib.NewReader(bufio.NewReader(r))
	case RawDeflate:
		return flate.NewReader(bufio.NewReader(r)), nil
	}
	return r, c.check(CSV)
}
