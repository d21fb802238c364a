package migrate

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/vault/internal/layout"
)

// admits returns the reasons why a vault deployed as m cannot become v, which next describes.
func (m Manifest) admits(v *layout.Vault, next Manifest) error {
	if err := m.admitsNames(v, next); err != nil {
		return err
	}
	var refusals []error
	refuse := func(e Entry, format string, args ...any) {
		refusals = append(refusals, fault.In(fault.Invalid("cannot redeploy: "+format, args...), e.Object, "", 0))
	}
	const altered = "the stored hashes would be altered, as %s is made of %s and would be made of %s%s"
	for _, e := range next.entries() {
		was, known := m[e]
		switch now := next[e]; {
		case !known || was == now:
		case e.Kind == rulesEntry && e.Part == hashConfiguration:
			return fault.In(fault.Invalid("cannot redeploy: the hash configuration has changed, which would alter the stored hashes"), e.Object, "", 0)
		case e.Kind == rulesEntry:
			refuse(e, "its %s would change from %s to %s", e.Part, was, now)
		case e.Kind == expressionEntry:
			refuse(e, altered, e.Part, oneLine(was), oneLine(now), "")
		case e.Kind == hashEntry && !strings.HasPrefix(now, was+appended):
			hint := ""
			if strings.HasPrefix(e.Part, v.HashDiff) {
				hint = "; to add a column, list it under added"
			}
			refuse(e, altered, e.Part, was, now, hint)
		case e.Kind == columnEntry && !lengthens(was, now):
			refuse(e, "column %s would change from %s to %s", e.Part, was, now)
		}
	}
	return errors.Join(refusals...)
}

func oneLine(text string) string {
	return strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(text)
}

// admitsNames refuses a new name for a deployed table, column or stream, whose rows or offset would be left behind.
func (m Manifest) admitsNames(v *layout.Vault, next Manifest) error {
	for _, n := range v.Namings {
		was := cmp.Or(m[Entry{Kind: nameEntry, Part: n.Key}], n.Default)
		if !n.Stored || was == n.Pattern {
			continue
		}
		made := namesOf(was)
		for _, e := range m.entries() {
			holdsData := slices.Contains([]string{columnEntry, shapeEntry, stageEntry, streamEntry}, e.Kind)
			if holdsData && !next.has(e) && (made.MatchString(e.Object) || made.MatchString(e.Part)) {
				return fault.In(fault.Invalid("cannot redeploy: names.%s would change from %s to %s", n.Key, was, n.Pattern), e.Object, "", 0)
			}
		}
	}
	return nil
}

var quotedPlaceholder = regexp.MustCompile(`\\\{\w+\\\}`)

// namesOf matches the names that a pattern can make.
func namesOf(pattern string) *regexp.Regexp {
	return regexp.MustCompile("(?s)^" + quotedPlaceholder.ReplaceAllString(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), ".+") + "$")
}

// lengthens reports whether ALTER COLUMN can take a column from one type to another, and keep its values.
func lengthens(from, to string) bool {
	a, errA := function.ParseType(from)
	b, errB := function.ParseType(to)
	return errA == nil && errB == nil && a.Kind == b.Kind && (a.Kind == value.Text || a.Kind == value.Number) &&
		a.Scale == b.Scale && a.Precision <= b.Precision && a.Length <= b.Length
}
