package test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/kit/slt"
	"github.com/firnlib/firn/storage"
)

// TestCases plays every case file twice, since the size of a block must never change a result.
func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/cases/*/*.slt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimPrefix(filepath.ToSlash(path), "testdata/cases/"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			for _, rows := range []int{8192, 2} {
				if err := slt.Play(ctx, slt.Parse(string(text)), t.TempDir(), firn.WithStore(storage.WithBlockRows(rows))); err != nil {
					t.Fatalf("%s:%v\nwith %d rows a block", path, err, rows)
				}
			}
		})
	}
}
