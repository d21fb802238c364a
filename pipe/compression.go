package pipe

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"slices"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
)

// A Compression is how a whole file is packed. The zero value is AUTO.
type Compression string

// The kinds of compression. Zstd and Brotli need a blank import of ext/zstd and ext/brotli.
const (
	Uncompressed Compression = "NONE"
	Gzip         Compression = "GZIP"
	Bzip2        Compression = "BZ2"
	Deflate      Compression = "DEFLATE"
	RawDeflate   Compression = "RAW_DEFLATE"
	Zstd         Compression = "ZSTD"
	Brotli       Compression = "BROTLI"
)

// suffixes end the names of unloaded files.
var suffixes = map[Compression]string{"": ".gz", Gzip: ".gz", Deflate: ".deflate", RawDeflate: ".raw_deflate", Zstd: ".zst", Brotli: ".br"}

func (c Compression) check(t Type) error {
	valid := []Compression{Gzip, Bzip2, Deflate, RawDeflate, Zstd, Brotli}
	if t == Parquet { // a load pays the option no heed, since each file names its own
		valid = []Compression{"SNAPPY", "LZO", Gzip}
	}
	if c == "" || c == Uncompressed || slices.Contains(valid, c) {
		return nil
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
		return Zstd
	}
	return Uncompressed
}

// compress packs a whole file. AUTO is gzip.
func compress(data []byte, c Compression) ([]byte, error) {
	if c == Uncompressed {
		return data, nil
	}
	var packed bytes.Buffer
	w, err := compressor(&packed, c)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(data)
	err = cmp.Or(err, w.Close())
	return packed.Bytes(), err
}

func compressor(w io.Writer, c Compression) (io.WriteCloser, error) {
	switch c {
	case "", Gzip:
		return gzip.NewWriterLevel(w, gzip.BestSpeed)
	case Deflate:
		return zlib.NewWriterLevel(w, zlib.BestSpeed)
	case RawDeflate:
		return flate.NewWriter(w, flate.BestSpeed)
	}
	registered, err := codec.Compressors.Find(string(c))
	if err != nil {
		return nil, err
	}
	return registered.NewWriter(w)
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
	case Uncompressed:
		return r, nil
	}
	registered, err := codec.Compressors.Find(string(c))
	if err != nil {
		return nil, err
	}
	return registered.NewReader(r)
}
