package exec

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

// A check returns the stored form of an option's value, or why it is not one.
type check func(text string) (string, error)

// options are the options that a kind of object takes, by name.
type options map[string]check

func merged(sets ...options) options {
	all := options{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// recorded returns options that are kept and shown, and that change no result here.
func recorded(names string) options {
	set := options{}
	for name := range strings.FieldsSeq(names) {
		set[strings.ReplaceAll(name, "~", " ")] = anyText
	}
	return set
}

func anyText(text string) (string, error) { return text, nil }

func oneOf(words ...string) check {
	return func(text string) (string, error) {
		if word := strings.ToUpper(text); slices.Contains(words, word) {
			return word, nil
		}
		return "", fault.Invalid("it must be one of %s", strings.Join(words, ", "))
	}
}

var boolean = oneOf("TRUE", "FALSE")

func between(least, most int64) check {
	return func(text string) (string, error) {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && least <= n && n <= most {
			return strconv.FormatInt(n, 10), nil
		}
		return "", fault.Invalid("it must be a whole number from %d to %d", least, most)
	}
}

var (
	natural = between(0, math.MaxInt32)
	integer = between(math.MinInt64, math.MaxInt64)
)

// onlyAs accepts the value at which an option changes nothing, and refuses the rest as unsupported.
func onlyAs(harmless string) check {
	return func(text string) (string, error) {
		if !strings.EqualFold(text, harmless) {
			return "", fault.ErrUnsupported
		}
		return harmless, nil
	}
}

func upperCase(text string) (string, error) { return strings.ToUpper(text), nil }

func stringList(text string) (string, error) {
	if !strings.HasPrefix(text, "(") {
		text = "(" + ident.Literal(text) + ")"
	}
	_, err := parse.List(text)
	return text, err
}

// listed returns the entries of a list that stringList has passed. It is never nil.
func listed(text string) []string {
	list, _ := parse.List(text)
	entries := make([]string, len(list))
	for i, o := range list {
		entries[i] = o.Text
	}
	return entries
}

// secret keeps only that credentials were given: firn has no use for them.
func secret(string) (string, error) { return "(given)", nil }

// optionText returns an option's value as text: a list as it would be written, a flag as TRUE.
func optionText(b *plan.Binder, o *ast.Option) (string, error) {
	switch o.Kind {
	case ast.FlagOption:
		return "TRUE", nil
	case ast.ExprOption:
		v, err := b.Constant(o.Expr)
		return textOf(v), err
	case ast.ListOption:
		return spellList(o.List), nil
	case ast.WordOption:
		if strings.HasSuffix(o.Name, "FILE_FORMAT") || o.Name == "FORMAT_NAME" || references[o.Name] != "" {
			return ident.Spell(o.Ref.Parts), nil
		}
	}
	return o.Text, nil
}

func spellList(list ast.Options) string {
	parts := make([]string, len(list))
	for i, o := range list {
		switch parts[i] = o.Text; {
		case o.Kind == ast.ListOption:
			parts[i] = spellList(o.List)
		case o.Kind == ast.StringOption:
			parts[i] = ident.Literal(o.Text)
		case o.Kind == ast.WordOption && o.Text != strings.ToUpper(o.Text):
			parts[i] = ident.Spell(o.Ref.Parts)
		}
		if o.Name != "" {
			parts[i] = o.Name + " = " + parts[i]
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (allowed options) find(o *ast.Option, of catalog.Kind) (check, error) {
	if c, ok := allowed[o.Name]; ok {
		return c, nil
	}
	return nil, plan.At(o, fault.InvalidProperty.Errorf("invalid property '%s' for '%s', or one that firn does not support.%s",
		o.Name, of, fault.Suggest(o.Name, slices.Sorted(maps.Keys(allowed)))))
}

// rivals pairs the options that set one thing. A statement may have one of them, which takes the place of the other.
var rivals = func() map[string]string {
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
	"WAREHOUSE": catalog.Warehouse, "INITIALIZATION_WAREHOUSE": catalog.Warehouse, "RESOURCE_MONITOR": catalog.ResourceMonitor,
	"INTEGRATION": catalog.Integration, "STORAGE_INTEGRATION": catalog.Integration, "NOTIFICATION_INTEGRATION": catalog.Integration,
	"ERROR_INTEGRATION": catalog.Integration, "SUCCESS_INTEGRATION": catalog.Integration,
}

func referent(tx *storage.Tx, kind catalog.Kind, text string) (name string, err error) {
	o, err := named(catalog.Scope{}, tx, kind, text)
	switch {
	case err == nil:
		return o.Name, nil
	case kind == catalog.Warehouse:
		return "", fault.UnknownWarehouse.Errorf("Nonexistent warehouse %s was specified.", text)
	}
	return "", err
}

// value returns the stored form of a written option.
func (allowed options) value(b *plan.Binder, o *ast.Option, of catalog.Kind) (string, error) {
	check, err := allowed.find(o, of)
	if err != nil {
		return "", err
	}
	text, err := optionText(b, o)
	switch {
	case err != nil:
		return "", err
	case o.Name == "TAG":
		return text, checkTags(b, o.List)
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

// checked returns written options in their stored form, by name.
func checked(b *plan.Binder, of catalog.Kind, allowed options, written ast.Options) (properties map[string]string, err error) {
	properties = map[string]string{}
	for i := range written {
		o := &written[i]
		if _, repeated := properties[o.Name]; repeated {
			return nil, plan.At(o, fault.Compilation("duplicate property '%s'", o.Name))
		}
		if _, opposed := properties[rivals[o.Name]]; opposed {
			return nil, plan.At(o, fault.Compilation("conflicting properties '%s' and '%s'", rivals[o.Name], o.Name))
		}
		if properties[o.Name], err = allowed.value(b, o, of); err != nil {
			return nil, plan.At(o, err)
		}
	}
	return properties, nil
}

// checkedList is checked for a list that a property holds as text, which may be empty.
func checkedList(b *plan.Binder, of catalog.Kind, allowed options, text string) (map[string]string, error) {
	list, err := parse.List(cmp.Or(text, "()"))
	if err != nil {
		return nil, plan.Within("", err)
	}
	properties, err := checked(b, of, allowed, list)
	return properties, plan.Within("", err)
}

// overlaid returns a copy of properties with others set.
func overlaid(properties, others map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, properties)
	for name, text := range others {
		delete(all, rivals[name])
		all[name] = text
	}
	return all
}

// applied carries out SET or UNSET on a copy of properties.
func applied(b *plan.Binder, properties map[string]string, of catalog.Kind, allowed options, a ast.Action) (map[string]string, error) {
	if a.Verb == "SET" {
		set, err := checked(b, of, allowed, a.Options)
		return overlaid(properties, set), err
	}
	kept := overlaid(properties, nil)
	for i, o := range a.Options {
		if _, err := allowed.find(&a.Options[i], of); err != nil {
			return nil, err
		}
		if err := checkTags(b, o.List); err != nil {
			return nil, err
		}
		delete(kept, o.Name)
		delete(kept, rivals[o.Name])
	}
	return kept, nil
}

func intProperty(o *catalog.Object, name string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(o.Properties[name], 10, 64); err == nil {
		return n
	}
	return otherwise
}
