package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSample(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, nil))
	require.Equal(t, `after 1-history.csv: 6 rows
after 2-corrections.csv: 7 rows
sum of Confirmed: 5678
monthly: 6 rows; highest: Kerala, 2020 period 7, 4000 confirmed
quarterly: 5 rows; highest: Kerala, 2020 period 3, 4000 confirmed
half_yearly: 4 rows; highest: Kerala, 2020 period 2, 4000 confirmed
`, out.String())
}

func TestPublicSnapshots(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/outside/covid/*.csv")
	if len(files) == 0 {
		t.Skip("the public snapshots are not in ../shared/outside/covid")
	}
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, files))
	require.Regexp(t, `: 863 rows\n.*: 1025 rows\n.*: 14980 rows\nsum of Confirmed: 2855248215\n`, out.String())
}
