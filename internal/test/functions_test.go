package test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/sql/function"
)

// callForms are the ways to call a function with no arguments.
var callForms = []string{
	"select %s()", "select %s() over (order by 1)", "call %s()", "select * from table(%s())", "select * from table(information_schema.%s())",
}

func isUnknownName(err error) bool {
	return fault.UnknownFunction.Matches(err) || fault.UnknownUserFunction.Matches(err)
}

// A function of Snowflake's may be refused, or fail for want of arguments, but is never called unknown.
func TestEachFunctionOfSnowflakeWorksOrIsRefusedByName(t *testing.T) {
	account := firn.New()
	defer account.Close()
	for _, name := range function.OtherNames() {
		assert.Equal(t, function.Unknown, function.ClassOf(name), "%s is defined, and so need not be listed", name)
		for _, form := range callForms {
			call := fmt.Sprintf(form, name)
			_, err := account.Exec(t.Context(), call)
			require.False(t, isUnknownName(err), "%s: %v", call, err)
			require.NotErrorIs(t, err, fault.ErrInternal, call)
			if errors.Is(err, fault.ErrUnsupported) {
				assert.ErrorContains(t, err, name)
			}
		}
	}
}

func TestAnInventedFunctionIsUnknown(t *testing.T) {
	account := firn.New()
	defer account.Close()
	for _, name := range []string{"GADGET", "SYSTEM$ERROR_MESSAGE", "ST_GADGET", "MAP_GADGET"} {
		for _, form := range callForms {
			call := fmt.Sprintf(form, name)
			_, err := account.Exec(t.Context(), call)
			assert.True(t, isUnknownName(err), "%s: %v", call, err)
		}
	}
}

func TestNoHandlerSwallowsARefusal(t *testing.T) {
	account := firn.New()
	defer account.Close()
	const block = "begin select %s; exception when other then return 'handled'; end"
	for _, call := range []string{"st_area(1)", "hll_accumulate(distinct 1)", "snowflake.cortex.complete('a', 'b')"} {
		_, err := account.Exec(t.Context(), fmt.Sprintf(block, call))
		assert.ErrorIs(t, err, firn.ErrUnsupported, call)
	}
	_, err := account.Exec(t.Context(), fmt.Sprintf(block, "gadget(1)"))
	assert.NoError(t, err)
}
