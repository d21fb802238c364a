package vault

import (
	"slices"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// nativeView builds in Go what s.querySQL spells, over a view of its inputs.
func (s *stage) nativeView(inputs stream.View) stream.View {
	return plan.AsView(0, func(tx *storage.Tx) (rel.Relation, error) {
		source, err := private.Of(&inputs).Plan(tx)
		if err != nil {
			return source, err
		}
		project := rel.NewProject(source.Node)
		view := rel.Relation{Node: project}
		add := func(name string, e rel.Expr, failed error) {
			if failed != nil {
				err = failed
				return
			}
			view.Columns, view.Names = append(view.Columns, project.Add(name, e)), append(view.Names, name)
		}
		for _, c := range s.passed() {
			e, err := columnOf(source, c)
			add(c.Name, e, err)
		}
		for _, h := range s.hashes {
			if err := h.checkFormats(tx); err != nil {
				return view, err
			}
			e, err := h.bind(settingsOf(tx), source)
			add(h.name, e, err)
		}
		for _, c := range s.metadata() {
			e, err := s.metadataInput(c.Name).bind(settingsOf(tx), source, c.Type)
			add(c.Name, e, err)
		}
		return view, err
	})
}

// checkFormats refuses a hash whose text ALTER ACCOUNT has changed, since only SQL follows that.
func (h *hash) checkFormats(tx *storage.Tx) error {
	set := catalog.Root(tx).Properties
	for _, c := range h.inputs {
		var parameters []string
		switch k := c.Type.Kind; {
		case formatOf(private.Of(h.plans[0]).Config, k) != "":
		case k == value.Date, k == value.Time, k == value.Binary:
			parameters = []string{k.String() + "_OUTPUT_FORMAT"}
		case k.IsTimestamp():
			parameters = []string{k.String() + "_OUTPUT_FORMAT", "TIMESTAMP_OUTPUT_FORMAT"}
		}
		if c.Type.Kind == value.TimestampLTZ && set["TIMEZONE"] != settingsOf(tx).Zone().String() {
			parameters = append(parameters, "TIMEZONE")
		}
		for _, name := range parameters {
			if set[name] != "" {
				return fault.Unsupported("hashing %s in Go while the account sets %s; use DeploySQL", c.Name, name)
			}
		}
	}
	return nil
}

// bind builds what h.sql spells.
func (h *hash) bind(settings *value.Settings, source rel.Relation) (rel.Expr, error) {
	args := make([]rel.Expr, len(h.inputs))
	for i, c := range h.inputs {
		var err error
		if args[i], err = columnOf(source, c); err != nil {
			return nil, err
		}
	}
	var e rel.Expr = sum(h.plans[0], args, settings)
	for _, plan := range h.plans[1:] {
		isNull, err := function.Bind(function.Env{}, "IS NULL", []rel.Expr{args[private.Of(plan).Columns-1]})
		if err != nil {
			return nil, err
		}
		e = rel.Case(e.Type(), isNull, e, sum(plan, args, settings))
	}
	if isImmutable(source.Node) {
		e = &rel.Cached{Expr: e, Key: h}
	}
	return e, nil
}

func isImmutable(n rel.Node) bool {
	return !slices.ContainsFunc(rel.Expressions(n), func(e rel.Expr) bool { return rel.VolatilityOf(e) != rel.Immutable }) &&
		!slices.ContainsFunc(rel.Inputs(n), func(n rel.Node) bool { return !isImmutable(n) })
}

// sum hashes under the account's settings, not the reader's, as all readers share the result.
func sum(plan *hashkey.Plan, args []rel.Expr, settings *value.Settings) *rel.Call {
	recipe := private.Of(plan)
	return &rel.Call{Name: "VAULT HASH", Detail: plan, Result: recipe.Config.Type(), Args: slices.Clip(args[:recipe.Columns]),
		Kernel: func(_ *rel.Exec, columns []*value.Vector, n int) (*value.Vector, error) {
			return recipe.Sum(columns, n, settings)
		}}
}

var clock = &rel.Call{Name: "VAULT CLOCK", Result: storage.TimestampNTZ, Volatility: rel.Stable,
	Kernel: func(x *rel.Exec, _ []*value.Vector, n int) (*value.Vector, error) {
		return value.Constant(storage.TimestampNTZ, value.NewTimestamp(value.TimestampNTZ, x.Now.UTC()), n), nil
	}}

// bind builds what in.sql spells.
func (in input) bind(settings *value.Settings, source rel.Relation, t storage.Type) (e rel.Expr, err error) {
	env := function.Env{Settings: settings}
	switch {
	case in.special == fromClock:
		return clock, nil
	case in.special == fromAction:
		if e, err = columnOf(source, storage.Column{Name: "METADATA$ACTION", Type: storage.Text}); err != nil {
			return nil, err
		}
		return function.Bind(env, "LEFT", []rel.Expr{e, rel.Literal(value.NewInt(1))})
	case in.Name == "":
		return rel.NewConst(in.constant, t), nil
	}
	if e, err = columnOf(source, in.Column); err == nil && losesZone(in.Type, t) {
		e, err = function.Bind(env, "CONVERT_TIMEZONE", []rel.Expr{rel.Literal(value.NewText("UTC")), e})
	}
	if err != nil || e.Type() == t {
		return e, err
	}
	return rel.Cast(e, t), nil
}
