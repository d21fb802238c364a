package anchor_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/vault/anchor"
)

func FuzzParseYAML(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/chat.yaml")))
	f.Fuzz(func(t *testing.T, text []byte) {
		if m, err := anchor.ParseYAML(text); err == nil {
			_, err = m.SQL()
			require.NoError(t, err)
		}
	})
}
