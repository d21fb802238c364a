package compile

import (
	"cmp"
	"slices"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/model"
)

var kinds = []string{string(model.Standard), string(model.MultiActive), string(model.Effectivity), string(model.Status), string(model.Tracking)}

// checkKind refuses the settings that mean nothing to a satellite of m's kind.
func (c *compiler) checkKind(p path, m model.Satellite) {
	if !slices.Contains(kinds, string(m.Kind)) {
		c.Add(p.Key("kind"), "there is no kind %s.%s", m.Kind, fault.Suggest(string(m.Kind), kinds))
		return
	}
	only := func(key string, set bool, kinds ...model.Kind) {
		if set && !slices.Contains(kinds, m.Kind) {
			c.Add(p.Key(key), "this does not apply to a satellite of kind %s", m.Kind)
		}
	}
	timelines := []model.Kind{model.Standard, model.MultiActive, model.Effectivity, model.Status}
	only("payload", len(m.Payload) > 0, model.Standard, model.MultiActive)
	only("added", len(m.Added) > 0, model.Standard, model.MultiActive)
	only("hash_diff", m.HashDiff != "", model.Standard, model.MultiActive)
	only("case_sensitive", m.CaseSensitive != nil, model.Standard, model.MultiActive)
	only("ghost", m.Ghost, timelines...)
	only("extra", len(m.Extra) > 0, model.Standard, model.MultiActive, model.Effectivity, model.Tracking)
	only("effective", m.Effective != "", model.Standard, model.MultiActive, model.Effectivity)
	only("only_newer", m.OnlyNewer, timelines...)
	only("correct_late", m.CorrectLate, timelines...)
	only("child_key", len(m.ChildKey) > 0, model.MultiActive)
	only("driving", len(m.Driving) > 0, model.Effectivity)
	only("start", m.Start != "", model.Effectivity)
	only("end", m.End != "", model.Effectivity)
	only("tracks", len(m.Tracks) > 0, model.Tracking)
	switch {
	case m.Kind == model.Standard && len(m.Payload) == 0 && m.HashDiff == "":
		c.Add(p.Key("payload"), "a satellite needs a payload")
	case m.Kind == model.MultiActive && len(m.ChildKey) == 0:
		c.Add(p.Key("child_key"), "a multi-active satellite needs a child key")
	case m.OnlyNewer && m.CorrectLate:
		c.Add(p.Key("only_newer"), "a satellite cannot both drop late rows and correct for them")
	case m.HashDiff != "" && len(m.Added) > 0:
		c.Add(p.Key("added"), "this does not apply when the source gives the hashdiff; use payload")
	case m.HashDiff != "" && m.CaseSensitive != nil:
		c.Add(p.Key("case_sensitive"), "this does not apply when the source gives the hashdiff")
	}
}

// startSatellite returns a satellite's table without its columns, or nil after a problem.
func (c *compiler) startSatellite(p path, pattern string, m model.Satellite) (*layout.Table, *entity, []*source) {
	before := c.Len()
	name := c.named(p, m.Name)
	c.checkKind(p, m)
	e := c.parent(p.Key("parent"), m.Parent)
	sources := c.feeders(p, m.From)
	if c.satellites[name] != nil {
		c.Taken(p.Key("name"), "satellite", name)
	}
	if c.Len() > before {
		return nil, nil, nil
	}
	t := &layout.Table{
		Standard: c.Standard,
		Name:     expand(pattern, name),
		Kind:     m.Kind,
		Key:      e.table.Key,
		Required: e.table.Key,
		Parents:  []layout.Parent{{Table: e.table, Columns: e.table.Key}},
	}
	t.Ghost, t.OnlyNewer = m.Ghost, m.OnlyNewer
	t.Descriptive = !t.RecordsDeletes()
	t.ByClock = m.Kind == model.Status && allDeliver(sources, layout.Appended)
	c.satellites[name] = t
	c.arrange(p, t, sources)
	return t, e, sources
}

func anyDelivers(sources []*source, d layout.Delivery) bool {
	return slices.ContainsFunc(sources, func(s *source) bool { return s.Delivery == d })
}

func allDeliver(sources []*source, d layout.Delivery) bool {
	return !slices.ContainsFunc(sources, func(s *source) bool { return s.Delivery != d })
}

// arrange works out the order of a satellite's rows from what its sources declare.
func (c *compiler) arrange(p path, t *layout.Table, sources []*source) {
	candidates := []string{t.AppliedTime, t.LoadTime, t.Sequence}
	switch {
	case t.ByClock:
		candidates = nil
	case t.Kind == model.MultiActive && anyDelivers(sources, layout.Full):
		candidates = []string{t.LoadTime} // a set is a key's rows in one extract
	case t.Kind == model.MultiActive:
		candidates = []string{t.AppliedTime, t.LoadTime}
	}
	for _, column := range candidates {
		with := slices.IndexFunc(sources, func(s *source) bool { return s.Declares(column) })
		lacking := slices.IndexFunc(sources, func(s *source) bool { return !s.Declares(column) })
		switch {
		case with < 0:
		case t.Kind == model.MultiActive && t.Position != nil: // one time makes a set
		case lacking >= 0:
			c.Add(p.Key("from"), "source %s declares %s and %s does not, so their rows have no common order", sources[with].Name, column, sources[lacking].Name)
		default:
			t.Position = append(t.Position, column)
		}
	}

	hasReplica := slices.ContainsFunc(sources, func(s *source) bool { return deliveryFor(t, s) == layout.InPlace })
	t.Replayable = t.Position != nil || t.ByClock || allDeliver(sources, layout.InPlace)
	switch {
	case t.Position == nil:
		t.Position = []string{t.LoadTime}
	case t.Position[0] == t.Sequence && hasReplica && t.HasTimeline(): // a deleted row has no new number
		t.Position = []string{t.LoadTime, t.Sequence}
		t.Replayable = allDeliver(sources, layout.InPlace)
	}
	t.Order = t.Position
	if slices.Equal(t.Position, []string{t.AppliedTime}) && t.Kind != model.MultiActive {
		t.Order = []string{t.AppliedTime, t.LoadTime}
	}
}

// stamp ends a satellite's selection with its metadata.
func (s *selection) stamp(p path, t *layout.Table) {
	s.keep(p, layout.Without(t.Order, t.LoadTime, t.Sequence)...)
	if t.ByClock {
		s.set(t.LoadTime, layout.Clock)
	} else {
		s.keep(p, t.LoadTime)
	}
	s.keep(p, layout.Without(t.Order, t.LoadTime, t.AppliedTime)...)
	s.keep(p, t.RecordSource)
}

func (c *compiler) satellite(p path, m model.Satellite) {
	m.Kind = cmp.Or(m.Kind, model.Standard)
	if m.Kind == model.Tracking {
		return
	}
	t, e, sources := c.startSatellite(p, c.names.Satellite, m)
	if t == nil {
		return
	}
	switch m.Kind {
	case model.Effectivity:
		c.effectivity(p, t, e, m)
	case model.Status:
		c.status(p, t, m)
	default:
		c.descriptive(t, m)
	}
	t.Identity = slices.Concat(t.Key, t.Position, t.State)
	for _, s := range sources {
		row := c.identify(p, s, e, m.Kind == model.Effectivity)
		switch m.Kind {
		case model.Effectivity:
			row.validity(p, t, m)
		case model.Status:
			row.set(t.Status, statusInput(deliveryFor(t, s)))
		default:
			row.attributes(p, t, e, m)
		}
		row.copy(p.Key("extra"), m.Extra)
		row.stamp(p, t)
		c.feed(p, t, t.Key, row)
	}
	c.finish(p, t)
	c.distinct(p, append(t.Names(), t.ValidTo, t.IsCurrent))
	t.HistoryView = expand(c.names.History, t.Name)
	t.CurrentView = expand(c.names.Current, t.Name)
	c.claim(p.Key("name"), t.HistoryView, t.CurrentView)
	if c.Len() == 0 {
		c.companions(p.Key("name"), t, m.CorrectLate)
	}
}

// descriptive sets the state of a standard or multi-active satellite.
func (c *compiler) descriptive(t *layout.Table, m model.Satellite) {
	childKey := normalized(m.ChildKey)
	t.State = append(slices.Clip(childKey), t.HashDiff)
	if c.Hash.NullChildKeys {
		t.Nullable = slices.Clip(childKey)
	} else {
		t.Required = slices.Concat(t.Key, childKey)
	}
	if m.HashDiff != "" || c.Hash.Diffs.AllNull == hashkey.AllNullIsNull {
		t.Nullable = append(t.Nullable, t.HashDiff)
	}
}

func (c *compiler) status(p path, t *layout.Table, m model.Satellite) {
	t.State = []string{t.Status}
	t.TakesDeletes = true
	const never = "no row is late in a status satellite whose sources are all appended"
	if t.ByClock && m.OnlyNewer {
		c.Add(p.Key("only_newer"), never)
	}
	if t.ByClock && m.CorrectLate {
		c.Add(p.Key("correct_late"), never)
	}
}

func statusInput(d layout.Delivery) layout.Input {
	text := storage.Column{Type: storage.Text}
	switch d {
	case layout.Log:
		return layout.Input{Column: text, Special: layout.FromFlag}
	case layout.Full:
		return layout.Constant(value.NewText(layout.Inserted))
	}
	return layout.Input{Column: text, Special: layout.FromAction}
}

func (c *compiler) effectivity(p path, t *layout.Table, link *entity, m model.Satellite) {
	if !link.isLink() {
		c.Add(p.Key("parent"), "an effectivity satellite belongs to a link, and %s is a hub", link.name)
		return
	}
	t.Required = link.table.Required
	t.State = []string{layout.IsOpen}
	t.Blanked = normalized(m.Extra)
	each(p.Key("driving"), m.Driving, func(p path, name string) {
		if at, ok := c.endOf(p, link, name); ok {
			t.Driving = layout.Union(t.Driving, at.key)
		}
	})
	hasChildKey := len(link.business) > 0
	if len(t.Driving) > 0 && !hasChildKey && len(layout.Without(link.endColumns(), t.Driving...)) == 0 {
		c.Add(p.Key("driving"), "the driving key is the whole link, so nothing could close it")
	}
	t.DeleteKeys = [][]string{t.Subject()}
	if len(t.Driving) == 0 && !hasChildKey { // one end does not tell which child keys a delete is about
		for _, at := range link.ends {
			t.DeleteKeys = append(t.DeleteKeys, at.key)
		}
	}
}

func (s *selection) validity(p path, t *layout.Table, m model.Satellite) {
	applied := ident.Quote(t.AppliedTime)
	effective := s.staged(p.Key("effective"), cmp.Or(m.Effective, m.Start, applied))
	start := s.staged(p.Key("start"), cmp.Or(m.Start, m.Effective, applied))
	if len(m.Driving) > 0 {
		start = effective
	}
	end := layout.Constant(layout.EndOfTime)
	if m.End != "" {
		end = s.staged(p.Key("end"), m.End)
	}
	if m.Start == "" && m.Effective == "" {
		t.Timed = []string{t.StartTime, t.EffectiveTime}
	}
	s.setTime(t.StartTime, start)
	s.setTime(t.EndTime, end)
	s.setTime(t.EffectiveTime, effective)
}

func (s *selection) attributes(p path, t *layout.Table, e *entity, m model.Satellite) {
	c, first, before := s.c, len(s.names), s.c.Len()
	s.copy(p.Key("child_key"), m.ChildKey)
	s.copy(p.Key("payload"), m.Payload)
	hashed := slices.Clone(s.names[first:])
	s.copy(p.Key("added"), m.Added)
	if c.Len() > before {
		return
	}
	diff := m.HashDiff
	if diff == "" {
		config := c.Hash
		if m.CaseSensitive != nil {
			config.Diffs.Upper = !*m.CaseSensitive
		}
		h := &layout.Hash{Name: t.Name + "_" + t.HashDiff, Owner: t.Name}
		if config.KeysInDiff {
			h.Inputs, _ = c.keyInputs(p, s.source, e.self())
		}
		plan, err := config.DiffPlan(len(h.Inputs), hashed...)
		for _, name := range s.names[first:] {
			h.Inputs = append(h.Inputs, c.column(p.Key("payload"), s.source, s.source.Inputs, ident.Quote(name)))
		}
		c.addHash(p, s.source, h, plan, err)
		diff = ident.Quote(h.Name)
	}
	s.set(t.HashDiff, s.staged(p.Key("hash_diff"), diff))
	if m.Effective != "" {
		s.setTime(t.EffectiveTime, s.staged(p.Key("effective"), m.Effective))
	}
}
