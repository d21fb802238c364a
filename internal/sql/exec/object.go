package exec

import (
	"errors"
	"maps"
	"strings"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/storage"
)

// An objectKind is what one kind of object adds to the generic statements. Every function is optional.
type objectKind struct {
	// options are those that CREATE, SET and UNSET take. They end up in the object's Properties.
	options options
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
	describe func(st *statement, o *catalog.Object, d *ast.Describe) (*Result, error) // by default, its row of SHOW
}

var (
	kinds            = map[catalog.Kind]*objectKind{}
	commonOptions    = recorded("COMMENT TAG CONTACT")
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
	for word, written := range map[string]bool{"TEMPORARY": c.Temporary, "TRANSIENT": c.Transient, "SECURE": c.Secure} {
		if written && !strings.Contains(k.modifiers, word) {
			return nil, plan.Errorf("a %s cannot be %s", kind, word)
		}
	}
	if c.IfNotExists && (c.OrReplace || c.OrAlter) {
		return nil, plan.Errorf("options IF NOT EXISTS and OR REPLACE are incompatible.")
	}
	name, err := st.Name(c.Name)
	if err != nil {
		return nil, err
	}
	o, err := st.Scope.Draft(st.Tx, kind, name)
	if err != nil {
		return nil, plan.At(c.Name, err)
	}
	if o.Transient, o.Secure, o.Properties = o.Transient || c.Transient, c.Secure, map[string]string{}; c.Temporary {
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
	if c.OrAlter && k.reconcile == nil {
		return nil, fault.Unsupported("CREATE OR ALTER %s", kind)
	}
	if err := st.setOptions(o.Properties, kind, k.options, c.Options); err != nil {
		return nil, err
	}
	if old != nil && c.OrAlter {
		o = catalog.Edit(st.Tx, old.ID, func(old *catalog.Object) { old.Properties, old.Secure = o.Properties, o.Secure })
		if err := k.reconcile(st, c, o); err != nil || k.changed == nil {
			return executed(), err
		}
		return executed(), k.changed(st, o, old)
	}
	return status("%s %s successfully created.", kind.Title(), o.Name), st.install(c, k, o, old)
}

// install builds the draft o and puts it in the place of old, which may be nil.
func (st *statement) install(c *ast.Create, k *objectKind, o, old *catalog.Object) (err error) {
	var copying *cloning
	if !c.Clone.IsZero() {
		copying, err = st.startClone(c, k, o)
	} else if k.create != nil {
		err = k.create(st, c, o, old)
	}
	if err == nil && old != nil {
		if o.Properties["COPY GRANTS"] != "" {
			o.Grants = old.Grants
		}
		err = st.remove(old)
	}
	if err == nil {
		err = catalog.Add(st.Tx, o)
	}
	if err == nil && copying != nil {
		err = copying.finish(o)
	}
	if err == nil && k.created != nil {
		err = k.created(st, c, o)
	}
	if err == nil && o.Session != 0 {
		st.temporaries = append(st.temporaries, o.ID)
	}
	return err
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
	return status("%s %s successfully restored.", kind.Title(), o.Name), st.Scope.Undrop(st.Tx, o)
}

func (st *statement) alter(alter *ast.Alter) (*Result, error) {
	privilege := catalog.Ownership
	switch verb := alter.Actions[0].Verb; {
	case verb == "SUSPEND" || verb == "RESUME" || verb == "REFRESH":
		privilege = "OPERATE"
	case alter.Kind == "WAREHOUSE" && verb != "RENAME TO":
		privilege = "MODIFY"
	}
	o, err := st.owned(alter.Object, alter.IfExists, privilege)
	for i := 0; o != nil && err == nil && i < len(alter.Actions); i++ {
		err = plan.At(alter.Actions[i], st.act(catalog.Get(st.Tx, o.ID), alter.Actions[i]))
	}
	if st.answer != nil {
		return st.answer, err
	}
	return executed(), err
}

func (st *statement) act(o *catalog.Object, a ast.Action) error {
	k, err := kinds[o.Kind], errUnknownAction
	if k.alter != nil {
		err = k.alter(st, o, a)
	}
	switch {
	case !errors.Is(err, errUnknownAction):
		return err
	case a.Verb == "SET" || a.Verb == "UNSET":
		return st.setProperties(o, a)
	case a.Verb == "RENAME TO" && k.renames:
		return st.rename(o, a.Names[0])
	}
	return fault.Unsupported("ALTER %s ... %s", o.Kind, a.Verb)
}

func (st *statement) setProperties(old *catalog.Object, a ast.Action) error {
	k := kinds[old.Kind]
	allowed := k.options
	if strings.Contains(k.modifiers, "SECURE") {
		allowed = merged(allowed, recorded("SECURE"))
	}
	properties, err := st.applyOptions(old.Properties, old.Kind, allowed, a)
	if err != nil {
		return err
	}
	o := catalog.Edit(st.Tx, old.ID, func(o *catalog.Object) {
		if o.Properties = properties; a.Options.Get("SECURE") != nil {
			o.Secure = a.Verb == "SET"
		}
	})
	if k.changed == nil || maps.Equal(o.Properties, old.Properties) && o.Kind != catalog.Task {
		return nil
	}
	return k.changed(st, o, old)
}

func (st *statement) rename(o *catalog.Object, to ast.Name) error {
	name, err := st.Name(to)
	if err != nil {
		return err
	}
	// As on Snowflake, a bare name is in the session's schema, wherever the object was.
	draft, err := st.Scope.Draft(st.Tx, o.Kind, name)
	if err == nil && draft.Parent != o.Parent {
		err = st.Scope.MayCreate(st.Tx, draft)
	}
	if err != nil {
		return err
	}
	current := st.isCurrent(o)
	if err = catalog.Rename(st.Tx, o, draft.Parent, draft.Name); err == nil && current {
		schema := st.scope.Schema
		if st.enter(catalog.Get(st.Tx, o.ID)); o.Kind == catalog.Database {
			st.scope.Schema = schema
		}
	}
	return err
}

func (st *statement) comment(c *ast.Comment) (*Result, error) {
	set := ast.Action{Verb: "SET", Options: ast.Options{{Name: "COMMENT", Kind: ast.StringOption, Text: c.Text}}}
	on := c.Object
	if n := len(c.Name.Parts) - 1; c.Kind == "COLUMN" && n > 0 {
		set.Verb, set.Column.Name, on.Kind, on.Name.Parts = "SET COLUMN", c.Name.Parts[n], "TABLE", c.Name.Parts[:n]
		if o, _ := st.object(on, st.Scope); o != nil {
			on.Kind = string(o.Kind)
		}
	}
	return st.alter(&ast.Alter{Object: on, IfExists: c.IfExists, Actions: []ast.Action{set}})
}

// place returns the names of the database and schema that hold o.
func place(tx *storage.Tx, o *catalog.Object) (database, schema string) {
	path := catalog.Path(tx, o)
	return path[0], path[1]
}
