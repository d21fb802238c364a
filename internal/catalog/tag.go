package catalog

import (
	"slices"

	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Tagging is the value of a tag on the object that holds it, or on one of its columns.
type Tagging struct {
	Tag           store.ID
	Column, Value string
}

// An AppliedTag is a tagging that holds for an object, with the object on which it was set.
type AppliedTag struct {
	Tagging
	On *Object
}

// TagsOf returns the tags of o or, if one is named, of a column: its own, then those that it inherits.
func TagsOf(tx *storage.Tx, o *Object, column string) (tags []AppliedTag) {
	take := func(from *Object, column string) {
		for _, t := range from.Tags {
			overridden := slices.ContainsFunc(tags, func(nearer AppliedTag) bool { return nearer.Tag == t.Tag })
			if t.Column == column && !overridden && Live(tx, t.Tag) != nil {
				tags = append(tags, AppliedTag{t, from})
			}
		}
	}
	take(o, column)
	for up := o; up != nil; up = Get(tx, up.Parent) {
		take(up, "")
	}
	return tags
}
