//go:build race

package firn_test

const raceEnabled = true
