package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/digest"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

var encodingFunctions = slices.Concat(
	[]entry{
		strict("HEX_ENCODE", "string, int? -> text", func(r *row) value.Value {
			switch r.intOr(1, 1) {
			case 0:
				return value.NewText(hex.EncodeToString(bytesOf(r.text(0))))
			case 1:
				return value.NewText(string(value.AppendBinary(nil, r.text(0), value.Hex)))
			}
			return r.invalid(1, "the case must be 0 or 1")
		}),
		strict("BASE64_ENCODE", "string, int?, text? -> text", encodeBase64),
	},
	withTry(strict("HEX_DECODE_BINARY", "text -> binary", decodeHex)),
	withTry(strict("HEX_DECODE_STRING", "text -> text", asUTF8(decodeHex))),
	withTry(strict("BASE64_DECODE_BINARY", "text, text? -> binary", decodeBase64)),
	withTry(strict("BASE64_DECODE_STRING", "text, text? -> text", asUTF8(decodeBase64))),
)

var hashFunctions = []entry{
	vectorized("MD5_BINARY", "string -> binary(16)", digests(digest.MD5)),
	vectorized("MD5 MD5_HEX", "string -> text(32)", mapText(func(dst []byte, s string) []byte { return hex.AppendEncode(dst, md5Of(s)) })),
	strict("MD5_NUMBER_UPPER64", "string -> number", func(r *row) value.Value { return unsigned(r, md5Of(r.text(0))[:8]) }),
	strict("MD5_NUMBER_LOWER64", "string -> number", func(r *row) value.Value { return unsigned(r, md5Of(r.text(0))[8:]) }),
	vectorized("SHA1_BINARY", "string -> binary(20)", digests(digest.SHA1)),
	vectorized("SHA1 SHA1_HEX", "string -> text(40)", mapText(func(dst []byte, s string) []byte { return hex.AppendEncode(dst, sha1Of(s)) })),
	strict("SHA2_BINARY", "string, int? -> binary(64)", func(r *row) value.Value { return value.NewBinary(string(sha2(r))) }),
	strict("SHA2 SHA2_HEX", "string, int? -> text(128)", func(r *row) value.Value { return value.NewText(hex.EncodeToString(sha2(r))) }),
	lenient("HASH", "any... -> number(19)", func(r *row) value.Value { return value.NewInt(int64(hashOf(r.args))) }),
}

func md5Of(s string) []byte  { sum := md5.Sum(bytesOf(s)); return sum[:] }
func sha1Of(s string) []byte { sum := sha1.Sum(bytesOf(s)); return sum[:] }

func unsigned(r *row, bytes []byte) value.Value {
	return r.check(value.FromBig(new(big.Int).SetUint64(binary.BigEndian.Uint64(bytes)), 0))
}

func sha2(r *row) []byte {
	switch data := bytesOf(r.text(0)); r.intOr(1, 256) {
	case 224:
		sum := sha256.Sum224(data)
		return sum[:]
	case 256:
		sum := sha256.Sum256(data)
		return sum[:]
	case 384:
		sum := sha512.Sum384(data)
		return sum[:]
	case 512:
		sum := sha512.Sum512(data)
		return sum[:]
	}
	r.invalid(1, "the digest size must be 224, 256, 384 or 512")
	return nil
}

// hashOf gives equal numbers one hash whatever their types. Snowflake does not
// publish its function, so the values differ from its own.
func hashOf(values []value.Value) (h uint64) {
	for _, v := range values {
		h = value.Mix(h, value.Fingerprint(v))
	}
	return h
}

// asUTF8 turns the BINARY that decode returns into text.
func asUTF8(decode body) body {
	return func(r *row) value.Value {
		bytes := decode(r).Text()
		if !utf8.ValidString(bytes) {
			return r.fail(fault.InvalidUTF8.Errorf("Invalid UTF8 detected while decoding '%.256s'", r.args[0]))
		}
		return value.NewText(bytes)
	}
}

func decodeHex(r *row) value.Value { return r.check(value.ParseBinary(r.text(0), value.Hex)) }

// alphabet returns the encoding in which argument i replaces the characters +, / and =.
func alphabet(r *row, i int) *base64.Encoding {
	const fixed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	given := r.textOr(i, "")
	if given == "" {
		return base64.StdEncoding
	}
	all := fixed + given + "+/="[min(len(given), 3):]
	for j := len(fixed); j < len(all); j++ {
		if c := all[j]; j > 64 || c >= utf8.RuneSelf || c == '\n' || c == '\r' || strings.IndexByte(all, c) < j {
			r.invalid(i, "the alphabet must be up to three distinct ASCII symbols")
			return base64.StdEncoding
		}
	}
	return base64.NewEncoding(all[:64]).WithPadding(rune(all[64]))
}

func encodeBase64(r *row) value.Value {
	encoded := alphabet(r, 2).EncodeToString(bytesOf(r.text(0)))
	width := r.intOr(1, 0)
	if width < 0 {
		return r.invalid(1, "the line length must not be negative")
	}
	var lines []string
	for ; width > 0 && len(encoded) > width; encoded = encoded[width:] {
		lines = append(lines, encoded[:width])
	}
	return value.NewText(strings.Join(append(lines, encoded), "\n"))
}

func decodeBase64(r *row) value.Value {
	bytes, err := alphabet(r, 1).DecodeString(r.text(0))
	if err != nil {
		return r.fail(fault.Value("The following string is not a legal base64-encoded value: '%.256s'", r.text(0)))
	}
	return value.NewBinary(string(bytes))
}
