package pipe

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/firnlib/firn/internal/fault"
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
	case starts("BZh") && len(head) >= 10 && string(head[4:10]) == "1AY&SY":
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

var encodings = map[string]encoding.Encoding{
	"": nil, "UTF8": nil,
	"UTF16": unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "UTF32": utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	"UTF16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "UTF16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"UTF32BE": utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), "UTF32LE": utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
	"ISO88591": charmap.ISO8859_1, "ISO88592": charmap.ISO8859_2, "ISO88595": charmap.ISO8859_5, "ISO88596": charmap.ISO8859_6,
	"ISO88597": charmap.ISO8859_7, "ISO88598": charmap.ISO8859_8, "ISO88599": charmap.ISO8859_9, "ISO885915": charmap.ISO8859_15,
	"WINDOWS874": charmap.Windows874, "WINDOWS1250": charmap.Windows1250, "WINDOWS1251": charmap.Windows1251,
	"WINDOWS1252": charmap.Windows1252, "WINDOWS1253": charmap.Windows1253, "WINDOWS1254": charmap.Windows1254,
	"WINDOWS1255": charmap.Windows1255, "WINDOWS1256": charmap.Windows1256, "KOI8R": charmap.KOI8R,
}

// encodingNamed returns nil for UTF-8.
func encodingNamed(name string) (encoding.Encoding, error) {
	key := strings.ToUpper(strings.NewReplacer("-", "", "_", "").Replace(name))
	if e, ok := encodings[key]; ok {
		return e, nil
	}
	switch key {
	case "BIG5", "EUCJP", "EUCKR", "GB18030", "IBM420", "IBM424", "IBM949", "ISO2022CN", "ISO2022JP", "ISO2022KR", "SHIFTJIS", "WINDOWS949":
		return nil, fault.Unsupported("ENCODING = %s", name)
	}
	return nil, fault.Invalid("invalid value [%s] for parameter 'ENCODING'", name)
}

// decode returns a stored file's text in UTF-8, without a byte-order mark.
func (f *Format) decode(stored io.Reader) (io.Reader, error) {
	plain, err := decompress(stored, f.Compression)
	if err != nil {
		return nil, err
	}
	if e, _ := encodingNamed(f.Encoding); e != nil { // Check has passed it
		plain = e.NewDecoder().Reader(plain)
	}
	r := bufio.NewReaderSize(plain, 16)
	if head, _ := r.Peek(3); !f.KeepBOM && string(head) == "\ufeff" {
		_, err = r.Discard(3)
	}
	return r, err
}
