package exec

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/option"
	"github.com/firnlib/firn/internal/sql/system"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// applyTags sets or unsets the tags among options on the object id or, if one is named, on a column of it.
func (st *statement) applyTags(id store.ID, column string, options ast.Options) (err error) {
	if written := options.Get("TAG"); written != nil {
		catalog.Edit(st.tx, id, func(o *catalog.Object) { o.Tags, err = option.ApplyTags(st.binder, o.Tags, column, written.List) })
	}
	return err
}

// declareTags gives the new object o the tags that c declares. old is the object that it replaces, or nil.
func (st *statement) declareTags(c *ast.Create, o, old *catalog.Object) error {
	if old != nil && c.Options.Get("COPY TAGS") != nil {
		columns, _ := st.binder.ColumnsOf(o)
		kept := slices.DeleteFunc(slices.Clone(old.Tags), func(t catalog.Tagging) bool {
			return t.Column != "" && !slices.ContainsFunc(columns, func(c storage.Column) bool { return c.Name == t.Column })
		})
		catalog.Edit(st.tx, o.ID, func(o *catalog.Object) { o.Tags = slices.Concat(kept, o.Tags) })
	}
	for _, def := range c.Columns {
		if err := st.applyTags(o.ID, def.Name, def.Options); err != nil {
			return err
		}
	}
	return st.applyTags(o.ID, "", c.Options)
}

// followTags moves the tags of a column to its new name or, if to is empty, drops them.
func (st *statement) followTags(id store.ID, from, to string) {
	catalog.Edit(st.tx, id, func(o *catalog.Object) {
		o.Tags = slices.DeleteFunc(slices.Clone(o.Tags), func(t catalog.Tagging) bool { return t.Column == from && to == "" })
		for i := range o.Tags {
			if o.Tags[i].Column == from {
				o.Tags[i].Column = to
			}
		}
	})
}

func alterTag(st *statement, o *catalog.Object, a ast.Action) error {
	if !strings.HasSuffix(a.Verb, " ALLOWED_VALUES") {
		return errUnknownAction
	}
	allowed := option.Entries(o.Properties["ALLOWED_VALUES"])
	for _, given := range a.Options {
		allowed = slices.DeleteFunc(allowed, func(text string) bool { return text == given.Text })
		if a.Verb == "ADD ALLOWED_VALUES" {
			allowed = append(allowed, given.Text)
		}
	}
	set := ast.Option{Name: "ALLOWED_VALUES", Kind: ast.ListOption}
	for _, text := range allowed {
		set.List = append(set.List, ast.Option{Kind: ast.StringOption, Text: text})
	}
	return st.setProperties(o, ast.Action{Verb: "SET", Options: ast.Options{set}})
}

func getTag(c systemCall) (value.Value, error) {
	text, set, err := system.GetTag(c.binder, c.args[0].Text(), c.args[1].Text(), c.args[2].Text())
	if !set {
		return value.Value{}, err
	}
	return value.NewText(text), nil
}
