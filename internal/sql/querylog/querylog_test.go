package querylog_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/querylog"
	"github.com/firnlib/firn/internal/sql/result"
)

func logged(l *querylog.Log, text string) string {
	q := l.Begin(querylog.Began{Text: text})
	l.End(q, result.Executed(), nil)
	return q.ID()
}

func TestResultsExpireBeforeTheirStatements(t *testing.T) {
	now := time.Unix(0, 0)
	l := querylog.New(func() time.Time { return now })
	first := logged(l, "first")
	_, err := l.Result(strings.ToUpper(first))
	require.NoError(t, err)

	for range 1000 {
		logged(l, "more")
	}
	_, err = l.Result(first)
	require.ErrorContains(t, err, "expired")

	last := logged(l, "last")
	now = now.Add(25 * time.Hour)
	status, err := l.Lookup(last)
	require.NoError(t, err)
	assert.Nil(t, status.Result)

	now = now.Add(querylog.QueryAge)
	logged(l, "much later")
	assert.Len(t, l.Ended(time.Time{}, time.Time{}), 1)
}

func TestForksDoNotSeeEachOther(t *testing.T) {
	now := func() time.Time { return time.Unix(0, 0) }
	source := querylog.New(now)
	logged(source, "shared")
	fork := source.Fork(now)
	for name, l := range map[string]*querylog.Log{"source": source, "fork": fork} {
		logged(l, name)
	}
	for name, l := range map[string]*querylog.Log{"source": source, "fork": fork} {
		ended := l.Ended(time.Time{}, time.Time{})
		require.Len(t, ended, 2)
		assert.Equal(t, []string{"shared", name}, []string{ended[0].Text, ended[1].Text})
	}
}

func TestOnlyAnIDFindsAStatement(t *testing.T) {
	l := querylog.New(func() time.Time { return time.Unix(0, 0) })
	id := logged(l, "one")
	for _, text := range []string{"", "1", id + "0", id[:len(id)-12] + "ffffffffffffffff"} {
		_, err := l.Lookup(text)
		assert.ErrorIs(t, err, fault.ErrNotFound, text)
	}
}
