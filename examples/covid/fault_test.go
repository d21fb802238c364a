package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/internal/test/stress"
)

func TestEveryFault(t *testing.T) {
	deployed := firntest.New(t)
	deployed.Exec(pipeline)
	stress.Walk(t, deployed, func(a *firntest.Account) {
		for _, name := range []string{"1-history.csv", "2-corrections.csv"} {
			data, err := sample.ReadFile("sample/" + name)
			require.NoError(t, err)
			a.PutFile("s3://health-lake/daily/"+name, data)
			a.RunUntilIdle()
		}
		// A report that failed after the last merge waits for new data, or for this.
		stress.RetryFailed(t, a, "merge_cases")
	}, "LOADED_AT")
}
