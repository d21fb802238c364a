package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATerminalGetsNoControlCharacters(t *testing.T) {
	var out strings.Builder
	fmt.Fprint(results(&out, true), "é\x1b[2J\u009b\r,\tb\r\n")
	assert.Equal(t, `é\u001b[2J\u009b\u000d,`+"\tb\r\n", out.String())
}
