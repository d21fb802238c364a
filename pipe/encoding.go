package pipe

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/firnlib/firn/internal/base/fault"
)

// encodings has those of Snowflake's that firn reads, by their names without dashes. UTF-8 needs no decoder.
var encodings = map[string]encoding.Encoding{
	"":            nil,
	"UTF8":        nil,
	"UTF16":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	"UTF16BE":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"UTF16LE":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"UTF32":       utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	"UTF32BE":     utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	"UTF32LE":     utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
	"ISO88591":    charmap.ISO8859_1,
	"ISO88592":    charmap.ISO8859_2,
	"ISO88595":    charmap.ISO8859_5,
	"ISO88596":    charmap.ISO8859_6,
	"ISO88597":    charmap.ISO8859_7,
	"ISO88598":    charmap.ISO8859_8,
	"ISO88599":    charmap.ISO8859_9,
	"ISO885915":   charmap.ISO8859_15,
	"WINDOWS874":  charmap.Windows874,
	"WINDOWS1250": charmap.Windows1250,
	"WINDOWS1251": charmap.Windows1251,
	"WINDOWS1252": charmap.Windows1252,
	"WINDOWS1253": charmap.Windows1253,
	"WINDOWS1254": charmap.Windows1254,
	"WINDOWS1255": charmap.Windows1255,
	"WINDOWS1256": charmap.Windows1256,
	"KOI8R":       charmap.KOI8R,
}

// A strictDecoder hands on invalid characters as bytes that are invalid in UTF-8 too, so that the
// parser rejects their records. By itself, a decoder would quietly write U+FFFD in their place.
type strictDecoder struct {
	transform.Transformer
	isUnicode bool // a file can really hold U+FFFD
}

// Transform implements transform.Transformer.
func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	genuine := 0
	if d.isUnicode {
		genuine = bytes.Count(src[:read], []byte("\xff\xfd")) + bytes.Count(src[:read], []byte("\xfd\xff"))
	}
	if replacement := []byte("\ufffd"); bytes.Count(dst[:written], replacement) > genuine {
		written = copy(dst, bytes.ReplaceAll(dst[:written], replacement, []byte("\xff")))
	}
	return written, read, err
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
	if key := encodingKey(f.Encoding); encodings[key] != nil {
		plain = transform.NewReader(plain, strictDecoder{encodings[key].NewDecoder(), strings.HasPrefix(key, "UTF")})
	}
	r := bufio.NewReaderSize(plain, 16)
	if head, _ := r.Peek(3); !f.KeepBOM && string(head) == "\ufeff" {
		_, err = r.Discard(3)
	}
	return r, err
}
