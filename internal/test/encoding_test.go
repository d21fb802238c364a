package test

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/hex"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
)

// copyBytes loads one file, which a case file could not hold, and returns its rows as "1a 2b".
func copyBytes(t *testing.T, file, format string) (string, error) {
	a := firn.New()
	defer a.Close()
	require.NoError(t, a.PutFile("s3://b/file", []byte(file)))
	result, err := a.Query(t.Context(), `create table t (n int, s text);
		copy into t from 's3://b/' file_format = (type = csv `+format+`);
		select listagg(n || s, ' ') within group (order by n) from t`)
	if err != nil {
		return "", err
	}
	return result.Rows[0][0].(string), nil
}

func TestCopyDecodesText(t *testing.T) {
	for _, c := range []struct{ format, file, want string }{
		{"encoding = 'iso-8859-1'", "1,\xe9\xa4", "1é¤"},
		{"encoding = ISO885915", "1,\xe9\xa4", "1é€"},
		{"encoding = 'windows-1252'", "1,\x80", "1€"},
		{"encoding = 'WINDOWS1251'", "1,\xdf", "1Я"},
		{"encoding = 'KOI8R'", "1,\xf1", "1Я"},
		{"encoding = 'UTF-16'", "\xff\xfe1\x00,\x00\xac\x20\r\x00\n\x002\x00,\x00b\x00", "1€ 2b"},
		{"encoding = 'UTF16BE'", "\x001\x00,\xd8\x3d\xde\x00", "1😀"},
		{"encoding = 'UTF16LE'", "\xff\xfe1\x00,\x00a\x00", "1a"},
		{"encoding = 'UTF32LE'", "1\x00\x00\x00,\x00\x00\x00\xac\x20\x00\x00", "1€"},
		{"replace_invalid_characters = true", "1,\xe9", "1\ufffd"},
		{"encoding = 'UTF16LE'", "1\x00,\x00\xfd\xff", "1\ufffd"},
		{"encoding = 'UTF32'", "\xff\xfe\x00\x001\x00\x00\x00,\x00\x00\x00a\x00\x00\x00", "1a"},
	} {
		got, err := copyBytes(t, c.file, c.format)
		assert.NoError(t, err, c.format)
		assert.Equal(t, c.want, got, c.format)
	}
	for _, c := range []struct{ encoding, file, replaced string }{
		{"UTF8", "1,\xe9", "1\ufffd"},
		{"WINDOWS1252", "1,\x81a", "1\ufffda"},
		{"UTF16LE", "1\x00,\x00\x3d\xd8a\x00", "1\ufffda"},
		{"UTF16LE", "1\x00,\x00a", "1\ufffd"},
		{"UTF32LE", "1\x00\x00\x00,\x00\x00\x00\x00\x00\x11\x00", "1\ufffd"},
	} {
		_, err := copyBytes(t, c.file, "encoding = "+c.encoding)
		assert.ErrorContains(t, err, "Invalid UTF8", c.encoding)
		got, err := copyBytes(t, c.file, "replace_invalid_characters = true encoding = "+c.encoding)
		assert.NoError(t, err, c.encoding)
		assert.Equal(t, c.replaced, got, c.encoding)
	}
	_, err := copyBytes(t, "1,a", "encoding = 'SHIFTJIS'")
	assert.ErrorIs(t, err, firn.ErrUnsupported)
	_, err = copyBytes(t, "1,a", "encoding = 'KLINGON'")
	assert.ErrorContains(t, err, "invalid value")
}

func TestCopyDecompresses(t *testing.T) {
	const text = "1,a\n2,b\n"
	pack := func(writer func(io.Writer, int) (io.WriteCloser, error), level int) string {
		var file bytes.Buffer
		w, err := writer(&file, level)
		require.NoError(t, err)
		_, err = io.WriteString(w, text)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		return file.String()
	}
	withHeader := func(w io.Writer, level int) (io.WriteCloser, error) { return zlib.NewWriterLevel(w, level) }
	raw := func(w io.Writer, level int) (io.WriteCloser, error) { return flate.NewWriter(w, level) }
	// Go cannot write bzip2. This is text, as the bzip2 program packs it.
	bz2, err := hex.DecodeString("425a6839314159265359b0a7114f00000259000010000430003000200021a699a0c002950b0bb9229c2848585388a780")
	require.NoError(t, err)

	for _, c := range []struct{ compression, file string }{
		{"bz2", string(bz2)}, {"auto", string(bz2)}, {"raw_deflate", pack(raw, 6)},
		{"deflate", pack(withHeader, 3)}, {"auto", pack(withHeader, 1)}, {"auto", pack(withHeader, 6)}, {"auto", pack(withHeader, 9)},
	} {
		got, err := copyBytes(t, c.file, "compression = "+c.compression)
		assert.NoError(t, err, c.compression)
		assert.Equal(t, "1a 2b", got, c.compression)

		_, err = copyBytes(t, c.file[:len(c.file)-6], "compression = "+c.compression)
		assert.ErrorContains(t, err, "unexpected EOF", "a %s file that is cut short", c.compression)
	}
	for _, compression := range []string{"bz2", "deflate", "gzip"} {
		_, err := copyBytes(t, text, "compression = "+compression)
		assert.ErrorContains(t, err, "COMPRESSION", compression)
	}
}
