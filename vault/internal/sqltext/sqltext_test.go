package sqltext

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIndentLeavesQuotedLinesAlone(t *testing.T) {
	for text, want := range map[string]string{
		"a\nb":               "  a\n  b",
		"'x\\'\ny'\nb":       "  'x\\'\ny'\n  b",
		"\"x\ny\" $$\n$$\nb": "  \"x\ny\" $$\n$$\n  b",
		"a -- it's\nb":       "  a -- it's\n  b",
		"a /* ' */\nb":       "  a /* ' */\n  b",
	} {
		require.Equal(t, want, Indent(text))
	}
}
