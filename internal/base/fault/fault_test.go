package fault

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryKindHasACodeThatIsNotPrinted(t *testing.T) {
	for kind, code := range defaults {
		e := New(kind, "no")
		assert.NotZero(t, e.Number, kind)
		assert.Len(t, e.SQLState, 5, kind)
		assert.EqualError(t, e, "no")
		assert.False(t, code.Matches(e), "a default does not claim to be %v", code)
	}
}

func TestCodeSurvivesWrapping(t *testing.T) {
	err := At(fmt.Errorf("in a body: %w", UnknownFunction.Errorf("Unknown function F")), 2, 3)
	assert.EqualError(t, err, "002140 (42601): in a body: SQL compilation error: Unknown function F (line 2 at position 3)")
	assert.True(t, UnknownFunction.Matches(err))
	assert.False(t, Syntax.Matches(err))
	assert.ErrorIs(t, err, ErrNotFound)
}

func TestReasonLeavesOutTheHeading(t *testing.T) {
	assert.Equal(t, "bad", Reason(Compilation("bad")))
	assert.Equal(t, "bad", Reason(Syntax.Errorf("bad")))
	assert.Equal(t, "bad", Reason(errors.New("bad")))
}

func TestCauses(t *testing.T) {
	err := In(Because(Invalid("cut short"), ErrIncomplete), "T", "", 0)
	assert.ErrorIs(t, err, ErrIncomplete)
	assert.EqualError(t, err, "cut short (in T)")

	advised := Value("ambiguous; %w", Advice{InGo: "set X", InScript: "give x=1"})
	assert.EqualError(t, advised, "ambiguous; set X")
	assert.EqualError(t, ForScript(advised), "ambiguous; give x=1")
}
