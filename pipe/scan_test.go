package pipe

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// transcript reads data in chunks of a size, and spells every record and reject.
func transcript(t *testing.T, data []byte, format Format, chunk int) (lines []string) {
	defer func(old int) { chunkBytes = old }(chunkBytes)
	chunkBytes = chunk
	f := File{url: "s3://b/a", from: Location{root: "s3://b/"}, open: opener(data)}
	err := New(storage.New()).scan(context.Background(), f, &format, nil, func(r *Rows) error {
		values, rejects := (*value.Vector)(r.Value()), r.rejects(r.Len())
		for i, rec := range r.records {
			if rec.reject == nil {
				lines = append(lines, values.Get(i).String())
			} else {
				lines, rejects = append(lines, rejects[0].Err().Error()), rejects[1:]
			}
		}
		return nil
	})
	require.NoError(t, err)
	return lines
}

func chunksChangeNothing(t *testing.T, data []byte, format Format) {
	format.Compression = Uncompressed
	require.Equal(t, transcript(t, data, format, 1<<20), transcript(t, data, format, 2))
}

func FuzzCSV(f *testing.F) {
	for bits := range 64 {
		f.Add([]byte("h\n1,\"a\n\"\"b\", c\\,d\\\n\r\n\n\"x\"y||\xff\n\\N,\"open\n"), uint8(bits))
	}
	f.Fuzz(func(t *testing.T, data []byte, bits uint8) {
		format := Format{TrimSpace: bits&1 != 0, SkipBlankLines: bits&2 != 0, SkipHeader: int(bits >> 2 & 1), ReplaceInvalid: bits&64 != 0}
		if bits&8 != 0 {
			format.Quote = `"`
		}
		if bits&16 != 0 {
			format.Escape = `\`
		}
		if bits&32 != 0 {
			format.FieldDelimiter = "||"
		}
		chunksChangeNothing(t, data, format)
	})
}

func FuzzJSON(f *testing.F) {
	for _, strip := range []bool{false, true} {
		f.Add([]byte("{\"a\":\n1},[1,\n{\"b\":null}]\n{\"a\":1\n{\"a\":1,\"a\":2}\n\"x\"\n[1,\n"), strip)
	}
	f.Fuzz(func(t *testing.T, data []byte, strip bool) {
		chunksChangeNothing(t, data, Format{Type: JSON, StripOuterArray: strip, StripNullValues: strip})
	})
}

func TestFastPathsAgreeWithCast(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		date := fmt.Sprintf("%04d-%02d-%02d", random.IntN(2500), random.IntN(14), random.IntN(33))
		number := fmt.Sprint(random.Int64()>>random.IntN(64)*int64(random.IntN(3)-1), []string{"", ".", ".5", ".125"}[random.IntN(4)])
		for text, typ := range map[string]storage.Type{
			date: storage.Date, number: storage.Number(3+random.IntN(30), random.IntN(3)),
			fmt.Sprintf("%s %02d:%02d:%02d", date, random.IntN(25), random.IntN(61), random.IntN(61)): storage.TimestampNTZ,
		} {
			if word, ok := wordReader(typ, nil)(text); ok {
				want, err := value.Cast(value.NewText(text), typ, nil)
				require.NoError(t, err)
				require.Equal(t, want.Int(), word, text)
				taken++
			}
		}
	}
	require.Greater(t, taken, 30_000)
}

func TestOnlyARepeatedKeyAdvisesAllowDuplicate(t *testing.T) {
	format := Format{Type: JSON, Compression: Uncompressed}
	lines := transcript(t, []byte("{\"a\": duplicate}\n{\"a\": 1, \"a\": 2}\n"), format, 1<<20)
	require.Len(t, lines, 2)
	require.NotContains(t, lines[0], "ALLOW_DUPLICATE")
	require.Contains(t, lines[1], "ALLOW_DUPLICATE")
}
