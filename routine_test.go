package firn_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
)

func TestEmailsAreKeptWhateverTheTransaction(t *testing.T) {
	acct := newAccount(t, firn.WithTick(0))
	_, err := acct.Exec(t.Context(), `
		create notification integration mail type = email enabled = true allowed_recipients = ('ops@example.com');
		begin;
		call system$send_email('mail', 'OPS@example.com', 'Late', 'No rows today');
		rollback`)
	require.NoError(t, err)
	_, err = acct.Exec(t.Context(), "call system$send_email('mail', 'other@example.com', 'Late', 'No rows today')")
	require.ErrorContains(t, err, "ALLOWED_RECIPIENTS")

	sent := acct.Emails()
	require.Len(t, sent, 1)
	assert.True(t, sent[0].Time.Equal(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)))
	assert.Equal(t, firn.Email{Time: sent[0].Time, Integration: "MAIL", To: []string{"OPS@example.com"},
		Subject: "Late", Body: "No rows today", Type: "text/plain"}, sent[0])
}
