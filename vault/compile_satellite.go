package vault

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// checkKind refuses the settings that mean nothing to a satellite of m's kind.
func (c *compiler) checkKind(p path, m Satellite) {
	if kinds := []string{string(Standard), string(MultiActive), string(Effectivity), string(Status), string(Tracking)}; !slices.Contains(kinds, string(m.Kind)) {
		c.Add(p.Key("kind"), "there is no kind %s.%s", m.Kind, fault.Suggest(string(m.Kind), kinds))
		return
	}
	only := func(key string, set bool, kinds ...Kind) {
		if set && !slices.Contains(kinds, m.Kind) {
			c.Add(p.Key(key), "this does not apply to a satellite of kind %s", m.Kind)
		}
	}
	only("payload", len(m.Payload) > 0, Standard, MultiActive)
	only("added", len(m.Added) > 0, Standard, MultiActive)
	only("hash_diff", m.HashDiff != "", Standard, MultiActive)
	only("ghost", m.Ghost, Standard, MultiActive, Status)
	only("extra", len(m.Extra) > 0, Standard, MultiActive, Effectivity, Tracking)
	only("effective", m.Effective != "", Standard, MultiActive, Effectivity)
	only("only_newer", m.OnlyNewer, Standard, MultiActive, Effectivity)
	only("correct_late", m.CorrectLate, Standard, MultiActive, Effectivity)
	only("child_key", len(m.ChildKey) > 0, MultiActive)
	only("driving", len(m.Driving) > 0, Effectivity)
	only("start", m.Start != "", Effectivity)
	only("end", m.End != "", Effectivity)
	only("tracks", len(m.Tracks) > 0, Tracking)
	switch {
	case m.Kind == Standard && len(m.Payload) == 0 && m.HashDiff == "":
		c.Add(p.Key("payload"), "a satellite needs a payload")
	case m.Kind == MultiActive && len(m.ChildKey) == 0:
		c.Add(p.Key("child_key"), "a multi-active satellite needs a child key")
	case m.OnlyNewer && m.CorrectLate:
		c.Add(p.Key("only_newer"), "a satellite cannot both drop late rows and correct for them")
	case m.HashDiff != "" && len(m.Added) > 0:
		c.Add(p.Key("added"), "this does not apply when the source gives the hashdiff; use payload")
	}
}

// startSatellite returns a satellite's table without its columns, or nil after a problem.
func (c *compiler) startSatellite(p path, prefix string, m Satellite) (*table, *entity, []*stage) {
	before, name := c.Len(), c.named(p, m.Name)
	c.checkKind(p, m)
	e, stages := find(c, p.Key("parent"), "hub or link", m.Parent, c.entities), c.feeders(p, m.From)
	if c.satellites[name] != nil {
		c.Taken(p.Key("name"), "satellite", name)
	}
	if c.Len() > before {
		return nil, nil, nil
	}
	t := &table{
		name: prefix + name, kind: m.Kind, key: e.table.key, required: e.table.key, parents: []parent{{e.table, e.table.key}},
		ghost: m.Ghost, onlyNewer: m.OnlyNewer, correctLate: m.CorrectLate,
	}
	c.satellites[name] = t
	c.arrange(p, t, stages)
	return t, e, stages
}

// arrange works out the order of a satellite's rows from what its sources declare.
func (c *compiler) arrange(p path, t *table, stages []*stage) {
	for _, column := range [...]string{appliedTime, loadTime, sequence} {
		with := slices.IndexFunc(stages, func(s *stage) bool { return s.declares(column) })
		lacking := slices.IndexFunc(stages, func(s *stage) bool { return !s.declares(column) })
		switch {
		case with < 0 || t.kind == Status || t.kind == MultiActive && (column == sequence || t.position != nil):
		case lacking >= 0:
			c.Add(p.Key("from"), "source %s declares %s and %s does not, so their rows have no common order", stages[with].name, column, stages[lacking].name)
		default:
			t.position = append(t.position, column)
		}
	}
	t.order, t.replayable = t.position, t.position != nil || t.kind == Status
	switch {
	case t.position == nil:
		t.order, t.position = []string{loadTime}, []string{loadTime}
	case slices.Equal(t.position, []string{appliedTime}) && t.kind != MultiActive:
		t.order = []string{appliedTime, loadTime}
	}
}

// stamp ends a satellite's selection with its metadata.
func (s *selection) stamp(p path, t *table) {
	s.keep(p, without(t.order, loadTime, sequence)...)
	if t.kind == Status {
		s.set(loadTime, input{Column: storage.Column{Type: storage.TimestampNTZ}, special: fromClock})
	} else {
		s.keep(p, loadTime)
	}
	s.keep(p, append(without(t.order, loadTime, appliedTime), recordSource)...)
}

func (c *compiler) satellite(p path, m Satellite) {
	if m.Kind = cmp.Or(m.Kind, Standard); m.Kind == Tracking {
		return
	}
	t, e, stages := c.startSatellite(p, "SAT_", m)
	if t == nil {
		return
	}
	switch m.Kind {
	case Effectivity:
		c.drive(p, t, e, m.Driving)
	case Status:
		t.state = []string{status}
	default:
		t.state = append(normalized(m.ChildKey), hashDiff)
		t.required = slices.Concat(t.key, normalized(m.ChildKey))
		t.nullState = m.HashDiff != "" || c.hash.Diffs.AllNull == hashkey.AllNullIsNull
	}
	t.identity = slices.Concat(t.key, t.position, t.state)
	for _, s := range stages {
		row := c.identify(p, s, e, m.Kind == Effectivity)
		switch m.Kind {
		case Effectivity:
			row.validity(p, m)
		case Status:
			row.set(status, input{Column: storage.Column{Type: storage.Text}, special: fromAction})
		default:
			row.attributes(p, t, e, m)
		}
		row.copy(p.Key("extra"), m.Extra)
		row.stamp(p, t)
		c.feed(p, t, t.key, row)
	}
	c.finish(p, t)
	c.distinct(p, append(t.names(), validTo, isCurrent))
	c.claim(p.Key("name"), t.repeats(), t.historyView(), t.currentView())
}

func (c *compiler) drive(p path, t *table, link *entity, driving []string) {
	if link.ends == nil {
		c.Add(p.Key("parent"), "an effectivity satellite belongs to a link, and %s is a hub", link.name)
		return
	}
	t.required, t.state = link.table.required, []string{isOpen}
	each(p.Key("driving"), driving, func(p path, name string) {
		if at, ok := c.endOf(p, link, name); ok {
			t.driving = append(t.driving, at.key()...)
		}
	})
	if len(t.driving) > 0 && len(link.business) == 0 && len(without(t.required, t.driving...)) == len(t.key) {
		c.Add(p.Key("driving"), "the driving key is the whole link, so nothing could close it")
	}
}

func (s *selection) validity(p path, m Satellite) {
	effective := s.staged(p.Key("effective"), cmp.Or(m.Effective, m.Start, appliedTime))
	start, end := s.staged(p.Key("start"), cmp.Or(m.Start, m.Effective, appliedTime)), constant(endOfTime)
	if len(m.Driving) > 0 {
		start = effective
	}
	if m.End != "" {
		end = s.staged(p.Key("end"), m.End)
	}
	s.setTime(startTime, start)
	s.setTime(endTime, end)
	s.setTime(effectiveTime, effective)
}

func (s *selection) attributes(p path, t *table, e *entity, m Satellite) {
	c, first, before := s.c, len(s.names), s.c.Len()
	s.copy(p.Key("child_key"), m.ChildKey)
	s.copy(p.Key("payload"), m.Payload)
	hashed := slices.Clone(s.names[first:])
	if s.copy(p.Key("added"), m.Added); c.Len() > before {
		return
	}
	diff := m.HashDiff
	if diff == "" {
		h := &hash{name: t.name + "_" + hashDiff, owner: t.name}
		if c.hash.KeysInDiff {
			h.inputs, _ = c.keyInputs(p, s.stage, e.self())
		}
		plan, err := c.hash.DiffPlan(len(h.inputs), hashed...)
		for _, name := range s.names[first:] {
			h.inputs = append(h.inputs, c.column(p.Key("payload"), s.stage, s.stage.inputs, ident.Quote(name)))
		}
		c.addHash(p, s.stage, h, plan, err)
		diff = ident.Quote(h.name)
	}
	s.set(hashDiff, s.staged(p.Key("hash_diff"), diff))
	if m.Effective != "" {
		s.setTime(effectiveTime, s.staged(p.Key("effective"), m.Effective))
	}
}

func (c *compiler) trackingSatellite(p path, m Satellite) {
	if m.Kind != Tracking {
		return
	}
	t, e, stages := c.startSatellite(p, "XTS_", m)
	if t == nil {
		return
	}
	t.state = []string{trackedName, hashDiff}
	t.required, t.identity = slices.Concat(t.key, t.state), slices.Concat(t.key, t.position, t.state)
	for _, s := range stages {
		var rows []*selection
		track := func(name, diff input) {
			row := c.identify(p, s, e, false)
			row.set(trackedName, name)
			row.set(hashDiff, diff)
			row.copy(p.Key("extra"), m.Extra)
			row.stamp(p, t)
			rows = append(rows, row)
		}
		each(p.Key("tracks"), m.Tracks, func(p path, m Track) {
			row := c.selection(s)
			track(row.staged(p.Key("name"), m.Name), row.staged(p.Key("hash_diff"), m.HashDiff))
		})
		for _, other := range c.tables {
			if len(m.Tracks) > 0 || other.kind != Standard && other.kind != MultiActive || other.parents[0].table != e.table {
				continue
			}
			if i := slices.IndexFunc(other.feeds, func(f *feed) bool { return f.stage == s }); i >= 0 {
				track(constant(value.NewText(other.name)), other.feeds[i].selections[0][indexOf(other.columns, hashDiff)])
			}
		}
		if rows == nil {
			c.Add(p.Key("from"), "source %s feeds no satellite of %s to track", s.name, e.name)
			continue
		}
		c.feed(p, t, t.key, rows...)
	}
	c.finish(p, t)
}
