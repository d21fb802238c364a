package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheDay(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	text := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"12:01 new field subscriber.language", "12:16 new model email", "SAE EVENTS 0", "DDS E_ACCOUNT 500", "SNP ACCOUNTS 2000",
		"DDS E_EMAIL 4373", "ended 96", "TSK_STAGE ELT 96 runs", "Credits: 5.79",
	} {
		require.Equal(t, 1, strings.Count(text, want), want)
	}
}
