package compile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/vault/internal/layout"
)

// resolveNames fills in the default of each name that the model leaves open, and checks the others.
func (c *compiler) resolveNames() {
	c.names = c.model.Names
	n := &c.names
	c.naming("hub", &n.Hub, "HUB_{name}")
	c.naming("link", &n.Link, "LNK_{name}")
	c.naming("satellite", &n.Satellite, "SAT_{name}")
	c.naming("tracking", &n.Tracking, "XTS_{name}")
	c.naming("reference", &n.Reference, "REF_{name}")
	c.naming("pit", &n.PIT, "PIT_{name}")
	c.naming("bridge", &n.Bridge, "BRG_{name}")
	c.naming("staging", &n.Staging, "STG_{name}")
	c.naming("history", &n.History, "{name}_HISTORY")
	c.naming("current", &n.Current, "{name}_CURRENT")
	c.naming("live", &n.Live, "{name}_LIVE")
	c.naming("loader", &n.Loader, "{source}_TO_{table}_{key}")
	c.naming("stream", &n.Stream, "STR_{name}")
	c.naming("task", &n.Task, "TSK_{name}")
	c.naming("hash_key", &n.HashKey, "{name}_HK")

	var columns []string
	column := func(key string, name *string, standard string) string {
		c.naming(key, name, standard)
		columns = append(columns, *name)
		return *name
	}
	c.Standard = &layout.Standard{
		LoadTime:      column("load_time", &n.LoadTime, "LOAD_TS"),
		AppliedTime:   column("applied_time", &n.AppliedTime, "APPLIED_TS"),
		Sequence:      column("sequence", &n.Sequence, "LOAD_SEQ"),
		RecordSource:  column("record_source", &n.RecordSource, "RECORD_SOURCE"),
		CollisionCode: column("collision_code", &n.CollisionCode, "COLLISION_CODE"),
		HashDiff:      column("hash_diff", &n.HashDiff, "HASHDIFF"),
		EffectiveTime: column("effective_time", &n.EffectiveTime, "EFFECTIVE_TS"),
		StartTime:     column("start_time", &n.StartTime, "START_TS"),
		EndTime:       column("end_time", &n.EndTime, "END_TS"),
		Status:        column("status", &n.Status, "STATUS"),
		SatelliteName: column("satellite_name", &n.SatelliteName, "SATELLITE_NAME"),
		AsOf:          column("as_of", &n.AsOf, "AS_OF"),
		ValidTo:       column("valid_to", &n.ValidTo, "VALID_TO"),
		IsCurrent:     column("is_current", &n.IsCurrent, "IS_CURRENT"),
	}
	c.distinct("names", columns)
}

var placeholder = regexp.MustCompile(`\{\w*\}`)

// rebuilt lists the names of objects that hold nothing, and so can change in a deployed vault.
var rebuilt = []string{"history", "current", "live", "task"}

// naming puts one pattern in its stored form.
func (c *compiler) naming(key string, pattern *string, standard string) {
	p := path("names").Key(key)
	*pattern = storedPattern(cmp.Or(*pattern, standard))
	allowed := placeholder.FindAllString(standard, -1)
	for _, found := range placeholder.FindAllString(*pattern, -1) {
		if !slices.Contains(allowed, found) {
			c.Add(p, "%s means nothing here; the default is %s", found, standard)
		}
	}
	if slices.Contains(allowed, "{name}") && !strings.Contains(*pattern, "{name}") {
		c.Add(p, "the pattern needs {name}, as in %s", standard)
	}
	c.Namings = append(c.Namings, layout.Naming{Key: key, Pattern: *pattern, Default: standard, Stored: !slices.Contains(rebuilt, key)})
}

// storedPattern applies Snowflake's rule for names to the text around a pattern's placeholders.
func storedPattern(pattern string) string {
	stored := ident.Normalize(pattern)
	sample := placeholder.ReplaceAllString(pattern, "x")
	if stored == pattern && ident.Normalize(sample) != sample { // it is a plain identifier
		stored = strings.ToUpper(pattern)
	}
	return placeholder.ReplaceAllStringFunc(stored, strings.ToLower)
}

// expand returns the name that a pattern gives a part.
func expand(pattern, name string) string { return strings.ReplaceAll(pattern, "{name}", name) }

func (c *compiler) streamName(name string) string { return expand(c.names.Stream, name) }
func (c *compiler) taskName(name string) string   { return expand(c.names.Task, name) }

// loaderName returns the name of the loader that takes a staged key from a source to a table.
func (c *compiler) loaderName(source, table string, key []string) string {
	return strings.NewReplacer("{source}", source, "{table}", table, "{key}", strings.Join(key, "_")).Replace(c.names.Loader)
}

// steps are the names that generated SQL gives its common table expressions. A number may follow.
var steps = strings.Fields(`IGNORED STEP
	ADDED BOTH_SIDES CHANGED_KEYS CHANGED_TIMES CLOSED CLOSING COMPARED DELETED DELETES ENDED EXTRACTED EXTRACTS FATES FIRST_MEMBERS
	FOLLOWED GRID IMAGES INHERITED JUDGED LAST_IMAGES LAST_TIMES LATE LATEST LISTED LISTS MARKED MATCHED MEMBERS NEEDED NET NEWER
	NEWER_CLOSINGS NUMBERED ONCE OPENINGS OPEN_ROWS ORDERED PAIRS PRECEDED PRESENT STAGED SUBJECTS TIMED_IMAGES TIMED_PRESENT
	TIMELINE TIMELY UPSERTS VERSIONS WANTED WHOLE_SETS`)

// claimRead is claim for a table or view that generated SQL reads, and that a step of its name would hide.
func (c *compiler) claimRead(p path, name string) {
	if slices.Contains(steps, strings.TrimRight(name, "_0123456789")) {
		c.Add(p, "the generated SQL needs the name %s for itself", name)
	}
	c.claim(p, name)
}
