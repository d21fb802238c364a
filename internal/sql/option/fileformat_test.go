package option

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/fault"
)

// Each option of a file format, at a value other than its default, changes the format or is refused by name.
func TestEveryFormatOptionActs(t *testing.T) {
	others := map[string]string{
		"TRUE": "FALSE", "FALSE": "TRUE", "0": "2", "": "x", "NONE": "'", "HEX": "BASE64", "UTF8": "UTF16", "AUTO": "GZIP", ",": ";", `\n`: "|", `\\`: "^",
	}
	for _, o := range formatOptions {
		for _, fileType := range strings.Fields(o.types) {
			t.Run(fileType+"/"+o.name, func(t *testing.T) {
				usual, err := Format(map[string]string{"TYPE": fileType})
				if err != nil {
					require.ErrorIs(t, err, fault.ErrUnsupported)
					return
				}
				other, err := o.check(others[o.otherwise])
				if err != nil {
					require.ErrorIs(t, err, fault.ErrUnsupported)
					return
				}
				changed, err := Format(map[string]string{"TYPE": fileType, o.name: other})
				require.NoError(t, err)
				assert.NotEqual(t, usual, changed)
			})
		}
	}
}
