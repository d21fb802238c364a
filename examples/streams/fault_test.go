package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/internal/test/stress"
)

func TestEveryFault(t *testing.T) {
	steps := regexp.MustCompile(`(?m)^begin;\n.*\ncommit;|^\w.*`).FindAllString(story, -1)
	stress.Walk(t, firntest.New(t), func(a *firntest.Account) {
		for _, step := range steps {
			stress.Exec(t, a, strings.TrimSuffix(step, ";"))
		}
	}, "METADATA$ROW_ID")
}
