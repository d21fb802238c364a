package compile

import (
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
)

func (c *compiler) trackingSatellite(p path, m model.Satellite) {
	if m.Kind != model.Tracking {
		return
	}
	t, e, sources := c.startSatellite(p, c.names.Tracking, m)
	if t == nil {
		return
	}
	t.State = []string{t.SatelliteName, t.HashDiff}
	t.Required = slices.Concat(t.Key, t.State)
	t.Identity = slices.Concat(t.Key, t.Position, t.State)
	for _, s := range sources {
		var rows []*selection
		for _, tracked := range c.tracks(p, s, e, m) {
			row := c.identify(p, s, e, false)
			row.set(t.SatelliteName, tracked.name)
			row.set(t.HashDiff, tracked.diff)
			row.copy(p.Key("extra"), m.Extra)
			row.stamp(p, t)
			rows = append(rows, row)
		}
		if rows == nil {
			c.Add(p.Key("from"), "source %s feeds no satellite of %s to track", s.Name, e.name)
			continue
		}
		c.feed(p, t, t.Key, rows...)
	}
	c.finish(p, t)
}

// A track is the name of a satellite and its hashdiff.
type track struct{ name, diff layout.Input }

// tracks returns what a tracking satellite of e records of a source.
func (c *compiler) tracks(p path, s *source, e *entity, m model.Satellite) (tracks []track) {
	row := c.selection(s)
	each(p.Key("tracks"), m.Tracks, func(p path, m model.Track) {
		tracks = append(tracks, track{row.staged(p.Key("name"), m.Name), row.staged(p.Key("hash_diff"), m.HashDiff)})
	})
	if tracks != nil {
		return tracks
	}
	for _, t := range c.Tables {
		f := feedFrom(t, s.Stage)
		if f != nil && t.HasTimeline() && t.Descriptive && t.Parents[0].Table == e.table {
			tracks = append(tracks, track{layout.Constant(value.NewText(t.Name)), f.Input(t, t.HashDiff)})
		}
	}
	return tracks
}
