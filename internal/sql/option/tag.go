package option

import (
	"slices"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
)

const maxTagValue = 256

// checkTags fails unless each tag exists and allows its value, if it is given one. Which object has which tag is not kept.
func checkTags(b *plan.Binder, tags ast.Options) error {
	for _, written := range tags {
		tag, err := b.Scope.FindText(b.Tx, catalog.Tag, written.Name)
		if err != nil {
			return plan.At(written, err)
		}
		if written.Kind == ast.FlagOption {
			continue
		}
		text, err := optionText(b, &written)
		switch allowed := Entries(tag.Properties["ALLOWED_VALUES"]); {
		case err != nil:
			return err
		case utf8.RuneCountInString(text) > maxTagValue:
			return plan.At(written, fault.Compilation("the value of tag '%s' has more than %d characters", tag.Name, maxTagValue))
		case len(allowed) > 0 && !slices.Contains(allowed, text):
			return plan.At(written, fault.Compilation("Value '%s' is not allowed by the specified allowed_values for tag '%s'.", text, tag.Name))
		}
	}
	return nil
}
