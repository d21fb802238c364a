// Package option knows which options each statement and kind of object takes, and checks their values.
//
// Checked options are a map from an upper-case name to text in one standard form.
// Package spec reads those into records.
package option

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
)

// A Set is the options that something takes, by name.
type Set map[string]Checker

// Merge returns the options of all of sets. Of two with one name, the later counts.
func Merge(sets ...Set) Set {
	all := Set{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// Recorded returns options that take any value, and keep it as it was written.
func Recorded(names ...string) Set {
	set := Set{}
	for _, name := range names {
		set[name] = AnyText
	}
	return set
}

// IsReference reports whether an option names an object of the account.
func IsReference(name string) bool { return references[name] != "" }

func (allowed Set) find(o *ast.Option, of catalog.Kind) (Checker, error) {
	if c, ok := allowed[o.Name]; ok {
		return c, nil
	}
	if slices.Contains(Lacking(of), o.Name) {
		return nil, plan.At(o, fault.Unsupported("the option %s of %s", o.Name, of))
	}
	return nil, plan.At(o, fault.InvalidProperty.Errorf("invalid property '%s' for '%s'.%s",
		o.Name, of, fault.Suggest(o.Name, slices.Sorted(maps.Keys(allowed)))))
}

// alternatives pairs the options that set one thing. A statement may have one of them, which takes the place of the other.
var alternatives = func() map[string]string {
	both := map[string]string{}
	for a, b := range map[string]string{
		"ORDER": "NOORDER", "STRICT": "CALLED ON NULL INPUT", "IMMUTABLE": "VOLATILE",
		"TARGET_LAG": "LAG", "OVERLAP_POLICY": "ALLOW_OVERLAPPING_EXECUTION",
	} {
		both[a], both[b] = b, a
	}
	return both
}()

// references are the options that name an object of the account, which must exist. They are stored as its name.
var references = map[string]catalog.Kind{
	spec.ExecuteAsUser: catalog.User,
	"WAREHOUSE":        catalog.Warehouse, "INITIALIZATION_WAREHOUSE": catalog.Warehouse, "RESOURCE_MONITOR": catalog.ResourceMonitor,
	"INTEGRATION": catalog.Integration, "STORAGE_INTEGRATION": catalog.Integration, "NOTIFICATION_INTEGRATION": catalog.Integration,
	"ERROR_INTEGRATION": catalog.Integration, "SUCCESS_INTEGRATION": catalog.Integration,
}

func referent(tx *storage.Tx, kind catalog.Kind, text string) (name string, err error) {
	o, err := catalog.Scope{}.FindText(tx, kind, text)
	switch {
	case err == nil:
		return o.Name, nil
	case kind == catalog.Warehouse:
		return "", fault.UnknownWarehouse.Errorf("Nonexistent warehouse %s was specified.", text)
	}
	return "", err
}

// value returns the stored form of a written option.
func (allowed Set) value(b *plan.Binder, o *ast.Option, of catalog.Kind) (string, error) {
	check, err := allowed.find(o, of)
	if err != nil {
		return "", err
	}
	text, err := optionText(b, o)
	switch {
	case err != nil:
		return "", err
	case references[o.Name] != "":
		return referent(b.Tx, references[o.Name], text)
	}
	stored, err := check(text)
	switch {
	case errors.Is(err, fault.ErrUnsupported):
		return "", fault.Unsupported("%s = %s", o.Name, text)
	case err != nil:
		return "", fault.InvalidOptionValue.Errorf("invalid value [%s] for parameter '%s': %s", text, o.Name, fault.From(err).Message)
	}
	return stored, nil
}

// Check returns written options in their stored form, by name.
func Check(b *plan.Binder, of catalog.Kind, allowed Set, written ast.Options) (properties map[string]string, err error) {
	properties = map[string]string{}
	for i := range written {
		o := &written[i]
		earlier, repeated := properties[o.Name]
		if _, opposed := properties[alternatives[o.Name]]; opposed {
			return nil, plan.At(o, fault.Compilation("conflicting properties '%s' and '%s'", alternatives[o.Name], o.Name))
		}
		properties[o.Name], err = allowed.value(b, o, of)
		if err != nil {
			return nil, plan.At(o, err)
		}
		// Published scripts give a file format the same setting twice.
		if repeated && (of != catalog.FileFormat || earlier != properties[o.Name]) {
			return nil, plan.At(o, fault.Compilation("duplicate property '%s'", o.Name))
		}
	}
	return properties, nil
}

// CheckList is [Check] for a list that a property holds as text, which may be empty.
func CheckList(b *plan.Binder, of catalog.Kind, allowed Set, text string) (map[string]string, error) {
	list, err := parse.List(cmp.Or(text, "()"))
	if err != nil {
		return nil, plan.Within("", err)
	}
	properties, err := Check(b, of, allowed, list)
	return properties, plan.Within("", err)
}

// Overlay returns a copy of properties with others set.
func Overlay(properties, others map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, properties)
	for name, text := range others {
		delete(all, alternatives[name])
		all[name] = text
	}
	return all
}

// Apply carries out SET or UNSET on a copy of properties.
func Apply(b *plan.Binder, properties map[string]string, of catalog.Kind, allowed Set, a ast.Action) (map[string]string, error) {
	if a.Verb == "SET" {
		set, err := Check(b, of, allowed, a.Options)
		return Overlay(properties, set), err
	}
	kept := Overlay(properties, nil)
	for i, o := range a.Options {
		if _, err := allowed.find(&a.Options[i], of); err != nil {
			return nil, err
		}
		delete(kept, o.Name)
		delete(kept, alternatives[o.Name])
	}
	return kept, nil
}
