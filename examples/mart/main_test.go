package main

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/vault"
)

func figures(t *testing.T, files fs.FS) string {
	model, err := vault.ParseYAML(shop)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, run(t.Context(), model, files, &out))
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestSample(t *testing.T) {
	require.Equal(t, "customers 3 orders 3 payments 4 PIT rows 7 bridge rows 4 mart rows 2 mart total 4500 violations 0", figures(t, sample))
}

func TestJaffleShop(t *testing.T) {
	const folder = "../../../shared/outside/jaffle"
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("the sample shop is not here: %v", err)
	}
	got := figures(t, os.DirFS(folder))
	require.Contains(t, got, "customers 100 orders 99 payments 113 ")
	require.Contains(t, got, "mart total 167200 violations 0")
}
