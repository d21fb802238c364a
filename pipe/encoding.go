package pipe

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"github.com/firnlib/firn/internal/base/fault"
)

// A decoder reads the character at the start of b. size is zero if b ends inside it, and r is negative if it is invalid.
type decoder func(b []byte) (r rune, size int)

func singleByte(m *charmap.Charmap) decoder {
	return func(b []byte) (rune, int) {
		if r := m.DecodeByte(b[0]); r != utf8.RuneError {
			return r, 1
		}
		return -1, 1
	}
}

func utf16In(order binary.ByteOrder) decoder {
	return func(b []byte) (rune, int) {
		if len(b) < 2 {
			return -1, 0
		}
		first := rune(order.Uint16(b))
		switch {
		case !utf16.IsSurrogate(first):
			return first, 2
		case len(b) < 4:
			return -1, 0
		}
		if r := utf16.DecodeRune(first, rune(order.Uint16(b[2:]))); r != utf8.RuneError {
			return r, 4
		}
		return -1, 2
	}
}

func utf32In(order binary.ByteOrder) decoder {
	return func(b []byte) (rune, int) {
		if len(b) < 4 {
			return -1, 0
		}
		return rune(order.Uint32(b)), 4
	}
}

// Transform implements transform.Transformer. An invalid character becomes a byte that is
// invalid in UTF-8 too, so that the parser rejects or replaces it. The decoders of
// x/text would quietly replace it, with a character that a file can also really hold.
func (d decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		r, size := d(src[read:])
		switch {
		case size == 0 && !atEOF:
			return written, read, transform.ErrShortSrc
		case len(dst)-written < utf8.UTFMax:
			return written, read, transform.ErrShortDst
		case utf8.ValidRune(r):
			written += utf8.EncodeRune(dst[written:], r)
		default:
			dst[written], written = 0xff, written+1
		}
		read += cmp.Or(size, len(src)-read)
	}
	return written, read, nil
}

// Reset implements transform.Transformer.
func (decoder) Reset() {}

var encodings = map[string]decoder{
	"": nil, "UTF8": nil,
	"UTF16": utf16In(binary.BigEndian), "UTF16BE": utf16In(binary.BigEndian), "UTF16LE": utf16In(binary.LittleEndian),
	"UTF32": utf32In(binary.BigEndian), "UTF32BE": utf32In(binary.BigEndian), "UTF32LE": utf32In(binary.LittleEndian),
	"ISO88591": singleByte(charmap.ISO8859_1), "ISO88592": singleByte(charmap.ISO8859_2), "ISO88595": singleByte(charmap.ISO8859_5), "ISO88596": singleByte(charmap.ISO8859_6),
	"ISO88597": singleByte(charmap.ISO8859_7), "ISO88598": singleByte(charmap.ISO8859_8), "ISO88599": singleByte(charmap.ISO8859_9), "ISO885915": singleByte(charmap.ISO8859_15),
	"WINDOWS874": singleByte(charmap.Windows874), "WINDOWS1250": singleByte(charmap.Windows1250), "WINDOWS1251": singleByte(charmap.Windows1251),
	"WINDOWS1252": singleByte(charmap.Windows1252), "WINDOWS1253": singleByte(charmap.Windows1253), "WINDOWS1254": singleByte(charmap.Windows1254),
	"WINDOWS1255": singleByte(charmap.Windows1255), "WINDOWS1256": singleByte(charmap.Windows1256), "KOI8R": singleByte(charmap.KOI8R),
}

func encodingKey(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "", "_", "").Replace(name))
}

func checkEncodingName(name string) error {
	key := encodingKey(name)
	if _, ok := encodings[key]; ok {
		return nil
	}
	switch key {
	case "BIG5", "EUCJP", "EUCKR", "GB18030", "IBM420", "IBM424", "IBM949", "ISO2022CN", "ISO2022JP", "ISO2022KR", "SHIFTJIS", "WINDOWS949":
		return fault.Unsupported("ENCODING = %s", name)
	}
	return fault.Invalid("invalid value [%s] for parameter 'ENCODING'", name)
}

// decode returns a stored file's text in UTF-8, without a byte-order mark.
func (f *Format) decode(stored io.Reader) (io.Reader, error) {
	plain, err := decompress(stored, f.Compression)
	if err != nil {
		return nil, err
	}
	r := bufio.NewReaderSize(plain, 16)
	if key := encodingKey(f.Encoding); encodings[key] != nil {
		if head, _ := r.Peek(2); (key == "UTF16" || key == "UTF32") && string(head) == "\xff\xfe" {
			key += "LE"
		}
		r = bufio.NewReaderSize(transform.NewReader(r, encodings[key]), 16)
	}
	if head, _ := r.Peek(3); !f.KeepBOM && string(head) == "\ufeff" {
		_, err = r.Discard(3)
	}
	return r, err
}
