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

// ApplyTags returns a copy of tags with those that are written set on a column, or on the object if column is "".
// One that is written with no value is unset.
func ApplyTags(b *plan.Binder, tags []catalog.Tagging, column string, written ast.Options) ([]catalog.Tagging, error) {
	tags = slices.Clone(tags)
	for _, given := range written {
		tag, text, err := tagOf(b, given)
		if err != nil {
			return nil, plan.At(given, err)
		}
		tags = slices.DeleteFunc(tags, func(t catalog.Tagging) bool { return t.Tag == tag.ID && t.Column == column })
		if given.Kind != ast.FlagOption {
			tags = append(tags, catalog.Tagging{Tag: tag.ID, Column: column, Value: text})
		}
	}
	return tags, nil
}

// tagOf finds a tag, which must allow the value that it is given.
func tagOf(b *plan.Binder, written ast.Option) (tag *catalog.Object, text string, err error) {
	tag, err = b.Scope.FindText(b.Tx, catalog.Tag, written.Name)
	if err != nil || written.Kind == ast.FlagOption {
		return tag, "", err
	}
	text, err = optionText(b, &written)
	switch allowed := Entries(tag.Properties["ALLOWED_VALUES"]); {
	case err != nil:
	case utf8.RuneCountInString(text) > maxTagValue:
		err = fault.Compilation("the value of tag '%s' has more than %d characters", tag.Name, maxTagValue)
	case len(allowed) > 0 && !slices.Contains(allowed, text):
		err = fault.Compilation("Value '%s' is not allowed by the specified allowed_values for tag '%s'.", text, tag.Name)
	}
	return tag, text, err
}
