package exec

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
)

// operable lists, for the kinds that have any, the options that OPERATE is enough to set.
var operable = map[string]options{
	"PIPE": recorded(pausedOption + " ERROR_INTEGRATION"), "DYNAMIC TABLE": recorded("TARGET_LAG LAG WAREHOUSE"),
}

// privilegeFor returns what a role needs, short of owning the object, for an action.
func privilegeFor(kind string, a ast.Action) string {
	switch {
	case a.Verb == "SUSPEND" || a.Verb == "RESUME" || a.Verb == "REFRESH":
		return "OPERATE"
	case kind == "WAREHOUSE" && a.Verb != "RENAME TO":
		return "MODIFY"
	case a.Options != nil && !slices.ContainsFunc(a.Options, func(o ast.Option) bool { return operable[kind][o.Name] == nil }):
		return "OPERATE"
	}
	return catalog.Ownership
}

func (st *statement) alter(alter *ast.Alter) (*Result, error) {
	o, err := st.owned(alter.Object, alter.IfExists, privilegeFor(alter.Kind, alter.Actions[0]))
	for i := 0; o != nil && err == nil && i < len(alter.Actions); i++ {
		err = plan.At(alter.Actions[i], st.act(catalog.Get(st.Tx, o.ID), alter.Actions[i]))
	}
	if st.answer != nil {
		return st.answer, err
	}
	return executed(), err
}

func (st *statement) act(o *catalog.Object, a ast.Action) error {
	k, err := kinds[o.Kind], errUnknownAction
	if k.alter != nil {
		err = k.alter(st, o, a)
	}
	switch {
	case !errors.Is(err, errUnknownAction):
		return err
	case a.Verb == "SET" || a.Verb == "UNSET":
		return st.setProperties(o, a)
	case a.Verb == "RENAME TO" && k.renames:
		return st.rename(o, a.Names[0])
	}
	return fault.Unsupported("ALTER %s ... %s", o.Kind, a.Verb)
}

func (st *statement) setProperties(old *catalog.Object, a ast.Action) error {
	k := kinds[old.Kind]
	allowed := k.options
	if strings.Contains(k.modifiers, "SECURE") {
		allowed = merged(allowed, options{"SECURE": boolean})
	}
	permanent := recorded(k.permanent + " COPY~GRANTS")
	for _, option := range a.Options {
		if permanent[option.Name] != nil {
			return plan.At(option, fault.InvalidProperty.Errorf("invalid property '%s' for '%s': it cannot be altered", option.Name, old.Kind))
		}
	}
	properties, err := applied(st.Binder, old.Properties, old.Kind, allowed, a)
	if err != nil {
		return err
	}
	o := catalog.Edit(st.Tx, old.ID, func(o *catalog.Object) {
		if o.Properties = properties; a.Options.Get("SECURE") != nil {
			o.Secure = properties["SECURE"] == "TRUE"
		}
	})
	if k.changed == nil || maps.Equal(o.Properties, old.Properties) {
		return nil
	}
	return k.changed(st, o, old)
}

func (st *statement) rename(o *catalog.Object, to ast.Name) error {
	name, err := st.Name(to)
	if err != nil {
		return err
	}
	// As on Snowflake, a bare name is in the session's schema, wherever the object was.
	draft, err := st.Scope.Draft(st.Tx, o.Kind, name)
	if err == nil && draft.Parent != o.Parent {
		err = st.Scope.MayCreate(st.Tx, draft)
	}
	if err == nil {
		err = checkNotSystem(draft)
	}
	if err != nil {
		return err
	}
	current := st.isCurrent(o)
	if err = catalog.Rename(st.Tx, o, draft.Parent, draft.Name); err == nil && current {
		schema := st.scope.Schema
		if st.enter(catalog.Get(st.Tx, o.ID)); o.Kind == catalog.Database {
			st.scope.Schema = schema
		}
	}
	return err
}

func (st *statement) swap(o *catalog.Object, with ast.Name) error {
	other, err := st.owned(ast.Object{Kind: string(o.Kind), Name: with}, false, catalog.Ownership)
	if err != nil {
		return err
	}
	switch {
	case other.Kind != o.Kind:
		return catalog.WrongKind(other, o.Kind)
	case other.Session != o.Session:
		return fault.Compilation("a temporary table cannot be swapped with one that is not")
	}
	return catalog.Swap(st.Tx, o, other)
}

func (st *statement) comment(c *ast.Comment) (*Result, error) {
	set := ast.Action{Verb: "SET", Options: ast.Options{{Name: "COMMENT", Kind: ast.StringOption, Text: c.Text}}}
	on := c.Object
	if n := len(c.Name.Parts) - 1; c.Kind == "COLUMN" && n > 0 {
		set.Verb, set.Column.Name, on.Kind, on.Name.Parts = "SET COLUMN", c.Name.Parts[n], "TABLE", c.Name.Parts[:n]
		if o, _ := st.object(on, st.Scope); o != nil {
			on.Kind = string(o.Kind)
		}
	}
	return st.alter(&ast.Alter{Object: on, IfExists: c.IfExists, Actions: []ast.Action{set}})
}
