package native

import (
	"slices"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqlgen"
)

// FinishStage turns the named view, which gives a source's inputs, into its staging view.
// SQL has found the source, so its name and its policies count as they do in any view.
func FinishStage(tx *storage.Tx, home store.ID, name string, s *layout.Stage) error {
	o, err := schema{tx, home}.find(catalog.View, name)
	if err != nil {
		return err
	}
	view := *o.Spec.(*spec.View)
	view.Text = sqlgen.CreateView("CREATE", s.View, sqlgen.StageQuery(s))
	view.Finish = func(tx *storage.Tx, inputs rel.Relation) (rel.Relation, error) { return stage(tx, s, inputs) }
	inputs, _ := rel.ScanOf(0, view.Columns)
	staged, err := stage(tx, s, inputs)
	if err != nil {
		return err
	}
	view.Columns = staged.Schema()
	catalog.Edit(tx, o.ID, func(o *catalog.Object) { o.Spec = &view })
	return nil
}

// stage plans a staging view over its inputs.
func stage(tx *storage.Tx, s *layout.Stage, inputs rel.Relation) (rel.Relation, error) {
	p := newProjection(tx, inputs)
	for _, c := range s.Passed() {
		p.add(c.Name, p.column(c))
	}
	for _, h := range s.Hashes {
		if err := checkFormats(tx, h); err != nil {
			return rel.Relation{}, err
		}
		p.add(h.Name, p.stagedHash(s, h))
	}
	for _, c := range s.Metadata() {
		p.add(c.Name, p.input(s.MetadataInput(c.Name), c.Type))
	}
	return p.result, p.err
}

// checkFormats refuses a hash whose text ALTER ACCOUNT has changed, since only SQL follows that.
func checkFormats(tx *storage.Tx, h *layout.Hash) error {
	set := catalog.Root(tx).Properties
	for _, c := range h.Inputs {
		var parameters []string
		switch k := c.Type.Kind; {
		case h.Format(k) != "":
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

func (p *projection) stagedHash(s *layout.Stage, h *layout.Hash) rel.Expr {
	var args []rel.Expr
	for _, c := range h.Inputs {
		args = append(args, p.column(c))
	}
	typ := h.Config().Type()
	e := p.sum(h.Plans[0], args)
	for _, plan := range h.Plans[1:] {
		last := args[private.Of(plan).Columns-1]
		e = rel.Case(typ, p.call("IS NULL", last), e, p.sum(plan, args))
	}
	for _, key := range s.NeededOnDelete(h) {
		lacks := []rel.Expr{p.column(layout.DeleteFlag)}
		for _, c := range key {
			lacks = append(lacks, p.call("IS NULL", p.column(c)))
		}
		e = rel.Case(typ, rel.And(lacks...), rel.NewConst(value.Value{}, typ), e)
	}
	if isImmutable(p.source.Node) {
		return &rel.Cached{Expr: e, Key: h}
	}
	return e
}

func isImmutable(n rel.Node) bool {
	return !slices.ContainsFunc(rel.Expressions(n), func(e rel.Expr) bool { return rel.VolatilityOf(e) != rel.Immutable }) &&
		!slices.ContainsFunc(rel.Inputs(n), func(n rel.Node) bool { return !isImmutable(n) })
}

// sum hashes under the account's settings, not the reader's, as all readers share the result.
func (p *projection) sum(plan *hashkey.Plan, args []rel.Expr) rel.Expr {
	recipe, settings := private.Of(plan), p.settings
	return &rel.Call{
		Name:   "VAULT HASH",
		Detail: plan,
		Result: recipe.Config.Type(),
		Args:   slices.Clip(args[:recipe.Columns]),
		Kernel: func(_ *rel.Exec, columns []*value.Vector, n int) (*value.Vector, error) {
			return recipe.Sum(columns, n, settings)
		},
	}
}
