package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/firntest"
)

func TestNoHazards(t *testing.T) {
	script, err := os.ReadFile("pipeline.sql")
	require.NoError(t, err)
	account := firntest.New(t)
	account.Exec(string(script))
	for _, name := range []string{"1-history.csv", "2-corrections.csv"} {
		data, err := os.ReadFile("sample/" + name)
		require.NoError(t, err)
		account.PutFile("s3://health-lake/daily/"+name, data)
		account.RunUntilIdle()
	}
	assert.Contains(t, account.Timeline(), " rows: ", "the tasks must have had work")
	account.NoHazards()
}
