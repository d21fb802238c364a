package parse

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/firnlib/firn/internal/base/fault"
)

func TestStatementsThatFirnLacksAreRefusedByName(t *testing.T) {
	refused := func(statement string) {
		_, err := Script(statement + " x")
		if assert.ErrorIs(t, err, fault.ErrUnsupported, statement) {
			assert.ErrorContains(t, err, statement)
		}
	}
	for _, kind := range unsupportedKinds {
		for _, verb := range []string{"CREATE", "ALTER", "DROP", "UNDROP", "DESCRIBE", "COMMENT ON"} {
			refused(verb + " " + kind)
		}
	}
	for _, kind := range unsupportedPluralKinds {
		refused("SHOW " + kind)
	}
	for _, kind := range unsupportedExecutions {
		refused("EXECUTE " + kind)
	}
}

func TestInventedStatementsAreSyntaxErrors(t *testing.T) {
	for _, text := range []string{"create gadget g", "show gadgets", "execute gadget g", "upsert into t values (1)", "vacuum t"} {
		_, err := Script(text)
		assert.True(t, fault.Syntax.Matches(err), "%s: %v", text, err)
	}
}
