package value

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/firnlib/firn/internal/base/fault"
)

// AppendText appends v cast to VARCHAR, which is nothing for NULL. It allocates only to grow dst.
func AppendText(dst []byte, v Value, s *Settings) []byte {
	if v.kind == Variant {
		v = v.Unwrap()
	}
	switch v.kind {
	case Null:
		return dst
	case Text:
		return append(dst, v.bytes...)
	case Number:
		return appendNumber(dst, v)
	case Float:
		return appendFloat(dst, v.Float())
	case Boolean:
		return strconv.AppendBool(dst, v.Bool())
	case Binary:
		return AppendBinary(dst, v.bytes, s.OrDefault().BinaryOutput)
	case Object, Array:
		return AppendJSON(dst, v, s)
	case YearMonth, DayTime:
		return appendInterval(dst, v)
	}
	return AppendTime(dst, v, s.OutputFormat(v.kind), s)
}

// String returns v as text under the default settings, JSON for a semi-structured value, or "NULL".
func (v Value) String() string {
	switch {
	case v.kind == Null:
		return "NULL"
	case v.kind.IsSemiStructured():
		return string(AppendJSON(nil, v, nil))
	}
	return string(AppendText(nil, v, nil))
}

// A BinaryFormat is a way to write bytes as text.
type BinaryFormat uint8

// The binary formats.
const (
	Hex BinaryFormat = iota
	Base64
	UTF8
)

// ParseBinaryFormat returns the format of the given name.
func ParseBinaryFormat(name string) (BinaryFormat, error) {
	switch strings.ToUpper(name) {
	case "HEX":
		return Hex, nil
	case "BASE64":
		return Base64, nil
	case "UTF8", "UTF-8":
		return UTF8, nil
	}
	return Hex, fault.Value("Invalid binary format string '%s': Must be 'HEX', 'BASE64', or 'UTF-8'", name)
}

// AppendBinary appends bytes as text in the given format.
func AppendBinary(dst []byte, bytes string, format BinaryFormat) []byte {
	switch format {
	case Base64:
		return base64.StdEncoding.AppendEncode(dst, view(bytes))
	case UTF8:
		return append(dst, bytes...)
	}
	const digits = "0123456789ABCDEF"
	for _, c := range []byte(bytes) {
		dst = append(dst, digits[c>>4], digits[c&15])
	}
	return dst
}

// ParseBinary reads text in the given format as a BINARY.
func ParseBinary(text string, format BinaryFormat) (Value, error) {
	switch format {
	case Hex:
		bytes, err := hex.DecodeString(text)
		if err != nil {
			return Value{}, fault.InvalidHex.Errorf("The following string is not a legal hex-encoded value: '%s'", clip(text))
		}
		return NewBinary(own(bytes)), nil
	case Base64:
		bytes, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return Value{}, fault.Value("The following string is not a legal base64-encoded value: '%s'", clip(text))
		}
		return NewBinary(own(bytes)), nil
	}
	return NewBinary(text), nil
}

func parseBool(text string) (Value, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "yes", "y", "on", "1":
		return NewBool(true), nil
	case "false", "f", "no", "n", "off", "0":
		return NewBool(false), nil
	}
	return Value{}, fault.InvalidBoolean.Errorf("Boolean value '%s' is not recognized", clip(text))
}

// clip shortens text that an error quotes.
func clip(text string) string {
	end := 256
	if len(text) <= end {
		return text
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "..."
}

// view returns the bytes of s, for reading only.
func view(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// own returns b as a string, which is valid until b is changed.
func own(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
