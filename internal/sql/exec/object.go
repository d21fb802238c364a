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
	"github.com/firnlib/firn/storage"
)

// An objectKind is what one kind of object adds to the generic statements. Every function is optional.
type objectKind struct {
	// options are those that CREATE, SET and UNSET take. They end up in the object's Properties.
	options options
	// permanent lists the options that only CREATE takes, as [recorded] spells them.
	permanent string
	// modifiers are the words that may come before the kind: TEMPORARY, TRANSIENT, SECURE.
	modifiers string
	renames   bool

	// signature tells overloads apart: from the parameters in CREATE, or the types elsewhere.
	signature func(st *statement, types []ast.Type) (string, error)
	// create fills in the draft o. old is the object that it will replace, or nil.
	create func(st *statement, c *ast.Create, o, old *catalog.Object) error
	// created runs once o is in the catalog.
	created func(st *statement, c *ast.Create, o *catalog.Object) error
	// reconcile does CREATE OR ALTER on o, whose properties are already the new ones. Without it, OR ALTER is refused.
	reconcile func(st *statement, c *ast.Create, o *catalog.Object) error
	// clone fills in the draft o, which has from's properties and spec. Without it, the kind is not cloned.
	clone func(c *cloning, from, o *catalog.Object) error
	// alter does the actions that are not generic, and returns errUnknownAction for the rest.
	alter func(st *statement, o *catalog.Object, a ast.Action) error
	// changed runs after SET or UNSET has turned old into o.
	changed func(st *statement, o, old *catalog.Object) error
	// dropping runs before o is dropped or replaced, and may refuse.
	dropping func(st *statement, o *catalog.Object) error

	header   string // of SHOW: see newListing
	terse    string // its columns under TERSE: see Result.only
	row      func(st *statement, o *catalog.Object) ([]any, error)
	describe func(st *statement, o *catalog.Object) (*Result, error) // by default, its row of SHOW
}

var (
	kinds            = map[catalog.Kind]*objectKind{}
	commonOptions    = recorded("COMMENT TAG")
	errUnknownAction = errors.New("unknown action")
)

func nothingMore(*statement, *ast.Create, *catalog.Object) error { return nil }

func kindOf(written string) (catalog.Kind, *objectKind, error) {
	kind := catalog.Kind(written)
	if strings.HasSuffix(written, " INTEGRATION") {
		kind = catalog.Integration
	} else if written == "EXTERNAL FUNCTION" {
		kind = catalog.Function
	}
	if kinds[kind] == nil {
		return kind, nil, fault.Unsupported("objects of the kind %s", written)
	}
	return kind, kinds[kind], nil
}

// draft starts the object that c creates.
func (st *statement) draft(c *ast.Create, kind catalog.Kind, k *objectKind) (*catalog.Object, error) {
	written := map[string]bool{"TEMPORARY": c.Temporary, "TRANSIENT": c.Transient, "SECURE": c.Secure}
	for _, word := range slices.Sorted(maps.Keys(written)) {
		if written[word] && !strings.Contains(k.modifiers, word) {
			return nil, fault.Compilation("a %s cannot be %s", kind, word)
		}
	}
	name, err := st.Name(c.Name)
	if err != nil {
		return nil, err
	}
	o, err := st.Scope.Draft(st.Tx, kind, name)
	if err != nil {
		return nil, plan.At(c.Name, err)
	}
	if o.Transient, o.Secure = o.Transient || c.Transient, c.Secure; c.Temporary {
		o.Session = st.Scope.Session
	}
	if k.signature != nil {
		types := make([]ast.Type, len(c.Params))
		for i, p := range c.Params {
			types[i] = p.Type
		}
		if o.Signature, err = k.signature(st, types); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (st *statement) create(c *ast.Create) (*Result, error) {
	kind, k, err := kindOf(c.Kind)
	if err != nil {
		return nil, err
	}
	o, err := st.draft(c, kind, k)
	if err == nil {
		err = st.Scope.MayCreate(st.Tx, o)
	}
	if err != nil {
		return nil, err
	}
	old := catalog.Rival(st.Tx, o)
	switch {
	case old == nil:
	case old.Kind == kind && c.IfNotExists:
		return status("%s already exists, statement succeeded.", o.Name), nil
	case old.Kind != kind || !c.OrReplace && !c.OrAlter:
		return nil, catalog.Vacant(st.Tx, o)
	default:
		if err := st.Scope.Require(st.Tx, old, catalog.Ownership); err != nil {
			return nil, err
		}
	}
	if c.OrAlter {
		if err := checkOrAlter(c, k, o, old); err != nil {
			return nil, err
		}
	}
	if o.Properties, err = checked(st.Binder, kind, k.options, c.Options); err != nil {
		return nil, err
	}
	if old != nil && c.OrAlter {
		o = catalog.Edit(st.Tx, old.ID, func(old *catalog.Object) { old.Properties, old.Secure = o.Properties, o.Secure })
		if err := k.reconcile(st, c, o); err != nil || k.changed == nil {
			return executed(), err
		}
		return executed(), k.changed(st, catalog.Get(st.Tx, o.ID), old)
	}
	return status("%s %s successfully created.", kind.Title(), o.Name), st.install(c, k, o, old)
}

// checkOrAlter refuses what CREATE OR ALTER cannot do, to the draft o or to old, which may be nil.
func checkOrAlter(c *ast.Create, k *objectKind, o, old *catalog.Object) error {
	switch {
	case k.reconcile == nil:
		return fault.Unsupported("CREATE OR ALTER %s", o.Kind)
	case !c.Clone.IsZero() || !c.Like.IsZero() || !c.Share.IsZero() || c.Template != nil || o.Kind == catalog.Table && c.Query != nil:
		return fault.Compilation("CREATE OR ALTER %s takes a definition, not AS SELECT, LIKE, CLONE, FROM SHARE or USING TEMPLATE", o.Kind)
	case c.Options.Get("COPY GRANTS") != nil || c.Options.Get("TAG") != nil || c.RowPolicy != nil ||
		slices.ContainsFunc(c.Columns, func(def ast.ColumnDef) bool { return def.Mask != nil || def.Options.Get("TAG") != nil }):
		return fault.Compilation("CREATE OR ALTER %s cannot copy grants, or set tags or policies", o.Kind)
	case old != nil && old.Transient != o.Transient && strings.Contains(k.modifiers, "TRANSIENT"):
		return fault.Compilation("CREATE OR ALTER %s cannot change whether %s is TRANSIENT", o.Kind, o.Name)
	}
	return nil
}

// install builds the draft o and puts it in the place of old, which may be nil.
func (st *statement) install(c *ast.Create, k *objectKind, o, old *catalog.Object) (err error) {
	var copying *cloning
	if !c.Clone.IsZero() {
		copying, err = st.startClone(c, k, o)
	} else if k.create != nil {
		err = k.create(st, c, o, old)
	}
	if err != nil {
		return err
	}
	if old != nil {
		copyGrants(o, old)
		catalog.Unname(st.Tx, old)
	}
	if err = catalog.Add(st.Tx, o); err == nil && copying != nil {
		err = copying.finish(o)
	}
	if err == nil && old != nil { // only now, since it may be what was cloned
		err = st.remove(old)
	}
	if err == nil && k.created != nil {
		err = k.created(st, c, o)
	}
	if err == nil && o.Session != 0 {
		st.temporaries = append(st.temporaries, o.ID)
	}
	return err
}

// copyGrants gives the draft o the grants of from, in the place of any future ones, if it says COPY GRANTS.
func copyGrants(o, from *catalog.Object) {
	if o.Properties["COPY GRANTS"] != "" {
		o.Grants = append([]catalog.Grant{}, from.Grants...)
	}
}

// object finds the object that a statement is about. As on Snowflake, TABLE also reaches other kinds of table.
func (st *statement) object(written ast.Object, scope catalog.Scope) (o *catalog.Object, err error) {
	kind, k, err := kindOf(written.Kind)
	switch {
	case err != nil:
		return nil, err
	case kind == catalog.Account:
		return catalog.Root(st.Tx), nil
	case written.Name.IsZero():
		written.Name.Parts = []string{map[catalog.Kind]string{catalog.Database: scope.Database, catalog.Schema: scope.Schema, catalog.Warehouse: st.warehouse}[kind]}
	}
	name, err := st.Name(written.Name)
	signature := ""
	if err == nil && k.signature != nil {
		signature, err = k.signature(st, written.Signature)
	}
	if err == nil {
		o, err = scope.FindAny(st.Tx, kind, name, signature)
	}
	if err == nil && o.Kind != kind && (kind != catalog.Table || !o.Kind.HasRows()) {
		return o, catalog.WrongKind(o, kind)
	}
	return o, plan.At(written.Name, err)
}

// owned locks the catalog and finds an object on which the session has a privilege.
// If it is missing and ifExists is set, both results are nil.
func (st *statement) owned(written ast.Object, ifExists bool, privilege string) (*catalog.Object, error) {
	if err := catalog.Lock(st.Tx); err != nil {
		return nil, err
	}
	o, err := st.object(written, st.Scope)
	if ifExists && errors.Is(err, fault.ErrNotFound) {
		return nil, nil
	}
	if err == nil {
		err = st.Scope.Require(st.Tx, o, privilege)
	}
	if err != nil {
		return nil, err
	}
	return o, nil
}

func (st *statement) drop(d *ast.Drop) (*Result, error) {
	o, err := st.owned(d.Object, d.IfExists, catalog.Ownership)
	if o == nil {
		return status("Drop statement executed successfully (%s already dropped).", d.Name.Last()), err
	}
	if d.Restrict {
		if err := st.checkUnreferenced(o); err != nil {
			return nil, err
		}
	}
	if err := st.remove(o); err != nil {
		return nil, err
	}
	st.leave(o)
	return status("%s successfully dropped.", o.Name), nil
}

func (st *statement) remove(o *catalog.Object) error {
	if dropping := kinds[o.Kind].dropping; dropping != nil {
		if err := dropping(st, o); err != nil {
			return err
		}
	}
	return catalog.Drop(st.Tx, o)
}

func (st *statement) undrop(u *ast.Undrop) (*Result, error) {
	kind, k, err := kindOf(u.Kind)
	if err != nil {
		return nil, err
	}
	o, err := st.draft(&ast.Create{Object: u.Object}, kind, k)
	if err != nil {
		return nil, err
	}
	if err := st.Scope.Undrop(st.Tx, o); err != nil {
		return nil, err
	}
	return status("%s %s successfully restored.", kind.Title(), o.Name), checkPoliciesLive(st.Tx, catalog.Rival(st.Tx, o))
}

// place returns the names of the database and schema that hold o.
func place(tx *storage.Tx, o *catalog.Object) (database, schema string) {
	path := catalog.Path(tx, o)
	return path[0], path[1]
}

// isWithin reports whether o is container, or lies in it.
func isWithin(tx *storage.Tx, o, container *catalog.Object) bool {
	for o != nil && o.ID != container.ID {
		o = catalog.Get(tx, o.Parent)
	}
	return o != nil
}

// errTaken is for a name that is in use, though not by an object of the catalog.
func errTaken(name string) error {
	return fault.ObjectExists.Errorf("Object '%s' already exists.", name)
}
