package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// TestWorkloadsAgree runs each workload once, tiny, for the check that every engine makes the same rows.
func TestWorkloadsAgree(t *testing.T) {
	var results []result
	for _, w := range workloads {
		assert.NotPanics(t, func() { results = append(results, w.run(size{rows: 2000, rounds: 1, batches: 4})...) }, w.name)
	}
	var tables strings.Builder
	printTables(&tables, results)
	assert.Contains(t, tables.String(), "W3 100 rows into the vault, as SQL")
}

func TestDifferentRowsAreCaught(t *testing.T) {
	gives := func(rows string) *contestant {
		return &contestant{step: func() time.Duration { return 1 }, rows: func() string { return rows }}
	}
	assert.Panics(t, func() { race("W", 1, 1, gives("a"), gives("b")) })
}
